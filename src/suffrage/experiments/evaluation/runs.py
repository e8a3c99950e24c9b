"""A run: a pure function of data, method, parameters, protocol and seed."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from numbers import Real
from typing import Any, cast

import numpy as np
import pandas as pd

from suffrage.budget import recorded_clocks
from suffrage.constraints import SEED
from suffrage.data.columns import Array, category_text
from suffrage.data.dataset import Dataset
from suffrage.data.labels import check_labels_for_the_rest, match_labels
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
from suffrage.experiments.evaluation.fold_results import FoldResult
from suffrage.experiments.evaluation.pictures import model_picture
from suffrage.experiments.evaluation.results import Fold, Result
from suffrage.experiments.methods.competitors import Competitor, plain
from suffrage.experiments.methods.external_estimators import fit_external, layers, model_size
from suffrage.experiments.methods.precompilation import warm_up
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.predictions import MODELS, model_file, predict_all, prediction_table, silenced, zipped
from suffrage.experiments.protocols import CrossValidation, Protocol
from suffrage.experiments.pyfunc import model_files
from suffrage.experiments.scores import WEIGHT
from suffrage.learners import METHODS
from suffrage.model.outcomes import count_classes
from suffrage.randomness import seeded_globals
from suffrage.review.labelled import with_silence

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
        if self.data.recipe:
            check_labels_for_the_rest(self.data.classes, self.positive_names)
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
    tuning_evaluations: int | None = None
    clock_stops: list[int] = field(default_factory=list)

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
        describe = getattr(self.learner, "describe", None)
        return str(describe() or "") if callable(describe) else ""

    @cached_property
    def logbook(self) -> dict[str, list[float]]:
        """The figures by generation. DEAP's own loops count evaluations as `nevals`, one generation at a time."""
        logbook = getattr(self.learner, "logbook_", None)
        figures = logbook_figures(logbook) if logbook else {}
        if "nevals" in figures:
            figures.setdefault("evaluations", np.nancumsum(figures["nevals"]).tolist())
        return figures

    @property
    def evaluations(self) -> int | None:
        count = getattr(self.learner, "evaluations_", self.logbook.get("evaluations", [None])[-1])
        return int(float(count)) if isinstance(count, Real) and np.isfinite(float(count)) else None


def tune(run: Run, rows: Array) -> tuple[Competitor, int | None]:
    """Choose the candidate that does best on inner folds of `rows`, and count the evaluations that this took.

    A tie goes to the smaller model, and then to the first.
    """
    name = run.competitor.tune_metric or ("balanced_accuracy" if run.positive_positions() else "accuracy")
    inner = replace(run, data=run.data.subset(rows), protocol=TUNING_PROTOCOL)
    spent: list[int] = []

    def merit(candidate: Competitor) -> tuple[float, float]:
        folds = Folds(replace(inner, competitor=candidate))
        result = folds.result([folds.test(at, _fit(folds.run, train)) for at, (train, _) in enumerate(folds.splits)])
        spent.extend(fold.evaluations for fold in result.folds if fold.evaluations is not None)
        if (value := METRICS[name].compute(result)) is None:
            raise UserError(f"{name} does not apply to {run.competitor.method} here; choose another tune_metric")
        return round(METRICS[name].sign * value, 10), -(METRICS["n_conditions"].compute(result) or 0)

    with naming("while tuning inside a training fold"):
        return max(run.competitor.candidates(), key=merit), sum(spent) if spent else None


def _fit(run: Run, rows: Array, *, staged: bool = False) -> Fit:
    started = time.perf_counter()
    competitor, tuning_evaluations = tune(run, rows) if run.competitor.tune else (run.competitor, None)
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
    tuned = {key: plain(value) for key, value in tuned.items()}
    return Fit(estimator, time.perf_counter() - started, tuned, stages, tuning_evaluations)


def fit_rows(run: Run, rows: Array, *, staged: bool = False, clock_stops: Sequence[int] | None = None) -> Fit:
    """Tune and fit on these rows. With an earlier fit's `clock_stops`, each search ends where it did then."""
    warm_up(run.estimator())
    with recorded_clocks(clock_stops) as clocks:
        return replace(_fit(run, rows, staged=staged), clock_stops=clocks.stops)


def _positions(fit: Fit, run: Run) -> Array:
    """Where each class that a fit predicts stands among the run's. A fold may have seen only one of an alarm's rest."""
    scored, positions = run.scored_classes
    known = dict(zip(run.rows.classes.tolist(), positions.tolist(), strict=True))
    known |= {label: position for position, label in enumerate(scored.tolist())}
    return np.array([known.get(label, -1) for label in getattr(fit.estimator, "classes_", scored)])


class Folds:
    """A run's splits. Each is fitted and tested on its own, in any process, and their results make the run's."""

    def __init__(self, run: Run) -> None:
        self.run, data = run, run.rows
        self.splits = run.protocol.splits(run.data, run.seed)
        scored, positions = run.scored_classes
        self.classes, self.names = pd.Index(scored), [category_text(label) for label in scored]
        self.positive = np.unique(positions[run.positive_positions()]).tolist()
        if data.undetected is not None:
            self.names, self.silence = with_silence(self.names, self.positive)
        self.y = positions[pd.Index(data.classes).get_indexer(data.y)]
        self.tested = np.concatenate([test for _, test in self.splits])
        self.are_counts = data.weights is not None and data.weighing.are_counts
        weights = data.plan.weights_of(np.arange(len(self.y)))
        self.weights = weights if self.are_counts else weights / weights[self.tested].mean()

    def test(self, number: int, fit: Fit) -> FoldResult:
        """Test a fit on the rows that its fold holds out."""
        run, data, y, (train, test) = self.run, self.run.rows, self.y, self.splits[number]
        X, actual, weights = data.X.iloc[test], data.y.iloc[test], self.weights[test]
        with seeded_globals(run.seed):
            predicted, probabilities = predict_all(
                fit.estimator, X, self.classes, self.names[: len(self.classes)], _positions(fit, run)
            )
            right_at_stage = right_by_stage(fit.stages, X, actual, weights)
        if (predicted < 0).any():
            raise ValueError(f"{run.competitor.method} predicted a label that is not a class of {data.name}")
        if data.undetected is not None:
            predicted = np.where(data.undetected[test], self.silence, predicted)
            probabilities = silenced(probabilities, data.undetected[test], self.names, self.silence)
        # A prediction's row is counted in the table that the user gave, even if that was written out.
        rows = test if data.listed_rows is None else data.listed_rows[test]
        columns = {"row": rows, "fold": np.full(len(test), number), "actual": y[test], "prediction": predicted}
        columns |= probabilities | ({} if data.weights is None else {WEIGHT: weights})
        confusion = count_classes(y[test], predicted, len(self.names), len(self.names), columns.get(WEIGHT))
        n_tested = float(confusion.sum())
        # An outside algorithm's front holds its own individuals, which we cannot test.
        models = [model for model in getattr(fit.estimator, "front_", ()) if hasattr(model, "probabilities_in")]
        right, caught = right_by_size(models, X, actual, weights) if models else ([], [])
        stages = list(zip(fit.stages, right_at_stage, strict=True))
        fold = Fold(
            confusion.tolist(),
            len(train),
            fit.seconds,
            *model_size(fit.learner, run.competitor.size),
            tuned=fit.tuned,
            logbook={name: curve[-1] for name, curve in fit.logbook.items()},
            front=[[model.n_conditions_, right[model.n_conditions_] / n_tested] for model in models],
            progress=[[stage.evaluations, stage.seconds, n / n_tested] for stage, n in stages],
            evaluations=fit.evaluations,
            tuning_evaluations=fit.tuning_evaluations,
            clock_stops=fit.clock_stops,
        )
        return FoldResult(
            number,
            fold,
            columns,
            logbook=fit.logbook,
            right_by_size=right,
            caught_by_size=caught,
            right_by_generation=[(stage.generation, n) for stage, n in stages if stage.generation is not None],
            majority_right=float(confusion[np.bincount(y[train], run.data.plan.weights_of(train)).argmax()].sum()),
            stop_reason=str(getattr(fit.learner, "stop_reason_", "")),
            model_text="" if number else fit.text(),
        )

    def execute(self, number: int, *, staged: bool = True, clock_stops: Sequence[int] | None = None) -> FoldResult:
        """Fit and test a fold, and keep its model."""
        run, started, train = self.run, time.perf_counter(), self.splits[number][0]
        fit = fit_rows(run, train, staged=staged and run.protocol.held_out, clock_stops=clock_stops)
        return replace(self.keep(number, fit), seconds=time.perf_counter() - started)

    def keep(self, number: int, fit: Fit) -> FoldResult:
        """Test a fit, and add its model's file. The first fold's model is drawn too."""
        run = self.run
        result, model = self.test(number, fit), fit.model(run)
        title = f"{run.data.name}, fold 0" if run.protocol.held_out else run.data.name
        stored = {f"fold-{number}.{file[0]}": file[1]} if (file := model_file(model)) else {}
        return replace(result, files={} if number else model_picture(model, title), model=stored)

    def result(self, folds: Sequence[FoldResult]) -> Result:
        run, plan, y, weights, tested = self.run, self.run.rows.plan, self.y, self.weights, self.tested
        positive = self.positive
        n_tested, n_positive = float(weights[tested].sum()), float(weights[tested][np.isin(y[tested], positive)].sum())
        tested = np.unique(tested)
        stages = [dict(fold.right_by_generation) for fold in folds]
        fronts = [fold for fold in folds if fold.right_by_size]

        def share_by_size(counts: list[list[float]], total: float) -> list[float]:
            return [n * len(counts) / total for n in mean_curve(counts)] if counts and total else []

        return Result(
            self.names,
            [fold.fold for fold in folds],
            sum(fold.majority_right for fold in folds) / n_tested,
            curves=mean_curves([fold.logbook for fold in folds]),
            model_text=folds[0].model_text,
            positive=positive,
            positive_units=plan.independent_rows(tested[np.isin(y[tested], positive)]),
            validation=run.protocol.describe(run.data, self.splits),
            front=share_by_size([fold.right_by_size for fold in fronts], n_tested),
            front_recall=share_by_size([fold.caught_by_size for fold in fronts], n_positive),
            fixed_folds=run.protocol.fixed_folds(run.data),
            class_units=[plan.independent_rows(tested[y[tested] == label]) for label in range(len(self.names))],
            staged=[[at, right / n_tested] for at, right in summed_stages(stages).items()] if all(stages) else [],
            stop_reasons=[fold.stop_reason for fold in folds if fold.stop_reason],
            units=plan.independent_rows(tested),
            weights_are_counts=self.are_counts,
            predictions=prediction_table([fold.columns for fold in folds], self.names),
        )

    def stored_result(self, folds: Sequence[FoldResult], whole: Fit | None = None) -> Result:
        """Give the result with all that a run stores. `whole` is a fit on every row, which then stands for the run."""
        run, started, folds = self.run, time.perf_counter(), sorted(folds, key=lambda fold: fold.number)
        result, files = self.result(folds), folds[0].files
        if whole:
            model = whole.model(run)
            focus = getattr(model, "focus", None)
            result = replace(result, model_text=whole.text(), focus=[] if focus is None else [focus])
            files = model_picture(model, run.data.name)
        if run.log_model:
            final = whole or fit_rows(run, np.arange(len(run.data.y)))
            files = files | model_files(final.model(run), run.data.X, run.data.y)
        models = zipped({name: file for fold in folds for name, file in fold.model.items()})
        seconds = time.perf_counter() - started + sum(fold.seconds for fold in folds) + (whole.seconds if whole else 0)
        return replace(result, files=files | {MODELS: models}, seconds=seconds)


def evaluate(run: Run) -> Result:
    """Fit and test on each split, and keep no model."""
    folds = Folds(run)
    return folds.result([folds.test(at, fit_rows(run, train)) for at, (train, _) in enumerate(folds.splits)])


def execute(run: Run) -> Result:
    """Do a whole run in this process, and give all that it stores."""
    folds = Folds(run)
    return folds.stored_result([folds.execute(number) for number in range(len(folds.splits))])
