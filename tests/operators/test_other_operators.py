import random
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from deap import tools
from pytest import approx

from helpers import bit_space, mixed_table, rule
from suffrage import (
    EvolvedTreeClassifier,
    RuleListClassifier,
    SuffrageGAClassifier,
    ThresholdTreeClassifier,
    UserError,
    read_table,
)
from suffrage.fitness.rule_scores import RULE_SCORES
from suffrage.operators import crossover, mutation
from suffrage.operators.niching import cogin, select_by_sharing, shared_fitness
from suffrage.operators.selection import roulette, tournament

IRIS = read_table("iris")
LEARNERS = [SuffrageGAClassifier, RuleListClassifier, ThresholdTreeClassifier, EvolvedTreeClassifier]
NAMED = [(kind, slot, name) for kind in LEARNERS for slot, names in kind._slots.named.items() for name in names]


def letters():
    """Bits a, b, c, d and missing; a, b and c are class 0."""
    return bit_space([["a"], ["b"], ["c"], ["d"]], [0, 0, 0, 1])


def shares(select, fitness, rng):
    population = [rule([position], 0, value) for position, value in enumerate(fitness)]
    return np.bincount([chosen[0] for chosen in select(population, 100_000, rng=rng)], minlength=len(fitness)) / 1000


def test_roulette_gives_table_3_1(rng):
    assert shares(roulette, [1, 9, 16, 36], rng) == approx([1.6, 14.5, 25.8, 58.1], abs=0.4)
    assert shares(roulette, [0, 0], rng) == approx([50, 50], abs=0.6)


def test_a_tournament_picks_the_best_of_those_drawn(rng):
    assert shares(partial(tournament, size=2), [np.nan, 1, 2, 3], rng) == approx(np.array([1, 3, 5, 7]) / 0.16, abs=0.5)


def test_one_point_crossover_swaps_tails(rng):
    children = {tuple(map(bytes, crossover.one_point(rule([0] * 3), rule([1] * 3), rng=rng))) for _ in range(50)}
    assert children == {(b"\0\1\1", b"\1\0\0"), (b"\0\0\1", b"\1\1\0")}


def test_a_narrow_parent_gets_the_or_and_a_broad_one_the_and():
    narrow, broad = crossover.generalise_or_specialise(rule([1, 1, 0, 0, 0]), rule([0, 1, 1, 1, 0]), space=letters())
    assert (list(narrow), list(broad)) == ([1, 1, 1, 1, 0], [0, 1, 0, 0, 0])


@pytest.mark.parametrize(("mutate", "sign"), [(mutation.generalise, 1), (mutation.specialise, -1)])
def test_mutation_widens_or_narrows_one_condition(mutate, sign, rng):
    space, changed = bit_space(*mixed_table()), 0
    for example in range(100):
        before = space.seed(example, rng)
        (after,) = mutate(rule(before), boundaries=space.boundaries, rng=rng)
        change = sign * (np.array(after, dtype=int) - np.array(before))
        assert change.min() == 0 and sum(change[a:b].any() for a, b in pairwise(space.boundaries)) <= 1
        assert all(any(after[a:b]) for a, b in pairwise(space.boundaries))
        changed += change.any()
    assert changed > 60


def test_sharing_divides_fitness_by_the_sum_of_similarities():
    twins = [rule([1, 1, 1, 0, 0], 0, 6.0), rule([1, 1, 1, 0, 1], 0, 6.0)]
    population = [*twins, rule([1, 1, 0, 0, 0], 0, 5.0), rule([0, 0, 1, 0, 0], 0, 2.0), rule([1, 1, 1, 0, 0], 1, 7.0)]
    # The third is a third away from the twins, and so a third alike. The fourth is past the radius.
    expected = [6 / (7 / 3), 6 / (7 / 3), 5 / (5 / 3), 2, 7]
    assert shared_fitness(population, space=letters(), radius=0.5) == approx(expected)
    seen = select_by_sharing(
        population, 1, select=lambda p, k: [r.fitness.values[0] for r in p], space=letters(), radius=0.5
    )
    assert seen == approx(expected) and population[0].fitness.values == (6,)


def test_cogin_keeps_only_rules_that_take_a_new_example():
    best, shadowed, needed = rule([1, 1, 0, 0, 0], 0, 3.0), rule([1, 0, 0, 0, 0], 0, 2.0), rule([0, 1, 1, 0, 0], 0, 1.0)
    always = rule([1, 1, 1, 1, 1], 0, 4.0)
    other = rule([0, 0, 0, 1, 0], 1, 0.5)
    assert cogin([needed, shadowed], [other, best, always], space=letters()) == [best, needed, other]


def test_sequential_covering_keeps_a_rule_for_what_the_earlier_ones_left():
    model = SuffrageGAClassifier(niching="sequential-covering", random_state=0).fit(IRIS.X, IRIS.y)
    space = bit_space(IRIS.X, IRIS.y)
    left = np.ones(150, dtype=bool)
    for kept, cover in zip(model.population_, map(space.rows.unpack, space.cover(model.population_)), strict=True):
        assert np.bincount(space.rows.y[cover & left]).argmax() == kept.label
        left &= ~cover
    assert IRIS.y[left].nunique() <= 1 and model.score(IRIS.X, IRIS.y) > 0.95


def test_each_fitness_by_its_formula():
    expected = {"precision-recall": 0.45, "precision": 0.75, "laplace": 31 / 42, "m-estimate": 0.7, "f-measure": 2 / 3}
    assert {name: score(30, 10, 20, 40) for name, score in RULE_SCORES.items()} == approx(expected)
    assert [score(0, 0, 20, 40) for score in RULE_SCORES.values()] == [0] * 5


def test_a_price_on_length_shortens_the_rules():
    data = read_table("segment-test")
    models = (SuffrageGAClassifier(penalty=p, random_state=0).fit(data.X, data.y) for p in (0, 0.05))
    free, priced = (bit_space(data.X, data.y).lengths(model.population_).mean() for model in models)
    assert priced < 0.7 * free


@pytest.mark.parametrize(("kind", "slot", "name"), NAMED)
def test_every_operator_survives_zero_fitness_one_attribute_and_a_tiny_population(kind, slot, name):
    X, y = IRIS.X[["petalwidth"]], IRIS.y
    aim = {"positive_class": y[0]} if name == "false-alarms" else {}
    for size, fitness in ((1, {}), (2, {}), (3, {"fitness": lambda tp, fp, fn, tn: 0})):
        model = kind(population_size=size, generations=3, patience=9, random_state=0, **aim, **fitness | {slot: name})
        model.fit(X, y)
        means = model.logbook_.select("mean_fitness")
        assert len(means) >= 4
        assert np.isfinite(means).all()
        assert len(model.predict(X)) == len(y)


@pytest.mark.parametrize(("kind", "slot", "name"), NAMED)
def test_every_operator_tells_all_three_irises_apart(kind, slot, name):
    alarm = {"positive_class": "Iris-virginica", "recall_on": "training"} if name == "false-alarms" else {}
    size = {"population_size": min(60, kind().population_size), "generations": 3}
    model = kind(random_state=0, **size, **alarm, **{slot: name}).fit(IRIS.X.iloc[:, 2:], IRIS.y)
    assert model.score(IRIS.X.iloc[:, 2:], IRIS.y) > 0.85


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_seed_fixes_stock_operators_and_the_global_state_is_kept(kind):
    data, logbooks = read_table("segment-test"), []
    stock = {"select": partial(tools.selTournament, tournsize=2), "mate": tools.cxTwoPoint}
    for noise in (1, 2):
        random.seed(noise)
        before = random.getstate(), np.random.get_state()[1].tolist()
        logbooks.append(kind(generations=2, random_state=0, **stock).fit(data.X, data.y).logbook_)
        assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert logbooks[0] == logbooks[1]


def test_a_custom_fitness_is_a_plain_function_of_the_counts():
    def ours(tp, fp, fn, tn):
        assert type(tp) is int and tp + fp + fn + tn == 150
        return tp / (tp + fp)

    fitted = [
        SuffrageGAClassifier(fitness=f, generations=5, random_state=0).fit(IRIS.X, IRIS.y) for f in (ours, "precision")
    ]
    assert fitted[0].logbook_ == fitted[1].logbook_


def forgets_the_tuple(individual):
    return individual


def shortens(individual):
    individual.pop()
    return (individual,)


def invents(individual):
    individual.append((10**9,))
    return (individual,)


@pytest.mark.parametrize(
    ("kind", "choice", "message"),
    [
        (SuffrageGAClassifier, {"mate": "two-point"}, "Choose from: auto, uniform, one-point"),
        (ThresholdTreeClassifier, {"select": "suffrage"}, "for this learner 'suffrage'"),
        (SuffrageGAClassifier, {"mutate": tools.mutFlipBit}, "mutFlipBit does not fit as mutate .*indpb"),
        (SuffrageGAClassifier, {"select": {"call": "tournament", "sise": 2}}, "tournament does not fit"),
        (ThresholdTreeClassifier, {"mutate": mutation.generalise}, "generalise does not fit .*boundaries"),
        (SuffrageGAClassifier, {"mutate": forgets_the_tuple}, "forgets_the_tuple must return a tuple of 1"),
        (SuffrageGAClassifier, {"mutate": shortens}, "shortens returned an individual that"),
        (ThresholdTreeClassifier, {"mutate": shortens}, "shortens returned an individual that"),
        (RuleListClassifier, {"mutate": invents}, "invents returned an individual that"),
        (EvolvedTreeClassifier, {"mutate": invents}, "invents returned an individual that"),
        (SuffrageGAClassifier, {"mate": partial(tools.cxBlend, alpha=0.5)}, "cxBlend failed with TypeError"),
        (SuffrageGAClassifier, {"fitness": lambda *counts: np.nan}, "not a finite number"),
    ],
)
def test_a_wrong_operator_is_named(kind, choice, message):
    with pytest.raises(UserError, match=message):
        kind(random_state=0, **choice).fit(IRIS.X, IRIS.y)


def test_the_logbook_shows_roulette_losing_classes_that_suffrage_keeps():
    data, plain = read_table("segment-test"), {"class_elites": False, "class_mating": False, "random_state": 0}
    votes, wheel = (
        SuffrageGAClassifier(select=s, **plain).fit(data.X, data.y).logbook_ for s in ("suffrage", "roulette")
    )
    assert votes[-1]["classes_represented"] == 7 > wheel[-1]["classes_represented"]
    assert votes[-1]["share_covered"] > 0.9 > wheel[-1]["share_covered"]
    assert votes[0]["evaluations"] == 200 >= votes[0]["distinct_rules"] > 100
