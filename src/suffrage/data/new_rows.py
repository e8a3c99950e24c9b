"""Reading new rows as the training rows were read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from suffrage.data.columns import (
    Array,
    Column,
    as_frame,
    as_text,
    category_positions,
    category_text,
    find_columns,
    has_own_numbers,
    is_ordered,
    match_unnamed,
    parse_text_cells,
)
from suffrage.data.dataset import Dataset
from suffrage.data.labels import LabelMap, match_labels
from suffrage.data.problems import is_problem, problem_tables
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.formats import locate, read_raw
from suffrage.data.readers.numbers import as_fraction
from suffrage.data.readers.raw import RawTable
from suffrage.data.readers.spelling import match_names
from suffrage.data.row_roles import weights_in
from suffrage.data.screening import as_labels
from suffrage.errors import UserError, listed, naming


@dataclass(frozen=True)
class NewRows:
    """`X` has the training columns, and `written` every column as the file has it."""

    X: pd.DataFrame
    written: pd.DataFrame
    notes: list[str]


def read_new_rows(
    source: str | Path | pd.DataFrame,
    columns: Sequence[Column],
    conventions: Conventions,
    *,
    named: bool = True,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> NewRows:
    """Read the `columns`, which match by name in any order. If they were not `named`, see `match_unnamed`."""
    names = [column.name for column in columns]
    if header is None and named:
        header = not all(re.fullmatch(r"column\d+", name) for name in names)
    title = "the table" if isinstance(source, pd.DataFrame) else source
    source = problem_tables(str(source))[0] if is_problem(source) else source
    path = None if isinstance(source, pd.DataFrame) else locate(source)
    with naming(title):
        alone = names[0] if len(names) == 1 else ""
        read = partial(read_raw, sheet=sheet, encoding=encoding, keep_empty=True, alone=alone)
        frame = (raw := read(path, header) if path else RawTable.of_frame(source)).frame()
        if path and not header and not raw.typed and _is_header(set(frame.iloc[0]), names, named):
            frame = (raw := read(path, True)).frame()
        found = match_names(names, frame.columns)
        if not named and frame.shape[1] - len(names) in (0, 1):
            labels = list(frame.columns)
            is_bare = all(re.fullmatch(r"column\d+", label) for label in labels)
            found = dict(zip(names, labels, strict=False)) if is_bare else match_unnamed(names, labels)
        if absent := [name for name in names if name not in found]:
            raise raw.name_error(f"it lacks columns that the model was fitted on: {listed(absent)}")
        # A mark such as `NA` stays a value in a column where training had it as a category.
        known = {found[column.name]: column.values for column in columns}
        gaps = {name: set(words) - set(known.get(name, ())) for name, words in raw.gaps.items()}
        cells = replace(raw, gaps=gaps).frame() if gaps else frame
        X = cells[[found[name] for name in names]].set_axis(names, axis=1)
        raw.refuse_uncomputed(set(found.values()))
        notes, numbers = list(raw.notes), raw.stored_numbers()
        stored = {name: numbers[found[name]] for name in names if found[name] in numbers}
        X = _with_percentages_settled(X, columns, stored, notes)
        X = parse_text_cells(X, columns, replace(conventions, separator=raw.separator, stored=stored))
        categories = {c.name: known_categories(X[c.name], c) for c in columns if c.nominal}
        return NewRows(pd.DataFrame(dict(X.items()) | categories), frame, notes)


def _is_header(first_row: set[str], names: Sequence[str], named: bool) -> bool:
    has_numbers = not named and has_own_numbers(names) and {name.removeprefix("x") for name in names} <= first_row
    return has_numbers or set(names) <= first_row


def _with_percentages_settled(
    X: pd.DataFrame, columns: Sequence[Column], stored: Mapping[str, Array], notes: list[str]
) -> pd.DataFrame:
    """Where training had no unit, it may have had 0.9 or 90 for 90%, so a note says which is taken."""
    fractions = {}
    for column in columns:
        if column.kind != "numeric" or column.notation.unit or (cells := X[column.name]).dtype != "str":
            continue
        if not (is_percent := cells.str.endswith("%")).any():
            continue
        as_stored = is_percent & cells.index.isin(() if column.percent_as_shown else stored.get(column.name, ()))
        if as_stored.any():
            fractions[column.name] = cells.mask(as_stored, cells[as_stored].map(as_fraction))
        meaning = "0.9, as when the model was fitted" if as_stored.any() else "90"
        notes.append(f"column {column.name!r} holds percentages, but had no unit in training; 90% is read as {meaning}")
    return pd.DataFrame(dict(X.items()) | fractions) if fractions else X


def known_categories(cells: pd.Series, column: Column) -> pd.Series:
    """The cells in training's spelling, for a classifier that is not ours."""
    texts = as_text(cells)
    distinct = list(texts.dropna().unique())
    # Release 0.2 knew a workbook's category or class 10% as 0.1.
    seen = set(column.values)
    spelt = [old if text not in seen and (old := as_fraction(text)) in seen else text for text in distinct]
    positions = dict(zip(distinct, category_positions(spelt, column), strict=True))
    known = {value: column.values[int(at)] if at >= 0 else value for value, at in positions.items() if pd.notna(at)}
    return texts.map(known).astype("str")


def read_test_table(
    source: str | Path | pd.DataFrame, data: Dataset, encoding: str | None = None, label_map: LabelMap | None = None
) -> Dataset:
    """Read a separate test set for `data`. Rows with no label, or of weight 0, are left out."""
    target = str(data.y.name)
    columns = [*find_columns(as_frame(data.X)), Column(target, "nominal", tuple(map(category_text, data.classes)))]
    rows = read_new_rows(source, columns, Conventions(), encoding=encoding)
    labels = match_labels(rows.X[target], data.classes, label_map, strict=False).dropna()
    if labels.empty:
        raise UserError(f"the test set of {data.name} has no rows with a label")
    written = rows.written.loc[labels.index]
    is_text = (written.dtypes == "str").all()
    weights = weights_in(written, data.weight_column, Conventions() if is_text else None, [])
    if weights is not None:
        labels, weights = labels[weights > 0], weights[weights > 0]
    classes = {category_text(label): label for label in data.classes}
    y = as_labels(labels).map(lambda label: classes.get(label, label))
    return Dataset(data.name, _declared_like(rows.X.loc[labels.index].drop(columns=target), data.X), y, weights=weights)


def _declared_like(X: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """Give test rows training's orders, notations and codes, or pandas would drop them on joining the two."""
    orders = {name: cells.dtype for name, cells in training.items() if is_ordered(cells)}
    X = X.astype({name: order for name, order in orders.items() if X[name].dropna().isin(order.categories).all()})
    X.attrs = training.attrs
    return X
