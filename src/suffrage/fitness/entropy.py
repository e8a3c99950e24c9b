"""Entropy, the best single cut by entropy, and the test of whether a cut is worth making."""

import math

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.arithmetic import log, logs
from suffrage.fitness.compiled import helper, kernel


def _times_log(weights: Array) -> Array:
    return np.asarray(weights * logs(np.where(weights == 0, 1, weights)))


def total_entropy(weights: Array) -> Array:
    """Entropy in nats times total weight, over the last axis, which holds the classes."""
    return np.asarray(_times_log(weights.sum(axis=-1)) - _times_log(weights).sum(axis=-1))


def passes_mdl(parent: Array, children: Array) -> bool:
    """Fayyad and Irani's test: does a split save more than it takes to describe?"""

    def describing(weights: Array) -> float:
        return float(np.count_nonzero(weights) * total_entropy(weights) / max(weights.sum(), 1e-12))

    classes = int(np.count_nonzero(parent))
    cost = math.log(max(parent.sum() - 1, 1)) + math.log(3**classes - 2)
    cost += sum(describing(child) for child in children) - describing(parent)
    return bool(total_entropy(parent) - total_entropy(children).sum() > cost)


def best_cut(values: Array, y: Array, weights: Array, n_classes: int, least: float) -> tuple[int, float]:
    """For sorted `values`: how many rows go below the best cut, and the entropy that it saves.

    Each side must weigh at least `least`. The count is 0 if no cut helps.
    """
    return _best_cut(values, y, weights, float(least), np.zeros(n_classes), np.bincount(y, weights, n_classes))


@helper
def _total_entropy(weights: Array) -> float:
    total, spread = 0.0, 0.0
    for weight in weights:
        if weight > 1e-9:
            total += weight
            spread -= weight * log(weight)
    return spread + total * log(total) if total > 0 else 0.0


@kernel
def _best_cut(values: Array, y: Array, weights: Array, least: float, below: Array, above: Array) -> tuple[int, float]:
    before, total, passed = _total_entropy(above), above.sum(), 0.0
    best, best_saving = 0, 1e-9
    for row in range(len(values) - 1):
        below[y[row]] += weights[row]
        above[y[row]] -= weights[row]
        passed += weights[row]
        if values[row] < values[row + 1] and least <= passed <= total - least:
            saving = before - _total_entropy(below) - _total_entropy(above)
            if saving > best_saving:
                best, best_saving = row + 1, saving
    return best, best_saving
