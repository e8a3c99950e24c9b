"""Loading or compiling a learner's kernels, so that the first fold's time is like the others'."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from suffrage.data.columns import Array
from suffrage.estimator.base import ReadableClassifier
from suffrage.progress import say


def warm_up(estimator: Any) -> None:
    if getattr(estimator, "is_written", False):  # it searches for nothing
        return
    if isinstance(estimator, ReadableClassifier) and type(estimator).__module__.startswith("suffrage."):
        learner: Any = type(estimator)
        _fit_once(learner)


def _table() -> tuple[pd.DataFrame, Array]:
    """Make a table that takes a search through its usual steps, with noise, categories and three classes."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 3)), columns=["a", "b", "c"]).assign(d=rng.choice(["p", "q", "r"], 120))
    return X, np.digitize(X["a"] + X["b"] + rng.normal(scale=0.5, size=120), [-0.6, 0.6])


@cache
def _fit_once(learner: Any) -> None:
    from suffrage.fitness.compiled import announcing_compilation  # late, since outside classifiers need no numba

    estimator = learner()
    if "generations" in estimator.get_params():
        estimator.set_params(generations=2)
    with announcing_compilation(lambda: say("Compiling the search. This happens once, and takes a few seconds...")):
        X, y = _table()
        estimator.fit(X, y > 0)
        if get_tags(estimator).classifier_tags.multi_class:
            estimator.fit(X, y)
