"""The rule learners on long tables with planted rules: time and peak memory, beside scikit-learn's CART.

python experiments/benchmarks/scaling.py [PART_OF_A_CLASS_NAME]
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from suffrage import FuzzyRulesClassifier, RuleListClassifier


def planted(n_rows, seed):
    """20 columns. Three rules make 2% of the rows positive, and 0.5% of the labels are flipped."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 20))
    truth = (X[:, 0] > 0.9) & (X[:, 1] < 0.1)
    truth |= (X[:, 2] > 0.8) & (X[:, 3] > 0.8) & (X[:, 4] < 0.15)
    truth |= (X[:, 5] > 0.45) & (X[:, 5] < 0.5) & (X[:, 6] < 0.08)
    return X, truth ^ (rng.random(n_rows) < 0.005), truth


def measure(model, n_rows):
    model.fit(*planted(2000, 0)[:2])
    X, y, _ = planted(n_rows, 1)
    started = time.perf_counter()
    model.fit(X, y)
    seconds, megabytes = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    X, _, truth = planted(200_000, 2)
    found = model.predict(X)
    print(
        f"{model} on {n_rows:,} rows: {seconds:.1f} s, {megabytes:.0f} MB for the whole process. Against the planted "
        f"rules: recall {found[truth].mean():.1%}, precision {truth[found].mean():.1%}",
        flush=True,
    )
    if hasattr(model, "describe"):
        print(model.describe(), end="\n\n", flush=True)


if __name__ == "__main__":
    ours = RuleListClassifier(random_state=0)
    cases = [(RuleListClassifier(max_rules=10, random_state=0), 200_000), (ours, 100_000), (ours, 1_000_000)]
    cases += [(FuzzyRulesClassifier(random_state=0), n_rows) for n_rows in (100_000, 1_000_000)]
    cases += [(DecisionTreeClassifier(random_state=0), 1_000_000)]
    for case in [case for case in cases if "".join(sys.argv[1:]) in type(case[0]).__name__]:
        with ProcessPoolExecutor(1) as process:  # a new one each time, for its own peak memory
            process.submit(measure, *case).result()
