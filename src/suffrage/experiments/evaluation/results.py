"""What a run finds, and the figures that follow from it."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.weighing import Weighing
from suffrage.experiments.metrics import METRICS, Metric, logbook_metric
from suffrage.experiments.scores import PROBA, class_scores, weights_of
from suffrage.review.labelled import HELD_OUT, TRAINING, Labelled

RESULT_VERSION = 5


@dataclass(frozen=True)
class Fold:
    """One fit and its test. `confusion` has a row for each true class, and is weighted. A black box has no size."""

    confusion: list[list[float]]
    n_train: int
    fit_seconds: float
    n_rules: int | None = None
    n_conditions: int | None = None
    tuned: dict[str, Any] = field(default_factory=dict)  # what was chosen inside the training rows
    logbook: dict[str, float] = field(default_factory=dict)  # the last generation's figures
    front: list[list[float]] = field(default_factory=list)  # pairs of a model's conditions and its held-out accuracy
    progress: list[list[float]] = field(default_factory=list)  # evaluations, seconds and held-out accuracy by stage
    evaluations: int | None = None  # all that the fit spent, where that is known
    tuning_evaluations: int | None = None  # those that tuning spent before it
    clock_stops: list[int] = field(default_factory=list)  # where `max_seconds` ended each search, for a replay

    def stages(self) -> list[list[float]]:
        """Give `progress` with the cost of tuning added, or the final model alone. Uncounted evaluations are NaN."""
        tuning = self.tuning_evaluations or 0
        if not self.progress:
            spent = self.logbook.get("evaluations", math.nan) if self.evaluations is None else self.evaluations
            return [[tuning + spent, self.fit_seconds, float(np.trace(self.confusion) / np.sum(self.confusion))]]
        wait = max(0, self.fit_seconds - self.progress[-1][1]) if self.tuned else 0
        return [[tuning + spent, wait + seconds, share] for spent, seconds, share in self.progress]


@dataclass(frozen=True)
class Result:
    """`curves` are means over the folds, by generation. `model_text` is the first fold's model.

    `baseline` is the accuracy of each training fold's commonest class. `positive` holds positions in
    `classes`, and `positive_units` counts the independent cases behind their recall. `validation` says in
    words how rows were held out. Fields that earlier versions lack have defaults.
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
    front_recall: list[float] = field(default_factory=list)  # likewise, the held-out recall of an alarm
    fixed_folds: bool = False  # the same under every seed
    class_units: list[float] = field(default_factory=list)  # `positive_units` for each class on its own
    staged: list[list[float]] = field(default_factory=list)  # pairs of a generation and its held-out accuracy
    seconds: float = 0.0  # the whole run's
    units: float = 0.0  # how many independent rows the tested ones are worth
    focus: list[int] = field(default_factory=list)  # of two classes, the one that the run's own model speaks of
    weights_are_counts: bool = False
    # The rest is not in result.json.
    stop_reasons: list[str] = field(default_factory=list, compare=False)  # why each fold's search stopped
    predictions: pd.DataFrame | None = field(default=None, repr=False, compare=False)
    files: dict[str, bytes] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def confusion(self) -> Array:
        return np.asarray(np.sum([fold.confusion for fold in self.folds], axis=0))

    @property
    def scored(self) -> list[int]:
        """The positive classes, or else the `focus`, the rarer of two, or the later if they tie. Empty among more."""
        if self.positive or self.focus or len(self.classes) != 2:
            return self.positive or self.focus
        first, second = self.confusion.sum(axis=1)
        return [int(second <= first)]

    def curve(self, name: str) -> dict[int, float]:
        """Give a logbook's figure by generation, as the logbook itself numbered them."""
        values = self.curves[name]
        return dict(zip(map(int, self.curves.get("gen", range(len(values)))), values, strict=False))

    def scoring(self, label: str) -> "Result":
        """As if this class had been the positive one, though nothing is trained anew."""
        position = self.classes.index(label)
        if self.positive == [position]:
            return self
        return replace(self, positive=[position], positive_units=self.class_units[position] if self.class_units else 0)

    def metrics(self) -> dict[str, float]:
        """Rates over all test rows together; size, seconds and the logbook's figures as means of a fold."""
        return self._figures(METRICS | {name: logbook_metric(name) for name in self.curves if name not in METRICS})

    @cached_property
    def _known(self) -> dict[str, float | None]:
        """The figures that have been computed. They travel with a result from its worker."""
        return {}

    def by_fold(self) -> list["Result"]:
        rows = {} if self.predictions is None else dict(iter(self.predictions.groupby("fold")))
        whole = replace(self, focus=self.scored, curves={})
        return [replace(whole, folds=[fold], predictions=rows.get(number)) for number, fold in enumerate(self.folds)]

    def fold_metrics(self) -> list[dict[str, float]]:
        """The terminal's figures only, since scikit-learn's would take longer than a small fit."""
        metrics = {name: metric for name, metric in METRICS.items() if metric.by_fold and metric.heading}
        return [replace(self, folds=[fold])._figures(metrics) for fold in self.folds]

    def _figures(self, metrics: dict[str, Metric]) -> dict[str, float]:
        self._known.update({name: metric.compute(self) for name, metric in metrics.items() if name not in self._known})
        return {name: float(value) for name in metrics if (value := self._known[name]) is not None}

    def labelled(self, true_for: str = "", *, held_out: bool = True) -> Labelled:
        """Give the predictions as a report takes them."""
        assert self.predictions is not None
        actual, predicted = (
            pd.Index(self.classes).get_indexer(self.predictions[at]) for at in ("actual", "prediction")
        )
        return Labelled(
            self.classes,
            actual,
            predicted,
            class_scores(self),
            HELD_OUT if held_out else TRAINING,
            are_probabilities=class_scores(self, (PROBA,)) is not None,
            validation=self.validation if held_out else "",
            true_for=true_for,
            units=self.units,
            positive_units=self.positive_units,
            baseline=self.baseline,
            weighing=Weighing.of(len(actual), weights_of(self), are_counts=self.weights_are_counts),
            focus=self.scored[0] if self.scored else None,
        )

    def bare(self) -> "Result":
        return replace(self, predictions=None, files={})

    def to_json(self) -> str:
        content = asdict(self.bare())
        del content["stop_reasons"], content["predictions"], content["files"]
        return json.dumps({"format_version": RESULT_VERSION, **content}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Result":
        content = json.loads(text)
        del content["format_version"]
        return cls(**content | {"folds": [Fold(**fold) for fold in content["folds"]]})
