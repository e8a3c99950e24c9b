"""The rows of a large, regular text file through Arrow, once its first lines have shown the layout.

It gives what the general reader would, several times faster, and gives up on anything irregular.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from suffrage.data.limits import check_size
from suffrage.data.notation import Notation, with_notations
from suffrage.data.readers.cell_grid import CellGrid, cleaned
from suffrage.data.readers.numbers import EXACT, PLAIN_NUMBER
from suffrage.data.readers.raw import RawTable
from suffrage.data.readers.separators import SPACES

HEAD_CHARACTERS, HEAD_LINES = 200_000, 30
_GAP_WORDS = ["NA", "NaN", "nan", "null", "NULL", "N/A", r"\N"]


def head_of(text: str) -> str:
    """The first lines, which are all of a small file."""
    end = 0
    for _ in range(HEAD_LINES):
        end = text.find("\n", end) + 1 or len(text)
    return text[: text.find("\n", max(end, HEAD_CHARACTERS)) + 1 or len(text)]


def _holds(head: CellGrid, test: pa.Array) -> np.ndarray:
    """By row and column, whether a filled cell passes a test of all the texts."""
    return np.asarray(test.to_numpy(zero_copy_only=False)[head.at] & head.filled)


def bulk_rows(
    text: str, head: CellGrid, layout: RawTable, separator: str, quote: str, as_text: Collection[str]
) -> RawTable | None:
    """`head` has the table's first rows. Columns of plain numbers are converted, unless they are wanted `as_text`."""
    last_line = text[text.rfind("\n", 0, -2) :]
    # Arrow would take a total for a row, and a quote after a space for text.
    if re.search(r"(?i)\b(sub)?totals?\b|\bsum\b", last_line) or (
        separator != SPACES and quote in text and f" {quote}" in text
    ):
        return None
    if (table := _parsed(text, head, separator, quote)) is None or _has_odd_rows(table, names := layout.names):
        return None
    # The head only spares us testing columns of words. Every cell has a say in what is converted.
    is_word = _holds(head, pc.is_in(head.texts, pa.array(_GAP_WORDS, head.texts.type)))
    is_plain = _holds(head, pc.match_substring_regex(head.texts, rf"^(?:{PLAIN_NUMBER}|\?)$"))
    numeric = (is_plain | is_word | ~head.filled).all(axis=0) & is_plain.any(axis=0)
    numeric &= np.array([name not in as_text for name in names]) & (separator != ";")
    numbers, plain, worded, marks = _numbers(_columns(table, numeric), len(table), [] if layout.gaps else _GAP_WORDS)
    numeric[numeric] = plain
    words = _texts(_columns(table, ~numeric))
    may_hold_commas = separator != "," or quote in text
    if numeric.any() and may_hold_commas and pc.any(pc.match_substring_regex(words.unique(), r",\d")).as_py():
        return bulk_rows(text, head, layout, separator, quote, names)  # which casts doubt on 1.234 in another column
    lines, labels = head.lines[0] + np.arange(len(table)), np.array(names, dtype=object)
    texts = {
        name: pd.array(words.slice(at * len(table), len(table)), "str") for at, name in enumerate(labels[~numeric])
    }
    frame = pd.concat([pd.DataFrame(numbers.T, lines, labels[numeric], copy=False), pd.DataFrame(texts, lines)], axis=1)
    # With words for its gaps, a database holds a column as text.
    frame = with_notations(frame[names], dict.fromkeys(labels[numeric][worded], Notation(".")))
    return replace(layout, cells=frame, gap_marks=marks)


def _has_odd_rows(table: pa.Table, names: list[str]) -> bool:
    """Whether a row may be empty, or be the header again, as where files were joined."""
    empty = repeated = np.arange(len(table))
    for name, column in zip(names, table.columns, strict=True):
        empty = empty[np.asarray(pc.equal(cleaned(column.take(empty).combine_chunks()), ""))]
        repeated = repeated[np.asarray(pc.ends_with(cleaned(column.take(repeated).combine_chunks()), name))]
        if not len(empty) and not len(repeated):
            return False
    return True


def _numbers(
    cells: pa.Array, n_rows: int, gap_words: list[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, tuple[str, ...]]:
    """The values of the columns that are surely numbers, which columns those are, and which of them have a gap word.

    Last come the words in which one of them writes all its gaps. The others stay text, for the general rules to judge.
    """

    def by_column(values: pa.Array) -> np.ndarray:
        return np.asarray(values.to_numpy(zero_copy_only=False)).reshape(-1, n_rows)

    cells = cleaned(cells)
    gap = by_column(pc.index_in(cells, pa.array(["", "?", *gap_words], cells.type)).fill_null(-1))
    is_numeral = by_column(pc.equal(pc.ascii_ltrim(cells, "0123456789+-.eE"), ""))
    is_code = by_column(pc.starts_with(cells, "0")) & ~by_column(pc.starts_with(cells, "0."))
    is_code &= by_column(pc.not_equal(cells, "0"))
    n_words = sum((gap == at).any(axis=1).astype(int) for at in range(2, 2 + len(gap_words))) + np.zeros(len(gap))
    plain = ((gap >= 0) | (is_numeral & ~is_code)).all(axis=1) & (n_words < 2) & (gap < 0).any(axis=1)
    wanted = pa.array(((gap < 0) & plain[:, None]).ravel())
    try:
        numbers = by_column(pc.if_else(wanted, cells, None).cast(pa.float64()))
    except pa.ArrowInvalid:  # as for a lone dash
        numbers = np.full(gap.shape, np.inf)
    plain &= ~(np.abs(numbers) >= EXACT).any(axis=1)
    only_words = plain & (n_words > 0) & ~np.isin(gap, (0, 1)).any(axis=1)
    marks = tuple(gap_words[at - 2] for at in np.unique(gap.max(axis=1)[only_words]))
    return numbers[plain], plain, n_words[plain] > 0, marks


def _parsed(text: str, head: CellGrid, separator: str, quote: str) -> pa.Table | None:
    """The head's columns. None unless each line from its first on is a row, and all have as many cells."""
    text = text.rstrip("\n") + "\n" if text[-2:] == "\n\n" or text[-1] != "\n" else text
    data = pa.scalar(text, pa.large_string()).as_buffer()
    skipped, width = int(head.lines[0]) - 1, int(head.lengths[0])
    signs = np.frombuffer(data, np.uint8)
    n_rows = sum(np.count_nonzero(signs[at : at + 2**18] == ord("\n")) for at in range(0, len(signs), 2**18)) - skipped
    check_size(int(n_rows), head.width)
    places, used = [str(place) for place in range(width)], [str(place) for place in head.places]
    types = dict.fromkeys(places, pa.large_string())
    try:
        table = csv.read_csv(
            data,
            csv.ReadOptions(column_names=places, skip_rows=skipped, block_size=2**22),
            csv.ParseOptions(delimiter=separator, quote_char=quote),
            csv.ConvertOptions(check_utf8=False, column_types=types),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != n_rows or str(table.columns[-1][-1]).endswith("\n") or not set(used) <= set(places):
        return None  # a blank line, or a quote that runs on
    # A column that the head leaves out must be empty to the end, unless it is R's row names.
    for place in set(places) - set(used):
        if not table[place][0].as_py().strip() and pc.any(pc.not_equal(table[place], "")).as_py():
            return None
    return table.select(used)


def _columns(table: pa.Table, which: np.ndarray) -> pa.Array:
    """Their cells, column after column."""
    chunks = [chunk for column in table.select(np.flatnonzero(which).tolist()).columns for chunk in column.chunks]
    return pa.concat_arrays(chunks) if chunks else pa.array([], pa.large_string())


def _texts(cells: pa.Array) -> pa.Array:
    """With null for a gap."""
    distinct = cells.unique()
    plain = cleaned(distinct)
    plain = pc.if_else(pc.is_in(plain, pa.array(["", "?"], plain.type)), None, plain)
    return cells if plain.equals(distinct) else plain.take(pc.index_in(cells, distinct))
