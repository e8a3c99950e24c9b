"""Every learner that searches keeps to its budget, and spends it."""

from itertools import count

import pytest

from suffrage import (
    EvolvedTreeClassifier,
    FuzzyRulesClassifier,
    RuleListClassifier,
    ScorecardClassifier,
    SuffrageGAClassifier,
    ThresholdTreeClassifier,
    UserError,
    budget,
    read_table,
)
from suffrage.budget import recorded_clocks

IRIS = read_table("iris")
IS_VIRGINICA = IRIS.y == "Iris-virginica"
SIZES = {
    SuffrageGAClassifier: (60, 250, 900),
    ThresholdTreeClassifier: (60, 250, 900),
    RuleListClassifier: (60, 1300, 40_000),
    EvolvedTreeClassifier: (60, 1300, 150_000),
    FuzzyRulesClassifier: (60, 110, 250),
}


def fitted(kind, y=IRIS.y, **params):
    small = {"population_size": 20} if kind in (SuffrageGAClassifier, ThresholdTreeClassifier) else {}
    return kind(random_state=0, **small | params).fit(IRIS.X, y)


@pytest.fixture
def ticking(monkeypatch):
    """Make each look at the time take a millisecond, so that no test depends on the machine's speed."""
    ticks = count()
    monkeypatch.setattr(budget, "_now", lambda: next(ticks) / 1000)


@pytest.mark.parametrize("islands", [1, 3])
@pytest.mark.parametrize(("kind", "most"), [(kind, most) for kind, sizes in SIZES.items() for most in sizes])
def test_a_learner_spends_its_budget_and_no_more(kind, most, islands):
    model = fitted(kind, max_evaluations=most, islands=islands)
    assert 0.9 * most <= model.evaluations_ <= most
    assert model.logbook_[-1]["evaluations"] == model.evaluations_
    assert model.stop_reason_ == "max_evaluations"
    assert model.score(IRIS.X, IRIS.y) > 0.6


@pytest.mark.parametrize("most", [5, 12, 25])
def test_a_scorecard_spends_its_budget_and_no_more(most):
    model = fitted(ScorecardClassifier, IS_VIRGINICA, max_evaluations=most)
    assert model.evaluations_ == most
    assert model.stop_reason_ == "max_evaluations"
    assert model.score(IRIS.X, IS_VIRGINICA) > 0.9


@pytest.mark.parametrize("islands", [1, 3])
@pytest.mark.parametrize(
    "kind", [SuffrageGAClassifier, ThresholdTreeClassifier, RuleListClassifier, EvolvedTreeClassifier]
)
def test_a_fitness_of_ones_own_is_called_within_the_budget(kind, islands):
    calls = count()

    def fitness(tp, fp, fn, tn, generation):
        next(calls)
        return tp - fp

    model = fitted(kind, max_evaluations=333, islands=islands, fitness=fitness)
    calls_a_model = 1 if kind is SuffrageGAClassifier else 3  # a whole model is scored on each class
    assert 300 <= model.evaluations_ <= 333
    assert 0 < next(calls) <= calls_a_model * model.evaluations_


def test_a_local_search_of_ones_own_is_stopped_at_the_ceiling():
    def endless(individual, *, space):
        while True:
            space.loss(individual)

    model = fitted(RuleListClassifier, max_evaluations=9000, mutate=endless)
    assert model.evaluations_ == 9000
    assert model.score(IRIS.X, IRIS.y) > 0.9


@pytest.mark.parametrize(
    "kind", [ThresholdTreeClassifier, RuleListClassifier, EvolvedTreeClassifier, FuzzyRulesClassifier]
)
def test_the_inner_folds_of_an_alarm_share_the_budget(kind):
    model = fitted(kind, positive_class="Iris-virginica", max_evaluations=240)
    assert 216 <= model.evaluations_ <= 240
    assert model.logbook_[-1]["evaluations"] <= 40


def test_a_search_round_required_rules_keeps_the_budget():
    model = fitted(
        FuzzyRulesClassifier, require="IF petalwidth is high (1.5 -> 2) THEN Iris-virginica", max_evaluations=99
    )
    assert 90 <= model.evaluations_ <= 99


def test_too_small_a_budget_is_refused_with_the_least():
    with pytest.raises(UserError, match="give at least 8"):
        RuleListClassifier(max_evaluations=7, islands=2).check_parameters()
    with pytest.raises(UserError, match="give at least 24, since the search and 5 inner folds share it"):
        fitted(RuleListClassifier, max_evaluations=23, positive_class="Iris-virginica")
    assert fitted(RuleListClassifier, max_evaluations=24, positive_class="Iris-virginica").evaluations_ <= 24


def test_a_search_with_nothing_left_to_try_says_so():
    idle = fitted(ThresholdTreeClassifier, max_evaluations=1000, crossover_rate=0, mutation_rate=0)
    assert (idle.stop_reason_, idle.evaluations_) == ("nothing left to try", 20)
    assert fitted(ScorecardClassifier, IS_VIRGINICA, max_evaluations=10**6).stop_reason_ == "nothing left to try"


@pytest.mark.parametrize("kind", SIZES)
def test_limits_that_were_asked_for_hold_beside_a_budget(kind):
    assert fitted(kind, max_evaluations=10**7, generations=2).stop_reason_ == "generations"
    assert fitted(kind, max_evaluations=10**7, patience=1).stop_reason_ == "patience"


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        *((kind, {}) for kind in SIZES),
        (ScorecardClassifier, {"y": IS_VIRGINICA}),
        (SuffrageGAClassifier, {"niching": "sequential-covering"}),
        (RuleListClassifier, {"islands": 2, "positive_class": "Iris-virginica"}),
    ],
)
def test_a_fit_that_ran_out_of_time_is_replayed_exactly(kind, params, ticking, monkeypatch):
    with recorded_clocks() as record:
        first = fitted(kind, max_seconds=0.03, **params)
    assert any(record.stops)
    monkeypatch.setattr(budget, "_now", lambda: 0.0)
    with recorded_clocks(record.stops) as replay:
        second = fitted(kind, max_seconds=0.03, **params)
    assert replay.stops == record.stops
    assert second.evaluations_ == first.evaluations_
    assert second.describe() == first.describe()


@pytest.mark.parametrize("kind", SIZES)
def test_a_fit_with_no_time_still_gives_a_model(kind):
    model = fitted(kind, max_seconds=1e-9)
    assert model.stop_reason_ == "max_seconds"
    assert model.score(IRIS.X, IRIS.y) > 0.6


@pytest.mark.parametrize("kind", SIZES)
def test_stages_say_what_the_fit_had_spent(kind, ticking):
    model = kind(random_state=0, generations=4)
    stages = model.fit_with_stages(IRIS.X, IRIS.y)
    assert [stage.generation for stage in stages][:2] == [0, 1]
    assert [stage.evaluations for stage in stages] == model.logbook_.select("evaluations")
    assert 0 < stages[0].seconds < stages[-1].seconds
    assert stages[-1].evaluations == model.evaluations_
    assert (stages[-1].predict(IRIS.X) == model.predict(IRIS.X)).all()
