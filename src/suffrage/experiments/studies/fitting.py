"""One model for a user's data, with an honest estimate of how it does on new rows."""

import multiprocessing
import os
import re
import shlex
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from suffrage.data.columns import category_text
from suffrage.data.dataset import Dataset
from suffrage.data.splitting import TooFewRows
from suffrage.errors import UserError, listed, naming
from suffrage.estimator.base import ReadableClassifier
from suffrage.experiments.evaluation.fold_results import FoldResult
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Fit, Folds, Run, fit_rows
from suffrage.experiments.execution.executors import can_travel, pickled
from suffrage.experiments.execution.runner import check_runs
from suffrage.experiments.execution.worker import unpickled
from suffrage.experiments.predictions import MODELS, unpack_models
from suffrage.experiments.tracking.store import Store
from suffrage.files import check_output_path, write_whole
from suffrage.model.purpose import Purpose
from suffrage.model.thresholds import threshold_text
from suffrage.processes import end_with
from suffrage.progress import progress, say, say_notes, search_progress
from suffrage.public_model import Model
from suffrage.review.judging import labelled_by, labelled_by_earlier, purpose_after
from suffrage.review.labelled import NO_IMPACT
from suffrage.review.report import Report, report_of
from suffrage.review.report.opening import rare_class_advice

PAGE = "model.html"
YEARS, MOST_UNNAMED_YEARS = range(1900, 2101), 30
YEAR_IN_NAME = re.compile("year|yr", re.IGNORECASE)
MOST_WORKERS = 61  # Windows allows no more in one pool
SECONDS_WORTH_WORKERS = 0.1  # of one fit; starting the workers takes longer than ten quicker ones


@dataclass(frozen=True)
class Figure:
    """A way to validate, and what its figure is true for if there is more than one."""

    run: Run
    true_for: str = ""


@dataclass(frozen=True)
class Fitted:
    """`whole` is the fit on every row, and `model` is None if that is a black box. The first figure is the main one."""

    figures: list[Figure]
    whole: Fit
    model: Model | None

    @property
    def run(self) -> Run:
        return self.figures[0].run

    def false_alarm_rate(self) -> float:
        """Return the share of the negative training rows that the model flags."""
        assert self.model is not None
        data = self.run.data
        return labelled_by(self.model, data.X, data.y, data.weighing).tally(self.model.positive).false_alarm_rate

    def report(self, results: list[Result], earlier: Model | None = None, events: tuple[int, int] = (0, 0)) -> Report:
        """Report on the results of `validate`, and compare the model with an `earlier` one on the same rows."""
        data, held_out = self.run.data, self.run.protocol.held_out
        first, *others = (
            result.labelled(figure.true_for, held_out=held_out)
            for result, figure in zip(results, self.figures, strict=True)
        )
        purpose = self.model.purpose if self.model else Purpose(tuple(results[0].positive))
        before = labelled_by_earlier(earlier, data.X, data.y, data.weighing) if earlier else None
        before = before and before.as_scanned(data.undetected, earlier.positive if earlier else ())
        deaf_to = _deaf_to(self.run)
        report = report_of(self.model, first, others, purpose=purpose, before=before, deaf_to=deaf_to, events=events)
        predicted = set(map(category_text, self.whole.estimator.predict(data.X)))
        never = [
            name
            for at, name in enumerate(first.classes)
            if name not in {*predicted, NO_IMPACT} and at not in first.stray_classes
        ]
        if not never:
            return report
        note = f"the model never predicts {listed(never)}"
        if not purpose.positive and not any("--positive" in other for other in report.notes):
            note += f"; {rare_class_advice(never[0])}"
        return replace(report, notes=[note, *report.notes])


def _deaf_to(run: Run) -> list[str]:
    """Name the classes that should be heard, and of which a scan would find no more than half."""
    if run.data.undetected is None:
        return []
    shares = pd.Series(run.data.undetected).groupby(run.data.y.to_numpy()).mean()
    return [name for name in map(str, shares.index[shares >= 0.5]) if name in (run.positive_names or [name])]


def _plural(column: str) -> str:
    if not (column.isascii() and column.isalpha() and len(column) > 2) or column.endswith(("s", "x", "ch", "sh", "y")):
        return f"values of {column!r}"
    return f"{column}s"


def _figures(run: Run) -> list[Figure]:
    """Where rows depend on each other and nothing says which is meant, there are two."""
    for dependence in run.data.dependences:
        apart = replace(run, data=run.data.holding_out(dependence))
        try:
            apart.data.plan.folds(2, run.seed)
        except TooFewRows:  # as when a class has only one of the column's values
            continue
        if dependence.column is None:
            return [Figure(apart, "on new stretches of data"), Figure(run, "on more rows from these stretches")]
        things = _plural(dependence.column)
        return [Figure(run, f"on these {things}"), Figure(apart, f"on new {things}")]
    return [Figure(run)]


def _weight_notes(data: Dataset) -> list[str]:
    if data.listed_rows is not None:
        return ["the weights are taken for counts of rows; if they are amounts, divide them by their mean"]
    if data.weights is None:
        return []
    return ["the weights are taken for a sample's, and not for counts, so they weigh every figure but add no evidence"]


def _code_notes(model: Model, data: Dataset) -> list[str]:
    """Name the numbers such as 99999999 in the columns that the model uses."""
    notes = []
    for seen in (seen for seen in model.seen if seen.codes):
        column = model.columns[seen.column]
        codes = " or ".join(threshold_text(code, column) for code in seen.codes)
        n_rows = data.X[column.name].isin(seen.codes).sum()
        notes.append(
            f"column {column.name!r} holds {codes} in {n_rows} rows, which looks like a code and not an amount"
        )
    return notes


def _year_notes(model: Model, data: Dataset) -> list[str]:
    """Name the columns that the model uses and that hold calendar years, by their values and their name or fewness."""
    notes = []
    for column in (model.columns[at] for at in model.used if model.columns[at].kind in ("numeric", "nominal")):
        values = pd.to_numeric(data.X[column.name].dropna().astype(object), errors="coerce").unique()
        is_likely = YEAR_IN_NAME.search(column.name) or len(values) <= MOST_UNNAMED_YEARS
        if len(values) and is_likely and np.isin(values, YEARS).all():
            notes.append(
                f"the model tests {column.name!r}, which looks like a calendar year, and it knows none after "
                f"{values.max():.0f}; if new rows will have later years, use --drop {shlex.quote(column.name)}"
            )
    return notes


def fit_all_rows(
    run: Run, *, out: Path | None = None, page: Path | None = None, earlier: Model | None = None
) -> Fitted:
    """Fit on every row. A decision threshold is set on the same kind of folds as the first figure.

    Written rules keep the purpose of the `earlier` model, since their text does not hold it.
    """
    check_runs([run])
    for option, path in (("--out", out), ("--page", page)):
        if path and not isinstance(run.estimator(), ReadableClassifier):
            raise UserError(f"{run.competitor.method} has no readable model to save; drop {option}")
        check_output_path(path, option)
    if out and page and out.resolve() == page.resolve():
        raise UserError(f"--out and --page both name {out}; name two files")
    say_notes([*run.data.notes, *_weight_notes(run.data)])
    if run.positive and "positive_class" not in run.estimator().get_params():
        say_notes([f"{run.competitor.method} is only scored on --positive; fuzzy-rules and rule-list aim for it"])
    figures = _figures(run) if run.protocol.held_out or run.positive_names else [Figure(run)]
    with search_progress():
        whole = fit_rows(figures[0].run, np.arange(len(run.data.y)))
    if earlier:
        whole.estimator.model_ = replace(whole.estimator.model_, purpose=purpose_after(whole.model(run), earlier))
    model = whole.model(run) if isinstance(whole.estimator, ReadableClassifier) else None
    say_notes(_code_notes(model, run.data) + _year_notes(model, run.data) if model else [])
    if model and out:
        model.save(out)
        say(f"Saved {out}")
    return Fitted(figures, whole, model)


def _start_worker(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that Ctrl-C prints no traceback
    end_with(parent_id)


def _fold_in_worker(payload: bytes, number: int) -> FoldResult:
    with threadpool_limits(1), unpickled(payload) as run:
        return Folds(run).execute(number, staged=False)


def _do_folds(folds: Folds, jobs: int) -> list[FoldResult]:
    numbers, done = range(len(folds.splits)), []
    with ExitStack() as stack:
        results: Iterator[FoldResult] = (folds.execute(number, staged=False) for number in numbers)
        if jobs > 1:
            # A forked worker has the libraries and kernels loaded already, which saves seconds.
            start = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            workers = ProcessPoolExecutor(min(jobs, len(numbers), MOST_WORKERS), start, _start_worker, (os.getpid(),))
            stack.callback(workers.shutdown, cancel_futures=True)
            results = workers.map(partial(_fold_in_worker, pickled(folds.run)), numbers)
        advance = stack.enter_context(progress(len(numbers), "folds"))
        for result in results:
            advance()
            done.append(result)
    return done


def validate(fitted: Fitted, jobs: int | None = None) -> list[Result]:
    """The result behind each figure. The first holds all that a run stores."""
    run = replace(fitted.run, log_model=True)
    folds = Folds(run)
    if not run.protocol.held_out:
        return [folds.stored_result([folds.keep(0, fitted.whole)], fitted.whole)]
    jobs = jobs or (joblib.cpu_count() if fitted.whole.seconds > SECONDS_WORTH_WORKERS else 1)
    jobs = jobs if can_travel([run]) else 1
    say("Validating...")
    with naming("in a validation fold, which has fewer rows (see --no-validate)"):
        first = folds.stored_result(_do_folds(folds, jobs), fitted.whole)
        others = (Folds(figure.run) for figure in fitted.figures[1:])
        return [first, *(other.result(_do_folds(other, jobs)) for other in others)]


def with_page(fitted: Fitted, result: Result, report: Report, path: Path | None = None) -> Result:
    """Add a readable model's page to the result's files. The page is also written to `path`."""
    from suffrage.review.page.render import model_page
    from suffrage.review.page.rules import count_similar_rules

    if fitted.model is None:
        return result
    has_folds = fitted.run.protocol.held_out and fitted.model.has_rules
    folds = unpack_models(result.files[MODELS], trust=False) if has_folds else []
    n_similar = count_similar_rules(fitted.model, folds, fitted.run.data.X).tolist() if folds else []
    page = model_page(fitted.model, report, n_similar, len(folds))
    if path:
        write_whole(path, page)
        say(f"Wrote {path}")
    return replace(result, files=result.files | {PAGE: page.encode()})


def log_fit(fitted: Fitted, result: Result, store: Store) -> str:
    """Log to the experiment "fit", and return the run's id."""
    from suffrage.experiments.tracking.experiment import Experiment

    return Experiment(store, "fit").log_fit(fitted.run, result).run_id
