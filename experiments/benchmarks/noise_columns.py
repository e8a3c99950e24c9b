"""How much of a model tests five random columns that are added to a real table. A third of the rows is held out.

python experiments/benchmarks/noise_columns.py FOLDER [METHOD ...]

FOLDER holds adult.csv.gz, bank.csv.gz, magic.csv.gz and shoppers.csv.gz, each with its class last.
"""

import re
import sys
from itertools import product
from pathlib import Path

import pandas as pd
from made_up import with_noise_columns
from sklearn.model_selection import train_test_split

from suffrage.experiments.methods.competitors import Competitor

TABLES, METHODS = ["adult", "bank", "magic", "shoppers"], ["fuzzy-rules", "rule-list", "evolved-tree"]


def noise_conditions(model):
    """The conditions on a noise column, and the noise columns in formulas. An interval is two conditions."""
    lines = [line for line in model.describe().splitlines() if not line.startswith("A missing value")]
    return sum(line.count("noise_") + len(re.findall(r"< noise_\d <=", line)) for line in lines)


def measure(folder, name, method, seed):
    table = pd.read_csv(folder / f"{name}.csv.gz").drop_duplicates()
    X, y = with_noise_columns(table.iloc[:, :-1], seed), table.iloc[:, -1].astype(str)
    X, new_X, y, new_y = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)
    model = Competitor(method).build(seed).fit(X, y)
    figures = {"accuracy": 100 * model.score(new_X, new_y), "size": model.n_conditions_}
    return {"method": method, "table": name, **figures, "noise": noise_conditions(model)}


if __name__ == "__main__":
    cases = product(TABLES, sys.argv[2:] or METHODS, range(3))
    runs = pd.DataFrame(measure(Path(sys.argv[1]), *case) for case in cases)
    for keys in (["method", "table"], ["method"]):
        means = runs.groupby(keys).mean(numeric_only=True)
        print(means.assign(noise_percent=100 * means.noise / means["size"]).round(2), end="\n\n")
