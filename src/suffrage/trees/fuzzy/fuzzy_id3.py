"""A fuzzy tree on linguistic partitions."""

import heapq
from typing import Annotated

import numpy as np

from suffrage.constraints import whole
from suffrage.data.columns import Array, Column
from suffrage.estimator.base import ReadableClassifier
from suffrage.estimator.parameters import MaxDepth, with_parameters
from suffrage.estimator.training import Training
from suffrage.fitness.arithmetic import inner, product
from suffrage.fitness.entropy import passes_mdl, total_entropy
from suffrage.fitness.intervals import category_bins, sorted_known
from suffrage.model.fuzzy_tree import FuzzySplit, FuzzyTree
from suffrage.model.thresholds import simplest_between
from suffrage.trees.fuzzy.growth import Confidence, MinLeaf, Pruning, grow_fuzzy_tree

WORDS = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
    6: ("very low", "low", "fairly low", "fairly high", "high", "very high"),
    7: ("very low", "low", "fairly low", "medium", "fairly high", "high", "very high"),
}
PEAKS_TRIED = 32
MOST_BRANCHES = 32


def _set_weights(values: Array, classes: Array, peaks: list[float]) -> Array:
    """The class weights in each triangular set."""
    memberships = np.array([np.interp(values / 2, np.divide(peaks, 2), height) for height in np.eye(len(peaks))])
    return inner(memberships, classes.T)


def place_peaks(values: Array, y: Array, n_classes: int, most: int) -> list[float]:
    """Segatori, Marcelloni and Pedrycz: add the peak that lowers fuzzy entropy most, while MDL allows."""
    classes = np.eye(n_classes)[y]
    offers: list[tuple[float, float, float, float]] = []

    def offer(low: float, high: float) -> None:
        span = slice(np.searchsorted(values, low), np.searchsorted(values, high, side="right"))
        inner = values[span][(values[span] > low) & (values[span] < high)]
        if len(inner):
            tried = np.unique(inner[np.linspace(0, len(inner) - 1, PEAKS_TRIED).astype(int)])
            trials = np.array([_set_weights(values[span], classes[span], [low, peak, high]) for peak in tried])
            entropies = total_entropy(trials).sum(axis=1)
            best = entropies.argmin()
            saving = total_entropy(_set_weights(values[span], classes[span], [low, high])).sum() - entropies[best]
            if saving > 0 and passes_mdl(classes[span].sum(axis=0), trials[best]):
                heapq.heappush(offers, (-saving, low, tried[best], high))

    peaks = [values[0], values[-1]]
    offer(*peaks)
    while offers and len(peaks) < most:
        _, low, peak, high = heapq.heappop(offers)
        peaks.append(peak)
        offer(low, peak)
        offer(peak, high)
    return sorted(peaks)


def _shortened(peaks: list[float], column: Column) -> tuple[float, ...]:
    """Move each peak, by at most 2% of the gap beside it, to a number that is short to print."""
    gaps = np.diff(np.divide(peaks, 2))  # halved, against overflow
    slack = 0.08 * np.minimum([gaps[0], *gaps], [*gaps, gaps[-1]])
    return tuple(simplest_between(p - s, p + s, column) for p, s in zip(map(float, peaks), slack.tolist(), strict=True))


def _partition(training: Training, index: int, most: int) -> FuzzySplit | None:
    column = training.columns[index]
    values, y = sorted_known(training.matrix[:, index], training.y)
    if not len(values) or values[0] == values[-1]:
        return None
    if column.nominal:
        return FuzzySplit(index, groups=category_bins(index, values, MOST_BRANCHES).groups)
    peaks = _shortened(place_peaks(values, y, training.n_classes, most), column)
    return FuzzySplit(index, peaks=peaks, words=WORDS[len(peaks)])


@with_parameters
class FuzzyID3Classifier(ReadableClassifier):
    """A tree with a branch for each of an attribute's fuzzy sets (Umano 1994; Janikow 1998).

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> "is low" in FuzzyID3Classifier(max_sets=3).fit(iris.X, iris.y).describe()
    True
    """

    max_sets: Annotated[
        int, whole(2, 7), 'The most triangular sets for a numeric column, named from "very low" to "very high".'
    ] = 7
    max_depth: MaxDepth = None
    min_leaf: MinLeaf = 2.0
    confidence: Confidence = 0.25

    def _learn(self, training: Training) -> FuzzyTree:
        partitions = (_partition(training, index, self.max_sets) for index in range(len(training.columns)))
        splits = [split for split in partitions if split]
        if not splits:
            return grow_fuzzy_tree(training, lambda *_: None, Pruning(1, self.min_leaf, self.confidence))
        memberships = np.hstack(
            [split.known_memberships(training.matrix[:, split.column]).astype(np.float32) for split in splits]
        )
        firsts = np.cumsum([0, *(split.n_branches for split in splits[:-1])])
        classes = np.eye(training.n_classes)

        def choose(rows: Array, weights: Array, used: tuple[int, ...]) -> FuzzySplit | None:
            by_set = product(classes[training.y[rows]].T * weights, memberships[rows]).T
            savings = total_entropy(np.add.reduceat(by_set, firsts)) - np.add.reduceat(total_entropy(by_set), firsts)
            savings[[split.column in used for split in splits]] = 0
            # Rounded, so that the first of two equally good splits wins.
            best = savings.round(6).argmax()
            return splits[best] if savings[best] > 1e-3 else None

        return grow_fuzzy_tree(training, choose, Pruning(self.max_depth, self.min_leaf, self.confidence))
