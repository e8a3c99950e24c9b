"""A dial for fuzzy rules: the base points."""

import math
from dataclasses import dataclass, replace

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.fuzzy_rules import FuzzyRules


@dataclass(frozen=True)
class PointsDial:
    """`rules` tell the negative side from the positive one, and `names` are the classes that stand for the two."""

    rules: FuzzyRules
    names: tuple[int, int]
    n_classes: int

    def scores(self, matrix: Array) -> Array:
        return np.diff(self.rules.scores(matrix), axis=1)[:, 0]

    def at(self, cut_off: float) -> FuzzyRules:
        *rules, base = self.rules.rules
        # Up to the next hundredth, so that a row at the cut-off wins and does not tie.
        lead = (math.floor(100 * (base.points[1] - base.points[0] - cut_off) + 1e-6) + 1) / 100
        spread = []
        for rule in (*rules, replace(base, points=(max(0.0, -lead), max(0.0, lead)))):
            points = dict(zip(self.names, rule.points, strict=True))
            spread.append(replace(rule, points=tuple(points.get(label, 0.0) for label in range(self.n_classes))))
        return FuzzyRules(tuple(spread), tuple(label for label in range(self.n_classes) if label not in self.names))
