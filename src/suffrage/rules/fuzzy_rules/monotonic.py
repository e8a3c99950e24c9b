"""Monotonic constraints: which way the second class's points may move as each column or formula grows."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, cast

import numpy as np

from suffrage.constraints import Limit
from suffrage.data.columns import Array, Column
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, unknown
from suffrage.estimator.training import Training
from suffrage.model.formulas import Call, Formula, Operand, Operation, Term, operands_of, values_of, without_power

EITHER_WAY = 2  # the direction of something that may rise or fall, and so may not be used


def _are_directions(value: Any) -> bool:
    values = value.values() if isinstance(value, Mapping) else value
    return isinstance(value, Mapping | list | tuple | np.ndarray) and all(one in (-1, 0, 1) for one in values)


MONOTONIC = Limit(_are_directions, '1, 0 or -1 for each column, as in {"wear": 1}')
Monotonic = Annotated[
    Mapping[str, int] | Sequence[int] | None,
    MONOTONIC.or_none(),
    "By column: 1 if more of it may never lower the positive class's probability, and -1 if it may never raise it. "
    "It needs two classes. Without a `positive_class`, the second counts as positive, as in scikit-learn.",
]


def constrained_columns(monotonic_cst: Any, columns: Sequence[Column]) -> dict[int, int]:
    """The direction asked of each column, by position."""
    names = [column.name for column in columns]
    if isinstance(monotonic_cst, Mapping):
        found = match_names(list(monotonic_cst), names)
        for name in monotonic_cst.keys() - found.keys():
            raise unknown("column", name, names)
        directions = {names.index(found[name]): int(way) for name, way in monotonic_cst.items() if way}
    elif len(monotonic_cst) == len(columns):
        directions = {at: int(way) for at, way in enumerate(monotonic_cst) if way}
    else:
        raise UserError(f"monotonic_cst needs an entry for each of the {len(columns)} columns, or their names as keys")
    for at in (at for at in directions if columns[at].nominal and not columns[at].ordered):
        raise UserError(
            f"column {names[at]!r} holds categories, which have no order to increase in; give one with --ordered"
        )
    return directions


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


def directions_of(monotonic_cst: Any, training: Training) -> list[int]:
    """For each of the training's columns, formulas included: 1, -1, 0 if it is free, or EITHER_WAY."""
    if monotonic_cst is None:
        return [0] * len(training.columns)
    asked = constrained_columns(monotonic_cst, training.columns[: training.n_inputs])
    if training.positive == (0,):
        asked = {at: -way for at, way in asked.items()}
    directions = [asked.get(at, 0) for at in range(training.n_inputs)]
    for formula in training.formulas:
        if isinstance(formula, Formula):
            used = set(operands_of(formula.term)) & asked.keys()
            directions.append(agreed(*(_times(_slope(formula.term, at, training.matrix), asked[at]) for at in used)))
        else:
            directions.append(EITHER_WAY if formula.columns_used() & asked.keys() else 0)
    return directions


def sign_of_points(ramps: Sequence[tuple[int, bool]]) -> int:
    """The sign that a rule's points must have, given each ramp's column direction and whether the ramp rises."""
    return agreed(*(_times(direction, 1 if rises else -1) for direction, rises in ramps))
