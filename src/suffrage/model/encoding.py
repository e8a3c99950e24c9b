"""Turning a table into the matrix that a model was trained on."""

from collections.abc import Collection
from typing import Any

import numpy as np

from suffrage.data.columns import Array, Column, as_frame, encode, has_names
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, listed


def encode_like(
    X: Any, columns: tuple[Column, ...], named: bool, owner: str, used: Collection[int] | None = None
) -> Array:
    """X as training encoded it. Columns match by name where both have names, and else by position.

    Only the columns at the `used` positions are needed and read, and the others are left as gaps.
    """
    frame = as_frame(X)
    names = [column.name for column in columns]
    needed = list(range(len(columns)) if used is None else used)
    if named and has_names(X):
        found = match_names(names, frame.columns)
        if absent := [names[at] for at in needed if names[at] not in found]:
            raise UserError(f"the table lacks columns that the model was fitted on: {listed(absent)}")
        frame = frame.rename(columns={theirs: ours for ours, theirs in found.items()})
    elif frame.shape[1] == len(names):
        frame = frame.set_axis(names, axis=1)
    else:
        raise UserError(f"X has {frame.shape[1]} features, but {owner} is expecting {len(names)} features as input")
    if len(needed) == len(columns):
        return encode(frame, columns)
    matrix = np.full((len(frame), len(columns)), np.nan, order="F")
    matrix[:, needed] = encode(frame, tuple(columns[at] for at in needed))
    return matrix
