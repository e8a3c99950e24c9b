"""From the best rule sets to the models of the front: fewer points, shrunk and rounded."""

from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.scorecard import Scorecard
from suffrage.rules.points.sampling import View
from suffrage.rules.points.space import RuleSetSpace, Scored
from suffrage.rules.points.tuning import POINTS


@dataclass(frozen=True)
class FrontModel:
    """`log_loss` is that of the rules as they are printed.

    `has_points` says of each required rule without points whether the rows gave it any.
    """

    rules: FuzzyRules | Scorecard
    log_loss: float
    size: int
    has_points: tuple[bool, ...] = ()


def _shrunk(points: Array, design: Array, scored: Scored, space: RuleSetSpace) -> Array:
    """A rule was chosen because it looked good, so its points are too large: the more so, the less it saves."""
    saliencies, first = np.maximum(space.saliencies(scored), 1e-9), len(space.standing)
    kept = np.clip(1 - space.regression.penalties.luck / saliencies, POINTS.least_kept, 1)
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


def finished(scored: Scored, space: RuleSetSpace, view: View) -> FrontModel:
    design = space.design(scored.rules)
    points = _shrunk(
        space.regression.with_few_points(design, space.ridges(scored.rules), scored.fit), design, scored, space
    )
    _keep_directions(points, scored, space)
    model = space.model(scored, points, design, view)
    if space.regression.width > 1:  # a scorecard rounds its lines, and not these points
        points = points.round(1)
    size = model.n_conditions + int(space.extra_sizes[list(model.columns_used())].sum())
    has_points = tuple(bool(row.any()) for row in points[1 : len(space.standing)].round(1))
    return FrontModel(model, space.regression.loss(design, points), size, has_points)


def finish_front(space: RuleSetSpace, view: View, chosen: FrontModel | None = None) -> list[FrontModel]:
    """List the models smallest first, each better than the last as it is printed. Any `chosen` one is among them."""
    models = [finished(scored, space, view) for scored in space.front()]
    if chosen:
        smaller = [one for one in models if one.size < chosen.size and one.log_loss > chosen.log_loss]
        models = [*smaller, chosen, *(one for one in models if one.size > chosen.size)]
    front: list[FrontModel] = []
    for one in sorted(models, key=lambda one: (one.size, one.log_loss)):
        if not front or (one.log_loss < front[-1].log_loss and one.size > front[-1].size):
            front.append(one)
    return front
