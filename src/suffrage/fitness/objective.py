"""The loss of a whole rule list or tree, in nats, from the class counts of its rules or leaves."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from suffrage.data.columns import Array
from suffrage.fitness.compiled import helper, kernel

NATS_PER_ERROR = 1.5
PRIOR = 3.0  # imagined rows, shared among the classes
PRICE = 0.73
# The weights of log loss, errors and Gini impurity.
LOSSES = {
    "blend": (0.4, NATS_PER_ERROR, 0.0),
    "accuracy": (0.0, NATS_PER_ERROR, 0.0),
    "entropy": (0.8, 0.0, 0.0),
    "gini": (0.0, 0.0, NATS_PER_ERROR),
}


class Objective(NamedTuple):
    """The loss is `log` x log loss + `error` x errors + `gini` x impurity + `price` x the conditions' cost.

    If `misses` is not negative, class 1 is the positive one, and the errors are the false alarms that
    remain when that many positive rows may be missed.
    """

    weights: Array
    class_terms: Array
    total_terms: Array
    log: float
    error: float
    gini: float
    price: float
    misses: int


def make_objective(totals: Array, weights: Array, loss: str, penalty: float, misses: int = -1) -> Objective:
    """`loss` is one of LOSSES. With a positive class, false alarms count whichever it is."""
    log, error, gini = LOSSES[loss]
    steps = np.arange(int(weights @ totals) + 3)
    if loss == "entropy":
        class_terms = total_terms = xlogy(steps, steps)
    else:
        # The Dirichlet-multinomial log loss, which charges a rule for having little behind it.
        class_terms, total_terms = (gammaln(steps + a) - gammaln(a) for a in (PRIOR / len(totals), PRIOR))
    if misses >= 0:
        # Each bound is drawn tight against a positive row, and will miss about one new one in as many as there
        # were. So the rarer they are, the more false alarms a condition must remove.
        error, penalty = NATS_PER_ERROR, penalty * float(np.clip(totals[0] / totals[1], 1, 5))
    return Objective(weights.astype(float), class_terms, total_terms, log, error, gini, PRICE * penalty, int(misses))


@helper
def _between(terms: Array, position: float) -> float:
    whole = np.uint64(position)
    return float(terms[whole] + (position - whole) * (terms[whole + np.uint64(1)] - terms[whole]))


@helper
def outcome_loss(objective: Objective, counts: Array) -> float:
    """One rule's or leaf's part of the loss, apart from false alarms."""
    total, most, squares, terms = 0.0, 0.0, 0.0, 0.0
    for label in range(len(counts)):
        if counts[label]:
            weight = counts[label] * objective.weights[label]
            total += weight
            most = max(most, weight)
            squares += weight * weight
            terms += _between(objective.class_terms, weight)
    if total == 0:
        return 0.0
    loss = objective.log * (_between(objective.total_terms, total) - terms)
    loss += objective.gini * (total - squares / total)
    return loss if objective.misses >= 0 else loss + objective.error * (total - most)


@kernel
def false_alarms(counts: Array, n: int, misses: int, alarm: Array) -> int:
    """Flag in `alarm` those of the first n outcomes that raise it, and count their negative rows.

    Every outcome with a positive row does, except that `misses` are spent where they spare most negatives.
    """
    total = 0
    for i in range(n):
        alarm[i] = counts[i, 1] > 0
        total += counts[i, 0] * alarm[i]
    while misses > 0:
        best, best_ratio = -1, 0.0
        for i in range(n):
            if alarm[i] and counts[i, 1] <= misses and counts[i, 0] > best_ratio * counts[i, 1]:
                best, best_ratio = i, counts[i, 0] / counts[i, 1]
        if best < 0:
            break
        alarm[best] = 0
        misses -= counts[best, 1]
        total -= counts[best, 0]
    return total


@helper
def alarm_loss(objective: Objective, counts: Array, n: int, alarm: Array) -> float:
    if objective.misses < 0:
        return 0.0
    return objective.error * false_alarms(counts, n, objective.misses, alarm)


@helper
def heaviest_class(objective: Objective, counts: Array) -> int:
    best = 0
    for label in range(1, len(counts)):
        if counts[label] * objective.weights[label] > counts[best] * objective.weights[best]:
            best = label
    return best
