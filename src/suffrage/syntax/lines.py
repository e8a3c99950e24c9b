"""The meaning of a scorecard's line for one column, such as `Income  10: +1.6  160: -0.6  missing: +1.5`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, naming, unknown
from suffrage.model.scorecard_lines import Curve, Group, Groups, signed
from suffrage.model.thresholds import threshold_text
from suffrage.syntax.conditions import Scope, category_position, value_of
from suffrage.syntax.grammar import POINTS, Statement, masked, points_of, without_quotes

_END = r"(?:\s*[,;](?!\d)|\s|$)"
_AFTER_NUMBER = re.compile(rf":\s*({POINTS}){_END}")
_AFTER_OTHER = re.compile(rf"(?<!\d(?=:\d)):\s*({POINTS}){_END}")  # the colon of 13:30 leads to no points
_ANY = re.compile(r"any\s+(?:other|value|other\s+value)", re.IGNORECASE)
_CODE = re.compile(r"exactly\s+(.+)", re.IGNORECASE)
_LIST = re.compile(r"in\s+(\S+)", re.IGNORECASE)
_EXAMPLE = "as in: income  10: +1.6  160: -0.6"

Points = dict[float, float]  # by value
Entry = tuple[str, float, int]  # what stands before a colon, the points after it, and the line of the text


def _opening_column(text: str, scope: Scope) -> tuple[int, str] | None:
    """Find the column whose name opens the text, and return it with the rest. A name may have several words."""
    names = [column.name for column in scope.columns]
    for space in reversed(list(re.finditer(r":?\s+(?=[^\s:,])|$", masked(text)))):
        name = without_quotes(text[: space.start()])
        is_key = space[0].startswith(":") and re.match(rf"{POINTS}(?:[\s,;]|$)", text[space.end() :])
        if not is_key and (found := match_names([name], names)):
            return names.index(found[name]), text[space.end() :]
    return None


def _unknown_column(text: str, scope: Scope) -> UserError:
    words = [text[word.start() : word.end()] for word in re.finditer(r"[^\s:]+", masked(text).split(":")[0])]
    if len(words) < 2:
        return UserError("start the line with a column's name, or indent it to continue the line above")
    return unknown("column", without_quotes(words[0]), [column.name for column in scope.columns])


def _entries(text: str, at: int, scope: Scope, line: int) -> Iterator[Entry]:
    pattern, start = _AFTER_NUMBER if scope.columns[at].kind == "numeric" else _AFTER_OTHER, 0
    if re.search(rf":\s*{POINTS},\d", masked(text)):
        raise UserError("write points with a decimal point, as in +1.5")
    for found in pattern.finditer(masked(text)):
        if not (key := text[start : found.start()].strip()):
            raise UserError(f"the points {found[1]} need a value before their colon, {_EXAMPLE}")
        yield key, points_of(found[1]), line
        start = found.end()
    if rest := text[start:].strip():
        raise UserError(f"{rest!r} needs a colon and then its points, {_EXAMPLE}")


def _members(key: str) -> list[str]:
    key = key.removeprefix("{").removesuffix("}")
    return [key[part.start() : part.end()].strip() for part in re.finditer(r"[^,\s][^,]*", masked(key))]


def _give(given: dict[Any, float], key: object, points: float, typed: str) -> None:
    if key in given:
        raise UserError(f"{typed} has points twice; remove one")
    given[key] = points


def _with_lone_value(
    at: int, knots: Points, codes: Points, others: Mapping[str, float], scope: Scope
) -> tuple[Points, Points]:
    """Give a single value its points, and no other value. Return the knots and the codes that do so."""
    ((value, points),) = knots.items()
    cells, column = scope.matrix[:, at], scope.columns[at]
    if value in (0, 1) and np.isin(cells[~np.isnan(cells)], (0, 1)).all():
        return {value: points, 1 - value: others.get("value", others.get("other", 0.0))}, codes
    if others.keys() - {"missing"}:
        _give(codes, value, points, threshold_text(value, column))
        return {}, codes
    entry = f"{threshold_text(value, column)}: {signed(points)}"
    raise UserError(
        f"one value draws no curve for {column.name!r}; add a second, or write `exactly {entry}` for that value alone"
    )


def _curve(at: int, entries: Sequence[Entry], scope: Scope) -> Curve:
    knots: Points = {}
    codes: Points = {}
    others: dict[str, float] = {}
    for key, points, line in entries:
        with naming(f"line {line}"):
            if key.lower() == "missing":
                _give(others, "missing", points, key)
            elif _ANY.fullmatch(key):
                _give(others, "value" if key.lower().endswith("value") else "other", points, key)
            elif code := _CODE.fullmatch(key):
                _give(codes, value_of(without_quotes(code[1]), at, scope), points, key)
            else:
                _give(knots, value_of(without_quotes(key), at, scope), points, key)
    if len(knots) == 1:
        with naming(f"line {entries[0][2]}"):
            knots, codes = _with_lone_value(at, knots, codes, others, scope)
    elif knots and others.keys() - {"missing"}:
        raise UserError(
            f"line {entries[-1][2]}: a curve covers every value already; "
            "give a single one its points as in exactly 0: +1"
        )
    level = others.get("value", others.get("other", 0.0))
    missing = others.get("missing", others.get("other", 0.0))
    return Curve(at, tuple(sorted(knots.items())) or ((0.0, level),), tuple(codes.items()), missing)


def _categories(member: str, at: int, scope: Scope) -> list[int]:
    column, listed = scope.columns[at], _LIST.fullmatch(member)
    if not listed or member in column.values or not scope.sets:
        return [category_position(without_quotes(member), column)]
    return [category_position(value, column) for value in scope.named_set(listed[1])]


def _groups(at: int, entries: Sequence[Entry], scope: Scope) -> Groups:
    given: dict[int | str, float] = {}
    groups = []
    for key, points, line in entries:
        with naming(f"line {line}"):
            values, missing = [], False
            for member in _members(key):
                if member == "missing" or (member.lower() == "missing" and member not in scope.columns[at].values):
                    _give(given, "missing", points, member)
                    missing = True
                elif _ANY.fullmatch(member):
                    _give(given, "other", points, member)
                else:
                    for value in _categories(member, at, scope):
                        _give(given, value, points, repr(scope.columns[at].values[value]))
                        values.append(value)
            if values or missing:
                groups.append(Group(tuple(values), points, missing))
    return Groups(at, tuple(groups), given.get("other", 0.0))


def column_lines(statements: Sequence[Statement], scope: Scope) -> dict[int, Curve | Groups]:
    """Read the lines for single columns, and return each by the line of the text on which it starts.

    An indented line continues the one above, unless it starts with a column's name.
    """
    lines: list[tuple[int, int, list[Entry]]] = []
    for statement in (statement for statement in statements if statement.kind in ("column", "indented")):
        with naming(f"line {statement.line}"):
            text, may_continue = statement.text, statement.kind == "indented"
            opens_with_keyword = may_continue and (_ANY.match(text) or _CODE.match(text))
            if not opens_with_keyword and (found := _opening_column(text, scope)):
                at, text = found
                lines.append((statement.line, at, []))
            elif not may_continue:
                raise _unknown_column(text, scope)
            _, at, entries = lines[-1]
            entries += _entries(text, at, scope, statement.line)
    for line, at, entries in lines:
        if not entries:
            raise UserError(f"line {line}: column {scope.columns[at].name!r} needs values and points, {_EXAMPLE}")
    return {line: (_groups if scope.columns[at].nominal else _curve)(at, entries, scope) for line, at, entries in lines}
