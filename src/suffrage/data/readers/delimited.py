"""CSV, TSV and tables parted by spaces, as a grid of text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from suffrage.data.limits import check_size
from suffrage.data.readers.grid import Grid, cleaned
from suffrage.data.readers.separators import SPACES
from suffrage.errors import UserError

_END = "\ue000"


def delimited_grid(text: str, separator: str, quote: str) -> Grid:
    if hint := re.match(r"sep=.?(?=[\r\n])", text):  # Excel's
        text = text[hint.end() :]
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if separator == SPACES:
        text = "\n".join(re.sub("  +", " ", line).strip(" ") for line in text.replace("\t", " ").split("\n"))
    grid = _rectangle(text, separator, quote)
    grid = Grid.of_rows(_parsed(text, separator, quote)) if grid is None else grid
    return _without_tab_runs(grid) if separator == "\t" else grid


def _rectangle(text: str, separator: str, quote: str) -> Grid | None:
    """What `_parsed` gives, but many times faster. None unless each line is a row, and all have as many cells."""
    text = text.rstrip("\n") + "\n" if text[-2:] == "\n\n" or text[-1:] != "\n" else text
    if separator != SPACES and quote in text and f" {quote}" in text:  # Arrow would take that quote for text
        return None
    data = pa.scalar(text, pa.large_string()).as_buffer()
    first = text[: text.index("\n")]
    n_lines = text.count("\n")
    width = re.sub(f"{quote}[^{quote}]*{quote}", "", first).count(separator) + 1
    check_size(n_lines, width)
    names = [str(place) for place in range(width)]
    try:
        table = arrow_csv.read_csv(
            data,
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 22),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=quote),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != n_lines or table.columns[-1][-1].as_py().endswith("\n"):  # as after a quote that is left open
        return None
    texts = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    is_clean = text.isascii() and not any(sign in text for sign in " \t\v\f'" if sign != separator or quote in text)
    return Grid.of_columns(texts if is_clean else cleaned(texts), width)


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


def _without_tab_runs(grid: Grid) -> Grid:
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
