"""A binary tree of conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Condition, conjunction_text, merged, quoted
from suffrage.model.outcomes import Outcome, shares_of
from suffrage.model.rule_list import RuleList

Node = Condition | None
Path = tuple[tuple[Condition, bool], ...]


def leaf_of_rows(nodes: Sequence[Node], matrix: Array, rows: Array | None = None) -> Array:
    """The leaf that each row ends in, counted from the left."""
    rows = np.arange(len(matrix)) if rows is None else rows
    fired, waiting, leaf = np.zeros(len(rows), dtype=int), [np.arange(len(rows))], 0
    for node in nodes:
        here = waiting.pop()
        if node is None:
            fired[here], leaf = leaf, leaf + 1
        else:
            holds = node.holds(matrix[rows[here], node.column])
            waiting += [here[~holds], here[holds]]
    return fired


@dataclass(frozen=True)
class Tree:
    """`nodes` in prefix order: a condition, the subtree where it holds, then the rest. None is a leaf."""

    nodes: tuple[Node, ...]
    outcomes: tuple[Outcome, ...]

    @property
    def n_rules(self) -> int:
        return len(self.outcomes)

    @property
    def n_conditions(self) -> int:
        return len(self.outcomes) - 1

    def fire(self, matrix: Array) -> Array:
        return leaf_of_rows(self.nodes, matrix)

    def shares(self, matrix: Array) -> Array:
        return shares_of(self.outcomes, self.fire(matrix))

    def walk(self) -> Iterator[tuple[Node, Path]]:
        """Each node, with the conditions above it and whether they held."""
        waiting: list[Path] = [()]
        for node in self.nodes:
            path = waiting.pop()
            yield node, path
            if node is not None:
                waiting += [(*path, (node, False)), (*path, (node, True))]

    def as_rule_list(self) -> RuleList:
        """The same decisions. In prefix order, earlier rules stand in for the conditions that failed."""
        paths = [path for node, path in self.walk() if node is None][:-1]
        return RuleList(tuple(merged(c for c, held in path if held) for path in paths), self.outcomes)

    def rule_texts(self, columns: Sequence[Column], classes: Sequence[object]) -> list[str]:
        paths = (path for node, path in self.walk() if node is None)
        texts = []
        for path, outcome in zip(paths, self.outcomes, strict=True):
            tests = [(conjunction_text([condition], columns), held) for condition, held in path]
            body = " AND ".join(test if held else f"NOT {test}" for test, held in tests)
            texts.append(f"{f'IF {body} THEN' if path else 'ALWAYS'} {quoted(classes[outcome.label])}")
        return texts

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        outcomes = iter(self.outcomes)
        lines: list[str] = []
        for node, path in self.walk():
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
