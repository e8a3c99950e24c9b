"""A model's rules as the page shows them: in words, with their ramps, and with how often the folds found them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, Column, category_text
from suffrage.model.conditions import Condition, Not, edge_text, shown_edge
from suffrage.model.deciding_rules import DecidingRule
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules, Ramp
from suffrage.model.model import Model
from suffrage.model.rule_list import RuleList
from suffrage.model.thresholds import threshold_text
from suffrage.model.tree import Tree, walk

LIKE_CORRELATION = 0.8
MOST_ROWS_COMPARED = 5000
N_BINS = 30
# For > and >=, and then for <= and <.
NUMBER_WORDS = ("above", "at least"), ("at most", "below")
DATE_WORDS = ("after", "no earlier than"), ("no later than", "before")


@dataclass(frozen=True)
class RampChart:
    """`bars` are heights from 0 to 1. `start` and `end` are positions from 0 to 1. `labels` run left to right."""

    bars: list[float]
    start: float
    end: float
    labels: list[str]


@dataclass(frozen=True)
class ShownCondition:
    words: str
    chart: RampChart | None = None


@dataclass(frozen=True)
class ShownRule:
    """`precision` is for a crisp rule. `n_similar` counts the folds that found a similar rule."""

    conditions: list[ShownCondition]
    outcome: str
    support: float
    precision: float | None
    n_similar: int | None


def ramp_chart(ramp: Ramp, column: Column, values: Array) -> RampChart:
    """The outer bins take in the extremes, so that no single row sets the scale or can be read off it."""
    known, ends = values[np.isfinite(values)], sorted((ramp.start, ramp.end))
    reach = [*ends, *(np.quantile(known, [0.01, 0.99]) if len(known) else ())]
    margin = (max(reach) - min(reach)) / 20
    low, high = min(reach) - margin, max(reach) + margin
    bins = np.clip((known - low) / (high - low) * N_BINS, 0, N_BINS - 1).astype(int)
    counts = np.bincount(bins, minlength=N_BINS)
    start, end = ((value - low) / (high - low) for value in (ramp.start, ramp.end))
    bars = (counts / max(1, counts.max())).round(2).tolist()
    return RampChart(bars, start, end, [threshold_text(value, column) for value in ends])


def _in_words(condition: Condition | Not | Ramp, column: Column) -> str:
    name = column.name
    if isinstance(condition, Not):
        return f"it is not so that {_in_words(condition.condition, column)}"
    if isinstance(condition, Ramp):
        if condition.is_equality(column):
            return f"{name} is {condition.end:g}"
        level = (("early", "late") if column.kind == "date" else ("low", "high"))[condition.end > condition.start]
        start, end = (threshold_text(value, column) for value in (condition.start, condition.end))
        return f"{name} is {level}: not at all at {start}, and fully at {end}"
    if column.nominal:
        parts = [column.values[at] for at in getattr(condition, "values", ())]
    else:
        parts = [_span_in_words(low, high, column) for low, high in getattr(condition, "spans", ())]
    return f"{name} is {' or '.join(parts + ['missing'] * condition.missing)}"


def _span_in_words(low: float, high: float, column: Column) -> str:
    if column.binary and (low < 0 <= high < 1 or 0 <= low < 1 <= high):
        return str(int(high >= 1))
    parts = []
    for edge, words in zip((low, high), DATE_WORDS if column.kind == "date" else NUMBER_WORDS, strict=True):
        if np.isfinite(edge):
            value, is_next_up = shown_edge(edge, column)
            parts.append(f"{words[is_next_up]} {edge_text(value, is_next_up, column)}")
    return " and ".join(parts) or "known"


def _conditions(model: Model) -> list[Sequence[Condition | Not | Ramp]]:
    if isinstance(structure := model.structure, FuzzyRules):
        return [rule.conditions for rule in structure.all_rules]
    if isinstance(structure, RuleList):
        return [*structure.rules, ()]
    assert isinstance(structure, Tree)
    paths = (path for node, path in walk(structure.nodes) if node is None)
    return [[test if held else Not(test) for test, held in path] for path in paths]


def _standardized_strengths(model: Model, X: pd.DataFrame) -> Array:
    strengths = model.strengths_in(model.encode(X))
    centred = strengths - strengths.mean(axis=0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9))


def count_similar_rules(model: Model, folds: Sequence[Model], X: pd.DataFrame) -> Array:
    """For each rule, how many folds have one for the same class that holds on much the same rows.

    Rows are compared and not texts, since each fold has its own thresholds and its own formulas.
    """
    X = X.sample(min(len(X), MOST_ROWS_COMPARED), random_state=0)
    ours, counts = _standardized_strengths(model, X), np.zeros(model.n_rules_, dtype=int)
    labels = model.rules_["class"].map(category_text).to_numpy()
    for fold in folds:
        correlations = ours.T @ _standardized_strengths(fold, X)
        same_class = labels[:, None] == fold.rules_["class"].map(category_text).to_numpy()
        like = same_class & (correlations >= LIKE_CORRELATION)
        if isinstance(model.structure, FuzzyRules) and len(model.classes) == 2:
            like |= ~same_class & (correlations <= -LIKE_CORRELATION)  # "low is safe" says that "high is risky"
        counts += like.any(axis=1)
    return counts


def class_words(model: Model) -> list[str]:
    """The classes, with the target's name where a bare label is unclear."""
    prefix = "" if model.class_names is model.classes else f"{model.target} = "
    return [prefix + category_text(label) for label in model.classes]


def shown_rules(model: Model, folds: Sequence[Model], X: pd.DataFrame) -> list[ShownRule]:
    matrix, names, table, shown = model.encode(X), class_words(model), model.rules_, []
    n_similar = count_similar_rules(model, folds, X) if folds else None
    for at, conditions in enumerate(_conditions(model)):
        parts = []
        for condition in conditions:
            column, chart = model.all_columns[condition.column], None
            if isinstance(condition, Ramp) and not condition.is_equality(column):
                chart = ramp_chart(condition, column, matrix[:, condition.column])
            parts.append(ShownCondition(_in_words(condition, column), chart))
        row = table.iloc[at]
        rule = model.structure.all_rules[at] if isinstance(model.structure, FuzzyRules) else None
        if isinstance(rule, FuzzyRule):
            points = zip(names, rule.points, strict=True)
            outcome = ", ".join(f"{name} gets {own:+g} points" for name, own in points if own) or "no points"
        else:
            outcome = f"predict {names[model.classes.index(row['class'])]}"
        precision = None if pd.isna(row.get("precision")) else float(row["precision"])
        if isinstance(rule, DecidingRule) and rule.support:
            precision = rule.counts[rule.label] / rule.support
        like = int(n_similar[at]) if n_similar is not None and conditions else None
        shown.append(ShownRule(parts, outcome, float(np.nan_to_num(row["support"])), precision, like))
    return shown
