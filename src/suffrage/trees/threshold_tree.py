"""Mendoza's hybrid: a genetic algorithm finds the thresholds of a tree whose shape is fixed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.errors import UserError, unknown
from suffrage.estimator import ReadableClassifier, Training, make_generator
from suffrage.evolution import Population, evolve, fittest, new_toolbox
from suffrage.fitness.compiled import kernel
from suffrage.fitness.entropy import best_cut
from suffrage.fitness.intervals import category_ranks, ranked, sorted_known
from suffrage.fitness.leaf_scores import LEAF_SCORES
from suffrage.fitness.objective import make_objective
from suffrage.goal import Goal
from suffrage.model.conditions import OneOf, at_most
from suffrage.model.tree import Node, Tree
from suffrage.operators.crossover import one_point
from suffrage.operators.individuals import Genes
from suffrage.operators.mutation import redraw_threshold
from suffrage.operators.selection import roulette
from suffrage.operators.survival import elitism
from suffrage.trees.finishing import finish_tree

MOST_LEVELS = 10


@kernel
def count_leaves(thresholds: Array, values: Array, y: Array, counts: Array) -> None:
    """Fill the zeroed `counts` with the rows by individual, leaf and class. Node n has children 2n+1 and 2n+2."""
    for tree in range(len(thresholds)):
        for row in range(len(values)):
            node = 0
            for level in range(values.shape[1]):
                node = 2 * node + 2 - (values[row, level] <= thresholds[tree, node])
            counts[tree, node - thresholds.shape[1], y[row]] += 1


@dataclass(frozen=True)
class ThresholdSpace:
    """A complete tree that tests `columns[level]` on each level. Categories are tested by their `ranks`."""

    goal: Goal
    columns: tuple[int, ...]
    ranks: dict[int, Array]
    values: Array

    @classmethod
    def of(cls, goal: Goal, names: Sequence[str] | None = None, depth: int = 3) -> "ThresholdSpace":
        training, y = goal.training, goal.rows.y
        target = y == (1 if goal.misses >= 0 else goal.rows.totals.argmax())
        ranks = {
            index: category_ranks(training.matrix[:, index], target, np.ones(len(y)), len(column.values))
            for index, column in enumerate(training.columns)
            if column.values
        }

        def ordered(index: int) -> Array:
            return ranked(training.matrix[:, index], ranks[index]) if index in ranks else training.matrix[:, index]

        def merit(index: int) -> tuple[bool, float]:
            values, labels = sorted_known(ordered(index), y)
            cut, saving = best_cut(values, labels, np.ones(len(values)), len(goal.weights), 1)
            return bool(cut) and index not in ranks, saving

        known = [column.name for column in training.columns]
        columns = list(range(len(known))) if names is None else [known.index(name) for name in names]
        if names is None and len(columns) > depth:
            columns = sorted(columns, key=merit, reverse=True)[:depth]
        return cls(goal, tuple(columns), ranks, np.ascontiguousarray(np.column_stack([ordered(i) for i in columns])))

    @property
    def length(self) -> int:
        return int(2 ** len(self.columns) - 1)

    def draw(self, node: int, rng: np.random.Generator) -> float:
        """A threshold for a node: the value of a random training row, so that it follows the data's spread."""
        return float(np.nan_to_num(self.values[rng.integers(len(self.values)), (node + 1).bit_length() - 1]))

    def count(self, trees: Population) -> Array:
        counts = np.zeros((len(trees), self.length + 1, len(self.goal.weights)), dtype=np.int64)
        count_leaves(np.array(trees, dtype=float), self.values, self.goal.rows.y, counts)
        return counts

    def decode(self, thresholds: Sequence[float], node: int = 0) -> Iterator[Node]:
        if node >= self.length:
            yield None
            return
        column = self.columns[(node + 1).bit_length() - 1]
        if column in self.ranks:
            yield OneOf(column, tuple(np.flatnonzero(self.ranks[column] <= thresholds[node]).tolist()))
        else:
            yield at_most(column, thresholds[node])
        for child in (2 * node + 1, 2 * node + 2):
            yield from self.decode(thresholds, child)


def threshold_toolbox(
    space: ThresholdSpace, rng: np.random.Generator, *, score: Callable[[Array, Array], float]
) -> Any:
    """`score(counts, decisions)` is a tree's fitness, from its rows by leaf and class and each leaf's decision."""
    toolbox = new_toolbox()
    toolbox.register("individual", lambda: Genes(space.draw(node, rng) for node in range(space.length)))
    toolbox.register("population", lambda n: [toolbox.individual() for _ in range(n)])
    toolbox.register("evaluate", lambda trees: [score(c, space.goal.decide(c)) for c in space.count(trees)])
    toolbox.register("select", roulette, rng=rng)
    toolbox.register("mate", one_point, rng=rng)
    toolbox.register("mutate", redraw_threshold, space=space, rng=rng)
    toolbox.register("survive", elitism, rng=rng)
    return toolbox


class ThresholdTreeClassifier(ReadableClassifier):
    """Evolve the thresholds of a complete tree with one feature a level (Mendoza 2000).

    `features` names the levels' columns. By default they are all the columns, or the `max_depth` most
    informative. `fitness` is "accuracy", "false-alarms", or the paper's "branch-purity"; "auto" is the
    first, or the second if there is a `positive_class`. The search stops at `target_fitness`, if given.

    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> model = ThresholdTreeClassifier(positive_class="Iris-virginica", random_state=0).fit(iris.X, iris.y)
    >>> set(model.predict(iris.X[iris.y == "Iris-virginica"]))
    {'Iris-virginica'}
    """

    def __init__(
        self,
        *,
        features: Sequence[str] | None = None,
        max_depth: int | None = 3,
        fitness: Any = "auto",
        target_fitness: float | None = None,
        positive_class: Any = None,
        min_recall: float = 1.0,
        population_size: int = 100,
        generations: int = 50,
        crossover_rate: float = 0.8,
        mutation_rate: float = 0.15,
        random_state: Any = None,
    ) -> None:
        self.features = features
        self.max_depth = max_depth
        self.fitness = fitness
        self.target_fitness = target_fitness
        self.positive_class = positive_class
        self.min_recall = min_recall
        self.population_size = population_size
        self.generations = generations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.random_state = random_state

    def _names(self) -> list[str] | None:
        if isinstance(self.features, str):
            return [name.strip() for name in self.features.split(",")]
        return None if self.features is None else [str(name) for name in self.features]

    def check_against(self, columns: list[str], classes: Array) -> None:
        super().check_against(columns, classes)
        names = self._names()
        if not 0 < (self.max_depth or 0 if names is None else len(names)) <= MOST_LEVELS:
            raise UserError(f"threshold-tree has 1 to {MOST_LEVELS} levels; set max_depth or features to that many")
        if self.fitness == "false-alarms" and self.positive_class is None:
            raise UserError("the fitness false-alarms needs a positive_class")
        for name in names or ():
            if name not in columns:
                raise unknown("column", name, columns)

    def _learn(self, training: Training) -> Tree:
        rng = make_generator(self.random_state)
        goal = Goal.of(training, None, self.positive_class, self.min_recall)
        space = ThresholdSpace.of(goal, self._names(), self.max_depth or MOST_LEVELS)
        default = "accuracy" if self.positive_class is None else "false-alarms"
        toolbox = threshold_toolbox(space, rng, score=LEAF_SCORES[default if self.fitness == "auto" else self.fitness])
        target = np.inf if self.target_fitness is None else self.target_fitness
        population, self.logbook_ = evolve(
            toolbox,
            toolbox.population(self.population_size),
            generations=self.generations,
            crossover_rate=self.crossover_rate,
            mutation_rate=self.mutation_rate,
            rng=rng,
            stop=lambda logbook: logbook[-1]["best_fitness"] >= target,
        )
        # The paper's tree is the GA's alone. Only a positive class calls for moving thresholds, for a margin.
        margins = make_objective(goal.rows.totals, goal.weights, "accuracy", 0, goal.misses)
        return finish_tree(list(space.decode(fittest(population))), goal, margins if goal.misses >= 0 else None)
