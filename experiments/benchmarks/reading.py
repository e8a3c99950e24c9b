"""read_table beside pandas' read_csv, on a long file and on wide ones.

python experiments/benchmarks/reading.py
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from suffrage import read_table

rng = np.random.default_rng(0)


def long_table(n=1_010_000):
    columns = {f"x{i}": rng.normal(50, 20, n).round(4) for i in range(10)}
    columns |= {
        "count": rng.integers(0, 500, n),
        "gappy": np.where(rng.random(n) < 0.1, np.nan, rng.random(n).round(3)),
    }
    return pd.DataFrame(columns).assign(site=rng.choice(["north", "south", "east"], n))


TABLES = {
    "100 MB of numbers and a category": long_table,
    "100 MB of 17-digit numbers": lambda: pd.DataFrame(rng.normal(size=(255_000, 20))).add_prefix("x"),
    "100 MB, mostly categories": lambda: (
        pd.DataFrame(rng.choice(["red", "light blue", "grey"], (1_250_000, 8)))
        .join(pd.DataFrame(rng.normal(size=(1_250_000, 3)).round(3)).add_prefix("x"))
        .add_prefix("c")
    ),
    "100 MB with dates": lambda: long_table(915_000).assign(
        made=lambda X: pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 1000, len(X)), "D")
    ),
    "5,000 columns of 200 decimals": lambda: pd.DataFrame(rng.normal(size=(200, 5000)).round(3)).add_prefix("x"),
    "5,000 columns of 200 counts": lambda: pd.DataFrame(rng.integers(0, 1000, (200, 5000))).add_prefix("x"),
    "5,000 columns of 200 letters": lambda: pd.DataFrame(rng.choice(list("ACGT"), (200, 5000))).add_prefix("x"),
}


def seconds(read, path):
    started = time.perf_counter()
    read(path)
    return time.perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, make in TABLES.items():
            table, path = make(), Path(folder, "table.csv")
            table.assign(state=rng.choice(["fine", "worn"], len(table))).to_csv(path, index=False)
            pairs = [(seconds(read_table, path), seconds(pd.read_csv, path)) for _ in range(5)]
            ratio, size = median(ours / theirs for ours, theirs in pairs), path.stat().st_size / 1e6
            print(f"{name} ({size:.0f} MB): {median(ours for ours, _ in pairs):.2f} s, {ratio:.1f} times pandas'")
