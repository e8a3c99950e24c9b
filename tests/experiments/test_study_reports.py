"""A report stays true to its study however the study is edited."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from suffrage import Grid, UserError, load_runs, read_table, write_report
from suffrage.experiments.execution.planning import by_key
from suffrage.experiments.reporting import page
from suffrage.experiments.reporting.selection import by_name, from_run_list, write_run_list
from suffrage.experiments.tracking.experiment import Experiment
from suffrage.experiments.tracking.records import NICHES
from suffrage.experiments.tracking.store import Store

LEARNER = """
from sklearn.tree import DecisionTreeClassifier

class Mine(DecisionTreeClassifier):
    def fit(self, X, y):
        self.max_leaf_nodes = {leaves}
        return super().fit(X, y)
"""
FOLDS = [{"name": "cv", "folds": 3}]


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    """These tests read tables, and drawing would take most of their time."""
    monkeypatch.setattr(page.plots, "sensitivity", lambda *_: [])
    monkeypatch.setattr(page.plots, "against_size", lambda *_: None)
    monkeypatch.setattr(page.plots, "against_cost", lambda *_: [])


def cart(depth, label=""):
    return {"method": "cart", "max_depth": depth, "label": label}


def mine(label):
    return {"method": "mine:Mine", "label": label}


def write_learner(leaves):
    Path("mine.py").write_text(LEARNER.format(leaves=leaves))


def write_table(name, draw):
    iris = read_table("iris")
    iris.X.assign(kind=iris.y).sample(60, random_state=draw).to_csv(f"{name}.csv", index=False)


def ran(methods, seeds=(0,), datasets=("iris",), **where):
    grid = Grid("study", datasets, methods, FOLDS, seeds)
    grid.run(jobs=1, **where)
    return grid


def tables(study, **options):
    """Write a report, and give the text of its tables, but for the one that holds times."""
    folder = write_report(study, "out", **options).parent
    found = {path.name: path.read_text() for path in folder.glob("cv-3-*.*") if path.suffix in (".csv", ".md", ".tex")}
    assert "cv-3-accuracy.csv" in found
    return {name: text for name, text in found.items() if "spent" not in name}


def means():
    return pd.read_csv("out/cv-3-accuracy.csv", index_col="competitor")


def listed_runs():
    return pd.DataFrame(json.loads(Path("out/runs.json").read_text())["runs"])


def edited(grid, kind, rng):
    methods, number = [dict(method) for method in grid.methods], rng.randrange(len(grid.methods))
    free_label = rng.choice(sorted(set("ABCDE") - {method["label"] for method in methods}))
    if kind == "label":
        methods[number]["label"] = free_label
    elif kind == "swap":
        methods[0]["label"], methods[-1]["label"] = methods[-1]["label"], methods[0]["label"]
        methods.reverse()
    elif kind == "competitor":
        depth = rng.choice(sorted({1, 2, 3} - {method.get("max_depth") for method in methods}))
        number = next(at for at, method in enumerate(methods) if method["method"] == "cart")
        methods[number] = cart(depth, rng.choice([free_label, methods[number]["label"]]))
    elif kind == "seeds":
        return replace(grid, seeds=rng.sample(range(3), rng.randint(1, 2)))
    elif kind == "data":
        write_table("t", rng.randrange(3))
    else:
        write_learner(rng.choice([2, 3, 5]))
    return replace(grid, methods=methods)


@pytest.mark.parametrize("seed", [0, 1])
def test_after_any_edits_a_grids_report_is_that_of_an_empty_store(store, empty_database, seed):
    rng = random.Random(seed)
    write_table("t", 0)
    write_learner(2)
    grid = ran([cart(1, "A"), mine("B")], [0, 1], ["t.csv"])
    first = tables(grid)
    shutil.copy("out/runs.json", "first.json")
    kinds = ["label", "swap", "competitor", "seeds", "data", "code"]
    for step, kind in enumerate(rng.sample(kinds, len(kinds)) + rng.choices(kinds, k=3)):
        before = set(load_runs("study").run_id)
        grid = edited(grid, kind, rng)
        grid.run(jobs=1)
        if kind in ("label", "swap"):  # A new label may be that of a dropped competitor, which it then replaces.
            assert set(load_runs("study").run_id) <= before
        (empty := Path(f"empty-{step}")).mkdir()
        shutil.copy(empty_database, empty)
        grid.run(jobs=1, store=empty)
        assert tables(grid) == tables(grid, store=empty), f"step {step}: {kind}"
    tables("study")
    assert listed_runs().groupby("competitor").seed.agg(frozenset).nunique() == 1
    assert tables("first.json") == first


def test_a_grid_gives_its_own_runs_labels_and_order_and_names_what_it_lacks(cli):
    write_table("t", 0)
    ran([cart(1, "pilot"), cart(2), cart(3)], [0], ["iris", "t.csv"])
    text = 'datasets = ["t.csv", "iris"]\nprotocols = [{ name = "cv", folds = 3 }]\nmethods = [%s]'
    methods = '{ method = "cart", max_depth = 3, label = "Z" }, { method = "cart", max_depth = 2, label = "A" }'
    Path("study.toml").write_text(text % methods)
    assert cli("report", "study.toml", "--out", "out").err == ""
    assert list(means().index) == ["Z", "A"]
    assert list(means().columns[:2]) == ["t", "iris"]
    write_table("t", 1)
    Path("study.toml").write_text(text % (methods + ', "cart"'))
    told = cli("report", "study.toml", "--out", "out").err
    assert "t | cart | cv-3 | seed 0: it has not been run" in told
    assert "t | Z | cv-3 | seed 0: its data changed" in told
    assert "missing or out of date: 4" in Path("out/report.html").read_text()
    assert set(listed_runs().dataset) == {"iris"}
    assert "none of the grid's runs" in cli("report", "study.toml", "--only", "t").err
    assert "missing" not in cli("report", "study.toml", "--only", "iris", "--without", "cart").err


def test_a_report_by_name_rests_on_the_shared_seeds(store):
    ran([cart(1, "old"), cart(2, "kept")], range(4))
    ran([cart(3, "new"), cart(2, "kept")], range(2))
    tables("study", baseline="kept")
    expected = 100 * load_runs("study").query("seed < 2").groupby("competitor").accuracy.mean()
    assert dict(means().iris) == approx(dict(expected))
    differences = pd.read_csv("out/cv-3-tests.csv", index_col="competitor")["iris difference"]
    assert differences["old"] == approx(expected["old"] - expected["kept"], abs=0.01)
    assert "iris | old | cv-3 | seeds 2, 3" in Path("out/report.html").read_text()
    tables("study", without="new")
    assert len(listed_runs()) == 8


def test_a_competitor_with_no_shared_seed_is_left_out(store):
    ran([cart(1, "pilot")], [9])
    ran([cart(2, "A"), cart(3, "B")])
    tables("study")
    assert list(means().index) == ["A", "B"]
    assert "pilot | cv-3 | seed 9" in Path("out/report.html").read_text()


def test_only_and_without_choose_competitors_and_data_sets(store):
    write_table("t", 0)
    ran([cart([1, 2], "tree"), cart(3, "deep")], datasets=["iris", "t.csv"])
    tables("study", only=["tree", "t"], without="tree (max_depth=1)")
    assert listed_runs()[["dataset", "competitor"]].to_numpy().tolist() == [["t", "tree (max_depth=2)"]]
    with pytest.raises(UserError, match="Did you mean 'deep'"):
        write_report("study", only="deap")
    with pytest.raises(UserError, match="leave no run"):
        write_report("study", without="cart")


def test_a_new_label_neither_reruns_nor_revives_and_reaches_every_seed(store):
    for leaves in (2, 3):
        write_learner(leaves)
        ran([mine("A")], [0, 1])
    before = load_runs("study")
    ran([mine("B")], [0])
    after = load_runs("study")
    assert list(after.run_id) == list(before.run_id)
    assert list(after.competitor) == ["B", "B"]


@pytest.mark.parametrize(
    ("method", "count"),
    [
        ({"method": "rule-list", "penalty": [1, 1.0]}, 1),
        ({"method": "rule-list", "penalty": [1, 1.5]}, 2),
        ({"method": "suffrage-ga", "mutate": {"call": "deap.tools:mutFlipBit", "indpb": [1, 1.0]}}, 1),
        ({"method": "sklearn.svm:SVC", "C": [1, 1.0]}, 1),
        ({"method": "sklearn.tree:DecisionTreeClassifier", "max_features": [1, 1.0]}, 2),  # one column, or all
        ({"method": "sklearn.tree:DecisionTreeClassifier", "random_state": [0, None]}, 2),
    ],
)
def test_settings_that_mean_the_same_are_one_competitor(method, count):
    assert len(by_key(Grid("s", ["iris"], [method], seeds=[1]).runs())) == count


@pytest.mark.parametrize(
    ("settings", "label"),
    [
        ({"generations": [2]}, "GA (generations=2)"),
        ({"generations": 2}, "GA"),
        ({"select": {"call": "tournament", "size": [2]}}, "GA (select=tournament(size=2))"),
        ({"select": {"call": "tournament", "size": 2}}, "GA"),
    ],
)
def test_a_list_of_one_value_keeps_its_setting_in_the_label(settings, label):
    (run,) = Grid("s", ["iris"], [{"method": "suffrage-ga", "label": "GA", **settings}]).runs()
    assert run.label == label


def test_two_stores_make_one_study_and_its_list_of_runs_keeps_the_options(cli, empty_database):
    Path("theirs").mkdir()
    shutil.copy(empty_database, "theirs")
    ran([cart(1, "their name"), cart(2, "B")], [1], store="theirs")
    grid = replace(ran([cart(1, "A"), cart(2, "B")], [0]), seeds=[0, 1])
    named = tables("study", store=["mlruns", "theirs"], baseline="B")
    assert len(listed_runs()) == 4
    assert tables(grid, store=["mlruns", "theirs"], baseline="B") == named
    assert "2 of the 4 runs" in cli("report", "out/runs.json").err
    assert cli("report", "out/runs.json", "--store", "theirs", "--store", "mlruns", "--out", "again").status == 0
    assert Path("again/cv-3-tests.tex").read_text() == named["cv-3-tests.tex"]


@pytest.mark.parametrize("text", ["{", "[]", '{"format": 1}'])
def test_another_file_is_not_taken_for_a_list_of_runs(cli, text):
    Path("runs.json").write_text(text)
    assert "is not a report's list of runs" in cli("report", "runs.json").err


def test_a_list_of_runs_keeps_the_niche_runs_too(store):
    write_learner(2)
    niches = replace(ran([cart(1)]), name="niches", methods=[mine("A")])
    (before,) = niches.run(jobs=1)
    Experiment(place := Store.find(), "study").set_tag(NICHES, "niches")
    write_run_list(Path("runs.json"), by_name("study", [place]))
    write_learner(3)
    niches.run(jobs=1)
    (listed,) = from_run_list(Path("runs.json"), [place]).niches.records
    assert listed.run_id == before.run_id
    assert listed.superseded


def test_one_label_with_other_settings_on_another_table_is_two_competitors(store):
    write_table("few", 0)
    ran([cart(1, "a"), cart(3, "b")], datasets=["iris", "few.csv"])
    ran([cart(6, "a"), cart(3, "b")])
    tables("study")
    assert sorted(means().index) == ["a (max_depth=1)", "a (max_depth=6)", "b"]


def test_a_list_of_runs_is_narrowed_into_another_folder_with_only_its_own_missing_runs(store):
    write_table("few", 0)
    grid = ran([cart(1, "a")], datasets=["iris", "few.csv"])
    grid = replace(grid, methods=[cart(1, "a"), cart(2, "new")])
    tables(grid)
    written = Path("out/runs.json").read_text()
    with pytest.raises(UserError, match="give another folder"):
        write_report("out/runs.json", "out", only="iris")
    assert Path("out/runs.json").read_text() == written
    assert "missing or out of date: 1." in write_report("out/runs.json", "narrow", only="iris").read_text()
    with pytest.raises(UserError, match="'new' has no finished run"):
        write_report(grid, baseline="new")
