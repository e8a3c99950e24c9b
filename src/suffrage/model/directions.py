"""Which way a formula, a rule or a scorecard's line moves as a column grows.

A direction is 1, -1, 0 for something that does not move, or EITHER_WAY.
"""

import math
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Condition, OneOf
from suffrage.model.formulas import Call, Formula, Operand, Operation, Term, operands_of, values_of, without_power
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.scorecard_lines import Curve, Line, PointsRule
from suffrage.model.signatures import Signature

EITHER_WAY = 2


def agreed(*directions: int) -> int:
    """The one direction among those that are not 0, or EITHER_WAY if they differ."""
    moving = set(directions) - {0}
    return EITHER_WAY if len(moving) > 1 else next(iter(moving), 0)


def _times(direction: int, sign: int) -> int:
    return EITHER_WAY if direction and EITHER_WAY in (direction, sign) else direction * sign


def _sign(term: Term, matrix: Array) -> int:
    """The sign that the term keeps as long as each column keeps the one that it had in training."""
    if isinstance(term, Operation) and term.sign == "^":
        return _sign(term.left, matrix) if cast(float, term.right) % 2 else 1
    if isinstance(term, Call):
        signs = [_sign(part, matrix) for part in term.arguments]
        bound = {"min": -1, "max": 1}.get(term.function)
        if bound:
            return bound if {0, bound} & set(signs) else agreed(*signs)
        return EITHER_WAY if term.function == "log" else 1
    if isinstance(term, Operand):
        values = matrix[:, term.column]
        return agreed(int((values > 0).any()), -int((values < 0).any())) or EITHER_WAY
    if not isinstance(term, Operation):
        return int(np.sign(term))
    left, right = _sign(term.left, matrix), _sign(term.right, matrix)
    if term.sign in "+-":
        return agreed(left, _times(right, 1 if term.sign == "+" else -1))
    return _times(left, right)


def _slope(term: Term, column: int, matrix: Array) -> int:
    """Which way the term moves as the column grows."""
    if isinstance(term, Call):
        slope, first = agreed(*(_slope(part, column, matrix) for part in term.arguments)), term.arguments[0]
        if term.function in ("log", "sqrt"):  # it becomes a gap where its argument passes zero
            is_defined = (np.isnan(values_of(term, matrix)) == np.isnan(values_of(first, matrix))).all()
            return _times(slope, 1 if is_defined and _sign(first, matrix) == 1 else EITHER_WAY)
        return _times(slope, _sign(first, matrix)) if term.function == "abs" else slope
    if isinstance(term, Operation) and term.sign == "^" and cast(float, term.right) > 0:
        return _times(_slope(term.left, column, matrix), 1 if cast(float, term.right) % 2 else _sign(term.left, matrix))
    if not isinstance(term := without_power(term), Operation):
        return int(term == Operand(column))
    left, right = _slope(term.left, column, matrix), _slope(term.right, column, matrix)
    if term.sign in "+-":
        return agreed(left, _times(right, 1 if term.sign == "+" else -1))
    if term.sign == "/" and right:  # it jumps, or becomes a gap, where the divisor passes zero
        return EITHER_WAY
    return agreed(_times(left, _sign(term.right, matrix)), _times(right, _sign(term.left, matrix)))


def column_directions(
    asked: Mapping[int, int], n_inputs: int, formulas: Sequence[Formula | Signature], matrix: Array
) -> list[int]:
    """Give the direction that is `asked` of each of the table's columns, and the one that follows for each formula.

    The rows of `matrix` show which signs the columns take.
    """
    directions = [asked.get(at, 0) for at in range(n_inputs)]
    for formula in formulas:
        if isinstance(formula, Formula):
            used = set(operands_of(formula.term)) & asked.keys()
            directions.append(agreed(*(_times(_slope(formula.term, at, matrix), asked[at]) for at in used)))
        else:
            directions.append(EITHER_WAY if formula.columns_used() & asked.keys() else 0)
    return directions


def sign_of_points(ramps: Sequence[tuple[int, bool]]) -> int:
    """The sign that a rule's points must have, given each ramp's column direction and whether the ramp rises."""
    return agreed(*(_times(direction, 1 if rises else -1) for direction, rises in ramps))


def _turning_values(condition: Ramp | Condition, column: Column) -> Array:
    """List, in rising order, values on both sides of each place where the condition changes. A code is no amount."""
    if isinstance(condition, OneOf):
        return np.arange(len(column.values), dtype=float)
    if isinstance(condition, Ramp):
        return np.sort([condition.start, condition.end])
    edges = [edge for span in condition.spans for edge in span if math.isfinite(edge)]
    near = np.concatenate([np.nextafter(edges, -np.inf), edges, np.nextafter(edges, np.inf)])
    return np.setdiff1d(near, column.codes)


def allowed_sign(conditions: Sequence[Ramp | Condition], directions: Sequence[int], columns: Sequence[Column]) -> int:
    """Return the sign that a rule's conditions allow its points, or 0 if they leave it free."""
    ramps = []
    for condition in conditions:
        degrees = condition.holds(_turning_values(condition, columns[condition.column])).astype(float)
        ramps += [(directions[condition.column], step > 0) for step in np.diff(degrees).tolist() if step]
    return sign_of_points(ramps)


def breaks_constraint(line: Line, directions: Sequence[int], columns: Sequence[Column]) -> bool:
    """Say whether the line's points ever move against the `directions` of the columns."""
    if isinstance(line, PointsRule):
        sign = int(np.sign(line.points - line.otherwise))
        return bool(sign) and agreed(sign, allowed_sign(line.conditions, directions, columns)) == EITHER_WAY
    if isinstance(line, Curve):
        points = [own for _, own in line.knots]
    else:
        named = {value: group.points for group in line.groups for value in group.values}
        points = [named.get(value, line.other) for value in range(len(columns[line.column].values))]
    direction = directions[line.column]
    return direction == EITHER_WAY or bool((direction * np.diff(points) < 0).any())
