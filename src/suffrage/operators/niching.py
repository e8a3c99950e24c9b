"""Keeping rules for different parts of the data alive side by side."""

from collections.abc import Callable, Iterator

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import count_both
from suffrage.fitness.compiled import kernel
from suffrage.operators.individuals import Population, RuleSpace, fitness_of, has_lift, labels_of
from suffrage.operators.selection import select_as_if


def same_class_pairs(parents: Population) -> Iterator[tuple[int, int]]:
    """Pair each rule with the next that predicts its class."""
    waiting: dict[int, int] = {}
    for position, rule in enumerate(parents):
        if rule.label in waiting:
            yield waiting.pop(rule.label), position
        else:
            waiting[rule.label] = position


@kernel
def _crowding(covers: Array, labels: Array, radius: float, crowds: Array) -> None:
    """Add to `crowds` each rule's similarity to every other of its class, by the rows that both cover."""
    words = covers.shape[1]
    for one in range(len(covers)):
        own = count_both(covers[one], covers[one], 0, words)
        for other in range(one):
            if labels[one] == labels[other]:
                both = count_both(covers[one], covers[other], 0, words)
                either = own + count_both(covers[other], covers[other], 0, words) - both
                similarity = max(0.0, 1 - (1 - both / either if either else 0.0) / radius)
                crowds[one] += similarity
                crowds[other] += similarity


def shared_fitness(population: Population, *, space: RuleSpace, radius: float) -> Array:
    """Fitness over the sum of similarities: 1 for rules that cover the same rows, 0 past `radius` by Jaccard."""
    crowds, fitness = np.ones(len(population)), np.array(fitness_of(population))
    _crowding(space.cover(population), labels_of(population), float(radius), crowds)
    return np.asarray((fitness - fitness.min(initial=0)) / crowds)


def select_by_sharing(
    population: Population, k: int, *, select: Callable[..., Population], space: RuleSpace, radius: float
) -> Population:
    """Goldberg and Richardson's fitness sharing: `select` sees shared fitness, and everything else the raw."""
    return select_as_if(population, k, shared_fitness(population, space=space, radius=radius), select)


def cogin(parents: Population, children: Population, *, space: RuleSpace) -> Population:
    """Greene and Smith's survival: down the ranking, a rule lives only if it takes an example that none above took."""
    ranked = sorted((*parents, *children), key=lambda rule: rule.fitness.wvalues, reverse=True)
    left, starts, survivors = space.rows.everyone.copy(), space.rows.starts, []
    covers = space.cover(ranked)
    covers[~has_lift(covers, labels_of(ranked), space.rows)] = 0
    for rule, cover in zip(ranked, covers, strict=True):
        own = slice(starts[rule.label], starts[rule.label + 1])
        if (cover[own] & left[own]).any():
            left[own] &= ~cover[own]
            survivors.append(rule)
    return survivors or ranked[:1]
