"""Loading or compiling a learner's kernels, so that the first fold's time is like the others'."""

from functools import cache
from typing import Any

import numpy as np

from suffrage.estimator.base import ReadableClassifier
from suffrage.progress import say


def warm_up(estimator: Any) -> None:
    if getattr(estimator, "is_written", False):  # it searches for nothing
        return
    if isinstance(estimator, ReadableClassifier) and type(estimator).__module__.startswith("suffrage."):
        learner: Any = type(estimator)
        _fit_once(learner)


@cache
def _fit_once(learner: Any) -> None:
    from suffrage.fitness.compiled import announcing_compilation  # late, since outside classifiers need no numba

    estimator = learner()
    if "generations" in estimator.get_params():
        estimator.set_params(generations=2)
    with announcing_compilation(lambda: say("Compiling the search. This happens once, and takes a few seconds...")):
        estimator.fit(np.arange(40).reshape(20, 2), np.arange(20) // 10)
