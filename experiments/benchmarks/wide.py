"""Held-out accuracy as noise columns are added. Each table has 5,000 rows to train and 5,000 to test.

python experiments/benchmarks/wide.py
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from suffrage.experiments.methods.competitors import Competitor

ROWS = 5000


def steps(rng, columns):
    """Five classes from one column."""
    X = pd.DataFrame(rng.random((2 * ROWS, columns)))
    return X, (5 * X[0]).astype(int)


def shifted(rng, columns):
    """Five classes from three columns, of which two say nothing alone. One label in twenty is redrawn."""
    X, y = steps(rng, columns - 2)
    X["kind"], X["other"] = rng.integers(30, size=(2, 2 * ROWS))
    y = (y + (X[1] > 0.7) + (X.kind % 3 == 0)) % 5
    return X.astype({"kind": str, "other": str}), y.mask(rng.random(len(y)) < 0.05, rng.integers(5, size=len(y)))


def accuracy(table, method, columns, seed):
    X, y = table(np.random.default_rng(seed), columns)
    score = Competitor(method).build(seed).fit(X[:ROWS], y[:ROWS]).score(X[ROWS:], y[ROWS:])
    return {"case": f"{method} on {table.__name__}", "columns": columns, "accuracy": 100 * score}


if __name__ == "__main__":
    cases = [(steps, "suffrage-ga"), (shifted, "rule-list"), (shifted, "evolved-tree")]
    runs = Parallel(-1)(delayed(accuracy)(*case, n, seed) for case in cases for n in (50, 500) for seed in range(3))
    print(pd.DataFrame(runs).pivot_table("accuracy", "case", "columns", ["mean", "min"]).round(1))
