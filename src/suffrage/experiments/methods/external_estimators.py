"""Classifiers that are not ours."""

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


def fit_external(estimator: Any, versions: Sequence[pd.DataFrame], y: pd.Series, table: pd.DataFrame) -> Any:
    """Fit on the rows and their altered copies: as they are or, if it cannot take the `table`'s text or gaps, encoded.

    Only trying tells, since a pipeline's tags do not say what its own steps can take.
    """
    X, y, gaps = pd.concat(versions), pd.concat([y] * len(versions)), table.isna().to_numpy()
    if not gaps.any() and all(dtype.kind in "fiub" for dtype in table.dtypes):
        estimator.fit(X, y)
        return estimator
    try:
        estimator.fit(X, y)
        estimator.predict(table.iloc[np.unique(gaps.argmax(axis=0))])  # the training rows may happen to have no gap
        return estimator
    except (ValueError, TypeError):
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline

        filler = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        takes_gaps = all(get_tags(part).input_tags.allow_nan for part in layers(estimator))
        return make_pipeline(TableEncoder(), *[filler] * (not takes_gaps), clone(estimator)).fit(X, y)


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
