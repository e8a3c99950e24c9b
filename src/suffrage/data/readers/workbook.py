"""A sheet of an xlsx, xls or ods workbook, as a grid of text that knows which cells are stored numbers."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow.compute as pc

from suffrage.data.limits import check_size, check_unpacked
from suffrage.data.readers import workbook_cells
from suffrage.data.readers.cell_grid import CellGrid
from suffrage.errors import UserError

MEMORY, MEMORY_PER_BYTE = 400_000_000, 200  # for any workbook, and for each byte of its file


def workbook_grid(path: Path, sheet: str | None) -> CellGrid:
    with suppress(BadZipFile), ZipFile(path) as archive:
        check_unpacked(path, sum(part.file_size for part in archive.infolist()))
    most_bytes = MEMORY + MEMORY_PER_BYTE * path.stat().st_size
    reading = subprocess.run(
        [sys.executable, "-P", "-m", workbook_cells.__name__],
        input=pickle.dumps((path, sheet, most_bytes)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
    )
    if reading.returncode:
        raise UserError(
            f"its cells take memory past the limit of {most_bytes / 1e6:,.0f} MB for a workbook of its size; "
            "clear any that lie far from the table, or save it as CSV"
        )
    if isinstance(rows := pickle.loads(reading.stdout), str):
        raise UserError(rows)
    # Empty rows inside the table count, so that predictions line up with the sheet.
    lines = range(min(rows, default=1), max(rows, default=0) + 1)
    check_size(len(lines), max(map(len, rows.values()), default=0))
    grid = CellGrid.of_rows((line, rows.get(line, ())) for line in lines)
    stored = np.asarray(pc.starts_with(grid.texts, workbook_cells.NUMBER))
    return replace(grid, texts=pc.ascii_ltrim(grid.texts, workbook_cells.NUMBER), stored=stored)
