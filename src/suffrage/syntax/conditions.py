"""A written condition's meaning: its names are matched with the columns, and its values are read as theirs."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import EPOCH, Array, Column
from suffrage.data.readers.spelling import match_names, spellings_of
from suffrage.data.readers.times import DAY, MICRO, is_time, to_times
from suffrage.errors import UserError, unknown
from suffrage.model.conditions import HALF, INF, Condition, OneOf, Ranges, above, at_most, merged, spans_outside
from suffrage.model.fuzzy_rules import Ramp
from suffrage.syntax.grammar import text_of
from suffrage.syntax.numbers import plain_number, with_plain_minus

_SAME_SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_RISES = {"high": True, "late": True, "low": False, "early": False}


@dataclass(frozen=True)
class Scope:
    """What a condition may refer to. `columns` and `matrix` include the formulas, and `usual` is what the text gave.

    A text `is_printed` if it began as a model's own. Models once printed `<=` and `>` with a date alone for the
    midnight that begins it, and `parts_at_midnight` reads such a line as it was meant.
    """

    columns: Sequence[Column]
    matrix: Array
    sets: Mapping[str, Sequence[str]]
    usual: Mapping[int, float]
    is_printed: bool
    parts_at_midnight: bool = False

    def named_set(self, name: str) -> Sequence[str]:
        return list(self.sets.values())[position_of("list", name, self.sets)]


def position_of(kind: str, name: str, names: Collection[str]) -> int:
    if name not in (found := match_names([name], names)):
        raise unknown(kind, name, names)
    return list(names).index(found[name])


def column_position(name: str, columns: Sequence[Column]) -> int:
    return position_of("column", name, [column.name for column in columns])


def category_position(text: str, column: Column) -> int:
    if (position := spellings_of(column.values).position(text)) is not None:
        return position
    return position_of(f"value of {column.name}", with_plain_minus(text), column.values)


def _seconds(text: str, column: Column) -> float:
    sign, unsigned = (-1, text[1:]) if text.startswith("-") else (1, text)
    if not is_time(cells := pd.Series([unsigned], dtype="str"), surely=True).all():
        raise ValueError(text)
    times, _ = to_times(column.name, cells, column.notation.time.removesuffix("?") or "hh:mm:ss")
    return sign * float(times.to_numpy()[0] / np.timedelta64(1, "s"))


def value_of(typed: str, at: int, scope: Scope) -> float:
    """The inverse of `threshold_text`, for the column at this position."""
    column, text = scope.columns[at], with_plain_minus(typed)
    if column.kind == "numeric":
        text = plain_number(typed, at, scope.columns, scope.matrix, is_printed=scope.is_printed)
    if column.nominal:
        raise UserError(f"column {column.name!r} holds categories; test it with =, != or in {{...}}")
    try:
        if column.kind == "time":
            return _seconds(text, column)
        if column.kind == "date" and _DAY.match(text):
            return float((np.datetime64(text.replace(" ", "T"), "us") - EPOCH) / np.timedelta64(1, "s"))
        if column.kind == "numeric" and math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    example = {"date": "a date, such as 2024-03-31", "time": "a time, such as 13:30 or 1h 30m"}
    raise UserError(f"column {column.name!r} needs {example.get(column.kind, 'a number')}, not {typed!r}")


def ramp(at: int, start: float, end: float, scope: Scope) -> Ramp:
    """A missing value counts as the text says, or else as the median."""
    if start == end:
        raise UserError("a ramp needs two different numbers; for a sharp edge, use > or <=")
    known = scope.matrix[:, at][~np.isnan(scope.matrix[:, at])]
    median = np.quantile(known, 0.5, method="lower") if len(known) else start
    return Ramp(at, start, end, scope.usual.get(at, float(median)))


def _opposite(condition: Condition, column: Column, *, missing: bool) -> Condition:
    if isinstance(condition, OneOf):
        others = tuple(at for at in range(len(column.values)) if at not in condition.values)
        return OneOf(condition.column, others, missing)
    return Ranges(condition.column, spans_outside(condition.spans), missing)


def _union(parts: Sequence[Any]) -> Condition:
    if any(isinstance(part, Ramp) or part.column != parts[0].column for part in parts):
        raise UserError("OR joins only sharp tests of one column; write a rule for each")
    missing = any(part.missing for part in parts)
    if isinstance(parts[0], OneOf):
        return OneOf(parts[0].column, tuple(sorted({value for part in parts for value in part.values})), missing)
    spans: list[tuple[float, float]] = []
    for low, high in sorted(span for part in parts for span in part.spans):
        if spans and low < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(high, spans[-1][1]))
        else:
            spans.append((low, high))
    return Ranges(parts[0].column, tuple(spans), missing)


def _comparison(at: int, sign: str, text: str, scope: Scope) -> Condition:
    sign, column = _SAME_SIGNS.get(sign, sign), scope.columns[at]
    if sign == "!=":
        return _opposite(_comparison(at, "=", text, scope), column, missing=False)
    if column.nominal and sign == "=":
        return OneOf(at, (category_position(text, column),))
    value = value_of(text, at, scope)
    if sign == "=" and column.binary and value in (0, 1):
        return above(at, HALF) if value else at_most(at, HALF)
    # Spans are open below and closed above, so `<` and `>=` part at the value just before.
    before = math.nextafter(value, -INF) if column.kind == "numeric" else (round(value * MICRO) - 1) / MICRO
    is_whole_day = column.kind == "date" and _DAY.fullmatch(with_plain_minus(text))
    if is_whole_day and (sign == "=" or not scope.parts_at_midnight):
        value = (round((value + DAY) * MICRO) - 1) / MICRO
    spans = {"<": (-INF, before), "<=": (-INF, value), ">": (value, INF), ">=": (before, INF), "=": (before, value)}
    return Ranges(at, (spans[sign],))


def _between(parts: Sequence[Any], scope: Scope) -> Condition:
    first, before, name, after, last = parts
    at = column_position(text_of(name), scope.columns)
    before, after = (_SAME_SIGNS.get(sign, sign) for sign in (before, after))
    if before not in _MIRRORED or after not in _MIRRORED or before[0] != after[0]:
        raise UserError("write a range with two like signs, as in 10 < wear <= 200")
    ends = _comparison(at, _MIRRORED[before], text_of(first), scope), _comparison(at, after, text_of(last), scope)
    return merged(ends)[0]


def _ramp(at: int, word: str, start: str, end: str, scope: Scope) -> Ramp:
    if word not in _RISES:
        raise unknown("word for a ramp", word, _RISES)
    written = ramp(at, value_of(start, at, scope), value_of(end, at, scope), scope)
    if _RISES[word] != (written.end > written.start):
        raise UserError(f"{word!r} does not agree with ({start} -> {end}); swap the numbers, or change the word")
    return written


def _members(node: Any, scope: Scope) -> Sequence[str]:
    if node.data == "values":
        return [text_of(value) for value in node.children]
    if not scope.sets:
        raise UserError(f"no WHERE line defines {text_of(node)!r}; write a set in braces, as in {{red, green}}")
    return scope.named_set(text_of(node))


def _test(node: Any, scope: Scope) -> Condition | Ramp:
    name, *parts = node.children
    column = scope.columns[at := column_position(text_of(name), scope.columns)]
    if node.data == "comparison":
        return _comparison(at, parts[0], text_of(parts[1]), scope)
    if node.data == "ramp":
        return _ramp(at, text_of(parts[0]).lower(), text_of(parts[1]), text_of(parts[2]), scope)
    if node.data == "gap":
        test: Condition = OneOf(at, (), missing=True) if column.nominal else Ranges(at, (), missing=True)
    elif node.data == "membership":
        test = _union([_comparison(at, "=", value, scope) for value in _members(parts[1], scope)])
    elif not column.nominal and (word := text_of(parts[1]).lower()) in _RISES:
        raise UserError(f"{word!r} needs its two numbers, as in wear is high (200 -> 240)")
    else:
        test = _comparison(at, "=", text_of(parts[1]), scope)
    return _opposite(test, column, missing=False) if parts[0] else test


def _condition(node: Any, scope: Scope) -> Condition | Ramp:
    if node.data == "between":
        return _between(node.children, scope)
    if node.data == "both":
        raise UserError("NOT and OR take single tests, and none that are joined by AND; write a rule for each case")
    if node.data == "either":
        parts = [_condition(part, scope) for part in node.children[::2]]
        return parts[0] if len(parts) == 1 else _union(parts)
    if node.data != "negation":
        return _test(node, scope)
    if isinstance(inner := _condition(node.children[1], scope), Ramp):
        return replace(inner, start=inner.end, end=inner.start)
    return _opposite(inner, scope.columns[inner.column], missing=not inner.missing)


def _possible_condition(node: Any, scope: Scope) -> Condition | Ramp:
    condition = _condition(node, scope)
    if isinstance(condition, Ramp) or condition.missing:
        return condition
    if not (condition.values if isinstance(condition, OneOf) else condition.spans):
        raise UserError(f"no value of {scope.columns[condition.column].name!r} can meet this condition")
    return condition


def conditions_of(nodes: Sequence[Any], scope: Scope) -> Iterator[Condition | Ramp]:
    """Read tests that must all hold. Brackets round some of them change nothing."""
    for node in nodes:
        if node.data == "both" or (node.data == "either" and len(node.children) == 1):
            yield from conditions_of(node.children, scope)
        else:
            yield _possible_condition(node, scope)
