"""The DEAP toolbox for fuzzy rules: how NSGA-II seeds, varies and keeps sets of rules."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from deap import tools

from suffrage.budget import BudgetSpent
from suffrage.operators.individuals import Population
from suffrage.operators.slots import SELECTIONS, SURVIVALS, Slots
from suffrage.rules.fuzzy_rules.space import seed_rule_sets
from suffrage.rules.fuzzy_rules.tuning import FUZZY
from suffrage.rules.fuzzy_rules.variation import exchange_rules, vary_rules
from suffrage.rules.points.space import RuleSet, RuleSetSpace, Scored
from suffrage.rules.points.tuning import POINTS
from suffrage.rules.scorecard.seeding import seed_scorecards
from suffrage.rules.scorecard.space import ScorecardSpace


def _merit(scored: Scored, space: RuleSetSpace, max_size: int | None) -> tuple[bool, float]:
    if max_size is None or max_size <= POINTS.shortest_front:  # every search finds those, so `max_size` only picks one
        return False, space.merit(scored)
    return scored.size > max_size, scored.loss


def greedy_front(n: int, *, space: RuleSetSpace, max_size: int | None) -> Population:
    """Grow sets of every size, and start from n that are spread along their front."""
    with suppress(BudgetSpent):
        if isinstance(space, ScorecardSpace):
            seed_scorecards(space, max_size)
        else:
            seed_rule_sets(space, max_size)
    front = space.front()
    return [RuleSet(front[round(at)]) for at in np.linspace(len(front) - 1, min(1, len(front) - 1), n)]


def keep_front(parents: Population, children: Population, *, space: RuleSetSpace, max_size: int | None) -> Population:
    """Give most places to the sets nearest to being chosen, and let NSGA-II keep the rest of the front alive."""
    most = space.largest(max_size) + 2
    # The sets that operators fitted on the way compete too.
    rivals = {one.scored.rules: one for one in (*map(RuleSet, space.front()), *parents, *children)}
    for one in rivals.values():
        one.fitness.values = one.scored.loss, one.scored.size
    kept = [one for one in rivals.values() if 0 < one.scored.size <= most] or parents
    kept.sort(key=lambda one: _merit(one.scored, space, max_size))
    n_best = min(int(FUZZY.focus * len(parents)), len(kept) - 1)
    chosen = kept[:n_best] + tools.selNSGA2(kept[n_best:], len(parents) - n_best, nd="log")
    return [chosen[i % len(chosen)] for i in range(len(parents))]


SLOTS = Slots(
    {
        "init": {"greedy": greedy_front},
        "select": SELECTIONS,
        "mate": {"exchange-rules": exchange_rules},
        "mutate": {"vary-rules": vary_rules},
        "survive": {"front": keep_front, **SURVIVALS},
    },
    offers=("rng", "space", "max_size"),
)


def fuzzy_toolbox(
    space: RuleSetSpace,
    rng: np.random.Generator,
    *,
    max_size: int | None = None,
    init: Any = "greedy",
    select: Any = "random",
    mate: Any = "exchange-rules",
    mutate: Any = "vary-rules",
    survive: Any = "front",
) -> Any:
    """The search aims at the best set within a large `max_size`, or else at the size that the prices pick."""
    choices = {"init": init, "select": select, "mate": mate, "mutate": mutate, "survive": survive}
    toolbox, merit = (
        SLOTS.toolbox(choices, space, rng, max_size=max_size),
        partial(_merit, space=space, max_size=max_size),
    )

    def observe(_: Population) -> dict[str, float]:
        chosen = min(front := space.front(), key=merit)
        return {"loss": merit(chosen)[1], "conditions": chosen.size, "front_models": len(front)}

    toolbox.register("evaluate", map, lambda one: (space.current(one).loss, one.scored.size))
    toolbox.register("observe", observe)
    toolbox.spends_budget = True
    return toolbox
