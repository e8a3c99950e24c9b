"""Independent runs, swept operators, and the tables that go into a paper."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from suffrage import Grid, load_runs, read_table, write_report
from suffrage.errors import UserError
from suffrage.experiments.evaluation.results import Fold, Result
from suffrage.experiments.reporting import significance
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.progress import success_table
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.statistics import mann_whitney
from suffrage.experiments.tracking.records import LABEL, POSITION, WANTED, Record


def compared(right, protocol="given", n_folds=1, tables=("t",), **result):
    """Make up runs. `right` lists for each competitor how many of 100 test rows each seed gets right."""
    records = []
    for table in tables:
        for position, (name, counts) in enumerate(right.items()):
            for seed, count in enumerate(counts):
                params = {
                    "dataset": table,
                    "method": name,
                    "protocol": protocol,
                    "seed": str(seed),
                    "data_digest": table,
                }
                tags = {LABEL: name, POSITION: str(position), WANTED: "0"}
                folds = [Fold([[count, 100 - count], [0, 0]], 100, 0.0)] * n_folds
                stored = Result(["a", "b"], folds, 0.5, fixed_folds=protocol == "given", **result).to_json()
                files = SimpleNamespace(read=lambda _, stored=stored: stored)
                records.append(
                    Record(f"{table}{name}{seed}", "FINISHED", params, tags, {"accuracy": count / 100}, files)
                )
    return Comparison(records, Scoring.of("accuracy"))


def wins(comparison):
    baseline = comparison.competitors[0]
    return significance.wins(comparison, baseline, significance.against_baseline(comparison, baseline))


def test_mann_whitney_is_exact_for_a_few_runs_even_with_ties():
    # Of the 20 ways to deal six runs to two competitors, two part them wholly.
    assert mann_whitney(np.ones(3), np.zeros(3)) == approx((2 / 20, 1))
    assert mann_whitney(np.ones(10), np.ones(10) + 1e-14) == (1, 0.5)


def test_a12_counts_a_tie_as_half():
    assert mann_whitney(np.array([1.0, 2, 3]), np.array([2.0, 2, 0]))[1] == approx((1 + 2 + 3) / 9)


@pytest.mark.parametrize("protocol", ["given", "test"])
def test_seeds_on_a_fixed_test_set_are_tested_with_holms_correction(protocol):
    table = wins(compared({"old": range(58, 63), "new": [100] * 5, "poor": range(50, 55)}, protocol))
    assert table.numbers[1] == ["new", 1, 0, 0, approx(40), approx(2 * 2 / 252), 1]
    assert table.numbers[2] == ["poor", 0, 0, 1, approx(-8), approx(2 * 2 / 252), 0]
    assert "Mann-Whitney" in table.note


@pytest.mark.parametrize(("protocol", "n_folds"), [("split", 1), ("cv", 2), ("given", 5)])
def test_folds_and_splits_of_one_table_are_not_taken_for_independent(protocol, n_folds):
    table = wins(compared({"old": range(58, 63), "new": [100] * 5}, protocol, n_folds))
    assert "t-test" in table.note
    assert "t A12" not in table.numbers[0]


def test_each_draw_of_a_problem_is_one_run_however_many_seeds_and_folds_it_has():
    draws = [f"parity:3of9,seed={seed}" for seed in range(4)]
    comparison = compared({"old": [60, 62], "new": [100, 100]}, "cv", 5, [*draws, "parity:4of9,seed=1"])
    assert comparison.tables == ["parity:3of9 (4 draws)", "parity:4of9,seed=1"]
    assert wins(comparison).numbers[1][4:7] == approx([39, 2 / 70, 1])
    assert "on parity:3of9 (4 draws), and elsewhere the corrected" in wins(comparison).note


def test_draws_are_named_once_and_more_seeds_are_not_asked_for():
    draws = [f"parity:3of9,seed={seed}" for seed in range(3)]
    right = {"old": [60] * 9, "new": [100] * 9}
    assert "add draws" in wins(compared(right, tables=draws[:2]))
    assert "Too few draws to tell" in wins(compared(right, tables=draws)).findings[0]
    comparison = compared(right, tables=draws)
    for runs in comparison.cells.values():
        for run in runs:
            run.tags["validation"] = "its own folds"
    assert comparison.summary().note.endswith(". parity:3of9 (3 draws): its own folds.")


def test_too_few_seeds_are_not_called_a_tie():
    assert "Too few seeds for Mann-Whitney" in wins(compared({"old": [60], "new": [100]}))
    assert "Too few seeds to tell on t" in wins(compared({"old": [60] * 3, "new": [100] * 3})).findings[0]


def test_latex_keeps_the_grids_order_and_marks_what_differs():
    comparison = compared({"old": range(58, 63), "new": [100] * 5, "like": range(58, 63), "bad": range(5)})
    outcomes = significance.against_baseline(comparison, "old")
    latex = significance.marked_summary(comparison, "old", outcomes).latex()
    assert r"data set & old & new & like & bad \\" in latex
    assert (
        r"t & 60.0 $\pm$ 1.6 & \textbf{100.0 $\pm$ 0.0}\rlap{$^+$} & 60.0 $\pm$ 1.6 & 2.0 $\pm$ 1.6\rlap{$^-$}" in latex
    )
    assert r"\caption{Accuracy \%, with the best in bold.}" in latex


def test_latex_fits_long_names_to_the_page_without_a_table_for_each_column(tmp_path):
    names = [f"suffrage-ga (generations=8, population_size=40, select=tournament(size={size}))" for size in range(4)]
    right = {name: range(10 * at, 10 * at + 5) for at, name in enumerate(names)}
    comparison = compared(right, tables=["monk:1", "multiplexer:11,rows=300"])
    tables = [comparison.summary(), wins(comparison), significance.signed_ranks(comparison, names[0], "")]
    tables.append(success_table(comparison, 0.9))
    latex = "".join(table.latex(f"t{at}") for at, table in enumerate(tables))
    assert latex.count(r"\begin{table}") == len(tables)
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{latex}\end{{document}}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, check=True)
    assert b"Overfull" not in done.stdout


def test_ranks_that_differ_are_explained_beside_too_few_tables():
    comparison = compared({"a": [90], "b": [80], "c": [70]}, tables="tuvw")
    ranks = significance.ranking(comparison)
    assert significance.ranking_table(ranks, "").findings == ["a ranks significantly above c."]
    assert "The ranks below do differ" in significance.signed_ranks(comparison, "a", ranks).findings[1]
    assert len(significance.signed_ranks(comparison, "a", replace(ranks, p=0.5)).findings) == 1


def values_of(key, **method):
    return [run.competitor.params[key] for run in Grid("study", ["iris"], [method]).runs()]


def test_a_list_in_an_operators_table_is_swept_unless_it_is_inside_another():
    select = ["roulette", {"call": "tournament", "size": [2, 5]}]
    swept = values_of("select", method="suffrage-ga", select=select)
    assert swept == ["roulette", {"call": "tournament", "size": 2}, {"call": "tournament", "size": 5}]
    network = {"call": "sklearn.neural_network:MLPClassifier", "hidden_layer_sizes": [[3, 4]]}
    (inner,) = values_of("estimator", method="sklearn.ensemble:BaggingClassifier", estimator=network)
    assert inner.hidden_layer_sizes == [3, 4]
    with pytest.raises(UserError, match="a list of values is empty"):
        values_of("select", method="suffrage-ga", select=["roulette", {"call": "tournament", "size": []}])


def test_a_target_is_a_share():
    with pytest.raises(UserError, match="target_accuracy"):
        Grid("study", ["iris"], ["cart"], target_accuracy=99).runs()
    with pytest.raises(UserError, match="target_accuracy"):
        write_report("study", target_accuracy=99)


def test_a_study_of_seeds_from_its_grid_to_its_report(cli):
    iris = read_table("iris")
    frame = iris.X.assign(kind=iris.y)
    search = {"method": "suffrage-ga", "label": "GA", "generations": 2, "population_size": 20}
    search |= {
        "select": {"call": "tournament", "size": [2, 5]},
        "mutate": {"call": "deap.tools:mutFlipBit", "indpb": 0.1},
    }
    methods = [{"method": "cart", "max_depth": 1, "label": "stump"}, search]
    grid = Grid("study", [{"data": frame[::2], "test": frame[1::2]}], methods, ["test"], range(3), target_accuracy=0.6)
    grid.run(jobs=1)
    runs = load_runs("study").query("method != 'cart'")
    assert list(runs.select__size) == [2, 2, 2, 5, 5, 5]
    assert set(runs.mutate__indpb) == {0.1}
    assert set(runs.stop_reason) == {"generations in 1 of 1"}
    page = write_report("study").read_text()
    assert "Accuracy % against select__size" in page
    assert "A12=" in page
    assert pd.read_csv("results/study/test-success.csv").successes[0] == 3

    replace(grid, methods=methods[::-1], target_accuracy=None).run(jobs=1)
    write_report("study")
    latex = Path("results/study/test-accuracy.tex").read_text()
    assert re.search(r"data set & GA \(size=2\) & GA \(size=5\) & stump", latex)
    assert re.search(r"GA \(size=2\) is GA \(.*select=tournament\(size=2\)", latex)
    assert not Path("results/study/test-success.csv").exists()
    cli("report", "study", "--target-accuracy", 0.9)
    assert pd.read_csv("results/study/test-success.csv").successes[2] == 0
