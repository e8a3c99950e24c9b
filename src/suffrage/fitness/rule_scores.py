"""A rule's fitness from its confusion counts. Each takes numbers or arrays, and gives 0 if nothing is covered."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from suffrage.data.columns import Array


def precision_recall(tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    """Santos's fitness: precision times recall."""
    return np.asarray(tp / np.maximum(tp + fp, 1) * tp / np.maximum(tp + fn, 1))


def laplace(tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    """Precision after adding one right row and one wrong row."""
    return np.asarray((tp + 1) / (tp + fp + 2) * (tp + fp > 0))


def precision(tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    return np.asarray(tp / np.maximum(tp + fp, 1))


def m_estimate(tp: Array, fp: Array, fn: Array, tn: Array, m: float = 10.0) -> Array:
    """Precision after adding m rows that follow the class's share of the table (Cestnik 1990)."""
    return np.asarray((tp + m * (tp + fn) / (tp + fp + fn + tn)) / np.maximum(tp + fp + m, 1e-12) * (tp + fp > 0))


def f_measure(tp: Array, fp: Array, fn: Array, tn: Array, beta: float = 1.0) -> Array:
    """The harmonic mean of precision and recall, with recall counting `beta` times as much."""
    return np.asarray((1 + beta**2) * tp / np.maximum((1 + beta**2) * tp + beta**2 * fn + fp, 1e-12))


RULE_SCORES = {
    "precision-recall": precision_recall,
    "precision": precision,
    "laplace": laplace,
    "m-estimate": m_estimate,
    "f-measure": f_measure,
}


def confusion_counts(counts: Array, labels: Array, totals: Array) -> tuple[Array, Array, Array, Array]:
    """TP, FP, FN and TN of rules that cover `counts` rows by class and predict `labels`."""
    tp = counts[np.arange(len(counts)), labels]
    fp = counts.sum(axis=1) - tp
    return tp, fp, totals[labels] - tp, totals.sum() - totals[labels] - fp


def as_objectives(scores: Sequence[Any]) -> Array:
    """Scores by individual and objective. A lone number, such as the 0 of an undefined score, stands for them all."""
    width = max(len(score) if isinstance(score, tuple) else 1 for score in scores)
    return np.array([score if isinstance(score, tuple) else (score,) * width for score in scores], dtype=float)
