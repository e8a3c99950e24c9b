"""Scoring stored runs on any metric and class, with no refit."""

import inspect
import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from suffrage.errors import UserError, unknown
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.methods.user_code import is_reference, load_reference
from suffrage.experiments.metrics import METRICS, Metric, logbook_metric, sign_of
from suffrage.experiments.scores import PROBA, SCORE, Scorable, class_scores, weights_of
from suffrage.experiments.tracking.records import Record

_SCORE_ARGUMENTS = ("y_score", "y_proba", "y_prob", "proba")


@dataclass
class Scoring:
    """`label` is the class to score, in place of each run's own."""

    name: str
    metric: Metric
    label: str | None = None
    _known: dict[tuple[str, bool], list[float]] = field(default_factory=dict)

    @classmethod
    def of(cls, metric: Any, label: str | None = None, logged: Collection[str] = ()) -> "Scoring":
        """From a name in METRICS or among the logbooks' `logged` figures, `module:function`, or the function itself."""
        if is_reference(metric):
            metric = load_reference(metric, Path())
        if callable(metric):
            return cls(name := getattr(metric, "__name__", "metric"), _users_metric(name, metric), label)
        if metric not in METRICS and metric in logged:
            return cls(metric, logbook_metric(metric))
        if metric not in METRICS:
            raise unknown("metric", metric, [*METRICS, *sorted(set(logged) - set(METRICS)), "module:function"])
        return cls(metric, METRICS[metric], label if METRICS[metric].of_class else None)

    @property
    def title(self) -> str:
        return f"{self.metric.title} of {self.label}" if self.label else self.metric.title

    def overall(self, record: Record) -> float:
        """As it was logged or, if it was not, from what the run kept. NaN where it does not apply."""
        if self.label is None and METRICS.get(self.name) is self.metric and self.name in record.metrics:
            return record.metrics[self.name]
        return self._figures(record, by_fold=False)[0]

    def by_fold(self, record: Record) -> list[float]:
        return self._figures(record, by_fold=True) if self.metric.by_fold else []

    def _figures(self, record: Record, by_fold: bool) -> list[float]:
        if (record.run_id, by_fold) not in self._known:
            result = self._result(record)
            values = map(self.metric.compute, result.by_fold() if by_fold else [result]) if result else [None]
            self._known[record.run_id, by_fold] = [math.nan if value is None else value for value in values]
        return self._known[record.run_id, by_fold]

    def _result(self, record: Record) -> Result | None:
        result = record.result
        if self.label not in (None, *result.classes) or (self.metric.of_rows and not record.keeps_evidence):
            return None
        result = replace(result, predictions=record.predictions()) if self.metric.of_rows else result
        return result.scoring(self.label) if self.label else result


def _users_metric(name: str, function: Any) -> Metric:
    """It takes the table of predictions, or the actual and the predicted labels, or scores as scikit-learn's do."""
    parameters = inspect.signature(function).parameters
    names = [key for key, one in parameters.items() if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]

    def call(result: Scorable) -> Any:
        rows, scored = result.predictions, [result.classes[position] for position in result.scored]
        assert rows is not None
        actual, prediction = (rows[column].to_numpy(object) for column in ("actual", "prediction"))
        if len(names) == 1:
            return function(rows)
        score = function
        if (weights := weights_of(result)) is not None:
            if "sample_weight" not in parameters:
                raise UserError("the rows have weights, so it must take sample_weight, or the table of predictions")
            score = partial(function, sample_weight=weights)
        if names[1:] and names[1] in _SCORE_ARGUMENTS:
            if (scores := class_scores(result, (PROBA, SCORE) if names[1] == "y_score" else (PROBA,))) is None:
                return None
            return (
                score(np.isin(actual, scored), scores[:, result.scored].sum(axis=1))
                if scored
                else score(actual, scores)
            )
        if "pos_label" in parameters and scored:
            return score(np.isin(actual, scored), np.isin(prediction, scored), pos_label=True)
        return score(actual, prediction)

    def compute(result: Scorable) -> float | None:
        try:
            return None if (value := call(result)) is None else float(value)
        except Exception as error:
            raise UserError(f"the metric {name} failed: {type(error).__name__}: {error}") from error

    more_is_better = getattr(function, "greater_is_better", sign_of(name) > 0)
    return Metric(name, compute, sign=1 if more_is_better else -1, digits=3, of_class=True, of_rows=True)
