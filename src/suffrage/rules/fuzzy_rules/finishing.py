"""From the best rule sets to the models of the front: fewer points, shrunk and rounded."""

from dataclasses import dataclass, replace

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules
from suffrage.rules.fuzzy_rules.space import RuleSetSpace, Scored

LEAST_KEPT = 0.3


@dataclass(frozen=True)
class Finished:
    """`loss` is the search's, and `log_loss` that of the rules as they are printed."""

    rules: FuzzyRules
    loss: float
    log_loss: float
    size: int


def _shrunk(points: Array, design: Array, scored: Scored, space: RuleSetSpace) -> Array:
    """A rule was chosen because it looked good, so its points are too large: the more so, the less it saves."""
    saliencies, ridge = np.maximum(space.saliencies(scored), 1e-9), space.regression.problem.ridge
    first = len(space.standing)
    kept = np.clip(1 - space.regression.aim.luck / saliencies, LEAST_KEPT, 1)
    squares = np.maximum((scored.fit.points[first:] ** 2).sum(axis=1), 1e-9)
    stiffness = 2 * saliencies * [len(rule) for rule in scored.rules] / squares
    # Scaling a rule's strength down is the same as giving it a larger ridge, and the other rules adjust.
    scales = np.append(np.ones(first), np.sqrt(ridge / (ridge + stiffness * (1 / kept - 1))))[:, None]
    start = points * np.append(np.ones(first), kept)[:, None] / scales
    return np.asarray(
        space.regression.fit((design * scales).astype(np.float32), start, free=points != 0).points * scales
    )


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


def finished(scored: Scored, space: RuleSetSpace) -> Finished:
    design = space.design(scored.rules)
    points = _shrunk(space.regression.with_few_points(design, scored.fit), design, scored, space).round(1)
    first = len(space.standing)
    _keep_directions(points, scored, space)
    log_loss = space.regression.loss(design, points)
    if space.regression.width == 1:  # each rule speaks for the class that it favours
        points = np.maximum(np.hstack([-points, points]), 0)
    rows = [tuple(row) for row in (points + 0.0).tolist()]
    base, rules = FuzzyRule((), rows[0]), map(space.decode, scored.rules, rows[first:])
    required = [replace(rule, points=row) for rule, row in zip(space.required.open, rows[1:first], strict=True)]
    kept = sorted((rule for rule in rules if any(rule.points)), key=lambda r: (np.argmax(r.points), -max(r.points)))
    model = FuzzyRules((*space.required.given, *required, *kept, base))
    size = model.n_conditions + int(space.extra_sizes[list(model.columns_used())].sum())
    return Finished(model, scored.loss, log_loss, size)


def finish_front(space: RuleSetSpace) -> list[Finished]:
    """Smallest first, each better than the last as it is printed."""
    front: list[Finished] = []
    for one in sorted((finished(s, space) for s in space.front()), key=lambda f: (f.size, f.log_loss)):
        if not front or (one.log_loss < front[-1].log_loss and one.size > front[-1].size):
            front.append(one)
    return front
