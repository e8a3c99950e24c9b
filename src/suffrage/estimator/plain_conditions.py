"""Making a finished structure plainer to read, without changing what it gives any training row."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import HALF, INF, Condition, OneOf, Ranges
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules, Ramp
from suffrage.model.fuzzy_tree import FuzzyNode, FuzzySplit, FuzzyTree
from suffrage.model.rule_list import RuleList
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Line, PointsRule
from suffrage.model.tree import Tree

ZERO_AND_ONE = np.array([0.0, 1.0])


def telling_values(column: Column, values: Array) -> Array:
    """Enough of a column's values to tell whether a condition holds on all: its categories or its ends, and a gap."""
    known = values[~np.isnan(values)]
    telling = np.unique(known) if column.nominal or not len(known) else np.array([known.min(), known.max()])
    return np.append(telling, [np.nan] * (len(known) < len(values)))


def plainer(structure: Any, columns: Sequence[Column], values: Sequence[Array], n_required: int = 0) -> Any:
    """`values` are each column's `telling_values`. Lists and trees come without idle conditions.

    The first `n_required` rules stay as a person wrote them.
    """
    if isinstance(structure, FuzzyRules):
        n_required -= len(structure.deciding)
        learnt = _plainer_fuzzy_rules(replace(structure, rules=structure.rules[n_required:]), columns, values)
        return replace(learnt, rules=(*structure.rules[:n_required], *learnt.rules))
    if isinstance(structure, Scorecard):
        n_required -= len(structure.deciding)
        lines = (_with_equalities(line, columns) for line in structure.lines[n_required:])
        return replace(structure, lines=(*structure.lines[:n_required], *lines))
    if isinstance(structure, FuzzyTree):
        return FuzzyTree(tuple(_split_as_equality(node, columns) for node in structure.nodes))
    if isinstance(structure, RuleList | Tree):
        return structure.with_conditions(
            lambda at, test: test if at < n_required else _as_equality(test, columns[test.column])
        )
    return structure


def _as_equality(condition: Any, column: Column) -> Any:
    """A condition that tells 0 from 1, in the one form that prints as `x = 0` or `x = 1`."""
    if not column.binary or sorted(held := condition.holds(ZERO_AND_ONE).tolist()) != [0, 1]:
        return condition
    if isinstance(condition, Ranges):
        return replace(condition, spans=((HALF, INF) if held[1] else (-INF, HALF),))
    ramp = replace(condition, start=held[0], end=held[1])
    gap = np.array([np.nan])
    return ramp if ramp.holds(gap) == condition.holds(gap) else condition


def _with_equalities(line: Line, columns: Sequence[Column]) -> Line:
    if not isinstance(line, PointsRule):
        return line
    return replace(line, conditions=tuple(_as_equality(test, columns[test.column]) for test in line.conditions))


def _split_as_equality(node: FuzzyNode, columns: Sequence[Column]) -> FuzzyNode:
    if not isinstance(node, FuzzySplit) or not columns[node.column].binary:
        return node
    is_clean = np.array_equal(node.known_memberships(ZERO_AND_ONE), np.eye(2))
    return replace(node, peaks=(0.0, 1.0), words=(), left_out=()) if is_clean else node


def _always_holds(condition: Ramp | Condition, values: Array) -> bool:
    has_holes = isinstance(condition, Ranges) and len(condition.spans) > 1
    return not has_holes and bool((condition.holds(values) == 1).all())


def _plainer_fuzzy_rules(structure: FuzzyRules, columns: Sequence[Column], values: Sequence[Array]) -> FuzzyRules:
    """Rules that are left with the same conditions add up their points. The base, which has none, stays last."""
    points: dict[tuple[Ramp | Condition, ...], Array] = {}
    for rule in structure.rules:
        tests = [test for test in rule.conditions if not _always_holds(test, values[test.column])]
        if not any(_never_holds(test, values[test.column]) for test in tests):
            plain = tuple(_as_equality(test, columns[test.column]) for test in tests)
            points[plain] = np.add(points.get(plain, 0.0), rule.points).round(9)
    _fold_opposite_sets(points, values)
    rules = (FuzzyRule(tests, tuple(points[tests].tolist())) for tests in sorted(points, key=lambda tests: not tests))
    return replace(structure, rules=tuple(rules))


def _fold_opposite_sets(points: dict[tuple[Ramp | Condition, ...], Array], values: Sequence[Array]) -> None:
    """Of two rules that are a set and its complement, the first becomes a part of the second and of the base."""
    sets = [tests[0] for tests in points if len(tests) == 1 and isinstance(tests[0], OneOf)]
    for first, second in combinations(sets, 2):
        seen = values[first.column]
        are_opposite = first.column == second.column and (first.holds(seen) != second.holds(seen)).all()
        if are_opposite and (first,) in points and (second,) in points:
            moved = points.pop((first,))
            points[(second,)] = np.array(_as_points(points[(second,)] - moved))
            points[()] = np.array(_as_points(points[()] + moved))


def _never_holds(condition: Ramp | Condition, values: Array) -> bool:
    may_lie_between = isinstance(condition, Ranges) and bool(condition.spans)
    return not may_lie_between and not condition.holds(values).any()


def with_rising_ramps(structure: Any, columns: Collection[int]) -> Any:
    """The same scores, with each rule that is one falling ramp on one of these columns turned round.

    Points for sounding like a class are easier to read than points off for not sounding like it.
    """
    if not isinstance(structure, FuzzyRules) or not columns:
        return structure
    *rules, base = structure.rules
    always = np.array(base.points)
    for position, rule in enumerate(rules):
        ramp = rule.conditions[0]
        if len(rule.conditions) == 1 and isinstance(ramp, Ramp) and ramp.column in columns and ramp.end < ramp.start:
            always += rule.points
            rising = replace(ramp, start=ramp.end, end=ramp.start)
            rules[position] = FuzzyRule((rising,), _as_points(-np.array(rule.points)))
    return replace(structure, rules=(*rules, FuzzyRule((), _as_points(always))))


def _as_points(scores: Array) -> tuple[float, ...]:
    """Only differences count, so of two classes the one that is favoured gets them all."""
    return tuple(((scores - scores.min() if len(scores) == 2 else scores).round(9) + 0.0).tolist())
