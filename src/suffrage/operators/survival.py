"""Who makes up the next generation."""

from typing import Any

import numpy as np
from deap import tools

from suffrage.operators.individuals import Population


def elitism(
    parents: Population,
    children: Population,
    *,
    rng: np.random.Generator,
    generation_gap: float = 1.0,
    per_class: bool = False,
) -> Population:
    """Keep the fittest, or each class's fittest, and let children replace `generation_gap` of the rest.

    Where the fitness has several objectives there is no one fittest, and NSGA-II chooses instead.
    """
    if len(parents[0].fitness.weights) > 1:
        return nsga2(parents, children, per_class=per_class)
    best: dict[Any, Any] = {}
    for individual in (*parents, *children):
        niche = individual.label if per_class else None
        if niche not in best or individual.fitness.wvalues > best[niche].fitness.wvalues:
            best[niche] = individual
    elite = {id(individual) for individual in best.values()}
    places = max(0, len(parents) - len(best))
    young = [child for child in children if id(child) not in elite][: round(generation_gap * places)]
    old = [parent for parent in parents if id(parent) not in elite]
    return [*best.values(), *young, *(old[i] for i in rng.permutation(len(old))[: places - len(young)])]


def nsga2(parents: Population, children: Population, *, per_class: bool = False) -> Population:
    """Deb's survival by Pareto rank and crowding. With `per_class`, each class has an equal share of the places."""
    niches: dict[Any, Population] = {}
    for individual in (*parents, *children):
        niches.setdefault(individual.label if per_class else None, []).append(individual)
    survivors: Population = []
    # The smallest niche goes first, so that the places that it cannot fill pass to the others.
    for done, niche in enumerate(sorted(niches.values(), key=len)):
        places = (len(parents) - len(survivors)) // (len(niches) - done)
        survivors += tools.selNSGA2(niche, max(1, places))
    return survivors


def best_of_each_island(parents: Population, children: Population) -> Population:
    """A child replaces only the parent that it was cloned from, and only if it is at least as fit.

    This is deterministic crowding (Mahfoud 1992): one early success cannot take over the population.
    """
    best = {parent.island: parent for parent in parents}
    for child in children:
        if child.fitness.wvalues >= best[child.island].fitness.wvalues:
            best[child.island] = child
    return list(best.values())
