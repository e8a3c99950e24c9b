"""What a report says it found, and the files that it keeps."""

import numpy as np
import pytest
from pytest import approx

from suffrage import read_table
from suffrage.experiments.protocols import find_protocol, title_of
from suffrage.experiments.reporting.claims import perfect_against_others, thesis_claims
from suffrage.experiments.reporting.opening import opening
from suffrage.experiments.reporting.page import section_of, write_files
from suffrage.experiments.reporting.significance import against_baseline
from suffrage.operators.crossover import uniform_one_child
from suffrage.tables import short_labels
from tests.experiments.reporting.test_paper import compared


def runs_of(comparison):
    return [run for own in comparison.cells.values() for run in own]


def opening_of(right, **study):
    comparison = compared(right, **study)
    return opening(comparison, "old", against_baseline(comparison, "old"))


def test_the_opening_names_the_best_and_what_differs():
    text = opening_of({"old": range(58, 63), "new": [100] * 5, "like": range(58, 63), "bad": range(5)})
    assert "on t is best for new, at 100.0." in text
    assert "Significantly better than old: new on t." in text
    assert "Significantly worse than old: bad on t." in text


@pytest.mark.parametrize("seeds", [1, 3])
def test_the_opening_does_not_call_too_few_runs_a_tie(seeds):
    assert "too few runs" in opening_of({"old": [60] * seeds, "new": [100] * seeds})


def test_the_opening_calls_nobody_best_among_equals():
    assert "best" not in opening_of({"old": [60] * 5, "new": [60] * 5})


@pytest.mark.parametrize(("right", "verdict"), [(60, "worse"), (90, "level"), (99, "better")])
def test_the_finding_on_the_fuzzy_trees_follows_the_runs(right, verdict):
    (claim,) = thesis_claims(runs_of(compared({"suffrage-ga": [right], "soft-tree": [90]}, "cv", 5)), [])
    assert claim.evidence.findings == [f"Against soft-tree, suffrage-ga is {verdict} on t."]


def test_perfect_rules_are_judged_on_held_out_rows():
    counts = np.array([[2, 2, 0, 1], [3, 3, 0, 2], [40, 50, 3, 3], [0, 0, 0, 0]])
    # Of the 20 ways to deal three errors to six rows, two put them all on one side.
    assert perfect_against_others(counts) == approx((2, 0, 1, 2 / 20))
    assert perfect_against_others(counts[:2]) is None


def test_the_page_marks_the_best_and_a_plain_report_keeps_all_plots_current(tmp_path):
    def report(new, all_plots, table="t"):
        comparison = compared({"old": range(58, 63), "new": [new] * 5}, tables=[table])
        section = section_of(runs_of(comparison), comparison.scoring, "old", "generation", comparison.order, None)
        write_files(tmp_path, [section], comparison.scoring, "", all_plots)
        return {path.name: path.read_bytes() for path in (tmp_path / "plots").iterdir()}

    everything = report(100, all_plots=True)
    assert "<strong>100.0 ± 0.0</strong><sup>+</sup>" in (tmp_path / "report.html").read_text()
    later = report(90, all_plots=False)
    assert later.keys() == everything.keys()
    (data,) = (name for name in later if name.endswith(".csv"))
    assert later[data] != everything[data]
    assert data not in report(90, all_plots=False, table="u")


@pytest.mark.parametrize(
    ("labels", "short"),
    [
        (["GA (a=1, b=2)", "GA (a=1, b=3)", "list (a=1)", "cart"], ["GA (b=2)", "GA (b=3)", "list", "cart"]),
        (["GA", "GA (a=1)"], ["GA", "GA (a=1)"]),
        (["GA (a=[1, 2], b=0)", "GA (a=[1, 3], b=0)"], ["GA (a=[1, 2])", "GA (a=[1, 3])"]),
        (["GA (f(a=1))", "GA (g(a=1))"], ["GA (f(a=1))", "GA (g(a=1))"]),
    ],
)
def test_short_labels_keep_what_tells_competitors_apart(labels, short):
    assert short_labels(labels) == short


def test_a_protocols_settings_are_put_into_words():
    assert title_of(find_protocol("cv", folds=3).label) == "3-fold cross-validation"
    assert title_of(find_protocol("repeated-cv", folds=3, repeats=2).label) == "2 x 3-fold cross-validation"
    assert title_of(find_protocol("split", share=0.8).label) == "percentage split, 80% for training"
    assert title_of("my-own") == "my-own"


def test_children_of_separate_crossovers_are_not_complements(rng):
    first, second = map(np.array, uniform_one_child(bytearray(1000), bytearray([1] * 1000), rng=rng))
    assert first.mean() == approx(0.5, abs=0.06)
    assert (first == second).mean() == approx(0.5, abs=0.06)


def test_only_a_monks_test_set_is_said_to_contain_its_training_rows():
    describe = find_protocol("test").describe
    assert "contains the training rows" in describe(read_table("monk:2"), [])
    assert describe(read_table("multiplexer:11,rows=300"), []) == "the separate test file"
    comparison = compared({"old": [60]}, "test", tables=["monk:2"])
    assert "training rows" not in opening(comparison, "old", {})
    runs_of(comparison)[0].tags["validation"] = describe(read_table("monk:2"), [])
    assert "On monk:2, the test set contains the training rows." in opening(comparison, "old", {})
