"""Compiled search for the knot or the group that adds most to a curve, by its exact second-order gain.

With the loss's gradient g and curvature h by row, a new term c gains (sum c g)^2 / (2 x its variance), where that is
the h-weighted variance which the model's present terms leave unexplained. Sums by bin give it for every candidate.
"""

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.arithmetic import log
from suffrage.fitness.compiled import dot, helper, kernel
from suffrage.rules.points.axes import SET, BinnedColumns
from suffrage.rules.points.scan import offer

G, H, HH, FIRST_TERM = range(4)  # the sums of c g, c h and c^2 h, and then of c h times each of the model's terms
OFFERS_AN_AXIS = 4
FLAT = -1  # the owner of a bin that no stretch of the curve slopes across
PRIOR_CURVATURE = 2.0  # in the order of the categories, it draws a rare one towards the middle


@kernel
def fill_sums(grid: BinnedColumns, rows: Array, whole: Array, short: Array) -> None:
    """Add up `rows`, which hold the sums' terms, by bin. A numeric bin then gets those of the ramp across it.

    Both `whole` and `short` start at zero. `short` is room for what the rows inside a bin lack of its upper knot.
    """
    width = rows.shape[1]
    for row in range(len(rows)):
        terms = rows[row]
        for axis in range(len(grid.commonest)):
            first = grid.firsts[axis]
            at = first + grid.bins[axis, row]
            if at != grid.commonest[axis] or not axis:
                own = whole[at]
                for i in range(width):
                    own[i] += terms[i]
            if not grid.is_nominal[axis] and at > first and grid.values[axis, row] < np.float32(grid.knots[at]):
                own = short[at]
                lack = np.float32((grid.knots[at] - grid.values[axis, row]) / (grid.knots[at] - grid.knots[at - 1]))
                for i in range(width):
                    own[i] += lack * terms[i]
                own[HH] += lack * (1 - lack) * terms[HH]
    for axis in range(len(grid.commonest)):
        first, end, commonest = grid.firsts[axis], grid.firsts[axis + 1], grid.commonest[axis]
        for i in range(width if axis else 0):  # the commonest bin has what the others leave of the first axis's total
            rest = 0.0
            for at in range(grid.firsts[1]):
                rest += whole[at, i]
            for at in range(first, end):
                rest -= whole[at, i]
            whole[commonest, i] = rest
    for axis in range(len(grid.commonest)):
        for i in range(0 if grid.is_nominal[axis] else width):
            above = 0.0
            for at in range(grid.firsts[axis + 1] - 1, grid.firsts[axis], -1):
                above += whole[at, i]
                whole[at, i] = above - short[at, i]


@helper
def _gain(sums: Array, scale: float, ridge: float) -> float:
    terms = sums[FIRST_TERM:]
    variance = (sums[HH] - dot(terms, terms, len(terms))) * scale * scale
    return float(0.5 * (sums[G] * scale) ** 2 / (max(variance, 0.0) + ridge))


@helper
def _best_stretches(
    grid: BinnedColumns, axis: int, sums: Array, owners: Array, prices: Array, ramp: Array, gains: Array, genes: Array
) -> None:
    """Offer the best rise and the best fall that add one stretch to the curve, and the best that add more."""
    first, end, ridge, price, sharpness = grid.firsts[axis], grid.firsts[axis + 1], prices[0], prices[1], prices[2]
    for low in range(first, end - 1):
        for i in range(len(ramp)):
            ramp[i] = 0.0
        added = int(low > first and owners[low] == owners[low + 1] != FLAT)
        for high in range(low + 1, min(end, low + 1 + grid.widest[axis])):
            step, own = grid.knots[high] - grid.knots[high - 1], sums[high]
            square = ramp[HH] + step * (2 * (grid.knots[high - 1] - grid.knots[low]) * own[H] + step * own[HH])
            for i in range(len(ramp)):
                ramp[i] += step * own[i]
            ramp[HH] = square
            added += int(owners[high] == FLAT and (high == low + 1 or owners[high - 1] != FLAT))
            stretches = added + int(high + 1 < end and owners[high] == owners[high + 1] != FLAT)
            if stretches:
                gain = _gain(ramp, 1 / (grid.knots[high] - grid.knots[low]), ridge)
                gain -= price * stretches + sharpness * log(grid.widest[axis] / (high - low))
                slot = OFFERS_AN_AXIS * axis + 2 * int(stretches > 1) + int(ramp[G] > 0)
                offer(gains, genes, slot, gain, low - first, high - first)


@helper
def _best_groups(
    grid: BinnedColumns, axis: int, sums: Array, owners: Array, prices: Array, group: Array, gains: Array, genes: Array
) -> None:
    """Split each group in two, with its categories in the order of their pull."""
    first, size, ridge, price, choice = grid.firsts[axis], grid.widest[axis] + 1, prices[0], prices[1], prices[3]
    for turn in range(2 * size):
        owner, sign, mask, members, ways = turn // 2, 2 * (turn % 2) - 1, 0, 0, 0.0
        for b in range(size):
            members += int(owners[first + b] == owner)
        for i in range(len(group)):
            group[i] = 0.0
        for taken in range(members - 1):
            best, strongest = -1, -np.inf
            for b in range(size):
                pull = sign * sums[first + b, G] / (sums[first + b, H] + PRIOR_CURVATURE)
                if owners[first + b] == owner and not mask >> b & 1 and pull > strongest:
                    best, strongest = b, pull
            mask, ways = mask | 1 << best, ways + log((members - taken) / (taken + 1))
            for i in range(len(group)):
                group[i] += sums[first + best, i]
            gain = _gain(group, 1.0, ridge) - price - choice * (ways - log(2.0))
            offer(gains, genes, OFFERS_AN_AXIS * axis + turn % 2, gain, SET, mask)


@kernel
def best_additions(
    grid: BinnedColumns, sums: Array, owners: Array, prices: Array, scratch: Array, gains: Array, genes: Array
) -> None:
    """Fill `genes` with a few additions for each axis, and `gains` with what they save beyond their price.

    The model's terms in `sums` must be orthonormal. `owners` numbers the stretch or the group of each bin. The
    `prices` are the ridge, and then those of a condition, of a ramp's sharpness and of a choice of categories.
    """
    for axis in range(len(grid.commonest)):
        if grid.is_nominal[axis]:
            _best_groups(grid, axis, sums, owners, prices, scratch, gains, genes)
        else:
            _best_stretches(grid, axis, sums, owners, prices, scratch, gains, genes)
