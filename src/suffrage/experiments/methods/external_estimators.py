"""Fitting and measuring classifiers from other packages."""

import re
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from suffrage.errors import UserError
from suffrage.estimator.encoding import TableEncoder

# Libraries share no exception for cells that they cannot take, but their messages name the offending type or the gap.
_ABOUT_CELL_TYPES = re.compile(
    r"\bstr\b|string|\btext\b|float|numeric|dtype|categor|timestamp|datetime|timedelta|nan\b|natype|missing"
    r"|invalid literal|convert|\bcast\b",
    re.IGNORECASE,
)


def fit_external(estimator: Any, variants: Sequence[pd.DataFrame], y: pd.Series, table: pd.DataFrame) -> Any:
    """Fit on `variants`, which are the training rows and then each set of augmented rows.

    If the estimator refuses the text or the gaps of the whole `table`, it is fitted behind an encoder. Only trying
    tells, since a pipeline's tags do not say what its own steps can take. Any other error is raised as it is.
    """
    X, y = pd.concat(variants), pd.concat([y] * len(variants))
    gaps = table.isna().to_numpy()
    if not gaps.any() and all(dtype.kind in "fiub" for dtype in table.dtypes):
        estimator.fit(X, y)
        return estimator
    try:
        estimator.fit(X, y)
        # The training rows may happen to have no gap, so try the first gap of each column too.
        estimator.predict(table.iloc[np.unique(gaps.argmax(axis=0))])
    except (ValueError, TypeError) as error:
        if not _ABOUT_CELL_TYPES.search(str(error)):
            raise
        return _behind_encoder(estimator).fit(X, y)
    return estimator


def _behind_encoder(estimator: Any) -> Any:
    """A pipeline that turns text into numbers, and fills gaps unless the estimator takes them."""
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    steps: list[Any] = [TableEncoder()]
    if not all(get_tags(part).input_tags.allow_nan for part in layers(estimator)):
        steps.append(SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True))
    return make_pipeline(*steps, clone(estimator))


def layers(estimator: Any) -> list[Any]:
    """The estimator, and what it holds through pipelines and searches, down to the one that learnt."""
    inner = estimator.steps[-1][1] if hasattr(estimator, "steps") else getattr(estimator, "best_estimator_", None)
    return [estimator] if inner is None else [estimator, *layers(inner)]


def model_size(learner: Any, size: Callable[[Any], Any] | None = None) -> tuple[int | None, int | None]:
    """A fitted learner's rules and conditions, by the user's function `size` if there is one. None is unknown."""
    if size:
        match counts := size(learner):
            case Integral():
                return None, int(counts)
            case (Integral() as n_rules, Integral() as n_conditions):
                return int(n_rules), int(n_conditions)
        raise UserError(f"size must return (rules, conditions) or conditions alone, as integers, not {counts!r}")
    if isinstance(learner, DecisionTreeClassifier):
        return int(learner.get_n_leaves()), int(learner.get_n_leaves()) - 1
    return getattr(learner, "n_rules_", None), getattr(learner, "n_conditions_", None)
