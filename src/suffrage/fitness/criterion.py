"""The loss of a whole rule list or tree, in nats, from the class counts of its rules or leaves."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from suffrage.data.columns import Array
from suffrage.fitness.compiled import helper, kernel
from suffrage.fitness.tuning import SHARED

NATS_PER_ERROR = 1.5
PRIOR = 3.0  # the Dirichlet prior's pseudo-count, over all classes
# The weights of log loss, errors and Gini impurity.
LOSSES = {
    "blend": (0.4, NATS_PER_ERROR, 0.0),
    "accuracy": (0.0, NATS_PER_ERROR, 0.0),
    "entropy": (0.8, 0.0, 0.0),
    "gini": (0.0, 0.0, NATS_PER_ERROR),
}


class Criterion(NamedTuple):
    """The loss is `log` x log loss + `error` x errors + `gini` x impurity + `price` x the conditions' cost.

    With `has_positive`, class 1 is the positive one, and the errors are the false alarms that remain
    when `misses` positive rows may be missed.
    """

    weights: Array
    class_terms: Array
    total_terms: Array
    log: float
    error: float
    gini: float
    price: float
    has_positive: bool
    misses: int


def make_criterion(totals: Array, weights: Array, loss: str, penalty: float, misses: int | None = None) -> Criterion:
    """`loss` is one of LOSSES. With a positive class, false alarms count whichever it is."""
    log, error, gini = LOSSES[loss]
    steps = np.arange(int(weights @ totals) + 3)
    if loss == "entropy":
        class_terms = total_terms = xlogy(steps, steps)
    else:
        # The Dirichlet-multinomial log loss, which is higher for a rule with little support.
        class_terms, total_terms = (gammaln(steps + a) - gammaln(a) for a in (PRIOR / len(totals), PRIOR))
    if misses is not None:
        # A bound that just takes in all n positive rows will miss about 1 / n of new ones. So a condition
        # costs more where positives are rare.
        error, penalty = (
            NATS_PER_ERROR * float(weights[0]),
            penalty * float(np.clip(totals[0] / totals[1], 1, SHARED.most_rarity_price)),
        )
    price, has_positive = float(SHARED.condition_price * penalty), misses is not None
    return Criterion(
        weights.astype(float), class_terms, total_terms, log, error, gini, price, has_positive, misses or 0
    )


@helper
def _between(terms: Array, position: float) -> float:
    whole = np.uint64(position)
    return float(terms[whole] + (position - whole) * (terms[whole + np.uint64(1)] - terms[whole]))


@helper
def outcome_loss(criterion: Criterion, counts: Array) -> float:
    """One rule's or leaf's part of the loss, apart from false alarms."""
    total, most, squares, terms = 0.0, 0.0, 0.0, 0.0
    for label in range(len(counts)):
        if counts[label]:
            weight = counts[label] * criterion.weights[label]
            total += weight
            most = max(most, weight)
            squares += weight * weight
            terms += _between(criterion.class_terms, weight)
    if total == 0:
        return 0.0
    loss = criterion.log * (_between(criterion.total_terms, total) - terms)
    loss += criterion.gini * (total - squares / total)
    return loss if criterion.has_positive else loss + criterion.error * (total - most)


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
def alarm_loss(criterion: Criterion, counts: Array, n: int, alarm: Array) -> float:
    if not criterion.has_positive:
        return 0.0
    return criterion.error * false_alarms(counts, n, criterion.misses, alarm)


@helper
def heaviest_class(criterion: Criterion, counts: Array) -> int:
    best = 0
    for label in range(1, len(counts)):
        if counts[label] * criterion.weights[label] > counts[best] * criterion.weights[best]:
            best = label
    return best
