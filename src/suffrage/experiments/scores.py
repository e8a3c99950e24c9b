"""scikit-learn's scores of a result. Those of one class are of the positive one, or else of the rarer of two
classes, or else the mean over the classes of more than two rows."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd
from sklearn import config_context, metrics

from suffrage.data.columns import Array
from suffrage.review.labelled import area_under_roc, ranking_figure

PROBA, SCORE = "proba_", "score_"  # prefixes of the columns of predictions
WEIGHT = "weight"  # a column of the predictions, if the rows have weights


class Scorable(Protocol):
    """What a metric may read of a run's `Result`, which explains each of these."""

    @property
    def classes(self) -> list[str]: ...
    @property
    def folds(self) -> list[Any]: ...
    @property
    def confusion(self) -> Array: ...
    @property
    def baseline(self) -> float: ...
    @property
    def positive(self) -> list[int]: ...
    @property
    def positive_units(self) -> float: ...
    @property
    def scored(self) -> list[int]: ...
    @property
    def curves(self) -> dict[str, list[float]]: ...
    @property
    def predictions(self) -> pd.DataFrame | None: ...


def _quietly(score: Callable[..., Any], *arguments: Any, **options: Any) -> float | None:
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True, assume_finite=True):
        value = float(score(*arguments, **options))
    return value if np.isfinite(value) else None


def _of_confusion(score: Callable[..., Any], confusion: Array, **options: Any) -> float | None:
    """The counts go in as weights, so that runs which kept no predictions can be scored too."""
    actual, predicted = np.nonzero(confusion)
    return _quietly(score, actual, predicted, sample_weight=confusion[actual, predicted], **options)


def _sides(result: Scorable) -> Array:
    """The confusion matrix of the rest against the scored classes, or the whole one if no class is scored."""
    if not result.scored:
        return result.confusion
    side = np.eye(2, dtype=int)[np.isin(np.arange(len(result.classes)), result.scored).astype(int)]
    return np.asarray(side.T @ result.confusion @ side)


def f1(result: Scorable) -> float | None:
    sides = _sides(result)
    if result.scored and not sides[1].any():
        return None
    return _of_confusion(metrics.f1_score, sides, average="binary" if result.scored else "macro", zero_division=0)


def g_mean(result: Scorable) -> float | None:
    """The geometric mean of the recalls (Kubat and Matwin 1997)."""
    sides = _sides(result)
    tested = sides.sum(axis=1) > 0
    recalls = sides.diagonal()[tested] / sides.sum(axis=1)[tested]
    return float(np.prod(recalls ** (1 / len(recalls)))) if len(recalls) > 1 else None


def kappa(result: Scorable) -> float | None:
    return _of_confusion(metrics.cohen_kappa_score, result.confusion)


def mcc(result: Scorable) -> float | None:
    return _of_confusion(metrics.matthews_corrcoef, result.confusion)


def class_scores(result: Scorable, prefixes: tuple[str, ...] = (PROBA, SCORE)) -> Array | None:
    """By row and class: the probabilities or, for a classifier that has none, its decision function."""
    if (rows := result.predictions) is None:
        return None
    for prefix in prefixes:
        scores = rows.reindex(columns=[prefix + name for name in result.classes]).to_numpy(float)
        if np.isfinite(scores).all():
            return np.asarray(scores)
    return None


def _actual(result: Scorable) -> Array:
    assert result.predictions is not None
    return np.asarray(result.predictions["actual"].map({name: i for i, name in enumerate(result.classes)}), dtype=int)


def weights_of(result: Scorable) -> Array | None:
    rows = result.predictions
    return np.asarray(rows[WEIGHT]) if rows is not None and WEIGHT in rows else None


def _ranking(score: Callable[..., Any], result: Scorable) -> float | None:
    if (scores := class_scores(result)) is None:
        return None
    figure, actual = partial(_quietly, score, sample_weight=weights_of(result)), _actual(result)
    return ranking_figure(figure, actual, scores, result.scored, np.bincount(actual))


def roc_auc(result: Scorable) -> float | None:
    return _ranking(area_under_roc, result)


def average_precision(result: Scorable) -> float | None:
    return _ranking(metrics.average_precision_score, result)


def log_loss(result: Scorable) -> float | None:
    if (probabilities := class_scores(result, (PROBA,))) is None:
        return None
    labels, weights = np.arange(len(result.classes)), weights_of(result)
    return _quietly(metrics.log_loss, _actual(result), probabilities.clip(0, 1), labels=labels, sample_weight=weights)
