"""A starting tree for columns that matter only together. It splits on all of them before it asks what was gained."""

from collections.abc import Iterator

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import Rows
from suffrage.fitness.entropy import total_entropy
from suffrage.fitness.joint_columns import NOTHING

LEAF = -1
FEWEST_ROWS, MOST_SPLITS, MARGIN = 4, 1000, 2.0  # the margin is in nats, beyond a split's cost


def joint_tree(
    columns: tuple[int, ...], halves: Array, cost: Array, owners: Array, rows: Rows, repeats: float
) -> list[int]:
    """Grow a tree, and prune it from the leaves up. It is a list of candidates in prefix order, with -1 for a leaf.

    Every second candidate is given, as its rows in `halves`, its `cost` and its column in `owners`.
    """
    splits_left, margin, fewest = MOST_SPLITS, MARGIN, FEWEST_ROWS
    # In an exactly balanced design even a single row is no accident, so the learner's own loss is left to prune.
    if np.ptp(rows.count(halves) / np.maximum(rows.totals, 1), axis=1).max(initial=0) < NOTHING:
        cost, margin, fewest = np.full_like(cost, NOTHING), NOTHING, 2

    def best_split(reach: Array, counts: Array, path: list[int]) -> int:
        """Take a split that clearly pays, or else the most even one among the joint columns."""
        unused = [column for column in columns if column not in path]
        allowed = np.flatnonzero(np.isin(owners, unused)) if unused else np.arange(len(halves))
        inside = repeats * rows.count(halves[allowed] & reach)
        gains = total_entropy(counts) - total_entropy(inside) - total_entropy(counts - inside) - cost[allowed]
        smaller_side = np.minimum(inside.sum(axis=1), (counts - inside).sum(axis=1)) * np.isin(owners[allowed], columns)
        if gains.max(initial=0) > margin:
            return int(allowed[gains.argmax()])
        if smaller_side.any() and len(path) < 2 * len(columns):
            return int(allowed[smaller_side.argmax()])
        return best_split(reach, counts, path + unused) if unused else LEAF

    def grown(reach: Array, path: list[int]) -> tuple[list[int], float]:
        nonlocal splits_left
        counts = repeats * rows.count(reach[None])[0]
        loss = float(total_entropy(counts))
        may_split = loss > margin and counts.sum() >= fewest and splits_left and len(path) < 2 * len(columns) + 2
        if not may_split or (split := best_split(reach, counts, path)) == LEAF:
            return [LEAF], loss
        splits_left -= 1
        sides = (grown(reach & bits, [*path, owners[split]]) for bits in (halves[split], ~halves[split]))
        (first, first_loss), (second, second_loss) = sides
        split_loss = cost[split] + first_loss + second_loss
        return ([2 * split, *first, *second], split_loss) if split_loss < loss else ([LEAF], loss)

    return grown(rows.everyone, [])[0]


def paths_of(tree: list[int]) -> list[tuple[int, ...]]:
    """List the candidates that hold on the way to each leaf."""
    nodes = iter(tree)

    def below(path: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if (node := next(nodes)) == LEAF:
            yield path
        else:
            yield from below((*path, node))
            yield from below((*path, node ^ 1))

    return list(below(()))
