"""Single rules: their form for kernels, and the pool that the first lists are drawn from."""

from array import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from suffrage.budget import Budget
from suffrage.data.columns import Array
from suffrage.fitness.candidates import Candidates
from suffrage.fitness.draws import new_rng_state
from suffrage.rules.rule_list.growth import END, LONGEST, seed_rules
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


def seed_pool(candidates: Candidates, size: int, rng: np.random.Generator, budget: Budget) -> dict[Rule, int]:
    """Grow a rule from each of `size` random rows, and give each rule its row's class. Each costs an evaluation."""
    if not (size := int(min(size, budget.left))):
        return {}
    budget.spend(size)
    rows, rules = candidates.rows, as_rows([()] * size)
    examples, relevant = rows.sample(size, rng), np.empty_like(rows.everyone)
    seed_rules(candidates.table, rows.slots[examples], LIST.seeding_tries, relevant, rules, new_rng_state(rng))
    return {rule: label for rule, label in zip(from_rows(rules), rows.y[examples].tolist(), strict=True) if rule}
