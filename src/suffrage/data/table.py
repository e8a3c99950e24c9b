"""From a file, an embedded name or a DataFrame to a Dataset."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.codes import with_declared_codes
from suffrage.data.columns import Array, as_frame, as_text, is_ordered
from suffrage.data.conversion import replaced, with_one_spelling, with_types
from suffrage.data.dataset import Dataset
from suffrage.data.duplicates import find_duplicates, row_patterns
from suffrage.data.groups import find_groups, lists_of_codes
from suffrage.data.identifiers import identifier_columns, subject_columns
from suffrage.data.notation import PLAIN, notations_of, with_notations
from suffrage.data.ordering import in_order
from suffrage.data.problems import is_problem, problem_tables
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.formats import locate, read_raw
from suffrage.data.readers.numbers import is_number
from suffrage.data.readers.raw import RawTable
from suffrage.data.readers.spelling import GAP_MARKS, match_names, one_spelling, one_width
from suffrage.data.readers.times import is_time_of_day
from suffrage.data.readers.unpacking import unpacked_name
from suffrage.data.row_roles import read_groups, read_weights
from suffrage.data.screening import as_labels, is_nested
from suffrage.data.splitting import SplitPlan
from suffrage.data.time_order import clocks_with, find_clocks, moments_of
from suffrage.errors import UserError, listed, naming, unknown

DUPLICATES, NONE = "duplicates", "none"


def read_table(
    source: str | Path | pd.DataFrame,
    target: str | None = None,
    *,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    ordered: Mapping[str, Sequence[object]] | None = None,
    codes: Mapping[str, Sequence[float] | str] | None = None,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a labelled table from text, a workbook, Parquet, ARFF or KEEL.

    Parameters
    ----------
    source : str, Path or DataFrame
        A file, the name of an embedded table or of a classic problem such as `multiplexer:20`, or a table in memory.
    target : str, optional
        The column to predict. By default it is the last.
    drop, keep : list of str
        Columns to leave out, and columns to keep although they look like identifiers or free text.
    categorical : list of str
        Columns that are categories, whatever they hold.
    ordered : dict, optional
        Columns of categories that have an order, as in {"grade": ["low", "mid", "high"]}. An ordered categorical
        of pandas or Parquet keeps its order without this.
    codes : dict, optional
        A column's numbers that are no amounts, as in {"months": [-9, -8]}, or {"months": "none"}. Those of other
        columns are found from their values.
    group : str, optional
        The column whose rows must stay together in validation. By default, duplicates of a row are a group, and so
        are the rows of one subject. "none" means no groups, and "duplicates" groups all equal rows.
    time : str, optional
        The column that gives the time order, or "none". By default a log's clock is found and left out.
    weight : str, optional
        A column of row weights. Rows of weight 0 are left out.
    header, sheet, decimal, date_order : optional
        Needed only where a file is ambiguous. `decimal` is "." or ",", and `date_order` is "dmy" or "mdy".
    encoding : str, optional
        That of a text file, such as "cp1251" or "gbk". By default it is Unicode, or else Windows-1252.

    Returns
    -------
    Dataset
        The rows as `X` and `y`. Its `notes` say what was left out, and why.

    Examples
    --------
    >>> read_table("iris").X.shape
    (150, 4)
    """
    if is_problem(source):
        known = {"drop": drop, "keep": keep, "categorical": categorical, "ordered": ordered, "weight": weight}
        return _read_problem(str(source), target=target, group=group or NONE, time=time or NONE, codes=codes, **known)
    in_memory = isinstance(source, pd.DataFrame)
    path = Path("table") if in_memory else locate(source)
    with naming(path if in_memory else source):
        if not isinstance(ordered := ordered or {}, Mapping):
            raise UserError('ordered takes a list of values for each column, as in {"grade": ["low", "mid", "high"]}')
        if not isinstance(codes := codes or {}, Mapping):
            raise UserError('codes takes a list of numbers for each column, as in {"months": [-9, -8]}')
        categorical = _as_list(categorical) + _as_list(ordered)
        words = None if decimal else _as_list(target) + _as_list(group) + _as_list(categorical)
        raw = (
            RawTable.of_frame(source) if in_memory else read_raw(path, header, sheet, encoding=encoding, as_text=words)
        )
        notes = list(raw.notes)
        if len(raw.names) < 2:
            raise UserError("it has one column; separate the values with commas, semicolons, tabs or spaces")
        roles = _Roles(
            target=_columns(raw, [(raw.target or raw.names[-1]) if target is None else target])[0],
            drop=_columns(raw, drop),
            keep=_columns(raw, keep),
            categorical=_columns(raw, categorical),
            group=_named(raw, group, (DUPLICATES, NONE)),
            time=_named(raw, time, (NONE,)),
            weight=_columns(raw, _as_list(weight)),
        )
        _refuse_contradictions(roles, raw)
        orders = dict(zip(_columns(raw, list(ordered)), ordered.values(), strict=True))
        for name in orders.keys() & {roles.target, *roles.group, *roles.time, *roles.weight}:
            raise UserError(f"only a column to learn from can be ordered, and {name!r} is not one")
        declared = dict(zip(_columns(raw, list(codes)), codes.values(), strict=True))
        for name in declared.keys() & {roles.target, *roles.group, *roles.time, *roles.weight}:
            raise UserError(f"only a column to learn from has codes, and {name!r} is not one")
        frame = _labelled(as_frame(raw.frame()), roles, raw, notes)
        notations = notations_of(frame)
        conventions = None
        if not raw.typed:
            conventions = Conventions(decimal, date_order, raw.separator, stored=raw.stored_numbers())

        weights = None
        if roles.weight:
            weights = read_weights(frame[roles.weight], conventions, notes)
            frame, weights = frame[weights > 0], weights[weights > 0]

        X = _input_columns(frame, raw, roles, notes)
        X, found = with_types(X, [*roles.categorical, *raw.nominal], conventions, notes)
        X = _with_marks_as_gaps(X, raw.gap_marks, roles.categorical, notes)
        notations |= found
        y = frame[roles.target]
        if roles.target in roles.categorical:
            y = as_text(y)
        elif not in_memory:
            y = as_labels(y if raw.typed else one_spelling(one_width(y), notes))

        unused = identifier_columns(X)
        subjects = [name for name in subject_columns(X) if name not in (*roles.kept, *roles.time)]
        lists = lists_of_codes(X, y, subjects, unused, has_group=bool(roles.group))
        subjects = [name for name in subjects if name not in lists]
        unused |= dict.fromkeys(subjects, "an identifier")
        if lists:
            names = listed(map(repr, lists))
            notes.append(f"took {names} for categories to learn from; if one names the subjects, use --group COLUMN")
            X = replaced(X, {name: as_text(X[name]) for name in lists if X[name].dtype.kind in "fiu"})
        group_name, groups = "group", None
        if roles.group:
            group_name, groups = roles.group[0], read_groups(frame[roles.group[0]])
        elif not group:
            group_name, groups = find_groups(X, y, subjects, unused.keys() - roles.kept, notes)

        clocks = clocks_with(roles.time[0], X) if roles.time else []
        if not time:
            forms = {name: notations.get(name, PLAIN).time for name in _of_type(X, "timedelta")}
            daily = [name for name, form in forms.items() if is_time_of_day(X[name], form)]
            clocks = find_clocks(X, SplitPlan(np.asarray(y), groups), daily, unused, roles.kept)
        times = moments_of(X[clocks[0]]) if clocks else None

        X = _screened(X, clocks, unused, roles.kept, notes)
        X = _with_categories(X, raw, roles.categorical, notes)
        X = replaced(X, {name: in_order(X[name], order) for name, order in orders.items() if name in X})
        X = with_declared_codes(X, {name: own for name, own in declared.items() if name in X})
        group_keyword = None if roles.group else group
        duplicates = _duplicates(X, y, group_keyword, times, notes)
    refuses_time = bool(time) and not roles.time
    refuses_groups = group_keyword is not None and str(group_keyword).lower() == NONE
    return Dataset(
        name=path.resolve().name if raw.folds else unpacked_name(path).stem,
        X=with_notations(X.reset_index(drop=True), notations),
        y=y.reset_index(drop=True),
        groups=duplicates if groups is None and not clocks else groups,
        notes=tuple(notes),
        times=times,
        duplicates=duplicates,
        folds=tuple((_positions(train, X.index), _positions(test, X.index)) for train, test in raw.folds),
        source="" if in_memory else str(path.resolve()),
        group_name=group_name,
        weights=weights,
        weight_column=roles.weight[0] if roles.weight else "",
        group_column="" if groups is None else group_name,
        plain_folds=refuses_time or refuses_groups,
    )


def _read_problem(source: str, **options: Any) -> Dataset:
    rows, test_rows = problem_tables(source)
    try:
        data, test = (None if frame is None else read_table(frame, **options) for frame in (rows, test_rows))
    except UserError as error:
        raise UserError(f"{source}: {str(error).removeprefix('table: ')}") from None
    assert data is not None
    return replace(data, name=source, test=test)


@dataclass(frozen=True)
class _Roles:
    """The columns that the options name, as the table spells them. `group`, `time` and `weight` hold one or none."""

    target: str
    drop: list[str]
    keep: list[str]
    categorical: list[str]
    group: list[str]
    time: list[str]
    weight: list[str]

    @property
    def kept(self) -> set[str]:
        """The columns that stay, whatever they look like."""
        return {*self.keep, *self.categorical}


def _refuse_contradictions(roles: _Roles, raw: RawTable) -> None:
    if roles.target in (*roles.drop, *roles.group, *roles.time):
        raise UserError(
            f"{roles.target!r} is the target, so it cannot be dropped or be the group or time; see --target"
        )
    if set(roles.weight) & {roles.target, *roles.group, *roles.time}:
        raise UserError(f"{roles.weight[0]!r} is the weight, so it cannot be the target, the group or the time")
    raw.refuse_uncomputed(set(raw.names) - set(roles.drop) | set(roles.weight))


def _input_columns(frame: pd.DataFrame, raw: RawTable, roles: _Roles, notes: list[str]) -> pd.DataFrame:
    """The columns that a model might learn from. The time column stays until the order has been read from it."""
    others = (roles.target, *roles.drop, *roles.group, *roles.weight)
    X = frame.drop(columns=[name for name in others if name not in roles.time])
    wanted = (*roles.keep, *roles.time)
    X = _without(X, {name: why for name, why in raw.unused.items() if name in X and name not in wanted}, notes)
    nested = [name for name in _of_type(X, "object") if is_nested(X[name])]
    return _without(X, dict.fromkeys(nested, "holds nested values"), notes)


def _with_categories(X: pd.DataFrame, raw: RawTable, categorical: Sequence[str], notes: list[str]) -> pd.DataFrame:
    """Make the `categorical` columns text, and give each category that was read from text one spelling."""
    X = replaced(X, {name: as_text(X[name]) for name in categorical if name in X and not is_ordered(X[name])})
    return X if raw.typed else with_one_spelling(X, categorical, notes)


def _of_type(X: pd.DataFrame, kind: str) -> list[str]:
    types = X.dtypes
    return list(types.index[types.isin([dtype for dtype in types.unique() if dtype.name.startswith(kind)])])


def _positions(labels: Array, index: pd.Index) -> Array:
    positions = index.get_indexer(labels)
    return np.asarray(positions[positions >= 0])


def _named(raw: RawTable, option: str | None, keywords: Sequence[str]) -> list[str]:
    """The column that an option names, unless it is a keyword and no column's name."""
    return _columns(raw, [option]) if option and (option in raw.names or option.lower() not in keywords) else []


def _marked_gaps(cells: pd.Series, marks: Collection[str]) -> pd.Series:
    """Find the cells that hold one of the file's `marks` for a gap. Among numbers, all GAP_MARKS count."""
    is_mark = cells.isin(GAP_MARKS)
    return is_mark if is_mark.any() and is_number(cells[~is_mark].dropna()).all() else cells.isin(marks)


def _with_marks_as_gaps(X: pd.DataFrame, marks: Sequence[str], spared: Sequence[str], notes: list[str]) -> pd.DataFrame:
    for mark in marks:
        texts = X.select_dtypes("str").items()
        gaps = {name: _marked_gaps(cells, () if name in spared else marks) & (cells == mark) for name, cells in texts}
        if changed := {name: X[name].mask(is_gap) for name, is_gap in gaps.items() if is_gap.any()}:
            names = listed(map(repr, changed))
            notes.append(f"{mark} is a gap in this file, even in {names}; --categorical COLUMN keeps it")
            X = replaced(X, changed)
    return X


def _labelled(frame: pd.DataFrame, roles: _Roles, raw: RawTable, notes: list[str]) -> pd.DataFrame:
    """Leave out the rows with no label."""
    target = roles.target
    known = frame[target].notna()
    if not raw.typed:
        known &= ~_marked_gaps(frame[target], () if target in roles.categorical else raw.gap_marks)
    labelled = frame if known.all() else frame[known]
    if labelled.empty:
        raise UserError(f"it has no rows with a label in column {target!r}")
    if len(labelled) < len(frame):
        marks = frame[target][~known].dropna()
        why = f" ({marks.iloc[0]} is a gap in this file)" if len(marks) else ""
        notes.append(f"left out {len(frame) - len(labelled)} of {len(frame)} rows, which have no label{why}")
    return labelled


def _duplicates(
    X: pd.DataFrame, y: pd.Series, keyword: str | None, times: Array | None, notes: list[str]
) -> Array | None:
    if keyword:
        return row_patterns(X) if keyword.lower() == DUPLICATES else None
    duplicates = find_duplicates(X, y, times)
    if duplicates is not None:
        notes.append(
            f"repeated rows: {len(X) - duplicates.max() - 1}; each stays in its original's fold, unless --group none"
        )
    return duplicates


def _as_list(names: object) -> list[str]:
    if isinstance(names, Collection) and not isinstance(names, str):
        return [str(name) for name in names]
    return [] if names is None else [str(names)]


def _columns(raw: RawTable, names: Sequence[object]) -> list[str]:
    found = match_names(wanted := _as_list(names), raw.names)
    for name in wanted:
        if name not in found:
            raise raw.name_error(unknown("column", name, raw.names))
    return [found[name] for name in wanted]


def _screened(
    X: pd.DataFrame, clocks: Sequence[str], unused: dict[str, str], kept: Collection[str], notes: list[str]
) -> pd.DataFrame:
    if clocks:
        notes.append(
            f"this is a log in the order of {clocks[0]!r}, so it is tested on later rows; --time none undoes that"
        )
    reasons = unused | dict.fromkeys(clocks, "the log's clock")
    return _without(X, {name: f"looks like {why}" for name, why in reasons.items() if name not in kept}, notes)


def _without(X: pd.DataFrame, reasons: dict[str, str], notes: list[str]) -> pd.DataFrame:
    for name, why in reasons.items():
        notes.append(f"left out column {name!r}, which {why}; --keep {shlex.quote(name)} keeps it")
    if len(reasons) == X.shape[1]:
        why = f": {listed(f'{name} {why}' for name, why in reasons.items())}; see --keep" if reasons else ""
        raise UserError(f"no column is left to learn from{why}")
    return X.drop(columns=list(reasons)) if reasons else X
