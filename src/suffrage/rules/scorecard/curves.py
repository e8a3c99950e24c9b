"""The rules of one condition on an axis, seen as the one curve that they add up to.

A number's curve is a chain of rising ramps, its stretches, which do not overlap. A category's is a set for each group
of values but the one with the commonest value.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from suffrage.data.columns import Array
from suffrage.rules.points.axes import SET, BinnedColumns, Gene, Rule


def curves_in(rules: Iterable[Rule]) -> dict[int, list[Gene]]:
    """Gather the rules of one condition by their axis."""
    curves: dict[int, list[Gene]] = {}
    for rule in rules:
        if len(rule) == 1:
            curves.setdefault(rule[0][0], []).append(rule[0])
    return curves


def groups_of(axis: int, genes: Iterable[Gene], grid: BinnedColumns) -> list[int]:
    """Return the masks of the groups that these sets part the axis into. The first has the commonest value."""
    groups = [int(grid.filled[axis])]
    for _, _, mask in genes:
        groups = [part for group in groups for part in (group & mask, group & ~mask) if part]
    commonest = 1 << int(grid.commonest[axis] - grid.firsts[axis])
    return sorted(groups, key=lambda group: (not group & commonest, group))


def as_curve(axis: int, genes: Sequence[Gene], grid: BinnedColumns) -> list[Gene]:
    """Return the stretches or groups that can add up to whatever these conditions can."""
    if grid.is_nominal[axis]:
        return [(axis, SET, group) for group in groups_of(axis, genes, grid)[1:]]
    ramps = [sorted(gene[1:]) for gene in genes]
    knots = sorted({knot for ramp in ramps for knot in ramp})
    return [(axis, a, b) for a, b in pairwise(knots) if any(low <= a and b <= high for low, high in ramps)]


def heights(axis: int, genes: Iterable[Gene], points: Iterable[float], grid: BinnedColumns) -> Array:
    """Add up a curve's points at each knot or category of its axis."""
    knots = grid.knots[grid.firsts[axis] : grid.firsts[axis + 1]]
    total = np.zeros(len(knots))
    for (_, start, end), own in zip(genes, points, strict=True):
        if start == SET:
            total += own * (end >> np.arange(len(knots)) & 1)
        else:
            total += own * ((knots - knots[start]) / (knots[end] - knots[start])).clip(0, 1)
    return total


def rise(gene: Gene, height: Array) -> float:
    """Return the points with which a stretch or a group follows a curve of this `height`."""
    _, start, end = gene
    return float(height[end.bit_length() - 1] if start == SET else height[end] - height[start])


def log_choices(counts: Sequence[int]) -> float:
    """Return the logarithm of the number of ways to deal things into groups of these sizes."""
    return math.log(math.prod(map(math.comb, accumulate(counts), counts)))
