"""Our learners beside Weka's and scikit-learn's: the same folds, one run, one thread, warm.

    python experiments/benchmarks/peers.py FOLDER_OF_ARFF_FILES [--tables spambase] [--methods JRip suffrage-ga]

Weka's learners need Java and Debian's `weka`, and FIGS needs `.venv/bin/uv sync --inexact --group benchmark`.
"""

import argparse
import subprocess
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from tables import SUITE, folds, load
from threadpoolctl import threadpool_limits

from suffrage.experiments.methods.competitors import Competitor

WEKA = {"JRip": "rules.JRip", "PART": "rules.PART", "J48": "trees.J48"}
FIGURES = ["accuracy", "log loss", "rules", "conditions", "points", "accuracy at 12", "seconds"]
SEEDED = ("fuzzy-rules", "rule-list", "evolved-tree", "suffrage-ga", "JRip")
DEFAULT_METHODS = ["fuzzy-rules", "rule-list", "evolved-tree", *WEKA, "FIGS", "cart", "forest", "boosting"]


def weka_fit(java, method, path, test, seed):
    """Weka reads the published file itself. JRip's shuffling depends on how the file spells its values."""
    print(
        f"weka.classifiers.{WEKA[method]}", path, ",".join(map(str, test)), seed, sep="\t", file=java.stdin, flush=True
    )
    return dict(
        zip(["accuracy", "rules", "conditions", "seconds"], map(float, java.stdout.readline().split()), strict=True)
    )


def python_fit(method, seed, X, y, train, test):
    if method == "FIGS":
        from imodels import FIGSClassifier

        model, X = FIGSClassifier(max_rules=20, random_state=seed), pd.get_dummies(X, dtype=float)
        X, y = X.fillna(X.iloc[train].median()), pd.Series(pd.factorize(y)[0])
    elif method == "boosting":
        model = HistGradientBoostingClassifier(random_state=seed)
    else:
        model = Competitor(method).build(seed)
    training, (rows, labels) = (X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test])
    started = time.perf_counter()
    model.fit(*training)
    figures = {"seconds": time.perf_counter() - started, "accuracy": np.mean(model.predict(rows) == labels)}
    figures["log loss"] = log_loss(labels, model.predict_proba(rows).clip(1e-3), labels=np.unique(y))
    figures |= {name: getattr(model, f"n_{name}_", np.nan) for name in ("rules", "conditions", "points")}
    if small := [one for one in getattr(model, "front_", []) if one.n_conditions_ <= 12]:
        figures["accuracy at 12"] = np.mean(small[-1].predict(rows) == labels)
    return figures | ({"conditions": model.complexity_} if method == "FIGS" else {})


def measure(options, java):
    for position, table in enumerate(options.tables):
        X, y = load(options.folder, table)
        splits, path = folds(y)[: options.folds], options.folder / f"{table}.arff"
        # The first fit compiles our kernels and warms the JVM, so it is made twice and counted once.
        warm_ups = int(position == 0 or options.folds == 10)
        for fold, (train, test) in enumerate(splits[:warm_ups] + splits, start=-warm_ups):
            for method in options.methods:
                for seed in range(options.seeds if fold >= 0 and method in SEEDED else 1):
                    if method in WEKA:
                        figures = weka_fit(java, method, path, test, seed + 1)
                    else:
                        figures = python_fit(method, seed, X, y, train, test)
                    if fold >= 0:
                        yield {"table": table, "method": method, "seed": seed, **figures}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=SUITE)
    parser.add_argument("--methods", nargs="+", default=DEFAULT_METHODS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--folds", type=int, default=10, help="run only the first so many")
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    options = parser.parse_args()
    command = ["java", "-XX:+UseSerialGC", "-cp", options.weka, Path(__file__).with_name("WekaPeer.java")]
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore"),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as java,
    ):
        results = pd.DataFrame(measure(options, java), columns=["table", "method", "seed", *FIGURES])
    results[["accuracy", "accuracy at 12"]] *= 100
    print(results.pivot_table("accuracy", "seed", "method", sort=False).round(2).to_string())
    means = results.groupby(["table", "method"], sort=False).mean()
    for figure in FIGURES:
        table = means[figure].unstack(sort=False)
        table.loc["mean"] = table.mean()
        if figure == "seconds" and "JRip" in table:
            figure, table = "fit time over JRip's", table.div(table["JRip"], axis=0)
        print(f"\n{figure}\n{table.round(3 if figure == 'log loss' else 2).to_string()}")


if __name__ == "__main__":
    main()
