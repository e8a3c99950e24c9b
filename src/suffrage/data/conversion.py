"""Giving a table's columns their types."""

from collections.abc import Collection, Mapping

import pandas as pd

from suffrage.data.columns import as_text, as_timedeltas, is_too_long
from suffrage.data.notation import Notation
from suffrage.data.readers.cells import Conventions, convert_columns, with_values
from suffrage.data.readers.numbers import EXACT, merges
from suffrage.data.readers.spelling import one_spelling


def replaced(X: pd.DataFrame, columns: Mapping[str, pd.Series]) -> pd.DataFrame:
    """All at once, since pandas would copy a wide table for each column."""
    if not columns:
        return X
    return pd.concat([X.drop(columns=list(columns)), pd.DataFrame(columns)], axis=1)[X.columns]


def with_one_spelling(X: pd.DataFrame, spared: Collection[str], notes: list[str]) -> pd.DataFrame:
    texts = ((name, cells) for name, cells in X.select_dtypes("str").items() if name not in spared)
    return replaced(X, {name: new for name, cells in texts if (new := one_spelling(cells, notes)) is not cells})


def with_types(
    X: pd.DataFrame, nominal: Collection[str], conventions: Conventions | None, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, Notation]]:
    """The typed table, and how its columns were written. With no `conventions`, the format has stated the types."""
    cells = X.select_dtypes(exclude="float")
    if conventions:
        changed, notations = convert_columns(cells, dict.fromkeys(nominal, "nominal"), conventions)
        long = {name: with_values(cells[name]) for name, values in changed.items() if _is_large(values)}
        long = {name: texts for name, texts in long.items() if merges(texts, changed[name][texts.index])}
    else:
        daily = [name for name, values in cells.items() if pd.api.types.infer_dtype(values, skipna=True) == "time"]
        changed = {name: as_timedeltas(cells[name]) for name in daily}
        notations = dict.fromkeys(daily, Notation(time="hh:mm:ss"))
        long = {name: as_text(values) for name, values in cells.items() if is_too_long(values)}
    for name in long:
        notes.append(f"read column {name!r} as categories, since as numbers past 2^53 some of its values would merge")
    return replaced(X, changed | {name: texts.reindex(X.index) for name, texts in long.items()}), notations


def _is_large(values: pd.Series) -> bool:
    return bool(values.dtype.kind == "f" and values.abs().max() >= EXACT)
