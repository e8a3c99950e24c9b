"""Finding the columns that only identify rows, or the subjects that the rows belong to."""

import re

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.duplicates import row_patterns
from suffrage.data.readers.numbers import EXACT

FEWEST_TO_TELL = 20  # with fewer distinct values than this, a column is not taken for an identifier of rows
FEWEST_SUBJECTS, FEWEST_IDS = 5, 10  # a group column needs this many values, by how it is named
MOST_CODES, FEWEST_ROWS_OF_A_CODE = 100, 10  # in a short list, such as that of a hospital's wards
_SUBJECT = (
    "(subject|subj|patient|participant|person|individual|user|customer|client|member|student|employee|respondent|"
    "speaker|donor|account|animal|mouse|specimen|machine|device|engine|unit|session|recording|serial)"
)
_NUMBER = "(n|no|nr|nbr|num|number|code|key)"
_SUBJECT_NAME = re.compile(rf"{_SUBJECT} ?(id|{_NUMBER}|name)?|id (of )?{_SUBJECT}")
_ID_NAME = re.compile(r"(.* )?(id|uuid|guid|key|serial)|id .*|pid|uid")
_NUMBER_NAME = re.compile(rf"(.* )?{_NUMBER}|")  # a bare # has no words
_LOOKUP_NAME = re.compile(r".*\b(type|category|status|class|kind|source|level)\b.*")


def words_of(name: str) -> list[str]:
    """`PatientID`, `patient_id` and `Patient Id.` all have the words patient and id."""
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def subject_columns(X: pd.DataFrame) -> list[str]:
    """The repeating columns that are named like a subject or an identifier."""
    return [name for name in X if _is_subject(" ".join(words_of(name)), X[name])]


def _is_subject(title: str, cells: pd.Series) -> bool:
    is_subject = bool(_SUBJECT_NAME.fullmatch(title))
    if not is_subject and (not _ID_NAME.fullmatch(title) or _LOOKUP_NAME.fullmatch(title)):
        return False
    cells = cells.dropna()
    if cells.dtype.kind in "mM" or not (FEWEST_SUBJECTS if is_subject else FEWEST_IDS) <= cells.nunique() < len(cells):
        return False
    if cells.dtype.kind not in "fiu":
        return True
    # Numbers under a bare `engine` may be its size. Numbers that name engines lie close together.
    is_bare = bool(re.fullmatch(_SUBJECT, title))
    return not (cells % 1).any() and not (is_bare and cells.max() - cells.min() > 3 * cells.nunique())


def names_subjects(name: str) -> bool:
    """Say whether a column is named for people or machines, or is a bare `id`."""
    title = " ".join(words_of(name))
    return bool(_SUBJECT_NAME.fullmatch(title) or re.fullmatch(rf"(.* )?{_SUBJECT} id|[pu]?id|uuid|guid", title))


def is_short_list(cells: pd.Series) -> bool:
    return bool(cells.nunique() <= min(MOST_CODES, len(cells) / FEWEST_ROWS_OF_A_CODE))


def stems_of(identifiers: pd.Series) -> pd.Series | None:
    """`M07` from `M07_3`, if the identifiers are made of such a part that repeats, and a number."""
    stems = identifiers.astype("str").str.extract(r"^(.+)[\W_][A-Za-z]*\d+(?:\.\w+)?$")[0]
    return stems if stems.notna().all() and FEWEST_IDS <= stems.nunique() <= len(stems) / 2 else None


def identifier_columns(X: pd.DataFrame) -> dict[str, str]:
    """Find the columns that only identify rows, such as ids and counters. Returns a reason for each.

    Numbers are judged on the distinct rows, since a counter repeats with the duplicates of its row.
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


def _of_text(cells: pd.Series) -> str | None:
    if len(cells.array.unique()) < FEWEST_TO_TELL:
        return None
    values = cells.dropna()
    is_varied = values.nunique() >= FEWEST_TO_TELL and 2 * values.nunique() > len(values)
    if not is_varied or pd.api.types.infer_dtype(values) not in ("string", "categorical"):
        return None
    return "free text" if values[:10_000].astype(str).str.count(" ").mean() > 2 else "an identifier"


def _of_numbers(name: str, values: Array, alone: bool) -> str | None:
    values = values[~np.isnan(values)]
    if len(values) < FEWEST_TO_TELL or np.abs(values).max() >= EXACT or np.ptp(values) < 0.9 * len(values):
        return None
    gaps = np.diff(np.unique(values))
    if len(gaps) + 1 < max(FEWEST_TO_TELL, 0.9 * len(values)) or (values % 1).any():
        return None
    title = " ".join(words_of(name))
    if _ID_NAME.fullmatch(title) or _SUBJECT_NAME.fullmatch(title) or title in ("index", "row"):
        return "an identifier"
    # A counter keeps to one step, except where rows were deleted. One that is called a number may have lost most.
    steps = np.diff(values)
    in_order = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.9
    least_even = 0.1 if in_order and _NUMBER_NAME.fullmatch(title) else 0.4
    is_counter = len(gaps) + 1 >= 0.97 * len(values) and np.mean(gaps == (gaps.min() if in_order else 1)) >= least_even
    # A table of nothing but seconds since 1970 and a class can only be meant to learn from the time.
    return "a row counter" if is_counter and not (alone and values.min() > 1e9) else None
