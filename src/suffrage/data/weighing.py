"""What a row stands for: how much it counts in a figure, and how much evidence it holds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.duplicates import repeat_by_chance, row_patterns
from suffrage.errors import UserError

LEAST_BY_CHANCE = 0.1  # Weights are counts if chance explains the repeats of this share of them.
MOST_ROWS_WRITTEN_OUT = 500_000
MOST_EXCESS_OF_COUNTS = 5  # how many times larger counts may be than chance would make them


@dataclass(frozen=True, eq=False)
class Weighing:
    """How some rows count. Rows that share one of the `groups` depend on each other.

    If the `weights` `are_counts`, each says how many independent rows a row stands for. Any others have a mean of 1,
    so that their unit makes no difference.
    """

    weights: Array
    are_counts: bool = False
    groups: Array | None = None

    @classmethod
    def of(cls, n_rows: int, weights: Any = None, groups: Any = None, *, are_counts: bool = False) -> "Weighing":
        if groups is not None and len(groups) != n_rows:
            raise UserError(f"groups must have one entry for each of the {n_rows} rows")
        numbers = None if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        if weights is None:
            return cls(np.ones(n_rows), groups=numbers)
        weights = checked_weights(weights, n_rows)
        return cls(weights if are_counts else weights / weights[weights > 0].mean(), are_counts, numbers)

    @cached_property
    def is_weighted(self) -> bool:
        return bool(np.abs(self.weights - 1).max(initial=0) > 1e-9)

    def subset(self, rows: Array) -> "Weighing":
        return replace(self, weights=self.weights[rows], groups=None if self.groups is None else self.groups[rows])

    @property
    def effective_rows(self) -> float:
        """Count the equally heavy rows that these are worth, whatever their groups."""
        if self.are_counts or not self.is_weighted:
            return float(self.weights.sum())
        return effective_count(np.arange(len(self.weights)), self.weights)

    @property
    def independent_rows(self) -> float:
        """Count the independent rows that these are worth. A group counts once."""
        return self.effective_rows if self.groups is None else effective_count(self.groups, self.weights)

    def design_effect(self, values: Array) -> float:
        """Measure by how many times the groups raise the variance of these values' mean rank (Kish 1965)."""
        if self.groups is None or not len(values):
            return 1.0
        ranks = pd.Series(values).rank(na_option="top").to_numpy()
        offsets = ranks - np.average(ranks, weights=self.weights)
        n_groups, variance = self.independent_rows, np.average(offsets**2, weights=self.weights)
        most = max(1.0, self.effective_rows / n_groups)
        if n_groups < 2 or variance < 1e-9:
            return most
        totals = np.bincount(self.groups, self.weights * offsets) / self.weights.sum()
        of_mean = np.sum(totals**2) * n_groups / (n_groups - 1)
        return float(np.clip(of_mean * self.effective_rows / variance, 1, most))


def checked_weights(given: Any, n_rows: int) -> Array:
    weights = np.array(given, dtype=float)
    if weights.shape != (n_rows,) or not np.isfinite(weights).all() or (weights < 0).any():
        raise UserError(f"sample_weight must be one finite number from 0 for each of the {n_rows} rows")
    if not weights.any():
        raise UserError("every row's sample weight is zero")
    return weights


def effective_count(units: Array, weights: Array) -> float:
    """Give Kish's effective number of units, which is lower where a few hold most of the weight."""
    sizes = np.bincount(pd.factorize(units)[0], weights)
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if sizes.any() else 0.0


def as_whole_rows(totals: Array) -> Array:
    """Round sums of weights to numbers of rows. Only a sum of nothing becomes 0."""
    return np.asarray(np.maximum(np.rint(np.round(totals, 6)), totals > 0), dtype=np.int64)


def repeats_of(counts: Array) -> tuple[Array, Array]:
    """Write a table of counts out in full. Return the row that each repeat comes from, and the repeat's weight.

    That weight is 1, unless there would be too many rows, and each repeat must stand for several cases.
    """
    repeats = np.ceil(counts / max(1, counts.sum() / MOST_ROWS_WRITTEN_OUT)).astype(int)
    # Repeats that stayed side by side would look like neighbours that depend on each other.
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), repeats))
    return rows, (counts / repeats)[rows]


def may_be_counts(patterns: Array, y: Array, weights: Array) -> bool:
    """Say whether the weights are whole, and each case is listed once, or equally often if a column was dropped."""
    if (weights % 1).any() or (weights == 1).all():
        return False
    listings = np.bincount(pd.factorize(patterns * (y.max() + 1) + y)[0])
    extra_listings = np.maximum(listings - np.bincount(listings).argmax(), 0).sum()
    return bool(extra_listings <= 1 + len(listings) // 100)  # a slip or two


def are_independent(table: pd.DataFrame, patterns: Array, y: Array, counts: Array) -> bool:
    """Say whether chance explains that each row occurs as often as `counts` says."""
    # Large amounts of money would pass for counts, but so many rows would also have filled the cases that are absent.
    has_one_class_each = len(np.unique(patterns * (y.max() + 1) + y)) == len(np.unique(patterns))
    most_excess = MOST_EXCESS_OF_COUNTS if has_one_class_each else np.inf
    by_chance = repeat_by_chance(table, patterns, np.bincount(patterns, counts), most_excess)
    return bool(np.average(by_chance, weights=counts) >= LEAST_BY_CHANCE)


def is_table_of_counts(table: pd.DataFrame, labels: Any, weights: Array) -> bool:
    """Say whether each weight is a number of independent rows, and not a share of a sample or an amount."""
    if (weights % 1).any() or (weights == 1).all():
        return False
    kept = weights > 0
    table, y, weights = table[kept], pd.factorize(np.asarray(labels)[kept], use_na_sentinel=False)[0], weights[kept]
    patterns = row_patterns(table)
    return may_be_counts(patterns, y, weights) and are_independent(table, patterns, y, weights)
