"""The columns that say what a row stands for: its weight, and the group that it belongs to."""

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, as_text
from suffrage.data.conversion import with_types
from suffrage.data.identifiers import stems_of
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError

PREFIX = "prefix of "  # begins the name of groups that are the shared starts of a column's identifiers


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
    return weights


def read_groups(cells: pd.Series) -> Array:
    if cells.isna().any():
        raise UserError(f"line {cells.index[cells.isna()][0]} has no value in the group column {cells.name!r}")
    return np.asarray(as_text(cells))


def column_called(name: str, table: pd.DataFrame) -> str | None:
    """Find the table's own spelling of a column's name, or None if it lacks that column."""
    names = [own for own in table.columns if isinstance(own, str)]
    return match_names([name], names).get(name) if name else None


def weights_in(table: pd.DataFrame, name: str, conventions: Conventions | None, notes: list[str]) -> Array | None:
    """Read new rows' weights from the column that training's were in, if they have it."""
    own = column_called(name, table)
    return None if own is None else read_weights(table[[own]], conventions, notes)


def groups_in(table: pd.DataFrame, name: str) -> Array | None:
    """Number new rows by their group, if they have training's column for it. A row with no value is on its own."""
    cells: pd.Series | None = None
    if own := column_called(name, table):
        cells = table[own]
    elif name.startswith(PREFIX) and (own := column_called(name.removeprefix(PREFIX), table)):
        cells = stems_of(table[own])
    if cells is None:
        return None
    numbers = pd.factorize(cells)[0]
    return np.where(numbers < 0, len(numbers) + np.arange(len(numbers)), numbers)
