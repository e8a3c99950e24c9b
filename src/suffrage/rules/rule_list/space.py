"""Whole rule lists as individuals, and the compiled operators on them."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from suffrage.evolution import Population, pace
from suffrage.fitness.candidates import Table
from suffrage.fitness.draws import new_dice
from suffrage.fitness.objective import Objective
from suffrage.operators.individuals import Genes
from suffrage.rules.rule_list.pool import Rule, as_rows, from_rows
from suffrage.rules.rule_list.search import anneal, prune
from suffrage.rules.rule_list.state import RULES, load, new_state

STEPS, STEPS_PER_CONDITION = 300, 25


class ListSpace:
    """An individual is a sequence of rules, each a tuple of candidates' numbers; the default is implied.

    Every list that a method here returns is within the caps. `evaluations` counts the lists scored.
    """

    def __init__(
        self,
        table: Table,
        objective: Objective,
        pool: Mapping[Rule, int],
        max_rules: int,
        max_conditions: int,
        rng: np.random.Generator,
        effort: float = 1.0,
    ) -> None:
        self.table, self.objective, self.pool = table, objective, pool
        self.state = new_state(table, max_rules, max_conditions)
        self.evaluations, self.effort = 0, effort
        self._pool_rows, self._dice = as_rows(list(pool)), new_dice(rng)
        self._best = np.empty_like(self.state.rules)

    def _load(self, rules: Sequence[Rule]) -> float:
        self.evaluations += 1
        return load(self.table, self.objective, self.state, as_rows(rules[: len(self._best) - 3]))

    def evaluate(self, lists: Population) -> list[float]:
        """Fitness is the loss, negated."""
        return [-self._load(rules) for rules in lists]

    def draw(self, line: int, rng: np.random.Generator) -> Genes:
        """What is worth keeping of the pool in a random order, less the rules for one class.

        Each line leaves another class to the default, since a local search seldom turns a list inside out.
        """
        rules = [rule for rule, label in self.pool.items() if label != line % (len(self.table.starts) - 1)]
        return self.repair(Genes((rules[i] for i in rng.permutation(len(rules))), line))

    def fault(self, rules: Any) -> str:
        numbers = range(len(self.table.bits))
        sound = all(
            isinstance(rule, tuple) and all(isinstance(c, Integral) and c in numbers for c in rule) for rule in rules
        )
        return "" if sound else f"is not a list of rules, each a tuple of numbers below {len(numbers)}"

    def repair(self, rules: Genes) -> Genes:
        """Drop the rules that do not pay their way, and any more that the caps call for."""
        self._load([rule for rule in rules if rule])
        self.evaluations += prune(self.table, self.objective, self.state, self._best[-1], np.empty(len(self._best)))
        rules[:] = from_rows(self.state.rules[: self.state.size[RULES]])
        return rules

    def anneal(self, rules: Genes) -> tuple[Genes]:
        """Local search, for longer on a longer list. The result is never worse than the start."""
        steps = round(
            self.effort * pace(len(self.table.everyone)) * (STEPS + STEPS_PER_CONDITION * sum(map(len, rules)))
        )
        self._load(rules)
        self.evaluations += steps
        n = anneal(self.table, self.objective, self.state, self._pool_rows, steps, self._best, self._dice)
        rules[:] = from_rows(self._best[:n])
        return (rules,)
