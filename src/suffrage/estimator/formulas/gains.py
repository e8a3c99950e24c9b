"""What one condition on a formula would gain, by a second-order estimate of the log loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.arithmetic import exps, logs
from suffrage.fitness.compiled import kernel
from suffrage.model.formulas import Term, extra_size, values_of

N_BINS = 32  # and one more for gaps
ROWS_FOR_EDGES = 2000
DAMPING = 3.0  # added to the curvature, so that a few rows cannot promise much
# The quantiles that part the bins. They are closer in the tails, where limits tend to lie.
_EDGES = (1 - np.cos(np.linspace(0, np.pi, N_BINS + 1)[1:-1])) / 2


@kernel
def fill_bins(values: Array, edges: Array, bins: Array) -> None:
    for term in range(len(values)):
        for row in range(values.shape[1]):
            value, at, step = values[term, row], 0, N_BINS // 2
            while step:
                at += step * (value > edges[term, at + step - 1])
                step //= 2
            bins[term, row] = N_BINS if np.isnan(value) else at


@kernel
def fill_gains(bins: Array, pulls: Array, totals: Array, sums: Array, gains: Array) -> None:
    """The gain of each term's best cut. `pulls` has, for each row, the gradients by class and then the curvatures."""
    width = pulls.shape[1] // 2
    for term in range(len(bins)):
        for at in range(N_BINS + 1):
            for k in range(2 * width):
                sums[at, k] = 0
        for row in range(len(pulls)):
            own = sums[bins[term, row]]
            if width == 1:  # two classes, for which a loop would cost more than the sums
                own[0], own[1] = own[0] + pulls[row, 0], own[1] + pulls[row, 1]
                continue
            for k in range(2 * width):
                own[k] += pulls[row, k]
        gains[term] = 0.0
        for at in range(N_BINS - 1):
            gain = 0.0
            for k in range(width):
                g, h = sums[at, k], sums[at, width + k]
                rest_g, rest_h = totals[k] - g, totals[width + k] - h
                gain += g * g / (h + DAMPING) + rest_g * rest_g / (rest_h + DAMPING)
                gain -= totals[k] * totals[k] / (totals[width + k] + DAMPING)
            gains[term] = max(gains[term], gain / 2)
            for k in range(2 * width):
                sums[at + 1, k] += sums[at, k]


def binned(terms: Sequence[Term], matrix: Array) -> Array:
    """Find each term's bin on each row."""
    values = np.array([values_of(term, matrix) for term in terms]).reshape(-1, len(matrix))
    sample = values[:, :: 1 + len(matrix) // ROWS_FOR_EDGES]
    known = np.count_nonzero(~np.isnan(sample), axis=1)
    edges = np.take_along_axis(np.sort(sample, axis=1), (known[:, None] * _EDGES).astype(int), axis=1)
    fill_bins(values, edges, bins := np.empty(values.shape, dtype=np.uint8))
    return bins


@dataclass(frozen=True)
class Batch:
    """Terms that are scored again at each step, with their `bins` on the rows and their further columns."""

    terms: Sequence[Term]
    bins: Array
    sizes: Array


class Residuals:
    """A small additive model of step functions on a sample of the rows, and what it leaves unexplained.

    `price` is what each further column of a formula must gain, in nats.
    """

    def __init__(self, matrix: Array, y: Array, weights: Array, price: float) -> None:
        self.matrix, self.weights, self.price = matrix, weights, price
        self._classes = classes = np.unique(y)
        self._indicators = y[:, None] == classes
        self._scores = np.tile(logs(np.bincount(y, weights)[classes]), (len(y), 1))
        self._bins: dict[Term, Array] = {}
        self._update()

    def _update(self) -> None:
        odds = exps(self._scores - self._scores.max(axis=1, keepdims=True))
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        modelled = slice(1, None) if probabilities.shape[1] == 2 else slice(None)  # of two classes, one says it all
        self.gradient = ((self._indicators - probabilities) * self.weights[:, None])[:, modelled]
        self.curvature = (probabilities * (1 - probabilities) * self.weights[:, None])[:, modelled]
        self._pulls = np.ascontiguousarray(np.hstack([self.gradient, self.curvature]), dtype=np.float32)
        self._totals = self._pulls.sum(axis=0)

    def _bins_of(self, terms: Sequence[Term]) -> Array:
        if new := [term for term in dict.fromkeys(terms) if term not in self._bins]:
            self._bins.update(zip(new, binned(new, self.matrix), strict=True))
        return np.array([self._bins[term] for term in terms], dtype=np.uint8).reshape(-1, len(self.matrix))

    def batch(self, terms: Sequence[Term], size: int) -> Batch:
        """Bin terms that each have this many further columns."""
        return Batch(terms, binned(terms, self.matrix), np.full(len(terms), size))

    def net_gains(self, terms: Sequence[Term] | Batch) -> Array:
        """Return each term's gain, less the price of its columns."""
        if not isinstance(terms, Batch):
            terms = Batch(terms, self._bins_of(terms), np.array(list(map(extra_size, terms))))
        gains, sums = np.empty(len(terms.bins)), np.empty((N_BINS + 1, len(self._totals)), dtype=np.float32)
        fill_gains(terms.bins, self._pulls, self._totals, sums, gains)
        return np.asarray(gains - self.price * terms.sizes)

    def class_served_by(self, term: Term) -> int:
        """Find the class for which a step function of the term would gain most."""
        bins, pulls = self._bins_of([term])[0] // 4, zip(self.gradient.T, self.curvature.T, strict=True)
        gains = [(np.bincount(bins, g) ** 2 / (np.bincount(bins, h) + DAMPING)).sum() for g, h in pulls]
        return int(self._classes[np.argmax(gains) - len(gains)])

    def take(self, term: Term) -> None:
        """Add a step function of the term to the model, by one damped Newton step."""
        bins = self._bins_of([term])[0]
        for k, (gradient, curvature) in enumerate(zip(self.gradient.T, self.curvature.T, strict=True)):
            steps = np.bincount(bins, gradient) / (np.bincount(bins, curvature) + DAMPING)
            self._scores[:, k - self.gradient.shape[1]] += steps.clip(-3, 3)[bins]
        self._update()
