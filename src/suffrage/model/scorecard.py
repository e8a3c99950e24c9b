"""A model of two classes whose lines add up to the log odds of one of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from rich.cells import cell_len

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Position, quoted
from suffrage.model.deciding_rules import DecidingRule, deciding_lines
from suffrage.model.expression import Definition, Expression, Name, Number, Program
from suffrage.model.fuzzy_rules import (
    EQUALITY_LEGEND,
    RAMP_LEGEND,
    AddsPoints,
    DecisionThreshold,
    Ramp,
    rounded_scores,
    support_of,
)
from suffrage.model.rule_record import RuleRecord, deciding_records
from suffrage.model.scorecard_lines import SPACE, Curve, Line, PointsRule, entry_texts, line_name, signed
from suffrage.model.scorecard_records import LineUse, line_record, line_strength, line_uses, start_record
from suffrage.model.wrapping import hanging_entries, wrapped

LONGEST_ALIGNED = 28  # characters; a longer name would leave the other lines too little room


@dataclass(frozen=True)
class Scorecard(AddsPoints):
    """The `lines` give points for the class at position `label`, which add to `start`."""

    label: Position
    start: float
    lines: tuple[Line, ...] = ()
    threshold: DecisionThreshold | None = None
    deciding: tuple[DecidingRule, ...] = ()
    uses: tuple[LineUse, ...] = field(default=(), compare=False)  # of each line and the start, from `supported_by`
    wins_ties: Position = field(default=0, compare=False)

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

    @property
    def n_points(self) -> int:
        """Count the printed points that are not zero."""
        return int(np.count_nonzero([self.start, *(points for line in self.lines for points in line.all_points)]))

    def columns_used(self) -> set[int]:
        deciding = {condition.column for rule in self.deciding for condition in rule.conditions}
        return deciding | {column for line in self.lines for column in line.tested}

    def scores(self, matrix: Array) -> Array:
        """Add up the points by row and class. The other class has none."""
        scores = np.zeros((len(matrix), 2))
        scores[:, self.label] = sum((line.points_on(matrix) for line in self.lines), self.start)
        return rounded_scores(scores)

    def curves(self) -> list[Curve]:
        return [line for line in self.lines if isinstance(line, Curve)]

    def ramps(self) -> list[Ramp]:
        tests = (test for line in self.lines if isinstance(line, PointsRule) for test in line.conditions)
        return [test for test in tests if isinstance(test, Ramp)]

    def supported_by(self, matrix: Array, y: Array, weights: Array | None = None) -> "Scorecard":
        deciding, left, weights = self._counted(matrix, y, 2, weights)
        lines = (
            replace(line, support=support_of(line.strength(left), weights)) if isinstance(line, PointsRule) else line
            for line in self.lines
        )
        return replace(self, lines=tuple(lines), deciding=deciding, uses=line_uses(self.lines, left, weights))

    def records(self, columns: Sequence[Column], classes: Sequence[object]) -> list[RuleRecord]:
        n_uses = len(self.lines) + 1
        *by_line, of_start = self.uses if len(self.uses) == n_uses else [None] * n_uses
        lines = [line_record(line, use, self.label, columns) for line, use in zip(self.lines, by_line, strict=True)]
        start = start_record(self.start, of_start, self.label, classes)
        return [*deciding_records(self.deciding, start.support, columns, classes), *lines, start]

    def strengths(self, matrix: Array) -> Array:
        by_line = [line_strength(line, matrix) for line in self.lines]
        return self._with_deciding(matrix, [*by_line, np.ones(len(matrix))])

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

    def heading(self, classes: Sequence[object]) -> str:
        return f"POINTS FOR {quoted(classes[self.label])}, starting from {signed(self.start)}"

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        names = [line_name(columns[line.column].name) for line in self.lines if not isinstance(line, PointsRule)]
        width = max((cell_len(name) for name in names if cell_len(name) <= LONGEST_ALIGNED), default=0)
        texts = [*deciding_lines(self.deciding, columns, classes), self.heading(classes)]
        texts += [_line_text(line, columns, width) for line in self.lines]
        texts += [self.threshold.text(classes)] if self.threshold else []
        return "\n".join(texts + self._legends(columns))

    def _legends(self, columns: Sequence[Column]) -> list[str]:
        legends = ["Points are log odds."]
        if any(len(curve.knots) > 1 and not columns[curve.column].binary for curve in self.curves()):
            legends[0] += " They run straight between values, and are flat beyond."
        if not all(isinstance(line, PointsRule) for line in self.lines):
            legends[0] += " A missing value gets 0 unless stated."
        equalities = [ramp.is_equality(columns[ramp.column]) for ramp in self.ramps()]
        if not all(equalities):
            legends.append(f"{RAMP_LEGEND}.")
        return [*legends, EQUALITY_LEGEND] if any(equalities) else legends


def _line_text(line: Line, columns: Sequence[Column], width: int) -> str:
    """Print a line as the whole scorecard has it, with a column's name padded to this width."""
    if isinstance(line, PointsRule):
        support = "" if line.support is None else f"  [support {line.support}]"
        return wrapped(line.text(columns) + support)
    column = columns[line.column]
    return hanging_entries(line_name(column.name), entry_texts(line, column), width, SPACE)
