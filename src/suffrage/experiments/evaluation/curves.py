"""A run's figures by generation and by size, as means over its folds."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.estimator.stages import Stages
from suffrage.experiments.metrics import METRICS
from suffrage.public_model import Model

_RUN_COLUMNS = ("dataset", "method", "competitor", "protocol", "seed", "positive", "status", "error", "generation")


def mean_curve(curves: list[list[float]]) -> list[float]:
    """A curve that stopped early keeps its last value."""
    longest = max(map(len, curves))
    return list(np.mean([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves], axis=0).tolist())


def logbook_figures(logbook: Any) -> dict[str, list[float]]:
    """List each number in a logbook, by record. A chapter's is `CHAPTER_KEY`, and a vector's are `KEY_0`, `KEY_1`...

    `gen` is among them unless it only counts the records from 0. If it cannot be an axis, it is `logbook_gen`.
    """
    columns = {name: logbook.select(name) for name in logbook[0]}
    if (generations := columns.pop("gen", None)) not in (None, list(range(len(logbook)))):
        is_axis = all(isinstance(at, Integral) for at in generations) and generations == sorted(set(generations))
        columns["gen" if is_axis else "logbook_gen"] = generations
    for title, chapter in logbook.chapters.items():
        # DEAP copies the main figures into each chapter.
        columns |= {f"{title}_{name}": chapter.select(name) for name in chapter[0] if name not in logbook[0]}
    figures = {}
    for name, column in columns.items():
        try:
            values = np.array(column, dtype=float).reshape(len(column), -1)
        except (TypeError, ValueError):  # a user's statistic may be text, or change its length
            continue
        for position, curve in enumerate(values.T):
            figures[_metric_name(f"{name}_{position}" if values.shape[1] > 1 else str(name))] = curve.tolist()
    return figures


def _metric_name(key: str) -> str:
    """One that MLflow accepts, and that no other figure of a run has."""
    name = re.sub(r"[^\w-]", "_", key)[:200]
    taken = name in _RUN_COLUMNS or (name in METRICS and not METRICS[name].of_search)
    return f"logbook_{name}" if taken else name


def mean_curves(folds: list[dict[str, list[float]]]) -> dict[str, list[float]]:
    names = dict.fromkeys(name for fold in folds for name in fold)
    if "gen" in names:  # Folds may have logged different generations, and each keeps its last value between them.
        frames = [pd.DataFrame(fold) for fold in folds if fold]
        frames = [frame.set_index("gen") if "gen" in frame else frame for frame in frames]
        generations = sorted({at for frame in frames for at in frame.index})
        means = pd.concat(frame.reindex(generations).ffill() for frame in frames).groupby(level=0).mean()
        return {"gen": generations} | {name: means[name].tolist() for name in means}
    return {name: mean_curve([fold[name] for fold in folds if name in fold]) for name in names}


def _are_right(models: Sequence[Model], X: pd.DataFrame, actual: Array) -> Array:
    """Say by model and row whether the prediction is right."""
    # Each model encodes the rows itself, since it knows only the categories of the columns that it uses.
    predicted = (model.decide_rows(X) for model in models)
    return np.array([models[0].classes_.astype(object)[own] == actual for own in predicted])


def right_by_size(
    front: list[Model], X: pd.DataFrame, y: pd.Series, weights: Array | float = 1.0
) -> tuple[list[float], list[float]]:
    """For each size from 0, count the rows that the front's best model of at most that size gets right.

    The second count is of the positive rows among them. Under the front's smallest size, its smallest model answers.
    """
    first, sizes = front[0], [model.n_conditions_ for model in front]
    actual = first.as_predicted(y, strict=False)  # a fold's training rows may lack a rare class
    is_right = _are_right(front, X, actual) * weights
    is_positive = np.isin(actual, first.classes_.astype(object)[list(first.positive)])
    at = (np.searchsorted(sizes, np.arange(max(sizes) + 1), side="right") - 1).clip(0)
    return is_right.sum(axis=1)[at].tolist(), is_right[:, is_positive].sum(axis=1)[at].tolist()


def right_by_stage(stages: Stages, X: pd.DataFrame, y: pd.Series, weights: Array) -> list[float]:
    """Count the held-out rows that the model of each stage gets right."""
    return [float(weights[stage.predict(X) == y.to_numpy()].sum()) for stage in stages]


def summed_stages(parts: Sequence[Mapping[int, float]]) -> dict[int, float]:
    """At the generations of the longest search. One that stopped earlier keeps its last value."""
    return {at: sum(part.get(at, part[max(part)]) for part in parts) for at in max(parts, key=max, default={})}
