"""The lines of a scorecard: a curve for a number, groups for a category, and rules on several columns."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import LONGEST_SET, Condition, OneOf, Position, bound, quoted, set_text
from suffrage.model.expression import Expression, Input, Number, apply
from suffrage.model.fuzzy_rules import FuzzyConditions, Ramp
from suffrage.model.thresholds import threshold_text

SPACE = "   "  # between a line's entries
LONGEST_GROUP = 160  # characters; a longer one becomes a named list
_OPENS_STATEMENT = re.compile(r"(?:predict|let|where|always|if|then|else|and|or)\b", re.IGNORECASE)


def line_name(name: str) -> str:
    """Quote a name or a category as a rule does, and also where it would begin another kind of line."""
    return json.dumps(name, ensure_ascii=False) if _OPENS_STATEMENT.match(name) else quoted(name)


def signed(points: float) -> str:
    return f"{points:+}" if points else "0"


def _sum_of(base: float, steps: Sequence[tuple[float, Expression]]) -> Expression:
    """Lower `base` plus each step's points times its share."""
    terms = [apply("*", Number(round(points, 12)), share) for points, share in steps if round(points, 12)]
    return apply("+", Number(base), *terms) if base else apply("+", *terms)


@dataclass(frozen=True)
class Curve:
    """Points that run straight between `knots`, and are flat beyond them. A knot is a value and its points.

    Each of `codes`, such as 99999999 for unknown, has points of its own. A gap gets `missing`.
    """

    column: Position
    knots: tuple[tuple[float, float], ...]
    codes: tuple[tuple[float, float], ...] = ()
    missing: float = 0.0
    kind: Literal["curve"] = field(default="curve", repr=False)

    def __post_init__(self) -> None:
        values = [value for value, _ in self.knots]
        if not values or values != sorted(set(values)) or not np.isfinite([*self.knots, *self.codes]).all():
            raise ValueError("a curve needs finite knots in rising order")
        if len(dict(self.codes)) < len(self.codes) or not np.isfinite(self.missing):
            raise ValueError("a curve needs finite points, once for each code")

    @property
    def tested(self) -> tuple[int, ...]:
        return (self.column,)

    @property
    def all_points(self) -> list[float]:
        return [self.missing, *(points for _, points in (*self.knots, *self.codes))]

    @property
    def size(self) -> int:
        """Count each sloping stretch, each code and a gap with points of its own as one condition."""
        slopes = np.count_nonzero(np.diff([points for _, points in self.knots]))
        return max(1, int(slopes) + len(self.codes) + bool(self.missing))

    def _slopes(self) -> list[tuple[float, Ramp]]:
        stretches = pairwise(self.knots)
        return [(after - before, Ramp(self.column, start, end, start)) for (start, before), (end, after) in stretches]

    def along(self, values: Array) -> Array:
        """Read points off the curve itself, as if no value were a code."""
        points = np.full(len(values), self.knots[0][1], dtype=float)
        for rise, ramp in self._slopes():
            points += rise * ramp.holds(values)
        return points

    def points_on(self, matrix: Array) -> Array:
        points = self.along(values := matrix[:, self.column])
        for code, own in self.codes:
            points[values == code] = own
        return np.where(np.isnan(values), self.missing, points)

    def for_worst_case(self, columns: Collection[int], sign: int) -> "Curve":
        """Give a gap the most points, or with a `sign` of -1 the fewest, unless it has points of its own."""
        if self.column not in columns or self.missing:
            return self
        return replace(self, missing=sign * max(sign * points for _, points in (*self.knots, *self.codes)))

    def lower(self, columns: Sequence[Column]) -> Expression:
        column, value, first = columns[self.column], Input(self.column), self.knots[0][1]
        steps = [(rise, ramp.lower(column)) for rise, ramp in self._slopes()]
        for code, own in self.codes:
            is_code = apply("and", apply("<=", bound(code, column), value), apply("<=", value, bound(code, column)))
            steps.append((own - self.along(np.array([code])).item(), apply("flag", is_code)))
        return _sum_of(first, [*steps, (self.missing - first, apply("flag", apply("is_missing", value)))])

    def entries(self, column: Column) -> list[tuple[str, float]]:
        """List what prints before each colon, with its points."""
        entries = [(f"exactly {threshold_text(value, column)}", points) for value, points in self.codes]
        if len(self.knots) > 1:
            entries = [(threshold_text(value, column), points) for value, points in self.knots] + entries
        else:
            entries.append(("any other value" if self.codes else "any value", self.knots[0][1]))
        return [*entries, ("missing", self.missing)] if self.missing else entries

    def text(self, columns: Sequence[Column]) -> str:
        return _column_text(self, columns[self.column])


@dataclass(frozen=True)
class Group:
    """The categories at these positions in their column, and a gap if `missing`."""

    values: tuple[Position, ...]
    points: float
    missing: bool = False

    def text(self, column: Column) -> str:
        names = [line_name(column.values[value]) for value in self.values]
        if len(names) > LONGEST_SET and len(", ".join(names)) > LONGEST_GROUP:
            names = [f"in {set_text(tuple(names), column)}"]
        return ", ".join([*names, "missing"] if self.missing else names)


@dataclass(frozen=True)
class Groups:
    """Points for groups of categories. Any `other` value, even a gap or one that training never saw, gets its own."""

    column: Position
    groups: tuple[Group, ...]
    other: float = 0.0
    kind: Literal["groups"] = field(default="groups", repr=False)

    def __post_init__(self) -> None:
        members = [member for group in self.groups for member in (*group.values, *[None] * group.missing)]
        if len(set(members)) < len(members) or not np.isfinite(self.all_points).all():
            raise ValueError("groups need finite points, once for each category")

    @property
    def tested(self) -> tuple[int, ...]:
        return (self.column,)

    @property
    def all_points(self) -> list[float]:
        return [self.other, *(group.points for group in self.groups)]

    @property
    def size(self) -> int:
        """Count each different amount of points beyond the first as one condition."""
        return max(1, len({group.points for group in self.groups} | ({self.other} - {0.0})) - 1)

    def points_on(self, matrix: Array) -> Array:
        values = matrix[:, self.column]
        points = np.full(len(values), self.other, dtype=float)
        for group in self.groups:
            points[np.isin(values, group.values) | (np.isnan(values) & group.missing)] = group.points
        return points

    def for_worst_case(self, columns: Collection[int], sign: int) -> "Groups":
        """Give a gap the most points, or with a `sign` of -1 the fewest, unless it has points of its own."""
        if self.column not in columns or any(group.missing for group in self.groups):
            return self
        worst = sign * max(sign * points for points in self.all_points)
        return replace(self, groups=(*self.groups, Group((), worst, missing=True)))

    def lower(self, columns: Sequence[Column]) -> Expression:
        tests = (OneOf(self.column, group.values, group.missing).lower(columns[self.column]) for group in self.groups)
        rises = (group.points - self.other for group in self.groups)
        return _sum_of(self.other, [(rise, apply("flag", test)) for rise, test in zip(rises, tests, strict=True)])

    def entries(self, column: Column) -> list[tuple[str, float]]:
        """List what prints before each colon, with its points."""
        entries = [(group.text(column), group.points) for group in self.groups if group.values or group.missing]
        return [*entries, ("any other", self.other)] if self.other or not entries else entries

    def text(self, columns: Sequence[Column]) -> str:
        return _column_text(self, columns[self.column])


def entry_texts(line: Curve | Groups, column: Column) -> list[str]:
    return [f"{values}: {signed(points)}" for values, points in line.entries(column)]


def _column_text(line: Curve | Groups, column: Column) -> str:
    return SPACE.join([line_name(column.name), *entry_texts(line, column)])


@dataclass(frozen=True)
class PointsRule(FuzzyConditions):
    """Gives `points` where its conditions hold fully, `otherwise` where one fails, and a mixture in between.

    `support` is the sum of its strengths over the training rows.
    """

    conditions: tuple[Ramp | Condition, ...]
    points: float
    otherwise: float = 0.0
    support: int | None = field(default=None, compare=False)
    kind: Literal["rule"] = field(default="rule", repr=False)

    def __post_init__(self) -> None:
        if not self.conditions or not np.isfinite(self.all_points).all():
            raise ValueError("a rule needs a condition and finite points")

    @property
    def all_points(self) -> list[float]:
        return [self.otherwise, self.points]

    @property
    def size(self) -> int:
        return len(self.conditions)

    def points_on(self, matrix: Array) -> Array:
        return self.otherwise + (self.points - self.otherwise) * self.strength(matrix)

    def for_worst_case(self, columns: Collection[int], sign: int) -> "PointsRule":
        """Let a gap in these columns give the most points, or with a `sign` of -1 the fewest."""
        return self.on_gaps(columns, holds=sign * (self.points - self.otherwise) > 0)

    def lower(self, columns: Sequence[Column]) -> Expression:
        return _sum_of(self.otherwise, [(self.points - self.otherwise, self.lower_strength(columns))])

    def text(self, columns: Sequence[Column]) -> str:
        otherwise = f" ELSE {signed(self.otherwise)}" if self.otherwise or not self.points else ""
        return f"{self.head(columns)} {signed(self.points)}{otherwise}"


Line = Curve | Groups | PointsRule


def for_other_class(line: Line) -> Line:
    """Turn the sign of all of its points."""
    if isinstance(line, Curve):
        knots, codes = (tuple((value, 0.0 - points) for value, points in part) for part in (line.knots, line.codes))
        return Curve(line.column, knots, codes, 0.0 - line.missing)
    if isinstance(line, Groups):
        groups = tuple(replace(group, points=0.0 - group.points) for group in line.groups)
        return Groups(line.column, groups, 0.0 - line.other)
    return replace(line, points=0.0 - line.points, otherwise=0.0 - line.otherwise)
