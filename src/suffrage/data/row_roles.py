"""The columns that say what a row stands for: its weight, and the group that it belongs to."""

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, as_text
from suffrage.data.conversion import with_types
from suffrage.data.readers.cells import Conventions
from suffrage.errors import UserError


def read_weights(column: pd.DataFrame, conventions: Conventions | None, notes: list[str]) -> Array:
    ((name, cells),) = with_types(column, [], conventions, notes)[0].items()
    numbers = cells if cells.dtype.kind in "biuf" else pd.to_numeric(as_text(cells), errors="coerce")
    weights: Array = numbers.to_numpy(dtype=float, na_value=np.nan)
    if (is_bad := ~np.isfinite(weights) | (weights < 0)).any():
        raise UserError(f"line {cells.index[is_bad][0]} needs a number from 0 in the weight column {name!r}")
    if not weights.any():
        raise UserError(f"every row has 0 in the weight column {name!r}")
    if n_zeros := int((weights == 0).sum()):
        notes.append(f"left out {n_zeros} of {len(weights)} rows, which have weight 0")
    notes.append(f"column {name!r} weighs the rows in training; held-out figures count each row once")
    return weights


def read_groups(cells: pd.Series) -> Array:
    if cells.isna().any():
        raise UserError(f"line {cells.index[cells.isna()][0]} has no value in the group column {cells.name!r}")
    return np.asarray(as_text(cells))
