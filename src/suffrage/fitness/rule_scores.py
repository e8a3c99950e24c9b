"""A rule's fitness from its confusion counts. Each function takes numbers, or arrays of them."""

import numpy as np

from suffrage.data.columns import Array


def precision_recall(tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    """Santos's fitness: precision times recall, and 0 for a rule that covers nothing."""
    return np.asarray(tp / np.maximum(tp + fp, 1) * tp / np.maximum(tp + fn, 1))


def laplace(tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    """Precision after adding one right row and one wrong row."""
    return np.asarray((tp + 1) / (tp + fp + 2))


def confusion_counts(counts: Array, labels: Array, totals: Array) -> tuple[Array, Array, Array, Array]:
    """TP, FP, FN and TN of rules that cover `counts` rows by class and predict `labels`."""
    tp = counts[np.arange(len(counts)), labels]
    fp = counts.sum(axis=1) - tp
    return tp, fp, totals[labels] - tp, totals.sum() - totals[labels] - fp
