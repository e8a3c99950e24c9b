"""The figures of a run. MLflow, `--json`, the terminal and reports all take them from METRICS."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from suffrage.experiments import scores
from suffrage.experiments.scores import Scorable
from suffrage.review.labelled import exact_interval

REFERENCE_SIZE = 50  # the conditions at the hypervolume's reference point


@dataclass(frozen=True)
class Metric:
    """`compute` takes a run's result, or one fold's, and gives None where the metric does not apply.

    It is shown times `scale`. `sign` is 1 where more is better, and -1 where less is. With a `heading` it is in
    the terminal's table. One that is `of_class` depends on which class is positive, and one that is `of_rows`
    reads the result's `predictions`. One that is `of_search` comes from the learner's logbook.
    """

    title: str
    compute: Callable[[Scorable], float | None]
    scale: float = 1
    sign: int = 1
    digits: int = 1
    heading: str = ""
    of_class: bool = False
    by_fold: bool = True
    of_rows: bool = False
    of_search: bool = False

    def text(self, value: float) -> str:
        return "-" if np.isnan(value) else f"{self.scale * value:.{self.digits}f}"


def accuracy(result: Scorable) -> float:
    return float(result.confusion.trace() / result.confusion.sum())


def balanced_accuracy(result: Scorable) -> float:
    support = result.confusion.sum(axis=1)
    return float(np.mean(result.confusion.diagonal()[support > 0] / support[support > 0]))


def _alarm_rate(result: Scorable, *, of_positives: bool) -> float | None:
    rows = result.confusion[np.isin(np.arange(len(result.classes)), result.positive) == of_positives]
    return float(rows[:, result.positive].sum() / rows.sum()) if result.positive and rows.any() else None


def recall(result: Scorable) -> float | None:
    return _alarm_rate(result, of_positives=True)


def false_alarm_rate(result: Scorable) -> float | None:
    return _alarm_rate(result, of_positives=False)


def _recall_bound(title: str, heading: str, end: int) -> Metric:
    def bound(result: Scorable) -> float | None:
        if (share := recall(result)) is None or not result.positive_units:
            return None
        return exact_interval(share, result.positive_units)[end]

    return Metric(title, bound, 100, heading=heading, of_class=True, by_fold=False)


def _fold_mean(field: str) -> Callable[[Scorable], float | None]:
    def mean(result: Scorable) -> float | None:
        values = [getattr(fold, field) for fold in result.folds]
        return None if None in values else sum(values) / len(values)

    return mean


def hypervolume(result: Scorable) -> float | None:
    """The share of the box from (0 conditions, accuracy 1) to (REFERENCE_SIZE, 0) that a fold's front dominates."""
    if not all(fold.front for fold in result.folds):
        return None
    best = [
        max((accuracy for size, accuracy in fold.front if size <= limit), default=0)
        for fold in result.folds
        for limit in range(REFERENCE_SIZE)
    ]
    return float(np.mean(best))


def sign_of(name: str) -> int:
    return -1 if name.endswith(("loss", "error", "cost")) else 1


def logbook_metric(name: str, title: str = "", scale: float = 1, sign: int = 0, digits: int = 3) -> Metric:
    """A logbook's figure in the last generation, as a mean over the folds."""

    def last(result: Scorable) -> float | None:
        values = [fold.logbook[name] for fold in result.folds if name in fold.logbook]
        # Older runs kept only the mean curve.
        values = values or result.curves.get(name, [])[-1:]
        return sum(values) / len(values) if values else None

    return Metric(title or name, last, scale, sign or sign_of(name), digits, of_search=True)


def evaluations(result: Scorable) -> float | None:
    """Give the mean that a fit spent. Older runs counted only in their logbooks."""
    counts = [fold.evaluations for fold in result.folds if fold.evaluations is not None]
    return sum(counts) / len(counts) if counts else logbook_metric("evaluations").compute(result)


METRICS = {
    "recall": Metric("Recall %", recall, 100, heading="recall %", of_class=True),
    "recall_low": _recall_bound("Recall %, lower 95% limit", "95% from", 0),
    "recall_high": _recall_bound("Recall %, upper 95% limit", "to", 1),
    "false_alarm_rate": Metric("False alarms %", false_alarm_rate, 100, -1, heading="false alarms %", of_class=True),
    "accuracy": Metric("Accuracy %", accuracy, 100, heading="accuracy %"),
    "balanced_accuracy": Metric("Balanced accuracy %", balanced_accuracy, 100, heading="balanced %"),
    "roc_auc": Metric("AUC", scores.roc_auc, digits=3, of_class=True, of_rows=True),
    "average_precision": Metric("Average precision", scores.average_precision, digits=3, of_class=True, of_rows=True),
    "f1": Metric("F1", scores.f1, digits=3, of_class=True),
    "g_mean": Metric("G-mean", scores.g_mean, digits=3, of_class=True),
    "kappa": Metric("Cohen's kappa", scores.kappa, digits=3),
    "mcc": Metric("Matthews correlation", scores.mcc, digits=3),
    "log_loss": Metric("Log loss", scores.log_loss, sign=-1, digits=3, of_rows=True),
    "majority_accuracy": Metric("Majority %", lambda result: result.baseline, 100, heading="majority %", by_fold=False),
    "n_rules": Metric("Rules", _fold_mean("n_rules"), sign=-1, heading="rules"),
    "n_conditions": Metric("Conditions", _fold_mean("n_conditions"), sign=-1, heading="conditions"),
    "fit_seconds": Metric("Seconds to fit", _fold_mean("fit_seconds"), sign=-1, digits=3, heading="fit s"),
    "hypervolume": Metric("Hypervolume", hypervolume, digits=3),
    "evaluations": Metric("Evaluations", evaluations, sign=-1, digits=0, of_search=True),
    "tuning_evaluations": Metric("Evaluations in tuning", _fold_mean("tuning_evaluations"), sign=-1, digits=0),
    "classes_represented": logbook_metric("classes_represented", "Classes represented", digits=1),
    "share_covered": logbook_metric("share_covered", "Rows covered %", 100, digits=1),
    "distinct_rules": logbook_metric("distinct_rules", "Distinct rules", digits=1),
    "cover_diversity": logbook_metric("cover_diversity", "Diversity by rows covered", digits=2),
    "n_folds": Metric("Folds", lambda result: len(result.folds), by_fold=False),
    "n_train": Metric("Training rows", _fold_mean("n_train")),
    "n_test": Metric("Test rows", lambda result: result.confusion.sum() / len(result.folds)),
}
