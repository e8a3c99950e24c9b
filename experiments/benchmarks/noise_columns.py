"""How much of a model tests five random columns that are added to a real table. A third of the rows is held out.

python experiments/benchmarks/noise_columns.py FOLDER [--tables adult] [--methods rule-list]

FOLDER holds risk/NAME.csv.gz or large/NAME.csv.gz for each table, with its class last.
"""

import argparse
import re
import warnings
from itertools import product
from pathlib import Path

import pandas as pd
from made_up import with_noise_columns
from risk import TABLES, split

from suffrage.experiments.methods.competitors import Competitor


def noise_conditions(model):
    """The conditions on a noise column, and the noise columns in formulas. An interval is two conditions."""
    if hasattr(model.model_.structure, "lines"):
        names = [column.name for column in model.model_.all_columns]
        tested = (line.tested * (line.size // len(line.tested)) for line in model.model_.structure.lines)
        in_formulas = sum(line.count("noise_") for line in model.describe().splitlines() if line.startswith("LET"))
        return in_formulas + sum(names[column].startswith("noise_") for columns in tested for column in columns)
    lines = [line for line in model.describe().splitlines() if not line.startswith("A missing value")]
    return sum(line.count("noise_") + len(re.findall(r"< noise_\d <=", line)) for line in lines)


def measure(folder, name, method, seed):
    X, new_X, y, new_y = split(folder, name, seed)
    X, new_X = with_noise_columns(X, seed), with_noise_columns(new_X, seed + 3)
    model = Competitor(method).build(seed).fit(X, y)
    figures = {"accuracy": 100 * model.score(new_X, new_y), "size": model.n_conditions_}
    return {"method": method, "table": name, **figures, "noise": noise_conditions(model)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--methods", nargs="+", default=["fuzzy-rules", "rule-list", "evolved-tree"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    runs = pd.DataFrame(measure(options.folder, *case) for case in product(options.tables, options.methods, range(3)))
    for keys in (["method", "table"], ["method"]):
        means = runs.groupby(keys).mean(numeric_only=True)
        print(means.assign(noise_percent=100 * means.noise / means["size"]).round(2), end="\n\n")
