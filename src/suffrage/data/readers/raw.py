"""A file's table, before its columns are given roles."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from suffrage.data.notation import PLAIN, Notation, with_notations
from suffrage.data.readers.grid import Array, Grid
from suffrage.data.readers.plain_numbers import plain_blocks
from suffrage.data.readers.workbook_cells import UNCOMPUTED
from suffrage.errors import UserError


@dataclass(frozen=True)
class RawTable:
    """`cells` is a frame where the format states its columns' types, and else a grid of text.

    A file may name its `target`, its `nominal` columns, and those that are `unused`, with the reason. `folds` are
    published training and test rows, by the index, which numbers the lines or rows for messages.
    """

    names: list[str]
    cells: pd.DataFrame | Grid
    notes: list[str] = field(default_factory=list)
    separator: str = ""
    quotes_words: bool = False
    target: str | None = None
    nominal: Sequence[str] = ()
    unused: Mapping[str, str] = field(default_factory=dict)
    folds: Sequence[tuple[Array, Array]] = ()

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "RawTable":
        frame = frame.set_axis(frame.columns.map(str), axis=1).set_axis(range(1, len(frame) + 1))
        return cls(list(frame.columns), frame)

    @property
    def typed(self) -> bool:
        return not isinstance(self.cells, Grid)

    def refuse_uncomputed(self, used: Collection[str]) -> None:
        if self.separator or not isinstance(grid := self.cells, Grid):
            return
        for row, column in np.argwhere(np.isin(grid.at, pc.indices_nonzero(pc.equal(grid.texts, UNCOMPUTED)))):
            if self.names[column] in used:
                raise UserError(
                    f"line {grid.lines[row]}: column {self.names[column]!r} has a formula with no stored value; "
                    "open the workbook in a spreadsheet program and save it, which computes them"
                )

    def written(self) -> pd.DataFrame:
        """Every column as the file has it."""
        if not isinstance(grid := self.cells, Grid):
            return self.cells
        texts = {name: pd.array(_texts(grid, column), "str") for column, name in enumerate(self.names)}
        return pd.DataFrame(texts, grid.lines)

    def with_plain_numbers(self, spared: Collection[str]) -> pd.DataFrame:
        """The same, with columns of plain numbers converted here, which is far faster. `spared` ones stay text."""
        if not isinstance(grid := self.cells, Grid) or self.separator == ";":
            return self.written()
        wanted = np.array([name not in spared for name in self.names])
        blocks: list[pd.DataFrame] = []
        notations: dict[str, Notation] = {}
        for columns, numbers, has_words in plain_blocks(grid, wanted):
            names = [self.names[column] for column in columns]
            blocks.append(pd.DataFrame(numbers, grid.lines, names, copy=False))
            # With words for its gaps, a database holds a column as text.
            notations |= {name: Notation(".") if words else PLAIN for name, words in zip(names, has_words, strict=True)}
        texts = {name: _texts(grid, column) for column, name in enumerate(self.names) if name not in notations}
        if any(pc.any(pc.match_substring_regex(cells.unique(), r",\d")).as_py() for cells in texts.values()):
            return self.written()  # a decimal comma in one column casts doubt on 1.234 in another
        blocks.append(pd.DataFrame({name: pd.array(cells, "str") for name, cells in texts.items()}, grid.lines))
        return with_notations(pd.concat(blocks, axis=1)[self.names], notations)


def _texts(grid: Grid, column: int) -> pa.Array:
    cells = grid.take(grid.at[:, column])
    return pc.if_else(is_gap, None, cells) if pc.any(is_gap := pc.equal(cells, "?")).as_py() else cells
