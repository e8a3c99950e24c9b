"""The one generational loop: a DEAP toolbox goes in, and a population and a logbook come out."""

from collections.abc import Callable, Iterable
from heapq import nlargest, nsmallest
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
from deap import tools

from suffrage.errors import UserError
from suffrage.operators.individuals import Fitness, Population, fittest
from suffrage.progress import count_step

MIGRATION_INTERVAL = 2


def neighbours(parents: Population) -> Iterable[tuple[int, int]]:
    return ((i, i + 1) for i in range(0, len(parents) - 1, 2))


def evolve(
    toolbox: Any,
    population: Population,
    *,
    generations: int,
    crossover_rate: float,
    mutation_rate: float,
    rng: np.random.Generator,
    generation_gap: float = 1.0,
    islands: int = 1,
    migrants: int = 1,
    migration_interval: int = MIGRATION_INTERVAL,
    stop: Callable[[Any], bool | str] | None = None,
    stats: Any = None,
    halloffame: Any = None,
) -> tuple[Population, Any]:
    """Evolve `population` for `generations`, or until `stop(logbook)`. The toolbox supplies:

    - `evaluate(individuals)`: a number or a tuple for each, all in one call. It becomes `fitness.values`, so
      the individuals' `weights` say how many objectives there are and which are minimised.
    - `select(population, k)`: the k parents, k being `generation_gap` of an island's first size.
    - `mate(first, second)` and `mutate(individual)`: as in DEAP, they return their results in a tuple.
    - `pair(parents)`, optionally: the positions of those that may mate. By default neighbours do.
    - `survive(parents, children)`, optionally: the next population. By default it is the children. Each
      child's `parent` is the position in `parents` of the individual that it was cloned from, or None.
    - `rescore`, optionally: an attribute that is true if the fitness changes, so that each generation scores everyone.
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
    islands : int
        How many equal parts the population is cut into. Each selects, mates and survives on its own.
    migrants, migration_interval : int
        In every `migration_interval`-th generation, copies of each island's best `migrants` replace the worst of the
        next island on a ring.
    stop : callable, optional
        Takes the logbook after each generation, and returns whether to stop, or why.
    stats, halloffame : optional
        DEAP's Statistics and HallOfFame.

    Returns
    -------
    tuple
        The last population of all the islands, and the logbook, whose `stop_reason` says why the search ended.
    """
    if not 1 <= islands <= len(population):
        raise UserError(f"islands must be from 1 to the {len(population)} individuals of the first population")
    logbook = toolbox.logbook = tools.Logbook()
    logbook.stop_reason = "generations"
    brood = max(1, round(generation_gap * len(population) / islands))
    shores = [len(population) * island // islands for island in range(islands + 1)]
    groups, evaluations = [population[start:end] for start, end in pairwise(shores)], 0

    def scored(individuals: Population) -> Population:
        nonlocal evaluations
        evaluations += _evaluate(toolbox, individuals)
        if halloffame is not None:
            halloffame.update(individuals)
        return individuals

    def next_generation(parents: Population) -> Population:
        if getattr(toolbox, "rescore", False):
            parents = scored([_unscored_copy(toolbox, parent) for parent in parents])
        children = scored(_breed(toolbox, parents, brood, crossover_rate, mutation_rate, rng))
        # A survival operator may bring in new individuals.
        return scored(list(toolbox.survive(parents, children))) if hasattr(toolbox, "survive") else children

    for generation in range(generations + 1):
        if generation and islands > 1 and generation % migration_interval == 0:
            groups = _migrated(toolbox, groups, migrants)
        groups = [next_generation(group) if generation else scored(group) for group in groups]
        population = list(chain(*groups))
        figures = {"gen": generation, "evaluations": evaluations, **_fitness_figures(population)}
        figures |= toolbox.observe(population) if hasattr(toolbox, "observe") else {}
        logbook.record(**figures | (stats.compile(population) if stats else {}))
        count_step("generations")
        if stop and (reason := stop(logbook)):
            logbook.stop_reason = reason if isinstance(reason, str) else "stop"
            break
    return population, logbook


def _unscored_copy(toolbox: Any, individual: Any) -> Any:
    twin = toolbox.clone(individual)
    del twin.fitness.values
    return twin


def _migrated(toolbox: Any, islands: list[Population], migrants: int) -> list[Population]:
    """Run DEAP's ring migration on positions, since it would take one individual for another with equal genes."""
    everyone = list(chain(*islands))
    positions = [list(range(*ends)) for ends in pairwise(accumulate(map(len, islands), initial=0))]

    def fitness(position: int) -> Any:
        return everyone[position].fitness.wvalues

    tools.migRing(
        positions,
        min(migrants, *map(len, islands)),
        selection=lambda island, k: nlargest(k, island, key=fitness),
        replacement=lambda island, k: nsmallest(k, island, key=fitness),
    )
    return [[toolbox.clone(everyone[position]) for position in island] for island in positions]


def _fitness_figures(population: Population) -> dict[str, float]:
    best = fittest(population).fitness
    mean = sum(individual.fitness.wvalues[0] for individual in population) / len(population) / best.weights[0]
    return {"best_fitness": best.values[0], "mean_fitness": mean}


def _breed(
    toolbox: Any, parents: Population, brood: int, crossover_rate: float, mutation_rate: float, rng: np.random.Generator
) -> Population:
    chosen = list(toolbox.select(parents, brood))
    children = [toolbox.clone(parent) for parent in chosen]
    mating, mutating = (rng.random((2, len(children))) < [[crossover_rate], [mutation_rate]]).tolist()
    for i, j in getattr(toolbox, "pair", neighbours)(children):
        if mating[i]:
            children[i], children[j] = toolbox.mate(children[i], children[j])
            del children[i].fitness.values, children[j].fitness.values
    for i in range(len(children)):
        if mutating[i]:
            (children[i],) = toolbox.mutate(children[i])
            del children[i].fitness.values
    positions = {id(parent): position for position, parent in enumerate(parents)}
    for child, parent in zip(children, chosen, strict=True):
        child.parent = positions.get(id(parent))
    return children


def _evaluate(toolbox: Any, individuals: Population) -> int:
    unscored = [individual for individual in individuals if not individual.fitness.wvalues]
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
