import json
from pathlib import Path

import pytest

LEARNER = """
from pathlib import Path
from sklearn.dummy import DummyClassifier

class Moody(DummyClassifier):
    def predict(self, X):
        return [Path("answer").read_text()] * len(X)
"""


@pytest.fixture
def grid(cli):
    Path("moody.py").write_text(LEARNER)
    Path("answer").write_text("a")
    Path("t.csv").write_text("x,y\n" + "".join(f"{i * 7 % 11}.5,{'aaab'[i % 4]}\n" for i in range(20)))
    Path("s.toml").write_text('datasets = ["t.csv"]\nprotocols = ["train"]\nmethods = ["cart", "moody:Moody"]')
    return lambda *options: cli("grid", "s.toml", "--jobs", 1, *options)


def test_a_study_that_repeats_passes_and_nothing_is_logged(grid, store):
    assert "2 of 2 runs are not finished" in grid("--verify").err
    grid()
    before = (store / "mlflow.db").read_bytes()
    answer = grid("--verify")
    assert (answer.status, answer.out) == (0, "2 of 2 runs gave the stored figures.\n")
    assert (store / "mlflow.db").read_bytes() == before


def test_each_figure_that_differs_is_listed(grid):
    grid()
    Path("answer").write_text("b")
    answer = grid("--verify")
    assert answer.status == 1
    assert "t | Moody | train | seed 0: accuracy was 0.75, and is now 0.25\n" in answer.out
    assert answer.out.endswith("1 of 2 runs differ.\n")
    assert "seconds" not in answer.out
    Path("answer").unlink()
    (difference,) = json.loads(grid("--verify", "--json").out)["differences"]
    assert difference["now"].startswith("failed (FileNotFoundError")


def test_changed_code_is_compared_with_the_stored_run_of_its_name(grid):
    grid()
    Path("moody.py").write_text(LEARNER.replace('Path("answer").read_text()', '"b"'))
    answer = grid("--verify")
    assert "have changed since" in answer.err
    assert "accuracy was 0.75, and is now 0.25" in answer.out
