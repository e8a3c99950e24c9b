"""What a rule or a leaf predicts, and the training rows that stand behind it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from suffrage.data.columns import Array
from suffrage.data.weighing import as_whole_rows
from suffrage.model.conditions import Position, quoted


@dataclass(frozen=True)
class Outcome:
    """The class at position `label`, with training's `counts` and predicted `shares` by class."""

    label: Position
    counts: tuple[Position, ...]
    shares: tuple[float, ...]

    def __post_init__(self) -> None:
        if self.shares[self.label] < max(self.shares):
            raise ValueError("an outcome's class must have its largest share")

    def support_text(self) -> str:
        support = sum(self.counts)
        precision = f", precision {self.counts[self.label] / support:.1%}" if support else ""
        return f"[support {support}{precision}]"

    def text(self, classes: Sequence[object]) -> str:
        return f"{quoted(classes[self.label])}  {self.support_text()}"


def make_outcome(label: int, counts: Array, weights: Array | float = 1.0) -> Outcome:
    """Smooth the weighted counts into shares, and raise the label's so that it is the largest."""
    shares = counts * weights + 1 / len(counts)
    shares[label] = max(shares[label], 1.001 * np.delete(shares, label).max(initial=0))
    return Outcome(int(label), tuple(counts.tolist()), tuple((shares / shares.sum()).tolist()))


def count_classes(fired: Array, y: Array, n_outcomes: int, n_classes: int, weights: Array | None = None) -> Array:
    """Count the rows, or add up their weights, by outcome and class."""
    cells = np.bincount(fired * n_classes + y, weights, minlength=n_outcomes * n_classes)
    return cells.reshape(n_outcomes, n_classes)


class HasOutcomes(ABC):
    """What rule lists and trees share: each row ends in one of their `outcomes`."""

    outcomes: tuple[Outcome, ...]

    @abstractmethod
    def fire(self, matrix: Array) -> Array:
        """Give the position of each row's outcome."""

    @property
    def n_rules(self) -> int:
        return len(self.outcomes)

    def shares(self, matrix: Array) -> Array:
        return np.asarray(np.array([outcome.shares for outcome in self.outcomes])[self.fire(matrix)])

    def strengths(self, matrix: Array) -> Array:
        return np.asarray(self.fire(matrix)[:, None] == np.arange(self.n_rules), dtype=float)

    def supported_by(self, matrix: Array, y: Array, weights: Array | None = None) -> Self:
        """Keep the predictions, and count these rows as their support."""
        totals = count_classes(self.fire(matrix), y, self.n_rules, len(self.outcomes[0].counts), weights)
        counts = as_whole_rows(totals).tolist()
        outcomes = (replace(outcome, counts=tuple(own)) for outcome, own in zip(self.outcomes, counts, strict=True))
        return replace(self, outcomes=tuple(outcomes))  # type: ignore[type-var]
