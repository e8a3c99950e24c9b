"""A decision threshold for fuzzy rules, which moves the base points."""

import math
from dataclasses import dataclass, replace

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.fuzzy_rules import FuzzyRules


@dataclass(frozen=True)
class PointsTuner:
    """`rules` tell the negative side from the positive one, which is the class at position `positive`."""

    rules: FuzzyRules
    positive: int

    def scores(self, matrix: Array) -> Array:
        return np.diff(self.rules.scores(matrix), axis=1)[:, 0]

    def at(self, threshold: float) -> FuzzyRules:
        *rules, base = self.rules.rules
        # Up to the next hundredth, so that a row at the threshold wins and does not tie.
        lead = (math.floor(100 * (base.points[1] - base.points[0] - threshold) + 1e-6) + 1) / 100
        rules.append(replace(base, points=(max(0.0, -lead), max(0.0, lead))))
        if self.positive == 0:
            rules = [replace(rule, points=rule.points[::-1]) for rule in rules]
        return FuzzyRules(tuple(rules))
