"""The training rows and their classes, checked and encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_consistent_length, column_or_1d

from suffrage.budget import Budget
from suffrage.data.columns import Array, Column, as_frame, category_text, encode, find_and_encode, has_names
from suffrage.data.duplicates import find_duplicates
from suffrage.data.limits import check_classes, check_size
from suffrage.data.splitting import SplitPlan
from suffrage.data.weighing import Weighing, checked_weights, is_table_of_counts, repeats_of
from suffrage.errors import UserError, listed, unknown
from suffrage.estimator.wrappers import RECODING_REMEDY, augmented_frames, refuse_recoded_labels
from suffrage.fitness.arithmetic import logs
from suffrage.model.formulas import Formula, values_to_learn_from, with_formulas
from suffrage.model.purpose import ACCURACY, Purpose
from suffrage.model.signatures import Signature
from suffrage.syntax.rules import WrittenRule


@dataclass(frozen=True)
class Training:
    """The training rows as learners see them: `matrix` as `encode` makes it, and `y` as class positions.

    The first `len(y) / n_variants` rows are the originals, and augmented rows follow in the same order.
    `groups` and `times` are the originals', for learners that hold rows out. `merged_from` holds the rows under
    the user's classes, if an alarm merges some, and `merged` what became of each. The model must keep the
    `required` rules. `class_weight` is the learner's. `named` says whether the columns came with names.
    The last of the `columns` are computed by `formulas`. A recording's spectrum is for signatures alone, so it
    is blanked out if the rows have one. `focus` and `monotonic` are as in the `Model`. A search on these rows
    charges the `budget`.
    """

    matrix: Array
    y: Array
    columns: tuple[Column, ...]
    classes: Array
    row_weights: Array
    n_variants: int = 1
    groups: Array | None = None
    times: Array | None = None
    purpose: Purpose = ACCURACY
    merged_from: "Training | None" = None
    formulas: tuple[Formula | Signature, ...] = ()
    has_spectrum: bool = False
    merged: tuple[tuple[Any, int], ...] = ()
    required: tuple[WrittenRule, ...] = ()
    class_weight: Any = None
    target: str = ""
    named: bool = False
    focus: int | None = None
    monotonic: tuple[tuple[int, Literal[-1, 1]], ...] = ()
    budget: Budget = field(default_factory=Budget)

    @property
    def positive(self) -> tuple[int, ...]:
        return self.purpose.positive

    @property
    def is_positive(self) -> Array:
        return np.isin(self.y, self.positive)

    @property
    def labels(self) -> tuple[Any, ...]:
        """The classes as plain Python values."""
        return tuple(label.item() if isinstance(label, np.generic) else label for label in self.classes)

    @property
    def n_originals(self) -> int:
        return len(self.y) // self.n_variants

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def n_inputs(self) -> int:
        """How many columns are the table's own."""
        return len(self.columns) - len(self.formulas)

    @cached_property
    def weighing(self) -> Weighing:
        """How the originals count in a model's supports and histograms."""
        n = self.n_originals
        table, weights = pd.DataFrame(self.matrix[:n, : self.n_inputs], copy=False), self.row_weights[:n]
        are_counts = is_table_of_counts(table, (self.merged_from or self).y[:n], weights)
        return Weighing.of(n, weights, self.groups, are_counts=are_counts)

    @property
    def extra_sizes(self) -> Array:
        """For each column, how many conditions a model pays, once, for using it."""
        return np.array([0] * self.n_inputs + [formula.size for formula in self.formulas], dtype=np.int64)

    def with_formulas(self, formulas: Sequence[Formula]) -> "Training":
        """With these formulas in place of any that it has."""
        if not formulas and not self.formulas:
            return self
        inputs = self.columns[: self.n_inputs]
        columns = (*inputs, *(formula.as_column(inputs) for formula in formulas))
        matrix = with_formulas(self.matrix[:, : self.n_inputs], formulas)
        for position, formula in enumerate(formulas, self.n_inputs):
            matrix[:, position] = values_to_learn_from(formula.term, matrix, logs)
        return replace(self, matrix=matrix, columns=columns, formulas=tuple(formulas))

    def with_signatures(self, bands: Sequence[int], signatures: Sequence[Signature], values: Array) -> "Training":
        """With the signatures' held-out `values` as further columns, in place of the spectrum's `bands`."""
        matrix = np.asfortranarray(np.hstack([self.matrix, values]))
        matrix[:, bands] = np.nan
        columns = (*self.columns, *(signature.as_column(self.columns) for signature in signatures))
        return replace(self, matrix=matrix, columns=columns, formulas=(*self.formulas, *signatures), has_spectrum=True)

    def with_variants_of(self, originals: Array) -> Array:
        """These originals' rows, and then their augmented rows."""
        return np.add.outer(self.n_originals * np.arange(self.n_variants), originals).ravel()

    def subset(self, originals: Array) -> "Training":
        rows = self.with_variants_of(originals)
        groups, times = (None if known is None else known[originals] for known in (self.groups, self.times))
        matrix, weights = self.matrix.T.take(rows, axis=1).T, self.row_weights[rows]
        return replace(
            self,
            matrix=matrix,
            y=self.y[rows],
            row_weights=weights,
            groups=groups,
            times=times,
            merged_from=self.merged_from and self.merged_from.subset(originals),
        )

    def written_out(self) -> "Training":
        """Repeat each row of a table of counts, so that its cases can fall in different folds. Any other stays."""
        if not self.weighing.are_counts:
            return self
        rows, weights = repeats_of(self.weighing.weights)
        repeated, weights = self.subset(rows), np.tile(weights, self.n_variants)
        unmerged = repeated.merged_from and replace(repeated.merged_from, row_weights=weights)
        return replace(repeated, row_weights=weights, merged_from=unmerged)

    def with_merged_classes(self, classes: Array, positions: Array) -> "Training":
        """`positions` says which of the new classes each present one becomes."""
        if len(classes) == self.n_classes:
            return self
        merged = tuple(zip(self.labels, positions.tolist(), strict=True))
        return replace(self, y=positions[self.y], classes=classes, merged_from=self, merged=merged)

    def usual_focus(self) -> int | None:
        """Of two classes, choose the positive one, or else the rarer, or the second if they tie."""
        if self.n_classes != 2:
            return None
        totals = np.bincount(self.y, self.row_weights, 2)
        return self.positive[0] if self.positive else int(totals[1] <= totals[0])

    def plan(self, labels: Array) -> SplitPlan:
        """How the originals may be split, so that each fold has a fair share of these labels."""
        n = self.n_originals
        table, codes = (
            pd.DataFrame(self.matrix[:n, : self.n_inputs], copy=False),
            dict(enumerate(c.codes for c in self.columns[: self.n_inputs])),
        )
        duplicates = find_duplicates(table, pd.Series(labels[:n]), self.times, codes)
        return SplitPlan(labels[:n], self.groups, self.times, duplicates, self.row_weights[:n])

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        altered: Sequence[Any] = (),
    ) -> "Training":
        """Rows of weight 0 are left out here, so that nothing is learnt from them."""
        frame = as_frame(X)
        if y is None:
            raise UserError("fitting requires y to be passed, but the target y is None")
        if frame.empty:
            raise UserError(f"cannot learn from {frame.shape[0]} rows and {frame.shape[1]} columns")
        check_size(*frame.shape)
        given_labels = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
        check_consistent_length(frame, given_labels)
        variants = [frame, *augmented_frames(frame, altered)]
        for name, given in (("groups", groups), ("times", times)):
            if given is not None and len(given) != len(frame):
                raise UserError(f"{name} must have one entry for each of the {len(frame)} rows")
        weights = _row_weights(sample_weight, len(frame))
        kept = slice(None) if weights.all() else weights > 0
        classes, labels = _encode_labels(given_labels[kept])
        columns, matrix = find_and_encode(frame if weights.all() else frame.iloc[kept])
        matrices = [matrix, *(encode(variant.iloc[kept], columns) for variant in variants[1:])]
        return cls(
            matrix=np.asfortranarray(np.vstack(matrices)) if len(matrices) > 1 else matrices[0],
            y=np.tile(labels, len(variants)),
            columns=columns,
            classes=classes,
            row_weights=np.tile(weights[kept], len(variants)),
            n_variants=len(variants),
            groups=None if groups is None else pd.factorize(np.asarray(groups)[kept], use_na_sentinel=False)[0],
            times=None if times is None else pd.factorize(np.asarray(times)[kept], sort=True)[0],
            target=y.name if isinstance(getattr(y, "name", None), str) else "",
            named=has_names(X),
        )


def _row_weights(sample_weight: Any, n_rows: int) -> Array:
    weights = np.ones(n_rows) if sample_weight is None else checked_weights(sample_weight, n_rows)
    return np.asarray(weights / min(1, weights[weights > 0].mean()))


def _encode_labels(labels: Array) -> tuple[Array, Array]:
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
        error = unknown("class", label, names)
        if classes.dtype.kind == "i" and classes.tolist() == list(range(len(classes))):
            raise UserError(f"{error}. If a scikit-learn wrapper recoded the labels, {RECODING_REMEDY}")
        raise error
    return names.index(category_text(label))


def positive_positions(labels: Any, classes: Array) -> list[int]:
    """Where one positive label, or several, stand among the classes."""
    several = isinstance(labels, list | tuple | set | frozenset | np.ndarray)
    positions = sorted({class_position(label, classes) for label in (labels if several else [labels])})
    if not 0 < len(positions) < len(classes):
        raise UserError(f"the positive classes must be some, but not all, of: {listed(classes)}")
    return positions


def check_class_weight(class_weight: Any, classes: Array) -> None:
    if isinstance(class_weight, Mapping):
        refuse_recoded_labels(classes.tolist(), list(class_weight))
        for label in class_weight:
            class_position(label, classes)


def class_weights(training: Training) -> Array:
    """A weight for each class, scaled so that the rows weigh one on average."""
    class_weight, totals = training.class_weight, np.bincount(training.y, training.row_weights, training.n_classes)
    divisors = np.where(totals > 0, totals, 1)
    if unmerged := training.merged_from:
        by_row = class_weights(unmerged)[unmerged.y] * training.row_weights
        return np.asarray(np.bincount(training.y, by_row, training.n_classes) / divisors)
    weights = 1 / divisors if class_weight == "balanced" else np.ones(len(totals))
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            weights[class_position(label, training.classes)] = weight
    if not (weights * totals).any():
        raise UserError("class_weight gives every class that there is to learn from a weight of 0")
    return np.asarray(weights * totals.sum() / (weights * totals).sum())
