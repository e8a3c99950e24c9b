"""scikit-learn's tree and forest, behind an encoder for text columns."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from suffrage.constraints import whole
from suffrage.data.columns import Array
from suffrage.estimator.base import ReadableClassifier, TableClassifier
from suffrage.estimator.encoding import Feature, find_features, one_hot
from suffrage.estimator.parameters import MaxDepth, with_parameters
from suffrage.estimator.training import Training
from suffrage.model.conditions import Condition, OneOf, at_most
from suffrage.model.outcomes import count_classes, make_outcome
from suffrage.model.thresholds import threshold_between
from suffrage.model.tree import Node, Tree, leaf_of_rows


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


@with_parameters
class CartClassifier(ReadableClassifier):
    """scikit-learn's decision tree, as a Model that prints and saves like the others."""

    max_depth: MaxDepth = None

    def _learn(self, training: Training) -> Tree:
        features = find_features(training.matrix, training.columns)
        cart = DecisionTreeClassifier(max_depth=self.max_depth, random_state=_seed(self.random_state))
        cart.fit(one_hot(training.matrix, features), training.y)
        nodes = _as_nodes(cart.tree_, features, training)
        fired = leaf_of_rows(nodes, training.matrix)
        counts = count_classes(fired, training.y, nodes.count(None), training.n_classes)
        return Tree(tuple(nodes), tuple(make_outcome(c.argmax(), c) for c in counts))


@with_parameters
class ForestClassifier(TableClassifier):
    """scikit-learn's random forest: the ceiling that a black box sets. It has no rules to print or save."""

    n_estimators: Annotated[int, whole(1), "The number of trees."] = 100
    max_depth: MaxDepth = None

    def _fit(self, training: Training) -> None:
        self.features_ = find_features(training.matrix, training.columns)

        self.forest_ = RandomForestClassifier(
            self.n_estimators, max_depth=self.max_depth, random_state=_seed(self.random_state)
        ).fit(one_hot(training.matrix, self.features_), training.y)

    def _probabilities(self, matrix: Array) -> Array:
        return np.asarray(self.forest_.predict_proba(one_hot(matrix, self.features_)))
