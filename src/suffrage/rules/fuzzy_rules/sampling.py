"""The rows that the search works on."""

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.estimator.training import Training
from suffrage.rules.fuzzy_rules.points import MANY_CLASSES, Aim, Regression
from suffrage.rules.fuzzy_rules.required import NONE_REQUIRED, Required

MOST_ROWS = 50_000


def distinct_rows(
    training: Training,
    weights: Array,
    rng: np.random.Generator,
    aim: Aim = MANY_CLASSES,
    required: Required = NONE_REQUIRED,
) -> tuple[Array, Regression]:
    """Equal rows as one heavier row, in an order of their own. Of a long table, a sample that keeps rare classes."""
    rows = np.flatnonzero(weights)
    if len(rows) > MOST_ROWS:
        totals = np.bincount(training.y[rows], minlength=training.n_classes)
        chances = np.minimum(1, MOST_ROWS / np.count_nonzero(totals) / np.maximum(totals, 1))
        rows = rows[rng.random(len(rows)) < chances[training.y[rows]]]
        evidence = len(rows) * min(1.0, weights.mean())
        weights = weights / chances[training.y]
        weights *= evidence / weights[rows].sum()
    matrix, y = training.matrix[rows], training.y[rows]
    mixers = pd.util.hash_array(np.arange(1, matrix.shape[1] + 1))
    hashes = pd.util.hash_array(matrix.ravel()).reshape(matrix.shape) @ mixers
    _, firsts, owners = np.unique(hashes + y.astype(np.uint64), return_index=True, return_inverse=True)
    merged = np.bincount(owners, weights[rows]).astype(np.float32)
    matrix = np.asfortranarray(matrix[firsts])
    return matrix, Regression(y[firsts], merged, training.n_classes, aim, required.offsets(matrix, training.n_classes))
