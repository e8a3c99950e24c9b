"""The fuzzy rules that a person requires. The search fits the other rules round them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.errors import UserError
from suffrage.estimator.training import Training
from suffrage.model.conditions import Condition, OneOf
from suffrage.model.fuzzy_rules import FuzzyRule, Ramp
from suffrage.model.scorecard_lines import Curve, Line, PointsRule, for_other_class
from suffrage.rules.fuzzy_rules.monotonic import EITHER_WAY, agreed, sign_of_points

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

    @property
    def columns_with_lines(self) -> list[int]:
        return [line.column for line in self.lines if not isinstance(line, PointsRule)]

    @classmethod
    def of(cls, training: Training, directions: Sequence[int]) -> "Required":
        given, unfitted, labels = [], [], []
        lines = []
        for rule in training.required:
            if rule.scored:
                lines.append(rule.scored if rule.label else for_other_class(rule.scored))
                if _breaks_constraint(lines[-1], directions, training.columns):
                    raise UserError(f"the required line {rule.line} breaks a monotonic constraint; drop one")
                continue
            points = rule.points or tuple(np.eye(training.n_classes)[rule.label or 0].tolist())
            lead = points[-1] - points[0]
            if rule.conditions and _breaks_constraint(PointsRule(rule.conditions, lead), directions, training.columns):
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


def allowed_sign(conditions: Sequence[Ramp | Condition], directions: Sequence[int], columns: Sequence[Column]) -> int:
    """Return the sign that a rule's conditions allow its points, or 0 if they leave it free."""
    ramps = []
    for condition in conditions:
        direction, spans = directions[condition.column], getattr(condition, "spans", ())
        if isinstance(condition, Ramp):
            ramps.append((direction, condition.end > condition.start))
        if isinstance(condition, OneOf):  # a set of ordered categories is a step up or down at each of its ends
            steps = np.diff(condition.holds(np.arange(len(columns[condition.column].values))).astype(int))
            ramps += [(direction, step > 0) for step in steps.tolist() if step]
        for low, high in spans:  # a crisp bound is a ramp with no width
            ramps += [(direction, True)] * bool(np.isfinite(low)) + [(direction, False)] * bool(np.isfinite(high))
    return sign_of_points(ramps)


def _breaks_constraint(line: Line, directions: Sequence[int], columns: Sequence[Column]) -> bool:
    if isinstance(line, PointsRule):
        sign = int(np.sign(line.points - line.otherwise))
        return bool(sign) and agreed(sign, allowed_sign(line.conditions, directions, columns)) == EITHER_WAY
    if isinstance(line, Curve):
        points = [own for _, own in line.knots]
    else:
        named = {value: group.points for group in line.groups for value in group.values}
        points = [named.get(value, line.other) for value in range(len(columns[line.column].values))]
    direction = directions[line.column]
    return direction == EITHER_WAY or bool((direction * np.diff(points) < 0).any())
