"""Decision thresholds set by a cost and by a share, judged on a held-out quarter of a table.

python experiments/benchmarks/thresholds.py bank.csv.gz 1
"""

import sys

import numpy as np
from sklearn.model_selection import train_test_split

from suffrage import FuzzyRulesClassifier, read_table

COST, SHARE = 5, 0.1

data = read_table(sys.argv[1])
(positive,) = (label for label in data.classes if str(label) == sys.argv[2])
for seed in range(3):
    X, new_X, y, new_y = train_test_split(data.X, data.y, stratify=data.y, random_state=seed)
    is_positive = (new_y == positive).to_numpy()
    model = FuzzyRulesClassifier(positive_class=positive, cost=COST, random_state=seed).fit(X, y)
    chances = model.predict_proba(new_X)[:, list(model.classes_).index(positive)]
    alarms = np.array([model.predict(new_X) == positive, *(chances >= cut for cut in np.arange(0, 1, 0.002))])
    costs = COST * (is_positive & ~alarms).sum(axis=1) + (~is_positive & alarms).sum(axis=1)
    flagging = FuzzyRulesClassifier(positive_class=positive, flag=SHARE, random_state=seed).fit(X, y)
    print(
        f"seed {seed}: cost {costs[0] / costs.min() - 1:.1%} above the best threshold's, "
        f"mean probability {chances.mean():.4f} against a base rate of {is_positive.mean():.4f}, "
        f"{model.n_conditions_} conditions; flagged {(flagging.predict(new_X) == positive).mean():.1%}",
        flush=True,
    )
