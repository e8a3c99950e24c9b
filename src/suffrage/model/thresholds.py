"""Thresholds that are short to print, and that print exactly as they compute."""

import math
import sys

import numpy as np

from suffrage.data.columns import Column
from suffrage.data.readers.times import DAY, MICRO, time_text

LARGEST = sys.float_info.max
TIME_STEPS = (DAY * MICRO, 3600 * MICRO, 600 * MICRO, 60 * MICRO, *(10**power for power in range(7, -1, -1)))


def _time_between(low: int, high: int) -> int:
    """In microseconds. It has no finer unit than the two times have, so that 12:59 and 13:00 give 12:59."""
    middle = (low + high) / 2
    for step in TIME_STEPS:
        if abs((rounded := round(middle / step) * step) - middle) <= (high - low) / 4 and rounded < high:
            return rounded
        if low % step == high % step == 0 and step in (60 * MICRO, *TIME_STEPS[5:]):
            break
    return max(low, int(middle // step * step))


def simplest_between(low: float, high: float, column: Column) -> float:
    """The simplest t with low <= t < high, kept to the middle half of the gap where it can be."""
    low, high = max(float(low), -LARGEST), min(float(high), LARGEST)
    middle, slack = low / 2 + high / 2, high / 4 - low / 4
    if column.kind == "time":
        return _time_between(round(low * MICRO), round(high * MICRO)) / MICRO
    if column.kind == "date":
        for step in (DAY, 3600, 60, 1):
            moment = float(middle // step * step)
            if moment >= low:
                return moment
        return low
    if slack > 0:
        coarsest = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
        for digits in range(coarsest, coarsest + 18):
            try:
                rounded = round(middle, digits) + 0.0  # adding zero turns -0.0 into 0.0
            except OverflowError:  # as when 1.7e308 rounds to 2e308
                continue
            if abs(rounded - middle) <= slack and low <= rounded < high:
                return rounded
    return low


def threshold_between(low: float, high: float, column: Column) -> float:
    """A simple t with low <= t < high for a sharp condition. For a date, it is a day's last moment if it can be.

    Such a condition prints as `< 2024-04-01` or `>= 2024-04-01`, and keeps a day's rows together.
    """
    simplest = simplest_between(low, high, column)
    if column.kind != "date" or simplest % DAY:
        return simplest
    ends_of_days = ((round(midnight * MICRO) - 1) / MICRO for midnight in (simplest + DAY, simplest))
    return next((end for end in ends_of_days if low <= end < high), simplest)


def exact_text(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def threshold_text(value: float, column: Column) -> str:
    if column.kind == "time":
        return time_text(value, column.notation.time)
    if column.kind == "date":
        unit = "s" if value % 1 == 0 else "us"
        if value % DAY == 0:
            unit = "D"
        moment = np.datetime64(round(value * 1e6), "us").astype(f"datetime64[{unit}]")
        return str(moment).replace("T", " ")
    return exact_text(value)
