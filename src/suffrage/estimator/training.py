"""The training rows and their classes, checked and encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_consistent_length, column_or_1d

from suffrage.data.columns import Array, Column, as_frame, category_text, encode, find_columns
from suffrage.data.limits import check_classes, check_size
from suffrage.errors import UserError, listed, unknown


@dataclass(frozen=True)
class Training:
    """The training rows as learners see them: `matrix` as `encode` makes it, and `y` as class positions.

    The first `len(y) / versions` rows are the originals, and altered copies of them follow in the same order.
    `groups` and `times` are the originals', for learners that hold rows out.
    """

    matrix: Array
    y: Array
    columns: tuple[Column, ...]
    classes: Array
    row_weights: Array
    versions: int = 1
    groups: Array | None = None
    times: Array | None = None

    @property
    def n_originals(self) -> int:
        return len(self.y) // self.versions

    def with_copies_of(self, originals: Array) -> Array:
        """These originals' rows, and then their altered copies'."""
        return np.add.outer(self.n_originals * np.arange(self.versions), originals).ravel()

    def subset(self, originals: Array) -> "Training":
        rows = self.with_copies_of(originals)
        matrix = np.asfortranarray(self.matrix[rows])
        return Training(matrix, self.y[rows], self.columns, self.classes, self.row_weights[rows], self.versions)

    def with_context(self, groups: Any, times: Any, altered: Sequence[Any]) -> "Training":
        for name, given in (("groups", groups), ("times", times), *(("each of altered", X) for X in altered)):
            if given is not None and len(given) != len(self.y):
                raise UserError(f"{name} must have one entry for each of the {len(self.y)} rows")
        copies, versions = [encode(as_frame(X), self.columns) for X in altered], 1 + len(altered)
        return replace(
            self,
            matrix=np.asfortranarray(np.vstack([self.matrix, *copies])) if copies else self.matrix,
            y=np.tile(self.y, versions),
            row_weights=np.tile(self.row_weights, versions),
            versions=versions,
            groups=None if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0],
            times=None if times is None else pd.factorize(np.asarray(times), sort=True)[0],
        )

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None) -> "Training":
        frame = as_frame(X)
        if y is None:
            raise UserError("fitting requires y to be passed, but the target y is None")
        if frame.empty:
            raise UserError(f"cannot learn from {frame.shape[0]} rows and {frame.shape[1]} columns")
        check_size(*frame.shape)
        classes, labels = _encode_labels(y)
        check_consistent_length(frame, labels)
        columns = find_columns(frame)
        return cls(encode(frame, columns), labels, columns, classes, _row_weights(sample_weight, len(labels)))


def _row_weights(sample_weight: Any, n_rows: int) -> Array:
    weights = np.ones(n_rows) if sample_weight is None else np.array(sample_weight, dtype=float)
    if weights.shape != (n_rows,) or not np.isfinite(weights).all() or weights.min() < 0:
        raise UserError(f"sample_weight must be one finite number from 0 for each of the {n_rows} rows")
    if not weights.any():
        raise UserError("every row's sample weight is zero")
    return np.asarray(weights / min(1, weights[weights > 0].mean()))


def _encode_labels(y: Any) -> tuple[Array, Array]:
    labels = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    if gaps := int(pd.isna(labels).sum()):
        raise UserError(f"Input y contains NaN: {gaps} rows have no label; leave them out")
    if labels.dtype == object:
        labels = pd.Series(labels).infer_objects().to_numpy()
    codes, classes = pd.factorize(labels, sort=True)
    if type_of_target(classes[:, None].repeat(3), "y") not in ("binary", "multiclass"):
        raise UserError("Unknown label type: the target is continuous or mixed, and not a set of classes")
    if len(classes) < 2:
        raise UserError(f"every row has the one class {classes[0]}; a classifier needs at least two")
    check_classes(len(classes))
    return classes, codes.astype(np.int64)


def class_position(label: object, classes: Array) -> int:
    """Where a label that the user typed stands among the classes. 1 and "1" are the same label."""
    names = [category_text(known) for known in classes]
    if label in classes.tolist():
        return int(classes.tolist().index(label))
    if category_text(label) not in names:
        raise unknown("class", label, names)
    return names.index(category_text(label))


def positive_positions(labels: Any, classes: Array) -> list[int]:
    """Where one positive label, or several, stand among the classes."""
    several = isinstance(labels, list | tuple | set | frozenset | np.ndarray)
    positions = sorted({class_position(label, classes) for label in (labels if several else [labels])})
    if not 0 < len(positions) < len(classes):
        raise UserError(f"the positive classes must be some, but not all, of: {listed(classes)}")
    return positions


def class_weights(class_weight: Any, training: Training) -> Array:
    """A weight for each class, scaled so that the rows weigh one on average."""
    totals = np.bincount(training.y, minlength=training.n_classes)
    weights = 1 / np.maximum(totals, 1) if class_weight == "balanced" else np.ones(len(totals))
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            weights[class_position(label, training.classes)] = weight
    if not weights.any():
        raise UserError("class_weight gives every class a weight of 0")
    return np.asarray(weights * totals.sum() / (weights @ totals))
