"""Mendoza's future work: a tree whose features, thresholds and shape all evolve."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from suffrage.estimator import ReadableClassifier, Training, make_generator
from suffrage.evolution import Population, evaluation_budget, evolve, fittest, new_toolbox, pace, stalled
from suffrage.fitness.candidates import Table, find_candidates
from suffrage.fitness.draws import new_dice
from suffrage.fitness.objective import Objective, make_objective
from suffrage.goal import Goal
from suffrage.model.tree import Tree
from suffrage.operators.crossover import swap_subtrees
from suffrage.operators.individuals import Genes
from suffrage.operators.selection import everyone
from suffrage.operators.survival import best_of_each_line
from suffrage.trees.finishing import finish_tree
from suffrage.trees.tree_search import LEAF, anneal, load, new_state

DEEPEST = 32
STEPS, STEPS_PER_NODE = 1000, 30
MOST_CUTS, MOST_CUTS_UNPRICED = 48, 256


class TreeSpace:
    """Trees as individuals: candidates' numbers in prefix order, with -1 for a leaf."""

    def __init__(self, table: Table, objective: Objective, max_depth: int, rng: np.random.Generator) -> None:
        self.table, self.objective = table, objective
        self.state = new_state(table, max_depth)
        self.evaluations = 0
        self._dice, self._best = new_dice(rng), np.empty_like(self.state.nodes)

    def trim(self, tree: Genes) -> Genes:
        """Cut off whatever lies past the greatest depth or size."""
        nodes, splits_left = iter(list(tree)), len(self.state.reach) // 2 - 1 + len(self.state.reach) % 2

        def kept(depth: int) -> Iterator[int]:
            nonlocal splits_left
            if (node := next(nodes, LEAF)) == LEAF:
                yield LEAF
            elif depth < self.state.max_depth and splits_left:
                splits_left -= 1
                yield from (node, *kept(depth + 1), *kept(depth + 1))
            else:
                unread = 2
                while unread:
                    unread += -1 if next(nodes, LEAF) == LEAF else 1
                yield LEAF

        tree[:] = list(kept(0))
        return tree

    def _put(self, tree: Sequence[int]) -> tuple[Table, Objective, Any, int]:
        self.state.nodes[: len(tree)] = tree
        return self.table, self.objective, self.state, len(tree)

    def evaluate(self, trees: Population) -> list[float]:
        """Fitness is the loss, negated."""
        self.evaluations += len(trees)
        return [-load(*self._put(tree)) for tree in trees]

    def anneal(self, tree: Genes, *, effort: float = 1.0) -> tuple[Genes]:
        """Local search, for longer on a larger tree. The result is never worse than the start."""
        steps = round(effort * pace(len(self.table.everyone)) * (STEPS + STEPS_PER_NODE * len(tree)))
        self.evaluations += steps
        tree[:] = self._best[: anneal(*self._put(tree), steps, self._best, self._dice)].tolist()
        return (tree,)


def tree_toolbox(space: TreeSpace, rng: np.random.Generator, *, effort: float = 1.0) -> Any:
    def mate(first: Genes, second: Genes) -> tuple[Genes, ...]:
        return tuple(map(space.trim, swap_subtrees(first, second, rng=rng)))

    toolbox = new_toolbox()
    toolbox.register("population", lambda n: [space.anneal(Genes([LEAF], line), effort=effort)[0] for line in range(n)])
    toolbox.register("evaluate", space.evaluate)
    toolbox.register("observe", lambda trees: {"evaluations": space.evaluations})
    toolbox.register("select", everyone, rng=rng)
    toolbox.register("mate", mate)
    toolbox.register("mutate", space.anneal, effort=effort)
    toolbox.register("survive", best_of_each_line)
    return toolbox


class EvolvedTreeClassifier(ReadableClassifier):
    """Evolve a small tree, with subtree crossover and annealing as its mutation.

    `fitness` is "accuracy", "entropy", "gini", or "blend", which is mostly accuracy with some log loss.
    "auto" is "blend", or "accuracy" if `penalty`, the price of a split, is 0. With `positive_class`, the
    tree has at least `min_recall` on the training rows and as few false alarms as it can find. The search
    stops as RuleListClassifier's does.

    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> EvolvedTreeClassifier(max_depth=2, random_state=0).fit(iris.X, iris.y).n_rules_
    3
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        penalty: float = 1.0,
        fitness: Any = "auto",
        class_weight: Any = None,
        positive_class: Any = None,
        min_recall: float = 1.0,
        effort: float = 1.0,
        population_size: int = 10,
        generations: int = 40,
        patience: int = 6,
        max_evaluations: int | None = None,
        crossover_rate: float = 0.5,
        mutation_rate: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.max_depth = max_depth
        self.penalty = penalty
        self.fitness = fitness
        self.class_weight = class_weight
        self.positive_class = positive_class
        self.min_recall = min_recall
        self.effort = effort
        self.population_size = population_size
        self.generations = generations
        self.patience = patience
        self.max_evaluations = max_evaluations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.random_state = random_state

    def _learn(self, training: Training) -> Tree:
        rng = make_generator(self.random_state)
        goal = Goal.of(training, self.class_weight, self.positive_class, self.min_recall)
        # With no price on size the user wants the closest fit, which takes finer cuts, if memory allows.
        closest = self.penalty == 0 and training.matrix.size < 2e6
        cuts = MOST_CUTS_UNPRICED if closest else MOST_CUTS
        candidates = find_candidates(training.matrix, training.columns, goal.rows, cuts)
        loss = ("blend" if self.penalty else "accuracy") if self.fitness == "auto" else self.fitness
        objective = make_objective(goal.rows.totals, goal.weights, loss, self.penalty, goal.misses)
        if not len(candidates.table.bits):
            return finish_tree([None], goal, objective)
        space = TreeSpace(candidates.table, objective, min(self.max_depth or DEEPEST, DEEPEST), rng)
        toolbox = tree_toolbox(space, rng, effort=self.effort)
        population, self.logbook_ = evolve(
            toolbox,
            toolbox.population(self.population_size),
            generations=self.generations,
            crossover_rate=self.crossover_rate,
            mutation_rate=self.mutation_rate,
            rng=rng,
            stop=stalled(self.patience, self.max_evaluations or self.effort * evaluation_budget(goal.rows.n_words)),
        )
        nodes = [None if node == LEAF else candidates.condition(node) for node in fittest(population)]
        return finish_tree(nodes, goal, objective)
