"""The lines of a scorecard: a curve for a number, groups for a category, and rules on several columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Condition, Position, quoted
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.thresholds import threshold_text


def signed(points: float) -> str:
    return f"{points:+}" if points else "0"


@dataclass(frozen=True)
class Curve:
    """Points that run straight between `knots`, and are flat beyond them. A knot is a value and its points.

    Each of `codes`, such as 99999999 for unknown, has points of its own. A gap gets `missing`.
    """

    column: Position
    knots: tuple[tuple[float, float], ...]
    codes: tuple[tuple[float, float], ...] = ()
    missing: float = 0.0

    def __post_init__(self) -> None:
        values = [value for value, _ in self.knots]
        if not values or values != sorted(set(values)) or not np.isfinite([*self.knots, *self.codes]).all():
            raise ValueError("a curve needs finite knots in rising order")

    @property
    def tested(self) -> tuple[int, ...]:
        return (self.column,)

    @property
    def size(self) -> int:
        """Count each sloping stretch, each code and a gap with points of its own as one condition."""
        slopes = np.count_nonzero(np.diff([points for _, points in self.knots]))
        return max(1, int(slopes) + len(self.codes) + bool(self.missing))

    def points_on(self, matrix: Array) -> Array:
        values = matrix[:, self.column]
        points = np.full(len(values), self.knots[0][1])
        for (start, before), (end, after) in zip(self.knots, self.knots[1:], strict=False):
            points += (after - before) * Ramp(self.column, start, end, start).holds(values)
        for code, own in self.codes:
            points[values == code] = own
        return np.where(np.isnan(values), self.missing, points)

    def text(self, columns: Sequence[Column]) -> str:
        column = columns[self.column]
        parts = [f"{threshold_text(value, column)}: {signed(points)}" for value, points in self.knots]
        parts += [f"exactly {threshold_text(value, column)}: {signed(points)}" for value, points in self.codes]
        parts += [f"missing: {signed(self.missing)}"] * bool(self.missing)
        return "   ".join([quoted(column.name), *parts])


@dataclass(frozen=True)
class Group:
    """The categories at these positions in their column, and a gap if `missing`."""

    values: tuple[Position, ...]
    points: float
    missing: bool = False


@dataclass(frozen=True)
class Groups:
    """Points for groups of categories. Any `other` value, even a gap or one that training never saw, gets its own."""

    column: Position
    groups: tuple[Group, ...]
    other: float = 0.0

    @property
    def tested(self) -> tuple[int, ...]:
        return (self.column,)

    @property
    def size(self) -> int:
        """Count each different amount of points beyond the first as one condition."""
        return max(1, len({group.points for group in self.groups} | ({self.other} - {0.0})) - 1)

    def points_on(self, matrix: Array) -> Array:
        values = matrix[:, self.column]
        points = np.full(len(values), self.other)
        for group in self.groups:
            points[np.isin(values, group.values) | (np.isnan(values) & group.missing)] = group.points
        return points

    def text(self, columns: Sequence[Column]) -> str:
        column, parts = columns[self.column], []
        for group in self.groups:
            names = [quoted(column.values[value]) for value in group.values] + ["missing"] * group.missing
            parts.append(f"{', '.join(names)}: {signed(group.points)}")
        parts += [f"any other: {signed(self.other)}"] * bool(self.other)
        return "   ".join([quoted(column.name), *parts])


@dataclass(frozen=True)
class PointsRule:
    """Gives `points` where its conditions hold fully, `otherwise` where one fails, and a mixture in between."""

    conditions: tuple[Ramp | Condition, ...]
    points: float
    otherwise: float = 0.0

    @property
    def tested(self) -> tuple[int, ...]:
        return tuple(condition.column for condition in self.conditions)

    @property
    def size(self) -> int:
        return len(self.conditions)

    def strength(self, matrix: Array) -> Array:
        strength = np.ones(len(matrix))
        for condition in self.conditions:
            strength *= condition.holds(matrix[:, condition.column])
        return strength

    def points_on(self, matrix: Array) -> Array:
        return self.otherwise + (self.points - self.otherwise) * self.strength(matrix)

    def text(self, columns: Sequence[Column]) -> str:
        tests = " AND ".join(condition.text(columns[condition.column]) for condition in self.conditions)
        return f"IF {tests} THEN {signed(self.points)}" + f" ELSE {signed(self.otherwise)}" * bool(self.otherwise)


Line = Curve | Groups | PointsRule


def for_other_class(line: Line) -> Line:
    """Turn the sign of all of its points."""
    if isinstance(line, Curve):
        knots, codes = (tuple((value, 0.0 - points) for value, points in part) for part in (line.knots, line.codes))
        return Curve(line.column, knots, codes, 0.0 - line.missing)
    if isinstance(line, Groups):
        groups = tuple(replace(group, points=0.0 - group.points) for group in line.groups)
        return Groups(line.column, groups, 0.0 - line.other)
    return PointsRule(line.conditions, 0.0 - line.points, 0.0 - line.otherwise)
