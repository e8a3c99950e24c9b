"""From the best individual to a Tree: idle splits removed, thresholds placed, leaves labelled."""

from collections.abc import Iterator, Sequence

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.labeller import Labeller
from suffrage.estimator.threshold_refinement import Payoffs, place_bounds
from suffrage.fitness.criterion import Criterion
from suffrage.model.conditions import Ranges
from suffrage.model.tree import Node, Tree, leaf_of_rows, without_idle_splits


def _placed(
    remaining: Iterator[Node], labeller: Labeller, payoffs: Payoffs, rows: Array, first_leaf: int = 0
) -> list[Node]:
    """The next subtree, which these rows reach, with each threshold placed for the leaves below it."""
    if (node := next(remaining)) is None:
        return [None]
    matrix = labeller.training.matrix
    values = matrix[rows, node.column]
    holds = node.holds(values)
    inside = _placed(remaining, labeller, payoffs, rows[holds], first_leaf)
    outside = _placed(remaining, labeller, payoffs, rows[~holds], first_leaf + inside.count(None))
    if isinstance(node, Ranges):
        if_inside = first_leaf + leaf_of_rows(inside, matrix, rows)
        if_outside = first_leaf + inside.count(None) + leaf_of_rows(outside, matrix, rows)
        gains = payoffs.gains(rows, if_inside, if_outside)
        node = place_bounds(node, values, gains, labeller.training.columns[node.column], payoffs.lean)
    return [node, *inside, *outside]


def finish_tree(nodes: Sequence[Node], labeller: Labeller, criterion: Criterion | None) -> Tree:
    """Without a `criterion`, a threshold only moves to the middle of the gap that it is in."""
    matrix = labeller.training.matrix

    def labelled_and_pruned(nodes: Sequence[Node]) -> tuple[Sequence[Node], list[int]]:
        decisions = labeller.decide(labeller.count(leaf_of_rows(nodes, matrix), nodes.count(None))).tolist()
        return without_idle_splits(nodes, decisions, matrix)

    nodes, decisions = labelled_and_pruned(nodes)
    # A positive row that the first pass catches gets its margin in the second.
    for _ in range(2 if labeller.misses else 1):
        payoffs = labeller.payoffs(leaf_of_rows(nodes, matrix), decisions, criterion)
        placed = _placed(iter(nodes), labeller, payoffs, np.arange(len(matrix)))
        # A leaf that patched a coarse threshold may now be left with only rows of another class.
        nodes, decisions = labelled_and_pruned(placed)
    return Tree(tuple(nodes), labeller.outcomes(leaf_of_rows(nodes, matrix), decisions))
