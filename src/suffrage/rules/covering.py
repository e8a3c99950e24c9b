"""Sequential covering: evolve, keep the best rule, remove what it covers, and repeat."""

from collections.abc import Callable
from typing import Any

import numpy as np
from deap import tools

from suffrage.budget import Budget
from suffrage.operators.individuals import Population, fittest, labels_of
from suffrage.rules.assembly import population_figures
from suffrage.rules.bit_space import BitSpace

MOST_ROUNDS = 100


def cover_sequentially(
    space: BitSpace, budget: Budget, evolve_on: Callable[[BitSpace, Budget], tuple[Population, Any]], least_round: int
) -> tuple[Population, Any]:
    """The rules in the order they were kept, and one logbook whose generations run on through the rounds.

    Its accuracy and diversity are those of the rules kept so far, on all the rows. The rounds share the `budget`,
    and each has `least_round` evaluations if so many are left.
    """
    rules: Population = []
    logbook, left, spent = tools.Logbook(), space, 0
    while len(rules) < MOST_ROUNDS and (n_classes := np.count_nonzero(left.rows.totals)) > 1:
        # Every class that is left needs a share of the budget.
        population, round_log = evolve_on(left, budget.part(1 / n_classes, least_round))
        # Only a rule that is right on most of what it covers can go into the list.
        covers = left.cover(population)
        counts = left.rows.count(covers)
        own = counts[np.arange(len(counts)), labels_of(population)]
        sound = [rule for rule, fit in zip(population, (counts >= own[:, None]).sum(axis=1) == 1, strict=True) if fit]
        rules.append(fittest(sound or population))
        figures = population_figures(rules, space, ordered=True)
        for record in round_log:
            logbook.record(**record | figures | {"gen": len(logbook), "evaluations": spent + record["evaluations"]})
        spent = logbook[-1]["evaluations"]
        if not sound or budget.is_spent():
            break
        left = left.without(left.cover(rules[-1:])[0])
    logbook.stop_reason = budget.stop_reason() or "covering ended"
    return rules, logbook
