"""CSV, TSV and tables parted by spaces, as a grid of text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from suffrage.data.limits import check_size
from suffrage.data.readers.cell_grid import CellGrid
from suffrage.data.readers.separators import SPACES
from suffrage.errors import UserError

_END = "\ue000"


def in_one_form(text: str, separator: str) -> str:
    """With one kind of line end, single spaces if they part the cells, and no hint of Excel's."""
    if hint := re.match(r"sep=.?(?=[\r\n])", text):
        text = text[hint.end() :]
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if separator == SPACES:
        text = "\n".join(re.sub("  +", " ", line).strip(" ") for line in text.replace("\t", " ").split("\n"))
    return text


def delimited_grid(text: str, separator: str, quote: str) -> CellGrid:
    check_size(n_lines := max(1, text.count("\n")), text.count(separator) // n_lines + 1)
    grid = CellGrid.of_rows(_parsed(text, separator, quote))
    return _without_tab_runs(grid) if separator == "\t" else grid


def _parsed(text: str, separator: str, quote: str) -> Iterator[tuple[int, list[str]]]:
    # A quote that is never closed would swallow the rest of the file, and this last line with it.
    lines = io.StringIO(f"{text}\n{_END}", newline="")
    reader, line = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True), 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                break
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        pass
    raise UserError(f"line {line} opens a quote that is not closed, or has a cell of over 128 kB")


def _without_tab_runs(grid: CellGrid) -> CellGrid:
    """Where every line has as many values, but not under each other and not in as many cells, tabs only align them."""
    counts = grid.filled.sum(axis=1)
    width = int(counts.max(initial=0))
    full = grid.rows(counts == width)
    if width < 2 or len(full) < 0.9 * np.count_nonzero(counts) or full.filled.any(axis=0).sum() == width:
        return grid
    if np.ptp(full.lengths) == 0:  # as in any TSV with empty cells
        return grid
    at = np.take_along_axis(grid.at, np.argsort(~grid.filled, axis=1, kind="stable"), axis=1)[:, :width]
    return replace(grid, at=at, places=np.arange(width), lengths=counts)
