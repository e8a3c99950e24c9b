"""The individuals. Each is a plain sequence, so that `deap.tools` operators work on it."""

from collections.abc import Iterable
from copy import copy
from typing import Any, Protocol

import numpy as np
from deap import base

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import Rows
from suffrage.fitness.rule_scores import confusion_counts

Population = list[Any]
MIN_LIFT = 2.0


class Fitness(base.Fitness):  # type: ignore[misc]
    """A plain subclass, since `deap.creator` makes global classes. `evolve` sets the weights of several objectives."""

    weights: tuple[float, ...] = (1.0,)

    def __deepcopy__(self, memo: Any) -> "Fitness":
        return copy(self)  # DEAP's own copy would lose the weights


def clone(individual: Any) -> Any:
    """Copy an individual whose genes are immutable, at a fraction of the cost of DEAP's deep copy."""
    # Made without __init__, whose checks would take longer than all the rest.
    kind: Any = type(individual)
    twin = kind.__new__(kind)
    twin.extend(individual)
    twin.__dict__.update(individual.__dict__)
    twin.fitness = object.__new__(type(individual.fitness))
    twin.fitness.__dict__.update(individual.fitness.__dict__)
    return twin


def fitness_of(population: Population) -> list[float]:
    """The first objective times its weight, so that higher is always better."""
    return [individual.fitness.wvalues[0] for individual in population]


def fittest(population: Population) -> Any:
    return max(population, key=lambda individual: individual.fitness.wvalues)


class BitRule(bytearray):
    """One rule, with a byte for each bit. It predicts `label`, the class of the example that seeded it."""

    def __init__(self, bits: Iterable[int] = (), label: int = 0) -> None:
        super().__init__(bits)
        self.label = label
        self.fitness = Fitness()


class Genes(list[Any]):
    """Any individual that is a list: a list's rules, a tree's nodes or its thresholds."""

    def __init__(self, genes: Iterable[Any] = ()) -> None:
        super().__init__(genes)
        self.fitness = Fitness()


class WholeModel(Genes):
    """A rule list or a tree."""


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


def has_lift(covers: Array, labels: Array, rows: Rows, min_lift: float = MIN_LIFT) -> Array:
    """Whether each rule covers `min_lift` times as large a share of its own class as of the others.

    Without this test, the rule with no condition drives out rules that are as fit, such as the two halves of XOR.
    """
    tp, fp, fn, tn = confusion_counts(rows.count(covers), labels, rows.totals)
    return np.asarray(tp * (fp + tn) >= min_lift * fp * (tp + fn))
