"""What `scorecard` learns from a table of two classes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from suffrage import FuzzyRulesClassifier, ScorecardClassifier, UserError
from suffrage.estimator import Training
from suffrage.experiments.evaluation.curves import right_by_size
from suffrage.model.scorecard_lines import Curve, PointsRule
from suffrage.rules.points.axes import find_axes
from suffrage.rules.points.prices import Prices
from suffrage.rules.points.regression import TWO_CLASSES, Regression
from suffrage.rules.scorecard.curve_search import additions
from suffrage.rules.scorecard.space import ScorecardSpace

GRADES = ["low", "fair", "good", "best"]


def loans(n_rows=4000, seed=1, interaction=0.0):
    """The risk falls with income, is U-shaped in age, and is high for two jobs. `noise` and `state` say nothing."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.uniform(10, 200, n_rows).round(),
            "age": rng.uniform(20, 80, n_rows).round(),
            "job": rng.choice(list("abcde"), n_rows),
            "noise": rng.normal(size=n_rows),
            "state": rng.choice([f"s{number}" for number in range(40)], n_rows),
        }
    )
    odds = -0.2 - X.income / 40 + (X.age - 50).abs() / 10 + X.job.isin(["b", "d"])
    odds += interaction * ((X.job == "a") & (X.income > 150))
    return X, np.where(rng.random(n_rows) < expit(odds), "bad", "good")


def fit(X, y, **params):
    return ScorecardClassifier(**{"random_state": 0} | params).fit(X, y)


def lines(model):
    return model.model_.structure.lines


def risk(model, X, **values):
    return model.predict_proba(X.assign(**values))[:, 0].mean()


@pytest.fixture(scope="module")
def card():
    return fit(*loans())


def test_each_column_that_matters_has_one_line_and_the_most_important_comes_first(card):
    assert [line.tested for line in lines(card)] == [(0,), (1,), (2,)]
    assert card.describe().startswith("POINTS FOR bad")
    assert card.n_rules_ == 4  # with the starting points


def test_curves_follow_the_truth_with_few_round_knots(card):
    income, age, job = lines(card)
    assert np.all(np.diff([points for _, points in income.knots]) < 0)
    assert min(age.knots, key=lambda knot: knot[1])[0] == pytest.approx(50, abs=8)
    assert len(income.knots) + len(age.knots) <= 7
    assert all(value == round(value) for value, _ in (*income.knots, *age.knots))
    assert [len(group.values) for group in job.groups] == [2, 3]


def test_each_line_averages_zero(card):
    means = card.contributions(loans()[0]).mean().to_numpy()
    assert means[:-1] == pytest.approx(0, abs=0.07)


@pytest.mark.parametrize("seed", range(3))
def test_rounding_leaves_the_mean_probability_at_the_base_rate(seed):
    X, y = loans(seed=seed)
    assert risk(fit(X, y), X) == pytest.approx(np.mean(y == "bad"), abs=0.002)


def test_each_model_of_the_front_is_scored_with_its_own_categories(card):
    X, y = loans(seed=2)
    right, _ = right_by_size(card.front_, X, pd.Series(y))
    assert right[card.n_conditions_] == (card.predict(X) == y).sum()


def test_the_seed_does_not_change_the_text(card):
    assert fit(*loans(), random_state=1).describe() == card.describe()


def test_a_clear_interaction_gets_a_rule_unless_none_is_allowed():
    X, y = loans(interaction=5)
    rules = [line for line in lines(fit(X, y)) if isinstance(line, PointsRule)]
    assert [set(rule.tested) for rule in rules] == [{0, 2}]
    assert not any(isinstance(line, PointsRule) for line in lines(fit(X, y, max_interactions=0)))


@pytest.mark.parametrize("seed", range(3))
def test_a_few_rows_in_a_few_of_many_categories_get_no_points(seed):
    X, y = loans(seed=seed)
    y[np.random.default_rng(seed).random(len(y)) < 0.85] = "good"
    assert 4 not in fit(X, y).model_.structure.columns_used()


def test_columns_that_say_nothing_are_seldom_used():
    used = [fit(*loans(seed=seed)).model_.structure.columns_used() for seed in range(12)]
    assert sum(columns == {0, 1, 2} for columns in used) >= 10


def test_the_search_ends_when_conditions_cost_nothing():
    X, y = loans(200)
    X = X[["age", "job"]]
    assert fit(X, y, penalty=0).n_conditions_ > fit(X, y).n_conditions_


def test_a_gap_and_a_code_get_their_own_points():
    X, y = loans()
    X.loc[:399, "income"], y[:360] = 99999999, "bad"
    X.loc[400:799, "income"], y[400:790] = np.nan, "good"
    income = next(line for line in lines(fit(X, y)) if isinstance(line, Curve) and line.column == 0)
    assert income.knots[-1][0] <= 200
    assert dict(income.codes)[99999999] > 2
    assert income.missing < -2


def test_ordered_categories_keep_their_order_and_may_be_held_monotonic(rng):
    grade = rng.integers(4, size=4000)
    X = pd.DataFrame({"grade": pd.Categorical.from_codes(grade, GRADES, ordered=True)})
    y = np.where(rng.random(4000) < np.array([0.7, 0.3, 0.5, 0.1])[grade], "bad", "good")
    free, held = fit(X, y), fit(X, y, monotonic_cst={"grade": 1})  # the second class is good
    assert [group.values for group in lines(free)[0].groups] == [(0,), (1,), (2,), (3,)]
    assert risk(free, X, grade="good") > risk(free, X, grade="fair") + 0.1
    risks = [risk(held, X, grade=value) for value in GRADES]
    assert risks == sorted(risks, reverse=True)
    assert risks[0] > risks[-1] + 0.4


def graded(rng, levels, n_rows=2000):
    """The risk falls from the first level to the last."""
    grade = rng.integers(len(levels), size=n_rows)
    X = pd.DataFrame({"grade": pd.Categorical.from_codes(grade, levels, ordered=True)})
    return X, np.where(rng.random(n_rows) < 0.9 - 0.8 * grade / len(levels), "bad", "good")


@pytest.mark.parametrize("monotonic_cst", [None, {"grade": 1}])
def test_hundreds_of_ordered_categories_keep_their_order(rng, monotonic_cst):
    X, y = graded(rng, [f"g{number}" for number in range(300)])
    model = fit(X, y, monotonic_cst=monotonic_cst)
    risks = model.predict_proba(X.sort_values("grade"))[:, 0]
    assert len(lines(model)[0].groups) < 10
    assert (np.diff(risks) <= 0).all()
    assert risks[0] > risks[-1] + 0.5


def test_hundreds_of_ordered_categories_that_say_nothing_are_seldom_used(rng):
    X, y = loans(1500)
    tables = (X.assign(noise=pd.Categorical(rng.integers(500, size=1500), ordered=True)) for _ in range(10))
    assert sum(3 in fit(table, y).model_.tested for table in tables) <= 1


@pytest.mark.parametrize(
    "required",
    [
        "IF grade = best THEN bad +1",
        "IF grade = fair THEN good +1",
        "IF grade in {low, fair} THEN good +1",
        "POINTS FOR bad, starting from 0\ngrade   best: +1",
        "POINTS FOR bad, starting from 0\ngrade   low: +1   fair: +0.5   any other: +2",
        "POINTS FOR bad, starting from 0\nIF grade = best THEN +1",
    ],
)
def test_a_required_line_may_not_go_against_the_order_of_a_monotonic_column(rng, required):
    with pytest.raises(UserError, match="breaks a monotonic constraint"):
        fit(*graded(rng, GRADES), require=required, monotonic_cst={"grade": 1})


@pytest.mark.parametrize(
    "required", ["IF grade in {good, best} THEN good +1", "POINTS FOR bad, starting from 0\ngrade   low: +1"]
)
def test_a_required_line_may_follow_the_order_of_a_monotonic_column(rng, required):
    X, y = graded(rng, GRADES)
    model = fit(X, y, require=required, monotonic_cst={"grade": 1})
    assert (np.diff([risk(model, X, grade=value) for value in GRADES]) <= 0).all()


def test_a_required_line_is_kept_and_the_others_are_learnt_round_it():
    required = "POINTS FOR bad, starting from 0\nincome   10: +2   200: -2"
    model = fit(*loans(), require=required)
    assert lines(model)[0] == Curve(0, ((10, 2), (200, -2)))
    assert [line.tested for line in lines(model)[1:]] == [(1,), (2,)]
    with pytest.raises(UserError, match="breaks a monotonic constraint"):
        fit(*loans(), require=required, positive_class="bad", monotonic_cst={"income": 1})


def test_the_curve_scan_finds_the_gain_that_numpy_does():
    X, y = loans(800)
    training = Training.of(X[["income", "age", "job"]], y)
    axes = find_axes(training.matrix, training.columns, training.y, training.row_weights)
    regression = Regression(training.y, training.row_weights, 2, TWO_CLASSES)
    space = ScorecardSpace(axes, training.matrix, regression, training.columns, Prices(0.0))
    scored = space.fitted([((0, 0, 6),)], None)
    gradient, curvature = (
        regression.gradient(scored.fit.probabilities)[0],
        regression.curvature(scored.fit.probabilities)[0],
    )
    design = space.design(scored.rules).astype(float)
    offers = additions(scored, space)[:6]
    assert {gene[0] for _, gene in offers} == {0, 1, 2}
    for gain, gene in offers:
        term = space.strength((gene,)).astype(float)
        overlap = design @ (curvature * term)
        gram = (design * curvature) @ design.T + np.diag(space.ridges(scored.rules))
        variance = curvature @ term**2 - overlap @ np.linalg.solve(gram, overlap)
        assert gain == pytest.approx((gradient @ term) ** 2 / (2 * (variance + TWO_CLASSES.ridge)), rel=0.03)


@pytest.mark.parametrize("params", [{}, {"max_size": 3}, {"positive_class": "bad", "cost": 4, "max_interactions": 0}])
def test_fuzzy_rules_give_the_same_scorecard(params):
    X, y = loans(800)
    assert fit(X, y, **params).describe() == FuzzyRulesClassifier(random_state=0, **params).fit(X, y).describe()


def test_more_classes_are_refused_unless_one_is_positive():
    X, y = loans(400)
    y = np.where(X.age > 70, "old", y)
    with pytest.raises(UserError, match="cannot tell 3 classes apart"):
        fit(X, y)
    assert fit(X, y, positive_class="old", cost=1).score(X, y) > 0.97


def test_it_has_no_parameter_of_evolution():
    assert not ScorecardClassifier().get_params().keys() & {"generations", "population_size", "mutate", "patience"}
