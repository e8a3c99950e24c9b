"""Dates in the patterns of Java's SimpleDateFormat, as ARFF declares them."""

import re

import pandas as pd

from suffrage.errors import UserError

# A run of a letter means what the longest of these that it starts with does.
_DIRECTIVES = {
    "y": "%y", "yyy": "%Y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j", "E": "%a",
    "EEEE": "%A", "u": "%u", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "z": "%z", "Z": "%z",
    "X": "%z",
}  # fmt: skip
# Hours ahead of UTC. Where an abbreviation has several meanings, Java's is the North American or European one.
_ZONES = {
    "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9,
    "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6,
    "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "HST": -10,
}  # fmt: skip


def _directive(part: re.Match[str]) -> str:
    if part[2] is None:
        return (part[0] if part[1] is None else part[1] or "'").replace("%", "%%")
    if not (known := [letters for letters in _DIRECTIVES if part[0].startswith(letters)]):
        raise UserError(f"the date pattern has {part[0]!r}, which is not supported; write the dates as yyyy-MM-dd")
    return _DIRECTIVES[known[-1]]


def _moments(cells: pd.Series, form: str) -> pd.Series:
    return pd.to_datetime(cells, format=form, errors="coerce", utc=True).dt.tz_localize(None).dt.as_unit("us")


def _in_javas_century(moments: pd.Series) -> pd.Series:
    """A year of two digits lies within the 80 years before now and the 20 after."""
    century, end = pd.DateOffset(years=100), pd.Timestamp.now() + pd.DateOffset(years=20)
    return moments.mask(moments >= end, moments - century).mask(moments < end - century, moments + century)


def parse_java_dates(cells: pd.Series, pattern: str) -> pd.Series:
    """In UTC, with NaT for a cell that does not fit. A pattern with no date gives times of day."""
    form = re.sub(r"'([^']*)'|([A-Za-z])\2*|%", _directive, pattern) or "ISO8601"
    if "%z" in form:
        cells = cells.str.replace(r"(GMT|UTC)(?=[+-]\d)", "", regex=True)
        cells = cells.str.replace(
            rf"(?<![A-Z])({'|'.join(_ZONES)})\b", lambda zone: f"{_ZONES[zone[0]]:+03}00", regex=True
        )
    if "%f" in form:  # Java counts milliseconds, so that .5 is .005
        cells = cells.str.replace(r"(:\d\d?[.,])(\d\d?)(?!\d)", lambda found: found[1] + found[2].zfill(3), regex=True)
    moments = _moments(cells, form)
    if "%y" in form:  # Java takes a year of four digits as it stands
        moments = _in_javas_century(moments).fillna(_moments(cells, form.replace("%y", "%Y")))
    return moments if not pattern or re.search("%[YymbBdj]", form) else moments - moments.dt.normalize()
