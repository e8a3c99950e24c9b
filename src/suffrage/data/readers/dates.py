"""Dates as people and spreadsheets write them."""

from typing import Any

import pandas as pd

from suffrage.errors import UserError

_TIME = r"(?:(?:T|,? +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AaPp][Mm])? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = r"(?:\d\d?[-/]\d\d?[-/](?:\d{4}|\d\d)|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d)"
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_NAMED = rf"{_WEEKDAY}(?:\d\d?[- ]{_MONTH}[- ,]+(?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}})"
_SAS = r"(\d\d?)((?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(\d{4}|\d\d)(?:[: ](\d\d?:\d\d(?::[\d.]+)?))?"
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?"
_YEAR_AND_MONTH = r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])"


def is_date(cells: pd.Series) -> pd.Series:
    return cells.str.fullmatch(rf"(?:(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}){_TIME}|{_YEAR_AND_MONTH}|{_SAS})")


def _day_and_month(cells: pd.Series) -> pd.DataFrame:
    """The first two numbers of the dates that end in their year."""
    return cells[cells.str.match(r"\d\d?[-/.]")].str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").dropna().astype(int)


def shown_orders(cells: pd.Series) -> set[str]:
    """The orders, dmy or mdy, that some of these dates can only be read in."""
    pairs = _day_and_month(cells)
    return {order for order, day in (("dmy", 0), ("mdy", 1)) if (pairs[day] > 12).any()}


def in_either_order(cells: pd.Series) -> pd.Series:
    """Pick out the dates such as 01/02/2024, whose day depends on the order."""
    pairs = _day_and_month(cells)
    return cells[pairs.index[(pairs[0] != pairs[1]) & (pairs.max(axis=1) <= 12)]]


def to_dates(name: str, cells: pd.Series, given: str | None, elsewhere: set[str]) -> tuple[pd.Series, Any]:
    """The dates and their order, which is the one `given`, or else shown by the column, or else `elsewhere`."""
    if cells.str.fullmatch(_ISO).all():  # the usual kind, which needs none of the slow steps below
        moments = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce").dt.tz_localize(None)
        if moments.notna().all():
            return moments, ""
    cells = cells.str.replace(f"^{_SAS}$", r"\1-\2-\3 \4", regex=True).str.rstrip()
    pairs, orders = _day_and_month(cells), {given} if given else shown_orders(cells) or elsewhere
    doubtful = cells[pairs.index[pairs[0] != pairs[1]]]
    if len(orders) != 1 and len(doubtful):
        raise UserError(
            f"line {doubtful.index[0]}: day and month are ambiguous in the dates of column {name!r}, such as "
            f"{doubtful.iloc[0]!r}; say which is first with --date-order dmy or mdy"
        )
    # With four digits and the year first, the parser has nothing to guess. Centuries are as in Excel.
    short = rf"^(\d\d?[-/. ](?:\d\d?|{_MONTH})[-/., ]+)(\d\d)(?!\d)"
    full = cells.str.replace(short, lambda found: f"{found[1]}{20 if found[2] < '30' else 19}{found[2]}", regex=True)
    parts = full.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})(.*)").dropna()
    month, day = (parts[1], parts[0]) if "dmy" in orders else (parts[0], parts[1])
    texts = (parts[2] + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + parts[3]).reindex(cells.index).fillna(full)
    moments = pd.to_datetime(texts, format="mixed", utc=True, errors="coerce").dt.tz_localize(None)
    if len(wrong := cells[moments.isna() | (texts.str.extract(r"^\d{4}[-/.](\d\d)")[0] > "12")]):
        raise UserError(f"line {wrong.index[0]}: {wrong.iloc[0]!r} in column {name!r} is no real date; correct it")
    if len(pairs):
        return moments, min(orders) if len(orders) == 1 else ""
    if cells.str.contains(_MONTH).any():
        return moments, "named"
    return moments, "" if cells.str.match(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:[^AaPp]*$)").all() else "ymd"
