"""Users' DEAP code in real workers, and long runs that are stopped and go on."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
from deap import creator
from sklearn.dummy import DummyClassifier

from suffrage import Grid
from suffrage.experiments.execution import worker
from suffrage.experiments.execution.runner import stored_records
from suffrage.experiments.execution.verification import verify
from suffrage.experiments.tracking.store import Store
from suffrage.experiments.user_modules import creator_holding, model_pickle

# It keeps the best or the worst of some cuts, as the weight in `creator` says.
SEARCH = """
import random
import numpy as np
from deap import algorithms, base, creator, tools
from sklearn.base import BaseEstimator, ClassifierMixin
from toolkit.cuts import above

creator.create("Fitness", base.Fitness, weights=({weight},))
creator.create("Individual", list, fitness=creator.Fitness)
toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.Individual([random.uniform(-1, 1), random.choice([-1, 1])]))

class Cut(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        toolbox.register("evaluate", lambda cut: (np.mean(self.classes_[above(X, cut)] == y),))
        toolbox.register("select", tools.selBest)
        population = [toolbox.individual() for _ in range(30)]
        _, self.logbook_ = algorithms.eaSimple(population, toolbox, 0, 0, 1, verbose=False)
        self.best_ = tools.selBest(population, 1)[0]
        return self

    def predict(self, X):
        return self.classes_[above(X, self.best_)]

    def describe(self):
        return f"weight {{creator.Individual().fitness.weights[0]}}"
"""
SCRIPT = """
if __name__ == "__main__":
    from suffrage import Grid
    methods = [{"method": Cut(), "label": "script"}, {"method": "least:Cut", "label": "module"}]
    records = Grid("script", ["line.csv"], methods, ["split"]).run(jobs=1)
    print([record.result.model_text for record in records], sorted(records[0].artifacts.names("code")))
"""
SLOW = """
import time
from pathlib import Path
from sklearn.tree import DecisionTreeClassifier
from suffrage.budget import Clock

class Slow(DecisionTreeClassifier):
    def fit(self, X, y):
        with Path("fits").open("a") as fits:
            fits.write("x")
        if Path("hold").exists():
            time.sleep({seconds} if len(Path("fits").read_text()) < 2 else 100)
        clock, self.evaluations_ = Clock(0.01), 1
        while not clock.is_up():
            self.evaluations_ += 1
        return super().fit(X, y)
"""


@pytest.fixture(autouse=True)
def files(store):
    Path("toolkit").mkdir()
    Path("toolkit/cuts.py").write_text("def above(X, cut):\n    return (cut[1] * (X['x'] - cut[0]) > 0).to_numpy(int)")
    Path("most.py").write_text(SEARCH.format(weight=1.0))
    Path("least.py").write_text(SEARCH.format(weight=-1.0))
    Path("line.csv").write_text("x,y\n" + "".join(f"{at / 30},{int(at > 0)}\n" for at in range(-30, 30)))
    with creator_holding({}):
        yield


@pytest.mark.parametrize("in_worker", [True, False])
def test_competitors_that_give_one_name_to_opposite_classes_do_not_disturb_each_other(in_worker, monkeypatch):
    if not in_worker:
        monkeypatch.setattr("suffrage.experiments.execution.runner.can_travel", lambda runs: False)
    manual = Path(__file__).parents[3].joinpath("docs/architecture.md").read_text(encoding="utf-8")
    Path("manual.py").write_text(next(b for b in re.findall(r"```python\n(.*?)```", manual, re.S) if "OneCut" in b))
    methods = [{"method": name, "label": name} for name in ("most:Cut", "least:Cut", "manual:OneCutClassifier")]
    grid = Grid("rivals", ["line.csv"], methods, ["split"], [0, 1])
    records = grid.run(jobs=1)
    assert [record.tags.get("error") for record in records] == [None] * 6
    most, least, manual_run = records[3:]
    assert most.metrics["accuracy"] > 0.8
    assert least.metrics["accuracy"] < 0.2
    assert most.result.folds[0].evaluations == 30
    assert most.metrics["evaluations"] == 30
    assert most.result.model_text == "weight 1.0"
    assert "IF x >" in manual_run.result.model_text
    assert most.artifacts.names("code") == {"code/most.py", "code/toolkit"}
    assert most.artifacts.read("code/most.py") == Path("most.py").read_bytes()
    assert [record.run_id for record in grid.run(jobs=1)] == [record.run_id for record in records]

    for file in ("most.py", "least.py", "toolkit/cuts.py"):
        Path(file).unlink()
    in_use = creator.Individual
    models = [record.models(trust=True)[0] for record in (most, least)]
    assert [model.describe() for model in models] == ["weight 1.0", "weight -1.0"]
    assert models[0].best_.fitness.weights == (1.0,)
    assert creator.Individual is in_use


def test_a_scripts_class_keeps_the_classes_that_the_script_created():
    Path("study.py").write_text(SEARCH.format(weight=1.0) + SCRIPT)
    done = subprocess.run([sys.executable, "study.py"], capture_output=True, text=True, check=False)
    assert done.stdout.strip() == "['weight 1.0', 'weight -1.0'] ['code/study.py', 'code/toolkit']", done.stderr


def test_a_run_goes_on_after_its_timeout_and_its_clocks_are_replayed():
    Path("slow.py").write_text(SLOW.format(seconds=worker.SECONDS_OF_A_TASK))
    Path("hold").touch()
    method = {"method": "slow:Slow", "size": lambda model: model.evaluations_}
    grid = Grid("long", ["line.csv"], [method], [{"name": "cv", "folds": 3}], timeout=3)
    (stopped,) = grid.run(jobs=1)
    assert "timeout of 3 s" in stopped.tags["error"]
    assert list(stopped.finished_folds()) == [0]
    first = stopped.finished_folds()[0].fold

    Path("hold").unlink()
    (record,) = grid.run(jobs=1)
    assert record.finished
    assert record.run_id == stopped.run_id
    assert Path("fits").read_text() == "x" * 4  # The first fold was not fitted again.
    assert record.result.folds[0] == first
    assert len(record.predictions()) == 60
    assert not record.artifacts.names() & {"finished-folds", "traceback.txt"}
    assert record.result.folds[1].clock_stops == [record.result.folds[1].evaluations]
    assert verify("long", grid.runs(), jobs=1) == (1, [])


def test_a_long_run_is_shown_as_running_and_keeps_its_folds_when_it_is_interrupted(monkeypatch):
    monkeypatch.setattr("suffrage.experiments.execution.runner.can_travel", lambda runs: False)
    monkeypatch.setattr(worker, "SECONDS_OF_A_TASK", 0)
    fits, seen = [], []

    class Interrupted(DummyClassifier):
        def fit(self, X, y):
            fits.append(len(y))
            if len(fits) == 3:
                seen.extend(stored_records("long", Store.find()))
                raise KeyboardInterrupt
            return super().fit(X, y)

    grid = Grid("long", ["line.csv"], [Interrupted()], [{"name": "cv", "folds": 3}])
    with pytest.raises(KeyboardInterrupt):
        grid.run(jobs=1)
    assert [record.status for record in seen] == ["RUNNING"]
    assert seen[0].metrics["progress/finished_folds"] == 2
    (killed,) = stored_records("long", Store.find())
    assert killed.status == "KILLED"
    assert sorted(killed.finished_folds()) == [0, 1]


LATE = """
import numpy as np
from sklearn.dummy import DummyClassifier
SIDES = [0]

class Late(DummyClassifier):
    def predict(self, X):
        import side
        return self.classes_[np.full(len(X), side.of(SIDES))]
"""


def test_a_stored_model_keeps_a_scripts_list_and_a_helper_that_a_method_imports(monkeypatch):
    Path("late.py").write_text(LATE)
    Path("side.py").write_text("def of(sides):\n    return sides[0]")
    monkeypatch.syspath_prepend(Path.cwd())
    import late

    late.SIDES = [1]
    model = late.Late().fit([[0], [1]], ["a", "b"])
    assert list(model.predict([[0]])) == ["b"]
    stored = model_pickle(model)
    del sys.modules["late"], sys.modules["side"]
    Path("side.py").write_text("def of(sides):\n    return 0  # an edit that the stored model must not see")
    assert list(pickle.loads(stored).predict([[0]])) == ["b"]
