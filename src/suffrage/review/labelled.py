"""Predictions beside the labels that were right, which is all that a report needs to know of the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import betaincinv

from suffrage.data.columns import Array
from suffrage.data.weighing import Weighing
from suffrage.model.outcomes import count_classes
from suffrage.model.purpose import Tally

HELD_OUT, NEW, TRAINING, UNKNOWN = "held-out", "new", "training", "labelled"  # each goes before the word "rows"
NO_IMPACT = "(no impact)"  # the answer for a sound that a scan passes by
MOST_STRAY_ROWS = 2  # a class of so few rows has no ranking to speak of, and may be a typing slip


@dataclass(frozen=True, eq=False)
class Labelled:
    """`actual` and `predicted` are positions in `classes`, and `scores` are by row and class.

    `origin` says whether the rows were held out, new, or those of training. Held-out ones have their `validation` in
    words, and what their figures are `true_for` if there are two ways to hold rows out. The rows are worth `units`
    independent ones, and the positive rows `positive_units`; 0 leaves that to their `weighing`.
    `baseline` is the accuracy of training's commonest class, where that is known. Of two classes, the figures speak of
    the one at `focus`.
    """

    classes: Sequence[str]
    actual: Array
    predicted: Array
    scores: Array | None
    origin: str
    are_probabilities: bool = True
    validation: str = ""
    true_for: str = ""
    units: float = 0.0
    positive_units: float = 0.0
    baseline: float = 0.0
    weighing: Weighing | None = None
    focus: int | None = None

    @cached_property
    def _weighing(self) -> Weighing:
        return self.weighing or Weighing.of(len(self.actual))

    @property
    def weights(self) -> Array:
        return self._weighing.weights

    @property
    def is_sample(self) -> bool:
        """Whether the rows have weights that are not counts."""
        return self._weighing.is_weighted and not self._weighing.are_counts

    def mean(self, values: Array, rows: Array | slice = slice(None)) -> float:
        """Average a value of each row by the rows' weights."""
        return float(np.average(values[rows], weights=self.weights[rows]))

    @cached_property
    def rows_by_class(self) -> Array:
        """The rows that were really observed of each class, which a sample's weights do not change."""
        counts = np.bincount(self.actual, None if self.is_sample else self.weights, len(self.classes))
        return np.asarray(np.rint(counts), dtype=np.int64)

    @property
    def n_rows(self) -> int:
        return int(self.rows_by_class.sum())

    @cached_property
    def confusion(self) -> Array:
        return count_classes(self.actual, self.predicted, len(self.classes), len(self.classes), self.weights)

    @property
    def support(self) -> Array:
        return np.asarray(self.confusion.sum(axis=1))

    @property
    def accuracy(self) -> float:
        return self.mean(self.actual == self.predicted)

    @property
    def majority_accuracy(self) -> float:
        """Holding out a group can make its class the rarer one in training, which must not lower the baseline."""
        return max(self.baseline, float(self.support.max() / self.support.sum()))

    def as_scanned(self, undetected: Array | None, positive: Sequence[int]) -> "Labelled":
        """Take back the answers for the rows that a scan would not find."""
        if undetected is None or self.scores is None:
            return self
        classes, silence = with_silence(self.classes, positive)
        scores = np.pad(self.scores, [(0, 0), (0, len(classes) - len(self.classes))])
        scores[undetected] = np.arange(len(classes)) == silence
        return replace(self, classes=classes, predicted=np.where(undetected, silence, self.predicted), scores=scores)

    def tally(self, positive: Sequence[int]) -> Tally:
        """Count the results of an alarm for the classes at these positions."""
        return Tally.of(np.isin(self.actual, positive), np.isin(self.predicted, positive), self.weights)

    @property
    def n_independent(self) -> float:
        return self.units or self._weighing.independent_rows

    def n_independent_of(self, positive: Sequence[int]) -> float:
        """Count the independent rows of the positive classes."""
        return self.positive_units or self._weighing.subset(np.isin(self.actual, positive)).independent_rows

    @property
    def rows_text(self) -> str:
        return f"{self.n_rows:,} {self.origin} {'row' if self.n_rows == 1 else 'rows'}"

    @property
    def stray_classes(self) -> list[int]:
        """The classes of a row or two, where at least two others have ten times as many."""
        if np.count_nonzero(self.rows_by_class >= 10 * MOST_STRAY_ROWS) < 2:
            return []
        return [at for at, n_rows in enumerate(self.rows_by_class) if 0 < n_rows <= MOST_STRAY_ROWS]


def with_silence(classes: Sequence[str], positive: Sequence[int]) -> tuple[list[str], int]:
    """Give the classes, and the position of what a scan's silence means: an alarm's other class, or else a new one."""
    others = [at for at in range(len(classes)) if at not in positive]
    if positive and len(others) == 1:
        return list(classes), others[0]
    return [*classes, NO_IMPACT], len(classes)


def exact_interval(share: float, n: float) -> tuple[float, float]:
    """Return Clopper and Pearson's 95% interval for a share of n independent cases."""
    hits, misses = share * n, (1 - share) * n
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0.0
    return float(low), float(betaincinv(hits + 1, misses, 0.975) if misses else 1.0)


def area_under_roc(is_inside: Array, scores: Array, sample_weight: Array | None = None) -> float:
    """Give the share of pairs in which the row inside has the higher score. A tie counts as half."""
    levels = np.unique(np.asarray_chkfinite(scores), return_inverse=True)[1]
    weights = np.ones(len(scores)) if sample_weight is None else sample_weight
    inside, outside = (np.bincount(levels, weights * side) for side in (is_inside, ~is_inside))
    return float(np.sum(inside * (outside.cumsum() - outside / 2)) / (inside.sum() * outside.sum()))


def ranking_figure(
    figure: Callable[[Array, Array], float | None], actual: Array, scores: Array, scored: Sequence[int], support: Array
) -> float | None:
    """Measure how the `scored` classes rank above the rest. With none, take the mean over all but stray classes.

    `support` has each class's number of rows.
    """
    large = np.flatnonzero(support > MOST_STRAY_ROWS)
    each = [[at] for at in (large if len(large) > 1 else np.flatnonzero(support))]
    values = []
    for classes in [list(scored)] if scored else each:
        if 0 < (is_inside := np.isin(actual, classes)).sum() < len(actual):
            values.append(figure(is_inside, scores[:, classes].sum(axis=1)))
    return float(np.mean(np.array(values, dtype=float))) if values else None
