"""Guards for fitting inside scikit-learn's wrappers, which change the labels or the rows without saying so.

Only the call stack shows that one is at work, so that is where these look.
"""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder

from suffrage.data.columns import as_frame
from suffrage.errors import UserError, listed

RECODING_REMEDY = "pass the labels as `y == LABEL`, with positive_class=True"


def _scikit_learn_callers() -> Iterator[dict[str, Any]]:
    """The local variables of each scikit-learn function that led to this call, the nearest first."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith("sklearn."):
            yield frame.f_locals


def _labels_before_recoding() -> list[Any] | None:
    for variables in _scikit_learn_callers():
        owner = variables.get("self")
        for value in (*variables.values(), *getattr(owner, "__dict__", {}).values()):
            if isinstance(value, LabelEncoder) and hasattr(value, "classes_"):
                return list(value.classes_.tolist())
        if type(owner).__name__ == "BaggingClassifier" and hasattr(owner, "classes_"):
            return list(owner.classes_.tolist())  # type: ignore[union-attr]
    return None


def refuse_recoded_labels(classes: Sequence[Any]) -> None:
    """With the labels 1 and 2 recoded as 0 and 1, a parameter that names the class 1 would mean the other class."""
    original = _labels_before_recoding()
    if original is not None and original != list(range(len(original))) and not set(classes) <= set(original):
        raise UserError(
            f"a scikit-learn wrapper recoded the labels {listed(original)} as numbers from 0, so a parameter "
            f"cannot name one of them; {RECODING_REMEDY}"
        )


def augmented_frames(frame: pd.DataFrame, altered: Sequence[Any]) -> list[pd.DataFrame]:
    """Each version of the rows in `frame`. Cross-validation splits only X, so the others follow it by their index."""
    if not len(altered):
        return []
    callers = list(_scikit_learn_callers())
    for pipeline in (owner for variables in callers if isinstance(owner := variables.get("self"), Pipeline)):
        if any(step not in (None, "passthrough") for _, step in pipeline.steps[:-1]):
            raise UserError("a Pipeline transforms X but not `altered`; transform both yourself, and fit without one")
    variants = [as_frame(X) for X in altered]
    if callers and all(isinstance(X, pd.DataFrame) and X.index.is_unique for X in altered):
        variants = [X.loc[frame.index] if frame.index.isin(X.index).all() else X for X in variants]
    for variant in variants:
        if len(variant) != len(frame) or not set(frame.columns) <= set(variant.columns):
            raise UserError(
                f"each of altered must have X's columns and one entry for each of its {len(frame)} rows; "
                "under cross-validation, pass X and altered as DataFrames with the same unique index"
            )
    return variants
