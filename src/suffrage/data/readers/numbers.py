"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from decimal import Decimal

import pandas as pd

from suffrage.errors import UserError

EXACT = 2**53  # past this, a float does not hold every whole number
_EXPONENT = r"(?:[eE][+-]?\d+)?"
WRITTEN_WITH = {
    ".": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:,\d\d)*,\d{{3}}|[ ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}",
}
PLAIN_NUMBER = rf"[+-]?(?:\d+\.?\d*|\.\d+){_EXPONENT}"
_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
# A currency before the number, or a unit after it. Letters that touch a whole number make a code, such as 2a.
_UNIT = r"^(?P<sign>[+-]?)(?P<before>[$€£¥] ?)?(?P<number>[+-]?[\d.,' ]*\d)(?P<after> ?[%$€£¥°][CF]?| [^\W\d]\S{0,7})?$"


def is_plain(cells: pd.Series, *, codes_too: bool) -> bool:
    """Whether all are numbers as a program writes them. A leading zero may make a code, as in 01."""
    return bool(cells.str.fullmatch(PLAIN_NUMBER).all() and (codes_too or not cells.str.match(r"0\d").any()))


def split_unit(cells: pd.Series, learnt: str = "") -> tuple[pd.Series, str]:
    """Put signs in front, and part the cells from a unit that most of them have, or that training has `learnt`."""
    if cells.str.fullmatch(PLAIN_NUMBER).all() or not cells.str.contains(r"[0-9０-９]").any():  # noqa: RUF001
        return cells, ""
    cells = cells.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-").str.replace("\u2019", "'")
    cells = cells.str.replace(r"^\((.*\d.*)\)$", r"-\1", regex=True).str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    parts = cells.str.extract(_UNIT)
    units = (parts["before"].fillna("") + parts["after"].fillna("")).str.strip()
    if units[units != ""].nunique() == 1 and (units.max() == learnt or (units != "").mean() > 0.5):
        return (parts["sign"] + parts["number"]).fillna(cells), units.max()
    return cells, ""


def as_fraction(cell: str) -> str:
    """What a workbook stores for a percentage: 0.9 for 90%. Any other cell stays as it is."""
    if not re.fullmatch(r"-?\d+(\.\d+)?%", cell):
        return cell
    return repr(float(Decimal(cell[:-1]).scaleb(-2))).removesuffix(".0")


def is_number(bare: pd.Series, marks: Iterable[str] = ".,") -> pd.Series:
    return bare.str.fullmatch("|".join(f"(?:{WRITTEN_WITH[mark]})" for mark in marks))


def shown_marks(bare: pd.Series) -> set[str]:
    """The decimal marks that some of these numbers can only be read with."""
    point, comma = (is_number(bare, mark) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def either_way(bare: pd.Series) -> pd.Series:
    """Pick out the numbers such as 1,234, whose value depends on the decimal mark."""
    return bare[bare.str.fullmatch(_EITHER_WAY)]


def merges(cells: pd.Series, numbers: pd.Series) -> bool:
    """Whether the cells are whole numbers of which some that differ have become the same float."""
    if not (large := numbers.abs() >= EXACT).any() or not cells.dropna().astype(str).str.fullmatch(r"[+-]?\d+").all():
        return False
    return bool(len({int(cell) for cell in cells[large]}) > numbers[large].nunique())


def _commas_part_thousands(bare: pd.Series, doubtful: pd.Series, unit: str, separator: str) -> bool:
    """As in $170,297, or in 1,250 beside 950: a program that had dropped 950's decimals would drop that 0 too."""
    in_english = unit in ("$", "£", "¥") or (unit == "€" and separator == ",")
    return bool(in_english or (doubtful.str.endswith("0").any() and bare.str.fullmatch(r"[+-]?[1-9]\d{0,2}").any()))


def to_numbers(
    name: str, bare: pd.Series, given: str | None, elsewhere: set[str], separator: str, unit: str = ""
) -> tuple[pd.Series, str]:
    """The numbers and their decimal mark, which is the one `given`, or else shown by the column, or `elsewhere`."""
    marks = {given} if given else shown_marks(bare)
    if not marks:
        doubtful = either_way(bare)
        usual = not len(doubtful) or (separator != ";" and not doubtful.str.contains(",").any())
        usual = usual or (separator != ";" and _commas_part_thousands(bare, doubtful, unit, separator))
        # Between commas 1.100 is normally a fraction, whatever another column does.
        at_odds = separator == "," and elsewhere == {","} and doubtful.str.contains(".", regex=False).any()
        if not at_odds and len(elsewhere) == 1:
            marks = elsewhere
        elif not at_odds and usual:
            marks = {"."}
        if not marks:
            raise UserError(
                f"line {doubtful.index[0]}: {doubtful.iloc[0]!r} in column {name!r} may hold a decimal mark or a "
                "thousands mark; say which with --decimal ',' or --decimal '.'"
            )
    mark = max(marks, key=lambda mark: (is_number(bare, mark).sum(), mark))
    if len(wrong := bare[~is_number(bare, mark)]):
        raise UserError(
            f"line {wrong.index[0]}: column {name!r} has the decimal mark {mark!r}, but holds {wrong.iloc[0]!r}"
        )
    digits = bare.str.replace("[ ',]" if mark == "." else "[ '.]", "", regex=True)
    return digits.str.replace(",", ".").astype(float), mark
