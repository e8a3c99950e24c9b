"""What a review asks of a learner: required rules, monotonic columns, and a threshold by cost or share."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.inspection import PartialDependenceDisplay, permutation_importance
from sklearn.metrics import RocCurveDisplay

from suffrage import (
    EvolvedTreeClassifier,
    FuzzyRulesClassifier,
    RuleListClassifier,
    ThresholdTreeClassifier,
    WrittenRulesClassifier,
    load_model,
    read_table,
)
from suffrage.errors import UserError
from suffrage.model.purpose import Purpose

IRIS = read_table("iris")
QUICK = {"max_evaluations": 150, "random_state": 0}


def customers(n, seed=0):
    """Churn rises with calls, and is highest at a middling age."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"calls": rng.uniform(0, 10, n), "age": rng.uniform(20, 80, n), "fee": rng.uniform(1, 9, n)})
    log_odds = 0.5 * X.calls - 4.5 + 2 * np.exp(-(((X.age - 45) / 8) ** 2)) + 0.03 * X.age * (X.fee > 7)
    return X.round(2), pd.Series(np.where(rng.logistic(size=n) < log_odds, "Yes", "No"), name="Churn")


X, Y = customers(3000)
NEW_X, NEW_Y = customers(6000, seed=1)


def swept(model, column, values, label="Yes"):
    at = list(model.classes_).index(label)
    return np.array([model.predict_proba(X[:300].assign(**{column: value}))[:, at] for value in values])


@pytest.fixture(scope="module")
def by_cost():
    return FuzzyRulesClassifier(positive_class="Yes", cost=5, **QUICK).fit(X, Y)


def test_a_cost_sets_a_printed_threshold_and_leaves_the_probabilities_calibrated(by_cost):
    chances, is_positive = by_cost.predict_proba(NEW_X)[:, 1], (NEW_Y == "Yes").to_numpy()

    def cost(flagged):
        return 5 * np.sum(is_positive & ~flagged) + np.sum(~is_positive & flagged)

    assert "PREDICT Churn = Yes IF ITS PROBABILITY >= 0.167" in by_cost.describe()
    assert chances.mean() == approx(is_positive.mean(), abs=0.015)
    assert cost(by_cost.predict(NEW_X) == "Yes") <= 1.03 * min(cost(chances >= cut) for cut in np.arange(0, 1, 0.01))


def test_the_threshold_is_saved_and_exported(by_cost, tmp_path):

    by_cost.save(tmp_path / "model.json")
    predicted = by_cost.predict(X)
    database = sqlite3.connect(":memory:")
    X.to_sql("rows", database)
    exported = {}
    exec(by_cost.model_.export("python"), exported)
    assert (predicted != by_cost.classes_[by_cost.predict_proba(X).argmax(axis=1)]).any()
    assert (load_model(tmp_path / "model.json").predict(X) == predicted).all()
    assert (pd.read_sql(by_cost.to_sql(table="rows"), database)["prediction"] == predicted).all()
    assert [row for (row,) in database.execute(f"SELECT {by_cost.to_sql()} FROM rows")] == list(predicted)
    assert [exported["predict"](row) for row in X.to_dict("records")] == list(predicted)


@pytest.mark.parametrize("kind", [FuzzyRulesClassifier, RuleListClassifier, EvolvedTreeClassifier])
@pytest.mark.parametrize("share", [0.1, 0.4])
def test_a_share_of_new_rows_is_flagged(kind, share):
    flagged = kind(positive_class="Yes", flag=share, random_state=0).fit(X, Y).predict(NEW_X) == "Yes"
    assert flagged.mean() == approx(share, abs=0.045)
    assert (NEW_Y[flagged] == "Yes").mean() > 1.5 * (NEW_Y == "Yes").mean()


@pytest.mark.parametrize("kind", [RuleListClassifier, EvolvedTreeClassifier, ThresholdTreeClassifier])
def test_a_dearer_miss_flags_more_with_crisp_rules(kind):
    cheap, dear = (kind(positive_class="Yes", cost=cost, random_state=0).fit(X, Y).predict(X) for cost in (1, 6))
    assert (dear == "Yes").mean() > (cheap == "Yes").mean() + 0.15


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"cost": 5}, "cost needs a positive class"),
        ({"positive_class": "Yes", "cost": 5, "flag": 0.1}, "give only one"),
        ({"positive_class": "Yes", "flag": 0.1, "min_recall": 0.8}, "give only one"),
        ({"positive_class": "Yes", "flag": 10}, "a share such as 0.1"),
        ({"monotonic_cst": {"cals": 1}}, "calls"),
        ({"monotonic_cst": {"age": 1}, "require": "IF age is high (40 -> 50) THEN No"}, "breaks a monotonic"),
        ({"require": "IF age > 40 THEN Yes +1\nALWAYS No +1"}, "line 2 has no condition"),
    ],
)
def test_requests_that_cannot_be_met_are_refused(params, message):
    with pytest.raises(UserError, match=message):
        FuzzyRulesClassifier(**params).fit(X, Y)


@pytest.mark.parametrize("label", ["Yes", "No"])
def test_a_monotonic_column_never_moves_the_probability_the_other_way(label, by_cost):
    ages = np.linspace(20, 80, 31)
    settings = {"positive_class": label, "cost": 1, "derive": {"odd": "(age - 45) * (age - 45)", "load": "age * fee"}}
    model = FuzzyRulesClassifier(monotonic_cst={"age": 1}, **settings, **QUICK).fit(X, Y)
    assert np.diff(swept(by_cost, "age", ages), axis=0).min() < -0.01
    assert np.diff(swept(model, "age", ages, label), axis=0).min() >= -1e-9
    assert model.score(NEW_X, NEW_Y) > 0.74


def test_required_fuzzy_rules_keep_their_conditions_and_any_points_given():
    rules = "LET load = age * fee\nIF load > 500 THEN Yes +0.7\nIF calls is high (0 -> 10) THEN Churn = Yes"
    model = FuzzyRulesClassifier(require=rules, **QUICK).fit(X, Y)
    given, fitted = model.rules_.iloc[0], model.rules_.iloc[1]
    assert given["rule"] == "IF load > 500 THEN +0.7"
    assert fitted["rule"].startswith("IF calls is high (0 -> 10) THEN +")
    assert fitted["points(Yes)"] == approx(5, abs=2.5)
    assert model.score(NEW_X, NEW_Y) > 0.77


def test_a_rule_list_begins_with_the_required_rules_and_keeps_its_recall():
    rules = "IF fee > 8.5 AND calls > 3 THEN Yes\nIF calls <= 0.3 THEN No"
    model = RuleListClassifier(require=rules, positive_class="Yes", min_recall=0.9, random_state=0).fit(X, Y)
    assert model.rules_["rule"][1] == "IF fee > 8.5 AND calls > 3 THEN Churn = Yes"
    assert model.rules_["support"][2] == (X.calls <= 0.3).sum()
    assert (model.predict(NEW_X[NEW_Y == "Yes"]) == "Yes").mean() == approx(0.9, abs=0.04)
    with pytest.raises(UserError, match="the required rules clear"):
        RuleListClassifier(require="IF calls > 8 THEN No", positive_class="Yes").fit(X, Y)


def test_contributions_add_up_to_the_log_odds(by_cost):
    no, yes = by_cost.predict_proba(X).T
    assert by_cost.contributions(X).sum(axis=1).to_numpy() == approx(np.log(yes / no), abs=1e-6)
    rules = RuleListClassifier(random_state=0).fit(IRIS.X, IRIS.y)
    points = rules.contributions(IRIS.X, "Iris-setosa").sum(axis=1)
    assert np.exp(points.to_numpy()) == approx(rules.predict_proba(IRIS.X)[:, 0])


def test_an_explanation_leads_with_a_reason_for_the_decision_and_quotes_the_row(by_cost):
    row = pd.DataFrame({"calls": [9.5], "age": [45.0], "fee": [2.0]})
    first = by_cost.explain(row)[0].split("; ")[0]
    assert by_cost.predict(row) == ["Yes"]
    assert first.startswith("calls is 9.5 (+")


def test_a_loaded_model_works_with_scikit_learns_tools(by_cost, tmp_path):
    import matplotlib

    matplotlib.use("agg")
    by_cost.save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    assert model.score(X, Y) == by_cost.score(X, Y)
    assert permutation_importance(model, X, Y, scoring="roc_auc", n_repeats=1).importances_mean.argmax() == 0
    assert RocCurveDisplay.from_estimator(model, X, Y).roc_auc > 0.8
    assert PartialDependenceDisplay.from_estimator(model, X[:50], ["calls"], grid_resolution=5).pd_results
    assert model.feature_importances_.argmax() == 0
    assert model.feature_importances_.sum() == approx(1)
    assert repr(model) == by_cost.describe()
    assert "-&gt;" in by_cost._repr_mimebundle_()["text/html"]


def test_a_required_rule_that_the_data_contradicts_keeps_its_class_and_harms_nothing():
    model = FuzzyRulesClassifier(require="IF calls is high (0 -> 10) THEN No", **QUICK).fit(X, Y)
    assert model.rules_["rule"][1] == "IF calls is high (0 -> 10) THEN -0.01"  # the points are for Yes
    assert model.score(NEW_X, NEW_Y) > 0.77


def test_required_rules_that_fill_the_share_leave_the_other_rows_unflagged():
    model = RuleListClassifier(require="IF calls > 7 THEN Yes", positive_class="Yes", flag=0.25, random_state=0)
    assert ((model.fit(X, Y).predict(X) == "Yes") == (X.calls > 7)).all()


def test_a_share_that_ties_put_out_of_reach_is_refused():
    with pytest.raises(UserError, match="the nearest share is"):
        FuzzyRulesClassifier(positive_class="Yes", flag=0.1).fit(pd.DataFrame({"many": X.calls > 5}), Y)


def test_a_protective_rule_that_fails_is_the_first_reason():
    rules = "IF fee > 5 THEN No +0.2\nIF calls is low (10 -> 9) THEN No +4\nALWAYS Yes +2"
    reasons = WrittenRulesClassifier(rules).fit(X, Y).explain(X[:1].assign(calls=10, fee=6))[0]
    assert reasons.startswith("IF calls is low (10 -> 9) THEN Churn = No +0 (it holds on 95% of rows) [calls = 10]")


@pytest.mark.parametrize("aim", [{}, {"positive_class": "Yes"}, {"positive_class": "Yes", "cost": 3}])
@pytest.mark.parametrize("kind", [FuzzyRulesClassifier, RuleListClassifier])
def test_a_sharp_required_rule_decides_even_against_the_data(kind, aim):
    model = kind(require="IF calls < 1\n  THEN Yes", formulas=False, **aim, **QUICK).fit(X, Y)
    assert set(model.predict(NEW_X[NEW_X.calls < 1])) == {"Yes"}
    assert model.describe().startswith("IF calls < 1 THEN Churn = Yes  [")


def test_a_saved_model_knows_its_purpose(by_cost, tmp_path):
    by_cost.save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    assert model.purpose == Purpose((1,), cost=5)
    assert "flag Churn = Yes at the least cost" in model.purpose.text(model.class_names)
