"""Compiled search for the condition that adds most to a rule, by the second-order gain in log loss.

With the rule's strength a, a condition's membership m, and the loss's gradient g and curvature h by row and class,
a class gains (sum a m g)^2 / (2 x the h-weighted variance of a m). Histograms give those sums for every ramp.
"""

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.arithmetic import exp, log
from suffrage.fitness.compiled import dot, helper, kernel, popcount
from suffrage.rules.points.axes import SET, BinnedColumns

FAINT = 0.003  # a row that pulls less than this on a class is left out of its histogram
DAMPING = 0.65  # added to the curvature, so that a few rows cannot promise much
SHARPNESS_PRICE, SET_PRICE = 2.0, 0.4
NOVELTY_POWER = 0.7  # 1 would trust the quadratic model fully
G, H, HH = range(3)  # the sums of a g, a h and a^2 h
G_X, H_X, HH_X, HH_XX = range(3, 7)  # and of those times the value, or its square
ALL_H, SIGN = 3, 4  # among a class's totals: its curvature over all rows, and the sign that its points must have, or 0


@kernel
def multiply_membership(grid: BinnedColumns, axis: int, start: int, end: int, strength: Array, product: Array) -> None:
    values = grid.values[axis]
    if start == SET:
        for row in range(len(product)):
            product[row] = strength[row] * np.float32(end >> np.int64(values[row]) & 1)
    else:
        zero, one = grid.knots[grid.firsts[axis] + start], grid.knots[grid.firsts[axis] + end]
        origin, slope = np.float32(zero), np.float32(1 / (one - zero) if one != zero else 0)
        for row in range(len(product)):
            product[row] = strength[row] * min(np.float32(1), max(np.float32(0), (values[row] - origin) * slope))


@kernel
def surcharge(grid: BinnedColumns, axis: int, start: int, end: int) -> float:
    """In nats. A sharp ramp or a set of many values has more ways to fit the training rows by chance."""
    size = grid.firsts[axis + 1] - grid.firsts[axis]
    if start != SET:
        return float(SHARPNESS_PRICE * log(grid.widest[axis] / abs(end - start)) + grid.surcharges[axis])
    chosen, ways = popcount(np.uint64(end)), 1.0
    for i in range(min(chosen, size - chosen)):
        ways *= (size - 1 - i) / (i + 1)
    return float(SET_PRICE * log(max(1.0, ways)) + grid.surcharges[axis])


@kernel
def fill_histograms(
    grid: BinnedColumns, strength: Array, gradient: Array, curvature: Array, sums: Array, totals: Array
) -> None:
    """Fill the zeroed `sums`, by class, bin and G, H or HH, and their `totals` by class."""
    for label in range(len(gradient)):
        own, all_g, all_h, all_hh = sums[label], 0.0, 0.0, 0.0
        for row in range(len(strength)):
            g, h = strength[row] * gradient[label, row], strength[row] * curvature[label, row]
            if abs(g) + h > FAINT:
                hh = strength[row] * h
                all_g, all_h, all_hh = all_g + g, all_h + h, all_hh + hh
                for entry in range(grid.row_starts[row], grid.row_starts[row + 1]):
                    at = grid.entries[entry]
                    own[at, G] += g
                    own[at, H] += h
                    own[at, HH] += hh
        totals[label, G], totals[label, H], totals[label, HH] = all_g, all_h, all_hh
        for axis in range(len(grid.commonest)):
            for kind in range(3):
                rest = totals[label, kind]
                for at in range(grid.firsts[axis], grid.firsts[axis + 1]):
                    rest -= own[at, kind]
                own[grid.commonest[axis], kind] = rest


@helper
def _gain(g: float, h: float, hh: float, total: Array) -> float:
    if g * total[SIGN] < 0:
        return 0.0
    return float(0.5 * g * g / (max(hh - h * h / total[ALL_H], 0.0) + DAMPING))


@helper
def offer(gains: Array, genes: Array, slot: int, gain: float, start: int, end: int) -> None:
    if gain > gains[slot]:
        gains[slot], genes[slot, 1], genes[slot, 2] = gain, start, end


@helper
def _best_ramps(
    grid: BinnedColumns, axis: int, sums: Array, totals: Array, example: int, below: Array, gains: Array, genes: Array
) -> None:
    first, size = grid.firsts[axis], grid.firsts[axis + 1] - grid.firsts[axis]
    for label in range(len(sums)):
        for b in range(size):
            g, h, hh, x = (
                sums[label, first + b, G],
                sums[label, first + b, H],
                sums[label, first + b, HH],
                grid.centres[first + b],
            )
            terms = (np.float64(g), np.float64(h), np.float64(hh), g * x, h * x, hh * x, hh * x * x)
            for kind in range(7):
                below[b, label, kind] = terms[kind] + (below[b - 1, label, kind] if b else 0.0)
    width = 1
    while width <= grid.widest[axis]:
        price, stride, low = surcharge(grid, axis, 0, width), 1 + width // 4, 0
        while True:
            high = low + width
            zero, slope = grid.knots[first + low], 1 / max(grid.knots[first + high] - grid.knots[first + low], 1e-30)
            rising = falling = 0.0
            for label in range(len(sums)):
                lo, hi, total = below[low, label], below[high, label], totals[label]
                band_hh, band_hx = hi[HH] - lo[HH], hi[HH_X] - lo[HH_X]
                g = (hi[G_X] - lo[G_X] - zero * (hi[G] - lo[G])) * slope + total[G] - hi[G]
                h = (hi[H_X] - lo[H_X] - zero * (hi[H] - lo[H])) * slope + total[H] - hi[H]
                hm = (band_hx - zero * band_hh) * slope + total[HH] - hi[HH]
                hh = (hi[HH_XX] - lo[HH_XX] - zero * (2 * band_hx - zero * band_hh)) * slope**2 + total[HH] - hi[HH]
                rising += _gain(g, h, hh, total)
                falling += _gain(total[G] - g, total[H] - h, total[HH] - 2 * hm + hh, total)
            held = (grid.values[axis, example] - zero) * slope if example >= 0 else 0.5
            slot = 2 * axis + (2 * width >= size)
            offer(gains, genes, slot, rising - price if held >= 0.5 else -np.inf, low, high)
            offer(gains, genes, slot, falling - price if held <= 0.5 else -np.inf, high, low)
            if high == size - 1:
                break
            low = min(low + stride, size - 1 - width)
        width = size if width == size - 1 else min(size - 1, width + 1 + width // 2)


@helper
def _best_sets(
    grid: BinnedColumns, axis: int, sums: Array, totals: Array, example: int, inside: Array, gains: Array, genes: Array
) -> None:
    """Take the bins in order of one class's pull, from either end. Each class in turn gives the order."""
    first, size = grid.firsts[axis], grid.firsts[axis + 1] - grid.firsts[axis]
    needed = 1 << np.int64(grid.values[axis, example]) if example >= 0 else -1
    for turn in range(2 * len(sums)):
        leader, sign, mask = sums[turn // 2], 2 * (turn % 2) - 1, 0
        for label in range(len(sums)):
            inside[label, G] = inside[label, H] = inside[label, HH] = 0.0
        for _ in range(size - 1):
            best, strongest = -1, -np.inf
            for b in range(size):
                pull = sign * leader[first + b, G] / (leader[first + b, H] + DAMPING)
                if not mask >> b & 1 and leader[first + b, H] > 1e-4 and pull > strongest:
                    best, strongest = b, pull
            if best < 0:
                break
            mask, gain = mask | 1 << best, 0.0
            for label in range(len(sums)):
                for kind in range(3):
                    inside[label, kind] += sums[label, first + best, kind]
                gain += _gain(inside[label, G], inside[label, H], inside[label, HH], totals[label])
            slot = 2 * axis + turn % 2
            if mask & needed and gain > gains[slot]:
                offer(gains, genes, slot, gain - surcharge(grid, axis, SET, mask), SET, mask)


@kernel
def best_conditions(
    grid: BinnedColumns,
    axes: Array,
    sums: Array,
    totals: Array,
    example: int,
    scratch: Array,
    gains: Array,
    genes: Array,
) -> None:
    """Two conditions for each of `axes`: the best narrow and wide ramp, or a set from each end.

    They hold on the row `example`, unless that is -1.
    """
    for axis in axes:
        if grid.is_nominal[axis]:
            _best_sets(grid, axis, sums, totals, example, scratch[0], gains, genes)
        else:
            _best_ramps(grid, axis, sums, totals, example, scratch, gains, genes)


@helper
def _novelty(strength: Array, curvature: Array, basis: Array) -> float:
    """A rule's variance over the part of it that the present rules, of which `basis` is made, do not explain.

    `strength` is used up.
    """
    n, explained, by_constant = len(strength), 0.0, 0.0
    for index in range(len(basis)):
        explained += dot(strength, basis[index], n) ** 2
        by_constant = by_constant if index else explained  # the first of the basis is the constant
    for row in range(n):
        strength[row] *= strength[row]
    square = dot(strength, curvature, n)
    variance, unexplained = square - by_constant, square - explained
    if unexplained < 1e-3 * variance:  # it is one of them
        return 0.0
    return float((np.maximum(variance, 0.0) + 0.5) / (np.maximum(unexplained, 0.0) + 0.5))


@kernel
def choose_condition(
    grid: BinnedColumns,
    strength: Array,
    curvature: Array,
    basis: Array,
    gains: Array,
    genes: Array,
    tried: Array,
    best: Array,
) -> tuple[int, float]:
    """Of the conditions `tried`, the best once the present rules are allowed for. `best` is room for a strength."""
    choice, most = -1, -np.inf
    for slot in tried:
        if gains[slot] > -np.inf:
            axis, start, end = genes[slot, 0], genes[slot, 1], genes[slot, 2]
            multiply_membership(grid, axis, start, end, strength, best)
            price = surcharge(grid, axis, start, end)
            gain = (gains[slot] + price) * exp(NOVELTY_POWER * log(_novelty(best, curvature, basis))) - price
            if gain > most:
                choice, most = slot, gain
    return choice, most
