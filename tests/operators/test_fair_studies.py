"""Budgets, operators with state, several objectives, and what an operator may ask for."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap import tools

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
from suffrage.estimator import Training
from suffrage.operators.individuals import Genes
from suffrage.operators.selection import lexicase
from suffrage.rules.bit_space import BitSpace
from suffrage.rules.suffrage_ga import suffrage_toolbox

IRIS = read_table("iris")
SEVERAL = [SuffrageGAClassifier, ThresholdTreeClassifier]
LEARNERS = [*SEVERAL, RuleListClassifier, EvolvedTreeClassifier, FuzzyRulesClassifier]


def fitted(kind, **params):
    return kind(**{"population_size": 20, "generations": 4, "random_state": 0} | params).fit(IRIS.X, IRIS.y)


@pytest.mark.parametrize("kind", SEVERAL)
def test_a_search_stops_within_the_generation_that_spends_its_budget(kind):
    *_, before, last = fitted(kind, generations=1000, max_evaluations=300).logbook_.select("evaluations")
    assert before < 300 == last


def test_the_rounds_of_covering_share_one_budget():
    model = fitted(SuffrageGAClassifier, niching="sequential-covering", generations=100, max_evaluations=400)
    assert model.logbook_[-1]["evaluations"] <= 400
    assert model.score(IRIS.X, IRIS.y) > 0.85


class Fading:
    def __init__(self):
        self.rate = 0.3

    def __call__(self, rule, rng):
        self.rate *= 0.9
        rule[:] = bytes(bit ^ bool(rng.random() < self.rate) for bit in rule)
        return (rule,)


def fading_closure():
    rate = 0.3

    def mutate(rule, rng):
        nonlocal rate
        rate *= 0.9
        rule[:] = bytes(bit ^ bool(rng.random() < rate) for bit in rule)
        return (rule,)

    return mutate


@pytest.mark.parametrize("make", [Fading, fading_closure, lambda: {"call": partial(fading_closure())}])
def test_an_operator_with_state_starts_afresh_in_each_fit(make):
    mutate = make()
    first, second = (fitted(SuffrageGAClassifier, mutate=mutate).population_ for _ in range(2))
    assert first == second


@pytest.mark.parametrize("kind", SEVERAL)
def test_two_objectives_are_both_kept(kind):
    model = fitted(kind, fitness=lambda tp, fp, fn, tn: (tp, fp), fitness_weights=(1, -1), generations=15)
    assert {one.fitness.weights for one in model.population_} == {(1, -1)}
    false_positives = [one.fitness.values[1] for one in model.population_]
    assert min(false_positives) < 10  # the second objective is minimised
    assert model.score(IRIS.X, IRIS.y) > 0.85


@pytest.mark.parametrize("kind", [RuleListClassifier, EvolvedTreeClassifier])
def test_a_learner_of_one_objective_refuses_two(kind):
    with pytest.raises(UserError, match="returned 2 numbers"):
        fitted(kind, fitness=lambda tp, fp, fn, tn: (tp, -fp))
    assert fitted(kind, fitness=lambda tp, fp, fn, tn: (tp + tn,)).score(IRIS.X, IRIS.y) > 0.9


def test_weights_must_match_the_objectives():
    with pytest.raises(UserError, match="1 numbers for 2 weights"):
        fitted(SuffrageGAClassifier, fitness_weights=(1, -1))


def test_nsga2_can_be_registered_on_the_thesis_toolbox(rng):
    space = BitSpace.of(Training.of(IRIS.X, IRIS.y))
    toolbox = suffrage_toolbox(space, rng, fitness=lambda tp, fp, fn, tn: (tp, -fp))
    toolbox.register("survive", lambda parents, children: tools.selNSGA2(parents + children, len(parents)))
    rules, _ = evolve(toolbox, toolbox.population(30), generations=10, crossover_rate=0.8, mutation_rate=0.5, rng=rng)
    assert any(tp > 45 and fp == 0 for tp, fp in (rule.fitness.values for rule in rules))


@pytest.mark.parametrize("wheel", [tools.selRoulette, tools.selStochasticUniversalSampling])
def test_deaps_wheels_favour_the_lowest_loss_in_fuzzy_rules(wheel, rng):
    from suffrage.rules.fuzzy_rules.toolbox import SLOTS
    from suffrage.rules.points.space import LossAndSize

    population = [Genes([loss]) for loss in (10, 50, 90)]
    for one in population:
        one.fitness = LossAndSize((one[0], 3))
    select = SLOTS.bind("select", wheel, {"toolbox": None}, lambda individual: "")
    losses = [one[0] for one in select(population, 600)]
    assert losses.count(10) > losses.count(50) > losses.count(90)
    assert population[0].fitness.values == (10, 3)


@pytest.mark.parametrize("niching", ["cogin", "sequential-covering"])
def test_the_rule_with_no_condition_does_not_take_over(niching, rng):
    X = pd.DataFrame(rng.choice(list("xob"), (900, 6)), columns=list("abcdef"))
    y = ((X.a == X.b) & (X.a != "b")) | ((X.c == X.d) & (X.c != "b")) | ((X.e == X.f) & (X.e != "b"))
    assert SuffrageGAClassifier(niching=niching, random_state=0).fit(X, y).score(X, y) > y.mean() + 0.12


@pytest.mark.parametrize("kind", LEARNERS)
def test_an_operator_may_ask_how_far_the_search_has_come_and_who_is_right(kind):
    seen = []

    def select(population, k, space, generation, logbook):
        seen.append((generation, logbook[-1]["gen"], space.right(population).mean(axis=1).max()))
        return tools.selRandom(population, k)

    model = fitted(kind, select=select, generations=2, stats=(stats := sizes()))
    assert [(generation, last) for generation, last, _ in seen] == [(1, 0), (2, 1)]
    assert seen[-1][2] > 0.8
    assert model.logbook_[-1]["size_longest"] >= 1
    assert stats.fields == ["size"]


def sizes():
    stats = tools.MultiStatistics(size=tools.Statistics(len))
    stats.register("longest", max)
    return stats


@pytest.mark.parametrize("kind", LEARNERS)
def test_lexicase_learns(kind):
    assert fitted(kind, select="lexicase", generations=10).score(IRIS.X, IRIS.y) > 0.85


def test_lexicase_keeps_a_specialist_and_drops_the_dominated(rng):
    class Space:
        def right(self, population):
            return np.array(population, dtype=bool)

    generalist, specialist, dominated = [1, 1, 1, 0], [0, 0, 0, 1], [1, 1, 0, 0]
    chosen = lexicase([generalist, specialist, dominated], 2000, space=Space(), rng=rng)
    assert chosen.count(specialist) / 2000 == pytest.approx(0.25, abs=0.03)
    assert dominated not in chosen


def test_diversity_by_rows_covered_sees_a_collapse_that_the_strings_hide():
    settings = {"population_size": 100, "generations": 40, "class_elites": False}
    collapsed = fitted(SuffrageGAClassifier, select="tournament", **settings).logbook_[-1]
    assert collapsed["distinct_rules"] > 50
    assert collapsed["cover_diversity"] < 0.3
    assert fitted(SuffrageGAClassifier, **settings).logbook_[-1]["cover_diversity"] > 0.5


def test_an_undefined_score_is_the_worst_when_the_fitness_is_minimised():
    def error(tp, fp, fn, tn):
        return 1 - tp / (tp + fp) * tp / (tp + fn)

    settings = {"mutate": "specialise", "population_size": 40, "generations": 30, "niching": "sequential-covering"}
    assert fitted(SuffrageGAClassifier, fitness=error, fitness_weights=[-1], **settings).score(IRIS.X, IRIS.y) > 0.9


def test_lexicase_keeps_a_niche_for_every_class():
    model = fitted(SuffrageGAClassifier, select="lexicase", generations=30, class_elites=False, class_mating=False)
    assert model.logbook_[-1]["classes_represented"] == 3
