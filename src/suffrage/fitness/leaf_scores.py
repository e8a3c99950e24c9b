"""A tree's fitness, from its rows by leaf and class and the class that each leaf decides for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.rule_scores import as_objectives, confusion_counts


def accuracy(counts: Array, decisions: Array) -> float:
    return float(counts[np.arange(len(counts)), decisions].sum() / counts.sum())


def branch_purity(counts: Array, decisions: Array) -> float:
    """Mendoza's equation 6: the mean share of a leaf's rows that it gets right. Empty leaves are left out."""
    right, rows = counts[np.arange(len(counts)), decisions], counts.sum(axis=1)
    return float(np.mean(right[rows > 0] / rows[rows > 0]))


def no_false_alarms(counts: Array, decisions: Array) -> float:
    """The share of the negative rows that raise no alarm."""
    return float(counts[decisions == 0, 0].sum() / counts[:, 0].sum())


def against_the_rest(score: Callable[..., float], *, positive_only: bool) -> Callable[[Array, Array, Any], Any]:
    """From a function of TP, FP, FN, TN and the individual: its value for the positive class, or its mean over all."""

    def model_score(counts: Array, decisions: Array, individual: Any) -> Any:
        labels = np.arange(counts.shape[1])
        by_class = confusion_counts((decisions == labels[:, None]) @ counts, labels, counts.sum(axis=0))
        scored = np.column_stack(by_class)[int(positive_only) :].tolist()
        means = as_objectives([score(*confusion, individual) for confusion in scored]).mean(axis=0).tolist()
        return means[0] if len(means) == 1 else tuple(means)

    return model_score


LEAF_SCORES = {"accuracy": accuracy, "branch-purity": branch_purity, "false-alarms": no_false_alarms}
