"""Where many labels are noise, an error counts for less against the price of a condition.

Among m rows whose classes nothing can tell apart, a chance condition still corrects about sqrt(m) errors, so a fixed
price lets noise into the models of long tables. What it gains in log loss does not grow with m, so that part stays.
Uneven class weights bring the commonest rows near to such a tie, so there the log loss takes over from the errors.
"""

from collections.abc import Callable

import numpy as np

from suffrage.budget import Budget
from suffrage.data.columns import Array
from suffrage.estimator.labeller import Labeller
from suffrage.estimator.memetic import ModelSpace
from suffrage.fitness.criterion import Criterion
from suffrage.fitness.tuning import SHARED


def noise_level(counts: Array) -> float:
    """The errors of a model with these rows by outcome and class, as a multiple of the harmless number."""
    errors = (counts.sum() - counts.max(axis=1).sum()) / (counts.shape[1] - 1)
    return float(np.clip(errors / SHARED.harmless_errors, 1, SHARED.most_noise))


def share_of_errors(class_weights: Array) -> float:
    """Say how much of its usual weight an error keeps: all of it if the classes' rows weigh the same."""
    return float((class_weights[class_weights > 0].min() / class_weights.max()) ** SHARED.tilt_power)


def discounted_for_noise(
    criterion: Criterion,
    labeller: Labeller,
    space_for: Callable[[Criterion, Budget], ModelSpace],
    power: float,
    rng: np.random.Generator,
) -> Criterion:
    """Divide an error's weight by a `power` of the noise level, which one quick model measures.

    An alarm is left alone, since its conditions cost more already.
    """
    worth = labeller.weights / labeller.training.n_variants
    if labeller.has_positive or not criterion.price:
        return criterion
    if criterion.log and criterion.error:
        kept = round(share_of_errors(labeller.weights), 2)
        criterion = criterion._replace(error=criterion.error * kept, log=criterion.log * (2 - kept))
    if noise_level(labeller.rows.totals[None] * worth) == 1:
        return criterion
    budget = labeller.training.budget.part(SHARED.probe_share)
    if not budget.left:
        return criterion
    budget.reserve = 1  # to count the model's rows
    space = space_for(criterion, budget)
    level = noise_level(space.count(space.draw(0, rng)) * worth)
    return criterion._replace(error=criterion.error / level**power)
