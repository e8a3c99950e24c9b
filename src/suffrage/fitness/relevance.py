"""Finding the columns that matter in a wide table, where a random choice would nearly always be noise."""

import math

import numpy as np
from scipy.special import chdtrc

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import Rows
from suffrage.fitness.entropy import total_entropy
from suffrage.fitness.joint_columns import joint_columns
from suffrage.fitness.tuning import SHARED
from suffrage.model.outcomes import count_classes


def useful_attributes(bins: Array, y: Array) -> Array:
    """Pick the columns of `bins` that pass a G-test against the class, those that matter together, and a few more."""
    if bins.shape[1] <= SHARED.most_weak_attributes:
        return np.arange(bins.shape[1])
    p_values = np.array([_g_test(column.astype(int), y) for column in bins.T])
    weak = np.flatnonzero(p_values > 0.05 / len(p_values))
    joint = weak[list(sum(joint_columns(bins[:, weak], [False] * len(weak), y), ()))]
    best_weak = weak[np.argsort(p_values[weak], kind="stable")[: SHARED.most_weak_attributes]]
    return np.unique(np.concatenate([np.delete(np.arange(len(p_values)), weak), joint, best_weak]))


def _g_test(bins: Array, y: Array) -> float:
    counts = count_classes(bins, y, bins.max() + 1, y.max() + 1)
    gain = total_entropy(counts.sum(axis=0)) - total_entropy(counts).sum()
    return float(chdtrc(max(1, (counts.any(axis=1).sum() - 1) * y.max()), max(0, 2 * gain)))


def conditional_gains(bits: Array, rows: Rows) -> Array:
    """Each candidate's information gain beyond chance, summed over the nodes of a greedy tree.

    It finds the conditions that matter only once another holds.
    """
    halves = bits[::2]  # a candidate gains as much as its opposite
    by_chance = math.log(len(bits)) + 2 * len(rows.totals)
    nodes, total = [rows.everyone], np.zeros(len(halves))
    for node in nodes:  # which grows, breadth first
        inside = np.vstack([rows.count(halves[first : first + 1024] & node) for first in range(0, len(halves), 1024)])
        counts = rows.count(node[None])[0]
        gains = total_entropy(counts) - total_entropy(inside) - total_entropy(counts - inside) - by_chance
        total += np.maximum(gains, 0)
        if gains.max() > 0 and len(nodes) < 2 * SHARED.splits_explored:
            nodes += [node & halves[gains.argmax()], node & ~halves[gains.argmax()]]
    return np.repeat(total, 2)
