"""The rules that a person requires of a learner. Those that decide take their rows, and it learns from the rest."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.errors import UserError, naming
from suffrage.estimator.renumbering import renumbered
from suffrage.estimator.search_result import SearchResult
from suffrage.estimator.training import Training
from suffrage.model.conditions import first_match
from suffrage.model.fuzzy_rules import DecisionThreshold
from suffrage.model.outcomes import count_classes, make_outcome
from suffrage.model.purpose import SHARE_TOLERANCE, Purpose, ShareOutOfReach
from suffrage.model.rule_list import RuleList
from suffrage.syntax.rules import WrittenRule, WrittenText, written_rules

LEAST_SHARE = 1e-6


def _check_kept(written: WrittenText, training: Training) -> None:
    """Refuse a line that the fit would settle otherwise."""
    purpose, threshold = training.purpose, written.threshold
    by_cost = purpose.cost and DecisionThreshold(purpose.positive[0], purpose.threshold_for_cost())
    if threshold and threshold != by_cost:
        raise UserError(
            "the fit sets the decision threshold, so remove the PREDICT line; "
            "--positive CLASS with --cost N flags from a probability of 1 / (1 + N)"
        )
    for at in written.worst_case:
        if not purpose.positive or (at < training.n_inputs and np.isnan(training.matrix[:, at]).any()):
            raise UserError(
                "a missing value counts as the worst case only with --positive, and in a column that training has no "
                "gaps in; remove that line"
            )


def required_rules(text: str | None, training: Training) -> tuple[WrittenRule, ...]:
    """Read the rules, with each formula at its position among the training's columns."""
    if text is None:
        return ()
    n, names = training.n_inputs, [column.name for column in training.columns]
    with naming("the required rules"):
        written = written_rules(
            text, training.columns[:n], training.classes.tolist(), training.matrix[:, :n], training.target
        )
        _check_kept(written, training)
        for rule in (rule for rule in written.rules if not rule.conditions and not rule.scored):
            raise UserError(f"line {rule.line} has no condition; leave it out, since the default is learnt")
    positions = {at: at for at in range(n)} | {at: names.index(one.name) for at, one in enumerate(written.formulas, n)}
    return tuple(renumbered(rule, positions) for rule in written.rules)


def after_required_rules(training: Training, learn: Callable[[Training], SearchResult]) -> SearchResult:
    """Put the required rules that decide in front of what `learn` finds in the rows that they leave."""
    rules: list[Any] = [rule.conditions for rule in training.required if rule.decides]
    labels = [rule.label or 0 for rule in training.required if rule.decides]
    if not rules:
        return learn(training)
    fired = first_match(rules, training.matrix)
    counts = count_classes(fired, training.y, len(rules) + 1, training.n_classes)
    is_left, is_flagged = fired == len(rules), np.append(np.isin(labels, training.positive), False)[fired]
    rest = training.subset(np.flatnonzero(is_left[: training.n_originals]))
    rest = replace(rest, required=tuple(rule for rule in training.required if not rule.decides))
    rest = replace(rest, purpose=_for_the_rest(training, is_left, is_flagged))
    sides = rest.is_positive if training.positive else rest.y
    # If no rule is found, give the remaining rows their commonest class. Flag them only if they are all positive.
    votes = counts[-1] + np.bincount(training.y, minlength=training.n_classes) / (len(training.y) + 1)
    if not (len(sides) and sides.all()):
        votes[list(training.positive)] = -1
    found = SearchResult(RuleList((), (make_outcome(int(votes.argmax()), counts[-1]),)))
    if len(np.unique(sides)) > 1:
        try:
            found = learn(rest)
        except ShareOutOfReach:
            if np.average(is_flagged, weights=training.row_weights) < (training.purpose.share or 0) / SHARE_TOLERANCE:
                raise
    elif rest.required:
        raise UserError(f"the sharp required rules leave one class at most, so remove line {rest.required[0].line}")

    def completed(structure: Any) -> Any:
        return structure.after(rules, labels, counts)

    def front() -> list[Any]:
        return list(map(completed, found.finished_front))

    # The inner folds saw only the rest, so their trade-off is left out.
    return SearchResult(completed(found.structure), front if found.front else ())


def _for_the_rest(training: Training, is_left: Array, is_flagged: Array) -> Purpose:
    """Return the purpose with a target that allows for what the required rules have decided."""
    purpose, weights = training.purpose, training.row_weights
    if purpose.share is not None:
        wanted = purpose.share * weights.sum() - weights[is_flagged].sum()
        share = np.clip(wanted / max(weights[is_left].sum(), LEAST_SHARE), LEAST_SHARE, 1 - LEAST_SHARE)
        return replace(purpose, share=float(share))
    if purpose.recall is None:
        return purpose
    positives = weights * training.is_positive
    wanted, left = purpose.recall * positives.sum() - positives[is_flagged].sum(), positives[is_left].sum()
    # No data could give confidence that every remaining positive is caught.
    if wanted > left + LEAST_SHARE or (purpose.confidence and left and wanted > left - LEAST_SHARE):
        cleared = positives[~is_left & ~is_flagged].sum() / positives.sum()
        raise UserError(f"the required rules clear {cleared:.0%} of the positive rows; lower min_recall")
    return replace(purpose, recall=float(np.clip(wanted / max(left, LEAST_SHARE), LEAST_SHARE, 1)))
