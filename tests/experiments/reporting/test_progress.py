"""A grid's budgets, what each competitor spent, and held-out accuracy by that cost."""

import math
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from pytest import approx
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from suffrage import Grid, load_curves, write_report
from suffrage.errors import UserError
from suffrage.experiments.evaluation.results import Fold, Result
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.progress import aligned, reaching_curve, run_curve, success_table
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.spending import spending_table
from suffrage.experiments.tracking.records import LABEL, WANTED, Record


class Search(DummyClassifier):
    def __init__(self, max_evaluations=500, max_seconds=None):
        super().__init__()
        self.max_evaluations, self.max_seconds = max_evaluations, max_seconds


def fold(right, rows=100, seconds=1.0, **more):
    return Fold([[right, rows - right], [0, 0]], 100, seconds, **more)


def result(*folds, **more):
    return Result(["a", "b"], list(folds), 0.5, **more)


def compared(results, **params):
    """Make up runs. `results` lists each competitor's, by seed."""
    records = []
    for name, own in results.items():
        for seed, one in enumerate(own):
            where = {"dataset": "t", "method": name, "protocol": "cv", "seed": str(seed), "data_digest": "t"}
            tags = {LABEL: name, WANTED: "0", "stop_reason": "patience in 2 of 3; generations in 1 of 3"}
            files = SimpleNamespace(read=lambda _, one=one: one.to_json())
            records.append(Record(f"{name}{seed}", "FINISHED", where | params, tags, {}, files))
    return Comparison(records, Scoring.of("accuracy"))


@pytest.mark.parametrize(
    ("method", "key", "expected"),
    [
        ("rule-list", "max_evaluations", 2000),
        ({"method": "rule-list", "max_evaluations": 3000}, "max_evaluations", 3000),
        ({"method": "rule-list", "tune": {"population_size": [10, 20]}}, "max_evaluations", 2000),
        ({"method": Search(), "max_evaluations": 500}, "max_evaluations", 500),
        ({"method": Search(), "tune": {"max_evaluations": [500]}}, "max_evaluations", 500),
        (Search(), "max_evaluations", 2000),
        (Search(max_evaluations=70), "max_evaluations", 70),
        (Search(max_evaluations=70), "max_seconds", 9),
        (Pipeline([("search", Search())]), "search__max_seconds", 9),
        (Pipeline([("search", Search(max_seconds=2))]), "search__max_seconds", 2),
        ("cart", "max_evaluations", None),
    ],
)
def test_a_grids_budget_goes_to_each_search_without_its_own(method, key, expected):
    (plain,) = Grid("study", ["iris"], [method]).runs()
    (run,) = Grid("study", ["iris"], [method], max_evaluations=2000, max_seconds=9).runs()
    assert run.competitor.candidates()[0].build(0).get_params().get(key) == expected
    assert run.label == plain.label


@pytest.mark.parametrize("line", ["max_evaluations = 0", "max_evaluations = [1, 2]", "max_seconds = '1m'"])
def test_a_bad_budget_is_named(tmp_path, line):
    (tmp_path / "grid.toml").write_text(f"datasets = ['iris']\nmethods = ['cart']\n{line}")
    with pytest.raises(UserError, match=f"{line.split()[0]} must be"):
        Grid.from_file(tmp_path / "grid.toml").runs()


def test_a_runs_curve_pools_its_folds_from_where_all_have_a_model():
    first = fold(90, progress=[[10, 0.1, 0.5], [30, 0.3, 0.8], [30, 0.4, 0.9]])
    second = fold(300, rows=300, progress=[[20, 0.2, 0.7], [50, 0.5, 1.0]])
    run = result(first, second)
    assert run_curve(run, "evaluations").to_dict() == approx({20: 0.65, 30: 0.75, 50: 0.975})
    assert run_curve(run, "seconds").to_dict() == approx({0.2: 0.65, 0.3: 0.725, 0.4: 0.75, 0.5: 0.975})


def test_one_slow_fold_counts_as_a_guess_and_does_not_hide_the_curve():
    quick, slow = fold(90, progress=[[10, 1, 0.7], [20, 2, 0.9]]), fold(90, progress=[[10, 50, 0.7], [20, 51, 0.9]])
    assert run_curve(result(quick, slow), "seconds").to_dict() == approx({1: 0.6, 2: 0.7, 50: 0.8, 51: 0.9})


def test_a_learner_without_stages_is_a_point_at_its_mean_time():
    tree = result(fold(80, seconds=1.0), fold(90, seconds=3.0))
    assert run_curve(tree, "seconds").to_dict() == approx({2: 0.85})
    assert run_curve(tree, "evaluations").to_dict() == approx({0: 0.85})


def test_an_older_runs_curve_comes_from_its_generations():
    old = result(fold(90), curves={"evaluations": [10, 20, 30]}, staged=[[0, 0.5], [2, 0.9]])
    assert run_curve(old, "evaluations").to_dict() == {10: 0.5, 30: 0.9}
    assert run_curve(old, "seconds").to_dict() == {1: 0.9}
    assert run_curve(result(fold(90), curves=old.curves), "evaluations").to_dict() == {30: 0.9}


def test_tuning_is_paid_for_before_the_curve_begins():
    tuned = fold(90, seconds=10.0, progress=[[10, 1, 0.5], [30, 2, 0.9]], tuned={"a": 1}, tuning_evaluations=600)
    assert tuned.stages() == [[610, 9, 0.5], [630, 10, 0.9]]


def test_the_expected_running_time_counts_the_failures():
    early = result(fold(95, progress=[[10, 1, 0.5], [20, 2, 0.9], [100, 10, 0.95]]))
    late = result(fold(90, progress=[[10, 1, 0.5], [60, 6, 0.9]]))
    lapsed = result(fold(80, progress=[[10, 1, 0.9], [100, 10, 0.8]]))
    table = success_table(compared({"a": [early, late, lapsed], "b": [lapsed], "c": [result(fold(90))]}), 0.9)
    assert table.rows[0] == ["t", "a", "2 of 3", "66.7", "90", "9.000"]
    assert table.rows[1] == ["t", "b", "0 of 1", "0.0", "never", "never"]
    assert table.rows[2] == ["t", "c", "1 of 1", "100.0", "-", "1.000"]
    assert table.numbers[2][-1] == math.inf
    shares = aligned([reaching_curve(run, "evaluations", 0.9) for run in (early, late, lapsed)]).mean(axis=1)
    assert shares.to_dict() == approx({0: 0, 20: 1 / 3, 60: 2 / 3, 100: 2 / 3})


@pytest.mark.parametrize(
    ("spent", "max_seconds", "is_unequal"),
    [
        ({"evaluations": 900, "seconds": 5.0}, "None", False),
        ({"evaluations": 5000}, "None", True),
        ({"evaluations": 5000}, "1", False),
        ({"evaluations": 5000, "seconds": 5.0}, "1", True),
        ({"evaluations": 1000, "tuning_evaluations": 6000}, "None", True),
    ],
)
def test_methods_must_match_in_evaluations_or_in_limited_seconds(spent, max_seconds, is_unequal):
    runs = {"a": [result(fold(90, evaluations=1000))], "b": [result(fold(90, **spent))], "tree": [result(fold(90))]}
    findings = " ".join(spending_table(compared(runs, max_seconds=max_seconds), "tree").findings)
    assert ("The budgets are unequal" in findings) == is_unequal
    assert "tree" not in findings


def test_spending_is_a_mean_and_the_reasons_are_added_up():
    runs = [result(fold(90, evaluations=count, tuning_evaluations=6 * count)) for count in (100, 200)]
    (row,) = spending_table(compared({"a": runs}), "a").rows
    assert row == ["a", "150", "900", "1.000", "patience in 4 of 6; generations in 2 of 6"]


def test_the_curves_are_written_beside_the_tables_and_loaded_by_fold(client):
    methods = [{"method": "suffrage-ga", "population_size": 20}, "cart"]
    search, tree = Grid("study", ["iris"], methods, [{"name": "cv", "folds": 2}], max_evaluations=200).run(jobs=1)
    write_report("study")
    drawn = pd.read_csv("results/study/cv-2-curves-seconds.csv").groupby("competitor").last()["held-out accuracy %"]
    assert drawn.to_dict() == approx({run.competitor: 100 * run.metrics["accuracy"] for run in (search, tree)})
    assert Path("results/study/cv-2-curves-evaluations.pdf").read_bytes().startswith(b"%PDF")
    curves = load_curves("study", by_fold=True)
    own = curves[curves.method == "suffrage-ga"].groupby("fold")
    assert own.size().min() > 3
    assert list(own.held_out_accuracy.last()) == approx([one["accuracy"] for one in search.result.fold_metrics()])
    assert list(curves[curves.method == "cart"].fold) == [0, 1]
