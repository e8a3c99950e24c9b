"""The search for a scorecard: its curves and its rules on several columns in turn. It draws no random number."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import lt

import numpy as np

from suffrage.rules.points.axes import SET, Gene, Rule
from suffrage.rules.points.growth import grown_greedily, joint_rules
from suffrage.rules.points.space import Scored
from suffrage.rules.points.tuning import POINTS
from suffrage.rules.scorecard.curve_search import additions, pruned, removals, with_best_curves
from suffrage.rules.scorecard.curves import curves_in, groups_of
from suffrage.rules.scorecard.space import ScorecardSpace
from suffrage.rules.scorecard.tuning import SCORECARD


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
    stems = [(), *sorted(gains, key=lambda stem: -gains[stem])[: SCORECARD.stems_grown]]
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
        stems = shorter + [rule] * (len(rule) < POINTS.longest_rule)
        rivals = {space.extend(stem, residuals, axes)[0] for stem in stems} | {one for one in shorter if len(one) > 1}
        trials = [space.fitted([*rest.rules, rival], scored, heir=rule) for rival in sorted(rivals - {rule})]
        best = min([scored, *trials], key=space.merit)
        scored = best if space.merit(best) < space.merit(scored) - POINTS.least_gain else scored
    return scored


def improved(scored: Scored, space: ScorecardSpace) -> Scored:
    """Mend the curves and the rules on several columns in turn, until neither gains or the work is too much."""
    failed: set[Gene] = set()
    while True:
        scored = with_best_curves(scored, space, failed)
        better = _with_rules_regrown(_with_interactions(scored, space), space)
        gain = space.merit(scored) - space.merit(better)
        is_too_long = space.n_fits > SCORECARD.most_fits and not space.budget.is_limited
        if gain < max(space.prices.condition, POINTS.least_gain, SCORECARD.least_progress * better.loss) or is_too_long:
            return better
        scored = better


def _long_rules_that_could_win(space: ScorecardSpace, sign: int, most: int) -> Scored | None:
    """Grow rules for one class, and give up once they gain too slowly to win within `most` conditions."""

    def once_mended(scored: Scored) -> float:
        """Mending is slow, and sheds about half of the rules' price."""
        return (space.merit(scored) + scored.fit.loss) / 2

    grown = space.empty
    while grown.size < most:
        more = grown_greedily(grown, space, partial(lt, grown.size), sign, SCORECARD.long_rules)
        if more is grown:
            break
        pace = (once_mended(grown) - once_mended(more)) / (more.size - grown.size)
        grown = more
        if once_mended(grown) - max(pace, 0) * (most - grown.size) >= space.merit(space.chosen()):
            return None
    return grown if once_mended(grown) < space.merit(space.chosen()) else None


def seed_scorecards(space: ScorecardSpace, max_size: int | None) -> None:
    """Search for the best scorecard. The space keeps the best of each."""
    best = improved(joint_rules(space), space)
    # Curves come first above, which misses a set of long rules that describes one class exactly.
    for sign in (1, -1) if best.fit.loss < SCORECARD.nearly_exact * space.empty.fit.loss else ():
        if grown := _long_rules_that_could_win(space, sign, 2 * space.largest(max_size)):
            improved(pruned(_with_rules_regrown(grown, space), space), space)
    if (rival := space.chosen()) is not best:
        improved(rival, space)
    if space.defers_front:  # a few parts that fail alone may pay together
        _add_parts(space, space.beyond_chosen)
    else:
        widen_scorecards(space, max_size)


def _add_parts(space: ScorecardSpace, most: Callable[[], int]) -> None:
    """Add stretches and groups to the best scorecard, whether or not they pay, up to the size `most()`."""
    larger = space.chosen()
    while larger.size < most():
        trials = (
            space.fitted([*larger.rules, (gene,)], larger) for _, gene in additions(larger, space)[: POINTS.retries]
        )
        if not (found := next((trial for trial in trials if trial.size > larger.size), None)):
            break
        larger = found


def widen_scorecards(space: ScorecardSpace, max_size: int | None) -> None:
    """Add to the best scorecard and take from it, to give the front its other sizes."""
    best = space.chosen()
    _add_parts(space, lambda: space.largest(max_size))
    while best.rules:
        best = space.fitted(removals(best, space)[0][1], best)
    space.end_seeding()
