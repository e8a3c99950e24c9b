"""Giving each rule or leaf its class, for the fewest weighted errors or the fewest false alarms at a least recall."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.threshold_refinement import Payoffs
from suffrage.estimator.training import Training
from suffrage.fitness.arithmetic import logs
from suffrage.fitness.bitsets import Rows
from suffrage.fitness.criterion import Criterion, false_alarms
from suffrage.model.outcomes import Outcome, count_classes, make_outcome


@dataclass(frozen=True)
class Labeller:
    """The search tells apart the classes of `rows`. Of two, the second is the positive one, or the model's focus.

    `weights` are those classes'. `misses` is how many positive rows may be missed, and None without any.
    """

    training: Training
    rows: Rows
    weights: Array
    misses: int | None
    side_of_class: Array
    class_weights: Array

    @classmethod
    def of(cls, training: Training) -> "Labeller":
        """Take the mean weight of each class's rows as its own. `weighed_by_evidence` puts class weights in those."""
        classes, sizes = np.arange(training.n_classes), np.bincount(training.y, minlength=training.n_classes)
        weights = np.bincount(training.y, training.row_weights, training.n_classes) / np.maximum(sizes, 1)
        if not training.positive:
            sides = classes[::-1] if training.focus == 0 else classes  # so that the classes' names steer no search
            return cls(training, Rows.of(sides[training.y], training.n_classes), weights[sides], None, sides, weights)
        sides = np.isin(classes, training.positive).astype(np.int64)
        rows = Rows.of(sides[training.y], 2)
        misses = int(rows.totals[1]) - math.ceil((training.purpose.recall or 1) * rows.totals[1] - 1e-9)
        return cls(training, rows, np.bincount(rows.y, weights[training.y]) / rows.totals, misses, sides, weights)

    @property
    def has_positive(self) -> bool:
        return self.misses is not None

    def count(self, fired: Array, n_outcomes: int) -> Array:
        return count_classes(fired, self.rows.y, n_outcomes, len(self.weights))

    def decide(self, counts: Array) -> Array:
        """What each outcome predicts, among the classes of the search."""
        if not self.has_positive:
            overall = self.rows.totals * self.weights
            return np.asarray((counts * self.weights + 1e-3 * overall / overall.sum()).argmax(axis=1))
        alarm = np.zeros(len(counts), dtype=np.int64)
        false_alarms(np.ascontiguousarray(counts), len(counts), self.misses or 0, alarm)
        return alarm

    def payoffs(self, fired: Array, decisions: Sequence[int], criterion: Criterion | None) -> Payoffs:
        """What each row is worth in each outcome. A positive row that is caught must stay caught.

        Without a `criterion` nothing is worth anything, so a threshold only moves to the middle of its gap.
        """
        y, right = self.rows.y, np.eye(len(self.weights))[decisions]
        if criterion is None:
            return Payoffs(y, np.zeros(len(y)), right)
        if self.has_positive:
            return Payoffs(y, np.where(y == 0, 1.0, np.where(right[fired, 1], len(y), 0.01)), right, lean=True)
        weighted = self.count(fired, len(decisions)) * self.weights + 1 / len(self.weights)
        log_probabilities = logs(weighted / weighted.sum(axis=1, keepdims=True))
        return Payoffs(y, self.weights[y], criterion.error * right + criterion.log * log_probabilities)

    def outcomes(self, fired: Array, decisions: Sequence[int]) -> tuple[Outcome, ...]:
        """Each outcome names the heaviest of the user's classes on the side that it decided for."""
        training = self.training
        counts = count_classes(fired, training.y, len(decisions), training.n_classes)
        totals = np.bincount(training.y, minlength=training.n_classes)
        merit = counts * self.class_weights + 1e-6 * totals / len(training.y)
        labels = np.where(self.side_of_class == np.array(decisions)[:, None], merit, -1).argmax(axis=1)
        return tuple(make_outcome(label, own, self.class_weights) for label, own in zip(labels, counts, strict=True))
