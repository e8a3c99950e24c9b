"""The one generational loop: a DEAP toolbox goes in, and a population and a logbook come out."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from heapq import nlargest, nsmallest
from itertools import accumulate, chain, count, pairwise
from typing import Any

import numpy as np
from deap import tools

from suffrage.budget import NOTHING_LEFT, Budget, BudgetSpent
from suffrage.errors import UserError
from suffrage.operators.individuals import Fitness, Population, fittest
from suffrage.progress import count_step

MIGRATION_INTERVAL = 2
MOST_IDLE_GENERATIONS = 200  # in a row that score nothing new, after which a search with no set length ends


def neighbours(parents: Population) -> Iterable[tuple[int, int]]:
    return ((i, i + 1) for i in range(0, len(parents) - 1, 2))


def evolve(
    toolbox: Any,
    population: Population,
    *,
    generations: int | None,
    crossover_rate: float,
    mutation_rate: float,
    rng: np.random.Generator,
    generation_gap: float = 1.0,
    islands: int = 1,
    migrants: int = 1,
    migration_interval: int = MIGRATION_INTERVAL,
    stop: Callable[[Any], bool | str] | None = None,
    budget: Budget | None = None,
    stats: Any = None,
    halloffame: Any = None,
) -> tuple[Population, Any]:
    """Evolve `population` for `generations`, or until `stop(logbook)` or the end of the `budget`. The toolbox supplies:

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
    - `spends_budget`, optionally: an attribute that is true if `evaluate` and the operators charge the budget
      themselves. Without it, each individual that is scored costs one evaluation.

    While it runs, `toolbox.logbook` has the generations so far. `stats` and `halloffame` are DEAP's, as in its own
    algorithms. The logbook's `best_fitness` and `mean_fitness` are of the first objective.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        The operators, as above.
    population : list
        The first generation.
    generations : int or None
        The most generations to breed. With None, it goes on for as long as there are new individuals to score.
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
    budget : suffrage.budget.Budget, optional
        Limits on evaluations and seconds. A child that there is no evaluation left for gives way to its parent.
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
    groups = [population[start:end] for start, end in pairwise(shores)]
    budget = budget or Budget()

    def scored(individuals: Population) -> Population:
        """Score those that the budget allows, and leave out the rest."""
        individuals = _evaluated(toolbox, individuals, budget)
        if halloffame is not None:
            halloffame.update(individuals)
        return individuals

    def next_generation(parents: Population) -> Population:
        if getattr(toolbox, "rescore", False):
            rescored = scored([_unscored_copy(toolbox, parent) for parent in parents])
            if len(rescored) < len(parents):  # Scores of different generations cannot be compared.
                return parents
            parents = rescored
        children = _breed(toolbox, parents, brood, crossover_rate, mutation_rate, rng)
        if len(scored(children)) < len(children):
            children = [child if child.fitness.wvalues else _stand_in(toolbox, child, parents) for child in children]
        if not hasattr(toolbox, "survive"):
            return children
        return scored(list(toolbox.survive(parents, children))) or parents  # It may bring in new individuals.

    def next_if_affordable(parents: Population) -> Population:
        with suppress(BudgetSpent):
            return parents if budget.is_spent() else next_generation(parents)
        return parents

    for generation in count() if generations is None else range(generations + 1):
        if generation and islands > 1 and generation % migration_interval == 0:
            groups = _migrated(toolbox, groups, migrants)
        groups = [next_if_affordable(group) if generation else scored(group) for group in groups]
        if not (population := list(chain(*groups))):
            raise BudgetSpent
        figures = {"gen": generation, "evaluations": budget.evaluations, **_fitness_figures(population)}
        figures |= toolbox.observe(population) if hasattr(toolbox, "observe") else {}
        logbook.record(**figures | (stats.compile(population) if stats else {}))
        count_step("generations")
        reason = (stop and stop(logbook)) or budget.stop_reason()
        if reason or (generations is None and _is_idle(logbook)):
            logbook.stop_reason = (reason if isinstance(reason, str) else "stop") or NOTHING_LEFT
            break
    return population, logbook


def _is_idle(logbook: Any) -> bool:
    if len(logbook) <= MOST_IDLE_GENERATIONS:
        return False
    return bool(logbook[-1]["evaluations"] == logbook[-1 - MOST_IDLE_GENERATIONS]["evaluations"])


def _stand_in(toolbox: Any, child: Any, parents: Population) -> Any:
    """Copy the parent of a child that could not be scored."""
    twin = toolbox.clone(parents[child.parent or 0])
    twin.parent = child.parent or 0
    return twin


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


def _evaluated(toolbox: Any, individuals: Population, budget: Budget) -> Population:
    unscored = [individual for individual in individuals if not individual.fitness.wvalues]
    if not getattr(toolbox, "spends_budget", False):
        unscored = unscored[: int(min(len(unscored), budget.left))]
        budget.spend(len(unscored))
    scores: list[Any] = []
    try:
        scores.extend(toolbox.evaluate(unscored) if unscored else [])
    except BudgetSpent:
        unscored = unscored[: len(scores)]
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
    return [individual for individual in individuals if individual.fitness.wvalues]
