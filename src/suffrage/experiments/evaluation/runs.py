"""A run: a pure function of data, method, parameters, protocol and seed."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any, cast

import numpy as np
import pandas as pd

from suffrage.constraints import SEED
from suffrage.data.columns import Array, category_text
from suffrage.data.dataset import Dataset
from suffrage.data.labels import match_labels
from suffrage.errors import UserError, naming
from suffrage.estimator.base import ReadableClassifier, TableClassifier
from suffrage.estimator.stages import Stages
from suffrage.estimator.training import positive_positions
from suffrage.experiments.evaluation.curves import (
    logbook_figures,
    mean_curve,
    mean_curves,
    right_by_size,
    right_by_stage,
    summed_stages,
)
from suffrage.experiments.evaluation.pictures import model_picture
from suffrage.experiments.evaluation.results import Fold, Result
from suffrage.experiments.methods.competitors import Competitor, plain
from suffrage.experiments.methods.external_estimators import fit_external, layers, model_size
from suffrage.experiments.methods.precompilation import warm_up
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.predictions import MODELS, ModelArchive, predict_all, prediction_table
from suffrage.experiments.protocols import CrossValidation, Protocol
from suffrage.experiments.pyfunc import model_files
from suffrage.experiments.scores import WEIGHT
from suffrage.learners import METHODS
from suffrage.model.outcomes import count_classes
from suffrage.randomness import seeded_globals

TUNING_PROTOCOL = CrossValidation(folds=3)  # Like any protocol, it keeps groups together and a log in order.


@dataclass(frozen=True)
class Run:
    """`positive` names the classes that must not be missed. `log_model` asks for a fit on all rows, for MLflow."""

    data: Dataset
    competitor: Competitor
    protocol: Protocol
    seed: int = 0
    positive: tuple[Any, ...] = ()
    log_model: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", self.data.written_out)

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
        if self.protocol.held_out and getattr(self.estimator(), "is_written", False):
            raise UserError("no rows are held out from written rules; use the protocol train, or `score` on new rows")
        if self.data.weights is not None and not self.competitor.takes_weights:
            raise UserError(
                f"{self.competitor.method} cannot use row weights here; "
                "choose fuzzy-rules, rule-list or evolved-tree, or drop --weight"
            )
        for candidate in self.competitor.candidates():
            if isinstance(estimator := candidate.build(self.seed, self.positive), TableClassifier):
                estimator.check_against(list(self.data.X.columns), self.data.classes)
        if self.data.test and self.rows is not self.data:
            with naming(f"the test set of {self.data.name}"):
                is_strict = len(self.data.classes) == 2 or bool(self.positive_positions())
                match_labels(self.data.test.y, self.data.classes, strict=is_strict)
        params = self.competitor.params
        if not self.positive_positions() and params.get("min_recall", 1) != 1 and "positive_class" not in params:
            raise UserError("min_recall needs a positive class; name one with --positive or positive_class")

    @cached_property
    def scored_classes(self) -> tuple[Array, Array]:
        """The classes that are predicted and scored, and the position among them of each of the data's."""
        estimator, classes = self.estimator(), self.rows.classes
        if hasattr(estimator, "predicted_classes"):
            return cast(tuple[Array, Array], estimator.predicted_classes(classes))
        return classes, np.arange(len(classes))

    @cached_property
    def positive_names(self) -> list[str]:
        """The classes whose recall is scored."""
        return [category_text(label) for label in self.rows.classes[self.positive_positions()]]

    def positive_positions(self) -> list[int]:
        given = self.estimator().get_params().get("positive_class")
        labels = (self.positive or None) if given is None else given
        return [] if labels is None else positive_positions(labels, self.rows.classes)


@dataclass(frozen=True)
class Fit:
    """`seconds` include tuning, and `tuned` is what that chose."""

    estimator: Any
    seconds: float
    tuned: dict[str, Any]
    stages: Stages

    @property
    def learner(self) -> Any:
        return layers(self.estimator)[-1]

    def model(self, run: Run) -> Any:
        """A Model that knows its data's recipe, target and digest, or else the black box itself."""
        if not isinstance(self.estimator, ReadableClassifier):
            return self.estimator
        model, data = self.estimator.model_.with_recipe(run.data.recipe), run.data
        target = "" if data.y.name is None or data.recipe else str(data.y.name)
        positive = [i for i, label in enumerate(model.classes) if category_text(label) in run.positive_names]
        # Rules that a person wrote were not learned, so they come with no provenance.
        provenance = model.provenance or {"method": "written rules", "parameters": {}, "version": version("suffrage")}
        provenance = provenance | {"data_digest": data.digest, "seed": run.seed}
        if run.competitor.method in METHODS:  # any other may be a file's path, so its class's name stays
            provenance["method"] = run.competitor.method
        purpose = replace(model.purpose, positive=model.positive or tuple(positive))
        model = replace(model, weight_column=data.weight_column, group_column=data.group_column)
        if data.listed_rows is not None:
            model = replace(model, weights_are_counts=True)
        return replace(model, purpose=purpose, target=target, provenance=provenance)

    def text(self) -> str:
        return str(self.learner.describe()) if isinstance(self.learner, ReadableClassifier) else ""


def tune(run: Run, rows: Array) -> Competitor:
    """The candidate that does best on inner folds of `rows`. A tie goes to the smaller model, and then to the first."""
    name = run.competitor.tune_metric or ("balanced_accuracy" if run.positive_positions() else "accuracy")
    inner = replace(run, data=run.data.subset(rows), protocol=TUNING_PROTOCOL)

    def merit(candidate: Competitor) -> tuple[float, float]:
        result = evaluate(replace(inner, competitor=candidate))
        if (value := METRICS[name].compute(result)) is None:
            raise UserError(f"{name} does not apply to {run.competitor.method} here; choose another tune_metric")
        return round(METRICS[name].sign * value, 10), -(METRICS["n_conditions"].compute(result) or 0)

    with naming("while tuning inside a training fold"):
        return max(run.competitor.candidates(), key=merit)


def fit_rows(run: Run, rows: Array, *, staged: bool = False) -> Fit:
    warm_up(run.estimator())
    started = time.perf_counter()
    competitor = tune(run, rows) if run.competitor.tune else run.competitor
    estimator, context = competitor.build(run.seed, run.positive), run.data.fit_params(rows)
    X, y = run.data.X.iloc[rows], run.data.y.iloc[rows]
    stages: Stages = []
    with seeded_globals(run.seed):
        if staged and hasattr(estimator, "fit_with_stages"):
            stages = estimator.fit_with_stages(X, y, **context)
        elif isinstance(estimator, TableClassifier):
            estimator.fit(X, y, **context)
        else:
            estimator = fit_external(estimator, [X, *context.get("altered", ())], y, run.rows.X)
    tuned = {key: competitor.params[key] for key in run.competitor.tune}
    tuned |= {key: value for part in layers(estimator) for key, value in getattr(part, "best_params_", {}).items()}
    return Fit(estimator, time.perf_counter() - started, {key: plain(value) for key, value in tuned.items()}, stages)


FitFolds = Callable[[Run, list[Array]], Iterable[Fit]]  # a fit for each array of training rows, in order


def _positions(fit: Fit, run: Run) -> Array:
    """Where each class that a fit predicts stands among the run's. A fold may have seen only one of an alarm's rest."""
    scored, positions = run.scored_classes
    known = dict(zip(run.rows.classes.tolist(), positions.tolist(), strict=True))
    known |= {label: position for position, label in enumerate(scored.tolist())}
    return np.array([known.get(label, -1) for label in getattr(fit.estimator, "classes_", scored)])


def evaluate(run: Run, fit_folds: FitFolds | None = None, each: Callable[[int, Fit], None] | None = None) -> Result:
    """Fit and test on each split, and show `each` fit to the caller."""
    data, splits = run.rows, run.protocol.splits(run.data, run.seed)
    scored, positions = run.scored_classes
    classes, names = pd.Index(scored), [category_text(label) for label in scored]
    y = positions[pd.Index(data.classes).get_indexer(data.y)]
    folds, parts, logbooks, fronts, stages, model_text, majority_right = [], [], [], [], [], "", 0.0
    caught_by_fold, stop_reasons = [], []
    trains, tested = [train for train, _ in splits], np.concatenate([test for _, test in splits])
    are_counts = data.weights is not None and data.weighing.are_counts
    weights = data.plan.weights_of(np.arange(len(y)))
    weights = weights if are_counts else weights / weights[tested].mean()
    # A prediction's row is counted in the table that the user gave, even if that was written out.
    rows = np.arange(len(y)) if data.listed_rows is None else data.listed_rows
    fits = fit_folds(run, trains) if fit_folds else (fit_rows(run, train) for train in trains)
    for number, ((train, test), fit) in enumerate(zip(splits, fits, strict=True)):
        X, actual = data.X.iloc[test], data.y.iloc[test]
        with seeded_globals(run.seed):
            predicted, probabilities = predict_all(fit.estimator, X, classes, names, _positions(fit, run))
        if (predicted < 0).any():
            raise ValueError(f"{run.competitor.method} predicted a label that is not a class of {data.name}")
        part = {"row": rows[test], "fold": np.full(len(test), number), "actual": y[test], "prediction": predicted}
        parts.append(part | probabilities | ({} if data.weights is None else {WEIGHT: weights[test]}))
        confusion = count_classes(y[test], predicted, len(classes), len(classes), parts[-1].get(WEIGHT))
        n_rules, n_conditions = model_size(fit.learner, run.competitor.size)
        logbooks.append(logbook_figures(fit.learner.logbook_) if hasattr(fit.learner, "logbook_") else {})
        last, front = {name: curve[-1] for name, curve in logbooks[-1].items()}, []
        if hasattr(fit.estimator, "front_"):
            right, caught = right_by_size(fit.estimator.front_, X, actual, weights[test])
            fronts.append(right)
            caught_by_fold.append(caught)
            sizes = [model.n_conditions_ for model in fit.estimator.front_]
            front = [[size, right[size] / float(confusion.sum())] for size in sizes]
        right = right_by_stage(fit.stages, X, actual, weights[test])
        pairs = list(zip(fit.stages, right, strict=True))
        progress = [[stage.evaluations, stage.seconds, n / float(confusion.sum())] for stage, n in pairs]
        folds.append(
            Fold(confusion.tolist(), len(train), fit.seconds, n_rules, n_conditions, fit.tuned, last, front, progress)
        )
        majority_right += float(confusion[np.bincount(y[train], run.data.plan.weights_of(train)).argmax()].sum())
        by_generation = {stage.generation: n for stage, n in pairs if stage.generation is not None}
        stages += [by_generation] if by_generation else []
        stop_reasons += [str(fit.learner.stop_reason_)] if hasattr(fit.learner, "stop_reason_") else []
        model_text = model_text or fit.text()
        if each:
            each(number, fit)
    predictions, positive = prediction_table(parts, names), np.unique(positions[run.positive_positions()]).tolist()
    n_tested, n_positive = float(weights[tested].sum()), float(weights[tested][np.isin(y[tested], positive)].sum())
    tested = np.unique(tested)
    has_all_stages = len(stages) == len(splits)
    staged = [[at, right / n_tested] for at, right in summed_stages(stages).items()] if has_all_stages else []
    return Result(
        names,
        folds,
        majority_right / n_tested,
        curves=mean_curves(logbooks),
        model_text=model_text,
        positive=positive,
        positive_units=data.plan.independent_rows(tested[np.isin(y[tested], positive)]),
        validation=run.protocol.describe(run.data, splits),
        front=[right * len(fronts) / n_tested for right in mean_curve(fronts)] if fronts else [],
        front_recall=[n * len(fronts) / n_positive for n in mean_curve(caught_by_fold)]
        if fronts and n_positive
        else [],
        fixed_folds=run.protocol.fixed_folds(run.data),
        class_units=[data.plan.independent_rows(tested[y[tested] == label]) for label in range(len(names))],
        staged=staged,
        stop_reasons=stop_reasons,
        units=data.plan.independent_rows(tested),
        weights_are_counts=are_counts,
        predictions=predictions,
    )


def execute(run: Run, whole: Fit | None = None, fit_folds: FitFolds | None = None) -> Result:
    """The result, with all that a run stores. `whole` is a fit on every row, which then stands for the run."""
    started, archive, files = time.perf_counter() - (whole.seconds if whole else 0), ModelArchive(), {}

    def keep(fold: int, fit: Fit) -> None:
        archive.add(fold, model := fit.model(run))
        if not fold and not whole:
            files.update(model_picture(model, f"{run.data.name}, fold 0" if run.protocol.held_out else run.data.name))

    def fit_in_turn(run: Run, trains: list[Array]) -> Iterable[Fit]:
        if whole and not run.protocol.held_out:
            return [whole]
        return (fit_rows(run, train, staged=run.protocol.held_out and not whole) for train in trains)

    result = evaluate(run, fit_folds or fit_in_turn, keep)
    if whole:
        focus = getattr(whole.model(run), "focus", None)
        result = replace(result, model_text=whole.text(), focus=[] if focus is None else [focus])
        files |= model_picture(whole.model(run), run.data.name)
    if run.log_model:
        final = whole or fit_rows(run, np.arange(len(run.data.y)))
        files |= model_files(final.model(run), run.data.X, run.data.y)
    return replace(result, files=files | {MODELS: archive.close()}, seconds=time.perf_counter() - started)
