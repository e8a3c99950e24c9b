"""From the best rule sets to the models of the front: fewer points, shrunk and rounded."""

from dataclasses import dataclass, replace

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.training import Training
from suffrage.fitness.arithmetic import inner, product
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Line, PointsRule, for_other_class
from suffrage.rules.fuzzy_rules.axes import Gene
from suffrage.rules.fuzzy_rules.card_lines import line_of_column, line_of_rule
from suffrage.rules.fuzzy_rules.points import Regression
from suffrage.rules.fuzzy_rules.space import RuleSetSpace, Scored

LEAST_KEPT = 0.3
SAMPLE_ROWS = 4000
LEAST_SPREAD = 0.1  # points; a line that moves less would be rounded away


@dataclass(frozen=True)
class View:
    """How a scorecard is shown: with points for the class `label`, centred by the searched rows' `shares`.

    `sample` has the first of those rows, which are in a random order.
    """

    label: int
    shares: Array
    sample: Array

    @classmethod
    def of(cls, training: Training, matrix: Array, regression: Regression) -> "View":
        """Undo the search's weights of the classes."""
        totals = np.bincount(training.y, training.row_weights, training.n_classes)
        searched = np.bincount(regression.y, regression.weights, training.n_classes)
        shares = regression.weights * (totals / np.maximum(searched, 1e-9))[regression.y]
        return cls(training.focus or 0, (shares / shares.sum()).astype(np.float32), matrix[:SAMPLE_ROWS])


@dataclass(frozen=True)
class Finished:
    """`loss` is the search's, and `log_loss` that of the rules as they are printed.

    `has_points` says of each required rule without points whether the rows gave it any.
    """

    rules: FuzzyRules | Scorecard
    loss: float
    log_loss: float
    size: int
    has_points: tuple[bool, ...] = ()


def _shrunk(points: Array, design: Array, scored: Scored, space: RuleSetSpace) -> Array:
    """A rule was chosen because it looked good, so its points are too large: the more so, the less it saves."""
    saliencies, first = np.maximum(space.saliencies(scored), 1e-9), len(space.standing)
    kept = np.clip(1 - space.regression.aim.luck / saliencies, LEAST_KEPT, 1)
    squares = np.maximum((scored.fit.points[first:] ** 2).sum(axis=1), 1e-9)
    stiffness = 2 * saliencies * [len(rule) for rule in scored.rules] / squares
    ridges, start = space.ridges(scored.rules), points.copy()
    ridges[first:] += stiffness * (1 / kept - 1)
    start[first:] *= kept[:, None]
    return space.regression.fit(design, ridges, start, free=points != 0).points


def _keep_directions(points: Array, scored: Scored, space: RuleSetSpace) -> None:
    """Zero any points that the last fit turned against a monotonic constraint, or against a required rule's class."""
    for row, label in enumerate(space.required.labels, 1):
        if space.regression.width == 1:
            points[row] *= (points[row] > 0) == label
        else:
            lead = points[row, label] - np.delete(points[row], label).mean()
            points[row] *= lead > 0
    for row, rule in enumerate(scored.rules, len(space.standing)):
        if space.forbids(rule, points[row, 0]):
            points[row] = 0


def _fuzzy_rules(scored: Scored, points: Array, space: RuleSetSpace) -> FuzzyRules:
    """Put the rules on one column together, and the others after them by class."""

    def place(rule: FuzzyRule) -> tuple[float, ...]:
        first = rule.conditions[0]
        if len({condition.column for condition in rule.conditions}) == 1:
            return 0, first.column, getattr(first, "start", 0) / 2 + getattr(first, "end", 0) / 2
        return 1, int(np.argmax(rule.points)), -max(rule.points)

    rows, first = [tuple(row) for row in (points.round(1) + 0.0).tolist()], len(space.standing)
    base, rules = FuzzyRule((), rows[0]), map(space.decode, scored.rules, rows[first:])
    required = [replace(rule, points=row) for rule, row in zip(space.required.open, rows[1:first], strict=True)]
    kept = sorted((rule for rule in rules if any(rule.points)), key=place)
    return FuzzyRules((*space.required.given, *required, *kept, base))


def _scorecard(scored: Scored, points: Array, design: Array, space: RuleSetSpace, view: View) -> Scorecard:
    """Put the required lines first, and the others in the order of how far they move the score."""
    required, first = space.required, len(space.standing)
    start, lines = points[0], list[Line](required.lines)
    for given in required.given:
        lead = round(given.points[1] - given.points[0], 12)
        if given.conditions:
            lines.append(PointsRule(given.conditions, lead))
        else:
            start += lead
    for unfitted, own in zip(required.open, points[1:first].tolist(), strict=True):
        lines.append(PointsRule(unfitted.conditions, round(own, 1)))
    if view.label == 0:  # the search's points are for the second class
        start, points, lines = -start, -points, list(map(for_other_class, lines))

    parts: dict[int | tuple[Gene, ...], list[int]] = {}
    for at, rule in enumerate(scored.rules, first):
        parts.setdefault(rule if len(rule) > 1 else space.axes[rule[0][0]].column, []).append(at)
    spreads: dict[Line, float] = {}
    # The start makes up for the lines' rounding, most of all on the rows whose probability it would move most.
    n, second = len(view.sample), scored.fit.shares[0]
    leverage = (view.shares * (second * (1 - second) + 1e-6))[:n].astype(float)
    leverage /= leverage.sum()
    for part, places in parts.items():
        by_row = product(points[places].astype(np.float32), design[places])
        mean = float(inner(by_row, view.shares))
        if isinstance(part, tuple):
            line = line_of_rule(part, points[places[0]], mean, space)
        else:
            line = line_of_column(part, {scored.rules[at - first][0]: points[at] for at in places}, mean, space)
        start += float(inner(by_row[:n].astype(float), leverage))
        if np.ptp(by_row) >= LEAST_SPREAD:
            start -= float(inner(line.points_on(view.sample), leverage))
            spreads[line] = float(inner(np.abs(by_row - mean), view.shares))
    lines += sorted(spreads, key=lambda line: -spreads[line])
    return Scorecard(view.label, round(float(start), 2) + 0.0, tuple(lines))


def finished(scored: Scored, space: RuleSetSpace, view: View) -> Finished:
    design = space.design(scored.rules)
    points = _shrunk(
        space.regression.with_few_points(design, space.ridges(scored.rules), scored.fit), design, scored, space
    )
    _keep_directions(points, scored, space)
    model: FuzzyRules | Scorecard
    if space.regression.width == 1:
        model = _scorecard(scored, points[:, 0], design, space, view)
    else:
        model, points = _fuzzy_rules(scored, points, space), points.round(1)
    size = model.n_conditions + int(space.extra_sizes[list(model.columns_used())].sum())
    has_points = tuple(bool(row.any()) for row in points[1 : len(space.standing)].round(1))
    return Finished(model, scored.loss, space.regression.loss(design, points), size, has_points)


def finish_front(space: RuleSetSpace, view: View) -> list[Finished]:
    """Smallest first, each better than the last as it is printed."""
    front: list[Finished] = []
    for one in sorted((finished(s, space, view) for s in space.front()), key=lambda f: (f.size, f.log_loss)):
        if not front or (one.log_loss < front[-1].log_loss and one.size > front[-1].size):
            front.append(one)
    return front
