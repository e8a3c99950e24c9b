"""A fuzzy tree with soft binary cuts."""

import math
from typing import Annotated

import numpy as np

from suffrage.constraints import number
from suffrage.data.columns import Array, Column
from suffrage.estimator.base import ReadableClassifier
from suffrage.estimator.parameters import MaxDepth, with_parameters
from suffrage.estimator.training import Training
from suffrage.fitness.entropy import best_cut
from suffrage.fitness.intervals import category_ranks, ranked
from suffrage.model.fuzzy_tree import FuzzySplit, FuzzyTree
from suffrage.model.thresholds import simplest_between
from suffrage.trees.fuzzy.growth import Confidence, MinLeaf, Pruning, grow_fuzzy_tree


def _band_round(values: Array, weights: Array, cut: int, band: float, column: Column) -> tuple[float, float]:
    """The ends of the ramp. Its width comes from quantiles, which a long tail does not stretch."""
    middle = values[cut - 1] / 2 + values[cut] / 2
    if band == 0:
        return (simplest_between(values[cut - 1], values[cut], column),) * 2
    passed = np.cumsum(weights)
    reach = np.searchsorted(passed, [passed[cut - 1] * (1 - band), passed[cut - 1] * (1 - band) + band * passed[-1]])
    low, high = values[min(reach[0], cut - 1)], values[np.clip(reach[1], cut, len(values) - 1)]
    half = min(float(middle) - float(low), float(high) - float(middle))
    return (
        simplest_between(middle - half, middle - 0.8 * half, column),
        simplest_between(middle + 0.8 * half, middle + half, column),
    )


@with_parameters
class SoftTreeClassifier(ReadableClassifier):
    """A tree whose cuts ramp from 1 to 0 across a band (Peng and Flach 2001; Olaru and Wehenkel 2003).

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> SoftTreeClassifier().fit(iris.X, iris.y).score(iris.X, iris.y) > 0.9
    True
    """

    band: Annotated[
        float,
        number(0, 1),
        "The share of the rows on a side of a cut that its ramp may reach into; 0 gives the classic tree.",
    ] = 0.3
    max_depth: MaxDepth = None
    min_leaf: MinLeaf = 1.0
    confidence: Confidence = 0.25

    def _learn(self, training: Training) -> FuzzyTree:
        pruning = Pruning(self.max_depth, self.min_leaf, self.confidence)
        return grow_fuzzy_tree(training, lambda rows, weights, _: self._choose(training, rows, weights), pruning)

    def _choose(self, training: Training, rows: Array, weights: Array) -> FuzzySplit | None:
        y = training.y[rows]
        commonest = y == np.bincount(y, weights).argmax()
        best, best_saving = None, 0.0
        for index, column in enumerate(training.columns):
            values, ranks = training.matrix[rows, index], None
            known = np.count_nonzero(~np.isnan(values))
            if column.nominal and known:
                ranks = category_ranks(values, commonest, weights, len(column.values))
                values = ranked(values, ranks)
            order = np.argsort(values, kind="stable")[:known]
            values = values[order]
            cut, saving = best_cut(values, y[order], weights[order], training.n_classes, self.min_leaf)
            # As in C4.5, a column pays for the number of cuts that it had to choose from.
            saving -= math.log(max(1, int(np.count_nonzero(values[1:] > values[:-1]))))
            if cut and saving > best_saving:
                best, best_saving = (index, ranks, values, weights[order], cut), saving
        if best is None:
            return None
        index, ranks, values, weights, cut = best
        if ranks is None:
            return FuzzySplit(index, peaks=_band_round(values, weights, cut, self.band, training.columns[index]))
        sides = (np.flatnonzero(ranks < values[cut]), np.flatnonzero(ranks >= values[cut]))
        return FuzzySplit(index, groups=tuple(tuple(side.tolist()) for side in sides))
