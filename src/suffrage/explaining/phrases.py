"""The wording of a row's own values and points. `sql_phrases.py` takes the same steps in SQL."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from suffrage.data.columns import UNSEEN, Array, Column
from suffrage.data.readers.times import UNITS, time_text
from suffrage.model.conditions import quoted
from suffrage.model.fuzzy_rules import GRAIN
from suffrage.model.thresholds import threshold_text

SHORT, PRECISE = 4, 6  # significant digits; a value that stands beside a sharp threshold needs more
PLAIN_EXPONENTS = (-4, 14)  # a number beyond these powers of ten is written as 4.7e-12
TINY, NUDGE = 1e-300, 1e-9  # keep a logarithm defined, and that of 1000 from falling just short of 3
MISSING, NEW = "missing", "(unseen)"
# By exponent, with the negative ones at the end. NumPy's own powers differ between processors.
_POWERS = np.array([10.0**exponent for exponent in (*range(309), *range(-301, 0))])


def number_texts(values: Array, digits: int) -> Array:
    """Round to so many significant digits, but keep the whole part."""
    sizes = np.where(np.isfinite(values), np.abs(values), 0)
    exponents = np.floor(np.log10(np.where(sizes > 0, np.maximum(sizes, TINY), 1)) + NUDGE).astype(int)
    shifts = np.where((PLAIN_EXPONENTS[0] <= exponents) & (exponents <= PLAIN_EXPONENTS[1]), 0, exponents)
    scales = _POWERS[np.maximum(0, digits - 1 - exponents + shifts)]
    rounded = np.copysign(np.floor(sizes / _POWERS[shifts] * scales + 0.5) / scales, values + 0.0)
    texts = np.array([f"{own:.9f}".rstrip("0").rstrip(".") for own in rounded.tolist()], dtype=object)
    for at in np.flatnonzero(shifts):
        texts[at] += f"e{shifts[at]}"
    for at in np.flatnonzero(~np.isfinite(values)):
        texts[at] = MISSING if math.isnan(values[at]) else f"{values[at]:g}"
    return texts


def is_duration(column: Column) -> bool:
    return column.notation.time == UNITS or "days" in column.notation.time


def cell_text(value: float, column: Column, digits: int = SHORT) -> str:
    if math.isnan(value):
        return MISSING
    if column.nominal:
        return NEW if value == UNSEEN else quoted(column.values[int(value)])
    if column.kind == "date":
        return threshold_text(math.floor(value), column)
    if column.kind == "time":
        seconds = math.copysign(math.floor(abs(value) * 1000 + 0.5) / 1000, value)
        return time_text(seconds, UNITS if is_duration(column) else "hh:mm:ss")
    return str(number_texts(np.array([value]), digits)[0])


def cell_texts(values: Array, column: Column, digits: int) -> tuple[Array, Array]:
    """Word each distinct value of a column once. Return those texts, and each row's position among them."""
    positions, distinct = pd.factorize(values, use_na_sentinel=False)
    if column.kind == "numeric":
        return number_texts(distinct, digits), positions
    return np.array([cell_text(value, column) for value in distinct.tolist()], dtype=object), positions


def texts_of(values: Array, text_of: Callable[[float], str]) -> Array:
    """Word many numbers, and each distinct one only once."""
    distinct, positions = np.unique(values, return_inverse=True)
    return np.asarray(np.array(list(map(text_of, distinct.tolist())), dtype=object)[positions])


def in_grains(points: Array | float) -> Array:
    return np.asarray(np.floor(points * GRAIN + 0.5))


def in_tenths(grains: Array) -> Array:
    return np.asarray(np.floor((grains + GRAIN / 20) / (GRAIN / 10)))


def points_note(points: Array) -> Array:
    """Write each of the points as ` (+1.2)`, or as nothing if they round to zero."""
    tenths = np.copysign(in_tenths(in_grains(np.abs(points))), points)
    return texts_of(tenths, lambda own: f" ({own / 10:+.1f})" if own else "")
