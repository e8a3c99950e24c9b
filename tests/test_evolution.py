"""The loop, with DEAP's own individuals and tools."""

import numpy as np
import pytest
from deap import base, tools

from suffrage import UserError, evolve
from suffrage.operators.selection import roulette, tournament
from suffrage.randomness import seeded_globals


def run(weights, objective, rng, select=None, survive=None, generations=40, **extras):
    class Fitness(base.Fitness):
        pass

    class Bits(list):
        def __init__(self, bits):
            super().__init__(bits)
            self.fitness = Fitness()

    Fitness.weights = weights
    toolbox = base.Toolbox()
    toolbox.register("evaluate", extras.pop("evaluate", lambda individuals: map(objective, individuals)))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", select or (lambda population, k: tools.selTournament(population, k, 3)))
    if survive:
        toolbox.register("survive", survive)
    population = [Bits(rng.integers(2, size=10).tolist()) for _ in range(40)]
    with seeded_globals(0):
        return evolve(
            toolbox, population, generations=generations, crossover_rate=0.7, mutation_rate=0.3, rng=rng, **extras
        )


@pytest.mark.parametrize("select", [None, tournament, roulette])
@pytest.mark.parametrize(("weight", "best"), [(1, 10), (-1, 0), (-2.5, 0)])
def test_a_weight_says_which_way_is_better(weight, best, select, rng):
    fame, stats = tools.HallOfFame(1), tools.Statistics(lambda one: one.fitness.values[0])
    stats.register("average", np.mean)
    choose = select and (lambda population, k: select(population, k, rng=rng))
    population, logbook = run((weight,), lambda bits: (sum(bits),), rng, choose, stats=stats, halloffame=fame)
    assert fame[0].fitness.values == (best,) and best in logbook.select("best_fitness")
    assert logbook.select("average") == pytest.approx(logbook.select("mean_fitness"))
    assert abs(logbook[-1]["average"] - best) < 3 and all(one.fitness.values == (sum(one),) for one in population)


def test_nsga2_finds_the_front_of_two_objectives(rng):
    def value_and_size(bits):
        return int(np.dot(bits, range(1, 11))), sum(bits)

    front = tools.ParetoFront()
    run((1, -1), value_and_size, rng, tools.selRandom, lambda old, new: tools.selNSGA2(old + new, 40), halloffame=front)
    best = {(sum(range(11 - size, 11)), size) for size in range(11)}
    assert len(best & {one.fitness.values for one in front}) >= 8


def test_it_counts_evaluations_and_stops_when_asked(rng):
    scored = []
    _, logbook = run((1,), lambda bits: scored.append(1) or sum(bits), rng, stop=lambda logbook: len(logbook) == 3)
    assert logbook.select("gen") == [0, 1, 2] and 40 < logbook[-1]["evaluations"] == len(scored) < 120


def test_an_evaluate_for_one_individual_is_explained(rng):
    with pytest.raises(UserError, match="a fitness for each"):
        run((1,), None, rng, evaluate=lambda bits: (len(bits),))
