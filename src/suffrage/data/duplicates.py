"""Telling duplicates of a row from rows that are alike by chance.

A duplicate in a test fold flatters a model that saw the row in training. But new rows of a few flags match old ones
too, and holding all such matches out would hide what the model really knows.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.codes import codes_of
from suffrage.data.columns import Array

_ODD = np.uint64(0x9E3779B97F4A7C15)
FEW_VALUES = 20
RECENT_BLOCKS = 16
MOST_EXCESS = 1.25  # rows, over the number that chance would put in the same patterns
# How many rows chance must give a pattern for its repeats to count as independent: in a table that has no
# more repeats than chance explains, and in one that has.
EXPECTED_BY_CHANCE, EXPECTED_AMONG_DUPLICATES = 0.1, 20.0


def row_patterns(X: pd.DataFrame) -> Array:
    """A number for each row, which equal rows share."""
    # A checksum of a few measurements tells most rows apart. Only those that tie need all their columns hashed.
    keys = np.zeros(len(X), dtype=np.uint64)
    for position in np.flatnonzero(X.dtypes.map(lambda dtype: dtype == np.float64))[:4]:
        keys = (keys ^ (keys >> np.uint64(29))) * _ODD + X.iloc[:, position].to_numpy().view(np.uint64)
    ordered = np.sort(keys)
    tied, start = np.flatnonzero(pd.Series(keys).isin(ordered[1:][ordered[1:] == ordered[:-1]])), 0
    while len(tied) and start < X.shape[1]:
        part = X.iloc[tied, start : (start := 2 * start + 8)]
        keys[tied] = pd.util.hash_array(keys[tied]) + pd.util.hash_pandas_object(part, index=False).to_numpy()
        tied = tied[pd.Series(keys[tied]).duplicated(keep=False)]
    return np.asarray(pd.factorize(keys)[0]) if len(tied) else np.arange(len(X))


def find_duplicates(
    X: pd.DataFrame, y: pd.Series, times: Array | None = None, codes: Mapping[Any, tuple[float, ...]] | None = None
) -> Array | None:
    """Give each row a number that only its duplicates share, or return None if there are none.

    In a log, a reading that comes again at another of the `times` is a new row. A row of nothing but gaps and `codes`
    copies no other. By default, the codes are the table's own.
    """
    timed = X if times is None else pd.concat([pd.Series(times, X.index, float), X], axis=1, ignore_index=True)
    patterns = row_patterns(timed)
    if patterns.max() + 1 == len(X):
        return None
    originals = -1 - np.arange(len(X))
    if len(rows := np.flatnonzero(~_are_blank(X, codes_of(X) if codes is None else codes))):
        patterns = pd.factorize(patterns[rows])[0]
        counts = np.bincount(patterns)
        independent = repeat_by_chance(timed.iloc[rows], patterns, counts)
        pasted = _originals_of_pasted_table(patterns, y.iloc[rows])
        originals[rows] = np.where(independent, len(counts) + pasted, patterns)
    duplicates = np.asarray(pd.factorize(originals)[0])
    return duplicates if duplicates.max() + 1 < len(X) else None


def _are_blank(X: pd.DataFrame, codes: Mapping[Any, tuple[float, ...]]) -> Array:
    """Find the rows of only gaps and codes. A column of few values shows no codes, so it may hold another's."""
    shared = {code for own in codes.values() for code in own if code}
    is_blank = np.ones(len(X), dtype=bool)
    for name, cells in X.items():
        is_blank &= (cells.isna() | cells.isin([*shared, *codes.get(name, ())])).to_numpy()
        if not is_blank.any():
            break
    return is_blank


def repeat_by_chance(X: pd.DataFrame, patterns: Array, counts: Array, most_excess: float = np.inf) -> Array:
    """Say for each row whether chance explains the `counts` of its pattern.

    It explains none if together they are over `most_excess` times as large as expected.
    """
    expected = counts.sum() * _pattern_chances(X.iloc[np.unique(patterns, return_index=True)[1]], counts)
    excess = counts.sum() / np.sum(expected / -np.expm1(-expected))  # a Poisson count's mean, given that it is not 0
    least = EXPECTED_BY_CHANCE if excess < MOST_EXCESS else EXPECTED_AMONG_DUPLICATES
    return np.asarray((expected >= least)[patterns] & (excess <= most_excess))


def _originals_of_pasted_table(patterns: Array, y: pd.Series) -> Array:
    """If the whole table was pasted k times, every row's count is a multiple of k, and each k are one row."""
    cells = pd.DataFrame({"pattern": patterns, "label": np.asarray(y)}).groupby(["pattern", "label"], sort=False)
    sizes = cells.size().to_numpy()
    times, different = int(np.gcd.reduce(sizes)), len(set(sizes))
    # Equal counts are a designed experiment's replicates, and a few counts may share a factor by chance.
    times = times if different > 3 and times ** min(different, 10) >= 100 else 1
    return np.asarray((np.cumsum(sizes) - sizes)[cells.ngroup()] + cells.cumcount().to_numpy() // times)


def _pattern_chances(distinct: pd.DataFrame, counts: Array) -> Array:
    """The chance of each distinct row, if blocks of columns were independent of each other."""
    blocks: list[Array] = []
    chances = np.ones(len(distinct))
    for _, cells in distinct.items():
        chances *= _share_of_steps_used(cells)
        codes = pd.factorize(cells, use_na_sentinel=False)[0]
        for position in range(max(0, len(blocks) - RECENT_BLOCKS), len(blocks)):
            # Columns that exclude or determine each other, such as one-hot flags, are one variable.
            most = min(blocks[position].max() + codes.max(), max(FEW_VALUES, len(distinct) / 2))
            pairs = blocks[position] * (codes.max() + 1) + codes
            if len(pd.unique(pairs[:5000])) <= most + 1 and (joint := pd.factorize(pairs)[0]).max() <= most:
                blocks[position] = joint
                break
        else:
            blocks.append(codes)
    for codes in blocks:
        chances *= np.bincount(codes, counts)[codes] / counts.sum()
    return np.maximum(chances, 1e-300)


def _share_of_steps_used(cells: pd.Series) -> float:
    """A fine measurement could have taken many values between those that it did."""
    if cells.dtype.kind not in "fiu" or len(values := np.unique(cells.dropna().to_numpy(float))) < FEW_VALUES:
        return 1.0
    gaps = np.diff(values / 2)
    return float(gaps.min() / np.median(gaps))
