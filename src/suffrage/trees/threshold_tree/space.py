"""Threshold vectors as individuals: the tree that one stands for, and the rows in its leaves."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.labeller import Labeller
from suffrage.fitness.compiled import kernel
from suffrage.fitness.entropy import best_cut
from suffrage.fitness.intervals import category_ranks, ranked, sorted_known
from suffrage.model.conditions import OneOf, at_most
from suffrage.model.tree import Node, path_texts
from suffrage.operators.individuals import Genes, Population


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

    labeller: Labeller
    columns: tuple[int, ...]
    ranks: dict[int, Array]
    values: Array

    @classmethod
    def of(cls, labeller: Labeller, names: Sequence[str] | None = None, depth: int = 3) -> "ThresholdSpace":
        training, y = labeller.training, labeller.rows.y
        target = y == (1 if labeller.has_positive else labeller.rows.totals.argmax())
        ranks = {
            index: category_ranks(training.matrix[:, index], target, np.ones(len(y)), len(column.values))
            for index, column in enumerate(training.columns)
            if column.values
        }

        def ordered(index: int) -> Array:
            return ranked(training.matrix[:, index], ranks[index]) if index in ranks else training.matrix[:, index]

        def merit(index: int) -> tuple[bool, float]:
            values, labels = sorted_known(ordered(index), y)
            cut, saving = best_cut(values, labels, np.ones(len(values)), len(labeller.weights), 1)
            return bool(cut) and index not in ranks, saving

        known = [column.name for column in training.columns]
        columns = list(range(len(known))) if names is None else [known.index(name) for name in names]
        if names is None and len(columns) > depth:
            columns = sorted(columns, key=merit, reverse=True)[:depth]
        return cls(
            labeller, tuple(columns), ranks, np.ascontiguousarray(np.column_stack([ordered(i) for i in columns]))
        )

    @property
    def length(self) -> int:
        return int(2 ** len(self.columns) - 1)

    def draw(self, node: int, rng: np.random.Generator) -> float:
        """A threshold for a node: the value of a random training row, so that it follows the data's spread."""
        return float(np.nan_to_num(self.values[rng.integers(len(self.values)), (node + 1).bit_length() - 1]))

    @property
    def labels(self) -> Array:
        """Each training row's class, as a position, in the order of the columns of `right`."""
        return self.labeller.rows.y

    def individual(self, thresholds: Iterable[float]) -> Genes:
        return Genes(thresholds)

    def size(self, thresholds: Sequence[float]) -> int:
        return len(thresholds)

    def fault(self, thresholds: Any) -> str:
        sound = len(thresholds) == self.length and all(isinstance(t, Real) and math.isfinite(t) for t in thresholds)
        return "" if sound else f"is not a list of {self.length} finite numbers"

    def count(self, trees: Population) -> Array:
        counts = np.zeros((len(trees), self.length + 1, len(self.labeller.weights)), dtype=np.int64)
        count_leaves(np.array(trees, dtype=float), self.values, self.labeller.rows.y, counts)
        return counts

    def right(self, trees: Population) -> Array:
        """For each individual and each training row, whether it predicts that row's class."""
        nodes = np.zeros((len(trees), len(self.values)), dtype=np.int64)
        for values in self.values.T:
            nodes = 2 * nodes + 2 - (values <= np.take_along_axis(np.array(trees, dtype=float), nodes, axis=1))
        decisions = np.array([self.labeller.decide(counts) for counts in self.count(trees)])
        return np.asarray(np.take_along_axis(decisions, nodes - self.length, axis=1) == self.labeller.rows.y)

    def text(self, thresholds: Sequence[float]) -> str:
        """A line for each leaf. Each predicts the commonest class among the rows that reach it."""
        return "\n".join(path_texts(list(self.decode(thresholds)), self.labeller.training.columns))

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
