"""Weighted sums of a few columns of one quantity, found by forward selection on the residuals."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.formulas.gains import Residuals
from suffrage.estimator.formulas.quantities import Quantities
from suffrage.estimator.formulas.tuning import FORMULA
from suffrage.fitness.arithmetic import inner, inverse, product
from suffrage.model.formulas import Operand, Operation, Term, extra_size

RIDGE = 1e-3


class WeightedSums:
    def __init__(self, matrix: Array, positions: Sequence[int], quantities: Quantities) -> None:
        sizes = Counter(quantities.quantity[at] for at in positions)
        self.positions = positions = [at for at in positions if sizes[quantities.quantity[at]] > 1]
        kinds = np.array([quantities.quantity[at] for at in positions])
        self.are_one = kinds[:, None] == kinds
        values = matrix[:, np.array(positions, dtype=int)]
        self.scales = np.nanstd(values, axis=0)
        self.standard = np.nan_to_num((values - np.nanmean(values, axis=0)) / self.scales).T.astype(np.float32, "C")

    def proposals(self, residuals: Residuals) -> list[list[Term]]:
        """Propose sums of two columns, and then those of any length, for the class that is fitted worst."""
        if not self.positions:
            return []
        worst = (residuals.gradient**2).sum(axis=0).argmax()
        terms = list(self._growing_sums(residuals.gradient[:, worst], residuals.curvature[:, worst]))
        return [[term for term in terms if extra_size(term) == 1], terms]

    def _growing_sums(self, gradient: Array, curvature: Array) -> Iterator[Term]:
        curvature = curvature.astype(np.float32) + np.float32(1e-6)
        centred = self.standard - (inner(self.standard, curvature) / curvature.sum()).astype(np.float32)[:, None]
        gram, pull = inner(centred * curvature, centred, is_symmetric=True), inner(centred, gradient.astype(np.float32))
        gram[np.diag_indices_from(gram)] += RIDGE * curvature.sum()
        chosen: list[int] = []
        left_pull, left_stiffness = pull, gram.diagonal()
        for _ in range(FORMULA.longest_sum):
            gains = np.where(self.are_one[chosen].all(axis=0), left_pull**2 / np.maximum(left_stiffness, 1e-9), -1)
            gains[chosen] = -1
            if gains.max() < 0:
                return
            chosen.append(int(gains.argmax()))
            inverted = inverse(gram[np.ix_(chosen, chosen)])
            explained = product(inverted, gram[chosen])
            left_pull = pull - product(pull[chosen], explained)
            left_stiffness = gram.diagonal() - (gram[chosen] * explained).sum(axis=0)
            weights = product(pull[chosen], inverted)
            if len(chosen) > 1 and np.abs(weights).min() > FORMULA.least_part * np.abs(weights).max():
                yield self._term(chosen, weights)

    def _term(self, chosen: Sequence[int], weights: Array) -> Term:
        """The column that weighs most comes first and has no weight. The others' have two digits."""
        order = np.argsort(-np.abs(weights), kind="stable")
        first, *others = (self.positions[chosen[at]] for at in order)
        raw = (weights / self.scales[chosen])[order]
        term: Term = Operand(first)
        for position, weight in zip(others, raw[1:] / raw[0], strict=True):
            size = 1 if abs(abs(weight) - 1) < FORMULA.nearly_one else float(f"{abs(weight):.2g}")
            part = Operand(position) if size == 1 else Operation("*", size, Operand(position))
            term = Operation("+" if weight > 0 else "-", term, part)
        return term
