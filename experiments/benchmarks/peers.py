"""Our learners beside Weka's and scikit-learn's: the same folds, one run, one thread, warm.

    python experiments/benchmarks/peers.py FOLDER_OF_ARFF_FILES [--tables spambase] [--methods JRip suffrage-ga]

Weka's learners need Java and Debian's `weka`.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from tables import SUITE, folds, load
from threadpoolctl import threadpool_limits

from suffrage.experiments.methods import Competitor

WEKA = {"JRip": "rules.JRip", "PART": "rules.PART", "J48": "trees.J48"}
FIGURES = ["accuracy", "rules", "conditions", "seconds"]


def write_arff(X, y, parts, paths):
    """Names and categories are replaced by numbers, which need no quoting."""
    header, columns = ["@relation table"], []
    for index, cells in enumerate([*(X[name] for name in X), y]):
        if cells is not y and pd.api.types.is_numeric_dtype(cells):
            header.append(f"@attribute a{index} numeric")
            columns.append(cells.to_numpy())
        else:
            categories = cells.astype("category").cat
            header.append(f"@attribute a{index} {{{','.join(map(str, range(len(categories.categories))))}}}")
            columns.append(categories.codes.astype(str).mask(cells.isna()).to_numpy())
    table = pd.DataFrame(dict(enumerate(columns)))
    for rows, path in zip(parts, paths, strict=True):
        path.write_text("\n".join([*header, "@data", table.iloc[rows].to_csv(header=False, index=False, na_rep="?")]))


def weka_fit(java, method, paths):
    print(f"weka.classifiers.{WEKA[method]}", *paths, sep="\t", file=java.stdin, flush=True)
    return [float(figure) for figure in java.stdout.readline().split()]


def our_fit(method, seed, X, y, train, test):
    model, training = Competitor(method).build(seed), (X.iloc[train], y.iloc[train])
    started = time.perf_counter()
    model.fit(*training)
    seconds = time.perf_counter() - started
    size = [getattr(model, name, np.nan) for name in ("n_rules_", "n_conditions_")]
    return [model.score(X.iloc[test], y.iloc[test]), *size, seconds]


def measure(options, java, scratch):
    paths = [scratch / "train.arff", scratch / "test.arff"]
    for position, table in enumerate(options.tables):
        X, y = load(options.folder, table)
        splits = folds(y)[: options.folds]
        # The first fit compiles our kernels and warms the JVM, so it is made twice and counted once.
        warm_ups = int(position == 0 or options.folds == 10)
        for fold, split in enumerate(splits[:warm_ups] + splits, start=-warm_ups):
            write_arff(X, y, split, paths)
            for method in options.methods:
                for seed in range(1 if method in (*WEKA, "cart", "forest") or fold < 0 else options.seeds):
                    figures = weka_fit(java, method, paths) if method in WEKA else our_fit(method, seed, X, y, *split)
                    if fold >= 0:
                        yield [table, method, *figures]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=SUITE)
    parser.add_argument("--methods", nargs="+", default=["rule-list", *WEKA, "cart", "forest"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--folds", type=int, default=10, help="run only the first so many")
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    options = parser.parse_args()
    command = ["java", "-XX:+UseSerialGC", "-cp", options.weka, Path(__file__).with_name("WekaPeer.java")]
    with (
        threadpool_limits(1),
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as java,
    ):
        results = pd.DataFrame(measure(options, java, Path(scratch)), columns=["table", "method", *FIGURES])
    results["accuracy"] *= 100
    means = results.groupby(["table", "method"], sort=False).mean()
    for figure in FIGURES:
        table = means[figure].unstack(sort=False)
        table.loc["mean"] = table.mean()
        if figure == "seconds" and "JRip" in table:
            figure, table = "fit time over JRip's", table.div(table["JRip"], axis=0)
        print(f"\n{figure}\n{table.round(2).to_string()}")


if __name__ == "__main__":
    main()
