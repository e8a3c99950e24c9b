"""Finding the table in a sheet: its header, and the titles and totals round it."""

import re

import numpy as np
import pandas as pd

from suffrage.data.readers.cell_grid import CellGrid
from suffrage.data.readers.headers import (
    TOP,
    continues_header,
    count_words,
    is_header,
    is_survey_row,
    joined_names,
    measured_columns,
    reads_as_data,
)
from suffrage.data.readers.raw import RawTable
from suffrage.errors import UserError, listed

HEAD = slice(2000)  # the rows that are looked at to find the header
MOST_HEADER_ROWS = 4


def find_table(sheet: CellGrid, header: bool | None, *, padded: bool = False, keep_empty: bool = False) -> RawTable:
    """Unless `padded`, a short line is an error. With `keep_empty`, a line of separators is a row of gaps."""
    grid = sheet.rows(sheet.filled.any(axis=1))
    if not len(grid):
        raise UserError("it has no rows")
    titles, header = _titles_and_header(grid.columns(grid.filled.any(axis=0)), header)
    notes = [f"passed over {titles} rows above the table"] if titles else []
    grid = grid.rows(slice(titles, None))
    used = grid.filled.any(axis=0)
    # With no header, columns are known only by their places, so an empty one must keep its own.
    grid = grid.columns(used if header or padded else grid.places <= grid.places[used].max())
    top, length, last = grid.lines[0], grid.lengths[0], grid.lines[-1]
    names = pd.Series([f"column{place + 1}" for place in grid.places], grid.places)
    if not header:
        notes.append(f"there is no header, so the columns are called column1 to {names.iloc[-1]}")
    elif not padded and _has_row_names(grid):
        notes.append("left out the row names, which stand before the header's columns as R writes them")
        names, length = grid.row(0)[:-1].fillna(names), length + 1
        grid = grid.rows(slice(1, None)).columns(grid.places > 0)
    else:
        grid, given = _take_header(grid, notes)
        names = given.fillna(names)
    grid = _without_footer(grid, length, notes)
    if not padded:
        refuse_ragged(grid, top, length)
    end = grid.lines[-1] if len(grid) and grid.lines[-1] < last else np.inf  # at a footer, or with the file
    empty = ~sheet.filled.any(axis=1) & (sheet.lines > top) & (sheet.lines < end)
    if keep_empty and empty.any():
        notes.append(f"these lines have no values, and are taken as rows of gaps: {listed(sheet.lines[empty], 5)}")
        grid = sheet.rows(empty | np.isin(sheet.lines, grid.lines)).columns(np.isin(sheet.places, grid.places))
    elif (inside := empty & (sheet.lines < last)).any():
        notes.append(f"passed over lines with no values: {listed(sheet.lines[inside], 5)}")
    return RawTable(list(names), grid, notes).without_copies()


def _titles_and_header(grid: CellGrid, header: bool | None) -> tuple[int, bool]:
    """How many rows stand above the table, and whether it has a header."""
    head = grid.rows(HEAD)
    corner, counts = head.corner(HEAD), head.filled.sum(axis=1)
    # A survey's first row is sparse where a question spans many columns.
    titles = 0 if len(corner) > 1 and is_survey_row(corner.iloc[1:]) else _count_titles(corner, counts[:TOP])
    if header is None:
        below = corner.iloc[titles:]
        header = _has_row_names(head.rows(slice(titles, None))) or (len(below) > 1 and is_survey_row(below.iloc[1:]))
        header = header or is_header(below)
    elif titles and header and reads_as_data(corner.iloc[titles:]):
        titles = 0  # the header is the sparse row, with some names missing
    if not header and not corner.iloc[:titles, 0].str.startswith("#").all():
        # A sparse row may be data, and only a lone cell is surely a title.
        titles = int(np.argmax(counts > min(1, grid.width - 1)))
    return titles, header


def _count_titles(corner: pd.DataFrame, counts: np.ndarray) -> int:
    """Rows above the table are # comments, or at most half full, or are less than full and end at an empty row."""
    if comments := int(np.argmin(corner.iloc[:TOP, 0].str.match("#.|#$").to_numpy(bool))):
        below = corner.iloc[comments:]
        if measured_columns(below.iloc[1:]) and not reads_as_data(corner):
            # The last comment may be the header itself, as NumPy writes it.
            return comments - int(reads_as_data(below) and counts[comments - 1] == counts[comments])
    full, lines = counts.max(), corner.index
    sparse, short = int(np.argmax(counts > full / 2)), int(np.argmax(counts == full))
    return short if short and lines[short] > lines[short - 1] + 1 and short < 20 else sparse


def _has_row_names(grid: CellGrid) -> bool:
    """Whether the header is one cell short of every row, and the rows' first cells could be their names."""
    if len(grid) < 2 or grid.width != grid.lengths[0] + 1 or (grid.lengths[1:] != grid.width).any():
        return False
    labels = pd.Series(grid.take(grid.at[1:, 0]), dtype="str")
    return bool(labels.notna().all() and labels.is_unique and not labels.str.fullmatch(r"-?\d*\.\d+").all())


def _take_header(grid: CellGrid, notes: list[str]) -> tuple[CellGrid, pd.Series]:
    names, body = grid.row(0), grid.rows(slice(1, None))
    if body.width > 1 and names.notna().all() and (repeats := body.repeats_of(names)).any():
        notes.append(f"passed over {repeats.sum()} repeats of the header")
        body = body.rows(~repeats)
    corner, extra = body.corner(HEAD), 0
    while extra < min(MOST_HEADER_ROWS - 1, len(body) - 1) and continues_header(corner.iloc[extra:]):
        names, extra = joined_names(names, body.row(extra), is_survey_row(corner.iloc[extra:])), extra + 1
    if extra:
        notes.append(f"lines {grid.lines[0]} to {body.lines[extra - 1]} were all taken as the header")
    return body.rows(slice(extra, None)), names


def _sums_up(grid: CellGrid) -> bool:
    """Whether the last row is more than a row that happens to be called Total."""
    corner = grid.corner(slice(None))
    has_new_gaps = (~grid.filled[-1] & grid.filled[:-1].all(axis=0)).any()
    if has_new_gaps or count_words(corner.iloc[-1], measured_columns(corner.iloc[:-1])):
        return True
    numbers = corner.apply(lambda cells: pd.to_numeric(cells.str.replace(",", "."), errors="coerce"))
    return bool(np.isclose(numbers.iloc[:-1].sum(), numbers.iloc[-1], rtol=1e-3).any())


def _without_footer(grid: CellGrid, length: int, notes: list[str]) -> CellGrid:
    while len(grid) > 1:
        cells, line = grid.row(-1).dropna(), grid.lines[-1]
        first = cells.iloc[0] if len(cells) else ""
        total = re.fullmatch(r"(grand |sub)?totals?:?|sum:?", first, re.IGNORECASE) and _sums_up(grid)
        apart = grid.lengths[-1] < length or line > grid.lines[-2] + 1
        remark = len(cells) == 1 < grid.width and apart and " " in first
        if not (total or remark) or grid.columns(grid.places == cells.index[0]).repeats_of(cells[:1]).sum() > 1:
            break
        notes.append(f"passed over line {line} below the table: {first[:40]!r}")
        grid = grid.rows(slice(-1))
    return grid


def refuse_ragged(grid: CellGrid, top: int, length: int) -> None:
    """A line with too few or too many cells has its values under the wrong names."""
    beyond = grid.filled[:, grid.places >= length].any(axis=1)
    if (wrong := beyond | (grid.lengths < min(grid.places.max() + 1, length))).any():
        raise UserError(
            f"line {grid.lines[wrong][0]} has {grid.lengths[wrong][0]} values, but line {top} has {length}; "
            "look for a missing separator, or one inside a value that has no quotes"
        )
