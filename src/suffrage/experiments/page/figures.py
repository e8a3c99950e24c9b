"""What the page says about a run's held-out predictions."""

from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.scores import PROBA
from suffrage.model.labelled import exact_interval

THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
CALIBRATION_EDGES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)


@dataclass(frozen=True)
class Rate:
    name: str
    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class CalibrationBin:
    n_rows: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Decisions:
    """What one threshold did. It is None for the decisions that the folds' models made themselves."""

    threshold: float | None
    flagged: float
    caught: int
    missed: int
    false_alarms: int


def accuracy(result: Result, true_for: str) -> Rate:
    value = result.metrics()["accuracy"]
    return Rate(f"Accuracy {true_for}".strip(), value, exact_interval(value, result.units))


def recalls(result: Result) -> list[Rate]:
    rates = []
    for at, (label, row) in enumerate(zip(result.classes, result.confusion, strict=True)):
        if row.sum():
            value = float(row[at] / row.sum())
            rates.append(Rate(f"Recall of {label}", value, exact_interval(value, result.class_units[at])))
    return rates


def scored_names(result: Result) -> list[str]:
    return [result.classes[at] for at in result.scored]


def probabilities(result: Result) -> tuple[Array, Array]:
    """Each row's probability of the scored classes, or else of its predicted class, and whether that came true."""
    assert result.predictions is not None
    rows = result.predictions
    if names := scored_names(result):
        return rows[[PROBA + name for name in names]].sum(axis=1).to_numpy(), rows["actual"].isin(names).to_numpy()
    shares = rows[[PROBA + name for name in result.classes]]
    return shares.max(axis=1).to_numpy(), (rows["actual"] == rows["prediction"]).to_numpy()


def calibration(shares: Array, came_true: Array) -> list[CalibrationBin]:
    bins = np.digitize(shares, CALIBRATION_EDGES)
    members = (bins == at for at in np.unique(bins))
    return [CalibrationBin(int(rows.sum()), shares[rows].mean(), came_true[rows].mean()) for rows in members]


def decisions(threshold: float | None, flagged: Array, is_positive: Array) -> Decisions:
    counts = (flagged & is_positive, ~flagged & is_positive, flagged & ~is_positive)
    return Decisions(threshold, float(flagged.mean()), *(int(rows.sum()) for rows in counts))


def other_thresholds(result: Result) -> list[Decisions]:
    """The models' own decisions come first. There are none without a class to flag."""
    if not result.scored or result.predictions is None:
        return []
    shares, is_positive = probabilities(result)
    own = decisions(None, result.predictions["prediction"].isin(scored_names(result)).to_numpy(), is_positive)
    return [own, *(decisions(threshold, shares >= threshold, is_positive) for threshold in THRESHOLDS)]
