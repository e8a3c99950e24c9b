"""Numbers that stand for something else, such as 99999999 for an unknown debt."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from suffrage.errors import UserError

FEWEST_ROWS = 5  # that hold a code
FEWEST_VALUES = 10  # beside it, since a short scale may well end at 99 or start at -1
MOST_CODES = 3  # at each end of a column, as in 997, 998 and 999
MOST_DECLARED = 30  # since a set of codes is one word of bits in the search
_NINES = re.compile(r"-?9+[6-9](\.9*|\.0)?")
_NEGATIVE = re.compile(r"-(9*[1-9]|(\d)\2+)\.0")  # as in -7, -98 and -88
_KEY = "suffrage.codes"


def _codes_at_the_top(distinct: NDArray[Any], counts: NDArray[Any]) -> list[float]:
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


def _negative_codes(distinct: NDArray[Any], counts: NDArray[Any]) -> list[float]:
    """Find the few negative numbers in a column of amounts, if they stand apart or are too common to be amounts."""
    n = int(np.count_nonzero(distinct < 0))
    if not n or len(distinct) - n < FEWEST_VALUES or counts[:n].sum() < FEWEST_ROWS:
        return []
    if not all(_NEGATIVE.fullmatch(repr(float(value))) for value in distinct[:n]):
        return []
    stand_apart = -distinct[n - 1] > 3 * np.diff(distinct[n : n + FEWEST_VALUES]).max()
    # In a count or a difference that only happens to fall below 0, the numbers just above 0 are about as common.
    if n == 1 and distinct[0] in (-1, -9, -99, -999):
        are_common = counts[0] > counts[2]
    else:
        are_common = counts[:n].mean() > 4 * counts[n + 1 : n + FEWEST_VALUES].max()
    return list(distinct[:n]) if stand_apart or are_common else []


def _is_zero_a_code(values: NDArray[Any]) -> bool:
    """Say whether a minority of zeros lies more than a standard deviation below all the other values."""
    amounts = values[values != 0]
    if not FEWEST_ROWS <= len(values) - len(amounts) < len(amounts):
        return False
    with np.errstate(all="ignore"):
        return bool(amounts.min() > amounts.std() and len(np.unique(amounts)) >= FEWEST_VALUES)


def codes_in(values: NDArray[Any]) -> tuple[float, ...]:
    """Find the codes in a numeric column.

    They are nines that stand far from its other values, a few negative numbers among amounts, or a 0 far below those.
    """
    values = values[np.isfinite(values)]
    if len(values) < FEWEST_ROWS + FEWEST_VALUES:
        return ()
    codes = []
    ends = repr(float(values.min())), repr(float(values.max()))
    if any(map(_NINES.fullmatch, ends)) or _NEGATIVE.fullmatch(ends[0]):  # which spares most columns the sorting
        distinct, counts = np.unique(values, return_counts=True)
        low_nines = [-code for code in _codes_at_the_top(-distinct[::-1], counts[::-1])]
        codes = [*(_negative_codes(distinct, counts) or low_nines), *_codes_at_the_top(distinct, counts)]
        values = values[~np.isin(values, codes)]
    if _is_zero_a_code(values):
        codes.append(0.0)
    return tuple(sorted(map(float, codes)))


def codes_of(frame: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    """Give the codes of each column that has any: those that the user declared, or else those that it shows."""
    codes = declared_codes(frame)
    for name, cells in frame.items():
        if name not in codes and holds_numbers(cells):
            codes[name] = codes_in(cells.to_numpy(dtype=float, na_value=np.nan))
    return {name: own for name, own in codes.items() if own and name in frame}


def holds_numbers(cells: pd.Series) -> bool:
    return pd.api.types.infer_dtype(cells, skipna=True) in ("integer", "floating", "mixed-integer-float", "decimal")


def declared_codes(frame: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    return {name: tuple(codes) for name, codes in json.loads(frame.attrs.get(_KEY, "{}")).items()}


def with_declared_codes(frame: pd.DataFrame, declared: Mapping[str, Any]) -> pd.DataFrame:
    """Put the user's codes in the frame's `attrs`, where a classifier fitted on any of its rows finds them."""
    if checked := {name: _checked(frame[name], codes) for name, codes in declared.items()}:
        frame.attrs[_KEY] = json.dumps(declared_codes(frame) | checked)
    return frame


def _checked(cells: pd.Series, codes: Any) -> list[float]:
    if not holds_numbers(cells):
        raise UserError(f"only a column of numbers has codes, and {cells.name!r} is not one")
    given = list(codes) if pd.api.types.is_list_like(codes) else [codes]
    if [str(code).lower() for code in given] == ["none"]:
        return []
    try:
        numbers = sorted({float(code) + 0.0 for code in given})
    except (TypeError, ValueError):
        numbers = [np.nan]
    if not np.isfinite(numbers).all() or len(numbers) > MOST_DECLARED:
        raise UserError(f"the codes of column {cells.name!r} must be up to {MOST_DECLARED} numbers, or none")
    if numbers and cells.dropna().isin(numbers).all():
        raise UserError(f"column {cells.name!r} would hold nothing but codes; read it with --categorical instead")
    return numbers
