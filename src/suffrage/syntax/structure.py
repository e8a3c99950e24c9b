"""The rule list, tree, fuzzy rules or scorecard that written rules make up."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.model.conditions import first_match
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules
from suffrage.model.outcomes import Outcome, count_classes, make_outcome
from suffrage.model.rule_list import RuleList
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import PointsRule
from suffrage.model.tree import Tree, leaf_of_rows, walk
from suffrage.syntax.rules import Heading, WrittenRule, WrittenText

MOST_OPEN_GROUPS = 200


def _fuzzy_rules(written: Sequence[WrittenRule], n_classes: int) -> FuzzyRules:
    rules = (FuzzyRule(rule.conditions, rule.points or ()) for rule in written if rule.conditions)
    base = np.reshape([rule.points or () for rule in written if not rule.conditions], (-1, n_classes)).sum(axis=0)
    return FuzzyRules((*rules, FuzzyRule((), tuple(base.tolist()))))


def _scorecard(written: Sequence[WrittenRule], heading: Heading) -> Scorecard:
    """A rule that names a class with its points counts for the heading's class, or against it."""
    lines, start = [], heading.start
    for rule in written:
        lead = rule.points[heading.label] - rule.points[1 - heading.label] if rule.points else 0.0
        if rule.scored or rule.conditions:
            lines.append(rule.scored or PointsRule(rule.conditions, round(lead, 9)))
        else:
            start = round(start + lead, 9)
    return Scorecard(heading.label, start, tuple(lines))


def _with_points(written: WrittenText, n_classes: int) -> FuzzyRules | Scorecard:
    """The sharp rules without points at the top decide. Their support is yet to be counted."""
    deciding: list[Any] = list(takewhile(lambda rule: rule.decides, written.rules))
    for rule in (rules := written.rules[len(deciding) :]):
        if rule.decides:
            raise UserError(
                f"line {rule.line}: a rule without points decides, so move it above all the rules that have points; "
                "or give it points, as in THEN fail +2"
            )
        if rule.points is None and not rule.scored:
            raise UserError(
                f"line {rule.line}: among fuzzy rules, each needs its points, as in THEN fail +2; "
                "or give the text to --require, which fits them"
            )
        if rule.conditions and rule.line in written.after_else:
            raise UserError(f"line {rule.line}: the points of all fuzzy rules add up, so leave out ELSE")
    by_points = _scorecard(rules, written.heading) if written.heading else _fuzzy_rules(rules, n_classes)
    by_points = replace(by_points, threshold=written.threshold)
    counts = np.zeros((len(deciding), n_classes), dtype=int)
    return by_points.after([rule.conditions for rule in deciding], [rule.label for rule in deciding], counts)


def _nodes_and_labels(rules: Sequence[WrittenRule]) -> tuple[list[Any], list[int]]:
    """In prefix order, each node's conditions or None for a leaf, and the leaves' classes."""
    nodes: list[Any] = []
    labels, unfinished = [], [rules[0].line]  # for each chain of ELSE IF that is open, its first line
    for rule in rules:
        if not unfinished:
            raise UserError(f"line {rule.line}: no row can get past the ELSE before this rule; move the rule up")
        if rule.conditions:
            nodes.append(rule.conditions)
        else:
            unfinished.pop()
        if rule.label is None:
            unfinished.append(rule.line)
            if len(unfinished) > MOST_OPEN_GROUPS + 1:
                raise UserError(f"line {rule.line}: rules may be nested at most {MOST_OPEN_GROUPS} deep; use AND")
        else:
            nodes.append(None)
            labels.append(rule.label)
    if unfinished:
        raise UserError(f"line {unfinished[-1]}: the rules from here on need a last one, ELSE and a class")
    return nodes, labels


def _outcomes(labels: Sequence[int], fired: Array, y: Array, n_classes: int) -> tuple[Outcome, ...]:
    return tuple(map(make_outcome, labels, count_classes(fired, y, len(labels), n_classes)))


def written_structure(
    written: WrittenText, matrix: Array, y: Array, n_classes: int
) -> FuzzyRules | Scorecard | RuleList | Tree:
    """Nothing is learnt but the support, and from it the probabilities of crisp rules. `matrix` has the formulas."""
    if written.heading or any(rule.is_fuzzy for rule in written.rules):
        return _with_points(written, n_classes).supported_by(matrix, y)
    if written.threshold:
        raise UserError("PREDICT needs rules with points; remove that line, since a crisp rule names its class")
    nodes, labels = _nodes_and_labels(written.rules)
    if any(rule.is_branch for rule in written.rules) and all(len(node) == 1 for node in nodes if node):
        tests = tuple(node and node[0] for node in nodes)
        return Tree(tests, _outcomes(labels, leaf_of_rows(tests, matrix), y, n_classes))
    # A tree's node holds one condition, so a tree with an AND becomes the list of its paths.
    paths: list[Any] = [path for node, path in walk(nodes) if node is None][:-1]
    rules = tuple(tuple(test for node, held in path if held for test in node) for path in paths)
    return RuleList(rules, _outcomes(labels, first_match(rules, matrix), y, n_classes))
