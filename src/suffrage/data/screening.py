"""What a table holds that would mislead a learner: identifiers, free text, and a target that is no class."""

import re

import numpy as np
import pandas as pd

from suffrage.data.columns import as_text
from suffrage.data.limits import check_classes
from suffrage.data.numbers import is_number, split_unit
from suffrage.errors import UserError

FEWEST_TO_TELL = 20  # with fewer distinct values than this, a column is taken at face value
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|no|nr|number|key|serial|code)\W*$|^id[\W_]|^(index|row)$)|[a-z](Id|ID)$|^#")


def why_left_out(name: str, cells: pd.Series) -> str | None:
    """A rule on such a column would name rows, and say nothing of new ones."""
    values = cells.dropna()
    if values.dtype == object and any(isinstance(value, list | dict | np.ndarray) for value in values[:1]):
        return "nested values"
    distinct = values.nunique()
    if distinct < FEWEST_TO_TELL or 2 * distinct <= len(values):
        return None
    if pd.api.types.infer_dtype(values) in ("string", "categorical"):
        return "free text" if values.astype(str).str.count(" ").mean() > 2 else "an identifier"
    if pd.api.types.is_numeric_dtype(values) and (values % 1 == 0).all():
        counts_rows = values.iloc[0] in (0, 1) and (values.diff().iloc[1:] == 1).all()
        if counts_rows or (_ID_NAME.search(name) and distinct > 0.9 * len(values)):
            return "an identifier"
    return None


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
            f"values; name the class with --target, or insist with --categorical {y.name}"
        )
    check_classes(len(labels))
