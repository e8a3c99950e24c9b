"""The first and the warm `suffrage fit iris`, beside another checkout's, in the same environment.

python experiments/benchmarks/startup.py OTHER_CHECKOUT
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median


def seconds(checkout, scratch):
    settings = {"PYTHONPATH": str(Path(checkout).resolve() / "src"), "NUMBA_CACHE_DIR": f"{scratch}/kernels"}
    command, started = [sys.executable, "-m", "suffrage", "fit", "iris"], time.perf_counter()
    subprocess.run(command, cwd=scratch, env=os.environ | settings, check=True, capture_output=True)
    return time.perf_counter() - started


def first_and_warm():
    with tempfile.TemporaryDirectory() as mine, tempfile.TemporaryDirectory() as theirs:
        return [(seconds(Path(__file__).parents[2], mine), seconds(sys.argv[1], theirs)) for _ in range(2)]


for name, pairs in zip(("first", "warm"), zip(*(first_and_warm() for _ in range(3)), strict=True), strict=True):
    ours, other = map(median, zip(*pairs, strict=True))
    print(f"{name}: {ours:.1f} s against {other:.1f} s, which is {ours / other:.2f}")
