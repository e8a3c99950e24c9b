"""Sets of rules for more than two classes: how they start, and how they are printed."""

from dataclasses import replace

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules, Ramp
from suffrage.rules.points.growth import grown_greedily, joint_rules
from suffrage.rules.points.sampling import View
from suffrage.rules.points.space import RuleSetSpace, Scored
from suffrage.rules.points.tuning import POINTS


def _place(rule: FuzzyRule) -> tuple[float, ...]:
    """Put the rules on one column together, and the others after them by class."""
    first = rule.conditions[0]
    if len({condition.column for condition in rule.conditions}) == 1:
        return 0, first.column, first.start / 2 + first.end / 2 if isinstance(first, Ramp) else 0
    return 1, int(np.argmax(rule.points)), -max(rule.points)


class FuzzySpace(RuleSetSpace):
    def model(self, scored: Scored, points: Array, design: Array, view: View) -> FuzzyRules:
        rows, first = [tuple(row) for row in (points.round(1) + 0.0).tolist()], len(self.standing)
        base, rules = FuzzyRule((), rows[0]), map(self.decode, scored.rules, rows[first:])
        required = [replace(rule, points=row) for rule, row in zip(self.required.open, rows[1:first], strict=True)]
        kept = sorted((rule for rule in rules if any(rule.points)), key=_place)
        return FuzzyRules((*self.required.given, *required, *kept, base))


def _without_weakest(scored: Scored, space: RuleSetSpace) -> Scored:
    weakest = scored.rules[space.saliencies(scored).argmin()]
    return space.fitted([rule for rule in scored.rules if rule != weakest], scored)


def seed_rule_sets(space: RuleSetSpace, max_size: int | None) -> None:
    """Grow a set past the best size, and then drop its weakest rules. The space keeps the best of each size."""
    scored = grown_greedily(joint_rules(space), space, lambda size: size >= space.largest(max_size))
    while scored.rules and not (space.defers_front and scored.size <= space.chosen().size - POINTS.front_margin):
        scored = _without_weakest(scored, space)


def widen_rule_sets(space: RuleSetSpace) -> None:
    """Drop the rules of the best set one by one, to give the front its small sizes."""
    scored = space.chosen()
    while scored.rules:
        scored = _without_weakest(scored, space)
