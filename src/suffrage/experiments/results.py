"""What a run finds, and the figures that follow from it."""

import json
from dataclasses import asdict, dataclass, field

import numpy as np
from scipy.special import betaincinv

from suffrage.data.columns import Array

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
    fixed_folds: bool = False  # the same under every seed

    @property
    def confusion(self) -> Array:
        return np.asarray(np.sum([fold.confusion for fold in self.folds], axis=0))

    def metrics(self) -> dict[str, float]:
        """Rates over all test rows together; size and seconds as means of a fold."""
        figures = self._figures(self.folds) | {"majority_accuracy": self.baseline}
        n_folds, n_train = len(self.folds), sum(fold.n_train for fold in self.folds)
        figures |= {"n_folds": n_folds, "n_train": n_train / n_folds, "n_test": float(self.confusion.sum() / n_folds)}
        if "recall" in figures:
            figures["recall_low"], figures["recall_high"] = exact_interval(figures["recall"], self.positive_units)
        return figures

    def fold_metrics(self) -> list[dict[str, float]]:
        return [self._figures([fold]) for fold in self.folds]

    def _figures(self, folds: list[Fold]) -> dict[str, float]:
        figures = confusion_figures(np.sum([fold.confusion for fold in folds], axis=0), self.positive)
        for name in ("n_rules", "n_conditions", "fit_seconds"):
            if getattr(folds[0], name) is not None:
                figures[name] = sum(getattr(fold, name) for fold in folds) / len(folds)
        return figures

    def to_json(self) -> str:
        return json.dumps({"format_version": RESULT_VERSION, **asdict(self)}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Result":
        content = json.loads(text)
        del content["format_version"]
        return cls(**content | {"folds": [Fold(**fold) for fold in content["folds"]]})


def confusion_figures(confusion: Array, positive: list[int]) -> dict[str, float]:
    support = confusion.sum(axis=1)
    figures = {
        "accuracy": confusion.trace() / support.sum(),
        "balanced_accuracy": np.mean(confusion.diagonal()[support > 0] / support[support > 0]),
    }
    if positive:
        alarms, is_positive = confusion[:, positive].sum(axis=1), np.isin(np.arange(len(support)), positive)
        for name, side in (("recall", is_positive), ("false_alarm_rate", ~is_positive)):
            if support[side].any():
                figures[name] = alarms[side].sum() / support[side].sum()
    return {name: float(value) for name, value in figures.items()}


def exact_interval(share: float, n: float) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval for a share of n independent cases."""
    hits, misses = share * n, (1 - share) * n
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0.0
    return float(low), float(betaincinv(hits + 1, misses, 0.975) if misses else 1.0)
