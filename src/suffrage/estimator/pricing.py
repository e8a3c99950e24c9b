"""Where many labels are noise, an error counts for less against the price of a condition.

Among m rows whose classes nothing can tell apart, a chance condition still corrects about sqrt(m) errors, so a fixed
price lets noise into the models of long tables. What it gains in log loss does not grow with m, so that part stays.
Uneven class weights bring the commonest rows near to such a tie, so there the log loss takes over from the errors.
"""

from collections.abc import Callable

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.goal import Goal
from suffrage.estimator.memetic import ModelSpace
from suffrage.fitness.objective import Objective

HARMLESS_ERRORS = 200  # for each class beyond the first
MOST_NOISE = 5  # a greater discount would lose real conditions too
TILT_POWER = 1.5  # of the ratio between the heaviest class's weight and the lightest's


def noise_level(counts: Array) -> float:
    """The errors of a model with these rows by outcome and class, as a multiple of the harmless number."""
    errors = (counts.sum() - counts.max(axis=1).sum()) / (counts.shape[1] - 1)
    return float(np.clip(errors / HARMLESS_ERRORS, 1, MOST_NOISE))


def share_of_errors(class_weights: Array) -> float:
    """Say how much of its usual weight an error keeps: all of it if the classes' rows weigh the same."""
    return float((class_weights[class_weights > 0].min() / class_weights.max()) ** TILT_POWER)


def discounted_for_noise(
    objective: Objective,
    goal: Goal,
    space_for: Callable[[Objective], ModelSpace],
    power: float,
    rng: np.random.Generator,
) -> Objective:
    """Divide an error's weight by a `power` of the noise level, which one quick model measures.

    An alarm is left alone, since its conditions cost more already.
    """
    worth = goal.weights / goal.training.n_variants
    if goal.has_positive or not objective.price:
        return objective
    if objective.log and objective.error:
        kept = round(share_of_errors(goal.weights), 2)
        objective = objective._replace(error=objective.error * kept, log=objective.log * (2 - kept))
    if noise_level(goal.rows.totals[None] * worth) == 1:
        return objective
    space = space_for(objective)
    level = noise_level(space.count(space.draw(0, rng)) * worth)
    return objective._replace(error=objective.error / level**power)
