"""Turning a table into the matrix that a model was trained on."""

from collections.abc import Collection
from typing import Any

import numpy as np

from suffrage.data.columns import Array, Column, as_frame, encode, has_names, is_numbered, match_unnamed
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


def encode_like(
    X: Any, columns: tuple[Column, ...], named: bool, owner: str, used: Collection[int] | None = None
) -> Array:
    """Encode X as training's rows were. Columns match by name or number, and those of an array by position.

    Only the columns at the `used` positions are needed and read, and the others are left as gaps.
    """
    frame = as_frame(X)
    names = [column.name for column in columns]
    needed = list(range(len(columns)) if used is None else used)
    found = _matched(X, list(frame.columns), names, named, owner)
    if absent := [names[at] for at in needed if names[at] not in found]:
        raise UserError(f"the table lacks columns that the model was fitted on: {listed(absent)}")
    frame = frame.rename(columns={theirs: ours for ours, theirs in found.items()})
    if len(needed) == len(columns):
        return encode(frame, columns)
    matrix = np.full((len(frame), len(columns)), np.nan, order="F")
    matrix[:, needed] = encode(frame, tuple(columns[at] for at in needed))
    return matrix
