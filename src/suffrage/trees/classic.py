"""scikit-learn's tree and forest, behind an encoder for text columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from suffrage.constraints import DEPTH, whole
from suffrage.data.columns import Array
from suffrage.data.limits import check_size
from suffrage.estimator.base import ReadableClassifier, TableClassifier
from suffrage.estimator.training import Training
from suffrage.fitness.intervals import category_bins
from suffrage.model.conditions import Condition, OneOf, at_most
from suffrage.model.outcomes import count_classes, make_outcome
from suffrage.model.thresholds import threshold_between
from suffrage.model.tree import Node, Tree, leaf_of_rows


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


def _features(training: Training) -> list[Feature]:
    features: list[Feature] = []
    for index, column in enumerate(training.columns):
        values = training.matrix[:, index]
        if not column.nominal:
            features.append(Number.of(index, values))
            continue
        if column.values:
            features += [OneOf(index, group) for group in category_bins(index, values).groups]
        if np.isnan(values).any():
            features.append(OneOf(index, (), missing=True))
    return features


def _one_hot(matrix: Array, features: Sequence[Feature]) -> Array:
    check_size(len(matrix), len(features))
    encoded = np.empty((len(matrix), len(features)), dtype=np.float32, order="F")
    for position, feature in enumerate(features):
        values = matrix[:, feature.column]
        encoded[:, position] = feature.encoded(values) if isinstance(feature, Number) else feature.holds(values)
    return encoded


def _seed(random_state: Any) -> Any:
    generator = isinstance(random_state, np.random.Generator)
    return int(random_state.integers(2**31)) if generator else random_state


def _as_nodes(tree: Any, features: Sequence[Feature], training: Training) -> list[Node]:
    """scikit-learn's tree in our conditions, which send every training row the same way."""
    nodes: list[Node] = []
    waiting = [(0, np.arange(len(training.y)))]
    while waiting:
        at, rows = waiting.pop()
        holds, fails = tree.children_left[at], tree.children_right[at]
        if holds < 0:
            nodes.append(None)
            continue
        feature = features[tree.feature[at]]
        if isinstance(feature, OneOf):
            condition: Condition = feature
            holds, fails = fails, holds
        else:
            values = training.matrix[rows, feature.column]
            seen = feature.encoded(values).astype(float)
            below, over = values[seen <= tree.threshold[at]], values[seen > tree.threshold[at]]
            column = training.columns[feature.column]
            threshold = threshold_between(below.max(), over.min(), column) if len(over) else np.inf
            condition = at_most(feature.column, threshold, bool(tree.missing_go_to_left[at] and np.isnan(values).any()))
        nodes.append(condition)
        inside = condition.holds(training.matrix[rows, condition.column])
        waiting += [(fails, rows[~inside]), (holds, rows[inside])]
    return nodes


class CartClassifier(ReadableClassifier):
    """scikit-learn's decision tree, as a Model that prints and saves like the others.

    Parameters
    ----------
    max_depth : int, optional
        The most conditions on the way to a leaf.
    random_state : int, optional
        Fixes the result.
    """

    limits = {"max_depth": DEPTH}

    def __init__(self, *, max_depth: int | None = None, random_state: Any = None) -> None:
        self.max_depth = max_depth
        self.random_state = random_state

    def _learn(self, training: Training) -> Tree:
        features = _features(training)
        cart = DecisionTreeClassifier(max_depth=self.max_depth, random_state=_seed(self.random_state))
        cart.fit(_one_hot(training.matrix, features), training.y)
        nodes = _as_nodes(cart.tree_, features, training)
        fired = leaf_of_rows(nodes, training.matrix)
        counts = count_classes(fired, training.y, nodes.count(None), training.n_classes)
        return Tree(tuple(nodes), tuple(make_outcome(c.argmax(), c) for c in counts))


class ForestClassifier(TableClassifier):
    """scikit-learn's random forest: the ceiling that a black box sets. It has no rules to print or save.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    max_depth : int, optional
        The most conditions on the way to a leaf.
    random_state : int, optional
        Fixes the result.
    """

    limits = {"n_estimators": whole(1), "max_depth": DEPTH}

    def __init__(self, *, n_estimators: int = 100, max_depth: int | None = None, random_state: Any = None) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.random_state = random_state

    def _fit(self, training: Training) -> None:
        self.features_ = _features(training)

        self.forest_ = RandomForestClassifier(
            self.n_estimators, max_depth=self.max_depth, random_state=_seed(self.random_state)
        ).fit(_one_hot(training.matrix, self.features_), training.y)

    def _shares(self, matrix: Array) -> Array:
        return np.asarray(self.forest_.predict_proba(_one_hot(matrix, self.features_)))
