"""Each column cut into a few bins: intervals of a number, or categories."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy.stats import chi2_contingency

from suffrage.data.columns import Array, Column
from suffrage.fitness.compiled import kernel
from suffrage.fitness.entropy import best_cut, passes_mdl
from suffrage.fitness.tuning import SHARED
from suffrage.model.conditions import INF, Condition, OneOf, Ranges
from suffrage.model.thresholds import threshold_between

MOST_CATEGORIES = 256


def supervised_cuts(values: Array, y: Array, n_classes: int, most: int) -> list[int]:
    """Up to `most` positions in sorted `values`, by Fayyad and Irani's method, the most useful first."""
    ones = np.ones(len(values))
    cuts: list[int] = []
    offers: list[tuple[float, int, int, int]] = []

    def offer(start: int, stop: int) -> None:
        size, saving = best_cut(values[start:stop], y[start:stop], ones[start:stop], n_classes, 1)
        parts = (y[start : start + size], y[start + size : stop])
        sides = np.array([np.bincount(part, minlength=n_classes) for part in parts])
        if size and passes_mdl(sides.sum(axis=0), sides):
            heapq.heappush(offers, (-saving, start, start + size, stop))

    offer(0, len(values))
    while offers and len(cuts) < most:
        _, start, cut, stop = heapq.heappop(offers)
        cuts.append(cut)
        offer(start, cut)
        offer(cut, stop)
    return cuts


def quantile_cuts(values: Array, n_bins: int) -> list[int]:
    """Positions in sorted `values` that make bins as equal as ties allow."""
    gaps = np.flatnonzero(values[1:] > values[:-1]) + 1
    if len(gaps) < n_bins:
        return list(gaps)
    wanted = np.arange(1, n_bins) * len(values) / n_bins
    after = np.searchsorted(gaps, wanted).clip(1, len(gaps) - 1)
    nearest = np.where(wanted - gaps[after - 1] <= gaps[after] - wanted, after - 1, after)
    return list(np.unique(gaps[nearest]))


def sorted_known(values: Array, y: Array) -> tuple[Array, Array]:
    """The values that are not missing, in order, with their labels."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    return values[order], y[order]


@kernel
def _fill_intervals(values: Array, ends: Array, bins: Array) -> None:
    """Find the first of the `ends` that each value does not exceed. The `bins` start as zeros.

    Each step of the binary search is taken for all rows at once, which needs no branch, and so beats NumPy's.
    """
    left = len(ends)
    while left > 1:
        half = left // 2
        for row in range(len(values)):
            bins[row] += half * (values[row] > ends[np.uint64(bins[row] + half - 1)])
        left -= half
    for row in range(len(values)):
        if np.isnan(values[row]):
            bins[row] = len(ends)


@dataclass(frozen=True)
class Bins:
    """A numeric column's `cuts`, or a nominal column's `groups`. One more bin, the last, is for missing."""

    column: int
    cuts: tuple[float, ...] = ()
    groups: tuple[tuple[int, ...], ...] = ()

    @property
    def size(self) -> int:
        return (len(self.groups) or len(self.cuts) + 1) + 1

    def bin_of(self, values: Array) -> Array:
        if not self.groups:
            bins = np.zeros(len(values), dtype=np.int32)
            _fill_intervals(np.require(values, float, ["C", "W"]), np.array([*self.cuts, INF]), bins)
            return bins
        lookup = np.full(sum(map(len, self.groups)) + 1, self.size - 1, dtype=np.int32)
        for position, group in enumerate(self.groups):
            for value in group:
                lookup[value] = position
        return np.asarray(lookup[np.where(np.isnan(values), -1, values).astype(int)])

    def condition(self, allowed: Array) -> Condition:
        """The condition that holds on the bins flagged in `allowed`."""
        chosen, missing = np.flatnonzero(allowed[:-1]).tolist(), bool(allowed[-1])
        if self.groups:
            return OneOf(self.column, tuple(sorted(v for i in chosen for v in self.groups[i])), missing)
        edges = (-INF, *self.cuts, INF)
        inside = set(chosen)
        starts = [edges[at] for at in chosen if at - 1 not in inside]
        stops = [edges[at + 1] for at in chosen if at + 1 not in inside]
        return Ranges(self.column, tuple(zip(starts, stops, strict=True)), missing)


@dataclass(frozen=True)
class SharedBins(Bins):
    """Intervals of which several may share a bin. `owners` has each interval's bin."""

    owners: tuple[int, ...] = (0,)

    @property
    def size(self) -> int:
        return max(self.owners) + 2

    def bin_of(self, values: Array) -> Array:
        bins = np.array(self.owners)[np.searchsorted(self.cuts, values)]
        return np.where(np.isnan(values), self.size - 1, bins).astype(np.int32)

    def condition(self, allowed: Array) -> Condition:
        return super().condition(allowed[[*self.owners, -1]])


def category_bins(index: int, values: Array, most: int = MOST_CATEGORIES, weights: Array | None = None) -> Bins:
    """A bin for each category, except that the rarest share one if there are more than `most`."""
    known = ~np.isnan(values)
    counts = np.bincount(values[known].astype(int), None if weights is None else weights[known], 1)
    ranked = np.argsort(-counts, kind="stable").tolist()
    own = [(value,) for value in sorted(ranked[: most - 1])]
    return Bins(index, groups=tuple(own + ([tuple(ranked[most - 1 :])] if len(ranked) >= most else [])))


def leans_to_classes(counts: Array) -> bool:
    """Whether categories, with these rows by class, differ beyond chance by Pearson's test.

    Some set of many categories always seems to part the classes, so those are only combined if they pass.
    """
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    return min(counts.shape) > 1 and bool(chi2_contingency(counts).pvalue < SHARED.chance_level)


def bins_at(index: int, column: Column, values: Array, positions: list[int]) -> Bins:
    """Bins that cut sorted `values` before each of `positions`."""
    cuts = (threshold_between(values[p - 1], values[p], column) for p in sorted(set(positions)))
    return Bins(index, cuts=tuple(cuts))


def find_bins(index: int, column: Column, values: Array, y: Array, n_classes: int, most: int) -> Bins:
    """Supervised cuts and the quartiles. Without those, columns that matter only together would vanish."""
    if column.nominal:
        return category_bins(index, values)
    values, y = sorted_known(values, y)
    positions = supervised_cuts(values, y, n_classes, most - 1) + quantile_cuts(values, min(most, 4))
    return bins_at(index, column, values, list(dict.fromkeys(positions))[: most - 1])


def category_ranks(values: Array, target: Array, weights: Array, n_values: int) -> Array:
    """Each category's rank by its share of `target` rows. The best split in two is a cut in that order."""
    known = ~np.isnan(values)
    codes = values[known].astype(int)
    overall = np.average(target, weights=weights)
    hits = np.bincount(codes, (weights * target)[known], n_values) + overall
    return np.argsort(np.argsort(hits / (np.bincount(codes, weights[known], n_values) + 1), kind="stable"))


def ranked(values: Array, ranks: Array) -> Array:
    """Categories as their ranks. A missing value stays missing."""
    return np.where(np.isnan(values), np.nan, ranks[np.nan_to_num(values).astype(int)])
