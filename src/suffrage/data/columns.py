"""Columns as a model knows them, and a table turned into the matrix that learners work on."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from suffrage.data.codes import codes_in, declared_codes, holds_numbers
from suffrage.data.notation import PLAIN, Notation, notations_of
from suffrage.data.readers.cells import Conventions, convert_columns
from suffrage.data.readers.numbers import merges
from suffrage.data.readers.spelling import PADDING, match_names, spellings_of
from suffrage.errors import UserError, listed

Array = NDArray[Any]
UNSEEN = -1
EPOCH = np.datetime64(0, "s")


@dataclass(frozen=True)
class Column:
    """A named column. `values` are the categories that training saw, sorted, or else all the levels if it is `ordered`.

    The categories also settle which marks are gaps; see `spellings_of`. `codes` are numbers that are no amounts.
    Release 0.2 read a workbook's 90% as 0.9. Its model files lack `percent_as_shown`, and go on reading it so.
    `binary` says that training saw the numbers 0 and 1 in it, and no others.
    """

    name: str
    kind: Literal["numeric", "nominal", "date", "time"]
    values: tuple[str, ...] = ()
    notation: Notation = PLAIN
    percent_as_shown: bool = field(default=False, compare=False, repr=False)
    binary: bool = field(default=False, compare=False, repr=False)
    ordered: bool = field(default=False, repr=False)
    codes: tuple[float, ...] = field(default=(), compare=False, repr=False)

    @property
    def nominal(self) -> bool:
        return self.kind == "nominal"


def category_text(value: object) -> str:
    """A category's name. pandas turns whole numbers into floats beside a gap, so 1.0 is 1."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype == "str":
        return cells
    return cells.astype(object).map(category_text, na_action="ignore").astype("str")


def _as_array(X: Any) -> Array:
    """Check an array without scikit-learn, which a saved model must not need, but in the words that it expects."""
    if hasattr(X, "toarray"):
        raise UserError("sparse data is not supported; pass X.toarray()")
    # In a list, one text column would otherwise turn every number into text.
    array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.ndim != 2:
        raise UserError(f"Expected 2D array, got {array.ndim}D array instead. Reshape your data into rows and columns")
    if array.dtype.kind == "c":
        raise UserError("Complex data not supported")
    if not array.size:
        absent = "feature" if len(array) else "sample"
        raise UserError(f"Found array with 0 {absent}(s) (shape={array.shape}) while a minimum of 1 is required.")
    return array


def as_frame(X: Any) -> pd.DataFrame:
    """Make any table a DataFrame with text names. Column number 7, or the one at that position, is called x7."""
    if hasattr(X, "to_pandas"):  # pyarrow and polars
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(_as_array(X), copy=False)
    numbers = X.columns if is_numbered(X) else range(X.shape[1])
    names = list(X.columns.map(str)) if has_names(X) else [f"x{category_text(number)}" for number in numbers]
    frame = X.set_axis(names, axis=1)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()].unique()
        raise UserError(f"more than one column is called {listed(twice)}; rename them")
    return frame


def has_names(X: Any) -> bool:
    return any(isinstance(name, str) for name in getattr(X, "column_names", getattr(X, "columns", ())))


def is_numbered(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and all(isinstance(label, Real) for label in X.columns)


def has_own_numbers(names: Sequence[str]) -> bool:
    """Say whether the columns of a model without names had other numbers than their positions."""
    return list(names) != [f"x{position}" for position in range(len(names))]


def match_unnamed(names: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """Match the columns of a model without names to a table's labels, where x7 is 7 or x7.

    Other labels match by position, unless they or the model's columns have numbers that say otherwise.
    """
    numbered = {f"x{label}": label for label in labels if re.fullmatch(r"-?\d+(\.\d+)?", label)}
    found = {name: numbered[name] for name in names if name in numbered} | match_names(names, labels)
    if len(found) == len(names) or len(numbered) >= len(names) or has_own_numbers(names):
        return found
    return dict(zip(names, labels, strict=False))


def find_columns(frame: pd.DataFrame) -> tuple[Column, ...]:
    return tuple(column for column, _ in _found_columns(frame))


def find_and_encode(frame: pd.DataFrame) -> tuple[tuple[Column, ...], Array]:
    """Do `find_columns` and `encode` in one pass over the table."""
    columns, matrix = [], np.empty(frame.shape, order="F")
    for index, (column, encoded) in enumerate(_found_columns(frame)):
        columns.append(column)
        matrix[:, index] = encoded()
    return tuple(columns), matrix


def _found_columns(frame: pd.DataFrame) -> Iterator[tuple[Column, Callable[[], Array]]]:
    """Yield each column, with a function that encodes its cells."""
    notations, declared = notations_of(frame), declared_codes(frame)
    for name, cells in frame.items():
        if column := _column_unless_text(name, cells, notations.get(name, PLAIN), declared.get(name)):
            yield column, partial(_encode_column, cells, column)
        else:
            codes, values = _categories(cells)
            column = Column(name, "nominal", tuple(sorted(set(values))))
            yield column, partial(_encode_categories, codes, values, column)


def _column_unless_text(
    name: str, cells: pd.Series, notation: Notation, codes: tuple[float, ...] | None
) -> Column | None:
    content = pd.api.types.infer_dtype(cells, skipna=True)
    if content == "complex":
        raise UserError(f"Complex data not supported, as in column {name!r}")
    if content in ("timedelta64", "timedelta", "time"):
        return Column(name, "time", notation=notation)
    if holds_numbers(cells) and not is_too_long(cells):
        codes = codes_in(cells.to_numpy(dtype=float, na_value=np.nan)) if codes is None else codes
        return Column(name, "numeric", notation=notation, percent_as_shown=True, codes=codes)
    if content in ("datetime64", "datetime", "date"):
        return Column(name, "date", notation=notation)
    if is_ordered(cells):
        return Column(name, "nominal", tuple(dict.fromkeys(map(category_text, cells.cat.categories))), ordered=True)
    return None


def marked_if_binary(column: Column, values: Array) -> Column:
    zeros, ones = values == 0, values == 1
    is_binary = column.kind == "numeric" and zeros.any() and ones.any() and (zeros | ones | np.isnan(values)).all()
    return replace(column, binary=bool(is_binary))


def is_ordered(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.CategoricalDtype) and bool(cells.dtype.ordered)


def is_too_long(cells: pd.Series) -> bool:
    """Whether these are whole numbers that floats would merge. They stay apart as categories."""
    if cells.dtype.kind == "f" or pd.api.types.infer_dtype(cells, skipna=True) not in ("integer", "decimal"):
        return False
    if (
        isinstance(cells.dtype, np.dtype)
        and cells.dtype.kind == "i"
        and np.abs(cells.to_numpy(float)).max(initial=0) < 2**53
    ):
        return False
    return merges(known := cells.dropna(), known.astype(float))


def as_timedeltas(cells: pd.Series) -> pd.Series:
    """Times of day count from midnight."""
    times = cells if cells.dtype.kind == "m" else cells.astype(object).map(str, na_action="ignore")
    return pd.to_timedelta(times).dt.as_unit("us")


def _categories(cells: pd.Series) -> tuple[Array, list[str]]:
    codes, values = pd.factorize(as_text(cells) if cells.dtype == object else cells)
    return codes, [category_text(value) for value in values.tolist()]


def parse_text_cells(frame: pd.DataFrame, columns: Sequence[Column], conventions: Conventions) -> pd.DataFrame:
    """The frame with any text in its columns of numbers and dates read as training's was."""
    types = dict(frame.dtypes)
    written = [c for c in columns if not c.nominal and types[c.name].kind in "OU" and _holds_text(frame[c.name])]
    if not written:
        return frame
    rows = frame.reset_index(drop=True) if frame.index.has_duplicates else frame
    cells = pd.DataFrame({c.name: as_text(rows[c.name]).str.strip(PADDING) for c in written})
    # A number that stands among texts has no decimal mark to read.
    mixed = (rows[c.name].dropna() for c in written if c.kind == "numeric" and types[c.name].name == "object")
    stored = {str(own.name): own.index[[not isinstance(cell, str) for cell in own]].to_numpy() for own in mixed}
    learnt = replace(conventions, learnt={c.name: c.notation for c in written}, stored={**stored, **conventions.stored})
    typed, _ = convert_columns(cells, {c.name: c.kind for c in written}, learnt)
    return pd.DataFrame(dict(rows.items()) | typed)


def _holds_text(cells: pd.Series) -> bool:
    return any(isinstance(value, str) for value in cells.dropna().unique())


def category_positions(values: Sequence[str], column: Column) -> Array:
    """Where each text stands among the column's categories, however it is spelt; NaN for a gap, or UNSEEN."""
    spellings = spellings_of(column.values)
    positions = (np.nan if v.strip(spellings.padding) in spellings.gaps else spellings.position(v) for v in values)
    return np.array([UNSEEN if position is None else position for position in positions], dtype=float)


def encode(frame: pd.DataFrame, columns: tuple[Column, ...]) -> Array:
    """Floats: numbers as they are, dates as seconds since 1970, times as seconds, categories as their position.

    A missing value is NaN, and a category that training never saw is UNSEEN.
    """
    cells = [frame[column.name] for column in columns]
    if any(own.dtype.kind in "OU" and not column.nominal for own, column in zip(cells, columns, strict=True)):
        frame = parse_text_cells(frame, columns, Conventions())
        cells = [frame[column.name] for column in columns]
    matrix = np.empty((len(frame), len(columns)), order="F")
    for index, column in enumerate(columns):
        matrix[:, index] = _encode_column(cells[index], column)
    return matrix


def _encode_categories(codes: Array, values: Sequence[str], column: Column) -> Array:
    return np.asarray(np.append(category_positions(values, column), np.nan)[codes])


def _encode_column(cells: pd.Series, column: Column) -> Array:
    if column.nominal:
        return _encode_categories(*_categories(cells), column)
    try:
        if column.kind == "date" and cells.dtype.kind == "m":  # format 1 kept ARFF's times of day as dates in 1900
            cells = pd.Timestamp("1900") + cells
        if column.kind == "date":
            moments = pd.to_datetime(cells, utc=True, format="ISO8601").dt.tz_localize(None)
            return np.asarray((moments.to_numpy() - EPOCH) / np.timedelta64(1, "s"))
        if column.kind == "time":
            return np.asarray(as_timedeltas(cells).to_numpy("timedelta64[us]") / np.timedelta64(1, "s"))
        if cells.dtype == np.float64:
            numbers: Array = cells.to_numpy()
        else:
            numbers = pd.to_numeric(cells).to_numpy(dtype=float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"column {column.name!r} was {column.kind} in training: {cause}") from None
    if np.isinf(numbers).any():
        raise UserError(f"column {column.name!r} holds infinity; put a number there or leave it empty")
    return numbers
