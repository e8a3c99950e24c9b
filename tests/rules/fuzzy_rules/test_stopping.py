"""By default evolution runs only while it pays, and what a user asks for runs in full."""

import numpy as np
import pytest

from suffrage import FuzzyRulesClassifier, ScorecardClassifier, read_table

IRIS = read_table("iris")


def fitted(y=IRIS.y, **params):
    return FuzzyRulesClassifier(formulas=False, random_state=0, **params).fit(IRIS.X, y)


def test_evolution_stops_once_it_gains_little():
    model = fitted()
    assert model.stop_reason_ == "patience"
    assert model.evaluations_ < 100
    assert model.score(IRIS.X, IRIS.y) > 0.94


@pytest.mark.parametrize("asked", [{"generations": 12}, {"patience": 12}, {"select": "tournament"}, {"islands": 2}])
def test_evolution_that_is_asked_for_goes_on(asked):
    assert len(fitted(**asked).logbook_) > 2 * len(fitted().logbook_)


def test_two_classes_get_the_scorecard_unless_evolution_is_asked_for():
    y = IRIS.y == "Iris-virginica"
    assert len(fitted(y).logbook_) == 1
    assert fitted(y).describe() == ScorecardClassifier(formulas=False).fit(IRIS.X, y).describe()
    assert len(fitted(y, generations=3).logbook_) == 4


@pytest.mark.parametrize("y", [IRIS.y, IRIS.y == "Iris-versicolor"])
def test_a_front_that_is_read_late_holds_the_model_and_smaller_ones(y):
    model = fitted(y)
    sizes = [one.n_conditions_ for one in model.front_]
    assert model.model_.structure in [one.structure for one in model.front_]
    assert sizes == sorted(set(sizes))
    assert sizes[:2] == [0, 1]


def test_more_classes_than_the_hessian_pairs_are_told_apart():
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(49), 20)
    X = np.column_stack([y // 7, y % 7]) + rng.normal(0, 0.1, (len(y), 2))
    assert FuzzyRulesClassifier(formulas=False, random_state=0).fit(X, y).score(X, y) > 0.9
