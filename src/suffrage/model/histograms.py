"""A coarse histogram of a column. A model keeps its training rows' to draw on, and to compare new rows with."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from suffrage.data.columns import UNSEEN, Array, Column
from suffrage.data.weighing import Weighing, as_whole_rows
from suffrage.model.conditions import Position
from suffrage.model.thresholds import simplest_between

N_BINS = 10
LEAST_SHARE = 0.02  # of the rows in a bin, unless each value has its own; a smaller count is mostly noise


@dataclass(frozen=True)
class Histogram:
    """`counts` has the rows in each bin. A bin runs from above one of `edges` up to the next, and the ends are open.

    A column of categories has no `edges`. It has a bin for each category, and a last one for any that is unseen.
    `codes` pairs each of the column's codes with its rows, which are in `counts` too. Weighted rows are worth `units`
    equal ones, and `unweighted` counts each of them once. Groups make them worth `design_effect` times fewer.
    """

    edges: tuple[float, ...] | None
    counts: tuple[Position, ...]
    n_gaps: Position = 0
    codes: tuple[tuple[float, Position], ...] = ()
    units: float | None = field(default=None, compare=False)
    design_effect: float = field(default=1.0, compare=False)
    unweighted: "Histogram | None" = field(default=None, compare=False)

    def __post_init__(self) -> None:
        fits = self.edges is None or len(self.counts) == len(self.edges) + 1
        if not self.counts or not fits or not all(low < high for low, high in pairwise(self.edges or ())):
            raise ValueError("a histogram needs rising edges, and a count for each bin")
        if not self.design_effect >= 1 or (self.unweighted and len(self.unweighted.counts) != len(self.counts)):
            raise ValueError("a histogram's parts do not fit together")

    @property
    def n_rows(self) -> int:
        return sum(self.counts) + self.n_gaps

    @property
    def row_worth(self) -> float:
        """The share of an independent row that each of its rows is worth."""
        return (self.units / max(1, self.n_rows) if self.units else 1.0) / self.design_effect

    @property
    def shares(self) -> Array:
        """The share of the rows in each bin, and then that of the gaps."""
        return np.asarray(np.divide([*self.counts, self.n_gaps], max(1, self.n_rows)))

    def fits(self, column: Column) -> bool:
        if self.edges is None:
            return column.nominal and len(self.counts) == len(column.values) + 1
        return not column.nominal

    def of(self, values: Array, weighing: Weighing | None = None) -> "Histogram":
        """Count other values in the same bins."""
        weighing, is_gap = weighing or Weighing.of(len(values)), np.isnan(values)
        if self.edges is None:
            bins = np.where(values == UNSEEN, len(self.counts) - 1, np.nan_to_num(values)).astype(int)
        else:
            bins = np.searchsorted(self.edges, values)
        totals = np.bincount(np.where(is_gap, len(self.counts), bins), weighing.weights, len(self.counts) + 1)
        *counts, n_gaps = as_whole_rows(totals).tolist()
        codes = ((code, int(as_whole_rows(weighing.weights[values == code].sum()))) for code, _ in self.codes)
        return replace(
            self,
            counts=tuple(counts),
            n_gaps=n_gaps,
            codes=tuple(codes),
            units=round(weighing.effective_rows, 2) if weighing.is_weighted else None,
            design_effect=round(weighing.design_effect(values), 2),
            unweighted=self.of(values, Weighing.of(len(values), None, weighing.groups))
            if weighing.is_weighted
            else None,
        )


def _edges(known: Array, weights: Array, column: Column) -> list[float]:
    """Part the rows about evenly at round numbers. Where one value holds many rows, the others share the other bins."""
    values, totals = np.unique(known, return_counts=True)
    if len(values) <= N_BINS:
        return [simplest_between(low, high, column) for low, high in pairwise(values)]
    if (weights != 1).any():  # only then, since finding each row's value is slow
        totals = np.bincount(np.unique(known, return_inverse=True)[1], weights)
    below = np.cumsum(totals, dtype=float).round(6)
    n, least = below[-1], LEAST_SHARE * below[-1]
    edges, done = [], 0.0
    for n_left in range(N_BINS, 1, -1):
        first, end = np.searchsorted(below, done + least), np.searchsorted(below, n - least, side="right")
        if first >= end:
            break
        size = (n - done) / n_left
        misses = np.abs(below[first:end] - done - size)
        near = first + np.flatnonzero(misses <= max(misses.min(), size / 2))
        edges.append(simplest_between(values[near[0]], values[near[-1] + 1], column))
        done = float(below[np.searchsorted(values, edges[-1], side="right") - 1])
    return edges


def histogram_of(
    values: Array, column: Column, weighing: Weighing | None = None, codes: tuple[float, ...] = ()
) -> Histogram:
    weighing = weighing or Weighing.of(len(values))
    if column.nominal:
        return Histogram(None, (0,) * (len(column.values) + 1)).of(values, weighing)
    is_known = np.isfinite(values)
    edges = sorted(set(_edges(values[is_known], weighing.weights[is_known], column)))
    empty = Histogram(tuple(edges), (0,) * (len(edges) + 1), codes=tuple((code, 0) for code in codes))
    return empty.of(values, weighing)
