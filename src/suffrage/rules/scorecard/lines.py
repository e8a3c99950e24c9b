"""From a set of rules with its points to the lines of a scorecard, each centred on zero and rounded."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.fitness.arithmetic import inner, product
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Group, Groups, Line, PointsRule, for_other_class
from suffrage.rules.points.axes import Axis, Gene, shortened
from suffrage.rules.points.sampling import View
from suffrage.rules.points.space import RuleSetSpace, Scored
from suffrage.rules.scorecard.curves import heights
from suffrage.rules.scorecard.tuning import SCORECARD


def _rounded(points: float) -> float:
    return round(float(points), 1) + 0.0


def _rounder(values: Sequence[float], column: Column) -> list[float]:
    if len(values) < 2:
        return list(values)
    gaps = np.abs(np.diff(np.array(values) / 4))
    nearest = np.minimum(np.append(gaps, gaps[-1]), np.append(gaps[0], gaps))
    return list(shortened(np.array(values), np.maximum(4 * SCORECARD.knot_slack * nearest, 1e-320), column).tolist())


def _without_needless_knots(knots: list[tuple[float, float]]) -> tuple[tuple[float, float], ...]:
    """Drop each knot that rounding left level with both of its neighbours. A curve is flat beyond its ends."""
    points = [knots[0][1], *(own for _, own in knots), knots[-1][1]]
    kept = [knot for at, knot in enumerate(knots) if len(set(points[at : at + 3])) > 1]
    return tuple(kept or knots[:1])


def _groups(column: int, points: Array, missing: float | None, *, is_ordered: bool) -> Groups:
    """Put the categories with equal points together. Ordered ones keep their order, and others go by their points."""
    if is_ordered:
        parts = np.split(np.arange(len(points)), np.flatnonzero(np.diff(points)) + 1)
    else:
        parts = [np.flatnonzero(points == own) for own in np.unique(points[~np.isnan(points)])[::-1]]
    groups = [Group(tuple(part.tolist()), float(points[part[0]])) for part in parts]
    if missing is not None:
        alike = [at for at, group in enumerate(groups) if group.points == missing]
        if alike:
            groups[alike[0]] = replace(groups[alike[0]], missing=True)
        else:
            groups.append(Group((), missing, missing=True))
    largest = max(groups, key=lambda group: len(group.values))
    if is_ordered or len(largest.values) <= SCORECARD.most_named:
        return Groups(column, tuple(groups))
    return Groups(column, tuple(group for group in groups if group is not largest), largest.points)


def _line_of_column(column: int, points: dict[Gene, float], mean: float, space: RuleSetSpace) -> Curve | Groups:
    """Add up the conditions on a column, whose `points` average `mean`. Its gaps and codes have their own axis."""
    curves: list[tuple[Axis, Array]] = []
    for at in np.flatnonzero(space.axis_columns == column).tolist():
        genes = [gene for gene in points if gene[0] == at]
        curves.append((space.axes[at], heights(at, genes, map(points.__getitem__, genes), space.grid)))

    def points_at(values: Sequence[float], *, as_amounts: bool = False) -> list[float]:
        total = np.zeros(len(values))
        for axis, height in curves:  # a knot that falls on a code does not get the code's points
            total += axis.follow(height, np.array([axis.usual] if as_amounts and axis.bins else values, dtype=float))
        return list(map(_rounded, total - mean))

    missing = points_at([np.nan])[0] if space.has_gaps[column] else None
    axis, kind = curves[0][0], space.columns[column]
    if kind.nominal:
        own = np.full(len(kind.values), np.nan)
        own[axis.categories] = points_at(axis.categories)
        return _groups(column, own, missing, is_ordered=kind.ordered)
    ends = sorted({axis.knots[end] for gene in points if not space.axes[gene[0]].bins for end in gene[1:]})
    ends, held = ends or [axis.usual], curves[-1][0].codes
    # A declared code that no row held gets the average, which is no points.
    codes = tuple((code, points_at([code])[0] if code in held else 0.0) for code in kind.codes)
    knots = _without_needless_knots(list(zip(ends, points_at(ends, as_amounts=True), strict=True)))
    knots = tuple(zip(_rounder([value for value, _ in knots], kind), (own for _, own in knots), strict=True))
    return Curve(column, knots, codes, missing or 0.0)


def _line_of_rule(rule: Sequence[Gene], points: float, mean: float, space: RuleSetSpace) -> Line:
    conditions = [space.axes[axis].condition(start, end) for axis, start, end in rule]
    for at, ramp in enumerate(conditions):
        if isinstance(ramp, Ramp):
            start, end = _rounder([ramp.start, ramp.end], space.columns[ramp.column])
            conditions[at] = replace(ramp, start=start, end=end)
    return PointsRule(tuple(conditions), _rounded(points - mean), _rounded(-mean))


def scorecard_of(scored: Scored, points: Array, design: Array, space: RuleSetSpace, view: View) -> Scorecard:
    """Put the required lines first, and the others in the order of how far they move the score."""
    required, first = space.required, len(space.standing)
    start, lines = points[0], list[Line](required.lines)
    for given in required.given:
        lead = round(given.points[1] - given.points[0], 12)
        if given.conditions:
            lines.append(PointsRule(given.conditions, lead))
        else:
            start += lead
    for unfitted, own in zip(required.open, points[1:first].tolist(), strict=True):
        lines.append(PointsRule(unfitted.conditions, round(own, 1)))
    if view.label == 0:  # the search's points are for the second class
        start, points, lines = -start, -points, list(map(for_other_class, lines))

    parts: dict[int | tuple[Gene, ...], list[int]] = {}
    for at, rule in enumerate(scored.rules, first):
        parts.setdefault(rule if len(rule) > 1 else space.axes[rule[0][0]].column, []).append(at)
    spreads: dict[Line, float] = {}
    # The start makes up for the lines' rounding, most of all on the rows whose probability it would move most.
    n, second = len(view.sample), scored.fit.probabilities[0]
    leverage = (view.row_shares * (second * (1 - second) + 1e-6))[:n].astype(float)
    leverage /= leverage.sum()
    for part, places in parts.items():
        by_row = product(points[places].astype(np.float32), design[places])
        mean = float(inner(by_row, view.row_shares))
        if isinstance(part, tuple):
            line = _line_of_rule(part, points[places[0]], mean, space)
        else:
            line = _line_of_column(part, {scored.rules[at - first][0]: points[at] for at in places}, mean, space)
        start += float(inner(by_row[:n].astype(float), leverage))
        if np.ptp(by_row) >= SCORECARD.least_spread:
            start -= float(inner(line.points_on(view.sample), leverage))
            spreads[line] = float(inner(np.abs(by_row - mean), view.row_shares))
    lines += sorted(spreads, key=lambda line: -spreads[line])
    return Scorecard(view.label, round(float(start), 2) + 0.0, tuple(lines))
