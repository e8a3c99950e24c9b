"""The fuzzy rules that a person requires. The search fits the other rules round them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.estimator.training import Training
from suffrage.model.directions import breaks_constraint
from suffrage.model.fuzzy_rules import FuzzyRule
from suffrage.model.scorecard_lines import Line, PointsRule, for_other_class

LEAST_POINTS = 0.01


@dataclass(frozen=True)
class Required:
    """`given` rules have their points. The points of `open` ones are fitted.

    Each open rule speaks for the class at its position in `labels`. A scorecard's `lines` have their points for the
    second class.
    """

    given: tuple[FuzzyRule, ...] = ()
    open: tuple[FuzzyRule, ...] = ()
    labels: tuple[int, ...] = ()
    lines: tuple[Line, ...] = ()

    def closed_columns(self, training: Training) -> set[int]:
        """Find the columns whose whole effect is a required line, and the formulas that read one of them."""
        closed = {line.column for line in self.lines if not isinstance(line, PointsRule)}
        formulas = enumerate(training.formulas, training.n_inputs)
        return closed | {at for at, formula in formulas if closed & formula.columns_used()}

    @classmethod
    def of(cls, training: Training, directions: Sequence[int]) -> "Required":
        given, unfitted, labels = [], [], []
        lines = []
        for rule in training.required:
            if rule.scored:
                lines.append(rule.scored if rule.label else for_other_class(rule.scored))
                if breaks_constraint(lines[-1], directions, training.columns):
                    raise UserError(f"the required line {rule.line} breaks a monotonic constraint; drop one")
                continue
            points = rule.points or tuple(np.eye(training.n_classes)[rule.label or 0].tolist())
            lead = points[-1] - points[0]
            if rule.conditions and breaks_constraint(PointsRule(rule.conditions, lead), directions, training.columns):
                raise UserError(f"the required rule on line {rule.line} breaks a monotonic constraint; drop one")
            if rule.points is None:
                unfitted.append(FuzzyRule(rule.conditions, ()))
                labels.append(rule.label or 0)
            else:
                given.append(FuzzyRule(rule.conditions, points))
        return cls(tuple(given), tuple(unfitted), tuple(labels), tuple(lines))

    def without_contradictions(self, has_points: Sequence[bool], n_classes: int) -> "Required":
        """Each open rule that the data left without points for its class is given the least that prints."""
        given, unfitted, labels = list(self.given), [], []
        for rule, label, is_supported in zip(self.open, self.labels, has_points, strict=True):
            if is_supported:
                unfitted.append(rule)
                labels.append(label)
            else:
                points = LEAST_POINTS * np.eye(n_classes)[label]
                given.append(FuzzyRule(rule.conditions, tuple(points.tolist())))
        return Required(tuple(given), tuple(unfitted), tuple(labels), self.lines)

    def offsets(self, matrix: Array, n_classes: int) -> Array:
        """The given rules' points, by class and row. Of two classes, there is only the second's lead."""
        points = np.zeros((n_classes, len(matrix)))
        for rule in self.given:
            points += np.outer(rule.points, rule.strength(matrix))
        for line in self.lines:
            points[1] += line.points_on(matrix)
        return np.diff(points, axis=0) if n_classes == 2 else points


NONE_REQUIRED = Required()
