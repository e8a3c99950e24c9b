"""A spectral signature: a formula that says how much more an impact sounds like one class than like any other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Position, quoted
from suffrage.model.expression import Expression, Input, Number, apply

PEAKS_NAMED = 3
PEAK_WIDTH = 3  # bands on each side that count as the same peak


@dataclass(frozen=True)
class WeightCurves:
    """For each class, a weight for each band of the spectrum and an offset, which together give its score.

    `bands` are the positions of the spectrum's columns, and `hertz` their centres. `means` is each class's mean
    spectrum, which is kept for the text and the picture.
    """

    bands: tuple[Position, ...]
    hertz: tuple[float, ...]
    classes: tuple[str, ...]
    weights: tuple[tuple[float, ...], ...]
    offsets: tuple[float, ...]
    means: tuple[tuple[float, ...], ...]

    @cached_property
    def _weights(self) -> Array:
        return np.array(self.weights)

    def scores(self, matrix: Array) -> Array:
        return np.asarray(matrix[:, self.bands] @ self._weights.T + self.offsets)

    def contrast(self, label: int) -> Array:
        """A class's weights, less the mean of the others'."""
        return np.asarray(self._weights[label] - np.delete(self._weights, label, axis=0).mean(axis=0))


def hertz_text(hertz: float) -> str:
    return f"{hertz / 1000:.1f} kHz" if hertz >= 1000 else f"{hertz:.0f} Hz"


@dataclass(frozen=True)
class Signature:
    """The score of the class at position `label` in `curves`, less the best other class's."""

    name: str
    label: Position
    curves: WeightCurves

    @property
    def size(self) -> int:
        """It counts as a plain column, since a person reads it as one measurement."""
        return 0

    def columns_used(self) -> set[int]:
        return set(self.curves.bands)

    def as_column(self, columns: Sequence[Column]) -> Column:
        return Column(self.name, "numeric")

    def values(self, matrix: Array) -> Array:
        scores = self.curves.scores(matrix)
        return np.asarray(scores[:, self.label] - np.delete(scores, self.label, axis=1).max(axis=1))

    def peaks(self, sign: int) -> list[float]:
        """The frequencies at which being louder (1) or quieter (-1) than the others adds most to its score."""
        means, contrast = np.array(self.curves.means), self.curves.contrast(self.label)
        excess = means[self.label] - np.delete(means, self.label, axis=0).mean(axis=0)
        worth, found = np.where(sign * contrast > 0, contrast * excess, 0), list[float]()
        while len(found) < PEAKS_NAMED and worth.max() > 0:
            found.append(self.curves.hertz[band := int(worth.argmax())])
            worth[max(0, band - PEAK_WIDTH) : band + PEAK_WIDTH + 1] = 0
        return found

    def text(self, columns: Sequence[Column]) -> str:
        # Two peaks may round to one text.
        sides = (
            (word, dict.fromkeys(map(hertz_text, self.peaks(sign)))) for word, sign in (("loud", 1), ("quiet", -1))
        )
        traits = "; ".join(f"{word} at {', '.join(peaks)}" for word, peaks in sides if peaks)
        return f"LET {quoted(self.name)} = SIGNATURE ({traits})"

    def lower(self) -> Expression:
        scores = []
        for weights, offset in zip(self.curves.weights, self.curves.offsets, strict=True):
            terms = (apply("*", Number(w), Input(band)) for w, band in zip(weights, self.curves.bands, strict=True))
            scores.append(apply("+", *terms, Number(offset)))
        own = scores.pop(self.label)
        return apply("-", own, apply("max", *scores))
