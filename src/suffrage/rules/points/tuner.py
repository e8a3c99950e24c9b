"""A decision threshold for fuzzy rules. It is kept beside the rules, so that their probabilities stay calibrated."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from suffrage.data.columns import Array, Column
from suffrage.estimator.threshold import highest_threshold
from suffrage.estimator.training import Training, class_weights
from suffrage.model.fuzzy_rules import DecisionThreshold
from suffrage.model.scorecard import Scorecard
from suffrage.model.thresholds import threshold_between

SLACK = 0.02  # how far down a threshold may move, in points, so that it is short to print
MOST_POINTS = 30.0  # further out, probabilities cannot be told from 0 or 1


class PointsTuner:
    """For a scorecard with points for the positive class. Adding `shift` to them calibrates it."""

    is_smooth: ClassVar[bool] = True

    def __init__(self, structure: Any, training: Training) -> None:
        self.rules: Scorecard = structure
        self.training, (self.positive,) = training, training.positive
        self.shift = self._calibrating_shift(training.row_weights * class_weights(training)[training.y])

    def scores(self, matrix: Array) -> Array:
        scores = self.rules.scores(matrix)
        return np.asarray(scores[:, self.positive] - scores[:, 1 - self.positive])

    def _calibrating_shift(self, weights: Array) -> float:
        """Return the points that make the mean probability on the training rows their share of positives."""
        scores, share = self.scores(self.training.matrix), np.average(self.training.is_positive, weights=weights)
        reach = np.abs(scores).max() + MOST_POINTS
        shift = brentq(lambda shift: np.average(expit(scores + shift), weights=weights) - share, -reach, reach)
        return round(float(shift), 2)

    def on_training_rows(self) -> Scorecard:
        training, purpose = self.training, self.training.purpose
        if purpose.recall is None:
            return self.at_probability(purpose.threshold_for_cost())
        scores, weights = self.scores(training.matrix[training.is_positive]), training.row_weights[training.is_positive]
        return self.at(highest_threshold(scores, weights, 1 - purpose.recall))

    def at(self, threshold: float) -> Scorecard:
        top = float(np.clip(threshold + self.shift, -MOST_POINTS, MOST_POINTS))
        return self.at_probability(threshold_between(expit(top - SLACK), expit(top), Column("probability", "numeric")))

    def at_probability(self, probability: float) -> Scorecard:
        start = round(self.rules.start + self.shift, 2) + 0.0
        return replace(self.rules, start=start, threshold=DecisionThreshold(self.positive, probability))
