"""Who makes up the next generation."""

from heapq import nlargest
from operator import attrgetter
from typing import Any

import numpy as np
from deap import tools

from suffrage.constraints import SHARE, whole
from suffrage.errors import UserError
from suffrage.operators.individuals import Population

_merit = attrgetter("fitness.wvalues")


def _niches(individuals: Population, by_class: bool) -> list[Population]:
    if not by_class:
        return [individuals]
    niches: dict[Any, Population] = {}
    for individual in individuals:
        niches.setdefault(individual.label, []).append(individual)
    return list(niches.values())


def elitism(
    parents: Population,
    children: Population,
    *,
    rng: np.random.Generator,
    elites: int = 1,
    generation_gap: float = 1.0,
    class_elites: bool = False,
) -> Population:
    """Keep the `elites` fittest, or as many of each class, and let children replace `generation_gap` of the rest.

    Where the fitness has several objectives there is no one fittest, and NSGA-II chooses instead.
    """
    whole(0).check("elites", elites)
    SHARE.check("generation_gap", generation_gap)
    if class_elites and not hasattr(parents[0], "label"):
        raise UserError("class_elites is for single rules, each of which has a class; leave it out")
    if len(parents[0].fitness.weights) > 1:
        if elites != 1:
            raise UserError("elites has no effect with several objectives, where NSGA-II chooses; leave it out")
        return nsga2(parents, children, per_class=class_elites)
    niches = _niches([*parents, *children], class_elites)
    each = min(elites, max(1, len(parents) // len(niches)))
    best = [individual for niche in niches for individual in nlargest(each, niche, key=_merit)]
    elite = set(map(id, best))
    places = max(0, len(parents) - len(best))
    young = [child for child in children if id(child) not in elite][: round(generation_gap * places)]
    old = [parent for parent in parents if id(parent) not in elite]
    return [*best, *young, *(old[i] for i in rng.permutation(len(old))[: places - len(young)])]


def nsga2(parents: Population, children: Population, *, per_class: bool = False) -> Population:
    """Deb's survival by Pareto rank and crowding. With `per_class`, each class has an equal share of the places."""
    niches = _niches([*parents, *children], per_class)
    survivors: Population = []
    # The smallest niche goes first, so that the places that it cannot fill pass to the others.
    for done, niche in enumerate(sorted(niches, key=len)):
        places = (len(parents) - len(survivors)) // (len(niches) - done)
        survivors += tools.selNSGA2(niche, max(1, places))
    return survivors


def truncation(parents: Population, children: Population) -> Population:
    """Keep the fittest of the parents and children together. A child wins a tie."""
    return nlargest(len(parents), [*children, *parents], key=_merit)


def crowding(parents: Population, children: Population) -> Population:
    """Let a child replace the parent that it was cloned from, or the worst if it has none, if it is at least as fit.

    This is deterministic crowding (Mahfoud 1992): one early success cannot take over the population.
    """
    survivors = list(parents)
    for child in children:
        place = child.parent
        if place is None:
            place = min(range(len(survivors)), key=lambda position: _merit(survivors[position]))
        if _merit(child) >= _merit(survivors[place]):
            survivors[place] = child
    return survivors
