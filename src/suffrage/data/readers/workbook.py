"""A sheet of an xlsx, xls or ods workbook, as a grid of text that knows which cells are stored numbers."""

import pickle
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL, PIPE, TimeoutExpired
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow.compute as pc

from suffrage.data.limits import check_size, check_unpacked
from suffrage.data.readers import workbook_cells
from suffrage.data.readers.cell_grid import CellGrid
from suffrage.errors import UserError
from suffrage.processes import memory_of, start_module, stop

MEMORY, MEMORY_PER_BYTE = 400_000_000, 200  # for any workbook, and for each byte of its file
SECONDS_BETWEEN_LOOKS = 0.02  # at the reader's memory


def _rows_within(most_bytes: int, path: Path, sheet: str | None) -> workbook_cells.Rows:
    """Read a sheet in another process, which is stopped if it takes too much memory. Only Linux could cap that."""
    arguments, answer = [str(path)] if sheet is None else [str(path), str(sheet)], None
    with start_module(workbook_cells.__name__, *arguments, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as reader:
        try:
            while answer is None and memory_of(reader) <= most_bytes:
                with suppress(TimeoutExpired):
                    answer, _ = reader.communicate(timeout=SECONDS_BETWEEN_LOOKS)
        finally:
            stop(reader)
    if not answer or reader.returncode:
        raise UserError(
            f"its cells take memory past the limit of {most_bytes / 1e6:,.0f} MB for a workbook of its size; "
            "clear any that lie far from the table, or save it as CSV"
        )
    if isinstance(rows := pickle.loads(answer), str):
        raise UserError(rows)
    return dict(rows)


def workbook_grid(path: Path, sheet: str | None) -> CellGrid:
    with suppress(BadZipFile), ZipFile(path) as archive:
        check_unpacked(path, sum(part.file_size for part in archive.infolist()))
    rows = _rows_within(MEMORY + MEMORY_PER_BYTE * path.stat().st_size, path, sheet)
    # Empty rows inside the table count, so that predictions line up with the sheet.
    lines = range(min(rows, default=1), max(rows, default=0) + 1)
    check_size(len(lines), max(map(len, rows.values()), default=0))
    grid = CellGrid.of_rows((line, rows.get(line, ())) for line in lines)
    stored = np.asarray(pc.starts_with(grid.texts, workbook_cells.NUMBER))
    return replace(grid, texts=pc.ascii_ltrim(grid.texts, workbook_cells.NUMBER), stored=stored)
