"""The one generational loop: a DEAP toolbox goes in, and a population and a logbook come out."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from deap import base, tools

from suffrage.errors import UserError
from suffrage.operators.individuals import Fitness, Population, clone, fittest
from suffrage.progress import count_step


def neighbours(parents: Population) -> Iterable[tuple[int, int]]:
    return ((i, i + 1) for i in range(0, len(parents) - 1, 2))


def new_toolbox() -> Any:
    """A toolbox with a fast `clone`, for individuals whose genes are immutable."""
    toolbox = base.Toolbox()
    toolbox.register("clone", clone)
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
    stats: Any = None,
    halloffame: Any = None,
) -> tuple[Population, Any]:
    """Evolve `population` for `generations`, or until `stop(logbook)`. The toolbox supplies:

    - `evaluate(individuals)`: a number or a tuple for each, all in one call. It becomes `fitness.values`, so
      the individuals' `weights` say how many objectives there are and which are minimised.
    - `select(population, k)`: the k parents, k being `generation_gap` of the first population's size.
    - `mate(first, second)` and `mutate(individual)`: as in DEAP, they return their results in a tuple.
    - `pair(parents)`, optionally: the positions of those that may mate. By default neighbours do.
    - `survive(parents, children)`, optionally: the next population. By default it is the children.
    - `observe(population)`, optionally: a dictionary of further figures for the logbook.
    - `weights`, optionally: an attribute with a weight for each objective of the built-in individuals. Without it,
      every objective that `evaluate` returns is maximised.

    While it runs, `toolbox.logbook` has the generations so far. `stats` and `halloffame` are DEAP's, as in its own
    algorithms. The logbook's `best_fitness` and `mean_fitness` are of the first objective.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        The operators, as above.
    population : list
        The first generation.
    generations : int
        The most generations to breed.
    crossover_rate, mutation_rate : float
        The chances that a pair mates, and that a child mutates.
    rng : numpy.random.Generator
        The source of those chances.
    generation_gap : float
        How many children to breed, as a share of the first population.
    stop : callable, optional
        Takes the logbook after each generation, and returns whether to stop.
    stats, halloffame : optional
        DEAP's Statistics and HallOfFame.

    Returns
    -------
    tuple
        The last population, and the logbook.
    """
    logbook = toolbox.logbook = tools.Logbook()
    brood = max(1, round(generation_gap * len(population)))
    children, evaluations = population, 0
    for generation in range(generations + 1):
        if generation:
            children = [toolbox.clone(parent) for parent in toolbox.select(population, brood)]
            _vary(toolbox, children, crossover_rate, mutation_rate, rng)
        evaluations += _evaluate(toolbox, children)
        if halloffame is not None:
            halloffame.update(children)
        population = toolbox.survive(population, children) if generation and hasattr(toolbox, "survive") else children
        figures = {"gen": generation, "evaluations": evaluations, **_fitness_figures(population)}
        figures |= toolbox.observe(population) if hasattr(toolbox, "observe") else {}
        logbook.record(**figures | (stats.compile(population) if stats else {}))
        count_step("generations")
        if stop and stop(logbook):
            break
    return population, logbook


def _fitness_figures(population: Population) -> dict[str, float]:
    best = fittest(population).fitness
    mean = sum(individual.fitness.wvalues[0] for individual in population) / len(population) / best.weights[0]
    return {"best_fitness": best.values[0], "mean_fitness": mean}


def _vary(
    toolbox: Any, children: Population, crossover_rate: float, mutation_rate: float, rng: np.random.Generator
) -> None:
    mating, mutating = (rng.random((2, len(children))) < [[crossover_rate], [mutation_rate]]).tolist()
    for i, j in getattr(toolbox, "pair", neighbours)(children):
        if mating[i]:
            children[i], children[j] = toolbox.mate(children[i], children[j])
            del children[i].fitness.values, children[j].fitness.values
    for i in range(len(children)):
        if mutating[i]:
            (children[i],) = toolbox.mutate(children[i])
            del children[i].fitness.values


def _evaluate(toolbox: Any, individuals: Population) -> int:
    unscored = [individual for individual in individuals if not individual.fitness.valid]
    scores = list(toolbox.evaluate(unscored)) if unscored else []
    if len(scores) != len(unscored):
        raise UserError(
            "evaluate is given a list of individuals, and must return a fitness for each; "
            'for a function f of one, use toolbox.register("evaluate", map, f)'
        )
    for individual, score in zip(unscored, scores, strict=True):
        values = tuple(map(float, score)) if hasattr(score, "__len__") else (float(score),)
        if isinstance(individual.fitness, Fitness):
            individual.fitness.weights = getattr(toolbox, "weights", None) or (1.0,) * len(values)
        if len(values) != len(individual.fitness.weights):
            raise UserError(
                f"the fitness gave {len(values)} numbers for {len(individual.fitness.weights)} weights; "
                "give one weight for each, as in (1, -1) to maximise the first and minimise the second"
            )
        individual.fitness.values = values
    return len(unscored)
