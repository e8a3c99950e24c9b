"""A model's rules as the page shows them: with their ramps, and with how often the folds found them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, Column, category_text
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.model import Model
from suffrage.model.rule_record import RuleRecord
from suffrage.model.thresholds import threshold_text

LIKE_CORRELATION = 0.8
MOST_ROWS_COMPARED = 5000
N_BINS = 30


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
    """`n_similar` counts the folds that found a similar rule."""

    record: RuleRecord
    conditions: list[ShownCondition]
    outcome: str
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


def _standardized_strengths(model: Model, X: pd.DataFrame) -> Array:
    strengths = model.strengths_in(model.encode(X))
    centred = strengths - strengths.mean(axis=0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9))


def _subject(rule: RuleRecord, model: Model) -> str:
    """Name the columns behind a line on one column or formula. Any other rule may be like one on other columns."""
    return str(sorted(model.inputs_of(rule.tested))) if rule.is_column_line else ""


def _pairs_agree(ours: Sequence[str], theirs: Sequence[str]) -> Array:
    return np.asarray(np.array(ours)[:, None] == np.array(theirs))


def count_similar_rules(model: Model, folds: Sequence[Model], X: pd.DataFrame) -> Array:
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


def class_words(model: Model) -> list[str]:
    """The classes, with the target's name where a bare label is unclear."""
    prefix = "" if model.class_names is model.classes else f"{model.target} = "
    return [prefix + category_text(label) for label in model.classes]


def _outcome(rule: RuleRecord, names: Sequence[str]) -> str:
    def given(points: Sequence[float]) -> str:
        gifts = (f"{name} gets {own:+g} points" for name, own in zip(names, points, strict=True) if own)
        return ", ".join(gifts) or "no points"

    if rule.decides:
        return f"predict {names[rule.label]}"
    return given(rule.points) + (f", and otherwise {given(rule.otherwise)}" if any(rule.otherwise) else "")


def shown_rules(model: Model, folds: Sequence[Model], X: pd.DataFrame) -> list[ShownRule]:
    matrix, names, shown = model.encode(X), class_words(model), []
    n_similar = count_similar_rules(model, folds, X) if folds else None
    for at, rule in enumerate(model.records):
        parts = []
        for condition in rule.conditions:
            column, chart = model.all_columns[condition.column], None
            if isinstance(condition, Ramp) and not condition.is_equality(column):
                chart = ramp_chart(condition, column, matrix[:, condition.column])
            parts.append(ShownCondition(condition.text(column), chart))
        like = int(n_similar[at]) if n_similar is not None and rule.tested else None
        shown.append(ShownRule(rule, parts, _outcome(rule, names), like))
    return shown
