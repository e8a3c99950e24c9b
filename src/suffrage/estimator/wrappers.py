"""Guards for fitting inside scikit-learn's wrappers, which change the labels or the rows without saying so.

Only the call stack shows that one is at work, so that is where these look.
"""

import inspect
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder

from suffrage.data.columns import as_frame
from suffrage.errors import UserError, listed

RECODING_REMEDY = "pass the labels as `y == LABEL`, with positive_class=True"
# The functions in which Voting and Stacking, Bagging, and the wrappers of sklearn.multiclass fit on recoded labels.
_FITTING_RECODED = ("_fit_single_estimator", "_parallel_build_estimators", "_fit_binary")


def _scikit_learn_frames() -> Iterator[FrameType]:
    """Give each scikit-learn function that led to this call, the nearest first."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith("sklearn."):
            yield frame


def _is_inside_recoding_wrapper() -> bool:
    """Recognise a wrapper by the function that does its fits, which is all that a worker process shows of it."""
    return any(
        frame.f_code.co_name in _FITTING_RECODED
        or (frame.f_code.co_name == "_fit_and_predict" and frame.f_locals.get("method") != "predict")
        for frame in _scikit_learn_frames()
    )


def _labels_before_recoding() -> list[Any] | None:
    for variables in (frame.f_locals for frame in _scikit_learn_frames()):
        owner = variables.get("self")
        for value in (*variables.values(), *getattr(owner, "__dict__", {}).values()):
            if isinstance(value, LabelEncoder) and hasattr(value, "classes_"):
                return list(value.classes_.tolist())
        if type(owner).__name__ == "BaggingClassifier" and hasattr(owner, "classes_"):
            return list(owner.classes_.tolist())  # type: ignore[union-attr]
    return None


def refuse_recoded_labels(classes: Sequence[Any], named: Any = ()) -> None:
    """Refuse a parameter that has `named` a class, or a list of them, if a wrapper may have recoded the labels.

    With the labels 1 and 2 recoded as 0 and 1, the class 1 would mean the other class. True and False stay in place.
    """
    original = _labels_before_recoding()
    labels = named if isinstance(named, list | tuple | set | frozenset | np.ndarray) else [named]
    are_flags = all(isinstance(label, bool | np.bool_) for label in labels)
    if original is None and not are_flags and _is_inside_recoding_wrapper():
        raise UserError(
            "a scikit-learn wrapper has numbered the labels from 0, and what they were cannot be seen from here, "
            f"so a parameter cannot name one of them; {RECODING_REMEDY}"
        )
    if original is not None and original != list(range(len(original))) and not set(classes) <= set(original):
        raise UserError(
            f"a scikit-learn wrapper recoded the labels {listed(original)} as numbers from 0, so a parameter "
            f"cannot name one of them; {RECODING_REMEDY}"
        )


def augmented_frames(frame: pd.DataFrame, altered: Sequence[Any]) -> list[pd.DataFrame]:
    """Each version of the rows in `frame`. Cross-validation splits only X, so the others follow it by their index."""
    if not len(altered):
        return []
    callers = [caller.f_locals for caller in _scikit_learn_frames()]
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
