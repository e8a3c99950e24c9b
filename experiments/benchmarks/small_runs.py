"""Seconds to fit and log a small run, beside another checkout's in the same run.

python experiments/benchmarks/small_runs.py OTHER_CHECKOUT
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

GRID = """
import sys, tempfile, time
from suffrage import Grid
with tempfile.TemporaryDirectory() as store:
    Grid("warm", ["iris"], ["cart"], ["split"]).run(store=store, jobs=1)
    grid = Grid("small", ["iris"], [{"method": "cart", "max_depth": [1, 2, 3, 4]}], [sys.argv[1]], range(50))
    started = time.perf_counter()
    grid.run(store=store, jobs=1)
    print((time.perf_counter() - started) / 200)
"""


def seconds(checkout, protocol):
    settings = os.environ | {"PYTHONPATH": str(Path(checkout, "src").resolve())}
    return float(
        subprocess.check_output([sys.executable, "-c", GRID, protocol], env=settings, stderr=subprocess.DEVNULL)
    )


for protocol in ("split", "cv"):
    pairs = [(seconds(Path(__file__).parents[2], protocol), seconds(sys.argv[1], protocol)) for _ in range(3)]
    ratio = median(ours / theirs for ours, theirs in pairs)
    print(f"{protocol}: {median(ours for ours, _ in pairs):.3f} s a run, {ratio:.2f} times the other's")
