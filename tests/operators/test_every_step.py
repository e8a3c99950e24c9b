"""The slots `init` and `survive`, islands, a fitness that moves, and what ends a search."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from suffrage import (
    EvolvedTreeClassifier,
    FuzzyRulesClassifier,
    RuleListClassifier,
    SuffrageGAClassifier,
    ThresholdTreeClassifier,
    evolve,
    read_table,
)
from suffrage.errors import UserError
from suffrage.fitness.tuning import SHARED, changed
from suffrage.operators.individuals import BitRule, Genes
from suffrage.operators.slots import new_toolbox
from suffrage.operators.survival import elitism
from suffrage.rules.fuzzy_rules.tuning import FUZZY

IRIS, SEGMENT = read_table("iris"), read_table("segment-test")
WHOLE_MODELS = [RuleListClassifier, EvolvedTreeClassifier, FuzzyRulesClassifier]
WITH_FITNESS = [SuffrageGAClassifier, ThresholdTreeClassifier, RuleListClassifier, EvolvedTreeClassifier]
LEARNERS = [*WITH_FITNESS, FuzzyRulesClassifier]


def fitted(kind, data=IRIS, **params):
    return kind(**{"population_size": 12, "generations": 3, "random_state": 0} | params).fit(data.X, data.y)


def scores(population):
    return [one.fitness.values for one in population]


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_users_survival_decides_the_population(kind):
    def keep_some(parents, children, space, count):
        assert space.right(children).shape == (len(children), len(space.labels))
        assert set(space.labels) == {0, 1, 2}
        assert max(map(space.size, children)) > 0
        return children[:count]

    assert len(fitted(kind, survive={"call": keep_some, "count": 5}).population_) == 5


@pytest.mark.parametrize("kind", LEARNERS)
@pytest.mark.parametrize("survive", ["elitism", "crowding", "truncation"])
def test_no_named_survival_loses_the_best(kind, survive):
    model = fitted(kind, survive=survive)
    best = np.array(model.logbook_.select("best_fitness")) * model.population_[0].fitness.weights[0]
    assert (np.diff(best) >= 0).all()
    assert len(model.population_) == 12


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_search_can_start_from_a_pickled_population(kind):
    first = pickle.loads(pickle.dumps(fitted(kind)))
    assert len(first.population_) == 12
    assert not hasattr(clone(first), "population_")
    before = scores(first.population_)
    again = fitted(kind, init=lambda n: first.population_, generations=0)
    assert again.logbook_[0]["best_fitness"] == pytest.approx(first.logbook_[-1]["best_fitness"], rel=0.01)
    assert scores(first.population_) == before


@pytest.mark.parametrize("kind", WHOLE_MODELS)
def test_a_population_can_be_read_and_holds_no_rows(kind):
    population = fitted(kind, SEGMENT, generations=1).population_
    assert all(one.text.startswith("IF ") and one.size > 0 for one in population)
    assert b"numpy" not in pickle.dumps([{**vars(one), "fitness": None} for one in population])


@pytest.mark.parametrize(
    ("kind", "params", "cause"),
    [
        (RuleListClassifier, {"init": lambda n: [[(0,)]] * n}, "make one with space.individual"),
        (RuleListClassifier, {"init": lambda n, space: [space.individual([(10**9,)])]}, "numbers below"),
        (FuzzyRulesClassifier, {"init": lambda n, space: [space.individual([((99, 0, 1),)])]}, "axis, start, end"),
        (EvolvedTreeClassifier, {"survive": lambda parents, children: []}, "must return a list of individuals"),
        (ThresholdTreeClassifier, {"survive": lambda parents: parents}, "does not fit as survive"),
        (ThresholdTreeClassifier, {"survive": {"call": "elitism", "size": 2}}, "does not fit as survive"),
        (RuleListClassifier, {"survive": {"call": "elitism", "class_elites": True}}, "for single rules"),
        (RuleListClassifier, {"init": "fair-coin"}, "init operator"),
        (SuffrageGAClassifier, {"elites": 13}, "elites must be"),
    ],
)
def test_a_bad_operator_gets_a_clear_error(kind, params, cause):
    with pytest.raises(UserError, match=cause):
        fitted(kind, **params)


def test_new_trees_from_init_and_survive_are_brought_within_the_caps():
    def deep(space):
        return space.individual([0] * 50)

    def survive(parents, children, space):
        return [*children, deep(space)]

    model = fitted(EvolvedTreeClassifier, max_depth=2, init=lambda n, space: [deep(space)], survive=survive)
    assert max(one.size for one in model.population_) <= 3
    assert all(scores(model.population_))


def test_a_fair_coin_also_governs_the_rules_that_the_vote_seeds():
    def share_of_ones(init, generations):
        return np.mean(fitted(SuffrageGAClassifier, SEGMENT, init=init, generations=generations).population_)

    assert share_of_ones("mostly-ones", 0) > 0.9
    assert share_of_ones("fair-coin", 0) < 0.65
    assert share_of_ones("fair-coin", 3) < 0.65


@pytest.mark.parametrize("kind", WITH_FITNESS)
def test_a_fitness_that_asks_for_the_generation_is_scored_afresh(kind):
    def falling(tp, fp, fn, tn, generation):
        return 100 - generation

    model = fitted(kind, fitness=falling, generations=8, population_size=3, mutation_rate=0)
    assert model.logbook_.select("best_fitness") == list(range(100, 91, -1))
    assert set(scores(model.population_)) == {(92,)}


def test_any_other_fitness_keeps_its_scores():
    still = {"mutation_rate": 0, "crossover_rate": 0}
    model = fitted(ThresholdTreeClassifier, fitness=lambda tp, fp, fn, tn: tp, **still)
    assert model.logbook_[-1]["evaluations"] == 12


@pytest.mark.parametrize(
    ("settings", "kept"),
    [({"elites": 0}, []), ({"elites": 3}, [13, 14, 15]), ({"elites": 2, "class_elites": True}, [10, 11, 14, 15])],
)
def test_the_number_of_elites(settings, kept, rng):
    def rule(value, label):
        made = BitRule([1], label)
        made.fitness.values = (value,)
        return made

    parents, children = [rule(value, value > 11) for value in range(10, 16)], [rule(0, 0) for _ in range(6)]
    survivors = elitism(parents, children, rng=rng, **settings)
    assert sorted(value for (value,) in scores(survivors)) == [0] * (6 - len(kept)) + kept


@pytest.mark.parametrize("kind", [SuffrageGAClassifier, ThresholdTreeClassifier])
def test_elites_is_a_parameter_too(kind):
    population = fitted(kind, elites=3).population_
    assert population == fitted(kind, survive={"call": "elitism", "elites": 3}).population_
    assert population != fitted(kind).population_


@pytest.mark.parametrize(
    ("generations", "migrants", "expected"),
    [(1, 1, [1, 2, 3, 4, 5, 6]), (2, 1, [6, 2, 2, 4, 4, 6]), (4, 1, [6, 6, 6, 4, 4, 6]), (4, 0, [1, 2, 3, 4, 5, 6])],
)
def test_the_best_of_each_island_replace_the_worst_of_the_next(generations, migrants, expected, rng):
    toolbox = new_toolbox()
    toolbox.register("evaluate", map, sum)
    toolbox.register("select", lambda population, k: population[:k])
    settings = {"crossover_rate": 0, "mutation_rate": 0, "islands": 3, "migrants": migrants, "rng": rng}
    population, _ = evolve(toolbox, [Genes([n]) for n in range(1, 7)], generations=generations, **settings)
    assert [one[0] for one in population] == expected


@pytest.mark.parametrize("kind", LEARNERS)
def test_each_island_is_a_whole_population(kind):
    def select(population, k, rng):
        sizes.add(len(population))
        return [population[at] for at in rng.integers(len(population), size=k)]

    sizes = set()
    model = fitted(kind, islands=3, select=select)
    assert sizes == {12}
    assert len(model.population_) == 36
    assert model.score(IRIS.X, IRIS.y) > 0.8


@pytest.mark.parametrize("niching", ["cogin", "sharing", "sequential-covering"])
def test_islands_go_with_niching(niching):
    model = fitted(SuffrageGAClassifier, islands=2, migrants=8, niching=niching, generations=20)
    assert model.score(IRIS.X, IRIS.y) > 0.8


@pytest.mark.parametrize(
    ("kind", "idle", "others"),
    [
        (SuffrageGAClassifier, {"class_elites": True}, {"niching": "cogin"}),
        (SuffrageGAClassifier, {"class_elites": False}, {"niching": "cogin"}),
        (SuffrageGAClassifier, {"class_elites": True}, {"survive": "crowding"}),
        (SuffrageGAClassifier, {"survive": "crowding"}, {"niching": lambda parents, children: children}),
        (SuffrageGAClassifier, {"sharing_radius": 0.5}, {}),
        (ThresholdTreeClassifier, {"elites": 2}, {"survive": {"call": "elitism", "elites": 3}}),
        (ThresholdTreeClassifier, {"max_depth": 4}, {"features": ["petalwidth"]}),
        (RuleListClassifier, {"elites": 2}, {}),
        (RuleListClassifier, {"mate": "uniform"}, {"crossover_rate": 0}),
        (RuleListClassifier, {"patience": 9}, {"fitness": lambda tp, fp, fn, tn, generation: tp}),
        (FuzzyRulesClassifier, {"migrants": 2}, {}),
    ],
)
def test_a_setting_with_no_effect_is_refused(kind, idle, others):
    kind(**others).check_parameters()
    with pytest.raises(UserError, match=f"{next(iter(idle))} has no effect"):
        kind(**idle, **others).check_parameters()


@pytest.mark.parametrize("kind", WHOLE_MODELS)
def test_the_default_budget_yields_to_a_length_that_was_asked_for(kind):
    def ending(**params):
        with changed(FUZZY, fewest_fits=1), changed(SHARED, evaluations=1):
            model = kind(random_state=0, **params).fit(IRIS.X, IRIS.y)
        return model.stop_reason_, model.logbook_[-1]["gen"]

    assert ending()[0] == "default budget"
    assert ending(generations=9, patience=50) == ("generations", 9)
    assert ending(patience=1)[0] == "patience"
    assert ending(max_evaluations=10)[0] == "max_evaluations"


def test_a_fit_with_nothing_to_search_forgets_the_last_search():
    model = fitted(RuleListClassifier).fit(np.zeros((20, 1)), [0, 1] * 10)
    assert model.stop_reason_ == "nothing to search"
    assert model.population_ == []
    assert not hasattr(model, "logbook_")


def test_the_command_line_takes_the_new_slots(cli):
    Path("newest.py").write_text("def survive(parents, children):\n    return children\n")
    settings = ["survive=newest:survive", "init=empty", "islands=2"]
    out = cli("fit", "iris", "--method", "rule-list", "--no-validate", *(f"--set={one}" for one in settings)).out
    assert "Iris-setosa" in out
