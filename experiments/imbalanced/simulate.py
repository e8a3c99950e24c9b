"""Writes the simulated tables beside this file, each as five partitions in KEEL's format.

python experiments/imbalanced/simulate.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

ROWS = 200


def table(name, rng):
    x, y, z = rng.uniform(0, 100, (3, ROWS))
    oil = rng.choice(["thin", "thick", "none"], ROWS)
    risk = {
        "corner": np.minimum(x, y),
        "ring": -abs(np.hypot(x - 50, y - 50) - 15),
        "slope": x + y + 40 * (oil == "none"),
    }
    noisy = risk[name] + rng.normal(0, risk[name].std() / 4, ROWS)
    label = np.where(noisy > np.quantile(noisy, 0.85), "positive", "negative")
    z = np.where(rng.random(ROWS) < 0.05, "?", z.astype(int).astype(str))
    return pd.DataFrame({"x": x.astype(int), "y": y.astype(int), "z": z, "oil": oil, "class": label})


def keel_text(name, rows):
    numbers = [f"@attribute {column} integer [0, 100]" for column in "xyz"]
    nominal = ["@attribute oil {thin, thick, none}", "@attribute class {positive, negative}"]
    header = [f"@relation {name}", *numbers, *nominal, "@inputs x, y, z, oil", "@outputs class", "@data"]
    return "\n".join([*header, rows.to_csv(header=False, index=False)])


if __name__ == "__main__":
    for seed, name in enumerate(("corner", "ring", "slope")):
        rows, folder = table(name, np.random.default_rng(seed)), Path(__file__).with_name(name)
        folder.mkdir(exist_ok=True)
        folds = StratifiedKFold(5, shuffle=True, random_state=seed).split(rows, rows["class"])
        for number, (train, test) in enumerate(folds, start=1):
            for role, part in (("tra", train), ("tst", test)):
                (folder / f"{name}-5-{number}{role}.dat").write_text(keel_text(name, rows.iloc[part]))
