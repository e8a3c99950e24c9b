"""The first stage of `rule-list`: seeding and universal suffrage breed a diverse pool of single rules."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from suffrage.budget import Budget
from suffrage.data.columns import Array
from suffrage.evolution import evolve
from suffrage.fitness.bitsets import Rows
from suffrage.fitness.candidates import CandidateTable, nudged
from suffrage.fitness.draws import new_rng_state
from suffrage.fitness.rule_scores import precision_recall
from suffrage.operators.crossover import deal_conditions
from suffrage.operators.individuals import ConditionRule, Population, confusion_of
from suffrage.operators.niching import same_class_pairs
from suffrage.operators.selection import universal_suffrage
from suffrage.operators.slots import new_toolbox
from suffrage.operators.survival import elitism
from suffrage.rules.rule_list.growth import END, LONGEST, cover_rules, seed_rules
from suffrage.rules.rule_list.tuning import LIST

Rule = tuple[int, ...]


@lru_cache(maxsize=8192)
def _row_bytes(rule: Rule) -> bytes:
    return array("q", (*rule[:LONGEST], *[END] * (LONGEST + 1))[: LONGEST + 1]).tobytes()


def as_rows(rules: Sequence[Sequence[int]]) -> Array:
    """Rules in the form that kernels take."""
    rows = bytearray().join([_row_bytes(tuple(rule)) for rule in rules])
    return np.frombuffer(rows, dtype=np.int64).reshape(len(rules), LONGEST + 1)


def from_rows(rows: Array) -> list[Rule]:
    return [tuple(sorted(row[: row.index(END)])) for row in rows.tolist()]


@dataclass(frozen=True)
class ConditionSpace:
    """Single rules as short lists of candidate conditions."""

    table: CandidateTable
    rows: Rows

    def cover(self, rules: Population) -> Array:
        covers = np.empty((len(rules), self.rows.n_words), dtype=np.uint64)
        cover_rules(self.table, as_rows(rules), covers)
        return covers

    def seed_all(self, examples: Sequence[int], rng: np.random.Generator) -> Population:
        rules, relevant = as_rows([()] * len(examples)), np.empty_like(self.rows.everyone)
        seed_rules(self.table, self.rows.slots[examples], LIST.seeding_tries, relevant, rules, new_rng_state(rng))
        return [
            ConditionRule(rule, int(self.rows.y[row])) for rule, row in zip(from_rows(rules), examples, strict=True)
        ]

    def seed(self, example: int, rng: np.random.Generator) -> Any:
        return self.seed_all([example], rng)[0]


def pool_toolbox(space: ConditionSpace, rng: np.random.Generator) -> Any:
    rows, rng_state = space.rows, new_rng_state(rng)

    def evaluate(rules: Population) -> Array:
        return precision_recall(*confusion_of(rules, space))

    def nudge(rule: ConditionRule) -> tuple[ConditionRule]:
        if rule:
            index = rng.integers(len(rule))
            rule[index] = nudged(space.table, rule[index], rng_state)
        return (rule,)

    toolbox = new_toolbox()
    toolbox.register("population", lambda n: space.seed_all(rows.sample(n, rng), rng))
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", universal_suffrage, space=space, rng=rng)
    toolbox.register("pair", same_class_pairs)
    toolbox.register("mate", deal_conditions, rng=rng)
    toolbox.register("mutate", nudge)
    toolbox.register("survive", elitism, rng=rng, generation_gap=0.5, class_elites=True)
    return toolbox


def breed_pool(toolbox: Any, size: int, rng: np.random.Generator, budget: Budget | None = None) -> dict[Rule, int]:
    """The seeds and the last generation. Precision times recall favours broad rules, and a list needs both."""
    budget = budget or Budget()
    if not (size := int(min(size, budget.left))):
        return {}
    seeds = toolbox.population(size)
    bred, _ = evolve(
        toolbox,
        seeds,
        generations=LIST.pool_generations,
        crossover_rate=0.5,
        mutation_rate=0.5,
        generation_gap=0.5,
        rng=rng,
        budget=budget,
    )
    return {tuple(sorted(set(rule))): rule.label for rule in (*bred, *seeds) if rule}
