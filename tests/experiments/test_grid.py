import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import mixed_table
from suffrage import Grid, load_predictions, load_runs, read_table, write_report
from suffrage.experiments.execution import own_code
from suffrage.experiments.execution.planning import by_key
from suffrage.experiments.tracking import experiment as tracking
from suffrage.experiments.tracking.records import current_records
from suffrage.experiments.tracking.store import Store

GRID = """
name = "study"
datasets = ["iris", { path = "plant.csv", target = "state" }]
protocols = ["split"]
seeds = [0, 1]

[[methods]]
method = "cart"
max_depth = [1, 3]
"""
LEARNER = """
from pathlib import Path
from sklearn.dummy import DummyClassifier

def strategy():
    return {strategy!r}

class Mine(DummyClassifier):
    def fit(self, X, y):
        if Path("fail").exists():
            raise RuntimeError("told to fail")
        self.strategy = strategy()
        return super().fit(X, y)
"""


@pytest.fixture
def study(store):
    Path("study").mkdir()
    write_plant(0)
    Path("study/grid.toml").write_text(GRID)
    return Path("study/grid.toml")


def write_plant(seed):
    X, y = mixed_table(seed=seed)
    X.assign(state=y).to_csv("study/plant.csv", index=False)


def run_ids(cli, study, *more):
    return [record["run_id"] for record in json.loads(cli("grid", study, "--jobs", 1, "--json", *more).out)]


def stored(place=None):
    return tracking.Experiment(Store.find(place), "study").records()


def test_a_dry_run_lists_the_runs_and_stores_nothing(cli, study):
    lines = cli("grid", study, "--dry-run", "--store", "new").out.splitlines()
    assert lines[:3] == ["8 runs", "8 to do", "iris | cart (max_depth=1) | split | seed 0: it is new"]
    assert len(lines) == 10
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "unknown key 'seed'. Did you mean 'seeds'"),
        ('"cart"', '"kart"', "method 1: unknown method 'kart'. Did you mean 'cart'"),
        ("max_depth", "max_dept", "method 1: unknown cart parameter 'max_dept'. Did you mean 'max_depth'"),
        ("[1, 3]", "[1, -3]", "method 1: cart: max_depth must be"),
        ("plant.csv", "plants.csv", "data set 2: no such file"),
        ("target", "traget", "data set 2: unknown key 'traget'. Did you mean 'target'"),
        ('"split"', '"spilt"', "protocol 1: unknown protocol 'spilt'. Did you mean 'split'"),
        ('"split"', '"test"', "needs a test file"),
        ('"cart"', '"absent:Mine"', "method 1: cannot import absent:Mine"),
        ('"study"', "study", "not TOML"),
        ('"split"', '"given"', "needs a folder of *tra.dat"),
        ('"split"', '{ call = "sklearn.model_selection:KFold", folds = 3 }', "unexpected keyword argument 'folds'"),
        ('"split"', '{ call = "sklearn.model_selection:KFold", n_splits = 900 }', "greater than the number of samples"),
        ('"split"', '{ call = "sklearn.svm:SVC" }', "is not a splitter"),
        ('"cart"', '"sklearn.ensemble:VotingClassifier"', "argument: 'estimators'"),
        ("max_depth = [1, 3]", "tune = { max_depth = [1, -3] }", "max_depth must be"),
        ("max_depth = [1, 3]", "tune = 3", "tune must list"),
        ("[1, 3]", "1\ntune = { max_depth = [2] }", "cannot be tuned too"),
        ("seeds", "timeout = 0\nseeds", "timeout must be"),
    ],
)
def test_a_mistake_fails_at_once_and_names_its_entry(cli, study, old, new, message):
    study.write_text(GRID.replace(old, new))
    done = cli("grid", study, "--store", "new")
    assert done.status == 2 and message in done.err and not Path("new").exists()


def test_only_what_changed_is_run_again_and_only_the_latest_counts(cli, study, monkeypatch):
    monkeypatch.setattr(tracking, "PAGE", 3)
    first = run_ids(cli, study)
    assert run_ids(cli, study) == first and len(stored()) == 8
    write_plant(1)
    second = run_ids(cli, study)
    assert second[:4] == first[:4] and set(second[4:]).isdisjoint(first)
    assert {record.run_id for record in current_records(stored())} == set(second)
    write_plant(0)
    assert run_ids(cli, study) == first and {record.run_id for record in current_records(stored())} == set(first)


def test_spelling_out_a_default_is_the_same_run(store):
    (plain,) = Grid("study", ["iris"], ["soft-tree"], ["split"]).run(jobs=1)
    (spelt,) = Grid("study", ["iris"], [{"method": "soft-tree", "band": 0.3}], ["split"]).run(jobs=1)
    assert plain.run_id == spelt.run_id and spelt.competitor == "soft-tree (band=0.3)"


def test_a_failed_run_is_logged_and_retried_and_edited_code_is_run_afresh(cli, study):
    study.write_text(GRID + '[[methods]]\nmethod = "mine:Mine"\n')
    Path("study/mine.py").write_text(LEARNER.format(strategy="prior"))
    Path("fail").touch()
    done = cli("grid", study, "--jobs", 1)
    assert done.status == 1 and "told to fail" in done.err
    assert sorted(record.status for record in stored()) == ["FAILED"] * 4 + ["FINISHED"] * 8
    Path("fail").unlink()
    mended = run_ids(cli, study)
    assert [record.status for record in stored()] == ["FINISHED"] * 12
    Path("study/mine.py").write_text(LEARNER.format(strategy="uniform"))
    assert len(set(run_ids(cli, study)) - set(mended)) == 4


def test_an_edited_helper_that_an_operator_imports_is_noticed(cli, study):
    study.write_text(
        GRID.replace('"cart"\nmax_depth = [1, 3]', '"suffrage-ga"\ngenerations = 1\nfitness = "ops:score"')
    )
    Path("study/ops.py").write_text("def score(*counts):\n    import assistant\n    return assistant.pick(*counts)\n")
    ids = []
    for body in ("tp", "tp", "tp - fp"):
        Path("study/assistant.py").write_text(f"def pick(tp, fp, fn, tn):\n    return {body}\n")
        ids.append(set(run_ids(cli, study)))
    assert ids[0] == ids[1] and ids[1].isdisjoint(ids[2])
    assert {record.status for record in stored()} == {"FINISHED"}


def test_a_script_adds_its_own_classifier_frame_and_protocols(store):
    iris = read_table("iris")
    frame = iris.X.assign(species=iris.y)
    datasets = [{"data": frame[::2], "name": "even", "test": frame[1::2]}]
    methods = [{"method": make_pipeline(StandardScaler(), LogisticRegression()), "logisticregression__C": [0.01, 1]}]
    records = Grid("study", datasets, methods, ["test", {"name": "repeated-cv", "folds": 3, "repeats": 2}]).run(jobs=1)
    expected = make_pipeline(StandardScaler(), LogisticRegression()).fit(iris.X[::2], iris.y[::2])
    assert records[1].metrics["accuracy"] == expected.score(iris.X[1::2], iris.y[1::2])
    assert [(r.protocol, len(r.result.folds)) for r in records[1:3]] == [("test", 1), ("repeated-cv-2x3", 6)]


def test_a_moved_store_works_with_its_artifacts(cli, study):
    first = run_ids(cli, study)
    shutil.move("mlruns", "moved here")
    study.write_text(GRID.replace("[0, 1]", "[0, 1, 2]"))
    assert set(first) < set(run_ids(cli, study, "--store", "moved here"))
    assert "IF " in write_report("study", store="moved here").read_text()
    assert len(list(Path("moved here").rglob("result.json"))) == 12 and not Path("mlruns").exists()


def active(client):
    return {run.info.run_id for run in client.search_runs(["1"])}


def test_superseded_runs_leave_the_dashboard_whole_and_come_back(cli, study, client):
    first = run_ids(cli, study)
    write_plant(1)
    assert set(run_ids(cli, study)) == active(client) and len(load_predictions(first[-1])) == 102
    write_plant(0)
    assert set(run_ids(cli, study)) == active(client) == set(first) == set(load_runs("study").run_id)
    client.delete_run(first[0])  # what the user deletes stays deleted
    assert first[0] not in run_ids(cli, study)


def test_a_dry_run_says_what_would_be_done_and_why(cli, study, client):
    first = run_ids(cli, study)
    write_plant(1)
    next(Path("mlruns").rglob(f"{first[0]}/artifacts/result.json")).unlink()
    next(Path("mlruns").rglob(f"{first[1]}/artifacts/result.json")).write_text("{")
    study.write_text(GRID.replace("[0, 1]", "[0, 1, 2]"))
    lines = cli("grid", study, "--dry-run").out.splitlines()
    assert lines[:3] == ["12 runs", "10 to do", "iris | cart (max_depth=1) | split | seed 0: it has lost result.json"]
    reasons = Counter(line.rpartition(": ")[2] for line in lines[2:])
    assert reasons == {"it has lost result.json": 2, "it is new": 4, "its data changed": 4}
    assert "6 runs. Left out: 0 superseded, and 2 failed" in write_report("study").read_text()
    again = run_ids(cli, study)
    assert set(again) & set(first) == set(first[2:4]) and set(again) == active(client) - {
        run.info.run_id for run in client.search_runs(["1"], "run_name = 'report'")
    }


def test_only_this_machines_unended_runs_are_cleared_away(cli, study, client):
    ours, theirs, *_ = run_ids(cli, study)
    client.set_tag(theirs, "suffrage.logger", "another machine")
    for run_id in (ours, theirs):
        client.update_run(run_id, "RUNNING")
    again = run_ids(cli, study)
    assert active(client) == {*again, theirs} and ours not in again
    client.update_run(theirs, "FINISHED")
    assert len(load_runs("study")) == 8 and set(run_ids(cli, study)) == active(client)


def test_a_report_says_when_it_mixes_versions(cli, study, client):
    first = run_ids(cli, study)
    assert "mixes" not in write_report("study").read_text()
    client.set_tag(first[0], "version.numpy", "1.0")
    assert "mixes versions: numpy 1.0 and " in write_report("study").read_text()


@pytest.mark.parametrize(
    ("file", "line", "redone"),
    [
        ("signal/onsets.py", "X = 1", set()),
        ("model/exports/sql.py", "X = 1", set()),
        ("model/drawing/scorecard.py", "X = 1", set()),
        ("model/tree.py", "# a comment", set()),
        ("rules/assembly.py", "X = 1", {"suffrage-ga"}),
        ("trees/classic.py", "X = 1", {"cart"}),
        ("data/splitting.py", "X = 1", {"cart", "suffrage-ga"}),
    ],
)
def test_a_change_to_our_code_redoes_only_what_it_can_affect(file, line, redone, tmp_path, monkeypatch):
    def keys():
        own_code.own_code.cache_clear()
        return {
            key: item.run.label for key, item in by_key(Grid("s", ["iris"], ["cart", "suffrage-ga"]).runs()).items()
        }

    def module_after_the_edit(name):  # The other modules are unchanged, and parsing them again takes a second.
        if name != "suffrage." + file.removesuffix(".py").replace("/", "."):
            return usual(name)
        with monkeypatch.context() as patch:
            patch.setattr(own_code, "PACKAGE", tmp_path)
            return usual.__wrapped__(name)

    before, usual = keys(), own_code._module
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"{(own_code.PACKAGE / file).read_text()}{line}\n")
    with monkeypatch.context() as patch:
        patch.setattr(own_code, "_module", module_after_the_edit)
        assert {label for key, label in keys().items() if key not in before} == redone
    assert keys() == before
