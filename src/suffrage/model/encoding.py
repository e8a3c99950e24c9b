"""Turning a table into the matrix that a model was trained on."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import (
    Array,
    Column,
    as_frame,
    category_positions,
    encode,
    has_names,
    is_numbered,
    match_unnamed,
)
from suffrage.data.readers.numbers import EXACT
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, listed


def _matched(X: Any, labels: list[str], names: list[str], named: bool, owner: str) -> dict[str, str]:
    """Find the label, as `as_frame` spells it, of each of the model's columns that X has."""
    if named and has_names(X):
        return match_names(names, labels)
    if len(labels) != len(names):
        raise UserError(f"X has {len(labels)} features, but {owner} is expecting {len(names)} features as input")
    if is_numbered(X):
        found = {name: label for label in labels for name in (label, label.removeprefix("x")) if name in names}
        if len(found) < len(names):
            raise UserError(
                f"the table's columns are numbered {listed(X.columns, 5)}, but {owner} was fitted on "
                f"{listed(names, 5)}; label them alike, or pass X.to_numpy() to match them by position"
            )
        return found
    return match_unnamed(names, labels) if has_names(X) else dict(zip(names, labels, strict=True))


def _plain_row(X: Any, columns: tuple[Column, ...], needed: list[int]) -> Array | None:
    """Encode a single row of plain numbers and texts cell by cell, since pandas' steps would take ten times as long."""
    if isinstance(X, pd.DataFrame):
        cells = dict(zip(X.columns.tolist(), X.to_numpy(dtype=object)[0], strict=True))
    else:
        cells = dict(zip((column.name for column in columns), X[0].tolist(), strict=True))
    row = np.full((1, len(columns)), np.nan)
    for at in needed:
        column, cell = columns[at], cells[columns[at].name]
        if type(cell) is float and math.isnan(cell):
            continue
        if column.nominal and type(cell) in (str, int, bool):
            row[0, at] = category_positions([str(cell)], column)[0]
        elif column.kind == "numeric" and type(cell) in (float, int) and abs(cell) < EXACT:
            row[0, at] = cell
        else:
            return None
    return row


def _has_own_names(X: Any, names: list[str]) -> bool:
    """Say whether X is a DataFrame that has each of these names as it stands, and no name twice."""
    labels = X.columns.tolist() if isinstance(X, pd.DataFrame) else [None]
    return set(map(type, labels)) == {str} and len(own := set(labels)) == len(labels) and own.issuperset(names)


def encode_like(
    X: Any, columns: tuple[Column, ...], named: bool, owner: str, used: Collection[int] | None = None
) -> Array:
    """Encode X as training's rows were. Columns match by name or number, and those of an array by position.

    Only the columns at the `used` positions are needed and read, and the others are left as gaps.
    """
    names = [column.name for column in columns]
    needed = list(range(len(columns)) if used is None else used)
    has_own_names = named and _has_own_names(X, [names[at] for at in needed])
    is_array_row = type(X) is np.ndarray and X.shape == (1, len(columns)) and X.dtype.kind in "fiuO"
    if (is_array_row or (has_own_names and len(X) == 1)) and (row := _plain_row(X, columns, needed)) is not None:
        return row
    frame = X if has_own_names else as_frame(X)
    if not has_own_names:
        found = _matched(X, list(frame.columns), names, named, owner)
        if absent := [names[at] for at in needed if names[at] not in found]:
            raise UserError(f"the table lacks columns that the model was fitted on: {listed(absent)}")
        frame = frame.rename(columns={theirs: ours for ours, theirs in found.items()})
    if len(needed) == len(columns):
        return encode(frame, columns)
    matrix = np.full((len(frame), len(columns)), np.nan, order="F")
    matrix[:, needed] = encode(frame, tuple(columns[at] for at in needed))
    return matrix
