"""A run: a pure function of data, method, parameters, protocol and seed."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from suffrage.constraints import SEED
from suffrage.data.columns import Array, as_frame, category_text, encode
from suffrage.data.dataset import Dataset
from suffrage.data.splitting import independent_cases
from suffrage.estimator.base import ReadableClassifier, TableClassifier
from suffrage.estimator.training import positive_positions
from suffrage.experiments.methods import Competitor
from suffrage.experiments.protocols import Protocol
from suffrage.experiments.results import Fold, Result
from suffrage.model.model import Model
from suffrage.model.outcomes import count_classes
from suffrage.progress import say
from suffrage.randomness import seeded_globals


@dataclass(frozen=True)
class Run:
    """`positive` names the classes that must not be missed."""

    data: Dataset
    competitor: Competitor
    protocol: Protocol
    seed: int = 0
    positive: tuple[Any, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.data.name} | {self.label} | {self.protocol.label} | seed {self.seed}"

    @cached_property
    def label(self) -> str:
        return self.competitor.label_with(self.positive)

    @property
    def rows(self) -> Dataset:
        """Every row that the protocol uses."""
        return self.protocol.rows(self.data)

    def estimator(self) -> Any:
        return self.competitor.build(self.seed, self.positive)

    def check(self) -> None:
        """Raise UserError for whatever can be known to fail without fitting."""
        SEED.check("seed", self.seed)
        estimator = self.estimator()
        if isinstance(estimator, TableClassifier):
            estimator.check_against(list(self.data.X.columns), self.data.classes)
        self.positive_positions()

    def positive_names(self) -> list[str]:
        """The classes whose recall is scored."""
        return [category_text(label) for label in self.rows.classes[self.positive_positions()]]

    def positive_positions(self) -> list[int]:
        given = self.estimator().get_params().get("positive_class")
        labels = (self.positive or None) if given is None else given
        return [] if labels is None else positive_positions(labels, self.rows.classes)


@cache
def _warm_up(learner: Any) -> None:
    """Load or compile a learner's kernels, so that the first fold's time is like the others'."""
    from suffrage.fitness.compiled import announcing_compilation  # late, since outside classifiers need no numba

    estimator = learner()
    if "generations" in estimator.get_params():
        estimator.set_params(generations=2)
    with announcing_compilation(lambda: say("Compiling the search. This happens once, and takes a few seconds...")):
        estimator.fit(np.arange(40).reshape(20, 2), np.arange(20) // 10)


def fit_timed(run: Run, rows: Array) -> tuple[Any, float]:
    estimator = run.estimator()
    if isinstance(estimator, ReadableClassifier) and type(estimator).__module__.startswith("suffrage."):
        learner: Any = type(estimator)
        _warm_up(learner)
    X, y = run.data.X.iloc[rows], run.data.y.iloc[rows]
    context = run.data.fit_params(rows)
    if not isinstance(estimator, TableClassifier):  # it gets the altered copies as rows like any other
        versions = [X, *context.get("altered", ())]
        X, y, context = pd.concat(versions), pd.concat([y] * len(versions)), {}
    with seeded_globals(run.seed):
        started = time.perf_counter()
        estimator.fit(X, y, **context)
        return estimator, time.perf_counter() - started


def execute(run: Run, fitted: tuple[Any, float] | None = None) -> Result:
    """Fit and test on each split. `fitted` spares the fit where the caller has made it already."""
    data = run.rows
    classes = pd.Index(data.classes)
    y = classes.get_indexer(data.y)
    folds, logbooks, model_text, majority_right = [], [], "", 0
    fronts = []
    tested = np.zeros(len(y), dtype=bool)
    splits = run.protocol.splits(run.data, run.seed)
    for train, test in splits:
        tested[test] = True
        estimator, seconds = fitted or fit_timed(run, train)
        with seeded_globals(run.seed):
            predicted = classes.get_indexer(np.ravel(estimator.predict(data.X.iloc[test])))
        if (predicted < 0).any():
            raise ValueError(f"{run.competitor.method} predicted a label that is not a class of {data.name}")
        confusion = count_classes(y[test], predicted, len(classes), len(classes))
        learner = estimator[-1] if hasattr(estimator, "steps") else estimator
        size = (getattr(learner, name, None) for name in ("n_rules_", "n_conditions_"))
        folds.append(Fold(confusion.tolist(), len(train), seconds, *size))
        majority_right += int(confusion[np.bincount(y[train]).argmax()].sum())
        fronts += [_right_by_size(learner.front_, data, test)] if hasattr(estimator, "front_") else []
        logbooks += [learner.logbook_] if hasattr(learner, "logbook_") else []
        model_text = model_text or (learner.describe() if isinstance(learner, ReadableClassifier) else "")
    baseline = majority_right / int(np.sum([fold.confusion for fold in folds]))
    names = [category_text(label) for label in classes]
    positive = run.positive_positions()
    units = independent_cases(np.flatnonzero(tested & np.isin(y, positive)), data.groups)
    validation = run.protocol.describe(run.data, splits)
    n_tested = sum(len(test) for _, test in splits)
    front = [right * len(fronts) / n_tested for right in mean_curve(fronts)] if fronts else []
    curves, fixed = _mean_curves(logbooks), run.protocol.fixed_folds(run.data)
    return Result(names, folds, baseline, curves, model_text, positive, units, validation, front, fixed)


def score_model(model: Model, data: Dataset, positive: Sequence[str]) -> Result:
    """A saved model's result on rows whose labels are text. The baseline is their own commonest class."""
    names = [category_text(label) for label in model.classes]
    classes = pd.Index(names + sorted(set(data.y) - set(names)))
    y, positions = classes.get_indexer(data.y), classes.get_indexer(positive).tolist()
    confusion = count_classes(y, model.predict_proba(data.X).argmax(axis=1), len(classes), len(classes))
    units = independent_cases(np.flatnonzero(np.isin(y, positions)), data.groups)
    fold = Fold(confusion.tolist(), 0, 0.0, model.n_rules_, model.n_conditions_)
    return Result(list(classes), [fold], np.bincount(y).max() / len(y), positive=positions, positive_units=units)


def _right_by_size(front: list[Model], data: Dataset, rows: Array) -> list[float]:
    """For each size from 0, how many of the rows the front's best model of at most that size gets right."""
    matrix, y = encode(as_frame(data.X.iloc[rows]), front[0].columns), np.asarray(data.y)[rows]
    right = np.array([np.sum(model.classes_[model.structure.shares(matrix).argmax(axis=1)] == y) for model in front])
    sizes = [model.n_conditions_ for model in front]
    return list(right[np.searchsorted(sizes, np.arange(sizes[-1] + 1), side="right") - 1].tolist())


def mean_curve(curves: list[list[float]]) -> list[float]:
    """A curve that stopped early keeps its last value."""
    longest = max(map(len, curves))
    return list(np.mean([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves], axis=0).tolist())


def _mean_curves(logbooks: list[Any]) -> dict[str, list[float]]:
    names = [name for name in logbooks[0][0] if name != "gen"] if logbooks else []
    return {name: mean_curve([logbook.select(name) for logbook in logbooks]) for name in names}
