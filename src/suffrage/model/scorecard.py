"""A model of two classes whose lines add up to the log odds of one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Position, quoted
from suffrage.model.deciding_rules import DecidingRule
from suffrage.model.fuzzy_rules import DecisionThreshold
from suffrage.model.scorecard_lines import Line, signed


@dataclass(frozen=True)
class Scorecard:
    """The `lines` give points for the class at position `label`, which add to `start`.

    The likelier class is predicted, unless there is a `threshold`.
    """

    label: Position
    start: float
    lines: tuple[Line, ...] = ()
    threshold: DecisionThreshold | None = None
    deciding: tuple[DecidingRule, ...] = ()

    @property
    def n_rules(self) -> int:
        return len(self.deciding) + len(self.lines) + 1

    @property
    def n_conditions(self) -> int:
        return sum(line.size for line in self.lines)

    def columns_used(self) -> set[int]:
        return {column for line in self.lines for column in line.tested}

    def scores(self, matrix: Array) -> Array:
        """Add up the points by row and class. The other class has none."""
        scores = np.zeros((len(matrix), 2))
        scores[:, self.label] = sum((line.points_on(matrix) for line in self.lines), self.start)
        return scores.round(9)

    def shares(self, matrix: Array) -> Array:
        return np.asarray(softmax(self.scores(matrix), axis=1))

    def supported_by(self, matrix: Array, y: Array) -> "Scorecard":
        return self

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        heading = f"POINTS FOR {quoted(classes[self.label])}, starting from {signed(self.start)}"
        return "\n".join([heading, *(line.text(columns) for line in self.lines)])

    def draw(self, path: Path, columns: Sequence[Column], classes: Sequence[object], title: str) -> None:
        raise NotImplementedError
