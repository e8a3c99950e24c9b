"""The sets of rules that evolution starts from. They are grown greedily, with no random number."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from suffrage.fitness.joint_columns import joint_columns
from suffrage.progress import count_step
from suffrage.rules.fuzzy_rules.axes import SET, Gene, Rule
from suffrage.rules.fuzzy_rules.curve_search import LEAST_GAIN, additions, pruned, removals, with_best_curves
from suffrage.rules.fuzzy_rules.curves import curves_in, groups_of
from suffrage.rules.fuzzy_rules.scorecard_space import ScorecardSpace
from suffrage.rules.fuzzy_rules.space import LONGEST, RuleSetSpace, Scored

RETRIES = 3
STEMS_GROWN = 4  # of the best pairs of conditions, each time that a scorecard looks for rules on several columns
LONG_RULES = 20.0  # an overhead at which a rule's length hardly counts
NEARLY_EXACT = 0.4  # the share of the loss that the curves leave, below which exact rules get a longer search
MOST_FITS = 1000  # Real tables take a few hundred. A concept that no short rules describe would go on for minutes.
QUICK_SIZE, CLEAR_SIGNAL = 6, 0.25  # so many conditions save this share of the loss if the labels are no noise
Enough = Callable[[int], bool]


def grown_greedily(scored: Scored, space: RuleSetSpace, enough: Enough, sign: int = 0, overhead: float = 0.0) -> Scored:
    """Add the best rule on the gradient again and again, until `enough(size)`."""
    axes, retries = np.arange(len(space.axes)), 0
    while len(axes) and not enough(scored.size):
        rule = space.grow((), space.residuals(scored, sign), axes, overhead=overhead)
        grown = space.fitted([*scored.rules, rule], scored)
        count_step("starting rules")
        if grown.size > scored.size and grown.fit.loss < scored.fit.loss - 0.05:
            scored, axes, retries = grown, np.arange(len(space.axes)), 0
        elif rule and retries < RETRIES and space.regression.width > 1:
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


def _joint_rules(space: RuleSetSpace) -> Scored:
    """Grow rules on any columns that matter only together. All but the last condition are taken on trust."""
    scored, grid = space.empty, space.grid
    y, repeats = space.regression.y, float(space.regression.weights.min())
    for *firsts, last in joint_columns(grid.values.T, grid.is_nominal.tolist(), y, repeats):
        while len(firsts) < (residuals := space.residuals(scored)).longest:
            stems = (tuple(sorted(stem)) for stem in product(*(_halves(axis, space) for axis in firsts)))
            rule, _ = max((space.extend(stem, residuals, np.array([last])) for stem in stems), key=lambda one: one[1])
            if space.merit(longer := space.fitted([*scored.rules, rule], scored)) > space.merit(scored) - LEAST_GAIN:
                break
            scored = longer
    return scored


def _stems(scored: Scored, space: ScorecardSpace) -> Iterator[Rule]:
    """Yield the conditions that the curves suggest: each group, and each curve's steepest stretch both ways."""
    points = space.points_of(scored)
    for axis, genes in curves_in(scored.rules).items():
        if genes[0][1] == SET:
            yield from (((axis, SET, group),) for group in groups_of(axis, genes, space.grid))
        else:
            _, start, end = max(genes, key=lambda gene: abs(points[gene,]))
            yield from (((axis, start, end),), ((axis, end, start),))


def _with_interactions(scored: Scored, space: ScorecardSpace) -> Scored:
    """Grow rules from the best pairs of conditions, and add those that beat the curves."""
    residuals, axes, prices = space.residuals(scored), np.arange(len(space.axes)), space.prices
    if residuals.longest < space.shortest:
        return scored
    gains = {stem: space.extend(stem, residuals, axes)[1] for stem in _stems(scored, space)}
    stems = [(), *sorted(gains, key=lambda stem: -gains[stem])[:STEMS_GROWN]]
    overhead = prices.interaction / max(prices.condition + prices.choice, 1e-9)
    for rule in dict.fromkeys(space.grow(stem, residuals, axes, overhead=overhead) for stem in stems):
        scored = min(scored, space.fitted([*scored.rules, rule], scored), key=space.merit)
    return scored


def _with_rules_regrown(scored: Scored, space: ScorecardSpace) -> Scored:
    """Take out each rule on several columns, and put it back with a condition added, dropped or replaced."""
    axes = np.arange(len(space.axes))
    for rule in space.varied(scored.rules):
        rest = space.fitted([other for other in scored.rules if other != rule], scored, steps=3)
        residuals, shorter = space.residuals(rest), [rule[:at] + rule[at + 1 :] for at in range(len(rule))]
        stems = shorter + [rule] * (len(rule) < LONGEST)
        rivals = {space.extend(stem, residuals, axes)[0] for stem in stems} | {one for one in shorter if len(one) > 1}
        trials = [space.fitted([*rest.rules, rival], scored, heir=rule) for rival in sorted(rivals - {rule})]
        best = min([scored, *trials], key=space.merit)
        scored = best if space.merit(best) < space.merit(scored) - LEAST_GAIN else scored
    return scored


def improved(scored: Scored, space: ScorecardSpace) -> Scored:
    """Mend the curves and the rules on several columns in turn, until neither gains or the work is too much."""
    failed: set[Gene] = set()
    while True:
        scored = with_best_curves(scored, space, failed)
        better = _with_rules_regrown(_with_interactions(scored, space), space)
        gain = space.merit(scored) - space.merit(better)
        if gain < max(space.prices.condition, LEAST_GAIN) or space.evaluations > MOST_FITS:
            return better
        scored = better


def _seed_scorecards(space: ScorecardSpace, enough: Enough) -> None:
    best = improved(_joint_rules(space), space)
    # Curves come first above, which misses a set of long rules that describes one class exactly.
    is_nearly_exact = best.fit.loss < NEARLY_EXACT * space.empty.fit.loss
    for sign in (1, -1):
        if is_nearly_exact:
            grown = grown_greedily(space.empty, space, lambda size: enough(size // 2), sign, LONG_RULES)
            # Mending is slow, and sheds about half of the rules' price. It is tried only if that could win.
            if (space.merit(grown) + grown.fit.loss) / 2 < min(map(space.merit, space.front())):
                improved(pruned(_with_rules_regrown(grown, space), space), space)
        else:
            pruned(grown_greedily(space.empty, space, enough, sign, LONG_RULES), space)
    if (rival := min(space.front(), key=space.merit)) is not best:
        best = improved(rival, space)
    larger = best
    while not enough(larger.size):
        trials = (space.fitted([*larger.rules, (gene,)], larger) for _, gene in additions(larger, space)[:RETRIES])
        if not (found := next((trial for trial in trials if trial.size > larger.size), None)):
            break
        larger = found
    while best.rules:
        best = space.fitted(removals(best, space)[0][1], best)
    space.end_seeding()


def noise_in_labels(space: RuleSetSpace) -> float:
    """Say from 0 to 1 how little of the loss a few quick rules save."""
    quick = grown_greedily(space.empty, space, lambda size: size >= QUICK_SIZE)
    saved = 1 - quick.fit.loss / max(space.empty.fit.loss, 1e-9)
    return round(min(1.0, max(0.0, 1 - saved / CLEAR_SIGNAL)), 1)


def seed_front(space: RuleSetSpace, enough: Enough) -> None:
    """Fit sets of every size up to `enough(size)`. The space keeps the best of each."""
    if isinstance(space, ScorecardSpace):
        return _seed_scorecards(space, enough)
    scored = grown_greedily(_joint_rules(space), space, enough)
    while scored.rules:
        weakest = scored.rules[space.saliencies(scored).argmin()]
        scored = space.fitted([rule for rule in scored.rules if rule != weakest], scored)
