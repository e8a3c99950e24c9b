"""Crossover and mutation for sets of fuzzy rules. Each refits the points of what it makes."""

from collections.abc import Callable, Sequence

import numpy as np

from suffrage.data.columns import Array
from suffrage.rules.fuzzy_rules.tuning import FUZZY
from suffrage.rules.points.axes import SET, Rule
from suffrage.rules.points.space import RuleSet, RuleSetSpace, Scored
from suffrage.rules.points.tuning import POINTS

Move = Callable[[Scored, RuleSetSpace, np.random.Generator], Scored]


def _some_axes(space: RuleSetSpace, rng: np.random.Generator) -> Array:
    return rng.permutation(len(space.axes))[: max(2, round(rng.uniform(0.5, 1.1) * len(space.axes)))]


def _one_of(rules: Sequence[Rule], rng: np.random.Generator) -> Rule:
    return rules[int(rng.integers(len(rules)))]


def _others(scored: Scored, rule: Rule) -> list[Rule]:
    return [other for other in scored.rules if other != rule]


def _less_one(rule: Rule, rng: np.random.Generator) -> Rule:
    at = rng.integers(len(rule))
    return rule[:at] + rule[at + 1 :]


def add_rule(scored: Scored, space: RuleSetSpace, rng: np.random.Generator) -> Scored:
    """Grow one on the gradient, from nothing or from a part of another, and often round a badly fitted example."""
    residuals, example, stem, choice = space.residuals(scored), -1, Rule(), rng.random()
    if choice < FUZZY.from_example:
        misfit = np.cumsum((residuals.gradient**2).sum(axis=0), dtype=float)
        example = int(np.searchsorted(misfit, rng.random() * misfit[-1]))
        if rng.random() < 0.5:  # a first condition on any column, for those that matter only together
            stem, _ = space.extend((), residuals, rng.integers(len(space.axes), size=1), example)
    elif choice < FUZZY.from_example_or_rule and scored.rules:
        stem = _one_of(scored.rules, rng)
        stem = _less_one(stem, rng) if len(stem) > 1 else stem
    rule = space.grow(stem, residuals, _some_axes(space, rng), example, rng.exponential(FUZZY.mean_overhead))
    return space.fitted([*scored.rules, rule], scored) if len(rule) >= space.shortest else scored


def drop_rule(scored: Scored, space: RuleSetSpace, rng: np.random.Generator) -> Scored:
    """Mostly the least useful."""
    saliencies = space.saliencies(scored) * rng.lognormal(0, FUZZY.drop_noise, len(scored.rules))
    weakest = np.argmin(np.where([len(rule) < space.shortest for rule in scored.rules], np.inf, saliencies))
    return space.fitted(_others(scored, scored.rules[weakest]), scored)


def swap_rule(scored: Scored, space: RuleSetSpace, rng: np.random.Generator) -> Scored:
    return _shrunk(add_rule(scored, space, rng), scored.size, space, rng)


def _shrunk(scored: Scored, size: int, space: RuleSetSpace, rng: np.random.Generator) -> Scored:
    while scored.size > size + 1 and space.varied(scored.rules):
        scored = drop_rule(scored, space, rng)
    return scored


def regrow_rule(scored: Scored, space: RuleSetSpace, rng: np.random.Generator) -> Scored:
    """Take a rule out, and put it back with one condition replaced or added."""
    rule = _one_of(space.varied(scored.rules), rng)
    rest = space.fitted(_others(scored, rule), scored, steps=3)
    stem = rule if len(rule) < POINTS.longest_rule and rng.random() < FUZZY.lengthening else _less_one(rule, rng)
    grown, _ = space.extend(stem, space.residuals(rest), _some_axes(space, rng))
    return space.fitted([*rest.rules, grown], scored, heir=rule) if stem else space.fitted([*rest.rules, grown], rest)


def drop_condition(scored: Scored, space: RuleSetSpace, rng: np.random.Generator) -> Scored:
    rule = _one_of(space.varied(scored.rules), rng)
    return space.fitted([*_others(scored, rule), _less_one(rule, rng)], scored, heir=rule)


def reshape_condition(scored: Scored, space: RuleSetSpace, rng: np.random.Generator) -> Scored:
    """Shift, widen or narrow a ramp, or let a value into a set or out of it."""
    rule = _one_of(space.varied(scored.rules), rng)
    at = rng.integers(len(rule))
    axis, start, end = rule[at]
    size = int(np.diff(space.grid.firsts[axis : axis + 2])[0])
    if start == SET:
        end ^= 1 << int(rng.integers(size - 1))
    else:
        reach = 1 + size // 8
        start, end = (np.array([start, end]) + rng.integers(-reach, reach + 1, 2)).clip(0, size - 1).tolist()
    if not end if start == SET else not 0 < abs(end - start) <= space.grid.widest[axis]:
        return scored
    return space.fitted(
        [*_others(scored, rule), tuple(sorted({*rule[:at], (axis, start, end), *rule[at + 1 :]}))], scored, heir=rule
    )


MOVES: dict[Move, float] = {
    add_rule: 0.2,
    swap_rule: 0.2,
    drop_rule: 0.1,
    regrow_rule: 0.38,
    drop_condition: 0.07,
    reshape_condition: 0.05,
}


def vary_rules(individual: RuleSet, *, space: RuleSetSpace, rng: np.random.Generator) -> tuple[RuleSet]:
    """One of MOVES."""
    scored = space.current(individual)
    move: Move = add_rule
    if space.varied(scored.rules):
        move = list(MOVES)[np.searchsorted(np.cumsum(list(MOVES.values()))[:-1], rng.random())]
    return (individual.become(move(scored, space, rng)),)


def exchange_rules(
    first: RuleSet, second: RuleSet, *, space: RuleSetSpace, rng: np.random.Generator
) -> tuple[RuleSet, RuleSet]:
    """Each takes in up to three of the other's rules, and drops its weakest until it is about as small as it was."""
    parents = space.current(first), space.current(second)
    for child, own, other in ((first, *parents), (second, *parents[::-1])):
        offered = [rule for rule in space.varied(other.rules) if rule not in own.rules]
        taken = [offered[i] for i in rng.permutation(len(offered))[: rng.integers(1, 4)]]
        child.become(_shrunk(space.fitted([*own.rules, *taken], own), own.size, space, rng))
    return first, second
