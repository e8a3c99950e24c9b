"""The memetic algorithm that `rule-list` and `evolved-tree` share: crossover, and local search as mutation."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np

from suffrage.budget import Budget
from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.estimator.labeller import Labeller
from suffrage.fitness.candidates import Candidates
from suffrage.fitness.leaf_scores import against_the_rest
from suffrage.fitness.tuning import SHARED
from suffrage.operators.individuals import Population, WholeModel, clone, fittest
from suffrage.operators.slots import Slots, is_custom

Score = Callable[[WholeModel], float]


class ModelSpace(Protocol):
    """Individuals that are whole models. Each model scored is charged to the `budget`, in the local search too."""

    budget: Budget
    effort: float
    empty_loss: float  # of the model with no condition

    def individual(self, genes: Iterable[Any]) -> WholeModel: ...

    def draw(self, number: int, rng: np.random.Generator) -> WholeModel:
        """Make the first population's individual of this number."""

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


def rule_writer(candidates: Candidates) -> Callable[[Iterable[Iterable[int]]], str]:
    """Make a function that writes a line for each rule. It words each condition once, since rules share most."""
    worded = cache(lambda candidate: candidates.text([candidate]))
    return lambda rules: "\n".join("IF " + " AND ".join(map(worded, rule)) for rule in rules)


def drawn(n: int, *, space: ModelSpace, rng: np.random.Generator) -> Population:
    """Start from the space's own good guesses."""
    return [space.draw(number, rng) for number in range(n)]


def empty(n: int, *, space: ModelSpace) -> Population:
    """Start from models with no condition."""
    return [space.individual([]) for _ in range(n)]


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
        budget = self.space.budget
        if not budget.allowance(1):
            return (individual,)
        best = self._merit(individual)
        for step in range(1 + round(SHARED.climbing_steps * self.space.effort)):
            trial = self.space.edit(clone(individual), self.rng) if step else self.space.anneal(clone(individual))[0]
            if budget.left > 1 and (merit := self._merit(trial)) >= best:
                individual[:], best = trial, merit
            if budget.is_spent():
                break
        return (individual,)

    def _merit(self, individual: WholeModel) -> tuple[float, int]:
        return self.score(individual), -self.space.size(individual)


def score_by_counts(fitness: Callable[..., float], space: ModelSpace, labeller: Labeller) -> Score:
    """A whole model's score, from a function of TP, FP, FN and TN."""
    score = against_the_rest(fitness, positive_only=labeller.has_positive)
    return lambda individual: score(counts := space.count(individual), labeller.decide(counts), individual)


def memetic_toolbox(
    space: ModelSpace, rng: np.random.Generator, slots: Slots, choices: Mapping[str, Any], labeller: Labeller | None
) -> Any:
    """Make the toolbox. A fitness of TP, FP, FN and TN needs the `labeller`, and is kept as `toolbox.score`.

    Without one, fitness is how many times lower the loss is than with no condition, and so is positive.
    """
    if callable(by_counts := slots.find("fitness", choices["fitness"])):
        choices = {**choices, "fitness": by_counts}  # A named score is called as a user's is.
    toolbox = slots.toolbox(choices, space, rng)
    score = toolbox.score = None
    if callable(by_counts):
        if labeller is None:
            raise UserError("a fitness of TP, FP, FN and TN needs the labeller; pass Labeller.of(training)")
        score = toolbox.score = score_by_counts(toolbox.fitness, space, labeller)
    init, mate, mutate, survive = toolbox.population, toolbox.mate, toolbox.mutate, toolbox.survive

    def fitness(individual: WholeModel) -> float:
        return score(individual) if score else (1 + space.empty_loss) / (1 + space.loss(individual))

    def observe(population: Population) -> dict[str, float]:
        return {} if score else {"loss": (1 + space.empty_loss) / fittest(population).fitness.values[0] - 1}

    def first_population(n: int) -> Population:
        # The reserve scores one generation. It is at most a tenth, since the search may end without spending it.
        space.budget.reserve = int(max(1, min(n, space.budget.left / 10)))
        return list(init(n) if slots.find("init", choices["init"]) is drawn else map(space.repair, init(n)))

    def survive_with_repairs(parents: Population, children: Population) -> Population:
        return [one if one.fitness.valid else space.repair(one) for one in survive(parents, children)]

    toolbox.register("evaluate", map, fitness)
    toolbox.register("observe", observe)
    toolbox.register("mate", lambda first, second: tuple(map(space.repair, mate(first, second))))
    toolbox.register("survive", survive_with_repairs)
    toolbox.register("population", first_population)
    toolbox.spends_budget = True
    if is_custom(choices["mutate"]):
        toolbox.register("mutate", lambda individual: (space.repair(*mutate(individual)),))
    elif score:
        toolbox.register("mutate", HillClimbing(space, score, rng))
    return toolbox
