"""A file's table, before its columns are given roles."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from suffrage.data.columns import Array
from suffrage.data.readers.cell_grid import CellGrid
from suffrage.data.readers.workbook_cells import UNCOMPUTED
from suffrage.errors import UserError


@dataclass(frozen=True)
class RawTable:
    """`typed` says that the format states its columns' types. Otherwise cells are text, or else plain numbers.

    A file may name its `target`, its `nominal` columns, and those that are `unused`, with the reason. `folds` are
    published training and test rows, by the index, which numbers the lines or rows for messages. Where a file
    `quotes_words`, a bare NA is no word. `gaps` are the format's own words for a missing value, by column.
    """

    names: list[str]
    cells: pd.DataFrame | CellGrid
    notes: list[str] = field(default_factory=list)
    typed: bool = False
    separator: str = ""
    quotes_words: bool = False
    target: str | None = None
    nominal: Sequence[str] = ()
    unused: Mapping[str, str] = field(default_factory=dict)
    folds: Sequence[tuple[Array, Array]] = ()
    gaps: Mapping[str, Collection[str]] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "RawTable":
        frame = frame.set_axis(frame.columns.map(str), axis=1).set_axis(range(1, len(frame) + 1))
        return cls(list(frame.columns), frame, typed=True)

    def refuse_uncomputed(self, used: Collection[str]) -> None:
        if self.separator or not isinstance(grid := self.cells, CellGrid):
            return
        for row, column in np.argwhere(np.isin(grid.at, pc.indices_nonzero(pc.equal(grid.texts, UNCOMPUTED)))):
            if self.names[column] in used:
                raise UserError(
                    f"line {grid.lines[row]}: column {self.names[column]!r} has a formula with no stored value; "
                    "open the workbook in a spreadsheet program and save it, which computes them"
                )

    def stored_numbers(self) -> dict[str, Array]:
        """By column, the lines where a workbook holds a number and not text."""
        if not isinstance(grid := self.cells, CellGrid) or grid.stored is None:
            return {}
        stored = grid.stored[grid.at] & grid.filled
        return {name: grid.lines[rows] for name, rows in zip(self.names, stored.T, strict=True) if rows.any()}

    def frame(self) -> pd.DataFrame:
        if isinstance(grid := self.cells, CellGrid):
            texts = {name: pd.array(_texts(grid, column), "str") for column, name in enumerate(self.names)}
            frame = pd.DataFrame(texts, grid.lines)
        else:
            frame = self.cells
        return frame.mask(frame.isin(dict(self.gaps))) if self.gaps else frame


def _texts(grid: CellGrid, column: int) -> pa.Array:
    cells = grid.take(grid.at[:, column])
    return pc.if_else(is_gap, None, cells) if pc.any(is_gap := pc.equal(cells, "?")).as_py() else cells
