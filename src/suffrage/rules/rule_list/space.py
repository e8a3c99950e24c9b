"""Whole rule lists as individuals, and the compiled operators on them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np

from suffrage.budget import Budget
from suffrage.data.columns import Array
from suffrage.estimator.budgets import step_share
from suffrage.estimator.memetic import rule_writer
from suffrage.fitness.candidates import Candidates, nudged
from suffrage.fitness.criterion import Criterion
from suffrage.fitness.draws import new_rng_state
from suffrage.fitness.joint_trees import paths_of
from suffrage.operators.individuals import WholeModel
from suffrage.rules.rule_list.growth import LONGEST
from suffrage.rules.rule_list.pool import Rule, as_rows, from_rows
from suffrage.rules.rule_list.search import anneal, prune
from suffrage.rules.rule_list.state import CONDITIONS, RULES, load, new_state
from suffrage.rules.rule_list.tuning import LIST


def _most_to_repair(n_rules: int) -> int:
    """Bound the lists that a repair scores: the list, and it without each rule, at first and again before each drop."""
    return 1 + n_rules + n_rules * (n_rules + 3) // 2


class ListSpace:
    """An individual is a sequence of rules, each a tuple of candidates' numbers; the default is implied.

    Every list that a method here returns is within the caps. Each list scored is charged to the `budget`.
    """

    def __init__(
        self,
        candidates: Candidates,
        criterion: Criterion,
        pool: Mapping[Rule, int],
        max_rules: int,
        max_conditions: int,
        rng: np.random.Generator,
        effort: float = 1.0,
        budget: Budget | None = None,
    ) -> None:
        self.candidates, self.table, self.criterion, self.pool = candidates, candidates.table, criterion, pool
        self.state = new_state(self.table, max_rules, max_conditions)
        self.budget, self.effort = budget or Budget(), effort
        self._rng_state = new_rng_state(rng)
        self._best = np.empty_like(self.state.rules)
        self._joint_trees = [tree for tree in candidates.joint_trees if len(tree) // 2 < 2 * max_rules]
        self._lines = rule_writer(candidates)
        self.empty_loss = load(self.table, criterion, self.state, as_rows([]))

    def loss(self, rules: Sequence[Rule]) -> float:
        """Also makes these rules the state's."""
        self.budget.spend()
        return load(self.table, self.criterion, self.state, as_rows(rules[: len(self._best) - 3]))

    def count(self, rules: Sequence[Rule]) -> Array:
        self.loss(rules)
        return self.state.counts[: self.state.size[RULES] + 1].copy()

    def right(self, lists: Sequence[Sequence[Rule]]) -> Array:
        """For each individual and each training row, whether it predicts that row's class."""
        return np.array([self.candidates.rows.right(self._decided_by(rules)) for rules in lists])

    def _decided_by(self, rules: Sequence[Rule]) -> Array:
        left, parts = self.table.everyone, []
        for rule in (*rules, ()):
            parts.append(np.bitwise_and.reduce([left, *self.table.bits[list(rule)]]))
            left = left & ~parts[-1]
        return np.array(parts)

    @property
    def labels(self) -> Array:
        """Each training row's class, as a position, in the order of the columns of `right`."""
        return self.candidates.rows.y

    def individual(self, rules: Iterable[Rule]) -> WholeModel:
        return WholeModel(rules)

    def size(self, rules: Sequence[Rule]) -> int:
        return sum(map(len, rules))

    def text(self, rules: Sequence[Rule]) -> str:
        """A line for each rule. Each predicts the commonest class among the rows that reach it."""
        return self._lines(rules)

    def draw(self, number: int, rng: np.random.Generator) -> WholeModel:
        """The pool in a random order, pruned.

        Each starting list has a different default class, because local search rarely changes the default.
        The first lists start from any columns that matter only together instead.
        """
        if number < len(self._joint_trees) and self.budget.spare:
            paths = [tuple(sorted(path)) for path in paths_of(self._joint_trees[number])]
            labels = (self.count(paths)[:-1] * self.criterion.weights).argmax(axis=1)
            default = np.bincount(labels).argmax()
            return self.repair(WholeModel(compress(paths, labels != default)))
        rules = [rule for rule, label in self.pool.items() if label != number % (len(self.table.starts) - 1)]
        return self.repair(WholeModel(rules[i] for i in rng.permutation(len(rules))))

    def fault(self, rules: Any) -> str:
        numbers = range(len(self.table.bits))
        sound = all(
            isinstance(rule, tuple) and all(isinstance(c, Integral) and c in numbers for c in rule) for rule in rules
        )
        return "" if sound else f"is not a list of rules, each a tuple of numbers below {len(numbers)}"

    def repair(self, rules: WholeModel) -> WholeModel:
        """Drop the rules that raise the loss, and any more that the caps call for."""
        kept = [rule for rule in rules if rule]
        while kept and _most_to_repair(len(kept)) > self.budget.spare:
            kept.pop()
        if not self.budget.spare:
            rules.clear()
            return rules
        self.loss(kept)
        self.budget.spend(prune(self.table, self.criterion, self.state, self._best[-1], np.empty(len(self._best))))
        rules[:] = from_rows(self.state.rules[: self.state.size[RULES]])
        return rules

    def edit(self, rules: WholeModel, rng: np.random.Generator) -> WholeModel:
        """Add or drop a rule, or add, drop or nudge a condition."""
        move, at, new = (
            rng.integers(5) if rules else 0,
            rng.integers(len(rules) or 1),
            int(rng.choice(self.table.draws)),
        )
        if move == 0:
            from_pool = self.pool and rng.random() < 0.5
            rules.insert(at, list(self.pool)[rng.integers(len(self.pool))] if from_pool else (new,))
        else:
            first, *rest = rng.permutation(rules[at]).tolist()
            edits = [[], rest, [first, *rest, new][:LONGEST], [nudged(self.table, first, self._rng_state), *rest]]
            rules[at : at + 1] = [tuple(sorted(set(edits[move - 1])))] if edits[move - 1] else []
        over = len(rules) > self.state.caps[RULES] or self.size(rules) > self.state.caps[CONDITIONS]
        return self.repair(rules) if over else rules

    def anneal(self, rules: WholeModel) -> tuple[WholeModel]:
        """Simulated annealing, with more steps for a longer list. The result is never worse than the start."""
        share = self.effort * step_share(len(self.table.everyone))
        steps = round(share * (LIST.steps + LIST.steps_per_condition * self.size(rules)))
        if (steps := self.budget.allowance(1 + steps) - 1) < 0:  # one more scores the start
            return (rules,)
        self.loss(rules)
        self.budget.spend(steps)
        n = anneal(self.table, self.criterion, self.state, steps, self._best, self._rng_state)
        rules[:] = from_rows(self._best[:n])
        return (rules,)
