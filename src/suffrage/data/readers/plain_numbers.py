"""Converting many columns of plain numbers at once. It gives what `cells.convert_columns` would, many times faster."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from suffrage.data.readers.grid import Array, Grid
from suffrage.data.readers.numbers import EXACT, PLAIN_NUMBER

GAPS = ("?", "NA", "NaN", "nan", "null", "NULL", "N/A")
PART = 100_000  # cells
Block = tuple[Array, Array, Array]  # the columns, their numbers, and which of them have a word for their gaps


def plain_blocks(grid: Grid, wanted: Array) -> Iterator[Block]:
    """Of the `wanted` columns, those with nothing but plain numbers and gaps."""
    first = grid.take(grid.at[:10].ravel())
    likely = pc.or_(pc.match_substring_regex(first, f"^{PLAIN_NUMBER}$"), pc.is_in(first, pa.array(GAPS, first.type)))
    return _blocks(grid, np.flatnonzero(wanted & _flags(likely, True).reshape(-1, grid.width).all(axis=0)))


def _flags(flags: pa.Array, if_empty: bool = False) -> Array:
    return np.asarray(flags.fill_null(if_empty).to_numpy(zero_copy_only=False))


def _blocks(grid: Grid, columns: Array) -> Iterator[Block]:
    """All together if they can be, and else each half, until the odd columns stand alone."""
    if len(columns) and (block := _block(grid, columns)):
        yield block
    elif len(columns) > 1:
        for half in np.array_split(columns, 2):
            yield from _blocks(grid, half)


def _block(grid: Grid, columns: Array) -> Block | None:
    """In parts that fit the processor's cache, on Arrow's number of threads."""
    block, step = np.empty((len(grid), len(columns)), order="F"), 1 + PART // len(columns)
    has_words, words = np.zeros(len(columns), dtype=bool), set[str]()

    def fill(start: int) -> bool:
        cells = grid.take((at := grid.at.T[columns, start : start + step]).ravel())
        if words or (numbers := _floats(cells)) is None:
            is_gap = pc.is_in(cells, pa.array(GAPS, cells.type))
            words.update(cells.filter(is_gap).unique().to_pylist())
            if (numbers := _floats(pc.if_else(is_gap, None, cells))) is None:
                return False
            has_words[_flags(pc.and_(is_gap, pc.not_equal(cells, "?"))).reshape(at.shape).any(axis=1)] = True
        block[start : start + step] = numbers.reshape(at.shape).T
        return not _has_leading_zero(cells)  # or they may be codes, such as 01

    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        is_plain = all(threads.map(fill, range(0, len(grid), step)))
    # Several words may be answers, and not gaps.
    return (columns, block, has_words) if is_plain and len(words - {"?"}) < 2 else None


def _has_leading_zero(cells: pa.Array) -> bool:
    """From the bytes, since Arrow's own tests would take as long as the conversion."""
    offsets, signs = (
        np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1),
        np.frombuffer(cells.buffers()[2], np.uint8),
    )
    starts = offsets[:-1][np.diff(offsets) > 1]
    second = signs[starts[signs[starts] == ord("0")] + 1]
    return bool(((second >= ord("0")) & (second <= ord("9"))).any())


def _floats(cells: pa.Array) -> Array | None:
    """None unless each cell is empty, or a finite number short of those that floats would merge."""
    try:
        numbers: Array = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return numbers if np.count_nonzero(np.abs(numbers) < EXACT) == len(cells) - cells.null_count else None
