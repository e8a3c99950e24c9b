"""Row weights for the searches that count rows in bitsets, where a row cannot weigh more than another."""

import math
from dataclasses import replace

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.evidence import row_hashes, weighed_by_evidence
from suffrage.estimator.training import Training
from suffrage.model.purpose import ACCURACY

# Weights are scaled down if they add up to more than both of these.
MOST_ROWS, MOST_TIMES_LONGER = 100_000, 4


def weighted_by_cost(training: Training) -> Training:
    """Make a positive row weigh as much as a miss, since crisp rules have no probability to cut."""
    purpose = training.purpose
    if not purpose.positive or purpose.recall is not None:
        return weighed_by_evidence(training)
    cost = purpose.cost
    if purpose.share is not None:  # The classes count alike to flag half of the rows, and the positives less for fewer.
        rate = np.average(training.is_positive, weights=training.row_weights)
        cost = (1 - rate) / rate * math.sqrt(purpose.share / (1 - purpose.share))
    factors = np.where(np.isin(np.arange(training.n_classes), purpose.positive), cost or 1.0, 1.0)
    return replace(weighed_by_evidence(training, factors), purpose=ACCURACY)


def with_repeated_rows(training: Training) -> Training:
    """Repeat rows in proportion to their weights, in an order that does not depend on the table's.

    What the rows of a class have in common stays as their weight.
    """
    n = training.n_originals
    y, hashes = training.y[:n], row_hashes(training.matrix[:n])
    order = np.lexsort((hashes, y if training.focus is None else y == training.focus))
    firsts = np.flatnonzero(np.append(True, (np.diff(hashes[order]) != 0) | (np.diff(y[order]) != 0)))
    rows, weights = order[firsts], np.add.reduceat(training.row_weights[order], firsts)
    most_rows = max(MOST_ROWS, MOST_TIMES_LONGER * n)
    weights *= min(1, most_rows / weights.sum())
    sides = training.is_positive[rows] if training.positive else y[rows]
    times, units = np.ones(len(rows), dtype=int), np.zeros(len(rows))
    for side in np.unique(sides[weights > 0]):
        own = sides == side
        units[own] = _unit(weights[own])
        # Rounding the running total hands each row's remainder on to the next.
        times[own] = np.diff(np.floor(np.cumsum(weights[own] / units[own]) + 0.500001), prepend=0)
    repeated = training.subset(np.repeat(rows, times))
    return replace(repeated, row_weights=np.tile(np.repeat(units, times), training.n_variants))


def _unit(weights: Array) -> float:
    """Choose the weight of one repeat: the lightest row's if the others are multiples of it, or else a finer one."""
    fine, lightest = min(1.0, weights.mean() / MOST_TIMES_LONGER), weights.min()
    is_exact = lightest >= fine and np.allclose(weights / lightest, np.round(weights / lightest), rtol=0, atol=1e-6)
    return float(f"{lightest if is_exact else fine:.12g}")
