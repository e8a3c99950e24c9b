"""Scorecards on the nine risk tables, beside EBM: three splits, one run, one thread, warm.

    python experiments/benchmarks/risk.py FOLDER [--tables credit] [--methods fuzzy-rules] [--show] [--steadiness]

FOLDER holds risk/NAME.csv.gz or large/NAME.csv.gz. EBM needs `.venv/bin/uv sync --inexact --group benchmark`.
"""

import argparse
import time
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from large import learner
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

TABLES = ["adult", "attrition", "bank", "churn", "credit", "email", "hmda", "lending", "shoppers"]


def split(folder, name, seed):
    table = pd.read_csv(next(folder.glob(f"*/{name}.csv.gz")))
    X, y = table.iloc[:, :-1], table.iloc[:, -1].astype(str)
    X = X.astype(dict.fromkeys(X.select_dtypes("str"), "category"))
    return train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed)


def sizes(model):
    lines = getattr(model.structure, "lines", ())
    several = sum(len(set(line.tested)) > 1 for line in lines)
    return {
        "lines": model.n_rules_,
        "on several": several,
        "size": model.n_conditions_,
        "formulas": len(model.formulas),
    }


def measure(options):
    for method in options.methods:
        X, _, y, _ = split(options.folder, "credit", 0)
        learner(method, 0).fit(X[:300], y[:300])  # which loads the kernels
        for name in options.tables:
            for seed in range(3):
                X, new_X, y, new_y = split(options.folder, name, seed)
                fitted, started = learner(method, 0), time.process_time()
                fitted.fit(X, y)
                figures = {"seconds": time.process_time() - started}
                figures["AUC"] = 100 * roc_auc_score(new_y, fitted.predict_proba(new_X)[:, 1])
                if hasattr(fitted, "model_"):
                    figures |= sizes(fitted.model_)
                    print(f"{name}\n{fitted.describe()}\n\n" * (options.show and not seed), end="")
                yield {"method": method, "table": name, **figures}


def difference_between_seeds(folder, name):
    """Return the mean difference in probability, in points, between the models of five seeds."""
    X, new_X, y, _ = split(folder, name, 0)
    shares = [learner("scorecard", seed).fit(X, y).predict_proba(new_X)[:, 1] for seed in range(5)]
    return 100 * np.mean([np.abs(one - other).mean() for one, other in combinations(shares, 2)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--methods", nargs="+", default=["scorecard", "EBM"])
    parser.add_argument("--show", action="store_true", help="print the model of each table's first split")
    parser.add_argument("--steadiness", action="store_true", help="compare the models of five seeds instead")
    options = parser.parse_args()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if options.steadiness:
            print(pd.Series({name: difference_between_seeds(options.folder, name) for name in options.tables}))
        else:
            for method, results in pd.DataFrame(measure(options)).groupby("method", sort=False):
                table = results.groupby("table").mean(numeric_only=True).dropna(axis=1)
                table.loc["mean"] = table.mean()
                print(f"\n{method}\n{table.round(2).to_string()}")
