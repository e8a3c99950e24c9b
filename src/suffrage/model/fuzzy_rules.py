"""Rules whose conditions fade in across a range, and whose points add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Condition, Position, quoted
from suffrage.model.sql.cells import ordered_value
from suffrage.model.sql.dialects import Dialect
from suffrage.model.sql.expression import condition_test
from suffrage.model.thresholds import threshold_text

LEGEND = "A condition holds from 0 at its first number to 1 at its second. AND multiplies, and the most points win."
_GRAIN = 1e9  # scores are rounded to a billionth, so that a tie is a tie in SQL too


@dataclass(frozen=True)
class Ramp:
    """Membership runs from 0 at `start` to 1 at `end`, which may be the lower. A missing value counts as `usual`."""

    column: Position
    start: float
    end: float
    usual: float

    def __post_init__(self) -> None:
        if self.start == self.end or not np.isfinite([self.start, self.end, self.usual]).all():
            raise ValueError("a ramp needs two different, finite ends")

    def holds(self, values: Array) -> Array:
        known = np.where(np.isnan(values), self.usual, values).clip(
            min(self.start, self.end), max(self.start, self.end)
        )
        return np.asarray((known / 2 - self.start / 2) / (self.end / 2 - self.start / 2))  # halved, against overflow

    def text(self, column: Column) -> str:
        words = ("early", "late") if column.kind == "date" else ("low", "high")
        ends = " -> ".join(threshold_text(value, column) for value in (self.start, self.end))
        return f"{quoted(column.name)} is {words[self.end > self.start]} ({ends})"

    def sql(self, column: Column, sql: Dialect) -> str:
        value = ordered_value(column, sql)
        value = sql.seconds.format(value) if column.kind == "date" else value
        rise = f"(COALESCE({value}, {_double(self.usual)}) - {_double(self.start)}) / {_double(self.end - self.start)}"
        return f"{sql.greatest}(0, {sql.least}(1, {rise}))"


def _double(value: float) -> str:
    """With an exponent, or some engines would divide whole numbers or short decimals."""
    text = repr(float(value)) if "e" in repr(float(value)) else f"{float(value)!r}e0"
    return f"({text})" if value < 0 else text


@dataclass(frozen=True)
class FuzzyRule:
    """Each class gets its `points` times the product of the conditions' memberships."""

    conditions: tuple[Ramp | Condition, ...]
    points: tuple[float, ...]

    def strength(self, matrix: Array) -> Array:
        strength = np.ones(len(matrix))
        for condition in self.conditions:
            strength *= condition.holds(matrix[:, condition.column])
        return strength

    def head(self, columns: Sequence[Column]) -> str:
        tests = " AND ".join(condition.text(columns[condition.column]) for condition in self.conditions)
        return f"IF {tests} THEN" if tests else "ALWAYS"

    def points_text(self, classes: Sequence[object], strength: float = 1.0) -> str:
        moved = sorted((-points, label) for label, points in enumerate(self.points) if points)
        return ", ".join(f"{quoted(classes[label])} {round(-points * strength, 2):+g}" for points, label in moved)

    def sql(self, columns: Sequence[Column], sql: Dialect) -> list[str]:
        """The factors of its strength."""
        return [
            condition.sql(columns[condition.column], sql)
            if isinstance(condition, Ramp)
            else f"CASE WHEN {condition_test(condition, columns[condition.column], sql)} THEN 1 ELSE 0 END"
            for condition in self.conditions
        ]


@dataclass(frozen=True)
class FuzzyRules:
    """The last rule has no condition, and holds the base points. Probabilities are the softmax of the sums.

    Classes that are `left_out` are never predicted, because another stands for their side of an alarm. Only models
    of format 2 have any.
    """

    rules: tuple[FuzzyRule, ...]
    left_out: tuple[Position, ...] = ()

    @property
    def n_rules(self) -> int:
        return len(self.rules)

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self.rules)

    @property
    def n_points(self) -> int:
        return sum(points != 0 for rule in self.rules for points in rule.points)

    def strengths(self, matrix: Array) -> Array:
        return np.column_stack([rule.strength(matrix) for rule in self.rules])

    def scores(self, matrix: Array) -> Array:
        scores = np.zeros((len(matrix), len(self.rules[0].points)))
        for rule in self.rules:
            scores += rule.strength(matrix)[:, None] * rule.points
        scores[:, list(self.left_out)] = -np.inf
        return np.round(scores * _GRAIN) / _GRAIN

    def shares(self, matrix: Array) -> Array:
        return np.asarray(softmax(self.scores(matrix), axis=1))

    def ramps(self) -> list[Ramp]:
        return [condition for rule in self.rules for condition in rule.conditions if isinstance(condition, Ramp)]

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        shown = [rule for rule in self.rules if any(rule.points)]
        lines = [f"{rule.head(columns)} {rule.points_text(classes)}" for rule in shown]
        usual = {columns[ramp.column]: ramp.usual for ramp in self.ramps()}
        if usual:
            gaps = ", ".join(
                f"{quoted(column.name)} {threshold_text(value, column)}" for column, value in usual.items()
            )
            lines += [LEGEND, f"A missing value counts as: {gaps}"]
        return "\n".join(lines) or f"ALWAYS {quoted(classes[0])} +0"

    def explain(self, matrix: Array, columns: Sequence[Column], classes: Sequence[object]) -> Array:
        """For each row, the rules that hold at all, with the points that each gives it."""
        heads = [rule.head(columns) for rule in self.rules]
        texts = [
            "; ".join(
                f"{head} {rule.points_text(classes, strength)}"
                for head, rule, strength in zip(heads, self.rules, row, strict=True)
                if strength and any(rule.points)
            )
            for row in self.strengths(matrix).tolist()
        ]
        return np.array(texts, dtype=object)

    def draw(self, path: Path, columns: Sequence[Column], classes: Sequence[object], title: str) -> None:
        from suffrage.model.ramp_drawing import draw_rules  # late, since matplotlib is slow to import

        draw_rules(self, path, columns, classes, title)

    def sql(self, columns: Sequence[Column], classes: Sequence[object], dialect: Dialect) -> str:
        factors, scores = [rule.sql(columns, dialect) for rule in self.rules], []
        labels = [label for label in range(len(classes)) if label not in self.left_out]
        for label in labels:
            terms = [
                " * ".join([*own, _double(rule.points[label])])
                for rule, own in zip(self.rules, factors, strict=True)
                if rule.points[label]
            ]
            scores.append("ROUND(1e9 * (" + ("\n    + ".join(terms) or "0") + "))")
        cases = [f"  WHEN {score} THEN {dialect.literal(classes[i])}" for score, i in zip(scores, labels, strict=True)]
        return "\n".join([f"CASE {dialect.greatest}(", "  " + ",\n  ".join(scores) + ")", *cases, "END"])
