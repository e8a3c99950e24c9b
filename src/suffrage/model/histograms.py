"""A coarse histogram of a column. A model keeps its training rows' to draw on, and to compare new rows with."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from suffrage.data.columns import UNSEEN, Array, Column
from suffrage.model.conditions import Position
from suffrage.model.thresholds import simplest_between

N_BINS = 10
LEAST_SHARE = 0.02  # of the rows in a bin, unless each value has its own; a smaller count is mostly noise


@dataclass(frozen=True)
class Histogram:
    """`counts` has the rows in each bin. A bin runs from above one of `edges` up to the next, and the ends are open.

    A column of categories has no `edges`. It has a bin for each category, and a last one for any that is unseen.
    """

    edges: tuple[float, ...] | None
    counts: tuple[Position, ...]
    n_gaps: Position = 0

    def __post_init__(self) -> None:
        fits = self.edges is None or len(self.counts) == len(self.edges) + 1
        if not self.counts or not fits or not all(low < high for low, high in pairwise(self.edges or ())):
            raise ValueError("a histogram needs rising edges, and a count for each bin")

    @property
    def n_rows(self) -> int:
        return sum(self.counts) + self.n_gaps

    @property
    def shares(self) -> Array:
        """The share of the rows in each bin, and then that of the gaps."""
        return np.asarray(np.divide([*self.counts, self.n_gaps], max(1, self.n_rows)))

    def fits(self, column: Column) -> bool:
        if self.edges is None:
            return column.nominal and len(self.counts) == len(column.values) + 1
        return not column.nominal

    def of(self, values: Array) -> "Histogram":
        """Count other values in the same bins."""
        known = values[~np.isnan(values)]
        if self.edges is None:
            bins = np.where(known == UNSEEN, len(self.counts) - 1, known).astype(int)
        else:
            bins = np.searchsorted(self.edges, known)
        counts = np.bincount(bins, minlength=len(self.counts))
        return replace(self, counts=tuple(counts.tolist()), n_gaps=len(values) - len(known))


def _edges(known: Array, column: Column) -> list[float]:
    """Part the rows about evenly at round numbers. Where one value holds many rows, the others share the other bins."""
    values, counts = np.unique(known, return_counts=True)
    if len(values) <= N_BINS:
        return [simplest_between(low, high, column) for low, high in pairwise(values)]
    below, n, least = np.cumsum(counts), len(known), LEAST_SHARE * len(known)
    edges, done = [], 0
    for n_left in range(N_BINS, 1, -1):
        first, end = np.searchsorted(below, done + least), np.searchsorted(below, n - least, side="right")
        if first >= end:
            break
        size = (n - done) / n_left
        misses = np.abs(below[first:end] - done - size)
        near = first + np.flatnonzero(misses <= max(misses.min(), size / 2))
        edges.append(simplest_between(values[near[0]], values[near[-1] + 1], column))
        done = int(below[np.searchsorted(values, edges[-1], side="right") - 1])
    return edges


def histogram_of(values: Array, column: Column) -> Histogram:
    if column.nominal:
        return Histogram(None, (0,) * (len(column.values) + 1)).of(values)
    edges = sorted(set(_edges(values[np.isfinite(values)], column)))
    return Histogram(tuple(edges), (0,) * (len(edges) + 1)).of(values)
