"""Finding the table among a sheet's rows: its header, and the titles and totals round it."""

import re
from collections.abc import Iterable
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd

from suffrage.data.limits import check_size
from suffrage.data.readers.cells import is_measure, with_values
from suffrage.data.readers.delimited import Row
from suffrage.data.readers.numbers import is_number
from suffrage.errors import UserError, listed

TOP = 200  # the rows that are looked at to find the header
_CHUNK = 20_000


def _grid(rows: Iterable[Row]) -> tuple[pd.DataFrame, pd.Series]:
    """Trimmed cells by line, with NaN for an empty one, and how many cells each line had."""
    rows, chunks, width = iter(rows), [], 0
    lengths: dict[int, int] = {}
    while chunk := dict(islice(rows, _CHUNK)):
        lengths |= {line: len(cells) for line, cells in chunk.items()}
        width = max(width, *map(len, chunk.values()))
        check_size(len(lengths), width)
        by_column = chain.from_iterable(zip_longest(*chunk.values(), fillvalue=""))
        cells, lines = _trimmed(pd.Series(list(by_column), dtype="str")).array, pd.Index(list(chunk))
        columns = (cells[start : start + len(lines)] for start in range(0, len(cells), len(lines)))
        chunks.append(pd.DataFrame(dict(enumerate(columns)), index=lines))
    grid = pd.concat(chunks).astype("str") if width else pd.DataFrame()
    grid = grid.dropna(how="all").dropna(axis=1, how="all")
    if grid.empty:
        raise UserError("it has no rows")
    return grid, pd.Series(lengths)


def _trimmed(cells: pd.Series) -> pd.Series:
    if not cells.str.isascii().all():
        cells = cells.str.normalize("NFC").str.replace("[\u00a0\u202f]", " ", regex=True).str.replace("\u200b", "")
    cells = cells.str.strip()
    return cells.mask(cells == "")


def _telling(grid: pd.DataFrame) -> pd.DataFrame:
    """The first and last few columns, which say as much of the layout as thousands would."""
    return grid if grid.shape[1] <= 16 else grid.iloc[:, [*range(8), *range(-8, 0)]]


def _measured(body: pd.DataFrame) -> list[int]:
    """The columns that hold numbers or dates."""
    values = {position: with_values(cells.mask(cells == "?")) for position, cells in _telling(body[:TOP]).items()}
    return [position for position, cells in values.items() if len(cells) and is_measure(cells).mean() > 0.6]


def _words_in(row: pd.Series, positions: list[int]) -> int:
    cells = with_values(row[positions].mask(row == "?").astype("str"))
    # One at a time, since each may have a unit of its own.
    return sum(not is_measure(cells[[position]]).all() for position in cells.index[~is_number(cells)])


def _is_header(grid: pd.DataFrame) -> bool:
    """A name is a word above numbers, or a word that its column of categories never holds."""
    grid = _telling(grid)
    first, body = grid.iloc[0], grid.iloc[1:]
    if (repeats := body.eq(first).all(axis=1)).mean() < 0.1:  # as where files were joined, headers and all
        body = body[~repeats]
    measured = _measured(body)
    categorical = [p for p in grid.columns if p not in measured and 0 < 2 * body[p].nunique() <= body[p].count()]
    recurring = sum(body[position].eq(first[position]).any() for position in categorical)
    words = _words_in(first, measured)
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
    raise UserError(f"line {grid.index[0]} may be a header or a row of data; say which with --header or --no-header")


def _count_titles(grid: pd.DataFrame) -> int:
    """Rows above the table are # comments, or at most half full, or are less than full and end at an empty row."""
    if comments := int(np.argmin(grid.iloc[:TOP, 0].str.match("#.").to_numpy(bool))):
        below = grid.iloc[comments:]
        if _measured(below.iloc[1:]):  # the last comment may be the header itself, as NumPy writes it
            is_header = _reads_as_data(below) and grid.iloc[comments - 1].count() == below.iloc[0].count()
            if not _reads_as_data(grid):
                return comments - is_header
    filled, lines = grid.iloc[:TOP].notna().sum(axis=1).to_numpy(), grid.index[:TOP]
    full = filled.max()
    sparse = int(np.argmax(filled > full / 2))
    short = int(np.argmax(filled == full))
    return short if short and lines[short] > lines[short - 1] + 1 and short < 20 else sparse


def find_table(rows: Iterable[Row], header: bool | None, *, padded: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """The cells under their names, indexed by line, and notes. Unless `padded`, a short line is an error."""
    grid, lengths = _grid(rows)
    filled, titles = grid.index, _count_titles(grid)
    if header is None:
        header = _is_header(grid.iloc[titles:])
    elif titles and header and _reads_as_data(grid.iloc[titles:]):
        titles = 0  # the header is the sparse row, with some names missing
    if not header and not grid.iloc[:titles, 0].str.startswith("#").all():
        # A sparse row may be data, and only a lone cell is surely a title.
        titles = int(np.argmax(grid.notna().sum(axis=1).to_numpy() > min(1, grid.shape[1] - 1)))
    notes = [f"passed over {titles} rows above the table"] if titles else []
    grid = grid.iloc[titles:].dropna(axis=1, how="all")
    if not header and not padded:  # columns are known only by their places, so an empty one must keep its own
        grid = grid.reindex(columns=range(grid.columns.max() + 1)).astype("str")
    names = pd.Series([f"column{position + 1}" for position in grid.columns], grid.columns)
    top = grid.index[0]
    if header:
        grid, given = _take_header(grid, notes)
        names = given.fillna(names)
    else:
        notes.append(f"there is no header, so the columns are called column1 to {names.iloc[-1]}")
    grid = _without_footer(grid, lengths < lengths[top], notes)
    if not padded:
        _refuse_ragged(grid, lengths, top)
    inside = lengths.loc[top : filled[-1]]
    if len(empty := inside[inside > 0].index.difference(filled)):
        notes.append(f"passed over lines with no values: {listed(empty, 5)}")
    if names.duplicated().any():
        raise UserError(f"more than one column is called {names[names.duplicated()].iloc[0]!r}; rename them")
    return grid.mask(grid == "?").set_axis(list(names), axis=1), notes


def _reads_as_data(grid: pd.DataFrame) -> bool:
    measured = _measured(grid.iloc[1:])
    return bool(measured) and not _words_in(grid.iloc[0], measured)


def _continues_header(body: pd.DataFrame) -> bool:
    """Whether the first row has only words above the numbers, and nothing that the other rows hold."""
    if not (measured := _measured(body.iloc[1:])):
        return False
    first, words = with_values(body.iloc[0].astype("str")).reindex(body.columns), _words_in(body.iloc[0], measured)
    if words < first[measured].count() or _telling(body.iloc[1:TOP]).eq(_telling(body[:1]).iloc[0]).any(axis=None):
        return False
    return words > 1 or (words == 1 and bool(first.dropna().astype("str").str.fullmatch(r"\D{1,8}").all()))


def _take_header(grid: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    names, body = grid.iloc[0], grid.iloc[1:]
    if (repeats := body.eq(names).all(axis=1)).any() and body.shape[1] > 1:
        notes.append(f"passed over {repeats.sum()} repeats of the header")
        body = body[~repeats]
    if _continues_header(body):
        # Either units under the names, or names under the titles of groups of columns.
        if names.iloc[1:].isna().any() or not names.is_unique:
            names = body.iloc[0].fillna(names)
        notes.append(f"lines {grid.index[0]} and {grid.index[1]} were both taken as the header")
        body = body.iloc[1:]
    return body, names


def _sums_up(grid: pd.DataFrame) -> bool:
    """Whether the last row is more than a row that happens to be called Total."""
    last, body = grid.iloc[-1], grid.iloc[:-1]
    if (last.isna() & body.notna().all()).any() or _words_in(last, _measured(body)):
        return True
    numbers = _telling(grid).apply(lambda cells: pd.to_numeric(cells.str.replace(",", "."), errors="coerce"))
    return bool(np.isclose(numbers.iloc[:-1].sum(), numbers.iloc[-1], rtol=1e-3).any())


def _without_footer(grid: pd.DataFrame, short: pd.Series, notes: list[str]) -> pd.DataFrame:
    while len(grid) > 1:
        cells, line = grid.iloc[-1].dropna(), grid.index[-1]
        first = cells.iloc[0]
        total = re.fullmatch(r"(grand |sub)?totals?:?|sum:?", first, re.IGNORECASE) and _sums_up(grid)
        apart = short[line] or line > grid.index[-2] + 1
        remark = len(cells) == 1 < grid.shape[1] and apart and " " in first
        if not (total or remark) or grid[cells.index[0]].eq(first).sum() > 1:
            break
        notes.append(f"passed over line {line} below the table: {first[:40]!r}")
        grid = grid.iloc[:-1]
    return grid


def _refuse_ragged(grid: pd.DataFrame, lengths: pd.Series, top: int) -> None:
    """A line with too few or too many cells has its values under the wrong names."""
    own = lengths[grid.index]
    beyond = grid.loc[:, grid.columns >= lengths[top]].notna().any(axis=1)
    if len(wrong := own[beyond | (own < min(grid.columns.max() + 1, lengths[top]))]):
        raise UserError(
            f"line {wrong.index[0]} has {wrong.iloc[0]} values, but line {top} has {lengths[top]}; "
            "look for a missing separator, or one inside a value that has no quotes"
        )
