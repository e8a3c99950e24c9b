"""The conditions that a search may use, each stored as the bitset of the rows on which it holds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Context
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.fitness.arithmetic import exps, logs
from suffrage.fitness.bitsets import Rows
from suffrage.fitness.compiled import helper, kernel
from suffrage.fitness.draws import below
from suffrage.fitness.entropy import total_entropy
from suffrage.fitness.intervals import Bins, category_bins, leans_to_classes, sorted_known
from suffrage.fitness.joint_columns import joint_columns
from suffrage.fitness.joint_trees import joint_tree
from suffrage.fitness.relevance import conditional_gains
from suffrage.fitness.tuning import SHARED
from suffrage.model.conditions import Condition, conjunction_text
from suffrage.model.outcomes import count_classes

MOST_BINS = 5000


class CandidateTable(NamedTuple):
    """Candidates as kernels see them. They come in pairs, so that candidate c ^ 1 is the opposite of c.

    Candidates `family[c, 0]` up to `family[c, 1]` differ from c only in threshold or set, and c + 2 is the
    next threshold. `draws` lists candidates to pick from at random, the cheaper ones more often.
    """

    bits: Array
    cost: Array
    cost_for_class: Array
    family: Array
    ordered: Array
    draws: Array
    starts: Array
    everyone: Array
    class_of_word: Array


@dataclass(frozen=True)
class Candidates:
    """`joint` lists sets of columns that say little alone and much together. Each row stands for `repeats`."""

    table: CandidateTable
    rows: Rows
    firsts: Array
    bins: list[Bins]
    allowed: list[Array]
    columns: tuple[Column, ...]
    joint: list[tuple[int, ...]]
    repeats: float
    _conditions: dict[int, Condition] = field(default_factory=dict)
    _texts: dict[tuple[int, ...], str] = field(default_factory=dict)  # A population shares most of its rules.

    @cached_property
    def joint_trees(self) -> list[list[int]]:
        """A starting tree for each set of joint columns, except those that found nothing."""
        halves, cost = self.table.bits[::2], self.table.cost[::2]  # a candidate splits as its opposite does
        owners = np.repeat([bins.column for bins in self.bins], np.diff(self.firsts) // 2)
        trees = (joint_tree(columns, halves, cost, owners, self.rows, max(1.0, self.repeats)) for columns in self.joint)
        return [tree for tree in trees if len(tree) > 1]

    def condition(self, candidate: int) -> Condition:
        if candidate not in self._conditions:
            at = int(self.firsts.searchsorted(candidate, side="right")) - 1
            self._conditions[candidate] = self.bins[at].condition(self.allowed[at][candidate - self.firsts[at]])
        return self._conditions[candidate]

    def text(self, candidates: Iterable[int]) -> str:
        if (rule := tuple(candidates)) not in self._texts:
            self._texts[rule] = conjunction_text(map(self.condition, rule), self.columns)
        return self._texts[rule]


def boundary_cuts(values: Array, y: Array, most: int) -> Array:
    """Values to cut after: where the class changes, thinned to `most`, and where each class begins and ends."""
    values, y = sorted_known(values, y)
    gaps = np.flatnonzero(values[1:] > values[:-1])
    # A gap is of no use if the values on both sides of it have one and the same class.
    changes = np.concatenate([[0], np.cumsum(y[1:] != y[:-1])])
    begins, lasts = np.concatenate([[0], gaps + 1]), np.concatenate([gaps, [len(values) - 1]])
    useful = gaps[changes[lasts[1:]] > changes[begins[:-1]]]
    if len(useful) > most:
        ends = np.concatenate(
            [np.unique(y, return_index=True)[1] - 1, len(y) - 1 - np.unique(y[::-1], return_index=True)[1]]
        )
        spread = useful[np.linspace(0, len(useful) - 1, most).astype(int)]
        edges = np.intersect1d(values[ends[ends >= 0]], values[useful])
        return np.union1d(values[spread], edges[:: 1 + len(edges) // most])
    return np.asarray(values[useful])


def _thresholds(bins: Bins, has_missing: bool) -> list[Array]:
    """One family for `at most`, and with missing values another that takes them in, and one for them alone."""
    at_most = np.tri(len(bins.cuts), bins.size, dtype=bool)
    missing = np.arange(bins.size) == bins.size - 1
    return [at_most, at_most | missing, missing[None]] if has_missing else [at_most]


def _best_run(counts: Array, ranks: Array) -> int:
    """How many bins, in the order of their ranks, part the classes best."""
    inside = np.cumsum(counts[np.argsort(ranks)], axis=0)[:-1]
    return 1 + int(np.argmin(total_entropy(inside) + total_entropy(counts.sum(axis=0) - inside)))


def _value_sets(counts: Array) -> Array:
    """Every way to split a few bins in two. Of many, each alone and the runs in order of a class's share."""
    present = np.flatnonzero(counts.any(axis=1))
    n = len(present)
    if n <= SHARED.most_bins_for_all_sets:
        sets = (np.arange(1, 2 ** (n - 1))[:, None] >> np.arange(n) & 1).astype(bool)
    else:
        shares = counts[present] / counts[present].sum(axis=1, keepdims=True)
        classes = np.argsort(-counts.sum(axis=0), kind="stable")[:8]
        ranks = np.argsort(np.argsort(shares[:, classes], axis=0, kind="stable"), axis=0).T
        sizes = np.linspace(1, n - 1, 16).astype(int)
        commonest = np.argsort(-counts[present].sum(axis=1), kind="stable")[: SHARED.most_single_values]
        runs = (rank < np.append(sizes, _best_run(counts[present], rank))[:, None] for rank in ranks)
        may_combine = n <= SHARED.most_single_values or leans_to_classes(counts)
        sets = np.vstack([np.arange(n) == commonest[:, None], *(runs if may_combine else ())])
        sets = np.unique(sets ^ sets[:, -1:], axis=0)
    flags = np.zeros((len(sets), len(counts)), dtype=bool)
    flags[:, present] = sets
    return flags


@kernel
def _fill(bin_of_row: Array, slots: Array, allowed: Array, by_bin: Array, bits: Array) -> None:
    """Fill the zeroed `bits`. Each candidate is made from the one of its kind before it, by what differs."""
    for row in range(len(slots)):
        by_bin[bin_of_row[row], slots[row] >> 6] |= np.uint64(1) << np.uint64(slots[row] & 63)
    for candidate in range(len(allowed)):
        if candidate >= 2:
            for word in range(bits.shape[1]):
                bits[candidate, word] = bits[candidate - 2, word]
        for position in range(len(by_bin)):
            if allowed[candidate, position] != (candidate >= 2 and allowed[candidate - 2, position]):
                for word in range(bits.shape[1]):
                    bits[candidate, word] ^= by_bin[position, word]


@dataclass(frozen=True)
class _ColumnCandidates:
    """`allowed` flags the bins that each candidate holds on. `families` are the lengths of its runs."""

    bins: Bins
    bin_of_row: Array
    allowed: Array
    cost: Array
    families: list[int]


@lru_cache(4096)
def _log_of_count(count: int) -> float:
    """Work in decimals, which are the same on any processor and hold a count that is too large for a float."""
    return float(Context(prec=20).ln(count))


def _of_column(bins: Bins, values: Array, rows: Rows) -> _ColumnCandidates:
    bin_of_row = bins.bin_of(values)
    counts = count_classes(bin_of_row.astype(int), rows.y, bins.size, len(rows.totals))
    families = [_value_sets(counts)] if bins.groups else _thresholds(bins, counts[-1].any())
    halves = np.vstack(families)
    allowed = np.stack([halves, ~halves], axis=1).reshape(-1, bins.size)
    allowed[:, -1] &= counts[-1].any()
    if bins.groups:  # no set names a category that no row has, such as a level that was only declared
        allowed &= counts.any(axis=1)
    n = int(np.count_nonzero(counts.any(axis=1)))
    if bins.groups:
        cost = np.array([_log_of_count((n - 1) * math.comb(n, size)) for size in allowed.sum(axis=1).tolist()])
    else:
        cost = np.full(len(allowed), _log_of_count(len(allowed)))
    return _ColumnCandidates(bins, bin_of_row, allowed, cost, [2 * len(family) for family in families])


def find_candidates(
    matrix: Array,
    columns: tuple[Column, ...],
    rows: Rows,
    most_cuts: int,
    extra_sizes: Array | None = None,
    repeats: float = 1.0,
) -> Candidates:
    """A candidate's cost is its description length in nats: its column, and then its threshold or set."""
    sample, found = _spread_sample(rows), []
    for index, column in enumerate(columns):
        values = matrix[:, index]
        if np.isnan(values).all():
            continue
        if column.nominal:
            bins = category_bins(index, values, MOST_BINS)
        else:
            bins = Bins(index, cuts=tuple(boundary_cuts(values[sample], rows.y[sample], most_cuts).tolist()))
        if len((own := _of_column(bins, values, rows)).allowed):
            found.append(own)
    firsts = np.cumsum([0, *(len(own.allowed) for own in found)])
    bits = np.zeros((firsts[-1], rows.n_words), dtype=np.uint64)
    for own, first in zip(found, firsts, strict=False):
        by_bin = np.zeros((own.bins.size, rows.n_words), dtype=np.uint64)
        _fill(own.bin_of_row, rows.slots, own.allowed, by_bin, bits[first : first + len(own.allowed)])
    edges = np.cumsum([0, *(size for own in found for size in own.families)])
    plain_cost = np.concatenate([[], *(own.cost for own in found)])
    cost, cost_for_class = _informed_costs(plain_cost, rows.count(bits), rows.totals)
    joint = joint_columns(matrix, [column.nominal for column in columns], rows.y, repeats)
    is_joint = np.repeat(np.isin([own.bins.column for own in found], sum(joint, ())), np.diff(firsts))
    gains = conditional_gains(bits, rows) if len(found) > SHARED.wide_table else np.zeros(len(cost))
    draws = _draws(cost, np.maximum(gains, is_joint * max(1.0, gains.max(initial=0))))
    if extra_sizes is not None:
        dues = SHARED.column_cost * np.repeat(extra_sizes[[own.bins.column for own in found]], np.diff(firsts))
        cost, cost_for_class = cost + dues, cost_for_class + dues[:, None]
    table = CandidateTable(
        bits=bits,
        cost=cost,
        cost_for_class=cost_for_class,
        family=np.repeat(np.column_stack([edges[:-1], edges[1:]]), np.diff(edges), axis=0),
        ordered=np.repeat(np.array([not own.bins.groups for own in found], dtype=bool), np.diff(firsts)),
        draws=draws,
        starts=rows.starts,
        everyone=rows.everyone,
        class_of_word=np.repeat(np.arange(len(rows.totals)), np.diff(rows.starts)),
    )
    return Candidates(
        table, rows, firsts, [own.bins for own in found], [own.allowed for own in found], columns, joint, repeats
    )


def _informed_costs(plain_cost: Array, counts: Array, totals: Array) -> tuple[Array, Array]:
    """A candidate is cheaper the higher its own information gain, which guards against chance fits.

    Returns its cost in a tree, and in a rule for each class, where the gain is for that class against the rest.
    A share of the uniform prior stays, for conditions that matter only together with others.
    """

    def gain(inside: Array, overall: Array) -> Array:
        return np.asarray(total_entropy(overall) - total_entropy(inside) - total_entropy(overall - inside))

    def against_rest(some: Array) -> Array:
        return np.stack([some, some.sum(axis=-1, keepdims=True) - some], axis=-1)

    def prior(merit: Array) -> Array:
        shares = exps(SHARED.merit_power * logs(merit) - plain_cost[:, None])
        return np.asarray(shares / shares.sum(axis=0))

    anywhere = SHARED.plain_share * prior(np.ones(1)) + (1 - SHARED.plain_share) * prior(
        1 + gain(counts, totals)[:, None]
    )
    speaks_for = counts * totals.sum() > counts.sum(axis=1, keepdims=True) * totals
    for_class = prior(1 + speaks_for * gain(against_rest(counts), against_rest(totals)))
    return -logs(anywhere[:, 0]), -logs((1 - SHARED.class_share) * anywhere + SHARED.class_share * for_class)


def _draws(cost: Array, gains: Array) -> Array:
    """Each candidate as often as its prior says, and as many again in all by the square roots of `gains`."""
    times = np.ceil(4 * len(cost) * exps(-cost))
    times += np.round(times.sum() * np.sqrt(gains) / (np.sqrt(gains).sum() or 1))
    return np.repeat(np.arange(len(cost)), times.astype(int))


def _spread_sample(rows: Rows) -> Array:
    """Every row or, from a long table, evenly spaced rows of each class, so that a rare class stays whole."""
    share = SHARED.most_rows_for_cuts // len(rows.totals)
    if len(rows.y) <= SHARED.most_rows_for_cuts:
        return np.arange(len(rows.y))
    members = (np.flatnonzero(rows.y == label) for label in range(len(rows.totals)))
    return np.concatenate([some[:: 1 + len(some) // share] for some in members])


@helper
def random_candidate(table: CandidateTable, rng_state: Array) -> int:
    return int(table.draws[below(rng_state, len(table.draws))])


@kernel
def nudged(table: CandidateTable, candidate: int, rng_state: Array) -> int:
    """A nearby threshold, or another set of the same column's values."""
    first, stop = table.family[candidate, 0], table.family[candidate, 1]
    if table.ordered[candidate]:
        moved = candidate + 2 * (1 + below(rng_state, 1 << below(rng_state, 4))) * (2 * below(rng_state, 2) - 1)
        if first <= moved < stop:
            return moved
    return int(first + below(rng_state, stop - first))
