"""Row weights for the searches that count rows in bitsets, where a row cannot weigh more than another."""

from dataclasses import replace

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.estimator.training import Training
from suffrage.model.purpose import ACCURACY

# Weights are scaled down if they add up to more than both of these.
MOST_ROWS, MOST_TIMES_LONGER = 100_000, 4


def weighted_by_cost(training: Training) -> Training:
    """Make a positive row weigh as much as a miss, since crisp rules have no probability to cut."""
    purpose, is_positive = training.purpose, training.is_positive
    if not purpose.positive or purpose.recall is not None:
        return training
    cost = purpose.cost or ((purpose.share or 0) / np.average(is_positive, weights=training.row_weights)) ** 2
    weights = training.row_weights * np.where(is_positive, max(cost, 1.0), max(1 / cost, 1.0))
    return replace(training, purpose=ACCURACY, row_weights=weights)


def with_repeated_rows(training: Training) -> Training:
    """Each row as often as its weight says, in an order that does not depend on the table's.

    A class whose rows weigh under 1 on average keeps its number of rows, and that average as their weight.
    """
    n = training.n_originals
    y, weights = training.y[:n], training.row_weights[:n]
    weights = weights * min(1, max(MOST_ROWS, MOST_TIMES_LONGER * n) / weights.sum())
    sides = np.isin(y, training.positive).astype(int) if training.positive else y
    units = np.minimum(1, np.bincount(sides, weights) / np.maximum(np.bincount(sides), 1))[sides]
    order = np.lexsort((_row_hashes(training.matrix[:n]), y))
    # Rounding the running total hands each row's remainder on to the next.
    times = np.diff(np.floor(np.cumsum((weights / units)[order]) + 0.5), prepend=0).astype(int)
    originals = np.repeat(order, times)
    repeated, left = training.subset(originals), np.tile(units[originals], training.n_variants)
    unmerged = repeated.merged_from and replace(repeated.merged_from, row_weights=left)
    return replace(repeated, row_weights=left, merged_from=unmerged)


def _row_hashes(matrix: Array) -> Array:
    hashes = np.zeros(len(matrix), dtype=np.uint64)
    for values in matrix.T:
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(values)
    return hashes
