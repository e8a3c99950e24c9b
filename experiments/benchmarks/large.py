"""Tables of real size, beside boosting and EBM: one split, one run, one thread, warm.

    python experiments/benchmarks/large.py FOLDER [--tables ai4i] [--methods rule-list "rule-list, pairs only"]

FOLDER holds NAME.csv.gz or NAME.arff for each table. EBM needs `.venv/bin/uv sync --inexact --group benchmark`.
"""

import argparse
import time
import warnings
from pathlib import Path

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from tables import load
from threadpoolctl import threadpool_limits

from suffrage.experiments.methods.competitors import Competitor

TABLES = ["adult", "ai4i", "bank", "magic", "pendigits", "satimage", "shoppers"]
FORMULAS = {"": True, "no formulas": False, "pairs only": {"generations": 0}}


def split(folder, name):
    path = folder / f"{name}.csv.gz"
    table = (pd.read_csv(path) if path.exists() else pd.concat(load(folder, name), axis=1)).drop_duplicates()
    X, y = table.iloc[:, :-1], table.iloc[:, -1].astype(str).to_numpy(str)
    X = X.astype(dict.fromkeys(X.select_dtypes("str"), "category"))
    return train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)


def learner(method, seed):
    if method == "EBM":
        from interpret.glassbox import ExplainableBoostingClassifier

        return ExplainableBoostingClassifier(outer_bags=1, n_jobs=1, random_state=seed)
    if method == "boosting":
        return HistGradientBoostingClassifier(random_state=seed)
    name, _, variant = method.partition(", ")
    return Competitor(name, {"formulas": FORMULAS[variant]}).build(seed)


def measure(options):
    for position, name in enumerate(options.tables):
        X, new_X, y, new_y = split(options.folder, name)
        for method in options.methods:
            if not position and method not in ("EBM", "boosting"):
                learner(method, 0).fit(X[:300], y[:300])  # which loads the kernels
            for seed in range(1 if method in ("EBM", "boosting") else options.seeds):
                model, started = learner(method, seed), time.process_time()
                model.fit(X, y)
                figures = {"seconds": time.process_time() - started, "size": getattr(model, "n_conditions_", None)}
                yield {"table": name, "method": method, "accuracy": 100 * model.score(new_X, new_y), **figures}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--methods", nargs="+", default=["fuzzy-rules", "rule-list", "EBM", "boosting"])
    parser.add_argument("--seeds", type=int, default=1)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        results = pd.DataFrame(measure(parser.parse_args()))
    for figure in ("accuracy", "size", "seconds"):
        table = results.pivot_table(figure, "table", "method", sort=False)
        table.loc["total" if figure == "seconds" else "mean"] = table.sum() if figure == "seconds" else table.mean()
        print(f"\n{figure}\n{table.round(2).to_string()}")
