"""Fit the points of written lines and rules again. Their knots, groups and conditions stay as they are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.errors import UserError
from suffrage.estimator.training import Training
from suffrage.model.directions import EITHER_WAY, allowed_sign
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Group, Groups, Line, PointsRule, for_other_class
from suffrage.rules.points.monotonic import directions_of
from suffrage.rules.points.regression import Regression

RIDGE = 0.3


def _with_points(line: Line, points: Iterable[float]) -> Line:
    """Give a line these points, in the order of `_places`."""
    own = iter(points)
    if isinstance(line, Curve):
        knots, codes = (tuple((value, next(own)) for value, _ in part) for part in (line.knots, line.codes))
        return Curve(line.column, knots, codes, next(own, 0.0))
    if isinstance(line, Groups):
        return Groups(line.column, tuple(replace(group, points=next(own)) for group in line.groups), next(own, 0.0))
    return replace(line, otherwise=next(own), points=next(own))


def _places(line: Line, matrix: Array) -> tuple[int, int]:
    """Count the points of a line, and those at its start that follow each other in order."""
    if isinstance(line, Curve):
        return len(line.knots) + len(line.codes) + bool(line.missing), len(line.knots)
    if isinstance(line, Groups):
        has_others = _with_points(line, [0.0] * len(line.groups) + [1.0]).points_on(matrix).any()
        return len(line.groups) + bool(has_others or line.other), sum(bool(group.values) for group in line.groups)
    return 2, 2


@dataclass(frozen=True)
class _Term:
    """One unit of a term adds `effect` to the points of the line at `position`. Its amount must have the `sign`."""

    position: int
    effect: Array
    sign: int


def _terms(position: int, line: Line, matrix: Array, weights: Array, direction: int) -> list[_Term]:
    """Make a term for each step along a curve, and for each group or code. Every term averages zero."""
    n_places, n_in_order = _places(line, matrix)
    effects = np.eye(n_places)
    if isinstance(line, Groups) and not direction:
        n_in_order = 0
    effects[:n_in_order, :n_in_order] = np.triu(np.ones((n_in_order, n_in_order)))
    shares = [np.average(_with_points(line, unit).points_on(matrix), weights=weights) for unit in np.eye(n_places)]
    effects -= (effects * shares).sum(axis=1, keepdims=True) / max(sum(shares), 1e-9)
    return [_Term(position, effect, direction * (0 < at < n_in_order)) for at, effect in enumerate(effects)]


def _direction(line: Line, directions: Sequence[int], columns: Sequence[Column]) -> int:
    if isinstance(line, PointsRule):
        direction = allowed_sign(line.conditions, directions, columns)
    else:
        direction = directions[line.column]
    if direction == EITHER_WAY:
        raise UserError("a written rule or formula moves both ways with a monotonic column; change it, or drop it")
    return direction


def _fitted(regression: Regression, design: Array, free: Array) -> Array:
    """Fit the `free` points twice, since a fit from zero stops a little short."""
    ridges, points = np.append(0.0, np.full(len(design) - 1, RIDGE)), np.zeros(free.shape)
    for _ in range(2):
        points = regression.fit(design.astype(np.float32), ridges, points, free=free).points
    return points


def _in_order(line: Groups, column: Column) -> Groups:
    """Give each run of an ordered column's levels a group, so that a constraint can hold from one to the next."""
    owners = {value: at for at, group in enumerate(line.groups) for value in group.values}
    runs = [(owner, tuple(values)) for owner, values in groupby(range(len(column.values)), owners.get)]
    for owner, values in runs:
        if owner is not None and len(values) < len(line.groups[owner].values):
            raise UserError(
                f"the group {line.groups[owner].text(column)} skips a level of {column.name!r}, so its points cannot "
                "move one way; give each of its levels points of its own"
            )
    groups = [Group(values, 0.0) if owner is None else line.groups[owner] for owner, values in runs]
    return replace(line, groups=(*groups, *(group for group in line.groups if not group.values)))


def refitted_scorecard(card: Scorecard, training: Training, weights: Array) -> Scorecard:
    """Fit the points of each line, and give them to the class that the model speaks of."""
    matrix, y, label, directions = training.matrix, training.y, training.focus or 0, directions_of(training)
    lines = list(card.lines)
    for at, line in enumerate(lines):
        if isinstance(line, Groups) and directions[line.column]:
            lines[at] = _in_order(line, training.columns[line.column])
        elif isinstance(line, Curve):  # a code stays off the curve, whether or not the line lists it
            unlisted = (code for code in training.columns[line.column].codes if code not in dict(line.codes))
            lines[at] = replace(line, codes=(*line.codes, *((code, 0.0) for code in unlisted)))
    terms = []
    for at, line in enumerate(lines):
        terms += _terms(at, line, matrix, weights, _direction(line, directions, training.columns))
    ones = np.ones((1, len(y)))
    design = np.vstack([ones, *(_with_points(lines[term.position], term.effect).points_on(matrix) for term in terms)])
    regression, signs = Regression(y, weights, 2), np.array([0, *(term.sign for term in terms)])
    free = np.ones((len(design), 1), dtype=bool)
    # A step that goes against its constraint is held level, and the others are fitted again.
    while (agreement := (amounts := _fitted(regression, design, free)[:, 0]) * signs).min() < 0:
        free[agreement.argmin()] = False
    for at, line in enumerate(lines):
        own = [amount * term.effect for amount, term in zip(amounts[1:], terms, strict=True) if term.position == at]
        lines[at] = _with_points(line, (np.sum(own, axis=0).round(1) + 0.0).tolist())
    # Fitting the start last makes up for the rounding.
    scores = sum((line.points_on(matrix) for line in lines), 0 * ones)
    start = round(_fitted(Regression(y, weights, 2, offsets=scores), ones, free[:1]).item(), 2)
    if label == 0:
        start, lines = -start, list(map(for_other_class, lines))
    return Scorecard(label, start + 0.0, tuple(lines), card.threshold)


def refitted_rules(model: FuzzyRules, matrix: Array, y: Array, weights: Array) -> FuzzyRules:
    """Fit points for the classes that each rule names, and base points for all."""
    rules = [model.rules[-1], *model.rules[:-1]]
    free = np.array([rule.points for rule in rules]) != 0
    free[0] = True
    design = np.array([rule.strength(matrix) for rule in rules])
    points = _fitted(Regression(y, weights, free.shape[1]), design, free).round(1) + 0.0
    base, *others = (replace(rule, points=tuple(own)) for rule, own in zip(rules, points.tolist(), strict=True))
    return FuzzyRules((*others, base))
