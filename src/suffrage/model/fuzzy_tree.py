"""A tree in which a row goes down several branches at once, each by a share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import OneOf, Position, quoted
from suffrage.model.thresholds import threshold_text


@dataclass(frozen=True)
class FuzzySplit:
    """A node with a child for each fuzzy set, or for each group of categories.

    Set i has its peak at peaks[i] and falls to zero at the peaks beside it, so memberships sum to 1.
    Two equal peaks make a crisp cut. A missing or unseen value goes down each branch by `priors`.
    The sets that are `left_out` had no training rows here. They have no branch, and the others share their part.
    """

    column: Position
    peaks: tuple[float, ...] = ()
    groups: tuple[tuple[Position, ...], ...] = ()
    words: tuple[str, ...] = ()
    priors: tuple[float, ...] = ()
    left_out: tuple[Position, ...] = ()

    @property
    def kept(self) -> list[int]:
        """The set or group of each branch."""
        return [at for at in range(len(self.peaks or self.groups)) if at not in self.left_out]

    @property
    def n_branches(self) -> int:
        return len(self.kept)

    def known_memberships(self, values: Array) -> Array:
        """Rows by branches, with zeros in a row whose value says nothing."""
        degrees = self._in_each_set(values)
        if not self.left_out:
            return degrees
        degrees = degrees[:, self.kept]
        totals = degrees.sum(axis=1, keepdims=True)
        return np.asarray(degrees / np.where(totals > 0, totals, 1))

    def _in_each_set(self, values: Array) -> Array:
        if self.groups:
            return np.column_stack([np.isin(values, group) for group in self.groups]).astype(float)
        if self.peaks[0] == self.peaks[-1]:
            return np.column_stack([values <= self.peaks[0], values > self.peaks[0]]).astype(float)
        # Halved, against overflow.
        halves, peaks = values / 2, np.divide(self.peaks, 2)
        sets = np.array([np.interp(halves, peaks, height) for height in np.eye(len(peaks))])
        return np.ascontiguousarray(np.where(np.isnan(sets), 0, sets).T)

    def memberships(self, values: Array) -> Array:
        degrees = self.known_memberships(values)
        degrees[degrees.sum(axis=1) == 0] = self.priors
        return degrees

    def is_equality(self, column: Column) -> bool:
        """Whether it only tells 0 from 1."""
        return column.binary and self.peaks == (0, 1) and not self.words

    def branch_text(self, branch: int, column: Column) -> str:
        name, branch = quoted(column.name), self.kept[branch]
        if self.is_equality(column):
            return f"{name} = {branch}"
        if self.groups:
            return OneOf(self.column, self.groups[branch]).text(column)
        peaks = [threshold_text(peak, column) for peak in self.peaks]
        if self.words:
            return f"{name} is {self.words[branch]}"
        fading = f" (fading out at {peaks[1 - branch]})" if peaks[0] != peaks[1] else ""
        return f"{name} {'>' if branch else '<='} {peaks[branch]}{fading}"


@dataclass(frozen=True)
class FuzzyLeaf:
    """The total membership of each class's training rows."""

    weights: tuple[float, ...]

    def rule(self, tests: Sequence[str], classes: Sequence[object]) -> str:
        head = f"IF {' AND '.join(tests)} THEN" if tests else "ALWAYS"
        return f"{head} {quoted(classes[int(np.argmax(self.weights))])}"


FuzzyNode = FuzzySplit | FuzzyLeaf


@dataclass(frozen=True)
class FuzzyTree:
    """`nodes` in prefix order. The prediction is the sum of the leaves' class shares, by membership."""

    nodes: tuple[FuzzyNode, ...]

    @property
    def n_rules(self) -> int:
        return sum(isinstance(node, FuzzyLeaf) for node in self.nodes)

    @property
    def n_conditions(self) -> int:
        return len(self.nodes) - self.n_rules

    def _leaves(self, matrix: Array) -> Iterator[tuple[FuzzyLeaf, Array, Array]]:
        waiting = [(np.arange(len(matrix)), np.ones(len(matrix)))]
        for node in self.nodes:
            rows, weights = waiting.pop()
            if isinstance(node, FuzzyLeaf):
                yield node, rows, weights
            elif not len(rows):
                waiting += [(rows, weights)] * node.n_branches
            else:
                for branch in (node.memberships(matrix[:, node.column][rows]).T * weights)[::-1]:
                    (reached,) = (branch > 0).nonzero()
                    waiting.append((rows[reached], branch[reached]))

    def _shares(self, leaves: list[tuple[FuzzyLeaf, Array, Array]], n_rows: int) -> Array:
        total = np.zeros((len(leaves[0][0].weights), n_rows))
        for leaf, rows, weights in leaves:
            if len(rows):
                for of_class, weight in zip(total, leaf.weights, strict=True):
                    of_class[rows] += weights * weight / sum(leaf.weights)
        return np.ascontiguousarray(total.T)

    def shares(self, matrix: Array) -> Array:
        return self._shares(list(self._leaves(matrix)), len(matrix))

    def supported_by(self, matrix: Array, y: Array) -> "FuzzyTree":
        """The same predictions, with each leaf as heavy as these rows make it."""
        leaves = (
            FuzzyLeaf(tuple(weight * max(float(reached.sum()), 1e-3) / sum(leaf.weights) for weight in leaf.weights))
            for leaf, _, reached in self._leaves(matrix)
        )
        return FuzzyTree(tuple(next(leaves) if isinstance(node, FuzzyLeaf) else node for node in self.nodes))

    def fire(self, matrix: Array) -> Array:
        """The leaf that gives each row the most of its predicted class."""
        leaves = list(self._leaves(matrix))
        predicted = self._shares(leaves, len(matrix)).argmax(axis=1)
        fired, strongest = np.zeros(len(matrix), dtype=int), np.zeros(len(matrix))
        for position, (leaf, rows, weights) in enumerate(leaves):
            given = weights * np.array(leaf.weights)[predicted[rows]] / sum(leaf.weights)
            better = given > strongest[rows]
            fired[rows[better]], strongest[rows[better]] = position, given[better]
        return fired

    def _walk(self, columns: Sequence[Column]) -> Iterator[tuple[FuzzyNode, tuple[str, ...]]]:
        """Each node, with the branches that lead to it."""
        waiting: list[tuple[str, ...]] = [()]
        for node in self.nodes:
            yield node, (path := waiting.pop())
            if isinstance(node, FuzzySplit):
                branches = reversed(range(node.n_branches))
                waiting += [(*path, node.branch_text(branch, columns[node.column])) for branch in branches]

    def paths(self, columns: Sequence[Column]) -> list[dict[int, str]]:
        """For each leaf, give the last branch on the way to it for each column."""
        found, tested = [], list[int]()
        for node, path in self._walk(columns):
            del tested[len(path) :]
            if isinstance(node, FuzzySplit):
                tested.append(node.column)
            else:
                found.append(dict(zip(tested, path, strict=True)))
        return found

    def explain(self, matrix: Array, columns: Sequence[Column], classes: Sequence[object]) -> Array:
        texts = [node.rule(path, classes) for node, path in self._walk(columns) if isinstance(node, FuzzyLeaf)]
        return np.asarray(np.array(texts, dtype=object)[self.fire(matrix)])

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        lines = []
        for node, path in self._walk(columns):
            margin = "    " * (len(path) - 1)
            if isinstance(node, FuzzyLeaf):
                support = f"[support {sum(node.weights):.1f}, precision {max(node.weights) / sum(node.weights):.1%}]"
                lines.append(f"{margin}{node.rule(path[-1:], classes)}  {support}")
            elif path:
                lines.append(f"{margin}IF {path[-1]} THEN")
        worded = {node.column: node for node in self.nodes if isinstance(node, FuzzySplit) and node.words}
        for index, node in sorted(worded.items()):
            peaks = (threshold_text(peak, columns[index]) for peak in node.peaks)
            meanings = ", ".join(f"{word} at {peak}" for word, peak in zip(node.words, peaks, strict=True))
            lines.append(f"WHERE {quoted(columns[index].name)} is {meanings}")
        splits = [node for node in self.nodes if isinstance(node, FuzzySplit)]
        if any(split.is_equality(columns[split.column]) for split in splits):
            lines.append("In a column of 0 and 1, `= 0` fades out at 1, and `= 1` at 0.")
        return "\n".join(lines)

    def columns_used(self) -> set[int]:
        return {node.column for node in self.nodes if isinstance(node, FuzzySplit)}
