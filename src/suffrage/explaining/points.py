"""The points that each rule gives each row. Explanations, reasons and contributions are all read off this matrix."""

from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.explaining.phrases import in_grains
from suffrage.model.rule_record import RuleRecord


@dataclass(frozen=True, eq=False)
class RulePoints:
    """By rule and class, the points that are `low` where a rule fails, and how far they `rise` where it holds.

    `usual` is how far each fuzzy rule holds on the average training row. A scorecard's lines average zero as they are.
    """

    low: Array
    rise: Array
    decides: Array
    usual: Array

    @classmethod
    def of(cls, rules: list[RuleRecord]) -> "RulePoints":
        low = np.array([rule.otherwise or np.zeros(len(rule.points)) for rule in rules])
        rise, n_rows = np.array([rule.points for rule in rules]) - low, max(1, rules[-1].support or 0)
        usual = [(rule.support or 0) / n_rows if rule.signed_for is None else 0.0 for rule in rules]
        return cls(low, rise, np.array([rule.decides for rule in rules]), np.array(usual))

    def for_class(self, strengths: Array, labels: Array | int) -> Array:
        """Give the points by row and rule for one class, or for a class that each row has in `labels`."""
        # A class that a deciding rule excludes has infinite points, which count only where that rule holds.
        return np.asarray(self.low.T[labels] + strengths * np.where(strengths != 0, self.rise.T[labels], 0))

    def rivals(self, strengths: Array, winners: Array) -> Array:
        """Find each row's runner-up by its points."""
        scores = in_grains(self.low.sum(axis=0) + strengths @ np.where(self.decides[:, None], 0, self.rise))
        scores[np.arange(len(scores)), winners] = -np.inf
        return np.asarray(scores.argmax(axis=1))

    def leads(self, strengths: Array, winners: Array, rivals: Array) -> Array:
        """Measure, by row and rule, how far the points put the winner ahead of its rival."""
        strengths = np.where(self.decides, 0, strengths)
        leads = self.for_class(strengths, winners) - self.for_class(strengths, rivals)
        leads[:, -1] = -np.inf  # the base points are the same for every row, so they explain nothing
        return np.asarray(leads)
