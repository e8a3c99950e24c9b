"""The rows that the search works on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.estimator.training import Training
from suffrage.rules.points.regression import MANY_CLASSES, Penalties, Regression
from suffrage.rules.points.required import NONE_REQUIRED, Required
from suffrage.rules.points.tuning import POINTS


def distinct_rows(
    training: Training,
    weights: Array,
    rng: np.random.Generator,
    penalties: Penalties = MANY_CLASSES,
    required: Required = NONE_REQUIRED,
) -> tuple[Array, Regression]:
    """Equal rows as one heavier row, in an order of their own. Of a long table, a sample that keeps rare classes."""
    rows = np.flatnonzero(weights)
    if len(rows) > POINTS.most_rows:
        totals = np.bincount(training.y[rows], minlength=training.n_classes)
        chances = np.minimum(1, POINTS.most_rows / np.count_nonzero(totals) / np.maximum(totals, 1))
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
    return matrix, Regression(
        y[firsts], merged, training.n_classes, penalties, required.offsets(matrix, training.n_classes)
    )


@dataclass(frozen=True)
class View:
    """How a scorecard is shown: with points for the class `label`, centred by the searched rows' `row_shares`.

    `sample` has the first of those rows, which are in a random order.
    """

    label: int
    row_shares: Array
    sample: Array

    @classmethod
    def of(cls, training: Training, matrix: Array, regression: Regression) -> "View":
        """Undo the search's weights of the classes."""
        totals = np.bincount(training.y, training.row_weights, training.n_classes)
        searched = np.bincount(regression.y, regression.weights, training.n_classes)
        row_shares = regression.weights * (totals / np.maximum(searched, 1e-9))[regression.y]
        return cls(
            training.focus or 0, (row_shares / row_shares.sum()).astype(np.float32), matrix[: POINTS.centring_rows]
        )
