"""How much each new row counts, by the columns of weights and groups that training had."""

from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import as_frame
from suffrage.data.readers.cells import Conventions
from suffrage.data.row_roles import groups_in, weights_in
from suffrage.data.weighing import Weighing, checked_weights, is_table_of_counts
from suffrage.errors import UserError
from suffrage.model.data import ModelData


def weighing_of(
    model: ModelData, X: Any, n_rows: int, weights: Any = None, groups: Any = None, y: Any = None
) -> Weighing:
    """Settle how new rows count. Weights and groups that are not given come from the columns that training's were in.

    Whole weights are counts if training's were. If it had none, the rows and their labels y must tell.
    """
    if isinstance(X, pd.DataFrame):
        weights = weights_in(X, model.weight_column, Conventions(), []) if weights is None else weights
        groups = groups_in(X, model.group_column) if groups is None else groups
    if weights is None:
        return Weighing.of(n_rows, None, groups)
    weights, are_counts = checked_weights(weights, n_rows), model.weights_are_counts
    if are_counts is None and y is not None and len(table := as_frame(X)) == n_rows:
        are_counts = is_table_of_counts(table, np.ravel(y), weights)
    return Weighing.of(n_rows, weights, groups, are_counts=bool(are_counts) and not (weights % 1).any())


def weighing_for_drift(model: ModelData, table: Any, n_rows: int, conventions: Conventions | None = None) -> Weighing:
    """Weigh rows that are being predicted. No prediction needs a weight, so a column with bad ones is passed over."""
    if not isinstance(table, pd.DataFrame):
        return Weighing.of(n_rows)
    try:
        weights = weights_in(table, model.weight_column, conventions or Conventions(), [])
    except UserError:
        weights = None
    return weighing_of(model, None, n_rows, weights, groups_in(table, model.group_column))
