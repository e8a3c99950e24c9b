"""A run's figures by generation and by size, as means over its folds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, as_frame, encode
from suffrage.estimator.stages import Stages
from suffrage.model.formulas import with_formulas
from suffrage.model.model import Model


def mean_curve(curves: list[list[float]]) -> list[float]:
    """A curve that stopped early keeps its last value."""
    longest = max(map(len, curves))
    return list(np.mean([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves], axis=0).tolist())


def logbook_curves(logbooks: list[Any]) -> dict[str, list[float]]:
    names = [name for name in logbooks[0][0] if name != "gen"] if logbooks else []
    return {name: mean_curve([logbook.select(name) for logbook in logbooks]) for name in names}


def _right(models: Sequence[Model], X: pd.DataFrame, y: pd.Series) -> Array:
    """How many of the rows each model of one fit gets right."""
    matrix, labels = encode(as_frame(X), models[0].columns), np.asarray(y)
    shares = (model.shares_in(with_formulas(matrix, model.formulas)) for model in models)
    return np.array([np.sum(models[0].classes_[own.argmax(axis=1)] == labels) for own in shares])


def right_by_size(front: list[Model], X: pd.DataFrame, y: pd.Series) -> list[float]:
    """For each size from 0, how many of the rows the front's best model of at most that size gets right."""
    right, sizes = _right(front, X, y), [m.n_conditions_ for m in front]
    return list(right[np.searchsorted(sizes, np.arange(sizes[-1] + 1), side="right") - 1].tolist())


def right_by_generation(estimator: Any, stages: Stages, X: pd.DataFrame, y: pd.Series) -> dict[int, float]:
    last = estimator.logbook_[-1]["gen"]
    models = {at: estimator.model_of(finish()) for at, finish in stages.items() if at < last} | {last: estimator.model_}
    return dict(zip(models, _right(list(models.values()), X, y).tolist(), strict=True))


def summed_stages(parts: Sequence[Mapping[int, float]]) -> dict[int, float]:
    """At the generations of the longest search. One that stopped earlier keeps its last value."""
    return {at: sum(part.get(at, part[max(part)]) for part in parts) for at in max(parts, key=max, default={})}
