"""Finding columns that say little alone and much together, as XOR's do. No greedy step would ever pick one.

Each column is cut into a few bins. A set's *synergy* is Pearson's statistic of the class against the set's cells, less
what its parts give by themselves.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import Rows, count_both, pack
from suffrage.fitness.compiled import kernel
from suffrage.fitness.tuning import SHARED

MOST_BINS, MOST_ROWS, MOST_CLASSES = 4, 50_000, 4
MOST_SETS, LARGEST_SET = 3, 10
# Work is in words of a bitset that are counted. Each cell and each call costs as much as some more words.
MOST_WORK, USUAL_WORK, WORDS_A_CELL, WORDS_A_CALL = 4e8, 2e7, 12, 10_000
NOTHING = 1e-6  # a statistic or a gain that is only rounding


@dataclass(frozen=True)
class _Binned:
    """Column c has the `bits` from `firsts[c]` up to `firsts[c + 1]`, with one bitset for each of its bins."""

    rows: Rows
    bits: Array
    firsts: Array
    repeats: float

    @property
    def n_columns(self) -> int:
        return len(self.firsts) - 1

    def cells(self, columns: tuple[int, ...]) -> Array:
        cells = self.rows.everyone[None]
        for column in columns:
            own = self.bits[self.firsts[column] : self.firsts[column + 1]]
            cells = (cells[:, None] & own).reshape(-1, self.rows.n_words)
        return cells

    def statistics(self, columns: tuple[int, ...]) -> Array:
        """Give Pearson's statistic and its degrees of freedom for these columns with each later one in turn."""
        rows, first = self.rows, max(columns, default=-1) + 1
        found = np.zeros((2, self.n_columns - first))
        _fill_statistics(self.cells(columns), self.bits, self.firsts[first:], rows.starts, rows.totals, found)
        found[0] *= self.repeats
        return found

    def work(self, size: int) -> float:
        cells = (len(self.bits) / self.n_columns) ** size * math.comb(self.n_columns, size)
        return float(cells * (self.rows.n_words + WORDS_A_CELL) + WORDS_A_CALL * math.comb(self.n_columns, size - 1))


@kernel
def _fill_statistics(cells: Array, bits: Array, firsts: Array, starts: Array, totals: Array, found: Array) -> None:
    n = 0
    for total in totals:
        n += total
    for column in range(len(firsts) - 1):
        statistic, filled = 0.0, 0
        for cell in range(len(cells)):
            for own in range(firsts[column], firsts[column + 1]):
                size, squares = 0, 0.0
                for label in range(len(totals)):
                    count = count_both(cells[cell], bits[own], starts[label], starts[label + 1])
                    size, squares = size + count, squares + count * count / totals[label]
                if size:
                    statistic, filled = statistic + squares / size, filled + 1
        found[0, column], found[1, column] = n * (statistic - 1), (filled - 1) * (len(totals) - 1)


def _bins_of(values: Array, is_nominal: bool) -> Array:
    """Give a few values a bin each. Of more, take the commonest categories or the quarters. Gaps are a value."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= MOST_BINS:
        return _bins_from(distinct, values)
    if is_nominal:
        return np.asarray(
            np.argsort(np.argsort(-counts, kind="stable")).clip(max=MOST_BINS - 1)[distinct.searchsorted(values)]
        )
    middles = np.cumsum(counts) - counts / 2
    quarters = (MOST_BINS * middles / len(values)).astype(int)
    return _bins_from(distinct[np.flatnonzero(np.diff(quarters, prepend=-1))], values)


def _bins_from(lowest: Array, values: Array) -> Array:
    """Find the bins, given the lowest value of each. A gap counts as the highest value."""
    return np.asarray(lowest.searchsorted(values, side="right") - 1)


def _binned(matrix: Array, is_nominal: list[bool], y: Array, repeats: float) -> _Binned:
    sample = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS] if len(y) > MOST_ROWS else slice(None)
    commonest_first = np.argsort(np.argsort(-np.bincount(y[sample]), kind="stable"))
    labels = commonest_first.clip(max=MOST_CLASSES - 1)[y[sample]]
    rows, parts = Rows.of(labels, labels.max() + 1), []
    for column, nominal in enumerate(is_nominal):
        bins = _bins_of(matrix[sample, column], nominal)
        parts.append(pack(rows.arrange(bins, -1) == np.arange(bins.max() + 1)[:, None]))
    return _Binned(rows, np.vstack(parts), np.cumsum([0, *map(len, parts)]), max(1.0, repeats))


def _strongest(binned: _Binned, alone: Array, size: int) -> tuple[list[tuple[int, ...]], Array]:
    """Return the sets of this size whose synergy is beyond chance and beyond their parts, the strongest first.

    Also return each column's synergy and its degrees of freedom, summed over all of its sets.
    """
    # A table in which every column says exactly nothing was designed so, and chance has no part in it.
    by_chance = alone[0].max() > NOTHING
    sets, figures, sums = [], [], np.zeros((2, binned.n_columns))
    for start in combinations(range(binned.n_columns - 1), size - 1):
        later = slice(start[-1] + 1, None)
        parts = alone[:, start].sum(axis=1, keepdims=True) + alone[:, later]
        synergy, freedom = own = binned.statistics(start) - parts
        if size == 2:
            sums[:, later] += own
            sums[:, start[0]] += own.sum(axis=1)
        # Three standard deviations are far short of what a find takes, and spare most sets the exact test.
        likely = freedom + 3 * np.sqrt(np.abs(2 * freedom)) if by_chance else NOTHING
        least = np.maximum(np.maximum(parts[0], SHARED.least_joint_share * alone[0].max()), likely)
        for at in np.flatnonzero(synergy > least).tolist():
            sets.append((*start, later.start + at))
            figures.append((synergy[at], max(1.0, freedom[at])))
    synergies, freedoms = np.reshape(figures, (-1, 2)).T
    excess = (synergies - by_chance * chdtri(freedoms, SHARED.false_finds / math.comb(binned.n_columns, size))).round(3)
    return [sets[at] for at in np.argsort(-excess, kind="stable").tolist() if excess[at] > 0], sums


def _deviations(statistics: Array) -> Array:
    """Say how many standard deviations each of Pearson's statistics lies above its degrees of freedom."""
    return np.asarray(((statistics[0] - statistics[1]) / np.sqrt(2 * np.maximum(statistics[1], 1))).round(3))


def _hubs(sums: Array, is_hidden: Array) -> tuple[int, ...]:
    """Pick the hidden columns that have a little synergy with very many others, as a multiplexer's address has."""
    deviations = _deviations(sums) * is_hidden
    ranked = np.argsort(-deviations, kind="stable")[:LARGEST_SET].tolist()
    # Their partners gain from them too, but far less.
    least = max(SHARED.clear_deviations, deviations.max() / 3)
    return tuple(column for column in ranked if deviations[column] > least)


def joint_columns(matrix: Array, is_nominal: list[bool], y: Array, repeats: float = 1.0) -> list[tuple[int, ...]]:
    """Return a few sets of columns that matter together, the likeliest first. Each row stands for `repeats` equal ones.

    Pairs are always scored, unless there are too many. If no column says much alone, so are ever larger sets, until
    one is found or the work is too much.
    """
    if matrix.shape[1] < 2 or y.min() == y.max():
        return []
    binned = _binned(matrix, is_nominal, y, repeats)
    alone, totals = binned.statistics(()), binned.rows.totals
    are_weak = (alone[0] - alone[1]).max() < SHARED.weak_column * binned.repeats * totals.sum() * (len(totals) - 1)
    # A greedy step finds a column that plainly says something alone, so a set must have one that does not.
    is_hidden = _deviations(alone) < SHARED.clear_deviations
    for size in range(2, min(LARGEST_SET, binned.n_columns) + 1 if are_weak else 3):
        if binned.work(size) > (MOST_WORK if are_weak else USUAL_WORK) * (10 if size == 2 else 1):
            break
        sets, sums = _strongest(binned, alone, size)
        if are_weak and len(hubs := _hubs(sums, is_hidden)) > 1:
            sets = [hubs, *(one for one in sets if not set(one) <= set(hubs))]
        if sets:
            return [one for one in sets if is_hidden[list(one)].any()][:MOST_SETS]
    return []
