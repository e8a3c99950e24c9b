"""Growing and pruning a tree on weighted rows, which the two fuzzy trees share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from scipy.special import betaincinv

from suffrage.constraints import POSITIVE, number
from suffrage.data.columns import Array
from suffrage.estimator.training import Training
from suffrage.fitness.arithmetic import product
from suffrage.model.fuzzy_tree import FuzzyLeaf, FuzzyNode, FuzzySplit, FuzzyTree

FAINTEST = 0.01  # a row that weighs less than this in a node is left out of it
LEAST_SUPPORT = 0.05  # of a branch; less would print as 0.0
DEEPEST = 100

MinLeaf = Annotated[float, POSITIVE, "The least weight of rows in a leaf."]
Confidence = Annotated[
    float,
    number(0, 0.5, open_below=True).meant_as("how hard to prune"),
    "C4.5's pruning confidence; a lower one prunes harder.",
]

ChooseSplit = Callable[[Array, Array, tuple[int, ...]], FuzzySplit | None]


@dataclass(frozen=True)
class Pruning:
    max_depth: int | None
    min_leaf: float
    confidence: float


def pessimistic_errors(class_weights: Array, confidence: float) -> float:
    """C4.5's estimate: the upper confidence limit of a leaf's errors."""
    total, right = class_weights.sum(), class_weights.max()
    return float(total * betaincinv(total - right + 1, right, 1 - confidence))


def grow_fuzzy_tree(training: Training, choose: ChooseSplit, pruning: Pruning) -> FuzzyTree:
    """`choose(rows, weights, columns above)` gives each node's split, or None for a leaf."""

    def grow(rows: Array, weights: Array, used: tuple[int, ...], prior: Array) -> tuple[list[FuzzyNode], float]:
        own = np.bincount(training.y[rows], weights, training.n_classes)
        # A trace of the parent's shares breaks ties.
        blended = own + 0.001 * prior
        leaf: list[FuzzyNode] = [FuzzyLeaf(tuple(blended.tolist()))]
        leaf_errors = pessimistic_errors(blended, pruning.confidence)
        small = own.sum() < 2 * pruning.min_leaf or own.sum() - own.max() < 0.5
        split = None if small or len(used) >= (pruning.max_depth or DEEPEST) else choose(rows, weights, used)
        if split is None:
            return leaf, leaf_errors
        values = training.matrix[rows, split.column]
        is_empty = product(weights, split.known_memberships(values)) < LEAST_SUPPORT
        split = replace(split, left_out=tuple(np.flatnonzero(is_empty).tolist()))
        if split.n_branches < 2:
            return leaf, leaf_errors
        known = product(weights, split.known_memberships(values))
        split = replace(split, priors=tuple((known / known.sum()).tolist()))
        nodes: list[FuzzyNode] = [split]
        errors = 0.0
        for branch in split.memberships(values).T * weights:
            inside = branch > FAINTEST
            below, more = grow(rows[inside], branch[inside], (*used, split.column), blended / blended.sum())
            nodes += below
            errors += more
        return (leaf, leaf_errors) if leaf_errors <= errors else (nodes, errors)

    n_rows, even = len(training.y), np.full(training.n_classes, 1 / training.n_classes)
    return FuzzyTree(tuple(grow(np.arange(n_rows), np.ones(n_rows), (), even)[0]))
