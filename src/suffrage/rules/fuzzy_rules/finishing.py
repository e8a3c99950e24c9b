"""From the best rule sets to the models of the front: fewer points, shrunk and rounded."""

from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.fuzzy_rules import FuzzyRules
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
    kept = np.clip(1 - space.regression.aim.luck / saliencies, LEAST_KEPT, 1)
    squares = np.maximum((scored.fit.points[1:] ** 2).sum(axis=1), 1e-9)
    stiffness = 2 * saliencies * [len(rule) for rule in scored.rules] / squares
    # Scaling a rule's strength down is the same as giving it a larger ridge, and the other rules adjust.
    scales = np.append(1, np.sqrt(ridge / (ridge + stiffness * (1 / kept - 1))))[:, None]
    start = points * np.append(1, kept)[:, None] / scales
    return np.asarray(
        space.regression.fit((design * scales).astype(np.float32), start, free=points != 0).points * scales
    )


def finished(scored: Scored, space: RuleSetSpace) -> Finished:
    design = space.design(scored.rules)
    points = _shrunk(space.regression.with_few_points(design, scored.fit), design, scored, space).round(1)
    log_loss = space.regression.loss(design, points)
    if space.regression.width == 1:  # each rule speaks for the class that it favours
        points = np.maximum(np.hstack([-points, points]), 0)
    base, *rules = map(space.decode, ((), *scored.rules), (points + 0.0).tolist())
    kept = sorted((rule for rule in rules if any(rule.points)), key=lambda r: (np.argmax(r.points), -max(r.points)))
    model = FuzzyRules((*kept, base))
    size = model.n_conditions + int(space.extra_sizes[list(model.columns_used())].sum())
    return Finished(model, scored.loss, log_loss, size)


def finish_front(space: RuleSetSpace) -> list[Finished]:
    """Smallest first, each better than the last as it is printed."""
    front: list[Finished] = []
    for one in sorted((finished(s, space) for s in space.front()), key=lambda f: (f.size, f.log_loss)):
        if not front or (one.log_loss < front[-1].log_loss and one.size > front[-1].size):
            front.append(one)
    return front
