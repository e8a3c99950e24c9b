"""The meaning of a scorecard's line for one column, such as `Income  10: +1.6  160: -0.6  missing: +1.5`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from lark import Token

from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, naming, unknown
from suffrage.model.scorecard_lines import Curve, Group, Groups, signed
from suffrage.model.thresholds import threshold_text
from suffrage.syntax.conditions import Scope, category_position, value_of
from suffrage.syntax.grammar import EXAMPLES, masked, parse, points_in, unquoted
from suffrage.syntax.statements import Statement

_ANY = re.compile(r"any\s+(?:other|value|other\s+value)", re.IGNORECASE)
_LIKE_TIME = re.compile(r"(?<=\d):(?=\d\d)")  # among numbers, 20:15 is a value and its points
_EXAMPLE = f"as in: {EXAMPLES['column_line']}"

Points = dict[float, float]  # by value
Words = list[Token]  # of one value, as they were typed
Entry = tuple[list[Words], float, int]  # the values before a colon, the points after it, and the line of the text


def _text(words: Words) -> str:
    return " ".join(map(unquoted, words))


def _values(members: Any) -> list[Words]:
    """List the values between the commas. Braces round them change nothing."""
    return [cells.children for cells in (members.children if members else ()) if cells.children] or [[]]


def _take_column(words: Words, scope: Scope, *, are_all_a_name: bool) -> int | None:
    """Remove the column's name that opens these words, and return its position. A name may have several words."""
    names = [column.name for column in scope.columns]
    for n in range(len(words) - (not are_all_a_name), 0, -1):
        name = _text(words[:n]).removesuffix(":").strip()
        if found := match_names([name], names):
            del words[:n]
            return names.index(found[name])
    return None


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
    for values, points, line in entries:
        with naming(f"line {line}"):
            key = ",".join(map(_text, values))  # so that 1,5 is refused as a number
            if key.lower() == "missing":
                _give(others, "missing", points, key)
            elif _ANY.fullmatch(key):
                _give(others, "value" if key.lower().endswith("value") else "other", points, key)
            elif values[0][0].lower() == "exactly":
                _give(codes, value_of(key.partition(" ")[2], at, scope), points, key)
            else:
                _give(knots, value_of(key, at, scope), points, key)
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


def _categories(words: Words, at: int, scope: Scope) -> list[int]:
    column = scope.columns[at]
    is_list = len(words) == 2 and words[0].lower() == "in" and scope.sets and _text(words) not in column.values
    return [category_position(value, column) for value in (scope.named_set(words[1]) if is_list else [_text(words)])]


def _groups(at: int, entries: Sequence[Entry], scope: Scope) -> Groups:
    given: dict[int | str, float] = {}
    groups = []
    for members, points, line in entries:
        with naming(f"line {line}"):
            values, missing = [], False
            for words in members:
                member = " ".join(words)  # with its quotes, which make it a category
                if member == "missing" or (member.lower() == "missing" and member not in scope.columns[at].values):
                    _give(given, "missing", points, member)
                    missing = True
                elif _ANY.fullmatch(member):
                    _give(given, "other", points, member)
                else:
                    for value in _categories(words, at, scope):
                        _give(given, value, points, repr(scope.columns[at].values[value]))
                        values.append(value)
            if values or missing:
                groups.append(Group(tuple(values), points, missing))
    return Groups(at, tuple(groups), given.get("other", 0.0))


def _read_line(statement: Statement, scope: Scope, lines: list[tuple[int, int, list[Entry]]]) -> None:
    """Start a new one of the `lines`, each a line of the text with its column and entries, or continue the last."""
    *given, unfinished = parse(statement.text, "column_line").children
    parts = [entry.children for entry in given] + ([(unfinished, None)] if unfinished else [])
    values = [_values(members) for members, _ in parts]
    first, may_continue = values[0][0], statement.kind == "indented"
    opens_with_keyword = may_continue and re.match(rf"{_ANY.pattern}|exactly ", " ".join(first), re.IGNORECASE)
    at = None if opens_with_keyword else _take_column(first, scope, are_all_a_name=not given)
    column = lines[-1][1] if at is None and may_continue else at
    if column is not None and scope.columns[column].kind == "numeric" and _LIKE_TIME.search(masked(statement.text)):
        return _read_line(replace(statement, text=_LIKE_TIME.sub(": ", statement.text)), scope, lines)
    if at is not None:
        lines.append((statement.line, at, []))
    elif not may_continue and len(first) < 2:
        raise UserError("start the line with a column's name, or indent it to continue the line above")
    elif not may_continue:
        raise unknown("column", unquoted(first[0]), [column.name for column in scope.columns])
    for own, (_, points) in zip(values, parts, strict=True):
        if points is None and own[0]:
            raise UserError(f"{_text(own[0])!r} needs a colon and then its points, {_EXAMPLE}")
        if points is not None and not own[0]:
            raise UserError(f"the points {points[1:].strip()} need a value before their colon, {_EXAMPLE}")
        if points is not None:
            lines[-1][2].append((own, points_in(points[1:].strip()) or 0.0, statement.line))


def column_lines(statements: Sequence[Statement], scope: Scope) -> dict[int, Curve | Groups]:
    """Read the lines for single columns, and return each by the line of the text on which it starts.

    An indented line continues the one above, unless it starts with a column's name.
    """
    lines: list[tuple[int, int, list[Entry]]] = []
    for statement in (statement for statement in statements if statement.kind in ("column", "indented")):
        with naming(f"line {statement.line}"):
            _read_line(statement, scope, lines)
    for line, at, entries in lines:
        if not entries:
            raise UserError(f"line {line}: column {scope.columns[at].name!r} needs values and points, {_EXAMPLE}")
    return {line: (_groups if scope.columns[at].nominal else _curve)(at, entries, scope) for line, at, entries in lines}
