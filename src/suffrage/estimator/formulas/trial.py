"""The trial of a formula: does a curve on it lower the held-out loss of a model with one curve for each column?"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.estimator.formulas.gains import DAMPING, N_BINS, binned
from suffrage.estimator.formulas.tuning import FORMULA
from suffrage.estimator.training import Training
from suffrage.fitness.arithmetic import exp, logs
from suffrage.fitness.compiled import kernel
from suffrage.model.formulas import Operand, Term, extra_size, operands_of

PASSES = 6
STEP_COST, SMALL_STEP = 5.0, 0.1  # nats for each point that a curve rises or falls, and where that cost levels out
MOST_HASHED = 30


def halves(training: Training) -> tuple[Array, Array]:
    """Split a sample of the originals in two, and leave out none of a rare class.

    A row's content decides, so the seed has no say, and copies of a row stay together. So do groups, if there are many.
    """
    n, totals = training.n_originals, np.bincount(training.y)
    cells = pd.DataFrame(training.matrix[:n, :: 1 + len(training.columns) // MOST_HASHED], copy=False)
    keys = sides = pd.util.hash_pandas_object(cells, index=False).to_numpy()
    if training.groups is not None and len(np.unique(training.groups)) >= FORMULA.fewest_groups:
        sides = pd.util.hash_array(training.groups)
    caps = np.linspace(1, totals.max(), 1000)
    cap = caps[np.minimum(totals, caps[:, None]).sum(axis=1) <= FORMULA.most_rows].max(initial=1)
    copy_numbers = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
    draws = pd.util.hash_array(keys + copy_numbers) / 2.0**64
    rows = np.flatnonzero(draws <= cap / totals[training.y[:n]])
    rows = rows[np.argsort(draws[rows], kind="stable")]
    return rows[sides[rows] % 2 == 0], rows[sides[rows] % 2 == 1]


@kernel
def fit_curves(
    bins: Array, is_ordered: Array, y: Array, weights: Array, curves: Array, sums: Array, odds: Array
) -> None:
    """Fit a curve to each row of `bins` in turn, by Newton steps, and multiply it into `odds`.

    Only the first rows have `weights`, and the rest are held out. A category or a gap has no neighbours to resemble.
    """
    pull, stiffness, ties = sums[0], sums[1], sums[2]
    for turn in range(PASSES * len(bins)):
        term = turn % len(bins)
        own, curve = bins[term], curves[term]
        for at in range(N_BINS + 1):
            pull[at] = stiffness[at] = ties[at] = 0.0
        for row in range(len(weights)):
            share = odds[row] / (1 + odds[row])
            pull[own[row]] += weights[row] * (y[row] - share)
            stiffness[own[row]] += weights[row] * share * (1 - share)
        for at in range(N_BINS + 1):  # This loop and the next solve a tridiagonal system.
            pull[at] += stiffness[at] * curve[at]
            stiffness[at] += 0.01 if is_ordered[term] and at < N_BINS else DAMPING
            if is_ordered[term] and at < N_BINS - 1:
                ties[at] = STEP_COST / (abs(curve[at + 1] - curve[at]) + SMALL_STEP)
            if at:
                carried = ties[at - 1] / (stiffness[at - 1] + ties[at - 1])
                pull[at] += carried * pull[at - 1]
                stiffness[at] += carried * stiffness[at - 1]
        level = 0.0
        for at in range(N_BINS, -1, -1):
            level = (pull[at] + ties[at] * level) / (stiffness[at] + ties[at])
            step = min(max(level - curve[at], -2.0), 2.0)
            curve[at] += step
            pull[at] = exp(step)
        for row in range(len(odds)):
            odds[row] *= pull[own[row]]


def _best_rule(ranks: Sequence[Array], pulls: Array, weights: Array) -> Array:
    """Flag the rows of the rule that gathers the most of the `pulls`, with up to two thresholds on each of the `ranks`.

    Each threshold is set in turn, given the others. The rule is fitted to the first rows, which have `weights`.
    """
    ranks, n, total = [*ranks, *ranks], len(weights), weights.sum()
    holds = np.ones((len(ranks), len(ranks[0])), dtype=bool)
    for at, own in [*enumerate(ranks)] * 2:
        holds[at] = True
        inside = holds[:, :n].all(axis=0)
        sums = (np.bincount(own[:n], inside * values) for values in (pulls, weights))
        pull, weight = (np.array([by_rank.cumsum(), by_rank[::-1].cumsum()[::-1]]) for by_rank in sums)
        is_above, cut = divmod(np.argmax(pull / np.sqrt(weight * np.abs(total - weight) + total)), pull.shape[1])
        holds[at] = own >= cut if is_above else own <= cut
    return np.asarray(holds.all(axis=0), dtype=np.uint8)


class Trial:
    """Curves are fitted to the `shaping` rows, for one class against the others, and judged on the `held` rows."""

    def __init__(self, training: Training, shaping: Array, held: Array, positions: Sequence[int]) -> None:
        rows, weights = np.append(shaping, held), training.row_weights / training.n_variants
        self._matrix, self._y = np.asfortranarray(training.matrix[rows]), training.y[rows]
        self._shaping, self._held, self._positions = weights[shaping], weights[held], positions
        self._is_ordered = [not training.columns[at].nominal for at in positions]
        self._known: dict[tuple[int, tuple[Term, ...]], Array] = {}

    @cached_property
    def _bins(self) -> Array:
        return binned(list(map(Operand, self._positions)), self._matrix)

    def _losses_with(self, label: int, further: Array) -> Array:
        """Return each held row's loss, with a curve for each column and for each row of the `further` bins."""
        y, n, bins = self._y == label, len(self._shaping), np.vstack([further, self._bins])
        odds = np.full(len(y), (self._shaping[y[:n]].sum() + 1) / (self._shaping[~y[:n]].sum() + 1))
        curves, sums = np.zeros((len(bins), N_BINS + 1)), np.empty((3, N_BINS + 1))
        fit_curves(bins, np.array([True] * len(further) + self._is_ordered), y, self._shaping, curves, sums, odds)
        return np.asarray(self._held * logs(1 + np.where(y[n:], 1 / odds[n:], odds[n:])))

    def _losses(self, label: int, formulas: tuple[Term, ...]) -> Array:
        if (label, formulas) not in self._known:
            self._known[label, formulas] = self._losses_with(label, binned(formulas, self._matrix))
        return self._known[label, formulas]

    def _loss_with_rule(self, term: Term, label: int, others: Sequence[Term]) -> float:
        """Return the loss with a rule on the term's columns in its place, for the class or else against it."""
        ranks = [np.unique(self._matrix[:, at], return_inverse=True)[1] for at in dict.fromkeys(operands_of(term))]
        y, weights, known = self._y[: len(self._shaping)] == label, self._shaping, binned(others, self._matrix)
        pulls = weights * (y - np.average(y, weights=weights))
        rules = (_best_rule(ranks, sign * pulls, weights) for sign in (1, -1))
        return min(float(self._losses_with(label, np.vstack([known, rule])).sum()) for rule in rules)

    def is_passed_by(self, term: Term, label: int, others: Sequence[Term]) -> bool:
        """Say whether the term clearly adds to what the columns and the `others` tell of the class.

        It must also beat a rule on its columns, which is no larger and is easier to read.
        """
        before, after = self._losses(label, tuple(others)), self._losses(label, (*others, term))
        saved = before - after
        error = saved.std() * np.sqrt(len(saved))
        price = extra_size(term) * max(FORMULA.least_share * before.sum(), FORMULA.least_nats)
        is_clear = saved.sum() > max(price, FORMULA.least_errors * error)
        return bool(is_clear and after.sum() < self._loss_with_rule(term, label, others))
