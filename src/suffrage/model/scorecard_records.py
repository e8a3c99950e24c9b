"""A scorecard's lines as records of rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Position, quoted
from suffrage.model.fuzzy_rules import support_of
from suffrage.model.rule_record import RuleRecord
from suffrage.model.scorecard_lines import Line, PointsRule, signed

START = "starting points"


@dataclass(frozen=True)
class LineUse:
    """What a line did on the training rows. `spread` is the standard deviation of its points.

    A rule's `support` is the sum of its strengths. For a line on one column, it counts the rows with points above 0.
    """

    support: Position
    spread: float


def _ends(line: Line) -> tuple[float, float]:
    """Return the points where the line does not hold, and where it holds fully."""
    if isinstance(line, PointsRule):
        return line.otherwise, line.points
    return min(line.all_points), max(line.all_points)


def line_strength(line: Line, matrix: Array) -> Array:
    """Say how far a rule holds on each row, or how far a column's points are from their lowest to their highest."""
    if isinstance(line, PointsRule):
        return line.strength(matrix)
    low, high = _ends(line)
    return np.asarray(((line.points_on(matrix) - low) / (high - low or 1)).clip(0, 1))


def line_uses(lines: Sequence[Line], matrix: Array, weights: Array) -> tuple[LineUse, ...]:
    """Measure each line on the training rows, and then the start, which they all get."""
    uses = []
    for line in lines:
        points = line.points_on(matrix)
        support = support_of(line.strength(matrix) if isinstance(line, PointsRule) else points > 1e-9, weights)
        spread = np.sqrt(np.cov(points, aweights=weights, ddof=0)) if len(points) else 0.0
        uses.append(LineUse(support, float(f"{round(float(spread), 12):.4g}")))
    return (*uses, LineUse(support_of(weights), 0.0))


def _for_class(label: int, points: float) -> tuple[float, float]:
    return (0.0, points) if label else (points, 0.0)


def line_record(line: Line, use: LineUse | None, label: int, columns: Sequence[Column]) -> RuleRecord:
    (otherwise, points), text = _ends(line), line.text(columns)
    conditions = line.conditions if isinstance(line, PointsRule) else ()
    return RuleRecord(
        text=text,
        name=text if conditions else columns[line.tested[0]].name,
        conditions=conditions,
        tested=line.tested,
        label=label if points >= otherwise else 1 - label,
        points=_for_class(label, points),
        weight=use.spread if use else abs(points - otherwise) / 2,
        support=use.support if use else None,
        otherwise=_for_class(label, otherwise),
        signed_for=label,
    )


def start_record(start: float, use: LineUse | None, label: int, classes: Sequence[object]) -> RuleRecord:
    text, favoured = f"{START} for {quoted(classes[label])}: {signed(start)}", label if start > 0 else 1 - label
    support = use.support if use else None
    return RuleRecord(text, START, (), (), favoured, _for_class(label, start), 0, support, signed_for=label)
