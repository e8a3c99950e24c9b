"""The toolbox that `rule-list` and `evolved-tree` share: separate lines, crossover, and annealing as mutation."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Protocol

import numpy as np

from suffrage.evolution import Population, new_toolbox
from suffrage.operators.individuals import Genes
from suffrage.operators.slots import Slots, is_custom, mate_if_long_enough
from suffrage.operators.survival import best_of_each_line


class ModelSpace(Protocol):
    """Individuals that are whole models. `evaluations` counts the models scored, in the local search too."""

    evaluations: int

    def draw(self, line: int, rng: np.random.Generator) -> Genes: ...

    def evaluate(self, individuals: Population) -> list[float]: ...

    def anneal(self, individual: Genes) -> tuple[Genes]: ...

    def repair(self, individual: Genes) -> Genes:
        """Bring it within the caps, in place."""

    def fault(self, individual: Any) -> str:
        """What no repair can mend, or nothing."""


def anneal(individual: Genes, *, space: ModelSpace) -> tuple[Genes]:
    """The space's compiled local search."""
    return space.anneal(individual)


def memetic_toolbox(space: ModelSpace, rng: np.random.Generator, slots: Slots, choices: Mapping[str, Any]) -> Any:
    bind = partial(slots.bind, context={"rng": rng, "space": space}, fault=space.fault)
    mate, mutate = bind("mate", choices["mate"]), bind("mutate", choices["mutate"])
    mate = mate_if_long_enough(mate) if is_custom(choices["mate"]) else mate
    toolbox = new_toolbox()
    toolbox.register("population", lambda n: [space.draw(line, rng) for line in range(n)])
    toolbox.register("evaluate", space.evaluate)
    toolbox.register("observe", lambda individuals: {"evaluations": space.evaluations})
    toolbox.register("select", bind("select", choices["select"]))
    toolbox.register("mate", lambda first, second: tuple(map(space.repair, mate(first, second))))
    toolbox.register("mutate", (lambda one: (space.repair(*mutate(one)),)) if is_custom(choices["mutate"]) else mutate)
    toolbox.register("survive", best_of_each_line)
    return toolbox
