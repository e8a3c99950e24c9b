"""Whether costs, weights and a recall do what they say.

python experiments/benchmarks/purposes.py noise
python experiments/benchmarks/purposes.py cost FOLDER_OF_DATA
python experiments/benchmarks/purposes.py recall ROWS [METHOD]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from suffrage import read_table
from suffrage.learners import find_learner

COSTS = {"tables/credit-g.arff": 5, "risk/credit.csv.gz": 5, "risk/churn.csv.gz": 5, "risk/hmda.csv.gz": 5}
COSTS["risk/lending.csv.gz"] = 15


def made_up(n, columns, rng):
    return (
        pd.DataFrame(rng.normal(50, 10, (n, columns)).round(2))
        .add_prefix("x")
        .assign(kind=rng.choice(list("abcde"), n))
    )


def noise():
    """Conditions learnt from 1,000 random labels, for each of five seeds."""
    options = {"cost 5": {"positive_class": True, "cost": 5}, "balanced": {"class_weight": "balanced"}, "money": {}}
    for method in ("rule-list", "fuzzy-rules", "evolved-tree"):
        for name, params in options.items():
            sizes = []
            for seed in range(5):
                rng = np.random.default_rng(seed)
                X, y, money = made_up(1000, 8, rng), rng.random(1000) < 0.1, rng.lognormal(6, 1, 1000).round()
                learner = find_learner(method)(random_state=seed, **params)
                sizes.append(learner.fit(X, y, money if name == "money" else None).n_conditions_)
            print(method, name, sizes, flush=True)


def cost(folder):
    """The held-out cost a row, as the mean of three splits, and the largest model."""
    for path, price in COSTS.items():
        data = read_table(Path(folder, path), group="none", time="none")
        is_rare = data.y == data.y.value_counts().idxmin()
        for method in ("rule-list", "fuzzy-rules"):
            costs, sizes = [], []
            for seed in range(3):
                X, new_X, y, new_y = train_test_split(
                    data.X, is_rare, test_size=1 / 3, stratify=data.y, random_state=seed
                )
                model = find_learner(method)(positive_class=True, cost=price, random_state=0).fit(X, y)
                flagged = model.predict(new_X)
                costs.append(np.mean(price * (new_y & ~flagged) + (~new_y & flagged)))
                sizes.append(model.n_conditions_)
            print(f"{data.name} {method}: {np.mean(costs):.3f} a row, at most {max(sizes)} conditions", flush=True)


def stray_faults(n, seed):
    """A sixth of the positive rows look like any other."""
    X = made_up(n, 10, rng := np.random.default_rng(seed))
    return X, (((X.x0 > 62) & (X.x1 < 50)) | ((X.kind == "a") & (X.x2 > 60))) ^ (rng.random(n) < 0.02)


def recall(rows, method="fuzzy-rules"):
    """What the saved model catches of new positives, for each of ten seeds."""
    new_X, new_y = stray_faults(100_000, 99)
    models = (
        find_learner(method)(positive_class=True, random_state=s).fit(*stray_faults(int(rows), s)) for s in range(10)
    )
    print(rows, method, [round(100 * float(model.predict(new_X[new_y]).mean()), 1) for model in models])


if __name__ == "__main__":
    {"noise": noise, "cost": cost, "recall": recall}[sys.argv[1]](*sys.argv[2:])
