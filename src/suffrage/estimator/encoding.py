"""Text columns as numbers, for classifiers that take nothing else: a flag for each category, and one for a gap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler

from suffrage.data.columns import Array, Column, as_frame, find_and_encode
from suffrage.data.limits import check_size
from suffrage.fitness.intervals import category_bins
from suffrage.model.conditions import OneOf
from suffrage.model.encoding import encode_like


@dataclass(frozen=True)
class Number:
    """A numeric column. scikit-learn's trees work in float32, so values that it would merge go in as ranks."""

    column: int
    midpoints: Array | None = None

    @classmethod
    def of(cls, column: int, values: Array) -> "Number":
        distinct = np.unique(values[~np.isnan(values)])
        # The trees also take values under 1e-7 apart for equal, and sum each column.
        if np.abs(distinct).max(initial=0) < 1e30 and (np.diff(distinct.astype(np.float32)) > 2e-7).all():
            return cls(column)
        return cls(column, distinct[:-1] / 2 + distinct[1:] / 2)

    def encoded(self, values: Array) -> Array:
        if self.midpoints is not None:
            values = np.where(np.isnan(values), np.nan, np.searchsorted(self.midpoints, values))
        return np.asarray(values.clip(-1e30, 1e30), dtype=np.float32)


Feature = Number | OneOf  # the second is a flag for a category


def find_features(matrix: Array, columns: Sequence[Column]) -> list[Feature]:
    features: list[Feature] = []
    for index, column in enumerate(columns):
        values = matrix[:, index]
        if not column.nominal:
            features.append(Number.of(index, values))
            continue
        if column.values:
            features += [OneOf(index, group) for group in category_bins(index, values).groups]
        if np.isnan(values).any():
            features.append(OneOf(index, (), missing=True))
    return features


def one_hot(matrix: Array, features: Sequence[Feature]) -> Array:
    check_size(len(matrix), len(features))
    encoded = np.empty((len(matrix), len(features)), dtype=np.float32, order="F")
    for position, feature in enumerate(features):
        values = matrix[:, feature.column]
        encoded[:, position] = feature.encoded(values) if isinstance(feature, Number) else feature.holds(values)
    return encoded


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`cart`'s flags as a step of a pipeline. Numbers stay as they are, since ranks would suit only a tree.

    Dates and times are standardised, since their seconds would swamp every other column of a linear model.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.columns_, matrix = find_and_encode(as_frame(X))
        self.features_ = find_features(matrix, self.columns_)
        self.times_ = [position for position, column in enumerate(self.columns_) if column.kind in ("date", "time")]
        self.scaler_ = StandardScaler().fit(matrix[:, self.times_]) if self.times_ else None
        return self

    def transform(self, X: Any) -> Array:
        matrix = encode_like(X, self.columns_, True, type(self).__name__)
        check_size(len(matrix), len(self.features_))
        if self.scaler_:
            matrix[:, self.times_] = self.scaler_.transform(matrix[:, self.times_])
        parts = [f.holds(matrix[:, f.column]) if isinstance(f, OneOf) else matrix[:, f.column] for f in self.features_]
        return np.column_stack(parts).astype(float)
