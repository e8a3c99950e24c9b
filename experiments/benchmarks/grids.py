"""What a grid costs: the gain from a second core, logging, and resuming and reporting as runs grow.

python experiments/benchmarks/grids.py
"""

import tempfile
import time
from pathlib import Path

from sklearn.dummy import DummyClassifier

from suffrage import Grid, write_report


class Busy(DummyClassifier):
    """Takes a second of processor time to fit."""

    def fit(self, X, y):
        done = time.thread_time() + 1
        while time.thread_time() < done:
            pass
        return super().fit(X, y)


def seconds(function, *arguments, **keywords):
    started = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - started


with tempfile.TemporaryDirectory() as store:
    Grid("warm", ["iris"], ["cart"]).run(store=store, jobs=1)
    write_report("warm", Path(store, "out"), store=store)
    one, two = (
        seconds(Grid(f"on {n}", ["iris"], [Busy()], ["split"], range(60)).run, store=store, jobs=n) for n in (1, 2)
    )
    print(f"60 one-second runs: {one:.1f} s on one core and {two:.1f} s on two, {one / two:.2f} times faster")
    costs = []
    for n in (200, 2000):
        grid = Grid(f"{n} runs", ["iris"], [{"method": "cart", "max_depth": [1, 2, 3, 4]}], ["split"], range(n // 4))
        first = seconds(grid.run, store=store, jobs=1)
        costs.append(
            (seconds(grid.run, store=store), seconds(write_report, grid.name, Path(store, "out"), store=store))
        )
        assert f"{n} runs. Left out: 0 superseded" in Path(store, "out", "report.html").read_text()
        print(f"{n} runs: {first / n:.3f} s each, resuming {costs[-1][0]:.1f} s, reporting {costs[-1][1]:.1f} s")
    print(f"growth: resuming {costs[1][0] / costs[0][0]:.1f} times, reporting {costs[1][1] / costs[0][1]:.1f} times")
