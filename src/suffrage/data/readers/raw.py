"""A file's table, before its columns are given roles."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from suffrage.data.readers.cell_grid import CellGrid
from suffrage.data.readers.workbook_cells import UNCOMPUTED
from suffrage.errors import UserError, listed


@dataclass(frozen=True)
class RawTable:
    """`typed` says that the format states its columns' types. Otherwise cells are text, or else plain numbers.

    A file may name its `target`, its `nominal` columns, and those that are `unused`, with the reason. `folds` are
    published training and test rows, by the index, which numbers the lines or rows for messages. `gaps` are the
    format's own words for a missing value, by column, and `gap_marks` are the GAP_MARKS that this file writes for one.
    `had_copies` says that a repeated column was left out.
    """

    names: list[str]
    cells: pd.DataFrame | CellGrid
    notes: list[str] = field(default_factory=list)
    typed: bool = False
    separator: str = ""
    gap_marks: tuple[str, ...] = ()
    had_copies: bool = False
    encoding_note: str = ""
    target: str | None = None
    nominal: Sequence[str] = ()
    unused: Mapping[str, str] = field(default_factory=dict)
    folds: Sequence[tuple[np.ndarray, np.ndarray]] = ()
    gaps: Mapping[str, Collection[str]] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "RawTable":
        frame = frame.set_axis(frame.columns.map(str), axis=1).set_axis(range(1, len(frame) + 1))
        return cls(list(frame.columns), frame, typed=True).without_copies()

    def with_encoding_note(self, note: str) -> "RawTable":
        return replace(self, notes=[note, *self.notes], encoding_note=note) if note else self

    def name_error(self, message: object) -> UserError:
        """Make the error for a column's name, which may have been read in the wrong encoding."""
        return UserError(f"{message} ({self.encoding_note})" if self.encoding_note else str(message))

    def without_copies(self) -> "RawTable":
        """Leave out each column that repeats an earlier one's name and values."""
        if not (is_copy := pd.Index(self.names).duplicated()).any():
            return self
        frame = replace(self, names=list(map(str, range(len(self.names))))).frame()
        for place in np.flatnonzero(is_copy):
            first = self.names.index(name := self.names[place])
            if not frame.iloc[:, first].equals(frame.iloc[:, place]):
                raise UserError(
                    f"more than one column is called {name!r}, and their values differ; "
                    "give one of them another name in the header, or delete it"
                )
        names = np.array(self.names, dtype=object)
        return replace(
            self,
            names=list(names[~is_copy]),
            cells=self.cells.columns(~is_copy) if isinstance(self.cells, CellGrid) else self.cells.loc[:, ~is_copy],
            notes=[*self.notes, f"left out an equal copy of column {listed(map(repr, names[is_copy]))}"],
            target=self.target or self.names[-1],
            had_copies=True,
        )

    def refuse_uncomputed(self, used: Collection[str]) -> None:
        if self.separator or not isinstance(grid := self.cells, CellGrid):
            return
        for row, column in np.argwhere(np.isin(grid.at, pc.indices_nonzero(pc.equal(grid.texts, UNCOMPUTED)))):
            if self.names[column] in used:
                raise UserError(
                    f"line {grid.lines[row]}: column {self.names[column]!r} has a formula with no stored value; "
                    "open the workbook in a spreadsheet program and save it, which computes them"
                )

    def stored_numbers(self) -> dict[str, np.ndarray]:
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
