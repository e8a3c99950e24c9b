"""evolved-tree at depth 3 beside the proven optimum (ConTree) and CART, by training accuracy.

.venv/bin/uv sync --inexact --group benchmark
python experiments/benchmarks/optimal_trees.py FOLDER_OF_ARFF_FILES
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from pycontree import ConTree
from sklearn.tree import DecisionTreeClassifier
from tables import THESIS, load

from suffrage import EvolvedTreeClassifier


def timed(model, X, y):
    started = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - started
    return 100 * np.mean(model.predict(X) == y), seconds


rows = {}
EvolvedTreeClassifier().fit(*load(Path(sys.argv[1]), "iris"))
for name in [*THESIS, "diabetes", "ionosphere", "vehicle"]:
    X, y = load(Path(sys.argv[1]), name)
    X, y = X.to_numpy(float), pd.factorize(y)[0]
    ours = np.array([timed(EvolvedTreeClassifier(max_depth=3, penalty=0, random_state=s), X, y) for s in range(3)])
    optimum, seconds = timed(ConTree(max_depth=3), X, y)
    rows[name] = {
        "optimum": optimum,
        "ours, mean of 3 seeds": ours[:, 0].mean(),
        "ours, worst": ours[:, 0].min(),
        "CART": timed(DecisionTreeClassifier(max_depth=3, random_state=0), X, y)[0],
        "time over ConTree's": ours[:, 1].mean() / seconds,
    }
table = pd.DataFrame(rows).T
print(table.round(3).to_string(), f"\nmean gap: {(table.iloc[:, 0] - table.iloc[:, 1]).mean():.2f} points")
