"""Whole trees as individuals, and the compiled operators on them."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from suffrage.budget import Budget
from suffrage.data.columns import Array
from suffrage.estimator.budgets import step_share
from suffrage.estimator.memetic import rule_writer
from suffrage.fitness.candidates import Candidates, CandidateTable, nudged
from suffrage.fitness.criterion import Criterion
from suffrage.fitness.draws import new_rng_state
from suffrage.fitness.joint_trees import LEAF, paths_of
from suffrage.model.tree import Node
from suffrage.operators.crossover import subtree_at
from suffrage.operators.individuals import WholeModel
from suffrage.trees.evolved_tree.search import anneal, load, new_state
from suffrage.trees.evolved_tree.tuning import TREE


class TreeSpace:
    """Trees as individuals: candidates' numbers in prefix order, with -1 for a leaf."""

    def __init__(
        self,
        candidates: Candidates,
        criterion: Criterion,
        max_depth: int,
        rng: np.random.Generator,
        effort: float = 1.0,
        budget: Budget | None = None,
    ) -> None:
        self.candidates, self.table, self.criterion = candidates, candidates.table, criterion
        self.state = new_state(self.table, max_depth)
        self.budget, self.effort = budget or Budget(), effort
        self._rng_state, self._best = new_rng_state(rng), np.empty_like(self.state.nodes)
        self._joint_trees = candidates.joint_trees
        self._lines = rule_writer(candidates)
        self.empty_loss = load(*self._put([LEAF]))

    def draw(self, number: int, rng: np.random.Generator) -> WholeModel:
        """Anneal a leaf. The first trees start from any columns that matter only together."""
        start = self._joint_trees[number] if number < len(self._joint_trees) else [LEAF]
        return self.anneal(self.repair(WholeModel(start)))[0]

    def fault(self, tree: Any) -> str:
        sound = all(isinstance(node, Integral) and node in range(LEAF, len(self.table.bits)) for node in tree)
        return "" if sound else f"is not a list of whole numbers from -1 to {len(self.table.bits) - 1}"

    def count(self, tree: WholeModel) -> Array:
        """Rows by leaf and class."""
        self.loss(tree)
        return np.asarray(self.state.counts[: len(tree)][np.array(tree) == LEAF])

    def repair(self, tree: WholeModel) -> WholeModel:
        """Cut off whatever lies past the greatest depth or size."""
        nodes, splits_left = iter(list(tree)), (len(self.state.reach) - 1) // 2
        max_depth = self.state.max_depth  # `kept` refers to itself, so it would keep `self` in memory too

        def kept(depth: int) -> Iterator[int]:
            nonlocal splits_left
            if (node := next(nodes, LEAF)) == LEAF:
                yield LEAF
            elif depth < max_depth and splits_left:
                splits_left -= 1
                yield from (node, *kept(depth + 1), *kept(depth + 1))
            else:
                unread = 2
                while unread:
                    unread += -1 if next(nodes, LEAF) == LEAF else 1
                yield LEAF

        tree[:] = list(kept(0))
        return tree

    def _put(self, tree: Sequence[int]) -> tuple[CandidateTable, Criterion, Any, int]:
        self.state.nodes[: len(tree)] = tree
        return self.table, self.criterion, self.state, len(tree)

    def loss(self, tree: Sequence[int]) -> float:
        self.budget.spend()
        return load(*self._put(tree))

    def right(self, trees: Sequence[Sequence[int]]) -> Array:
        """For each individual and each training row, whether it predicts that row's class."""
        leaves = (np.array(list(self._leaves(iter(tree), self.table.everyone))) for tree in trees)
        return np.array(list(map(self.candidates.rows.right, leaves)))

    def _leaves(self, nodes: Iterator[int], reach: Array) -> Iterator[Array]:
        if (node := next(nodes)) == LEAF:
            yield reach
        else:
            yield from self._leaves(nodes, reach & self.table.bits[node])
            yield from self._leaves(nodes, reach & ~self.table.bits[node])

    @property
    def labels(self) -> Array:
        """Each training row's class, as a position, in the order of the columns of `right`."""
        return self.candidates.rows.y

    def individual(self, nodes: Iterable[int]) -> WholeModel:
        return WholeModel(nodes)

    def size(self, tree: Sequence[int]) -> int:
        return len(tree) // 2

    def decode(self, tree: Sequence[int]) -> list[Node]:
        return [None if node == LEAF else self.candidates.condition(node) for node in tree]

    def text(self, tree: Sequence[int]) -> str:
        """A line for each leaf. Each predicts the commonest class among the rows that reach it."""
        return self._lines(paths_of(list(tree)))

    def edit(self, tree: WholeModel, rng: np.random.Generator) -> WholeModel:
        """Split a leaf, or else nudge, replace or collapse a split."""
        at, new = int(rng.integers(len(tree))), int(rng.choice(self.table.draws))
        if tree[at] == LEAF:
            tree[at : at + 1] = [new, LEAF, LEAF]
        elif (move := rng.integers(3)) == 0:
            tree[subtree_at(tree, at)] = [LEAF]
        else:
            tree[at] = new if move == 1 else nudged(self.table, tree[at], self._rng_state)
        return self.repair(tree)

    def anneal(self, tree: WholeModel) -> tuple[WholeModel]:
        """Simulated annealing, with more steps for a larger tree. The result is never worse than the start."""
        steps = round(
            self.effort * step_share(len(self.table.everyone)) * (TREE.steps + TREE.steps_per_node * len(tree))
        )
        if not (steps := self.budget.allowance(steps)):
            return (tree,)
        self.budget.spend(steps)
        tree[:] = self._best[: anneal(*self._put(tree), steps, self._best, self._rng_state)].tolist()
        return (tree,)
