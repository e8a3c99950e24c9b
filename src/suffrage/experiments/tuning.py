"""Choosing a method's parameters from its training rows alone."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from suffrage.data.columns import Array
from suffrage.errors import UserError, naming
from suffrage.experiments.methods import Competitor
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.protocols import CrossValidation
from suffrage.experiments.results import Result

if TYPE_CHECKING:
    from suffrage.experiments.runs import Run

INNER = CrossValidation(folds=3)  # like any protocol, it keeps groups together and a log in order


def choose(run: "Run", rows: Array, evaluate: Callable[["Run"], Result]) -> Competitor:
    """The candidate that does best on inner folds of `rows`. A tie goes to the smaller model, and then to the first."""
    name = run.competitor.tune_metric or ("balanced_accuracy" if run.positive_positions() else "accuracy")
    inner = replace(run, data=run.data.subset(rows), protocol=INNER)

    def merit(candidate: Competitor) -> tuple[float, float]:
        result = evaluate(replace(inner, competitor=candidate))
        if (value := METRICS[name].compute(result)) is None:
            raise UserError(f"{name} does not apply to {run.competitor.method} here; choose another tune_metric")
        return round(METRICS[name].sign * value, 10), -(METRICS["n_conditions"].compute(result) or 0)

    with naming("while tuning inside a training fold"):
        return max(run.competitor.candidates(), key=merit)
