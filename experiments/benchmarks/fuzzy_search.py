"""Does evolution earn its place in fuzzy-rules? Its front beside greedy growth that is given as much time.

Greedy growth is deterministic, so it spends the time on restarts, each on a random part of the columns.
It grows as long a front as evolution did.

python experiments/benchmarks/fuzzy_search.py FOLDER_OF_ARFF_FILES
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import log_loss
from tables import SUITE, folds, load

from suffrage import FuzzyRulesClassifier
from suffrage.data.columns import encode
from suffrage.estimator import Training
from suffrage.rules.fuzzy_rules.axes import find_axes
from suffrage.rules.fuzzy_rules.finishing import finish_front
from suffrage.rules.fuzzy_rules.sampling import distinct_rows
from suffrage.rules.fuzzy_rules.space import RuleSetSpace

SIZES = (8, 12, 17)


def greedy_front(training, seconds, largest, rng):
    stop = time.perf_counter() + seconds
    matrix, regression = distinct_rows(training, training.row_weights, rng)
    axes = find_axes(matrix, training.columns, regression.y, regression.weights)
    space, share = RuleSetSpace(axes, matrix, regression, training.columns), 1.0
    while share == 1 or time.perf_counter() < stop:
        scored, overhead = space.empty, 0.7 if share == 1 else rng.exponential(1)
        for _ in range(largest):
            if scored.size < largest:
                axes = rng.permutation(len(space.axes))[: max(2, round(share * len(space.axes)))]
                scored = space.fitted(
                    [*scored.rules, space.grow((), space.residuals(scored), axes, -1, overhead)], scored
                )
        share = 0.8
    return [one.rules for one in finish_front(space)]


def one_table(table):
    X, y = load(Path(sys.argv[1]), table)
    FuzzyRulesClassifier().fit(X[::5], y[::5])
    results = []
    for seed, (train, test) in enumerate(folds(y)):
        started = time.perf_counter()
        model = FuzzyRulesClassifier(formulas=False, random_state=seed).fit(X.iloc[train], y.iloc[train])
        seconds, training = time.perf_counter() - started, Training.of(X.iloc[train], y.iloc[train])
        fronts = {
            "evolved": [one.structure for one in model.front_],
            "greedy": greedy_front(training, seconds, model.front_[-1].n_conditions_, np.random.default_rng(seed)),
        }
        for search, front in fronts.items():
            for size in SIZES:
                rules = [one for one in front if one.n_conditions <= size][-1]
                predicted = training.classes[rules.shares(encode(X.iloc[test], training.columns)).argmax(axis=1)]
                loss, accuracy = (
                    log_loss(training.y, rules.shares(training.matrix)),
                    100 * np.mean(predicted == y.iloc[test]),
                )
                results.append({"table": table, "search": search, "size": size, "loss": loss, "accuracy": accuracy})
    return results


if __name__ == "__main__":
    results = pd.DataFrame([row for rows in Parallel(-1)(map(delayed(one_table), SUITE)) for row in rows])
    print(results.pivot_table(["loss", "accuracy"], "search", "size").round(3).to_string())
    losses = results.pivot_table("loss", ["size", "table"], "search")
    print("tables where evolution has the lower loss:", dict((losses.evolved < losses.greedy).groupby("size").sum()))
