"""The DEAP toolbox for fuzzy rules: how NSGA-II seeds, varies and keeps sets of rules."""

from functools import partial
from typing import Any

import numpy as np
from deap import tools

from suffrage.evolution import new_toolbox
from suffrage.operators.individuals import Population
from suffrage.operators.slots import SELECTIONS, Slots, is_custom, mate_if_long_enough
from suffrage.rules.fuzzy_rules.seeding import seed_front
from suffrage.rules.fuzzy_rules.space import RuleSet, RuleSetSpace, Scored
from suffrage.rules.fuzzy_rules.variation import exchange_rules, vary_rules

SHORTEST_FRONT, LONGEST_FRONT = 20, 200  # conditions
FOCUS = 0.6  # the share of the population that is kept for being nearly the chosen model
FRONT_REACH, FRONT_MARGIN = 1.15, 4  # The front goes to this multiple of the chosen size, plus so many conditions.

SLOTS = Slots({"select": SELECTIONS, "mate": {"exchange-rules": exchange_rules}, "mutate": {"vary-rules": vary_rules}})


def priced(front: list[Scored], price: float) -> Scored:
    return min(front, key=lambda scored: scored.loss + price * scored.size)


def fuzzy_toolbox(
    space: RuleSetSpace,
    rng: np.random.Generator,
    *,
    max_size: int | None = None,
    select: Any = "random",
    mate: Any = "exchange-rules",
    mutate: Any = "vary-rules",
) -> Any:
    """The search aims at the best set within a large `max_size`, or else at the size that the prices pick."""
    toolbox, price = new_toolbox(), space.prices.condition
    bind = partial(SLOTS.bind, context={"rng": rng, "space": space, "toolbox": toolbox}, fault=space.fault)

    def merit(scored: Scored) -> tuple[bool, float]:
        if max_size is None or max_size <= SHORTEST_FRONT:  # every search finds those, so `max_size` only picks one
            return False, scored.loss + price * scored.size
        return scored.size > max_size, scored.loss

    def largest() -> int:
        beyond_chosen = round(FRONT_REACH * priced(space.front(), price).size) + FRONT_MARGIN
        return max(SHORTEST_FRONT, max_size or 0, min(LONGEST_FRONT, beyond_chosen))

    def population(n: int) -> Population:
        seed_front(space, lambda size: size >= largest())
        front = space.front()
        return [RuleSet(front[round(at)]) for at in np.linspace(len(front) - 1, min(1, len(front) - 1), n)]

    def survive(parents: Population, children: Population) -> Population:
        # The sets that operators fitted on the way compete too.
        most = largest() + 2
        rivals = {one.scored.rules: one for one in (*map(RuleSet, space.front()), *parents, *children)}
        for one in rivals.values():
            one.fitness.values = one.scored.loss, one.scored.size
        kept = [one for one in rivals.values() if 0 < one.scored.size <= most] or parents
        # Most places go to the sets nearest to being chosen, and the others keep the rest of the front alive.
        kept.sort(key=lambda one: merit(one.scored))
        n_best = min(int(FOCUS * len(parents)), len(kept) - 1)
        chosen = kept[:n_best] + tools.selNSGA2(kept[n_best:], len(parents) - n_best, nd="log")
        return [chosen[i % len(chosen)] for i in range(len(parents))]

    def observe(_: Population) -> dict[str, float]:
        chosen = min(front := space.front(), key=merit)
        figures = {"loss": merit(chosen)[1], "conditions": chosen.size, "front_models": len(front)}
        return {"evaluations": space.evaluations, **figures}

    toolbox.register("population", population)
    toolbox.register("evaluate", map, lambda one: (space.current(one).loss, one.scored.size))
    toolbox.register("select", bind("select", select))
    toolbox.register("mate", mate_if_long_enough(bind("mate", mate)) if is_custom(mate) else bind("mate", mate))
    toolbox.register("mutate", bind("mutate", mutate))
    toolbox.register("survive", survive)
    toolbox.register("observe", observe)
    return toolbox
