"""The heading, the constraints, the PREDICT line and the report speak of one class, and written lines mean it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from loans import loans, swept

from exported import by_python
from suffrage import FuzzyRulesClassifier, RefittedRulesClassifier, WrittenRulesClassifier, load_model
from suffrage.errors import UserError

TABLE = loans()
X, y = TABLE.drop(columns="y"), TABLE.y
DEBTS = np.arange(0, 51, 5)


@pytest.fixture
def fit(cli):
    TABLE.to_csv("loans.csv", index=False)

    def call(*options, text=""):
        Path("rules.txt").write_text(text)
        done = cli("fit", "loans.csv", "--no-validate", "--out", "model.json", *options)
        assert done.status == 0, done.err
        return load_model("model.json"), done.out

    return call


def rise_with_debt(model):
    shares = swept(model, X[:50], "debt", DEBTS, "bad")
    assert (np.diff(shares) >= 0).all()
    return (shares[:, -1] - shares[:, 0]).mean()


def test_increasing_speaks_of_the_class_in_the_heading(fit):
    model, out = fit("--increasing", "debt")
    assert out.startswith("POINTS FOR bad")
    assert "More debt never lowers the probability of bad." in out
    assert "other way" not in out
    assert rise_with_debt(model) > 0.5


def test_refitting_an_alarms_text_keeps_the_constraint_on_its_class(fit):
    alarm, _ = fit("--positive", "bad", "--cost", "4")
    Path("model.json").unlink()
    model, out = fit("--rules", "rules.txt", "--refit", "--increasing", "debt", text=alarm.describe())
    assert "PREDICT bad" in out
    assert "More debt never lowers the probability of bad." in out
    assert rise_with_debt(model) > 0.5


def test_a_written_heading_names_the_class_for_the_command(fit):
    text = "POINTS FOR good\ndebt  0: 0  25: 0  50: 0"
    fit("--positive", "bad", "--cost", "4")  # its target is for the other class, and so is not taken over
    model, out = fit("--rules", "rules.txt", "--refit", "--decreasing", "debt", text=text)
    assert out.startswith("POINTS FOR good")
    assert "More debt never raises the probability of good." in out
    assert rise_with_debt(model) > 0.5


@pytest.mark.parametrize(
    "learner", [FuzzyRulesClassifier(), RefittedRulesClassifier(rules="POINTS FOR bad\ndebt 0: 0  50: 0")]
)
def test_in_python_a_constraint_speaks_of_the_second_class_and_so_does_the_heading(learner):
    model = learner.set_params(monotonic_cst={"debt": -1}).fit(X, y).model_
    assert model.describe().startswith("POINTS FOR good")
    assert rise_with_debt(model) > 0.5


def test_points_for_may_not_contradict_the_positive_class():
    with pytest.raises(UserError, match="leave out points_for"):
        FuzzyRulesClassifier(points_for="good", positive_class="bad").fit(X, y)


def test_a_constraint_against_the_data_is_said_to_be(fit):
    _, out = fit("--decreasing", "debt", "--decreasing", "income")
    assert "The data goes the other way: more debt came with more bad in training" in out
    assert "more income came" not in out


def test_a_constraint_on_noise_is_not_said_to_go_against_the_data(rng):
    noisy = X.assign(noise=rng.random(len(X)))
    for direction in (1, -1):
        assert FuzzyRulesClassifier(monotonic_cst={"noise": direction}).fit(noisy, y).model_.opposed == ()


def test_every_level_of_an_ordered_column_keeps_the_guarantee(fit):
    options = ["--ordered", "grade=low,mid,high,worst", "--increasing", "grade", "--positive", "bad", "--cost", "2"]
    refit = ["--rules", "rules.txt", "--refit"]
    for model, out in (fit(*options), fit(*options, *refit, text="POINTS FOR bad\ngrade  high: 0  low: 0")):
        steps = np.diff(swept(model, X[:50], "grade", ["low", "mid", "high", "worst"], "bad"))
        assert "More grade never lowers the probability of bad." in out
        assert steps.min() >= 0
        assert steps.max() > 0.05


def test_a_written_group_that_skips_a_level_cannot_be_kept_monotonic():
    ordered = X.assign(grade=X.grade.astype("category").cat.reorder_categories(["low", "mid", "high"], ordered=True))
    learner = RefittedRulesClassifier(rules="POINTS FOR bad\ngrade  low, high: 0  mid: 0", monotonic_cst={"grade": -1})
    with pytest.raises(UserError, match="skips a level"):
        learner.fit(ordered, y)


@pytest.mark.parametrize(("rule", "is_exception"), [("IF debt > 45 THEN good", True), ("IF debt > 45 THEN bad", False)])
def test_a_deciding_rule_that_breaks_the_guarantee_is_named(fit, rule, is_exception):
    _, out = fit("--require", "rules.txt", "--increasing", "debt", "--positive", "bad", "--cost", "2", text=rule)
    ending = f", except through the rule {rule}." if is_exception else "."
    assert f"More debt never lowers the probability of bad{ending}" in out


def test_a_saved_model_that_breaks_its_constraint_gets_no_guarantee():
    model = FuzzyRulesClassifier(random_state=0).fit(X, y).model_
    text = replace(model, monotonic=((0, -1), (1, -1))).report(X, y).text()
    assert "nothing is guaranteed of that column" in text
    assert "More debt" not in text
    assert "More income never raises the probability of bad." in text


def test_a_guarantee_through_a_product_names_its_condition():
    text = "LET load = debt * income\nPOINTS FOR bad\nload  0: 0  4000: 0"
    learner = RefittedRulesClassifier(rules=text, points_for="bad", monotonic_cst={"debt": 1}).fit(X, y)
    assert "keep the signs that they had in training" in learner.report(X, y).text()


@pytest.mark.parametrize(
    ("line", "column", "points"),
    [
        ("smoker 1: +1.2", "smoker", {0: 0, 1: 1.2}),
        ("smoker 0: -1", "smoker", {0: -1, 1: 0}),
        ("smoker 1: +1.2  any other: -0.3", "smoker", {0: -0.3, 1: 1.2}),
        ("debt 20: +1  any other: -0.3", "debt", {19: -0.3, 20: 1, 21: -0.3}),
        ("debt any value: +1", "debt", {0: 1, 50: 1}),
    ],
)
def test_one_value_gets_its_points_alone(line, column, points):
    model = WrittenRulesClassifier(f"POINTS FOR bad\n{line}").fit(X, y).model_
    shares = swept(model, X[:1], column, list(points), "bad")[0]
    assert np.log(shares / (1 - shares)) == pytest.approx(list(points.values()))


def test_one_value_of_an_amount_is_ambiguous():
    with pytest.raises(UserError, match=r"line 2: one value draws no curve .* `exactly 20: \+1.0`"):
        WrittenRulesClassifier("POINTS FOR bad\ndebt 20: +1").fit(X, y)


def test_a_required_line_is_the_whole_effect_of_its_column():
    learner = FuzzyRulesClassifier(require="POINTS FOR bad\ndebt 0: -0.2  50: +0.2", derive={"ratio": "debt / income"})
    model = learner.fit(X, y).model_
    shares = swept(model, X[:200], "debt", [0, 50], "bad")
    assert np.diff(np.log(shares / (1 - shares))) == pytest.approx(0.4)
    assert "income" in model.describe()


def test_required_lines_may_cover_every_column():
    text = "POINTS FOR bad\ndebt 0: -2  50: +2"
    model = FuzzyRulesClassifier(require=text).fit(X[["debt"]], y).model_
    assert model.n_rules_ == 2
    assert model.predict_proba(X[["debt"]])[:, 0].mean() == pytest.approx((y == "bad").mean(), abs=0.02)


def test_a_required_threshold_is_refused_unless_the_cost_gives_it():
    text = "POINTS FOR bad\ndebt 0: -2  50: +2\nPREDICT bad IF ITS PROBABILITY >= 0.2"
    for target in ({}, {"positive_class": "bad"}, {"positive_class": "bad", "cost": 9}):
        with pytest.raises(UserError, match="remove the PREDICT line"):
            FuzzyRulesClassifier(require=text, **target).fit(X, y)
    kept = FuzzyRulesClassifier(require=text, positive_class="bad", cost=4).fit(X, y)
    assert "PREDICT bad IF ITS PROBABILITY >= 0.2\n" in kept.describe()


def test_a_required_worst_case_needs_an_alarm():
    text = "POINTS FOR bad\ndebt 0: -2  50: +2\nA missing value counts as the worst case in: debt"
    with pytest.raises(UserError, match="only with --positive"):
        FuzzyRulesClassifier(require=text).fit(X, y)


def test_a_written_heading_follows_the_predict_line_and_the_answers_stay():
    lines = "POINTS FOR good, starting from 0.5\ndebt 0: +2  50: -2"
    plain = WrittenRulesClassifier(lines).fit(X, y)
    alarm = WrittenRulesClassifier(f"{lines}\nPREDICT bad IF ITS PROBABILITY >= 0.2").fit(X, y)
    assert alarm.describe().startswith("POINTS FOR bad, starting from -0.5")
    assert alarm.predict_proba(X) == pytest.approx(plain.predict_proba(X))


@pytest.mark.parametrize("text", ["POINTS FOR RISKY\nsmoker 1: +1", "IF smoker = 1 THEN RISKY +1"])
@pytest.mark.parametrize("risky", ["bad", "late"])
def test_a_tie_goes_to_the_other_class_whatever_their_names(text, risky):
    model = WrittenRulesClassifier(text.replace("RISKY", risky)).fit(X, y.replace("bad", risky)).model_
    expected = list(np.where(X.smoker[:20], risky, "good"))
    assert list(model.predict(X[:20])) == expected
    assert by_python(model, X[:20])[0] == expected


def test_a_predict_line_may_not_contradict_the_positive_class():
    text = "POINTS FOR bad\ndebt 0: -2  50: +2\nPREDICT bad IF ITS PROBABILITY >= 0.2"
    with pytest.raises(UserError, match="the PREDICT line flags bad"):
        WrittenRulesClassifier(text, positive_class="good").fit(X, y)


def test_a_refitted_curve_leaves_out_the_columns_codes_and_the_guarantee_names_every_code():
    coded = X.assign(debt=X.debt.mask((y == "bad") & (X.income > 60), -9))
    text = "POINTS FOR bad\ndebt 0: 0  50: 0  exactly 20: 0"
    learner = RefittedRulesClassifier(rules=text, points_for="bad", monotonic_cst={"debt": 1}).fit(coded, y)
    (curve,) = learner.model_.structure.lines
    assert dict(curve.codes)[-9] > 2
    assert curve.knots[1][1] - curve.knots[0][1] > 3
    assert "where it is an amount and not -9 or 20." in learner.report(coded, y).text()


def test_a_constraint_may_name_a_numbered_column():
    numbered = X[["debt", "income"]].set_axis([7, 3], axis=1)
    assert FuzzyRulesClassifier(monotonic_cst={3: 1}).fit(numbered, y).model_.monotonic == ((1, 1),)


@pytest.mark.parametrize("refit", [[], ["--refit"]])
def test_edited_rules_keep_the_earlier_models_counts(cli, refit):
    cases = TABLE.assign(debt=np.where(TABLE.debt > 25, "large", "small")).drop(columns="income")
    counts = cases.value_counts().rename("n").reset_index()
    counts.to_csv("counts.csv", index=False)
    fitting = ["fit", "counts.csv", "--target", "y", "--no-validate", "--out", "model.json"]
    cli(*fitting, "--weight", "n")
    Path("rules.txt").write_text(load_model("model.json").describe())
    assert "On 2,000 training rows it was right 7" in cli(*fitting, "--rules", "rules.txt", *refit).out
    assert "On 2,000 " in cli("score", "model.json", "counts.csv").out
    counts.rename(columns={"n": "count"}).to_csv("renamed.csv", index=False)
    assert "each row counts once" in cli("score", "model.json", "renamed.csv").err


def test_an_earlier_model_with_other_names_for_the_classes_is_refused():
    earlier = WrittenRulesClassifier("IF debt > 35 THEN bad\nELSE good").fit(X, y).model_
    later = WrittenRulesClassifier("IF debt > 35 THEN 1\nELSE 0").fit(X, (y == "bad").astype(int))
    with pytest.raises(UserError, match="the earlier model predicts bad, good"):
        later.report(X, (y == "bad").astype(int), against=earlier)


def test_an_alarm_that_flags_the_same_rows_has_changed_no_prediction():
    earlier = WrittenRulesClassifier("IF debt > 35 THEN bad\nELSE good").fit(X, y).model_
    three = y.mask((y == "good") & (X.income > 50), "great")
    later = WrittenRulesClassifier('IF debt > 35 THEN bad\nELSE "not bad"').fit(X, three)
    assert "no prediction changed" in later.report(X, y, against=earlier).text()
