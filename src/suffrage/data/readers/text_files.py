"""The table in a text file."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

from suffrage.data.readers.bulk import bulk_rows, head_of
from suffrage.data.readers.cell_grid import CellGrid
from suffrage.data.readers.delimited import delimited_grid, in_one_form
from suffrage.data.readers.layout import find_table
from suffrage.data.readers.numbers import is_number
from suffrage.data.readers.orange import orange_table, without_prefixes
from suffrage.data.readers.raw import RawTable
from suffrage.data.readers.separators import find_quote, find_separator, first_lines, with_doubled_quotes
from suffrage.data.readers.spelling import GAP_MARKS, match_names
from suffrage.errors import UserError


def text_table(
    text: str, suffix: str, header: bool | None, keep_empty: bool, alone: str, as_text: Collection[str] | None
) -> RawTable:
    """A column that may stand `alone` in the file is not parted at its spaces.

    With `as_text`, columns of plain numbers may come converted, except those named and the file's own target.
    """
    quote = find_quote(first_lines(text))
    lines = first_lines(text := with_doubled_quotes(text, quote))
    one_column = alone and lines and match_names([alone], [lines[0].strip().strip(quote)])
    separator = ";" if one_column else find_separator(lines, quote, "\t" if suffix in (".tsv", ".tab") else ",")
    text = in_one_form(text, separator)
    if one_column and keep_empty:  # there, a gap is written as a blank line
        text = re.sub(r"(?m)^[ \t]*$(?=\n)", quote * 2, text.strip()) + "\n"

    def read(part: str) -> RawTable:
        grid = delimited_grid(part, separator, quote)
        return orange_table(grid, suffix == ".tab") or without_prefixes(find_table(grid, header, keep_empty=keep_empty))

    table = _in_bulk(text, read, separator, quote, as_text) or read(text)
    # R quotes every word, so its bare NA is no word.
    is_r = bool(lines) and all('"' in line for line in lines[:3]) and lines[0].rstrip()[-1] == '"'
    sure = {*table.gap_marks, r"\N", *["NA"] * is_r}
    bare = (mark for mark in GAP_MARKS if mark in text and f'"{mark}"' not in text and not table.gaps)
    marks = tuple(mark for mark in bare if mark in sure or _is_among_numbers(mark, table))
    return replace(table, separator="," if one_column else separator, gap_marks=marks)


def _is_among_numbers(mark: str, table: RawTable) -> bool:
    """Say whether some column of numbers writes all its gaps as `mark`."""
    for _, cells in table.frame().select_dtypes("str").items():
        is_mark = cells == mark
        if 0 < is_mark.sum() < len(cells) and cells.notna().all() and is_number(cells[~is_mark]).all():
            return True
    return False


def _in_bulk(
    text: str, read: Callable[[str], RawTable], separator: str, quote: str, as_text: Collection[str] | None
) -> RawTable | None:
    table = None
    if len(head := head_of(text)) < len(text):
        with suppress(UserError):  # the rest of the file may settle it
            table = read(head)
    if not table or not isinstance(grid := table.cells, CellGrid) or not len(grid):
        return None
    if len(grid) != head.count("\n") + 1 - grid.lines[0]:  # some lines were passed over
        return None
    if table.had_copies:  # they may differ further down
        return None
    names = table.names
    if as_text is not None:
        names = [*match_names(as_text, names).values(), table.target or names[-1], *table.nominal]
    return bulk_rows(text, grid, table, separator, quote, set(names))
