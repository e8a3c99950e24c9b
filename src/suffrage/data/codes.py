"""Numbers that stand for something else, such as 99999999 for an unknown debt."""

import re

import numpy as np

from suffrage.data.columns import Array

FEWEST_ROWS = 5  # that hold a code
FEWEST_VALUES = 10  # beside it, since a short scale may well end at 99 or start at -1
MOST_CODES = 3  # at each end of a column, as in 997, 998 and 999
_NINES = re.compile(r"-?9+[6-9](\.9*|\.0)?")


def _codes_at_the_top(distinct: Array, counts: Array) -> list[float]:
    """Find the longest run of repeated nines that lies further from the other values than half their spread."""
    codes: list[float] = []
    for n in range(1, MOST_CODES + 1):
        rest, run = distinct[:-n], distinct[-n:]
        if len(rest) < FEWEST_VALUES or not _NINES.fullmatch(repr(float(run[0]))):
            break
        is_far = run[0] / 2 - rest[-1] / 2 > (rest[-1] / 2 - rest[0] / 2) / 2
        if is_far and counts[-n:].sum() >= FEWEST_ROWS:
            codes = list(run)
    return codes


def codes_in(values: Array) -> tuple[float, ...]:
    """Find the codes in a numeric column.

    They are nines that stand far from its other values, or the one repeated negative number in a column of amounts.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    high = _codes_at_the_top(distinct, counts)
    low = [-code for code in _codes_at_the_top(-distinct[::-1], counts[::-1])]
    # In a count or a difference that only happens to reach -1, the numbers above it are commoner.
    is_lone = len(distinct) > FEWEST_VALUES and distinct[0] in (-1, -9, -99, -999) and distinct[1] >= 0
    if is_lone and counts[0] >= FEWEST_ROWS and counts[0] > counts[2]:
        low = [distinct[0]]
    return tuple(sorted(map(float, [*low, *high])))
