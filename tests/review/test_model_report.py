"""The one report: its opening for each purpose, its comparison of two models, and its notes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from suffrage import FuzzyRulesClassifier, UserError, WrittenRulesClassifier, load_model
from suffrage.estimator.crisp_tuner import MARGINS, CrispTuner
from suffrage.estimator.training import Training
from suffrage.model.purpose import ACCURACY, Purpose
from suffrage.review.labelled import Labelled
from suffrage.review.report import report_of

QUICK = "--set", "generations=0", "--set", "formulas=false", "--no-validate"


def report(purpose, caught, missed, false_alarms, cleared, **more):
    counts = [caught, missed, false_alarms, cleared]
    rows = Labelled(["bad", "ok"], np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts), None, "new")
    return report_of(None, replace(rows, **more), purpose=purpose)


def opening(*arguments, **more):
    return " ".join(report(*arguments, **more).sections[0].sentences)


def loans(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": rng.uniform(0, 100, n).round(1), "age": rng.integers(18, 80, n)})
    return X, np.where(X["debt"] + rng.normal(0, 15, n) > 70, "bad", "ok")


@pytest.mark.parametrize(
    ("purpose", "result", "baseline"),
    [
        (ACCURACY, "right 85.0% of the time", "commonest class, which is right 80.0%"),
        (Purpose((0,), cost=5), "cost was 0.230 a row", "flag every row, which costs 0.800"),
        (Purpose((0,), cost=2), "cost was 0.170 a row", "flag no row, which costs 0.400"),
        (Purpose((0,), recall=0.9), "flagged 31.0%, which caught 180 of 200", "would have to flag 90.0%"),
        (Purpose((0,), share=0.3), "58.1% of those were bad", "at random, of which 20.0% are bad"),
    ],
)
def test_the_opening_sets_the_result_beside_the_best_with_no_model(purpose, result, baseline):
    text = opening(purpose, 180, 20, 130, 670)
    assert text.startswith("The model is meant to ")
    assert "It does better than the baseline" in text
    assert result in text
    assert baseline in text


@pytest.mark.parametrize("purpose", [ACCURACY, Purpose((0,), cost=1), Purpose((0,), 0.5), Purpose((0,), share=0.5)])
def test_chance_is_called_no_better_even_among_balanced_classes(purpose):
    assert "no better than the baseline" in opening(purpose, 102, 98, 99, 101)
    assert not report(purpose, 102, 98, 99, 101).works


def test_an_alarm_works_although_its_accuracy_is_below_the_commonest_class():
    assert report(Purpose((0,), 0.95), 250, 10, 400, 340).works
    assert not report(ACCURACY, 250, 10, 400, 340).works


def test_an_alarm_that_falls_well_short_of_its_target_does_not_work():
    assert not report(Purpose((0,), 0.95), 150, 50, 10, 790).works


def test_an_alarm_that_is_little_better_than_random_does_not_work():
    assert "little better than raising the alarm at random" in opening(Purpose((0,), 0.95), 960, 40, 850, 150)
    assert not report(Purpose((0,), 0.95), 960, 40, 850, 150).works


def test_a_large_lead_on_few_independent_rows_is_neither_trusted_nor_denied():
    assert "too few independent rows" in opening(ACCURACY, 95, 5, 5, 95, units=3)


def test_an_alarm_cannot_be_tested_without_its_class():
    assert "could not be tested, since none of the rows are bad" in opening(Purpose((0,), cost=5), 0, 0, 3, 40)


def test_a_model_knows_its_training_rows_and_shows_only_settings_in_force():
    X, y = loans(400)
    options = {"positive_class": "bad", "cost": 4, "monotonic_cst": {"debt": 1}, "generations": 0, "formulas": False}
    fitted = FuzzyRulesClassifier(**options, random_state=0).fit(X, y)
    new_X, new_y = loans(300, seed=1)
    new = fitted.report(new_X, new_y)
    assert (fitted.report(X[::-1], y[::-1]).origin, new.origin) == ("training", "new")
    assert f"AUC {roc_auc_score(new_y == 'bad', fitted.predict_proba(new_X)[:, 0]):.3f}" in new.text()
    assert "More debt never lowers the probability of bad." in new.text()
    assert dict(new.settings) == {"generations": "0", "formulas": "False"}
    with pytest.raises(UserError, match="300 rows and 299 labels"):
        fitted.report(new_X, new_y[1:])


def test_an_edit_is_compared_by_the_cost_even_if_accuracy_rises(cli):
    X, y = loans(600)
    X.assign(state=y).to_csv("t.csv", index=False)
    cli("fit", "t.csv", "--positive", "bad", "--cost", "5", "--out", "old.json", *QUICK)
    Path("rules.txt").write_text("IF debt > 70 THEN bad\nELSE ok")
    fitted = cli("fit", "t.csv", "--rules", "rules.txt", "--against", "old.json", "--out", "new.json").out
    old, new = (load_model(name).predict(X) for name in ("old.json", "new.json"))
    misses = [int(np.sum((y == "bad") & (one == "ok"))) for one in (old, new)]
    costs = [np.mean((one != y) * np.where(y == "bad", 5, 1)) for one in (old, new)]
    assert np.mean(new == y) > np.mean(old == y)
    assert load_model("new.json").purpose.cost == 5
    for printed in (fitted, cli("score", "new.json", "t.csv", "--against", "old.json").out):
        assert f"the cost a row rose from {costs[0]:.3f} to {costs[1]:.3f}" in printed
        assert f"The misses rose from {misses[0]} to {misses[1]}" in printed


def test_an_edit_that_shifts_the_probabilities_is_noted(cli):
    X, y = loans(600)
    X.assign(state=y).to_csv("t.csv", index=False)
    cli("fit", "t.csv", "--positive", "bad", "--cost", "5", "--out", "m.json", *QUICK)
    first, *rest = load_model("m.json").describe().splitlines()
    start = first.rpartition(" ")[2]
    for shift, off in ((0, None), (2, "too high"), (-2, "too low")):
        Path("rules.txt").write_text("\n".join([first.replace(start, f"{float(start) + shift:.2f}"), *rest]))
        notes = cli("fit", "t.csv", "--rules", "rules.txt").err
        assert f"are {off}; add --refit" in notes if off else "--refit" not in notes


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("POINTS FOR bad, starting from -1\ndebt  0: -2  100: +2", ["debt"]),
        ("IF debt is high (50 -> 90) THEN bad +2\nALWAYS ok +1", ["IF"]),
        ("IF debt > 70 THEN bad\nELSE ok", ["IF", "ELSE"]),
    ],
)
def test_score_rates_a_default_rule_but_not_the_points_that_every_row_gets(cli, text, rules):
    X, y = loans(200)
    WrittenRulesClassifier(text).fit(X, y).save("m.json")
    X.assign(state=y).to_csv("t.csv", index=False)
    table = cli("score", "m.json", "t.csv").out.partition("Each rule on these rows")[2]
    assert [line.split()[0] for line in table.splitlines() if line.endswith("%")] == rules


@pytest.mark.parametrize(("cut", "is_explained"), [(20, True), (70, False)])
def test_a_sharp_alarm_says_why_its_probabilities_are_too_high(cut, is_explained):
    X, y = loans(600)
    fitted = WrittenRulesClassifier(f"IF debt > {cut} THEN bad\nELSE ok", positive_class="bad").fit(X, y)
    assert ("so go by its precision" in fitted.report(X, y).text()) == is_explained


def test_a_stray_label_is_noted_and_leaves_the_auc_alone(cli):
    X, y = loans(400)
    X.assign(state=["okk", *y[1:]]).to_csv("t.csv", index=False)
    done = cli("fit", "t.csv", "--method", "cart", "--set", "max_depth=2", "--jobs", "1")
    assert float(done.out.split("AUC ")[1][:5]) > 0.85
    assert "'okk' has only 1 row, so it may be a typing slip" in done.err
    assert "--positive okk" not in done.err


@pytest.mark.parametrize(("values", "is_noted"), [((2022, 2023, 2024), True), ((22, 23, 24), False)])
def test_a_rule_on_a_calendar_year_is_noted(cli, values, is_noted):
    years = np.tile(values, 20)
    pd.DataFrame({"year": years, "y": np.where(years == values[-1], "a", "b")}).to_csv("t.csv", index=False)
    notes = cli("fit", "t.csv", "--method", "cart", "--no-validate").err
    assert ("looks like a calendar year" in notes) == is_noted


@pytest.mark.parametrize(("cut", "n_rules"), [(1, 2), (5, 3)])
def test_an_alarm_on_one_negative_row_is_dropped_but_a_wide_margin_stays(cut, n_rules):
    X, y = pd.DataFrame({"x": np.arange(40.0)}), np.repeat(["ok", "bad"], [30, 10])
    rules = WrittenRulesClassifier(f"IF x > 29 THEN bad\nELSE IF x < {cut} THEN bad\nELSE ok").fit(X, y)
    training = replace(Training.of(X, y), purpose=Purpose((0,), 0.9))
    unmoved = -float(np.flatnonzero(MARGINS == 0)[0])
    assert CrispTuner(rules.model_.structure, training).at(unmoved).n_rules == n_rules


def test_score_and_python_write_the_same_page_with_thresholds_as_typed(cli):
    X, y = loans(200)
    fitted = WrittenRulesClassifier("IF debt >= 1.8 AND age >= 40 THEN bad\nELSE ok").fit(X, y)
    fitted.save("m.json")
    new_X, new_y = loans(150, seed=1)
    new_X.assign(state=new_y).to_csv("new.csv", index=False)
    done = cli("score", "m.json", "new.csv", "--page", "scored.html")
    fitted.write_page("fitted.html", new_X, new_y)
    page = Path("scored.html").read_text()
    assert "On 150 new rows" in page
    assert page == Path("fitted.html").read_text()
    assert "1.7999" not in page + done.out
    assert "would overwrite new.csv" in cli("score", "m.json", "new.csv", "--page", "new.csv").err
    assert "folder that exists" in cli("score", "m.json", "new.csv", "--page", "absent/m.html").err
