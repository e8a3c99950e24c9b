"""Choosing the parents. None of these changes the population."""

from collections.abc import Callable

import numpy as np

from suffrage.constraints import whole
from suffrage.data.columns import Array
from suffrage.fitness.coverage import cast_votes
from suffrage.fitness.rule_scores import confusion_counts
from suffrage.operators.individuals import Population, RuleSpace, fitness_of, labels_of


def _wheel(population: Population) -> Array:
    """Fitness as the widths of a roulette's slots: shifted if any is negative, and nothing for NaN."""
    fitness = np.array(fitness_of(population))
    finite = np.isfinite(fitness)
    return np.where(finite, fitness - fitness[finite].min(initial=0), 0.0)


def universal_suffrage(
    population: Population, k: int, *, space: RuleSpace, rng: np.random.Generator, min_lift: float = 2.0
) -> Population:
    """Draw k examples. Each votes by roulette for a rule of its class that covers it, or seeds a new one.

    Giordana and Neri (1995), as Santos (2008) lists it. To stand, a rule must cover `min_lift` times as
    large a share of its own class as of the others. Otherwise the rule with no condition, which every voter
    can vote for, drives out rules that are as fit, such as the two halves of XOR. 0 lets every rule stand.
    """
    rows = space.rows
    voters = rng.integers(len(rows.y), size=k)
    votes = np.empty(k, dtype=np.int64)
    covers, labels = space.cover(population), labels_of(population)
    tp, fp, fn, tn = confusion_counts(rows.count(covers), labels, rows.totals)
    covers[tp * (fp + tn) < min_lift * fp * (tp + fn)] = 0
    cast_votes(covers, labels, _wheel(population), rows.slots[voters], rows.y[voters], rng.random(k), votes)
    return [
        population[vote] if vote >= 0 else space.seed(voter, rng)
        for voter, vote in zip(voters.tolist(), votes.tolist(), strict=True)
    ]


def tournament(population: Population, k: int, *, rng: np.random.Generator, size: int = 3) -> Population:
    """Each parent is the best of `size` individuals drawn at random."""
    whole(1).check("a tournament's size", size)
    entrants = rng.integers(len(population), size=(k, size))
    winners = entrants[np.arange(k), np.nan_to_num(fitness_of(population), nan=-np.inf)[entrants].argmax(axis=1)]
    return [population[winner] for winner in winners]


def everyone(population: Population, k: int, *, rng: np.random.Generator) -> Population:
    """Each individual in turn, in a random order. It leaves all selection to survival."""
    return [population[i] for i in np.resize(rng.permutation(len(population)), k)]


def roulette(population: Population, k: int, *, rng: np.random.Generator) -> Population:
    """Each parent is drawn with a chance in proportion to fitness, or evenly if all of it is zero."""
    wheel = _wheel(population)
    return [population[i] for i in rng.choice(len(wheel), k, p=wheel / wheel.sum() if wheel.any() else None)]


def select_as_if(population: Population, k: int, fitness: Array, select: Callable[..., Population]) -> Population:
    """Let `select` see another `fitness`, and then put the real one back."""
    real = [individual.fitness.values for individual in population]
    for individual, value in zip(population, fitness.tolist(), strict=True):
        individual.fitness.values = (value,)
    try:
        return select(population, k)
    finally:
        for individual, values in zip(population, real, strict=True):
            individual.fitness.values = values


def select_on_positive_fitness(population: Population, k: int, *, select: Callable[..., Population]) -> Population:
    """DEAP's wheels go wrong if any fitness is negative or all is zero, so they then see it shifted."""
    fitness = np.array(fitness_of(population))
    if (fitness.min() >= 0 and fitness.any()) or len(population[0].fitness.weights) > 1:
        return select(population, k)
    return select_as_if(population, k, fitness - fitness.min() + (np.ptp(fitness) or 1) / len(fitness), select)
