"""A sheet of text cells. They lie in one Arrow array, so that a wide sheet is as fast as a long one."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from suffrage.data.limits import check_size

ROWS = pa.large_list(pa.large_string())
_CHUNK = 2000
_QUOTED = re.compile("'[^']*'")


@dataclass(frozen=True)
class CellGrid:
    """`at` has, by row and column, each cell's position in `texts`, or -1 if it is empty.

    Rows are numbered by their `lines` in the file, and columns by their `places`. `lengths` says how many cells
    each line had, empty ones too. In a workbook, `stored` says which of the `texts` stand for stored numbers.
    """

    texts: Any
    at: np.ndarray
    lines: np.ndarray
    places: np.ndarray
    lengths: np.ndarray
    stored: np.ndarray | None = None

    @classmethod
    def of_rows(cls, rows: Iterable[tuple[int, Sequence[str]]]) -> "CellGrid":
        """From each line's number and its cells."""
        rows, chunks, width = iter(rows), [pa.array([], ROWS)], 0
        lines: list[int] = []
        while chunk := dict(islice(rows, _CHUNK)):
            lines += chunk
            check_size(len(lines), width := max(width, *map(len, chunk.values())))
            chunks.append(pa.array(chunk.values(), ROWS))
        cells = pa.concat_arrays(chunks)
        texts, lengths = cleaned(cells.flatten()), np.diff(cells.offsets)
        at = np.full((len(lines), width), -1, dtype=np.int32)
        at[np.arange(width) < lengths[:, None]] = np.where(pc.binary_length(texts), np.arange(len(texts)), -1)
        return cls(texts, at, np.array(lines, dtype=int), np.arange(width), lengths)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.places)

    @cached_property
    def filled(self) -> np.ndarray:
        return self.at >= 0

    def rows(self, which: Any) -> "CellGrid":
        if isinstance(which, np.ndarray) and which.dtype == bool and which.all():
            return self
        return replace(self, at=self.at[which], lines=self.lines[which], lengths=self.lengths[which])

    def columns(self, which: Any) -> "CellGrid":
        return self if which.all() else replace(self, at=self.at[:, which], places=self.places[which])

    def take(self, at: np.ndarray) -> Any:
        """The cells at these positions, with null for an empty one."""
        empty = at < 0
        return self.texts.take(pa.array(at, mask=empty if empty.any() else None))

    def row(self, position: int) -> pd.Series:
        return pd.Series(self.take(self.at[position]), self.places, "str")

    def corner(self, rows: Any) -> pd.DataFrame:
        """These rows of the first and last few columns, which say as much of the layout as thousands would."""
        shown = range(self.width) if self.width <= 16 else [*range(8), *range(-8, 0)]
        cells = {self.places[column]: pd.array(self.take(self.at[rows, column]), "str") for column in shown}
        return pd.DataFrame(cells, self.lines[rows])

    def repeats_of(self, cells: pd.Series) -> np.ndarray:
        """Which rows are the same as these cells."""
        rows = np.arange(len(self))
        for column, text in enumerate(cells.fillna("")):
            if not len(rows):
                break
            rows = rows[pc.equal(self.take(self.at[rows, column]).fill_null(""), text).to_numpy(zero_copy_only=False)]
        return np.isin(np.arange(len(self)), rows)


def cleaned(texts: Any) -> Any:
    """Without padding, single quotes round a whole cell, and the look-alike characters of word processors."""
    texts = pc.ascii_trim_whitespace(texts)
    odd = pc.or_(pc.invert(pc.string_is_ascii(texts)), pc.starts_with(texts, "'"))
    if not pc.any(odd).as_py():
        return texts
    distinct = texts.filter(odd).dictionary_encode()
    plain = pa.array(map(_clean, distinct.dictionary.to_pylist()), texts.type)
    return pc.replace_with_mask(texts, odd, plain.take(distinct.indices))


def _clean(text: str) -> str:
    text = re.sub("[\u00a0\u202f]", " ", unicodedata.normalize("NFC", text)).replace("\u200b", "").strip()
    return text[1:-1].strip() if _QUOTED.fullmatch(text) else text
