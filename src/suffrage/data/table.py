"""From a file, an embedded name or a DataFrame to a Dataset."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from suffrage.data.cells import Conventions, convert_columns
from suffrage.data.columns import Array, as_frame, as_text
from suffrage.data.dataset import Dataset
from suffrage.data.formats import RawTable, locate, read_raw
from suffrage.data.screening import as_labels, why_left_out
from suffrage.data.spelling import match_names, one_spelling
from suffrage.errors import UserError, listed, naming, unknown

DUPLICATES = "duplicates"


def read_table(
    source: str | Path | pd.DataFrame,
    target: str | None = None,
    *,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    group: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Dataset:
    """Read CSV, TSV, xlsx, Parquet, ARFF or KEEL, or an embedded table. The target is the last column unless named.

    Identifiers and free text are left out unless named in `keep`; see the result's `notes`. `categorical`
    columns are categories whatever they hold. `group` is a column, or "duplicates". `header`, `sheet`,
    `decimal` ("." or ",") and `date_order` ("dmy" or "mdy") are needed only where a file is ambiguous.

    >>> read_table("iris").X.shape
    (150, 4)
    """
    in_memory = isinstance(source, pd.DataFrame)
    path = Path("table") if in_memory else locate(source)
    with naming(path if in_memory else source):
        raw = RawTable.of_frame(source) if in_memory else read_raw(path, header, sheet)
        frame, notes = as_frame(raw.frame), list(raw.notes)
        if frame.shape[1] < 2:
            raise UserError("it has one column; separate the values with commas, semicolons or tabs")
        (target,) = _columns(frame, [raw.target or frame.columns[-1] if target is None else target])
        drop, keep, categorical = (_columns(frame, names) for names in (drop, keep, categorical))
        grouping = _columns(frame, [group]) if group and (group != DUPLICATES or group in frame) else []
        if target in (*drop, *grouping):
            raise UserError(f"{target!r} is the target, so it cannot be dropped or be the group; see --target")
        frame = _labelled(frame, target, notes)
        X, y, recipe = frame.drop(columns=[target, *drop, *grouping]), frame[target], None
        if not raw.typed:
            conventions = Conventions(decimal, date_order, raw.separator)
            X, recipe = convert_columns(X, dict.fromkeys(categorical, "nominal"), conventions)
        X = _screened(X, keep, categorical, notes)
        if not raw.typed:
            for name in X.select_dtypes("str").columns.difference(categorical):
                X[name] = one_spelling(X[name], notes)
        if target in categorical:
            y = as_text(y)
        elif not in_memory:
            y = as_labels(y if raw.typed else one_spelling(y, notes))
        groups = _groups(frame[grouping[0]]) if grouping else _repeats(X, bool(group), notes)
    return Dataset(path.stem, X.reset_index(drop=True), y.reset_index(drop=True), groups, tuple(notes), recipe or None)


def _labelled(frame: pd.DataFrame, target: str, notes: list[str]) -> pd.DataFrame:
    labelled = frame[frame[target].notna()]
    if labelled.empty:
        raise UserError(f"it has no rows with a label in column {target!r}")
    if len(labelled) < len(frame):
        notes.append(f"left out {len(frame) - len(labelled)} of {len(frame)} rows, which have no label")
    return labelled


def _repeats(X: pd.DataFrame, as_groups: bool, notes: list[str]) -> Array | None:
    """A repeat in a test fold flatters a model that saw the row in training."""
    codes, distinct = pd.factorize(pd.util.hash_pandas_object(X, index=False))
    if not as_groups and len(distinct) < len(X):
        notes.append(f"repeated rows: {len(X) - len(distinct)}; --group duplicates keeps them within one fold")
    return codes if as_groups else None


def _columns(frame: pd.DataFrame, names: Sequence[object]) -> list[str]:
    wanted = [names] if isinstance(names, str) else [str(name) for name in names]
    found = match_names(wanted, frame.columns)
    for name in wanted:
        if name not in found:
            raise unknown("column", name, frame.columns)
    return [found[name] for name in wanted]


def _screened(X: pd.DataFrame, keep: Sequence[str], categorical: Sequence[str], notes: list[str]) -> pd.DataFrame:
    reasons = {n: why for n, cells in X.items() if n not in (*keep, *categorical) and (why := why_left_out(n, cells))}
    notes += [
        f"left out column {name!r}, which looks like {why}; --keep {name} keeps it" for name, why in reasons.items()
    ]
    X = X.drop(columns=list(reasons))
    if X.shape[1] == 0:
        why = f": {listed(reasons)} looks like an identifier or free text; see --keep" if reasons else ""
        raise UserError(f"no column is left to learn from{why}")
    return X.assign(**{n: as_text(X[n]) for n in categorical if n in X})


def _groups(cells: pd.Series) -> Array:
    if cells.isna().any():
        raise UserError(f"line {cells.index[cells.isna()][0]} has no value in the group column {cells.name!r}")
    return np.asarray(as_text(cells))
