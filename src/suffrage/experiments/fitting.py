"""One model for a user's data, with an honest estimate of how it does on new rows."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from suffrage.errors import UserError, naming
from suffrage.estimator.base import ReadableClassifier
from suffrage.experiments.execution.runner import check_runs
from suffrage.experiments.results import Result
from suffrage.experiments.runs import Run, execute, fit_rows
from suffrage.experiments.tracking.store import Store
from suffrage.model.model import Model
from suffrage.progress import say, say_notes


@dataclass(frozen=True)
class Fitted:
    """`model` is fitted on every row, and is None for a black box. `result` follows the run's protocol."""

    run: Run
    model: Model | None
    result: Result
    never_predicted: list[str]
    front: list[Model]
    min_recall: float | None
    trade_off: list[tuple[float, float]]


def fit_and_test(run: Run, *, out: Path | None = None) -> Fitted:
    check_runs([run])
    if out and not isinstance(run.estimator(), ReadableClassifier):
        raise UserError(f"{run.competitor.method} has no readable model to save; drop --out")
    if out and (out.is_dir() or not out.resolve().parent.is_dir()):
        raise UserError(f"cannot write {out}: --out needs a file's name in a folder that exists")
    data = run.data
    say_notes(data.notes)
    if run.positive and "positive_class" not in run.estimator().get_params():
        say_notes([f"{run.competitor.method} is only scored on --positive; fuzzy-rules and rule-list aim for it"])
    whole = fit_rows(run, np.arange(len(data.y)))
    estimator = whole.estimator
    model = whole.model(run) if isinstance(estimator, ReadableClassifier) else None
    if model and out:
        model.save(out)
        say(f"Saved {out}")
    if run.protocol.held_out:
        say("Validating...")
    with naming("in a validation fold, which has fewer rows (see --no-validate)"):
        result = execute(replace(run, log_model=True), whole)
    predicted = set(estimator.predict(data.X))
    # With a positive class the other classes are one side, and it is no loss if one name stands for them all.
    sides = [[label] for label in data.classes]
    if result.positive:
        sides = [*(sides[position] for position in result.positive), list(np.delete(data.classes, result.positive))]
    never_predicted = [str(label) for side in sides if predicted.isdisjoint(side) for label in side]
    front, trade_off = getattr(estimator, "front_", []), getattr(estimator, "trade_off_", [])
    min_recall = estimator.min_recall if hasattr(estimator, "trade_off_") else None
    return Fitted(run, model, result, never_predicted, front, min_recall, trade_off)


def log_fit(fitted: Fitted, store: Store) -> str:
    """Log to the experiment "fit", and return the run's id."""
    from suffrage.experiments.tracking.experiment import Experiment

    return Experiment(store, "fit").log(fitted.run, fitted.result, {}, of_all_rows=True).run_id
