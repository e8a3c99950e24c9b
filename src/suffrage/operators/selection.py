"""Choosing the parents. None of these changes the population."""

from collections.abc import Callable
from typing import Any

import numpy as np

from suffrage.constraints import whole
from suffrage.data.columns import Array
from suffrage.fitness.compiled import kernel
from suffrage.fitness.coverage import cast_votes
from suffrage.fitness.draws import below, new_rng_state
from suffrage.operators.individuals import MIN_LIFT, Fitness, Population, RuleSpace, fitness_of, has_lift, labels_of


def _wheel(population: Population) -> Array:
    """Fitness as the widths of a roulette's slots: shifted if any is negative, and nothing for NaN."""
    fitness = np.array(fitness_of(population))
    finite = np.isfinite(fitness)
    return np.where(finite, fitness - fitness[finite].min(initial=0), 0.0)


def universal_suffrage(
    population: Population, k: int, *, space: RuleSpace, rng: np.random.Generator, min_lift: float = MIN_LIFT
) -> Population:
    """Draw k examples. Each votes by roulette for a rule of its class that covers it, or seeds a new one.

    Giordana and Neri (1995), as Santos (2008) lists it. To stand, a rule must cover `min_lift` times as
    large a share of its own class as of the others. 0 lets every rule stand.
    """
    rows = space.rows
    voters = rng.integers(len(rows.y), size=k)
    votes = np.empty(k, dtype=np.int64)
    covers, labels = space.cover(population), labels_of(population)
    covers[~has_lift(covers, labels, rows, min_lift)] = 0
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


@kernel
def _lexicase_winners(right: Array, order: Array, left: Array, winners: Array, rng_state: Array) -> None:
    """Fill `winners`. `right` is by individual and row, and no two individuals in it are alike."""
    for parent in range(len(winners)):
        for one in range(len(right)):
            left[one] = one
        n_left, step = len(right), 0
        while n_left > 1:
            # The rows are shuffled only as far as they are needed.
            drawn = step + below(rng_state, len(order) - step)
            order[step], order[drawn] = order[drawn], order[step]
            n_right = 0
            for place in range(n_left):
                if right[left[place], order[step]]:
                    left[n_right] = left[place]
                    n_right += 1
            n_left = n_right or n_left
            step += 1
        winners[parent] = left[0]


def lexicase(population: Population, k: int, *, space: Any, rng: np.random.Generator) -> Population:
    """Spector's (2012) selection: take the rows in a random order, and keep those who are right on each, if any is.

    Single rules compete only with those of their class, or one clean rule would beat the rules of every other class.
    """
    if not hasattr(population[0], "label"):
        return _lexicase_among(population, k, space, rng)
    labels = labels_of(population)
    rows = np.isin(np.arange(len(space.rows.totals)), labels) * np.maximum(space.rows.totals, 1)
    parents: Population = []
    for label, places in enumerate(rng.multinomial(k, rows / rows.sum())):
        if places:
            parents += _lexicase_among([rule for rule in population if rule.label == label], places, space, rng)
    return [parents[position] for position in rng.permutation(k)]


def _lexicase_among(population: Population, k: int, space: Any, rng: np.random.Generator) -> Population:
    right = space.right(population)
    alike: dict[bytes, list[int]] = {}
    for position, packed in enumerate(np.packbits(right, axis=1)):
        alike.setdefault(packed.tobytes(), []).append(position)
    teams = list(alike.values())
    distinct = np.ascontiguousarray(right[[team[0] for team in teams]])
    winners, left = np.empty(k, dtype=np.int64), np.empty(len(teams), dtype=np.int64)
    _lexicase_winners(distinct, np.arange(right.shape[1]), left, winners, new_rng_state(rng))
    return [population[teams[winner][rng.integers(len(teams[winner]))]] for winner in winners]


def select_as_if(population: Population, k: int, fitness: Array, select: Callable[..., Population]) -> Population:
    """Let `select` see one other `fitness`, to be maximised, and then put the real one back."""
    real = [individual.fitness for individual in population]
    for individual, value in zip(population, fitness.tolist(), strict=True):
        individual.fitness = Fitness((value,))
    try:
        return select(population, k)
    finally:
        for individual, own in zip(population, real, strict=True):
            individual.fitness = own


def select_on_positive_fitness(
    population: Population, k: int, *, select: Callable[..., Population], is_wheel: bool
) -> Population:
    """DEAP's wheels take the first objective for a width. Unless it is one, they see it turned and shifted.

    Any other selection is left to see several objectives as they are.
    """
    fitness, weights = np.array(fitness_of(population)), population[0].fitness.weights
    is_width = weights[0] > 0 and fitness.min() >= 0 and fitness.any()
    if is_width or (len(weights) > 1 and not is_wheel):
        return select(population, k)
    return select_as_if(population, k, fitness - fitness.min() + (np.ptp(fitness) or 1) / len(fitness), select)
