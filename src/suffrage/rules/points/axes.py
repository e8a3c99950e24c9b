"""The columns as the search sees them: numbers with the knots that ramps may end at, and categories in bins."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.data.readers.times import DAY
from suffrage.fitness.intervals import Bins, SharedBins, category_bins, leans_to_classes, supervised_cuts
from suffrage.model.conditions import Condition, OneOf
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.thresholds import threshold_between
from suffrage.rules.points.tuning import POINTS

# (axis, start, end) is a ramp between two knots, and (axis, SET, mask) holds on the bins whose bits are set.
Gene = tuple[int, int, int]
Rule = tuple[Gene, ...]
SET = -1
MOST_BINS = 62
MOST_LEVELS = 2**16  # of an ordered column, since a row's bin is kept in 16 bits
CLOSEST_KNOTS = 1e-3  # as a share of the usual distance
TAILS = (0.01, 0.03, 0.97, 0.99)


class BinnedColumns(NamedTuple):
    """The axes as kernels see them. Axis a owns the bins `firsts[a]` up to `firsts[a + 1]`.

    A numeric axis's bin b holds the `values` above knot b - 1 and up to knot b, whose mean is `centres[b]`; all
    three are scaled. Row i is in the bins `entries[row_starts[i] : row_starts[i + 1]]`, and on every other axis in
    its `commonest` bin, which spares most of the work on a sparse table. `bins` has the same by axis and row.
    A ramp spans at most `widest` bins. `filled` has a bit for each of a nominal axis's bins that holds a row.
    """

    values: Array
    is_nominal: Array
    firsts: Array
    knots: Array
    centres: Array
    commonest: Array
    entries: Array
    row_starts: Array
    surcharges: Array
    bins: Array
    widest: Array
    filled: Array
    is_filled_category: Array


@dataclass(frozen=True)
class Axis:
    """A numeric column has `knots` and a `usual` value. A nominal one has `bins`, as do a number's gaps and `codes`.

    Of the `n_levels` of an ordered column, those that training had are the knots, and its ramps are single steps.
    Any other level goes with the nearest knot.
    With a `direction` of 1, the second class's points may only rise with the column, and with -1 only fall.
    """

    column: int
    knots: tuple[float, ...] = ()
    usual: float = 0.0
    bins: Bins | None = None
    surcharge: float = 0.0
    direction: int = 0
    codes: tuple[float, ...] = ()
    n_levels: int = 0

    @property
    def is_ordered(self) -> bool:
        return self.n_levels > 0

    @property
    def categories(self) -> list[int]:
        """The positions of a nominal column's values that it has points for."""
        if self.bins:
            return sorted(value for group in self.bins.groups for value in group)
        return list(range(self.n_levels))

    def _nearest_knots(self, levels: Array) -> Array:
        """Number each level's nearest knot, or the lower of two that are as near."""
        knots = np.array(self.knots)
        return np.asarray(np.searchsorted((knots[:-1] + knots[1:]) / 2, levels))

    def condition(self, start: int, end: int) -> Ramp | Condition:
        if self.bins:
            return self.bins.condition(np.array([end >> bit & 1 for bit in range(self.bins.size)], dtype=bool))
        if self.is_ordered:
            nearest = self._nearest_knots(np.arange(self.n_levels))
            values = np.flatnonzero(nearest >= end if end > start else nearest <= end).tolist()
            return OneOf(self.column, tuple(values), missing=self.usual in values)
        return Ramp(self.column, self.knots[start], self.knots[end], self.usual)

    def follow(self, heights: Array, values: Array) -> Array:
        """Read these values off a curve that has `heights` at the axis's knots or bins."""
        if self.bins:
            return np.asarray(heights[self.bins.bin_of(values)])
        if self.is_ordered:
            return np.asarray(heights[self._nearest_knots(np.nan_to_num(values, nan=self.usual))])
        return np.asarray(np.interp(np.nan_to_num(values, nan=self.usual) / 2, np.array(self.knots) / 2, heights))


def shortened(values: Array, slack: Array, column: Column) -> Array:
    """Move each value, by at most its slack, to a number that is short to print."""
    if column.kind in ("date", "time"):
        steps = np.array([1e-3, 1, 60, 3600, DAY])
        step = steps[np.maximum(np.searchsorted(steps, 2 * slack, side="right") - 1, 0)]
        rounded = np.round(values / step) * step
        return np.asarray(rounded.round(3) if column.kind == "time" else rounded)
    digits = [-Decimal(width).adjusted() for width in (2 * slack).tolist()]  # np.log10 differs by processor
    return np.array([round(value, n) + 0.0 for value, n in zip(values.tolist(), digits, strict=True)])


def _numeric_axis(index: int, column: Column, known: Array, n_knots: int, y: Array) -> Axis | None:
    """Knots at the quantiles. Where one value fills many of them, the other values get more."""
    order = np.argsort(known)  # Cuts fall between distinct values, so the order of ties does not matter.
    ordered = known[order] + 0.0  # which makes the two zeros one
    distinct = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    if len(distinct) < 2:
        return None
    knots = distinct
    if len(distinct) > n_knots:
        shares = np.append(np.linspace(0, 1, n_knots), TAILS)
        knots = np.unique(ordered[np.round(shares * (len(ordered) - 1)).astype(int)])
        if (spare := (n_knots - len(knots)) // 2) > 0:
            knots = np.union1d(knots, distinct[np.linspace(0, len(distinct) - 1, spare + 2).astype(int)])
        if len(known) >= POINTS.rows_for_edges:
            cuts = np.array(supervised_cuts(ordered, y[order], y.max() + 1, n_knots // 3), dtype=int)
            knots = np.unique(np.concatenate([knots, ordered[cuts - 1], ordered[cuts]]))
    # The kernels work in float32, and would take a ramp between two all but equal knots for a great gain.
    knots = knots[np.append(True, np.diff(knots / 4) > CLOSEST_KNOTS * np.median(np.diff(knots / 4)))]
    gaps = np.diff(knots / 4)
    slack = np.maximum(np.minimum(np.append(gaps, gaps[-1]), np.append(gaps[0], gaps)) * 1.2, 1e-320)
    knots = np.unique(shortened(knots, slack, column))
    usual = knots[np.abs(knots / 2 - ordered[len(ordered) // 2] / 2).argmin()]
    return Axis(index, tuple(knots.tolist()), float(usual)) if len(knots) > 1 else None


def _nominal_axis(index: int, values: Array, y: Array, weights: Array) -> Axis:
    """A bin for each category. A set is one word of bits, so more are pooled by the class that they lean to."""
    known = ~np.isnan(values)
    codes, n_classes = values[known].astype(int), y.max() + 1
    if codes.max() < MOST_BINS - 2:
        return Axis(index, bins=category_bins(index, values, MOST_BINS - 1, weights))
    counts = np.bincount(codes * n_classes + y[known], weights[known], (codes.max() + 1) * n_classes).reshape(
        -1, n_classes
    )
    if not leans_to_classes(counts):
        return Axis(index, bins=category_bins(index, values, POINTS.few_bins, weights))
    overall = counts.sum(axis=0) / counts.sum()
    leanings = ((counts + overall) / (counts.sum(axis=1, keepdims=True) + 1) - overall) / np.maximum(1 - overall, 1e-9)
    levels = int(np.clip((MOST_BINS - 2) // n_classes, 1, 8))
    pools = leanings.argmax(axis=1) % (MOST_BINS - 2) * levels + (leanings.max(axis=1) * levels).astype(int).clip(
        0, levels - 1
    )
    groups = tuple(tuple(np.flatnonzero(pools == pool).tolist()) for pool in np.unique(pools))
    return Axis(
        index, bins=Bins(index, groups=groups), surcharge=POINTS.pooling_price * len(counts) * math.log2(n_classes)
    )


def _ordered_axes(index: int, column: Column, values: Array) -> list[Axis]:
    """Make an axis for the levels, if there are several, and one for any gaps."""
    known, n_levels, axes = np.sort(values[~np.isnan(values)]), len(column.values), []
    if len(levels := tuple(np.unique(known).tolist())) > 1:
        # A step pays nothing for its sharpness, yet among very many places one fits by chance.
        surcharge = math.log(max(1.0, len(levels) / POINTS.fewest_knots))
        axes.append(Axis(index, levels, float(known[len(known) // 2]), surcharge=surcharge, n_levels=n_levels))
    if len(known) < len(values) or not axes:
        axes.append(Axis(index, bins=Bins(index, groups=(tuple(range(n_levels)),))))
    return axes


def _special_axis(index: int, column: Column, values: Array) -> Axis:
    """Make a bin for a number's amounts, one for each code that it holds, and one for its gaps."""
    distinct = np.unique(values[~np.isnan(values)])
    is_code = np.isin(distinct, column.codes)
    edges = np.flatnonzero(is_code[:-1] | is_code[1:])
    cuts = tuple(threshold_between(float(distinct[at]), float(distinct[at + 1]), column) for at in edges)
    # A code may lie between amounts, and those on both sides of it still share one bin.
    contents = [int(at) if is_code[at] else -1 for at in (0, *(edges + 1))]
    owners = tuple(map(list(dict.fromkeys(contents)).index, contents))
    usual, codes = float(distinct[is_code.argmin()]), tuple(distinct[is_code].tolist())
    return Axis(index, usual=usual, bins=SharedBins(index, cuts, owners=owners), codes=codes)


def find_axes(matrix: Array, columns: tuple[Column, ...], y: Array, weights: Array) -> list[Axis]:
    n_knots, axes = int(np.clip(math.sqrt(len(matrix)) / 2, POINTS.fewest_knots, POINTS.most_knots)), []
    for index, column in enumerate(columns):
        values = matrix[:, index]
        missing = np.isnan(values)
        if missing.all():
            continue
        if column.ordered and len(column.values) <= MOST_LEVELS:
            axes += _ordered_axes(index, column, values)
        elif column.nominal:
            axes.append(_nominal_axis(index, values, y, weights))
        else:
            ordinary = ~missing & ~np.isin(values, column.codes)
            if ordinary.any() and (axis := _numeric_axis(index, column, values[ordinary], n_knots, y[ordinary])):
                axes.append(axis)
            if not ordinary.all():
                axes.append(_special_axis(index, column, values))
    return axes


def make_grid(axes: list[Axis], matrix: Array) -> BinnedColumns:
    values, bins = (np.empty((len(axes), len(matrix)), dtype=kind) for kind in (np.float32, np.int32))
    knots, centres, commonest, filled, firsts = [], [], [], [], [0]
    for position, axis in enumerate(axes):
        cells = matrix[:, axis.column]
        if axis.bins:
            own, scaled = axis.bins.bin_of(cells), np.zeros(axis.bins.size)
            values[position] = own
        else:
            ends = np.array(axis.knots)
            cells = np.where(np.isnan(cells), axis.usual, cells).clip(ends[0], ends[-1])
            # Centred and scaled, so that float32 keeps timestamps and tiny values apart.
            own, scale = np.searchsorted(ends, cells), np.median(np.diff(ends / 2))
            values[position], scaled = (((x / 2 - axis.usual / 2) / scale).clip(-1e15, 1e15) for x in (cells, ends))
        counts = np.bincount(own, minlength=len(scaled))
        knots.append(scaled)
        filled.append((counts > 0) & (axis.bins is not None))
        centres.append(
            np.where(counts, np.bincount(own, values[position], len(scaled)) / np.maximum(counts, 1), scaled)
        )
        bins[position] = firsts[-1] + own
        commonest.append(firsts[-1] + counts.argmax())
        firsts.append(firsts[-1] + len(scaled))
    listed = np.not_equal(bins.T, commonest)
    return BinnedColumns(
        values=values,
        is_nominal=np.array([axis.bins is not None for axis in axes]),
        surcharges=np.array([axis.surcharge for axis in axes]),
        firsts=np.array(firsts),
        knots=np.concatenate(knots),
        centres=np.concatenate(centres),
        commonest=np.array(commonest),
        entries=bins.T[listed].astype(np.uint32),
        row_starts=np.append(0, np.cumsum(listed.sum(axis=1))).astype(np.uint64),
        bins=(bins - np.array(firsts[:-1], dtype=np.int32)[:, None]).astype(np.uint16),
        widest=np.where([axis.is_ordered for axis in axes], 1, np.diff(firsts) - 1),
        filled=np.array([sum(1 << bit for bit in np.flatnonzero(own).tolist()) for own in filled]),
        is_filled_category=np.concatenate(filled),
    )
