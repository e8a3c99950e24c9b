"""A rule list that begins with the rules that a person requires."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.estimator.recall import FLAG_TOLERANCE, ShareOutOfReach
from suffrage.estimator.training import Training
from suffrage.model.conditions import first_match
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.outcomes import count_classes, make_outcome
from suffrage.model.parsing import WrittenRule
from suffrage.model.rule_list import RuleList

LEAST_SHARE = 1e-6


def learn_after(written: Sequence[WrittenRule], training: Training, learner: Any) -> RuleList:
    """The required rules in their order, and then those that `learner` finds for the rows that they leave."""
    for rule in written:
        if rule.points is not None or any(isinstance(condition, Ramp) for condition in rule.conditions):
            raise UserError(f"the required rule on line {rule.line} has points or a ramp; use --method fuzzy-rules")
    rules: list[Any] = [rule.conditions for rule in written]
    labels = [rule.label or 0 for rule in written]
    fired = first_match(rules, training.matrix)
    counts = count_classes(fired, training.y, len(rules) + 1, training.n_classes)
    is_left = fired == len(rules)
    is_flagged = np.append(np.isin(labels, training.positive), False)[fired]
    rest = training.subset(np.flatnonzero(is_left[: training.n_originals]))
    sides = np.isin(rest.y, training.positive) if training.positive else rest.y
    rest_learner = _for_the_rest(learner, training, is_left, is_flagged)
    # Failing any rule, the rest get their commonest class. An alarm is raised on them only if they are all positive.
    votes = counts[-1] + np.bincount(training.y, minlength=training.n_classes) / (len(training.y) + 1)
    if not (len(sides) and sides.all()):
        votes[list(training.positive)] = -1
    learnt = RuleList((), (make_outcome(int(votes.argmax()), counts[-1]),))
    if len(np.unique(sides)) > 1:
        try:
            learnt = rest_learner._structure(rest)
        except ShareOutOfReach:
            if np.average(is_flagged, weights=training.row_weights) < learner.flag / FLAG_TOLERANCE:
                raise
    outcomes = map(make_outcome, labels, counts)
    return RuleList((*rules, *learnt.rules), (*outcomes, *learnt.outcomes))


def _for_the_rest(learner: Any, training: Training, is_left: Array, is_flagged: Array) -> Any:
    """A learner whose targets allow for what the required rules have decided."""
    rest, weights = copy(learner), training.row_weights
    rest.require = None
    if not training.positive or learner.cost is not None:
        return rest
    if learner.flag is not None:
        wanted = learner.flag * weights.sum() - weights[is_flagged].sum()
        rest.flag = float(np.clip(wanted / max(weights[is_left].sum(), LEAST_SHARE), LEAST_SHARE, 1 - LEAST_SHARE))
        return rest
    positives = weights * np.isin(training.y, training.positive)
    wanted, left = learner.min_recall * positives.sum() - positives[is_flagged].sum(), positives[is_left].sum()
    if wanted > left + LEAST_SHARE:
        cleared = positives[~is_left & ~is_flagged].sum() / positives.sum()
        raise UserError(f"the required rules clear {cleared:.0%} of the positive rows; lower min_recall")
    rest.min_recall = float(np.clip(wanted / max(left, LEAST_SHARE), LEAST_SHARE, 1))
    return rest
