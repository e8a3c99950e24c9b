"""Numbers in rules and formulas, as a person or a word processor types them."""

import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.errors import UserError

DASHES = "\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{FIGURE DASH}\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}"
_MINUS_SIGNS = str.maketrans(dict.fromkeys(DASHES, "-"))
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_PERCENTAGE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)) ?%")
_NAMES_PERCENT = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)


def with_plain_minus(text: str) -> str:
    return text.translate(_MINUS_SIGNS)


def as_fraction(percent: str) -> str:
    return str(Decimal(percent).scaleb(-2))


def check_decimal_point(number: str, columns: Sequence[Column], *, is_printed: bool) -> None:
    """Refuse 1.500 where the table's writer may mean thousands by it.

    A printed model has only decimal points, but a number that ends in 0 was typed into it.
    """
    if not _MAY_BE_THOUSANDS.fullmatch(number) or (is_printed and not number.endswith("0")):
        return
    if any(column.notation.decimal == "," for column in columns):
        fraction = f"{float(number):g}" if number.endswith("0") else f"{number}0"
        raise UserError(
            f"{number} is ambiguous, since the table has decimal commas; write {number.replace('.', '')} or {fraction}"
        )


def _from_percent(percent: str, column: Column, values: Array) -> str:
    """Take 50% for 50 in a column of percentages, and for 0.5 in a column of fractions."""
    known, fraction = values[~np.isnan(values)], as_fraction(percent)
    if column.notation.unit == "%":
        return percent
    if (np.abs(known) <= 1).all():
        return fraction
    if _NAMES_PERCENT.search(column.name):
        return percent
    low, high = np.quantile(known, [0.05, 0.95])
    if len(usual := [one for one in (percent, fraction) if low <= float(one) <= high]) == 1:
        return usual[0]
    raise UserError(f"{percent}% is ambiguous for column {column.name!r}; write {percent} or {float(fraction):g}")


def plain_number(text: str, at: int, columns: Sequence[Column], matrix: Array, *, is_printed: bool) -> str:
    """Write a value of the numeric column at `at` as Python reads it. What is no number stays as it is."""
    column, text = columns[at], with_plain_minus(text)
    if percentage := _PERCENTAGE.fullmatch(text):
        check_decimal_point(percentage[1], columns, is_printed=is_printed)
        return _from_percent(percentage[1], column, matrix[:, at])
    number = text.removesuffix(column.notation.unit).removeprefix(column.notation.unit).strip()
    check_decimal_point(number, columns, is_printed=is_printed)
    return number
