"""What a rule or a leaf predicts, and the training rows that stand behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.conditions import Position, quoted
from suffrage.model.drawing import Box


@dataclass(frozen=True)
class Outcome:
    """The class at position `label`, with raw training `counts` and predicted `shares` by class."""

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

    def box(self, classes: Sequence[object]) -> Box:
        return Box(f"{classes[self.label]}\n{self.support_text()[1:-1]}", self.label)


def make_outcome(label: int, counts: Array, weights: Array | float = 1.0) -> Outcome:
    """Smooth the weighted counts into shares, and raise the label's so that it is the largest."""
    shares = counts * weights + 1 / len(counts)
    shares[label] = max(shares[label], 1.001 * np.delete(shares, label).max(initial=0))
    return Outcome(int(label), tuple(counts.tolist()), tuple((shares / shares.sum()).tolist()))


def shares_of(outcomes: Sequence[Outcome], fired: Array) -> Array:
    return np.asarray(np.array([outcome.shares for outcome in outcomes])[fired])


def count_classes(fired: Array, y: Array, n_outcomes: int, n_classes: int) -> Array:
    """Rows by outcome and class."""
    cells = np.bincount(fired * n_classes + y, minlength=n_outcomes * n_classes)
    return cells.reshape(n_outcomes, n_classes)


def recounted(outcomes: Sequence[Outcome], fired: Array, y: Array) -> tuple[Outcome, ...]:
    """The same predictions, with these rows as their support."""
    counts = count_classes(fired, y, len(outcomes), len(outcomes[0].counts)).tolist()
    return tuple(replace(outcome, counts=tuple(own)) for outcome, own in zip(outcomes, counts, strict=True))
