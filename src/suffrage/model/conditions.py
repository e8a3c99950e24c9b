"""The conditions that rules and trees are made of."""

import json
import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Protocol

import numpy as np
from annotated_types import Ge

from suffrage.data.columns import Array, Column
from suffrage.data.readers.spelling import folded, spellings_of
from suffrage.data.readers.times import DAY, MICRO
from suffrage.model.expression import Among, Expression, Input, Number, apply
from suffrage.model.thresholds import threshold_text

Position = Annotated[int, Ge(0)]  # a model file may not count from the end
INF = math.inf
HALF = 0.5  # where a condition parts a column of 0 and 1
DAY_LEGEND = "A date with no time stands for its whole day."
LONGEST_SET, VALUES_SHOWN = 8, 3
_PLAIN = re.compile(r"[\w.\-/%+]+")
_UNCLEAR_LABEL = re.compile(r"yes|no|true|false|[ynft]|[-+]?[\d.]+", re.IGNORECASE)
_KEYWORDS = {"if", "then", "else", "and", "or", "not", "in", "is", "missing"}


class TargetValue(str):
    """A class with its target's name, as in `Churn = Yes`. Both parts are quoted already."""


def class_names(classes: Sequence[object], target: str) -> Sequence[object]:
    """The classes as rules print them. `Yes` or `1` says nothing without the name of the target."""
    if not target or not any(_UNCLEAR_LABEL.fullmatch(str(label)) for label in classes):
        return classes
    return [TargetValue(f"{quoted(target)} = {quoted(label)}") for label in classes]


def quoted(name: object) -> str:
    """A user's name or value, in quotes if it could be taken for a part of the rule."""
    if isinstance(name, TargetValue):
        return name
    text = str(name)
    plain = _PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS
    return text if plain else json.dumps(text, ensure_ascii=False)


@dataclass(frozen=True)
class ListingColumn(Column):
    """A column whose long sets print as names. `lists` gathers each set with its name, for the end of the text."""

    lists: dict[tuple[str, ...], str] = field(default_factory=dict, compare=False)


def set_text(values: tuple[str, ...], column: Column) -> str:
    if len(values) <= LONGEST_SET:
        return f"{{{', '.join(values)}}}"
    if isinstance(column, ListingColumn):
        return column.lists.setdefault(values, f"list{len(column.lists) + 1}")
    return f"{{{', '.join(values[:VALUES_SHOWN])} and {len(values) - VALUES_SHOWN} more}}"


def _either(parts: list[str], name: str, missing: bool) -> str:
    if missing:
        parts = [*parts, f"{name} is missing"]
    return parts[0] if len(parts) == 1 else f"({' or '.join(parts)})"


def bound(value: float, column: Column) -> Number:
    """A threshold in an expression."""
    return Number(value, "" if column.kind == "numeric" else threshold_text(value, column))


def shown_edge(value: float, column: Column) -> tuple[float, bool]:
    """The number to show for a span's edge, and whether that is the next one up, as `< 200` and `>= 200` need."""
    if column.kind != "numeric":
        is_before = math.isfinite(value) and round(value * MICRO) % MICRO == MICRO - 1
        return (float(round(value)), True) if is_before else (value, False)
    after = math.nextafter(value, INF) + 0.0
    is_before = math.isfinite(value) and (after == 0 or len(repr(after)) + 4 < len(repr(value)))
    return (after, True) if is_before and math.isfinite(after) else (value, False)


def edge_text(value: float, is_next_up: bool, column: Column) -> str:
    """Print what `shown_edge` gives. After `<=`, `>` or `=`, a date alone would stand for its whole day."""
    is_midnight = column.kind == "date" and not is_next_up and value % DAY == 0
    return threshold_text(value, column) + (" 00:00:00" if is_midnight else "")


@dataclass(frozen=True)
class Ranges:
    """Holds where low < value <= high for one of `spans`, and on a missing value if `missing`."""

    column: Position
    spans: tuple[tuple[float, float], ...]
    missing: bool = False

    @property
    def size(self) -> int:
        return max(1, sum(math.isfinite(bound) for span in self.spans for bound in span))

    def holds(self, values: Array) -> Array:
        result: Array = np.isnan(values) if self.missing else np.zeros(len(values), dtype=bool)
        for low, high in self.spans:
            result |= (values > low) & (values <= high)
        return result

    def text(self, column: Column) -> str:
        name = quoted(column.name)
        if column.binary and self.spans in (((-INF, HALF),), ((HALF, INF),)):
            return _either([f"{name} = {int(self.spans[0][1] == INF)}"], name, self.missing)
        parts = []
        for span in self.spans:
            (low, has_low), (high, lacks_high) = (shown_edge(edge, column) for edge in span)
            upper = f"{name} {'<' if lacks_high else '<='} {edge_text(high, lacks_high, column)}" if high < INF else ""
            if low == -INF:
                parts.append(upper or f"{name} is not missing")
            elif low == high and has_low and not column.binary:
                parts.append(f"{name} = {edge_text(high, lacks_high, column)}")
            elif column.kind == "date" and has_low and lacks_high and low % DAY == 0 and high == low + DAY:
                parts.append(f"{name} = {threshold_text(low, column)}")
            else:
                lower, or_equal = edge_text(low, has_low, column), "=" * has_low
                parts.append(f"{lower} <{or_equal} {upper}" if upper else f"{name} >{or_equal} {lower}")
        return _either(parts, name, self.missing)

    def lower(self, column: Column) -> Expression:
        value, parts = Input(self.column), []
        for span in self.spans:
            (low, has_low), (high, lacks_high) = (shown_edge(edge, column) for edge in span)
            tests = []
            if low > -INF:
                start = bound(low, column)
                tests.append(apply("<=", start, value) if has_low else apply(">", value, start))
            if high < INF:
                end = bound(high, column)
                tests.append(apply(">", end, value) if lacks_high else apply("<=", value, end))
            parts.append(apply("and", *tests) if tests else apply("not", apply("is_missing", value)))
        return apply("or", *parts, *([apply("is_missing", value)] if self.missing else []))


@dataclass(frozen=True)
class OneOf:
    """Holds on the categories at these positions in the column, and so never on an unseen one."""

    column: Position
    values: tuple[Position, ...]
    missing: bool = False

    @property
    def size(self) -> int:
        return 1

    def holds(self, values: Array) -> Array:
        result: Array = np.isin(values, self.values)
        return result | np.isnan(values) if self.missing else result

    def text(self, column: Column) -> str:
        name = quoted(column.name)
        values = tuple(quoted(column.values[value]) for value in self.values)
        test = f"{name} = {values[0]}" if len(values) == 1 else f"{name} in {set_text(values, column)}"
        return _either([test] if self.values else [], name, self.missing)

    def lower(self, column: Column) -> Expression:
        spellings = spellings_of(column.values)
        as_word, as_code = (
            Input(self.column, "word"),
            Input(self.column, "trimmed" if spellings.padding else "verbatim"),
        )
        words = tuple(word for word, position in spellings.loose.items() if position in self.values)
        codes = tuple(code for code, position in spellings.exact.items() if position in self.values)
        codes = tuple(code for code in codes if folded(code) not in words) + (spellings.gaps if self.missing else ())
        tests: list[Expression] = [Among(cell, texts) for cell, texts in ((as_word, words), (as_code, codes)) if texts]
        return apply("or", *tests, *([apply("is_blank", as_code)] if self.missing else []))


Condition = Ranges | OneOf


@dataclass(frozen=True)
class Not:
    """Holds wherever `condition` fails. It spells out a tree's paths, and is never stored."""

    condition: Condition

    @property
    def column(self) -> int:
        return self.condition.column

    def holds(self, values: Array) -> Array:
        return ~self.condition.holds(values)

    def text(self, column: Column) -> str:
        return f"NOT {self.condition.text(column)}"

    def lower(self, column: Column) -> Expression:
        return apply("not", self.condition.lower(column))


def on_gaps(condition: Condition, columns: Collection[int], holds: bool) -> Condition:
    """The condition, made to hold or fail on a gap if it tests one of these columns."""
    return replace(condition, missing=holds) if condition.column in columns else condition


def at_most(column: int, threshold: float, missing: bool = False) -> Ranges:
    return Ranges(column, ((-INF, float(threshold)),), missing)


def above(column: int, threshold: float, missing: bool = False) -> Ranges:
    return Ranges(column, ((float(threshold), INF),), missing)


def spans_outside(spans: Iterable[tuple[float, float]]) -> tuple[tuple[float, float], ...]:
    """Give the spans of all the other numbers."""
    edges = [-INF, *(edge for span in sorted(spans) for edge in span), INF]
    return tuple((low, high) for low, high in zip(edges[::2], edges[1::2], strict=True) if low < high)


def all_hold(conditions: Iterable[Condition], matrix: Array) -> Array:
    result = np.ones(len(matrix), dtype=bool)
    for condition in conditions:
        result &= condition.holds(matrix[:, condition.column])
    return result


Conjunction = tuple[Condition, ...]


def first_match(rules: Sequence[Conjunction], matrix: Array) -> Array:
    """For each row, the position of the first rule that holds, or len(rules) if none does."""
    fired = np.full(len(matrix), len(rules))
    for position in reversed(range(len(rules))):
        fired[all_hold(rules[position], matrix)] = position
    return fired


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The same conjunction with one condition a column, in the order of the columns."""
    by_column: dict[int, Condition] = {}
    for new in conditions:
        old = by_column.setdefault(new.column, new)
        missing = old.missing and new.missing
        if isinstance(old, OneOf) and isinstance(new, OneOf):
            values = tuple(sorted(set(old.values) & set(new.values)))
            by_column[new.column] = OneOf(new.column, values, missing)
        elif isinstance(old, Ranges) and isinstance(new, Ranges):
            overlaps = [(max(a, c), min(b, d)) for a, b in old.spans for c, d in new.spans]
            spans = tuple((low, high) for low, high in overlaps if low < high)
            by_column[new.column] = Ranges(new.column, spans, missing)
    return tuple(by_column[column] for column in sorted(by_column))


class Test(Protocol):
    """A sharp condition, its negation or a ramp."""

    @property
    def column(self) -> int: ...

    def text(self, column: Column) -> str: ...

    def lower(self, column: Column) -> Expression: ...


def conjunction_text(conditions: Iterable[Test], columns: Sequence[Column]) -> str:
    return " AND ".join(condition.text(columns[condition.column]) for condition in conditions)


def head_text(conditions: Sequence[Test], columns: Sequence[Column]) -> str:
    return f"IF {conjunction_text(conditions, columns)} THEN" if conditions else "ALWAYS"


def lower_conjunction(conditions: Iterable[Test], columns: Sequence[Column]) -> Expression:
    return apply("and", *(condition.lower(columns[condition.column]) for condition in conditions))
