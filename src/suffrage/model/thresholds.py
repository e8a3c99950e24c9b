"""Thresholds that are short to print, and that print exactly as they compute."""

import math

import numpy as np

from suffrage.data.columns import Column

DAY = 86_400


def threshold_between(low: float, high: float, column: Column) -> float:
    """The simplest t with low <= t < high, kept to the middle half of the gap where it can be."""
    low, high = float(low), float(high)
    middle, slack = low / 2 + high / 2, high / 4 - low / 4
    if column.kind == "date":
        for step in (DAY, 3600, 60, 1):
            moment = float(middle // step * step)
            if moment >= low:
                return moment
        return low
    if slack > 0:
        coarsest = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
        for digits in range(coarsest, coarsest + 18):
            rounded = round(middle, digits) + 0.0  # adding zero turns -0.0 into 0.0
            if abs(rounded - middle) <= slack and low <= rounded < high:
                return rounded
    return low


def threshold_text(value: float, column: Column) -> str:
    if column.kind == "date":
        unit = "D" if value % DAY == 0 else "s" if value % 1 == 0 else "us"
        return str(np.datetime64(round(value * 1e6), "us").astype(f"datetime64[{unit}]")).replace("T", " ")
    return repr(float(value)).removesuffix(".0")
