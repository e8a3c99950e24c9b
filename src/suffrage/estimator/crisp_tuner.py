"""A decision threshold for rule lists and trees, which have no score to put one on.

To catch more positives, each of their thresholds moves outward by the same share of the training rows. As that
share grows, the rules with the most positives left raise the alarm too.
"""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.repeated_rows import weighted_by_cost, with_repeated_rows
from suffrage.estimator.training import Training
from suffrage.fitness.tuning import SHARED
from suffrage.model.conditions import INF, Condition, Ranges
from suffrage.model.kinds import Structure
from suffrage.model.outcomes import count_classes, make_outcome
from suffrage.model.thresholds import threshold_between

# How far each threshold moves, as a share of the training rows. The last level raises the alarm on every row.
MARGINS = np.concatenate([-np.geomspace(0.2, 0.004, 10), [0], np.geomspace(0.003, 1, 120)])
IDLE_ROWS = (1, 2)  # so few that dropping their alarm hardly changes the recall on new rows


class CrispTuner:
    """For a RuleList or a Tree. A row's score is minus the first level from which on it raises the alarm."""

    is_smooth: ClassVar[bool] = False

    def __init__(self, structure: Any, training: Training) -> None:
        training = training if training.purpose.recall is None else with_repeated_rows(weighted_by_cost(training))
        self.structure, self.training = structure, training
        self.is_positive = np.isin(np.arange(training.n_classes), training.positive)
        self.alarms = self.is_positive[[outcome.label for outcome in structure.outcomes]]
        counts = np.array([outcome.counts for outcome in structure.outcomes])
        sides = np.column_stack([counts[:, ~self.is_positive].sum(axis=1), counts[:, self.is_positive].sum(axis=1)])
        # Laplace's estimates of the share of each side that an outcome takes.
        shares = (sides + training.n_variants / 2) / (sides.sum(axis=0) + training.n_variants)
        self.suspicion = shares[:, 1] / shares[:, 0]
        self.leanings = structure.leanings(self.alarms, sides)
        self._sorted: dict[int, Array] = {}

    def _moved(self, column: int, threshold: float, share: float) -> float:
        if column not in self._sorted:
            values = self.training.matrix[:, column]
            self._sorted[column] = np.sort(values[~np.isnan(values)])
        values = self._sorted[column]
        if abs(threshold) == INF or not (steps := int(share * len(values))):
            return threshold
        below = int(np.searchsorted(values, threshold, side="right")) + steps
        if 0 < below < len(values):  # equal values move together, and only if all of them are reached
            below = int(np.searchsorted(values, values[below - (steps < 0)], side="left" if steps > 0 else "right"))
        if not 0 < below < len(values):
            if (below <= 0) == (steps > 0):  # It is still outside the values, on the side that it came from.
                return threshold
            return INF if steps > 0 else -INF
        moved = threshold_between(values[below - 1], values[below], self.training.columns[column])
        return max(moved, threshold) if steps > 0 else min(moved, threshold)

    def _widened(self, condition: Condition, share: float) -> Condition:
        if not isinstance(condition, Ranges):
            return condition
        column = condition.column
        spans = ((self._moved(column, low, -share), self._moved(column, high, share)) for low, high in condition.spans)
        return replace(condition, spans=tuple((low, high) for low, high in spans if low < high))

    def _at_level(self, level: int) -> tuple[Any, Array]:
        margin = float(MARGINS[level])
        moved = self.structure.with_conditions(lambda at, test: self._widened(test, self.leanings[at] * margin))
        return moved, self.alarms | (margin >= 1) | (self.suspicion * margin * SHARED.doubt > 0.1)

    def scores(self, matrix: Array) -> Array:
        first = np.zeros(len(matrix))
        for level in range(len(MARGINS)):
            moved, alarms = self._at_level(level)
            first[~alarms[moved.fire(matrix)]] = level + 1
        return -first

    def on_training_rows(self) -> Structure:
        """Return the structure as it is, since the search aimed at the cost or the recall."""
        structure: Structure = self.structure
        return structure

    def _simplified(self, structure: Any, alarms: Array) -> tuple[Any, Array, Array]:
        """Simplify the structure, and return it with its alarms and its rows by outcome and class.

        Moving the thresholds can leave an alarm with a negative row or two and nothing else. That alarm is dropped.
        """
        training = self.training
        structure, alarms = structure.simplified(alarms, training.matrix)
        counts = count_classes(structure.fire(training.matrix), training.y, len(alarms), training.n_classes)
        is_idle = alarms & ~counts[:, self.is_positive].any(axis=1) & np.isin(counts.sum(axis=1), IDLE_ROWS)
        return self._simplified(structure, alarms & ~is_idle) if is_idle.any() else (structure, alarms, counts)

    def at(self, threshold: float) -> Structure:
        training = self.training
        structure, alarms, counts = self._simplified(*self._at_level(int(-threshold)))
        merit = counts + 1e-6 * np.bincount(training.y, minlength=training.n_classes) / len(training.y)
        labels = np.where(self.is_positive == alarms[:, None], merit, -1).argmax(axis=1)
        finished: Structure = replace(structure, outcomes=tuple(map(make_outcome, labels, counts)))
        return finished
