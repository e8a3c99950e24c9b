"""Telling a table's header from its rows. These look at a corner of the sheet, in which a gap is NaN."""

import pandas as pd

from suffrage.data.readers.cells import is_measure, with_values
from suffrage.data.readers.numbers import PLAIN_NUMBER, is_number
from suffrage.errors import UserError

TOP = 200  # the rows that show whether a column holds numbers
_SURVEY_WORDS = r'(?:Open-Ended )?Response|\{"ImportId".*'


def measured_columns(body: pd.DataFrame) -> list[int]:
    """Those that hold numbers, dates or times."""
    top = body[:TOP]
    cells = pd.Series(top.to_numpy().ravel(), dtype="str")
    plain = (cells.isna() | cells.str.fullmatch(PLAIN_NUMBER)).to_numpy().reshape(top.shape).all(axis=0)

    def is_measured(cells: pd.Series) -> bool:
        return bool(len(values := with_values(cells)) and is_measure(values).mean() > 0.6)

    known = plain & top.notna().to_numpy().any(axis=0)
    return [place for place, is_plain in zip(top, known, strict=True) if is_plain or is_measured(top[place])]


def count_words(row: pd.Series, places: list[int]) -> int:
    cells = with_values(row[places].astype("str"))
    cells = cells[~is_number(cells)]
    numeric = cells.index[cells.str.contains(r"^\W*\d|^[\w, ]+\.? \d.*\d{4}|^PT?\d")]
    # One at a time, since each may have a unit of its own.
    return len(cells) - sum(is_measure(cells[[place]]).all() for place in numeric)


def reads_as_data(corner: pd.DataFrame) -> bool:
    measured = measured_columns(corner.iloc[1:])
    return bool(measured) and not count_words(corner.iloc[0], measured)


def _categorical(body: pd.DataFrame, measured: list[int]) -> list[int]:
    return [
        place for place, cells in body.items() if place not in measured and 0 < 2 * cells.nunique() <= cells.count()
    ]


def is_header(corner: pd.DataFrame) -> bool:
    """A name is a word above numbers, or a word that its column of categories never holds."""
    first, body = corner.iloc[0], corner.iloc[1:]
    if 0 < (repeats := (body.to_numpy() == first.to_numpy()).all(axis=1)).sum() < 0.1 * len(body):
        body = body[~repeats]  # as where files were joined, headers and all
    measured = measured_columns(body)
    categorical = _categorical(body, measured)
    recurring = sum(body[position].eq(first[position]).any() for position in categorical)
    words = count_words(first, measured)
    if words and (2 * words >= len(measured) or not recurring):
        return True
    if list(first[:-1]) == [str(position) for position in first.index[:-1]] and len(first) > 2 and not recurring:
        return True  # as pandas names the columns of an array
    if not categorical:
        return not measured
    if 2 * recurring > len(categorical) or (measured and recurring):
        return False
    if not measured and 2 * recurring < len(categorical) and first.dropna().is_unique:
        return True
    raise UserError(f"line {corner.index[0]} may be a header or a row of data; say which with --header or --no-header")


def is_survey_row(corner: pd.DataFrame) -> bool:
    """Whether the first row has SurveyMonkey's or Qualtrics' own words, which no row below has."""
    first, body = corner.iloc[0].astype("str"), corner.iloc[1:]
    marked = first.index[first.str.fullmatch(_SURVEY_WORDS)]
    return bool(len(marked)) and not any(body[place].eq(first[place]).any() for place in marked)


def continues_header(corner: pd.DataFrame) -> bool:
    """Whether the first row has words above the numbers, or questions, and nothing that the other rows hold.

    Values that are merely rare prove nothing: such a row is data.
    """
    first, body = corner.iloc[0].astype("str"), corner.iloc[1:]
    if is_survey_row(corner) or body.iloc[0].astype("str").str.startswith('{"ImportId"').any():
        return True
    values, measured = with_values(first).reindex(corner.columns), measured_columns(body)
    words = count_words(first, measured)
    if words < values[measured].count() or (body[:TOP].to_numpy() == first.to_numpy()).any():
        return False
    questions = sum(first[place].endswith("?") for place in values.dropna().index if place not in measured)
    is_unit = words == 1 and values.dropna().str.fullmatch(r"\D{1,8}").all()
    return bool(words + questions > 1 or is_unit or (words and values.count() > 2))


def joined_names(upper: pd.Series, lower: pd.Series, is_survey: bool) -> pd.Series:
    """The lower row holds units or questions, unless the upper one has titles over groups of columns."""
    titles = upper.ffill()
    if not (grouped := titles.duplicated(keep=False) & titles.notna()).any():
        return upper
    if not is_survey and (names := lower.fillna(upper)).dropna().is_unique:
        return names
    return upper.mask(grouped & lower.notna(), titles + ": " + lower)
