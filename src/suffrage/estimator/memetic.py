"""The memetic algorithm that `rule-list` and `evolved-tree` share: islands, crossover, and local search as mutation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.goal import Goal
from suffrage.evolution import new_toolbox
from suffrage.fitness.leaf_scores import against_the_rest
from suffrage.operators.individuals import Population, WholeModel, clone, fittest
from suffrage.operators.slots import Slots, is_custom, mate_if_long_enough
from suffrage.operators.survival import best_of_each_island

CLIMBING_STEPS = 80

Score = Callable[[WholeModel], float]


class ModelSpace(Protocol):
    """Individuals that are whole models. `evaluations` counts the models scored, in the local search too."""

    evaluations: int
    effort: float
    empty_loss: float  # of the model with no condition

    def draw(self, island: int, rng: np.random.Generator) -> WholeModel: ...

    def loss(self, individual: WholeModel) -> float: ...

    def count(self, individual: WholeModel) -> Array:
        """Training rows by rule or leaf, and by class."""

    def anneal(self, individual: WholeModel) -> tuple[WholeModel]: ...

    def edit(self, individual: WholeModel, rng: np.random.Generator) -> WholeModel:
        """Make one small random change, in place, that is blind to the loss."""

    def size(self, individual: WholeModel) -> int: ...

    def repair(self, individual: WholeModel) -> WholeModel:
        """Bring it within the caps, in place."""

    def fault(self, individual: Any) -> str:
        """What no repair can mend, or nothing."""


def anneal(individual: WholeModel, *, space: ModelSpace) -> tuple[WholeModel]:
    """The space's compiled local search."""
    return space.anneal(individual)


@dataclass(frozen=True)
class HillClimbing:
    """Local search on a fitness that the kernels cannot compute. Annealing makes only its first proposal."""

    space: ModelSpace
    score: Score
    rng: np.random.Generator

    def __call__(self, individual: WholeModel) -> tuple[WholeModel]:
        best = self._merit(individual)
        for step in range(1 + round(CLIMBING_STEPS * self.space.effort)):
            trial = self.space.edit(clone(individual), self.rng) if step else self.space.anneal(clone(individual))[0]
            if (merit := self._merit(trial)) >= best:
                individual[:], best = trial, merit
        return (individual,)

    def _merit(self, individual: WholeModel) -> tuple[float, int]:
        return self.score(individual), -self.space.size(individual)


def score_by_counts(fitness: Callable[..., float], space: ModelSpace, goal: Goal) -> Score:
    """A whole model's score, from a function of TP, FP, FN and TN."""
    score = against_the_rest(fitness, positive_only=goal.has_positive)
    return lambda individual: score(counts := space.count(individual), goal.decide(counts), individual)


def memetic_toolbox(
    space: ModelSpace, rng: np.random.Generator, slots: Slots, choices: Mapping[str, Any], score: Score | None = None
) -> Any:
    """Without a `score`, fitness is how many times lower the loss is than with no condition, and so is positive."""
    toolbox = new_toolbox()
    bind = partial(slots.bind, context={"rng": rng, "space": space, "toolbox": toolbox}, fault=space.fault)
    mate, mutate = bind("mate", choices["mate"]), bind("mutate", choices["mutate"])
    mate = mate_if_long_enough(mate) if is_custom(choices["mate"]) else mate

    def fitness(individual: WholeModel) -> float:
        return score(individual) if score else (1 + space.empty_loss) / (1 + space.loss(individual))

    def observe(population: Population) -> dict[str, float]:
        loss = {} if score else {"loss": (1 + space.empty_loss) / fittest(population).fitness.values[0] - 1}
        return {"evaluations": space.evaluations, **loss}

    toolbox.register("population", lambda n: [space.draw(island, rng) for island in range(n)])
    toolbox.register("evaluate", map, fitness)
    toolbox.register("observe", observe)
    toolbox.register("select", bind("select", choices["select"]))
    toolbox.register("mate", lambda first, second: tuple(map(space.repair, mate(first, second))))
    if is_custom(choices["mutate"]):
        toolbox.register("mutate", lambda individual: (space.repair(*mutate(individual)),))
    else:
        toolbox.register("mutate", HillClimbing(space, score, rng) if score else mutate)
    toolbox.register("survive", best_of_each_island)
    return toolbox
