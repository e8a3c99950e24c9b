"""The individuals. Each is a plain sequence, so that `deap.tools` operators work on it."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np

from suffrage.data.columns import Array
from suffrage.evolution import Fitness, Population
from suffrage.fitness.bitsets import Rows
from suffrage.fitness.rule_scores import confusion_counts


class BitRule(bytearray):
    """One rule, with a byte for each bit. It predicts `label`, the class of the example that seeded it."""

    def __init__(self, bits: Iterable[int] = (), label: int = 0) -> None:
        super().__init__(bits)
        self.label = label
        self.fitness = Fitness()


class Genes(list[Any]):
    """Any individual that is a list: a rule's conditions, a list's rules, a tree's nodes or its thresholds."""

    def __init__(self, genes: Iterable[Any] = (), label: int = 0) -> None:
        super().__init__(genes)
        self.label = label
        self.fitness = Fitness()


class RuleSpace(Protocol):
    """What operators on single rules need to know of the training rows."""

    @property
    def rows(self) -> Rows: ...

    def cover(self, rules: Population) -> Array:
        """A bitset for each rule, of the rows that it covers."""

    def seed(self, example: int, rng: np.random.Generator) -> Any:
        """A new rule that covers the row `example` and predicts its class."""


def labels_of(rules: Population) -> Array:
    return np.array([rule.label for rule in rules], dtype=np.int64)


def confusion_of(rules: Population, space: RuleSpace) -> tuple[Array, Array, Array, Array]:
    """Each rule's TP, FP, FN and TN on the training rows."""
    return confusion_counts(space.rows.count(space.cover(rules)), labels_of(rules), space.rows.totals)
