"""A tree's fitness, from its rows by leaf and class and the class that each leaf decides for."""

import numpy as np

from suffrage.data.columns import Array


def accuracy(counts: Array, decisions: Array) -> float:
    return float(counts[np.arange(len(counts)), decisions].sum() / counts.sum())


def branch_purity(counts: Array, decisions: Array) -> float:
    """Mendoza's equation 6: the mean share of a leaf's rows that it gets right. Empty leaves are left out."""
    right, rows = counts[np.arange(len(counts)), decisions], counts.sum(axis=1)
    return float(np.mean(right[rows > 0] / rows[rows > 0]))


def no_false_alarms(counts: Array, decisions: Array) -> float:
    """The share of the negative rows that raise no alarm."""
    return float(counts[decisions == 0, 0].sum() / counts[:, 0].sum())


LEAF_SCORES = {"accuracy": accuracy, "branch-purity": branch_purity, "false-alarms": no_false_alarms}
