"""The one generational loop: a DEAP toolbox goes in, and a population and a logbook come out."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from deap import base, tools

Population = list[Any]


class Fitness(base.Fitness):  # type: ignore[misc]
    """One value, to be maximised. A plain subclass, since `deap.creator` makes global classes."""

    weights = (1.0,)


def clone(individual: Any) -> Any:
    """Copy an individual whose genes are immutable, at a fraction of the cost of DEAP's deep copy."""
    # Made without __init__, whose checks would take longer than all the rest.
    kind: Any = type(individual)
    twin = kind.__new__(kind)
    twin.extend(individual)
    twin.__dict__.update(individual.__dict__)
    twin.fitness = object.__new__(type(individual.fitness))
    twin.fitness.wvalues = individual.fitness.wvalues
    return twin


def fitness_of(population: Population) -> list[float]:
    return [individual.fitness.wvalues[0] for individual in population]


def fittest(population: Population) -> Any:
    return max(population, key=lambda individual: individual.fitness.wvalues)


def neighbours(parents: Population) -> Iterable[tuple[int, int]]:
    return ((i, i + 1) for i in range(0, len(parents) - 1, 2))


def new_toolbox() -> Any:
    """A toolbox with the parts that most algorithms leave as they are."""
    toolbox = base.Toolbox()
    toolbox.register("clone", clone)
    toolbox.register("pair", neighbours)
    toolbox.register("observe", lambda population: {})
    return toolbox


def evolve(
    toolbox: Any,
    population: Population,
    *,
    generations: int,
    crossover_rate: float,
    mutation_rate: float,
    rng: np.random.Generator,
    generation_gap: float = 1.0,
    stop: Callable[[Any], bool] | None = None,
) -> tuple[Population, Any]:
    """Evolve `population` for `generations`, or until `stop(logbook)`. The toolbox supplies:

    - `select(population, k)`: the k parents, k being `generation_gap` of the first population's size.
    - `pair(parents)`: the positions of those that may mate.
    - `mate(first, second)` and `mutate(individual)`: as in DEAP, they return their results in a tuple.
    - `evaluate(individuals)`: a fitness for each, all in one call.
    - `survive(parents, children)`: the next population.
    - `observe(population)`: a dictionary of further figures for the logbook.
    """
    logbook = tools.Logbook()
    brood = max(1, round(generation_gap * len(population)))
    evaluations = _evaluate(toolbox, population)
    for generation in range(generations + 1):
        if generation:
            children = [toolbox.clone(parent) for parent in toolbox.select(population, brood)]
            _vary(toolbox, children, crossover_rate, mutation_rate, rng)
            evaluations += _evaluate(toolbox, children)
            population = toolbox.survive(population, children)
        fitness = fitness_of(population)
        figures = {"best_fitness": max(fitness), "mean_fitness": sum(fitness) / len(fitness)}
        logbook.record(gen=generation, **{"evaluations": evaluations, **figures, **toolbox.observe(population)})
        if stop and stop(logbook):
            break
    return population, logbook


def pace(n_words: int) -> float:
    """The share of its steps that a local search takes. On a long table each costs more, and fewer are needed."""
    return float(min(1.0, (32 / n_words) ** 0.33))


def evaluation_budget(n_words: int) -> float:
    """How many models to score at most, on bitsets of this length. Past 100,000 rows the work stays level."""
    return float(min(6e6 / n_words**0.5, 2.5e8 / n_words))


def stalled(patience: int, max_evaluations: float, tolerance: float = 0.001) -> Callable[[Any], bool]:
    """A `stop` for when `patience` generations gain under `tolerance` of the best fitness, or the budget is spent."""

    def stop(logbook: Any) -> bool:
        now, then = (logbook[max(0, len(logbook) - back)]["best_fitness"] for back in (1, 1 + patience))
        idle = len(logbook) > patience and now - then <= tolerance * abs(now)
        return bool(idle or logbook[-1]["evaluations"] >= max_evaluations)

    return stop


def _vary(
    toolbox: Any, children: Population, crossover_rate: float, mutation_rate: float, rng: np.random.Generator
) -> None:
    mating, mutating = (rng.random((2, len(children))) < [[crossover_rate], [mutation_rate]]).tolist()
    for i, j in toolbox.pair(children):
        if mating[i]:
            children[i], children[j] = toolbox.mate(children[i], children[j])
            del children[i].fitness.values, children[j].fitness.values
    for i in range(len(children)):
        if mutating[i]:
            (children[i],) = toolbox.mutate(children[i])
            del children[i].fitness.values


def _evaluate(toolbox: Any, individuals: Population) -> int:
    unscored = [individual for individual in individuals if not individual.fitness.valid]
    if unscored:
        for individual, value in zip(unscored, toolbox.evaluate(unscored), strict=True):
            individual.fitness.wvalues = (float(value),)
    return len(unscored)
