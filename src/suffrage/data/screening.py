"""What a table holds that would mislead a learner: identifiers, free text, and a target that is no class."""

import re
import shlex

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, as_text
from suffrage.data.limits import check_classes
from suffrage.data.readers.numbers import EXACT, is_number, split_unit
from suffrage.data.repeats import row_patterns
from suffrage.errors import UserError

FEWEST_TO_TELL = 20  # with fewer distinct values than this, a column is taken at face value
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|no|nr|number|key|serial|code)\W*$|^id[\W_]|^(index|row)$)|[a-z](Id|ID)$|^#")


def is_nested(cells: pd.Series) -> bool:
    return cells.dtype == object and any(isinstance(value, list | dict | np.ndarray) for value in cells.dropna()[:1])


def misleading_columns(X: pd.DataFrame) -> dict[str, str]:
    """What each column looks like on which a rule would name rows, and say nothing of new ones.

    Numbers are judged on the distinct rows, since a counter repeats with the copies of its row.
    """
    numbers = X.select_dtypes("number", exclude=["timedelta", "complex"])
    first = np.nan_to_num(numbers[:FEWEST_TO_TELL].to_numpy(float, na_value=np.nan))
    whole = numbers.loc[:, ~(first % 1).any(axis=0)]
    values = whole.to_numpy(float, na_value=np.nan)
    if X.shape[1] > 1 and whole.shape[1] and (patterns := row_patterns(X)).max() + 1 < len(X):
        values = values[np.unique(patterns, return_index=True)[1]]
    reasons = {name: _of_numbers(name, own, X.shape[1] == 1) for name, own in zip(whole, values.T, strict=True)}
    reasons |= {name: _of_text(cells) for name, cells in X.select_dtypes(["str", "object", "category"]).items()}
    return {name: why for name in X if (why := reasons.get(name))}


def _is_varied(n_distinct: int, n: int) -> bool:
    return n_distinct >= FEWEST_TO_TELL and 2 * n_distinct > n


def _of_text(cells: pd.Series) -> str | None:
    if len(cells.array.unique()) < FEWEST_TO_TELL:
        return None
    values = cells.dropna()
    if not _is_varied(values.nunique(), len(values)) or pd.api.types.infer_dtype(values) not in (
        "string",
        "categorical",
    ):
        return None
    return "free text" if values[:10_000].astype(str).str.count(" ").mean() > 2 else "an identifier"


def _of_numbers(name: str, values: Array, alone: bool) -> str | None:
    values = values[~np.isnan(values)]
    if not len(values) or not -EXACT < (low := values.min()) <= (high := values.max()) < EXACT:
        return None
    if not _is_varied(high - low + 1, len(values)) or (values != np.floor(values)).any():
        return None
    if not _is_varied(n_distinct := 1 + int(np.count_nonzero(np.diff(np.sort(values)))), len(values)):
        return None
    if n_distinct > 0.9 * len(values) and _ID_NAME.search(name):
        return "an identifier"
    # A table of nothing but seconds since 1970 and a class can only be meant to learn from the time.
    if n_distinct >= 0.97 * len(values) and not (alone and low > 1e9) and _numbers_rows(values.astype(np.int64)):
        return "a row counter"
    return None


def _numbers_rows(values: Array) -> bool:
    """Measurements that lay this close together would often be equal, and would thin out at both ends."""
    steps = np.diff(values)
    in_order = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.9
    gaps = np.diff(np.unique(values))
    gaps = gaps / np.gcd.reduce(gaps) if in_order else gaps
    if np.sum(1 / gaps) < 2:  # too sparse for the test below to pass, which is slow on thousands of columns
        return False
    ties_expected = np.sum(0.5 / np.median(np.resize(gaps, (len(gaps) // 9 + 1, 9)), axis=1)) * 9
    ties, tail = len(values) - len(gaps) - 1, max(3, len(gaps) // 20)
    thins_out = min(np.median(gaps[:tail]), np.median(gaps[-tail:])) > 1.5 * np.mean(gaps[tail:-tail]) + 0.4
    return bool(ties_expected >= (4 if in_order else 10) and ties <= ties_expected / 20 and not thins_out)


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
