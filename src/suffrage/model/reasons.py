"""What each rule and each column adds to a model's decisions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import UNSEEN, Array, Column
from suffrage.errors import UserError
from suffrage.model.conditions import quoted
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.rule_list import RuleList
from suffrage.model.thresholds import threshold_text
from suffrage.model.tree import Tree, walk

DIGITS_SHOWN = 6
MOSTLY = 0.5  # the share of rows on which a rule must hold for its failing to be news


def value_text(value: float, column: Column) -> str:
    if np.isnan(value):
        return f"{quoted(column.name)} is missing"
    if column.nominal:
        return f"{quoted(column.name)} = {'(unseen)' if value == UNSEEN else quoted(column.values[int(value)])}"
    short = float(f"{value:.{DIGITS_SHOWN}g}") if column.kind == "numeric" and value % 1 else value
    return f"{quoted(column.name)} = {threshold_text(short, column)}"


def values_text(row: Array, tested: Sequence[int], columns: Sequence[Column]) -> str:
    """A row's own values in the `tested` columns."""
    return ", ".join(value_text(row[at], columns[at]) for at in dict.fromkeys(tested))


def columns_by_rule(structure: Any) -> list[list[int]]:
    """The columns that each rule tests. A tree has a rule for each leaf."""
    if isinstance(structure, FuzzyRules):
        return [[condition.column for condition in rule.conditions] for rule in structure.all_rules]
    if isinstance(structure, RuleList):
        return [[condition.column for condition in rule] for rule in (*structure.rules, ())]
    if isinstance(structure, Tree):
        return [[test.column for test, _ in path] for node, path in walk(structure.nodes) if node is None]
    raise UserError(f"a {type(structure).__name__} has no separate rules; fit fuzzy-rules, rule-list or evolved-tree")


def rule_points(structure: Any) -> Array:
    """Points by rule and class. Those of a crisp rule are the logarithms of its probabilities."""
    if isinstance(structure, FuzzyRules):
        labels = np.arange(len(structure.rules[0].points))
        certain = [np.where(labels == rule.label, 0.0, -np.inf) for rule in structure.deciding]
        return np.array([*certain, *(rule.points for rule in structure.rules)])
    columns_by_rule(structure)  # refuses the kinds that have no rules
    return np.asarray(np.log([outcome.shares for outcome in structure.outcomes]))


def rule_strengths(structure: Any, matrix: Array) -> Array:
    """How far each rule holds on each row, from 0 to 1."""
    if isinstance(structure, FuzzyRules):
        return structure.strengths(matrix)
    return np.asarray(structure.fire(matrix)[:, None] == np.arange(structure.n_rules), dtype=float)


def fuzzy_reasons(
    structure: FuzzyRules, matrix: Array, decided: Array, columns: Sequence[Column], classes: Sequence[object]
) -> Array:
    """For each row, the rule that decides it, or else the rules that gave it points."""
    fired, texts = structure.decided_by(matrix), np.empty(len(matrix), dtype=object)
    for at, rule in enumerate(structure.deciding):
        text, tested = rule.text(columns, classes), [condition.column for condition in rule.conditions]
        texts[fired == at] = [f"{text} [{values_text(row, tested, columns)}]" for row in matrix[fired == at]]
    left = fired == len(structure.deciding)
    texts[left] = _points_given(replace(structure, deciding=()), matrix[left], decided[left], columns, classes)
    return texts


def _points_given(
    structure: FuzzyRules, matrix: Array, decided: Array, columns: Sequence[Column], classes: Sequence[object]
) -> Array:
    """For each row, the rules that hold at all. Those that did most for its `decided` class come first.

    A rule counts by how far it differs from what it gives the average row. So a rule that usually speaks for the other
    class, and that fails here, is a reason too.
    """
    supports = [rule.support or 0 for rule in structure.rules]
    usual = np.array(supports) / max(1, supports[-1])
    heads, points, tested = (
        [r.head(columns) for r in structure.rules],
        rule_points(structure),
        columns_by_rule(structure),
    )
    scores = structure.scores(matrix)
    scores[np.arange(len(matrix)), decided] = -np.inf
    texts = []
    for row, strengths, winner, rival in zip(
        matrix, structure.strengths(matrix), decided, scores.argmax(axis=1), strict=True
    ):
        leads = (strengths - usual) * (points[:, winner] - points[:, rival])
        leads[-1] = -np.inf  # the base points are the same for every row, so they explain nothing
        parts = []
        for at in np.argsort(-leads, kind="stable"):
            is_telling_failure = usual[at] >= MOSTLY > strengths[at] and leads[at] > 0
            if (strengths[at] or is_telling_failure) and points[at].any():
                values = f" [{values_text(row, tested[at], columns)}]" if tested[at] else ""
                given = structure.rules[at].points_text(classes, float(strengths[at]))
                usually = f" (it holds on {usual[at]:.0%} of rows)" if is_telling_failure else ""
                parts.append(f"{heads[at]} {given}{usually}{values}")
        texts.append("; ".join(parts))
    return np.array(texts, dtype=object)


def rule_table(
    structure: Any, columns: Sequence[Column], classes: Sequence[object], names: Sequence[object]
) -> pd.DataFrame:
    """A row for each rule, numbered from 1. `names` are the `classes` as rules print them."""
    table: dict[str, Any]
    n_conditions = list(map(len, columns_by_rule(structure)))
    if isinstance(structure, FuzzyRules):
        texts = [rule.text(columns, names) for rule in structure.deciding]
        texts += [f"{rule.head(columns)} {rule.points_text(names)}".strip() for rule in structure.rules]
        points = rule_points(structure)
        labels = points.argmax(axis=1)
        points[: len(structure.deciding)] = np.nan
        table = {
            "rule": texts,
            "class": [classes[label] for label in labels],
            "support": [np.nan if rule.support is None else rule.support for rule in structure.all_rules],
            **{f"points({label})": own for label, own in zip(classes, points.T, strict=True)},
        }
    else:
        outcomes = structure.outcomes
        table = {
            "rule": structure.rule_texts(columns, names),
            "class": [classes[outcome.label] for outcome in outcomes],
            "support": [sum(outcome.counts) for outcome in outcomes],
            "precision": [o.counts[o.label] / sum(o.counts) if any(o.counts) else np.nan for o in outcomes],
        }
    return pd.DataFrame(table | {"conditions": n_conditions}, index=pd.RangeIndex(1, len(n_conditions) + 1))


def rule_weights(structure: Any) -> Array:
    """About how far each rule moves the score over the training rows: its points times the spread of its strength."""
    points = rule_points(structure)
    if isinstance(structure, FuzzyRules):
        supports = [rule.support for rule in structure.all_rules]
        n_rows = (supports[-1] or 0) + sum(rule.support for rule in structure.deciding)
        for at, rule in enumerate(structure.deciding):  # certainty has no finite score, so its rows stand in for it
            points[at] = np.log(rule.outcome.shares)
        # A model from before supports were kept has only its points to go by.
        shares = np.full(len(points), 0.5) if None in supports else np.array(supports) / max(1, n_rows)
    else:
        rows = np.array([sum(outcome.counts) for outcome in structure.outcomes])
        shares = rows / max(1, rows.sum())
        points = points - shares @ points
    return np.asarray(np.ptp(points, axis=1) * np.sqrt(shares * (1 - shares)))
