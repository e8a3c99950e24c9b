"""Telling whether a column of text holds numbers, dates or categories, and converting it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from suffrage.data.dates import is_date, shown_orders, to_dates
from suffrage.data.numbers import is_number, is_plain, shown_marks, split_unit, to_numbers
from suffrage.errors import UserError

# Among numbers or dates these mean missing. Among categories they are categories.
_NO_VALUE = {
    "na", "n/a", "n.a.", "nan", "nat", "null", "none", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".",
    "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
}  # fmt: skip


@dataclass(frozen=True)
class Conventions:
    """What the user said of the file, where `decimal` and `date_order` are not None, and what training `learnt`."""

    decimal: str | None = None
    date_order: str | None = None
    separator: str = ""
    learnt: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ",") or self.date_order not in (None, "dmy", "mdy"):
            raise UserError("the decimal mark is '.' or ',', and the date order is dmy or mdy")


def with_values(cells: pd.Series) -> pd.Series:
    return cells[cells.notna() & ~cells.str.lower().isin(_NO_VALUE)]


def is_measure(cells: pd.Series) -> pd.Series:
    """Which cells are numbers or dates."""
    numbers = is_number(split_unit(cells)[0])
    return numbers if numbers.all() else numbers | is_date(cells)


def _kind_of(column: pd.Series, cells: pd.Series, bare: pd.Series) -> str:
    """A column that is nearly all numbers or dates counts as that, so that a stray word in it is an error."""
    words = set(column.drop(cells.index).dropna().str.lower())
    if (len(words) > 1 or "none" in words) and cells.nunique() <= 10:
        return "nominal"  # as in none, 1, 2, where it is an answer and not the lack of one
    if not len(cells):
        return "numeric"
    if bare.str.fullmatch(r"0\d+").any() and bare.str.fullmatch(r"\d+").mean() > 0.5:
        return "nominal"  # codes such as 01
    return "numeric" if _mostly(cells, is_number(bare)) else "date" if _mostly(cells, is_date(cells)) else "nominal"


def _mostly(cells: pd.Series, fits: pd.Series) -> bool:
    """Few values, as in 2, 3, 4 and "5more", are categories unless the odd ones are very rare."""
    if fits.mean() >= 0.98 or fits.mean() < 0.5:
        return bool(fits.mean() >= 0.98)
    distinct = cells[fits].nunique()
    return bool(distinct > max(10, cells[~fits].nunique()) or ((~fits).sum() == 1 and distinct > 3))


def convert_columns(
    cells: pd.DataFrame, kinds: Mapping[str, str], conventions: Conventions
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The typed table, and its units and order of day and month, if it has any. `kinds` overrules inference."""
    numbers, dates, plain = {}, {}, {}
    units: dict[str, str] = {}
    for name, column in cells.items():
        if kinds.get(name, "numeric") == "numeric" and is_plain(column.dropna(), codes_too=name in kinds):
            plain[name] = column
            continue
        values = with_values(column)
        bare, unit = split_unit(values) if kinds.get(name, "numeric") == "numeric" else (values, "")
        kind = kinds.get(name) or _kind_of(column, values, bare)
        if kind == "numeric":
            numbers[name] = bare
            units |= {name: unit} if unit else {}
            if unit and unit != (usual := conventions.learnt.get("units", {}).get(name, unit)):
                raise UserError(f"column {name!r} is in {unit}, but was in {usual} in training; convert it")
            _refuse_strays(name, values[~is_number(bare)], "number", name in kinds)
        elif kind == "date":
            dates[name] = values
            _refuse_strays(name, values[~is_date(values)], "date", name in kinds)
    if numbers or conventions.decimal or conventions.separator == ";":  # then even 1.234 may not be plain
        numbers |= {name: column.dropna() for name, column in plain.items()}
        plain = {}
    marks = {mark for bare in numbers.values() for mark in shown_marks(bare)}
    orders = {order for values in dates.values() for order in shown_orders(values)}
    orders = orders or set(filter(None, [conventions.date_order or conventions.learnt.get("date_order")]))
    typed = dict(cells.items()) | {name: column.astype(float) for name, column in plain.items()}
    for name, bare in numbers.items():
        typed[name] = to_numbers(name, bare, conventions.decimal, marks, conventions.separator)
    for name, values in dates.items():
        typed[name] = to_dates(name, values, conventions.date_order, orders)
    learnt = {"units": units, "date_order": min(orders) if dates and len(orders) == 1 else None}
    return pd.DataFrame(typed, index=cells.index), {key: value for key, value in learnt.items() if value}


def _refuse_strays(name: str, strays: pd.Series, kind: str, from_training: bool) -> None:
    if len(strays):
        remedy = "" if from_training else f", or use --drop or --categorical {name}"
        more = f" (and {len(strays) - 1} more)" if len(strays) > 1 else ""
        raise UserError(
            f"line {strays.index[0]}: column {name!r} holds {kind}s, but {strays.iloc[0][:40]!r}{more} is not one; "
            f"correct it or write ? for missing{remedy}"
        )
