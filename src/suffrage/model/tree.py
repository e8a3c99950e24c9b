"""A binary tree of conditions."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Condition, Not, conjunction_text, head_text, merged, on_gaps, quoted
from suffrage.model.expression import Program
from suffrage.model.outcomes import HasOutcomes, Outcome
from suffrage.model.rule_list import RuleList
from suffrage.model.rule_record import RuleRecord, crisp_records

Node = Condition | None
Route = tuple[tuple[Condition, bool], ...]


def leaf_of_rows(nodes: Sequence[Node], matrix: Array, rows: Array | None = None) -> Array:
    """The leaf that each row ends in, counted from the left."""
    rows = np.arange(len(matrix)) if rows is None else rows
    fired, waiting, leaf = np.zeros(len(rows), dtype=int), [np.arange(len(rows))], 0
    for node in nodes:
        here = waiting.pop()
        if node is None:
            fired[here], leaf = leaf, leaf + 1
        elif not len(here):
            waiting += [here, here]
        else:
            holds = node.holds(matrix[:, node.column][rows[here]])
            waiting += [here[~holds], here[holds]]
    return fired


def without_idle_splits(nodes: Sequence[Node], decisions: Sequence[int], matrix: Array) -> tuple[list[Node], list[int]]:
    """Without the splits that have an empty side, or that lead only to one decision."""
    remaining, undecided = iter(nodes), iter(decisions)

    def rebuild(rows: Array) -> tuple[list[Node], list[int]]:
        if (node := next(remaining)) is None:
            return [None], [next(undecided)]
        holds = node.holds(matrix[rows, node.column])
        inside, outside = rebuild(rows[holds]), rebuild(rows[~holds])
        if holds.all() or not holds.any():
            return inside if holds.any() else outside
        if len(set(inside[1] + outside[1])) == 1:
            return inside
        return [node, *inside[0], *outside[0]], inside[1] + outside[1]

    return rebuild(np.arange(len(matrix)))


def walk(nodes: Sequence[Node]) -> Iterator[tuple[Node, Route]]:
    """Each node, with the conditions above it and whether they held."""
    waiting: list[Route] = [()]
    for node in nodes:
        path = waiting.pop()
        yield node, path
        if node is not None:
            waiting += [(*path, (node, False)), (*path, (node, True))]


def paths_to_leaves(nodes: Sequence[Node]) -> list[list[Condition | Not]]:
    """List the conditions on the way to each leaf."""
    return [[test if held else Not(test) for test, held in path] for node, path in walk(nodes) if node is None]


def path_texts(nodes: Sequence[Node], columns: Sequence[Column]) -> list[str]:
    return [f"IF {conjunction_text(path, columns)}" for path in paths_to_leaves(nodes)]


@dataclass(frozen=True)
class Tree(HasOutcomes):
    """`nodes` in prefix order: a condition, the subtree where it holds, then the rest. None is a leaf."""

    nodes: tuple[Node, ...]
    outcomes: tuple[Outcome, ...]

    def __post_init__(self) -> None:
        if len(self.nodes) != 2 * len(self.outcomes) - 1:
            raise ValueError("a tree needs an outcome for each leaf")

    @property
    def n_conditions(self) -> int:
        return len(self.outcomes) - 1

    def fire(self, matrix: Array) -> Array:
        return leaf_of_rows(self.nodes, matrix)

    def with_conditions(self, change: Callable[[int, Condition], Condition]) -> "Tree":
        return replace(self, nodes=tuple(node and change(at, node) for at, node in enumerate(self.nodes)))

    def leanings(self, alarms: Array, sides: Array) -> list[int]:
        """For each node, 1 if the alarm is likelier where its condition holds, and -1 if where it fails."""
        rows = sides.sum(axis=1) + 1
        leaves, leanings = iter(np.column_stack([alarms * rows, rows])[::-1]), []
        below: list[Array] = []  # for each subtree, its rows that raise the alarm and all its rows
        for node in reversed(self.nodes):
            inside, outside = (below.pop(), below.pop()) if node else (next(leaves), np.zeros(2))
            leanings.append(int(np.sign(inside[0] * outside[1] - outside[0] * inside[1])))
            below.append(inside + outside)
        return leanings[::-1]

    def simplified(self, alarms: Array, matrix: Array) -> tuple["Tree", Array]:
        """Drop the splits that change no alarm on these rows. The caller counts the outcomes again."""
        nodes, kept = without_idle_splits(self.nodes, alarms.tolist(), matrix)
        return Tree(tuple(nodes), self.outcomes[: len(kept)]), np.array(kept)

    def records(self, columns: Sequence[Column], classes: Sequence[object]) -> list[RuleRecord]:
        paths, labels = paths_to_leaves(self.nodes), (quoted(classes[outcome.label]) for outcome in self.outcomes)
        texts = [f"{head_text(path, columns)} {label}" for path, label in zip(paths, labels, strict=True)]
        return crisp_records(texts, paths, self.outcomes)

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        outcomes = iter(self.outcomes)
        lines: list[str] = []
        for node, path in walk(self.nodes):
            # An ELSE continues its IF at the same margin, so only the conditions that held indent.
            margin = "    " * sum(held for _, held in path)
            otherwise = "ELSE " if path and not path[-1][1] else ""
            if node is not None:
                lines.append(f"{margin}{otherwise}IF {node.text(columns[node.column])} THEN")
            elif path and not otherwise:
                lines[-1] += f" {next(outcomes).text(classes)}"
            else:
                lines.append(f"{margin}{otherwise or 'ALWAYS '}{next(outcomes).text(classes)}")
        return "\n".join(lines)

    def columns_used(self) -> set[int]:
        return {node.column for node in self.nodes if node}

    def for_worst_case(self, columns: Collection[int], positive: Collection[int]) -> RuleList:
        """A gap in these columns goes down both branches, and raises the alarm if any leaf that it reaches does."""
        leaves = list(zip((path for node, path in walk(self.nodes) if node is None), self.outcomes, strict=True))
        rules: list[Any] = []
        outcomes = [outcome for _, outcome in leaves if outcome.label in positive]
        for path in (path for path, outcome in leaves if outcome.label in positive):
            tests = ((on_gaps(test, columns, held), held) for test, held in path)
            rules.append(tuple(test if held else Not(test) for test, held in tests))
        for path, outcome in leaves:
            if outcome.label not in positive:
                rules.append(merged(test for test, held in path if held))
                outcomes.append(outcome)
        return RuleList(tuple(rules[:-1]), tuple(outcomes))

    def worst_case_order(self, positive: Collection[int]) -> list[int]:
        """Return the leaf that each rule of `for_worst_case` stands for. Those of the alarm come first."""
        return sorted(range(self.n_rules), key=lambda leaf: self.outcomes[leaf].label not in positive)

    def lower(self, columns: Sequence[Column], classes: Sequence[object]) -> Program:
        """Lower it as a list, since databases limit nesting. Earlier rules stand in for the conditions that failed."""
        paths = [path for node, path in walk(self.nodes) if node is None][:-1]
        rules = tuple(merged(test for test, held in path if held) for path in paths)
        return RuleList(rules, self.outcomes).lower(columns, classes)
