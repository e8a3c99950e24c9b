"""A model's rules as the page shows them: with their charts, and with how often the folds found them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, category_text
from suffrage.model.data import ModelData
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.rule_record import RuleRecord
from suffrage.review.page.charts import Bar, Chart, bars_of, curve_chart, is_sloping, ramp_chart

LIKE_CORRELATION = 0.8
MOST_ROWS_COMPARED = 5000


@dataclass(frozen=True)
class ShownCondition:
    words: str
    chart: Chart | None = None


@dataclass(frozen=True)
class ShownRule:
    """`source` is "required" or "written" for a person's rule. `n_similar` counts the folds that found a learnt one.

    A scorecard's line on one column has a `chart`, or `bars`, or both.
    """

    record: RuleRecord
    conditions: list[ShownCondition]
    outcome: str
    source: str
    n_similar: int | None
    chart: Chart | None = None
    bars: list[Bar] = field(default_factory=list)


def _standardized_strengths(model: ModelData, X: pd.DataFrame) -> Array:
    strengths = model.strengths_in(model.encode(X))
    centred = strengths - strengths.mean(axis=0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9))


def _subject(rule: RuleRecord, model: ModelData) -> str:
    """Name the columns behind a line on one column or formula. Any other rule may be like one on other columns."""
    return str(sorted(model.inputs_of(rule.tested))) if rule.is_column_line else ""


def _pairs_agree(ours: Sequence[str], theirs: Sequence[str]) -> Array:
    return np.asarray(np.array(ours)[:, None] == np.array(theirs))


def count_similar_rules(model: ModelData, folds: Sequence[ModelData], X: pd.DataFrame) -> Array:
    """For each rule, count the folds that have one for the same class that holds on much the same rows.

    Rows are compared and not texts, since each fold has its own thresholds and its own formulas. So a scorecard's
    line is like one on the same column whose points rise and fall with its own.
    """
    X = X.sample(min(len(X), MOST_ROWS_COMPARED), random_state=0)
    ours, counts = _standardized_strengths(model, X), np.zeros(model.n_rules_, dtype=int)
    for fold in folds:
        correlations, both = ours.T @ _standardized_strengths(fold, X), (model, fold)
        same_class = _pairs_agree(*([category_text(one.classes[rule.label]) for rule in one.records] for one in both))
        like = same_class & (correlations >= LIKE_CORRELATION)
        if not model.is_crisp and len(model.classes) == 2:
            like |= ~same_class & (correlations <= -LIKE_CORRELATION)  # "low is safe" says that "high is risky"
        like &= _pairs_agree(*([_subject(rule, one) for rule in one.records] for one in both))
        counts += like.any(axis=1)
    return counts


def _outcome(rule: RuleRecord, names: Sequence[str]) -> str:
    def given(points: Sequence[float]) -> str:
        gifts = (f"{name} gets {own:+g} points" for name, own in zip(names, points, strict=True) if own)
        return ", ".join(gifts) or "no points"

    if rule.decides:
        return f"predict {names[rule.label]}"
    return given(rule.points) + (f", and otherwise {given(rule.otherwise)}" if any(rule.otherwise) else "")


def shown_rules(model: ModelData, n_similar: Sequence[int]) -> list[ShownRule]:
    columns, seen, shown = model.all_columns, {one.column: one for one in model.seen}, []
    for at, rule in enumerate(model.records):
        parts = []
        for test in rule.conditions:
            column, chart = columns[test.column], None
            if isinstance(test, Ramp) and not test.is_equality(column):
                chart = ramp_chart(test, column, seen.get(test.column))
            parts.append(ShownCondition(test.text(column), chart))
        source = "written" if model.is_written else "required" if at < model.n_required else ""
        # Every fold was given a person's rule, so finding it there is no evidence.
        like = n_similar[at] if n_similar and rule.tested and not source else None
        chart, bars = None, []
        if rule.is_column_line:
            card: Any = model.structure
            line, column = card.lines[at - len(card.deciding)], columns[rule.tested[0]]
            chart = curve_chart(line, column, seen.get(line.column)) if is_sloping(line, column) else None
            bars = bars_of(line, column)
        outcome = _outcome(rule, model.class_words)
        shown.append(ShownRule(rule, parts, outcome, source if rule.tested else "", like, chart, bars))
    return shown
