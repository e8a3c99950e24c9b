"""A model of two classes whose lines add up to the log odds of one of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Position, quoted
from suffrage.model.deciding_rules import DecidingRule, deciding_lines
from suffrage.model.expression import Definition, Expression, Name, Number, Program
from suffrage.model.fuzzy_rules import AddsPoints, DecisionThreshold, Ramp, rounded_scores, support_of
from suffrage.model.rule_record import RuleRecord, deciding_records
from suffrage.model.scorecard_lines import Line, PointsRule, signed
from suffrage.model.scorecard_records import LineUse, line_records, line_strength, line_uses


@dataclass(frozen=True)
class Scorecard(AddsPoints):
    """The `lines` give points for the class at position `label`, which add to `start`."""

    label: Position
    start: float
    lines: tuple[Line, ...] = ()
    threshold: DecisionThreshold | None = None
    deciding: tuple[DecidingRule, ...] = ()
    uses: tuple[LineUse, ...] = field(default=(), compare=False)  # of each line and the start, from `supported_by`

    def __post_init__(self) -> None:
        self._check(2)
        if self.label > 1 or not np.isfinite(self.start):
            raise ValueError("a scorecard needs finite points for one of two classes")

    @property
    def n_rules(self) -> int:
        return len(self.deciding) + len(self.lines) + 1

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self.deciding) + sum(line.size for line in self.lines)

    def columns_used(self) -> set[int]:
        deciding = {condition.column for rule in self.deciding for condition in rule.conditions}
        return deciding | {column for line in self.lines for column in line.tested}

    def scores(self, matrix: Array) -> Array:
        """Add up the points by row and class. The other class has none."""
        scores = np.zeros((len(matrix), 2))
        scores[:, self.label] = sum((line.points_on(matrix) for line in self.lines), self.start)
        return rounded_scores(scores)

    def ramps(self) -> list[Ramp]:
        tests = (test for line in self.lines if isinstance(line, PointsRule) for test in line.conditions)
        return [test for test in tests if isinstance(test, Ramp)]

    def supported_by(self, matrix: Array, y: Array) -> "Scorecard":
        deciding, left = self._counted(matrix, y, 2)
        lines = (
            replace(line, support=support_of(line.strength(left))) if isinstance(line, PointsRule) else line
            for line in self.lines
        )
        return replace(self, lines=tuple(lines), deciding=deciding, uses=line_uses(self.lines, left))

    def records(self, columns: Sequence[Column], classes: Sequence[object]) -> list[RuleRecord]:
        own = line_records(self.lines, self.start, self.uses, self.label, columns, classes)
        return deciding_records(self.deciding, own[-1].support, columns, classes) + own

    def strengths(self, matrix: Array) -> Array:
        return self._with_deciding(
            matrix, [*(line_strength(line, matrix) for line in self.lines), np.ones(len(matrix))]
        )

    def for_worst_case(self, columns: Collection[int], positive: Collection[int]) -> "Scorecard":
        """Let a gap in these columns get each line's most alarming points."""
        lines = (line.for_worst_case(columns, 1 if self.label in positive else -1) for line in self.lines)
        deciding = (rule.for_worst_case(columns, positive) for rule in self.deciding)
        return replace(self, lines=tuple(lines), deciding=tuple(deciding))

    def lower(self, columns: Sequence[Column], classes: Sequence[object]) -> Program:
        numbered = enumerate(self.lines, len(self.deciding) + 1)
        parts = [Definition(f"line_{number}", line.lower(columns), line.text(columns)) for number, line in numbered]
        own: list[Expression] = [Number(self.start), *(Name(part.name) for part in parts)]
        return self._program(parts, {label: own if label == self.label else [] for label in (0, 1)}, columns, classes)

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        heading = f"POINTS FOR {quoted(classes[self.label])}, starting from {signed(self.start)}"
        lines = [
            *deciding_lines(self.deciding, columns, classes),
            heading,
            *(line.text(columns) for line in self.lines),
        ]
        return "\n".join(lines + ([self.threshold.text(classes)] if self.threshold else []))

    def draw(self, path: Path, columns: Sequence[Column], classes: Sequence[object], title: str) -> None:
        raise NotImplementedError
