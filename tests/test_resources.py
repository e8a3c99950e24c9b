"""A search frees its memory, counts far enough, shows progress, and leaves no process behind."""

import gc
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest

from suffrage import EvolvedTreeClassifier, FuzzyRulesClassifier, RuleListClassifier, progress, read_table
from suffrage.fitness.intervals import Bins
from suffrage.model.conditions import Ranges
from suffrage.rules.points.axes import Axis, make_grid


@pytest.mark.parametrize("learner", [FuzzyRulesClassifier, RuleListClassifier, EvolvedTreeClassifier])
def test_a_finished_search_is_freed_without_the_garbage_collector(learner):
    iris = read_table("iris")
    learner(generations=1, random_state=0).fit(iris.X, iris.y)  # compiling leaves garbage of its own
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)  # whatever only the collector can free is then kept in gc.garbage
    try:
        learner(generations=1, random_state=0).fit(iris.X, iris.y)
        gc.collect()
        ours = {type(one) for one in gc.garbage if str(type(one).__module__).startswith("suffrage.")}
        assert {kind for kind in ours if not issubclass(kind, Ranges)} == set()  # a condition holds no rows
    finally:
        gc.set_debug(0)
        gc.garbage.clear()


def test_a_wide_table_may_have_more_bins_than_16_bits_can_number():
    axis = Axis(0, bins=Bins(0, groups=tuple((value,) for value in range(39))))
    grid = make_grid([axis] * 1000, np.array([[0.0], [0.0], [38.0]]))
    assert grid.entries.max() == 999 * 40 + 38


def test_a_long_search_says_how_far_it_has_come(monkeypatch):
    lines, iris = [], read_table("iris")
    has_bred = threading.Event()

    def say(line):
        lines.append(line)
        if "generations: 3" in line:
            has_bred.set()

    monkeypatch.setattr(progress, "say", say)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    with progress.search_progress():
        FuzzyRulesClassifier(generations=2, formulas=False, random_state=0).fit(iris.X, iris.y)
        assert has_bred.wait(60)
    assert lines[-1].startswith("Searching for ")
    assert ", starting rules: " in lines[-1]


def test_a_fit_in_python_is_quiet(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.001)
    FuzzyRulesClassifier(generations=2, random_state=0).fit(pd.DataFrame({"x": range(40)}), [0] * 20 + [1] * 20)
    assert capsys.readouterr() == ("", "")


SLOW_IN_FOLDS = """
import multiprocessing, os, time
from sklearn.dummy import DummyClassifier

class Slow(DummyClassifier):
    def fit(self, X, y):
        if multiprocessing.parent_process():
            os.write(1, b"in a worker\\n")
            time.sleep(120)
        return super().fit(X, y)
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_fit(ending, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_IN_FOLDS)
    command = [sys.executable, "-m", "suffrage", "fit", "iris", "--method", "slow:Slow", "--jobs", "2"]
    environment = os.environ | {"MLFLOW_TRACKING_URI": str(tmp_path / "mlruns")}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, bufsize=0) as fit:
        started = (line for line in fit.stdout if line == b"in a worker\n")
        next(started), next(started)
        fit.send_signal(ending)
        # The output ends only when every worker has closed it.
        assert fit.communicate(timeout=60)[0] == b""
