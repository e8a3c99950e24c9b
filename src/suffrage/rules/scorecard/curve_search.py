"""The search for a scorecard's curves: add the knot or group that pays best, and drop those that stop paying.

It draws no random number, so a model's curves do not depend on the seed.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness import arithmetic
from suffrage.progress import count_step
from suffrage.rules.points.axes import SET, Gene, Rule
from suffrage.rules.points.space import Scored
from suffrage.rules.points.tuning import POINTS
from suffrage.rules.scorecard import curve_scan
from suffrage.rules.scorecard.curve_scan import FIRST_TERM, FLAT, OFFERS_AN_AXIS
from suffrage.rules.scorecard.curves import curves_in
from suffrage.rules.scorecard.space import ScorecardSpace
from suffrage.rules.scorecard.tuning import SCORECARD

Offer = tuple[float, Gene]
LANES = 8  # Rows are padded to a multiple of this, which vector instructions add up faster.


def _owners(curves: dict[int, list[Gene]], space: ScorecardSpace) -> Array:
    """Number the stretch or the group that each bin belongs to."""
    grid = space.grid
    owners = np.where(grid.is_filled_category, 0, FLAT)
    for axis, genes in curves.items():
        own = owners[grid.firsts[axis] : grid.firsts[axis + 1]]
        for number, (_, start, end) in enumerate(genes, 1):
            own[(end >> np.arange(len(own)) & 1) > 0 if start == SET else slice(start + 1, end + 1)] = number
    return owners


def additions(scored: Scored, space: ScorecardSpace) -> list[Offer]:
    """List further stretches and groups, with what each would save beyond its price. The best come first."""
    grid, prices, regression, curves = space.grid, space.prices, space.regression, curves_in(scored.rules)
    curvature, design = regression.curvature(scored.fit.probabilities)[0], space.design(scored.rules)
    width = FIRST_TERM + len(design)
    rows = np.zeros((len(curvature), width + -width % LANES), dtype=np.float32)
    rows[:, :FIRST_TERM] = np.column_stack([regression.gradient(scored.fit.probabilities)[0], curvature, curvature])
    np.multiply(design.T, curvature[:, None], out=rows[:, FIRST_TERM:width])
    by_bin = np.zeros((2, grid.firsts[-1], rows.shape[1]), dtype=np.float32)
    curve_scan.fill_sums(grid, rows, *by_bin)
    sums = by_bin[0, :, :width].astype(float)
    sums[:, FIRST_TERM:] = arithmetic.product(sums[:, FIRST_TERM:], space.inverse_root(scored).T)

    axes = np.repeat(np.arange(len(space.axes)), OFFERS_AN_AXIS)
    gains, genes = np.full(len(axes), -np.inf), np.column_stack([axes, axes, axes])
    own_prices = np.array([regression.penalties.ridge, prices.condition, prices.sharpness, prices.choice])
    curve_scan.best_additions(grid, sums, _owners(curves, space), own_prices, np.empty(sums.shape[1]), gains, genes)

    lines = {space.axes[axis].column for axis in curves}
    dues = prices.condition * space.unpaid(scored.rules)
    line_price = space.lines_surcharge(len(lines) + 1) - space.lines_surcharge(len(lines))
    dues += [0.0 if axis.column in lines else line_price for axis in space.axes]
    dues += [0.0 if at in curves else axis.surcharge for at, axis in enumerate(space.axes)]
    gains = gains - dues[axes]
    order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > -np.inf)]
    return list(zip(gains[order].tolist(), map(tuple, genes[order].tolist()), strict=True))


def extended(scored: Scored, space: ScorecardSpace, failed: set[Gene]) -> Scored:
    """Add the offers that pay, one an axis. Those that turn out not to are noted in `failed`, and not tried again."""
    best, changed = 0.0, set[int]()
    for gain, gene in additions(scored, space):
        if gain <= SCORECARD.stale * best:
            break
        if gene in failed or gene[0] in changed:
            continue
        trial = space.fitted([*scored.rules, (gene,)], scored)
        count_step("starting rules")
        if space.merit(trial) < space.merit(scored) - POINTS.least_gain:
            scored, best, changed = trial, max(best, gain), changed | {gene[0]}
        elif not changed:
            failed.add(gene)
    return scored


def _simpler_curves(
    axis: int, genes: list[Gene], space: ScorecardSpace
) -> Iterator[tuple[list[Gene], dict[Gene, float]]]:
    """Yield each curve with one stretch or group less, and the weighted sum of the old points that it makes zero."""
    for gene in genes:
        yield [other for other in genes if other != gene], {gene: 1.0}
    knots = space.grid.knots[space.grid.firsts[axis] :]
    for one, other in combinations(genes, 2) if genes[0][1] == SET else pairwise(genes):
        rest = [gene for gene in genes if gene not in (one, other)]
        if one[1] == SET:
            yield [*rest, (axis, SET, one[2] | other[2])], {one: 1.0, other: -1.0}
        elif one[2] == other[1] and other[2] - one[1] <= space.grid.widest[axis]:
            widths = (knots[one[2]] - knots[one[1]], knots[other[2]] - knots[other[1]])
            yield [*rest, (axis, one[1], other[2])], {one: 1 / widths[0], other: -1 / widths[1]}


def removals(scored: Scored, space: ScorecardSpace) -> list[tuple[float, list[Rule]]]:
    """List the sets with one part less, with about how much better each is once prices count. The best come first."""
    root, prices, curves = space.inverse_root(scored), space.prices, curves_in(scored.rules)
    covariance, points = arithmetic.product(root.T, root).tolist(), scored.fit.points[:, 0].tolist()
    place = {rule: at for at, rule in enumerate(scored.rules, len(space.standing))}

    def loss_if_zero(weights: dict[Rule, float]) -> float:
        terms = [(place[rule], weight) for rule, weight in weights.items()]
        variance = sum(a * b * covariance[i][j] for i, a in terms for j, b in terms)
        return float(sum(weight * points[at] for at, weight in terms) ** 2 / (2 * variance))

    offers = []
    n_rules = len(space.varied(scored.rules))
    rule_price = space.interactions_surcharge(n_rules) - space.interactions_surcharge(n_rules - 1)
    for rule in space.varied(scored.rules):
        saved = rule_price + prices.condition * len(rule) + space.rule_surcharge(rule)
        offers.append((saved - loss_if_zero({rule: 1.0}), [other for other in scored.rules if other != rule]))
    line_price = space.lines_surcharge(len(curves)) - space.lines_surcharge(len(curves) - 1)
    for axis, genes in curves.items():
        others = [rule for rule in scored.rules if len(rule) > 1 or rule[0][0] != axis]
        signs = {points[place[gene,]] > 0 for gene in genes if gene[1] != SET}
        saved = prices.condition + space.curve_surcharge(axis, genes) + prices.turn * (len(signs) > 1)
        if len(genes) == 1:
            saved += line_price + prices.condition * space.extra_sizes[space.axes[axis].column]
        for simpler, weights in _simpler_curves(axis, genes, space):
            loss = loss_if_zero({(gene,): weight for gene, weight in weights.items()})
            gain = saved - space.curve_surcharge(axis, simpler) - loss
            offers.append((gain, [*others, *((gene,) for gene in simpler)]))
    return sorted(offers, key=lambda offer: -offer[0])


def pruned(scored: Scored, space: ScorecardSpace) -> Scored:
    """Drop stretches, groups and rules for as long as that pays."""
    while True:
        trials = (space.fitted(rules, scored) for gain, rules in removals(scored, space) if gain > 0)
        better = next((trial for trial in trials if space.merit(trial) < space.merit(scored) - POINTS.least_gain), None)
        if better is None:
            return scored
        scored = better


def straightened(scored: Scored, space: ScorecardSpace) -> Scored:
    """Try one stretch in place of each two that go the same way, with a level part between them."""
    for axis, genes in curves_in(scored.rules).items():
        for one, other in pairwise(genes):
            points, joined = space.points_of(scored), (axis, one[1], other[2])
            is_stair = one[1] != SET and one[2] < other[1] and points.get((one,), 0) * points[other,] > 0
            if is_stair and other[2] - one[1] <= space.grid.widest[axis]:
                rest = [rule for rule in scored.rules if rule not in ((one,), (other,))]
                scored = min(scored, space.fitted([*rest, (joined,)], scored), key=space.merit)
    return scored


def with_best_curves(scored: Scored, space: ScorecardSpace, failed: set[Gene]) -> Scored:
    """Take each step in turn, and start again after the first that gains."""
    steps = (partial(extended, failed=failed), pruned, straightened)
    while True:
        results = (step(scored, space) for step in steps)
        if (better := next((result for result in results if result is not scored), None)) is None:
            return scored
        scored = better
