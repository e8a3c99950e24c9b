"""Whole trees as individuals, and the compiled operators on them."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.evolution import Population, pace
from suffrage.fitness.candidates import Table
from suffrage.fitness.draws import new_dice
from suffrage.fitness.objective import Objective
from suffrage.operators.individuals import Genes
from suffrage.trees.evolved_tree.search import LEAF, anneal, load, new_state

STEPS, STEPS_PER_NODE = 1000, 30


class TreeSpace:
    """Trees as individuals: candidates' numbers in prefix order, with -1 for a leaf."""

    def __init__(
        self, table: Table, objective: Objective, max_depth: int, rng: np.random.Generator, effort: float = 1.0
    ) -> None:
        self.table, self.objective = table, objective
        self.state = new_state(table, max_depth)
        self.evaluations, self.effort = 0, effort
        self._dice, self._best = new_dice(rng), np.empty_like(self.state.nodes)

    def draw(self, line: int, rng: np.random.Generator) -> Genes:
        return self.anneal(Genes([LEAF], line))[0]

    def fault(self, tree: Any) -> str:
        sound = all(isinstance(node, Integral) and node in range(LEAF, len(self.table.bits)) for node in tree)
        return "" if sound else f"is not a list of whole numbers from -1 to {len(self.table.bits) - 1}"

    def count(self, tree: Genes) -> Array:
        """Rows by leaf and class."""
        self.evaluate([tree])
        return np.asarray(self.state.counts[: len(tree)][np.array(tree) == LEAF])

    def repair(self, tree: Genes) -> Genes:
        """Cut off whatever lies past the greatest depth or size."""
        nodes, splits_left = iter(list(tree)), (len(self.state.reach) - 1) // 2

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

    def anneal(self, tree: Genes) -> tuple[Genes]:
        """Local search, for longer on a larger tree. The result is never worse than the start."""
        steps = round(self.effort * pace(len(self.table.everyone)) * (STEPS + STEPS_PER_NODE * len(tree)))
        self.evaluations += steps
        tree[:] = self._best[: anneal(*self._put(tree), steps, self._best, self._dice)].tolist()
        return (tree,)
