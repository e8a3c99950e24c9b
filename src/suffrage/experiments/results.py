"""What a run finds, and the figures that follow from it."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

import numpy as np

from suffrage.data.columns import Array
from suffrage.experiments.metrics import METRICS, Metric

RESULT_VERSION = 2


@dataclass(frozen=True)
class Fold:
    """One fit and its test. `confusion` has a row for each true class; size is None for a black box."""

    confusion: list[list[int]]
    n_train: int
    fit_seconds: float
    n_rules: int | None = None
    n_conditions: int | None = None


@dataclass(frozen=True)
class Result:
    """`curves` are means over the folds, by generation. `model_text` is the first fold's model.

    `baseline` is the accuracy of each training fold's commonest class. `positive` holds positions in
    `classes`, and `positive_units` counts the independent cases behind their recall. `validation` says in
    words how rows were held out. Fields that version 1 lacks have defaults.
    """

    classes: list[str]
    folds: list[Fold]
    baseline: float
    curves: dict[str, list[float]] = field(default_factory=dict)
    model_text: str = ""
    positive: list[int] = field(default_factory=list)
    positive_units: float = 0.0
    validation: str = ""
    front: list[float] = field(default_factory=list)  # held-out accuracy by the most conditions allowed, from 0
    fixed_folds: bool = False  # the same under every seed

    @cached_property
    def confusion(self) -> Array:
        return np.asarray(np.sum([fold.confusion for fold in self.folds], axis=0))

    def metrics(self) -> dict[str, float]:
        """Rates over all test rows together; size and seconds as means of a fold."""
        return self._figures(METRICS)

    def by_fold(self) -> list["Result"]:
        return [replace(self, folds=[fold]) for fold in self.folds]

    def fold_metrics(self) -> list[dict[str, float]]:
        metrics = {name: metric for name, metric in METRICS.items() if metric.by_fold}
        return [fold._figures(metrics) for fold in self.by_fold()]

    def _figures(self, metrics: dict[str, Metric]) -> dict[str, float]:
        values = {name: metric.compute(self) for name, metric in metrics.items()}
        return {name: float(value) for name, value in values.items() if value is not None}

    def to_json(self) -> str:
        return json.dumps({"format_version": RESULT_VERSION, **asdict(self)}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Result":
        content = json.loads(text)
        del content["format_version"]
        return cls(**content | {"folds": [Fold(**fold) for fold in content["folds"]]})
