"""What a table holds that would mislead a learner: identifiers, free text, and a target that is no class."""

import re
import shlex

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, as_text
from suffrage.data.limits import check_classes
from suffrage.data.readers.numbers import is_number, split_unit
from suffrage.errors import UserError

FEWEST_TO_TELL = 20  # with fewer distinct values than this, a column is taken at face value
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|no|nr|number|key|serial|code)\W*$|^id[\W_]|^(index|row)$)|[a-z](Id|ID)$|^#")


def is_nested(cells: pd.Series) -> bool:
    return cells.dtype == object and any(isinstance(value, list | dict | np.ndarray) for value in cells.dropna()[:1])


def why_left_out(name: str, cells: pd.Series, *, alone: bool = False) -> str | None:
    """A rule on such a column would name rows, and say nothing of new ones. `cells` are of distinct rows."""
    values = cells.dropna()
    if values.dtype.kind == "f" and (values.to_numpy(float)[:FEWEST_TO_TELL] % 1).any():
        return None
    distinct = values.nunique()
    if distinct < FEWEST_TO_TELL or 2 * distinct <= len(values):
        return None
    if pd.api.types.infer_dtype(values) in ("string", "categorical"):
        return "free text" if values.astype(str).str.count(" ").mean() > 2 else "an identifier"
    if pd.api.types.is_numeric_dtype(values) and (values % 1 == 0).all() and values.abs().max() < 2**53:
        if _ID_NAME.search(name) and distinct > 0.9 * len(values):
            return "an identifier"
        # A table of nothing but seconds since 1970 and a class can only be meant to learn from the time.
        if _numbers_rows(values.to_numpy(np.int64)) and not (alone and values.min() > 1e9):
            return "a row counter"
    return None


def _numbers_rows(values: Array) -> bool:
    """Measurements that lay this close together would often be equal, and would thin out at both ends."""
    steps = np.diff(values)
    in_order = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.9
    gaps = np.diff(np.unique(values))
    gaps = gaps / np.gcd.reduce(gaps) if in_order else gaps
    ties_expected = np.sum(0.5 / np.median(np.resize(gaps, (len(gaps) // 9 + 1, 9)), axis=1)) * 9
    ties, tail = len(values) - len(gaps) - 1, max(3, len(gaps) // 20)
    thins_out = min(np.median(gaps[:tail]), np.median(gaps[-tail:])) > 1.5 * np.mean(gaps[tail:-tail]) + 0.4
    return bool(ties_expected >= (4 if in_order else 10) and ties <= ties_expected / 20 and not thins_out)


def as_labels(cells: pd.Series) -> pd.Series:
    """Labels as text, in which 1.0 is 1. Many fractions stay numbers, which a classifier then refuses."""
    labels = as_text(cells)
    numbers = pd.to_numeric(labels, errors="coerce")
    if numbers.notna().all() and (numbers % 1 != 0).any() and numbers.nunique() > 10:
        return numbers
    return labels.str.replace(r"^(-?\d+)[.,]0$", r"\1", regex=True) if _whole(labels) else labels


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
