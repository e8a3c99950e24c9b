"""How much evidence weighted rows hold. A weight says how much a row matters, and seldom that it is many rows.

The searches price a condition in nats, as if each unit of weight were an independent row. So the weights are scaled
here until the heavy rows count for about one row each, and a pattern must hold on as many rows as without weights.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.weighing import are_independent, may_be_counts
from suffrage.estimator.training import Training, class_weights
from suffrage.fitness.tuning import SHARED

CELLS_AT_ONCE = 30_000  # Fewer would cost more calls, and more would not stay in the cache.


def weighed_by_evidence(training: Training, class_factors: Array | float = 1.0) -> Training:
    """Fold `class_weight`, and any further `class_factors`, into row weights that are in units of evidence."""
    n = training.n_originals
    y, weights = training.y[:n], training.row_weights[:n].copy()
    factors, copies = class_weights(training) * class_factors, _copies(training)
    typical, sizes = np.ones(training.n_classes), np.bincount(y, weights, training.n_classes)
    for label in np.unique(y) if copies is not None else ():
        rows = np.flatnonzero(y == label)
        owners = pd.factorize(copies[rows])[0]  # type: ignore[index]
        totals = np.bincount(owners, weights[rows])
        capped = _capped(totals)
        weights[rows] *= (capped / totals)[owners]
        # Chance patterns come from the heavy rows, so this mean gives them the most say.
        typical[label], sizes[label] = (capped**3).sum() / (capped**2).sum(), len(totals)
    is_large = (sizes >= SHARED.fewest_weighty_rows) & (factors > 0)
    deciding = is_large if is_large.sum() > 1 else (sizes > 0) & (factors > 0)
    # Noise is fitted where the classes weigh about the same, so each has an equal say, however rare it is.
    unit = np.sqrt(np.mean((typical * factors)[deciding] ** 2)) if deciding.any() else 1.0
    scaled = np.tile(weights * factors[y] / unit, training.n_variants)
    return replace(training, row_weights=scaled, class_weight=None, merged_from=None)


def _capped(weights: Array) -> Array:
    """Lower the very heaviest weights, so that no few rows can pay for a rule, and keep the total."""
    ordered = np.sort(weights)[::-1]
    heaviest = max(
        int(np.searchsorted(np.cumsum(ordered), SHARED.heaviest_share * weights.sum())), SHARED.fewest_weighty_rows // 2
    )
    capped = np.minimum(weights, ordered[min(heaviest, len(weights) // 2)])
    return np.asarray(capped * (weights.sum() / capped.sum()))


def row_hashes(matrix: Array) -> Array:
    """Give each row a number that only its copies share."""
    hashes, width = np.zeros(len(matrix), dtype=np.uint64), 1 + CELLS_AT_ONCE // max(1, len(matrix))
    for first in range(0, matrix.shape[1], width):
        block = matrix.T[first : first + width]
        for own in pd.util.hash_array(block.ravel()).reshape(block.shape):
            hashes = hashes * np.uint64(1_000_003) + own
    return hashes


def _copies(training: Training) -> Array | None:
    """Number the rows so that only copies of one row share a number. Return None if weights count independent rows."""
    n = training.n_originals
    matrix, y, weights = training.matrix[:n, : training.n_inputs], training.y[:n], training.row_weights[:n]
    hashes = row_hashes(matrix)
    if (weights == 1).all() and np.diff(np.sort(hashes)).all():
        return None
    table, patterns = pd.DataFrame(matrix, copy=False), pd.factorize(hashes)[0]
    cases = pd.factorize(patterns * training.n_classes + y)[0]
    given = (training.merged_from or training).y[:n]  # an alarm may merge its classes
    if may_be_counts(patterns, given, weights):
        return None if are_independent(table, patterns, given, weights) else np.asarray(cases)
    # Many tables have some duplicates. Only a class in which most rows are repeated was weighted that way.
    # A class that is one or two rows over and over, such as all gaps, is a pattern in its own right.
    labels = y[np.unique(cases, return_index=True)[1]]
    n_repeated = np.bincount(labels, np.bincount(cases) > 1)
    is_oversampled = (n_repeated > np.bincount(labels) / 2) & (n_repeated > 2)
    if is_oversampled.any() and not are_independent(table, patterns, y, np.ones(n)):
        return np.asarray(cases)
    return None if (weights == 1).all() else np.arange(n)
