"""A decision threshold for fuzzy rules. It is kept beside the rules, so that their probabilities stay calibrated."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from suffrage.data.columns import Array, Column
from suffrage.model.fuzzy_rules import DecisionThreshold, FuzzyRules
from suffrage.model.thresholds import threshold_between

SLACK = 0.02  # how far down a threshold may move, in points, so that it is short to print
MOST_POINTS = 30.0  # further out, probabilities cannot be told from 0 or 1


@dataclass(frozen=True)
class PointsTuner:
    """`rules` have two classes. Adding `shift` to the points of the `positive` one calibrates them."""

    rules: FuzzyRules
    positive: int
    shift: float = 0.0

    def scores(self, matrix: Array) -> Array:
        scores = self.rules.scores(matrix)
        return np.asarray(scores[:, self.positive] - scores[:, 1 - self.positive])

    def calibrated(self, matrix: Array, is_positive: Array, weights: Array) -> "PointsTuner":
        """So that the mean probability on these rows is their share of positives."""
        scores, share = self.scores(matrix), np.average(is_positive, weights=weights)
        reach = np.abs(scores).max() + MOST_POINTS
        shift = brentq(lambda shift: np.average(expit(scores + shift), weights=weights) - share, -reach, reach)
        return replace(self, shift=round(shift, 2))

    def at(self, threshold: float) -> FuzzyRules:
        top = float(np.clip(threshold + self.shift, -MOST_POINTS, MOST_POINTS))
        return self.at_probability(threshold_between(expit(top - SLACK), expit(top), Column("probability", "numeric")))

    def at_probability(self, probability: float) -> FuzzyRules:
        *rules, base = self.rules.rules
        points = np.array(base.points)
        points[self.positive] += self.shift
        rules.append(replace(base, points=tuple((points - points.min()).round(2).tolist())))
        return FuzzyRules(tuple(rules), threshold=DecisionThreshold(self.positive, probability))
