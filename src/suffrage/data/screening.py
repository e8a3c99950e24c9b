"""What a table holds that would mislead a learner: a target that is no class, or a column that gives it away."""

import shlex

import numpy as np
import pandas as pd

from suffrage.data.columns import as_text
from suffrage.data.limits import check_classes
from suffrage.data.readers.numbers import is_number, split_unit
from suffrage.errors import UserError

FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 20, 10_000, 2_000_000


def is_nested(cells: pd.Series) -> bool:
    return cells.dtype == object and any(isinstance(value, list | dict | np.ndarray) for value in cells.dropna()[:1])


def giveaway_notes(X: pd.DataFrame, y: pd.Series) -> list[str]:
    """Name the columns that predict the class almost perfectly by themselves, as a copy of the label would."""
    n_rows = min(MOST_ROWS, max(200, MOST_CELLS // X.shape[1]))
    rows = np.random.default_rng(0).permutation(len(y))[:n_rows]
    labels = pd.factorize(y.iloc[rows])[0]
    by_chance = len(rows) * (1 - ((np.bincount(labels) / len(rows)) ** 2).sum())
    if len(rows) < FEWEST_ROWS or by_chance < 4 * (labels.max() + 1):
        return []
    notes = []
    for name, cells in X.iloc[rows].items():
        codes = pd.factorize(cells, sort=cells.dtype.kind in "fiumM")[0]
        if cells.dtype.kind not in "fiumM":  # categories have no order, so those of one class go side by side
            codes = codes + len(rows) * pd.Series(labels).groupby(codes).transform("first").to_numpy()
        changes = np.count_nonzero(np.diff(labels[np.argsort(codes, kind="stable")]))
        if changes <= labels.max() + 0.02 * by_chance:
            remedy = f"if it is not known before the class is, use --drop {shlex.quote(name)}"
            notes.append(f"column {name!r} gives the class away by itself; {remedy}")
    return notes[:3]


def as_labels(cells: pd.Series) -> pd.Series:
    """Labels as text, in which 1.0 is 1. Many fractions stay numbers, which a classifier then refuses."""
    labels = as_text(cells)
    numbers = pd.to_numeric(distinct := labels.drop_duplicates(), errors="coerce")
    if numbers.notna().all() and (numbers % 1 != 0).any() and numbers.nunique() > 10:
        return pd.to_numeric(labels)
    respelt = _whole(distinct) and distinct.str.contains("[.,]").any()
    return labels.str.replace(r"^(-?\d+)[.,]0$", r"\1", regex=True) if respelt else labels


def _whole(labels: pd.Series) -> bool:
    return bool(labels.str.fullmatch(r"-?\d+([.,]0)?").all())


def check_target(y: pd.Series, *, declared: bool = False) -> None:
    """Refuse a target that is not a set of classes, unless the user has `declared` it to be one."""
    name = "the target" if y.name is None else f"column {y.name!r}"
    labels = pd.Series(as_text(y).unique())
    if len(labels) < 2:
        raise UserError(f"{name} needs rows of at least two classes, but has only {labels[0]!r}; see --target")
    numbers = is_number(split_unit(labels)[0]).mean() > 0.9
    thin = len(labels) > len(y) / 2
    if numbers and not _whole(labels):
        suspect = len(labels) > 10 or (thin and len(labels) > 4)
    else:
        suspect = (thin and len(labels) > 10) or (numbers and len(labels) > 50)
    if suspect and not declared:
        raise UserError(
            f"{name} looks {'continuous' if numbers else 'like an identifier'}, with {len(labels):,} different "
            f"values; name the class with --target, or insist with --categorical {shlex.quote(str(y.name))}"
        )
    check_classes(len(labels))
