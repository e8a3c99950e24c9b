"""What the pool, the crossover and the local search each give rule-list, at an equal number of evaluations.

python experiments/benchmarks/ablation.py FOLDER_OF_ARFF_FILES
"""

import sys
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed
from tables import SUITE, folds, load

from suffrage import RuleListClassifier

VARIANTS = {
    "no pool": {"pool_size": 0},
    "no crossover": {"crossover_rate": 0},
    "no local search": {"mutation_rate": 0, "population_size": 30},
}
RESTARTS = {"pool_size": 0, "crossover_rate": 0, "generations": 1, "population_size": 3}


def one_fold(table, X, y, train, test, seed):
    def fit(**params):
        return RuleListClassifier(random_state=seed, **params).fit(X.iloc[train], y.iloc[train])

    def spent(model):
        return model.logbook_[-1]["evaluations"]

    models = {"rule-list": fit()}
    budget = spent(models["rule-list"])
    for name, params in VARIANTS.items():
        models[name] = fit(max_evaluations=budget, generations=10**6, patience=10**6, **params)
    models["restarted annealing"] = fit(effort=budget / spent(fit(**RESTARTS)), **RESTARTS)
    return [
        {
            "variant": name,
            "table": table,
            "accuracy": 100 * model.score(X.iloc[test], y.iloc[test]),
            "conditions": model.n_conditions_,
            "loss ratio": model.logbook_[-1]["loss"] / models["rule-list"].logbook_[-1]["loss"],
            "evaluations": spent(model),
        }
        for name, model in models.items()
    ]


if __name__ == "__main__":
    tables = {name: load(Path(sys.argv[1]), name) for name in SUITE}
    jobs = (delayed(one_fold)(n, X, y, *f, seed) for n, (X, y) in tables.items() for seed, f in enumerate(folds(y)))
    results = pd.DataFrame([row for rows in Parallel(-1)(jobs) for row in rows])
    print(results.groupby("variant", sort=False).mean(numeric_only=True).round(3).to_string())
