"""Growing sets of rules greedily, with no random number."""

from collections.abc import Callable
from itertools import product

import numpy as np

from suffrage.budget import BudgetSpent
from suffrage.fitness.joint_columns import joint_columns
from suffrage.fitness.tuning import SHARED
from suffrage.progress import count_step
from suffrage.rules.points.axes import SET, Gene
from suffrage.rules.points.space import RuleSetSpace, Scored
from suffrage.rules.points.tuning import POINTS

Enough = Callable[[int], bool]


def grown_greedily(scored: Scored, space: RuleSetSpace, enough: Enough, sign: int = 0, overhead: float = 0.0) -> Scored:
    """Add the best rule on the gradient again and again, until `enough(size)`."""
    axes, retries = np.arange(len(space.axes)), 0
    while len(axes) and not enough(scored.size):
        rule = space.grow((), space.residuals(scored, sign), axes, overhead=overhead)
        grown = space.fitted([*scored.rules, rule], scored)
        count_step("starting rules")
        if grown.size > scored.size and grown.fit.loss < scored.fit.loss - POINTS.least_rule_gain:
            scored, axes, retries = grown, np.arange(len(space.axes)), 0
        elif rule and retries < POINTS.retries and space.regression.width > 1:
            # Among many classes, a rule that the set has already can still seem to gain most.
            axes, retries = np.setdiff1d(axes, [gene[0] for gene in rule]), retries + 1
        else:
            break
    return scored


def _halves(axis: int, space: RuleSetSpace) -> list[Gene]:
    """List a few conditions that part an axis: its first categories, or a step in the middle both ways."""
    grid = space.grid
    if grid.is_nominal[axis]:
        bits = [1 << at for at in range(grid.widest[axis] + 1) if grid.filled[axis] >> at & 1]
        return [(axis, SET, bit) for bit in bits[:3]]
    middle = int(grid.widest[axis] + 1) // 2
    return [(axis, middle - 1, middle), (axis, middle, middle - 1)]


def joint_rules(space: RuleSetSpace) -> Scored:
    """Grow rules on any columns that matter only together. All but the last condition are taken on trust."""
    scored, grid = space.empty, space.grid
    y, repeats = space.regression.y, float(space.regression.weights.min())
    for *firsts, last in joint_columns(grid.values.T, grid.is_nominal.tolist(), y, repeats):
        while len(firsts) < (residuals := space.residuals(scored)).longest:
            stems = (tuple(sorted(stem)) for stem in product(*(_halves(axis, space) for axis in firsts)))
            rule, _ = max((space.extend(stem, residuals, np.array([last])) for stem in stems), key=lambda one: one[1])
            if (
                space.merit(longer := space.fitted([*scored.rules, rule], scored))
                > space.merit(scored) - POINTS.least_gain
            ):
                break
            scored = longer
    return scored


def noise_in_labels(space: RuleSetSpace) -> float:
    """Say from 0 to 1 how little of the loss a few quick rules save, or 0 if the budget is too small to tell."""
    whole, space.budget = space.budget, space.budget.part(SHARED.probe_share)
    try:
        quick = grown_greedily(space.empty, space, lambda size: size >= POINTS.quick_size)
    except BudgetSpent:
        return 0.0
    finally:
        space.budget = whole
    saved = 1 - quick.fit.loss / max(space.empty.fit.loss, 1e-9)
    return round(min(1.0, max(0.0, 1 - saved / POINTS.clear_signal)), 1)
