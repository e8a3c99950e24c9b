"""The fuzzy rules that a person requires. The search fits the other rules round them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.model.fuzzy_rules import FuzzyRule, Ramp
from suffrage.model.parsing import WrittenRule
from suffrage.rules.fuzzy_rules.monotonic import EITHER_WAY, agreed, sign_of_points

LEAST_POINTS = 0.01


@dataclass(frozen=True)
class Required:
    """`given` rules have their points. The points of `open` ones are fitted.

    Each open rule speaks for the class at its position in `labels`.
    """

    given: tuple[FuzzyRule, ...] = ()
    open: tuple[FuzzyRule, ...] = ()
    labels: tuple[int, ...] = ()

    @classmethod
    def of(cls, written: Sequence[WrittenRule], directions: Sequence[int], n_classes: int) -> "Required":
        given, unfitted, labels = [], [], []
        for rule in written:
            points = rule.points or tuple(np.eye(n_classes)[rule.label or 0].tolist())
            sign = int(np.sign(points[-1] - points[0]))
            if sign and agreed(sign, _allowed_sign(rule, directions)) == EITHER_WAY:
                raise UserError(f"the required rule on line {rule.line} breaks a monotonic constraint; drop one")
            if rule.points is None:
                unfitted.append(FuzzyRule(rule.conditions, ()))
                labels.append(rule.label or 0)
            else:
                given.append(FuzzyRule(rule.conditions, points))
        return cls(tuple(given), tuple(unfitted), tuple(labels))

    def without_contradictions(self, fitted: Any) -> "Required":
        """Each open rule that the data left without points for its class is given the least that prints."""
        given, unfitted, labels = list(self.given), [], []
        for rule, label, result in zip(self.open, self.labels, fitted.rules[len(self.given) :], strict=False):
            if any(result.points):
                unfitted.append(rule)
                labels.append(label)
            else:
                points = LEAST_POINTS * np.eye(len(result.points))[label]
                given.append(FuzzyRule(rule.conditions, tuple(points.tolist())))
        return Required(tuple(given), tuple(unfitted), tuple(labels))

    def offsets(self, matrix: Array, n_classes: int) -> Array:
        """The given rules' points, by class and row. Of two classes, there is only the second's lead."""
        points = np.zeros((n_classes, len(matrix)))
        for rule in self.given:
            points += np.outer(rule.points, rule.strength(matrix))
        return np.diff(points, axis=0) if n_classes == 2 else points


NONE_REQUIRED = Required()


def _allowed_sign(rule: WrittenRule, directions: Sequence[int]) -> int:
    ramps = []
    for condition in rule.conditions:
        direction, spans = directions[condition.column], getattr(condition, "spans", ())
        if isinstance(condition, Ramp):
            ramps.append((direction, condition.end > condition.start))
        for low, high in spans:  # a crisp bound is a ramp with no width
            ramps += [(direction, True)] * bool(np.isfinite(low)) + [(direction, False)] * bool(np.isfinite(high))
    return sign_of_points(ramps)
