"""How often drift is noted on the nine risk tables: in held-out rows as they are, and after a shift of one column.

    python experiments/benchmarks/drift.py FOLDER [--tables credit]

FOLDER holds risk/NAME.csv.gz or large/NAME.csv.gz. Each table has one split, and a default FuzzyRulesClassifier.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from risk import TABLES, split

from suffrage import FuzzyRulesClassifier

BATCH, MOST_BATCHES = 30, 100


def shifted(rows, trained, name, sign):
    """Move a number by one standard deviation. Move the share of a commonest category, or of 0 or 1, by as much."""
    cells, known = rows[name].copy(), trained[name].dropna()
    if pd.api.types.is_numeric_dtype(known) and known.nunique() > 2:
        return rows.assign(**{name: cells + sign * known.std()})
    usual = known.mode()[0]
    share = (known == usual).mean()
    change = np.sqrt(share * (1 - share))
    rng = np.random.default_rng(0)
    if share > 0.5:  # it cannot rise by that much
        is_moved = (cells == usual) & (rng.random(len(cells)) < change / share)
        cells[is_moved] = rng.choice(known[known != usual], is_moved.sum())
    else:
        cells[rng.random(len(cells)) < change / (1 - share)] = usual
    return rows.assign(**{name: cells})


def batches(rows):
    return [rows[start : start + BATCH] for start in range(0, len(rows) - BATCH + 1, BATCH)][:MOST_BATCHES]


def measure(folder, table):
    X, new_X, y, _ = split(folder, table, 0)
    model = FuzzyRulesClassifier(random_state=0).fit(X, y)
    name = X.columns[model.feature_importances_.argmax()]
    moved = [shifted(new_X, X, name, sign) for sign in (1, -1)]
    noted = [bool(model.drift(rows)) for rows in batches(new_X)]
    named = [[repr(name) in model.drift(rows) for rows in batches(one)] for one in moved]
    return {
        "column": name,
        "all rows noted": int(bool(model.drift(new_X))),
        "batches": len(noted),
        "batches noted": sum(noted),
        "shifts named, of 2": sum(repr(name) in model.drift(one) for one in moved),
        "batches named, up": sum(named[0]),
        "batches named, down": sum(named[1]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    options = parser.parse_args()
    results = pd.DataFrame([measure(options.folder, table) for table in options.tables], options.tables)
    print(results.to_string())
    print(results.sum(numeric_only=True).to_string())


if __name__ == "__main__":
    main()
