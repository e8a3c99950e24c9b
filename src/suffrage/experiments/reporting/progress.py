"""Held-out accuracy by what has been spent, and what it costs to reach a target.

A curve is a Series by evaluations or seconds. It keeps each value until the next, and its last one for ever.
A learner that counts no evaluations has its one value at 0 of them.
"""

import math
from collections.abc import Sequence
from statistics import median_low

import numpy as np
import pandas as pd

from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.tables import Table, percent

COSTS = ("evaluations", "seconds")
ROUNDING = 1e-12  # a share that equals the target has reached it, however it was summed


def _curve(spent: Sequence[float], values: Sequence[float]) -> pd.Series:
    """Keep the last of the values that cost the same."""
    curve = pd.Series(values, np.nan_to_num(np.array(spent, dtype=float)), dtype=float)
    return curve[~curve.index.duplicated(keep="last")].sort_index()


def aligned(curves: Sequence[pd.Series], guess: float | list[float] = 0.0) -> pd.DataFrame:
    """Give each curve a column, from where all have begun. Single points meet at their mean cost instead.

    One slow fit must not hide the others' curves, so those that take twice the median to begin are not waited for.
    Until then they have the accuracy of a `guess`, which is one for all or one for each.
    """
    if all(len(curve) == 1 for curve in curves):
        return pd.DataFrame([[curve.iloc[0] for curve in curves]], [np.mean([curve.index[0] for curve in curves])])
    starts = [curve.index[0] for curve in curves]
    start = max(cost for cost in starts if cost <= 2 * median_low(starts))
    spent = np.unique(np.concatenate([curve.index for curve in curves]))
    spent = spent[spent >= start]
    values = np.transpose([curve.reindex(spent, method="ffill") for curve in curves])
    return pd.DataFrame(np.where(np.isnan(values), guess, values), spent)


def _fold_curves(result: Result, cost: str) -> tuple[list[pd.Series], list[float]]:
    """Give each fold's curve, and the weight of its test rows."""
    if cost == "evaluations" and not any(fold.progress for fold in result.folds) and cost in result.curves:
        # Older runs kept only the mean over their folds, by generation, or only its end.
        spent = result.curve(cost)
        if staged := [(spent[int(generation)], share) for generation, share in result.staged]:
            return [_curve(*zip(*staged, strict=True))], [1]
        if not any(fold.logbook for fold in result.folds):
            return [_curve([spent[max(spent)]], [result.confusion.trace() / result.confusion.sum()])], [1]
    stages = [np.array(fold.stages()) for fold in result.folds]
    curves = [_curve(own[:, COSTS.index(cost)].tolist(), own[:, -1].tolist()) for own in stages]
    return curves, [float(np.sum(fold.confusion)) for fold in result.folds]


def run_curve(result: Result, cost: str) -> pd.Series:
    """Give the accuracy on all of a run's test rows, had each of its fits been stopped at the same cost."""
    curves, weights = _fold_curves(result, cost)
    folds = aligned(curves, result.baseline)
    return pd.Series(np.average(folds, axis=1, weights=weights), folds.index)


def attempt(result: Result, cost: str, target: float) -> tuple[bool, float]:
    """Say whether a run ends with the target, and what a fit spent until it first had it, or else in all."""
    curve, ends = run_curve(result, cost), np.array([own.index[-1] for own in _fold_curves(result, cost)[0]])
    has_target = curve >= target - ROUNDING
    if has_target.iloc[-1] and len(curve) > 1:
        ends = ends.clip(max=has_target.idxmax())
    return bool(has_target.iloc[-1]), float(ends.mean())


def reaching_curve(result: Result, cost: str, target: float) -> pd.Series:
    """Give 1 from where a run has reached the target, and 0 before that."""
    succeeded, spent = attempt(result, cost, target)
    return _curve([0, spent], [0, succeeded])


def expected_running_time(attempts: Sequence[tuple[bool, float]]) -> float:
    """Divide what all the runs spent by the number that succeeded. It is NaN if they count no such cost."""
    successes, spent = np.sum(attempts, axis=0)
    if not spent:
        return math.nan
    return float(spent / successes) if successes else math.inf


def _cost_text(spent: float, digits: int) -> str:
    if math.isnan(spent):
        return "-"
    return "never" if math.isinf(spent) else f"{spent:.{digits}f}"


def success_table(comparison: Comparison, target: float) -> Table:
    header, rows = ["table", "competitor", "successes", "success %", *(f"ERT {cost}" for cost in COSTS)], []
    numbers: list[list[object]] = [[*header[:2], "runs", *header[2:]]]
    for cell, runs in comparison.cells.items():
        attempts = [[attempt(run.result, cost, target) for run in runs] for cost in COSTS]
        evaluations, seconds = map(expected_running_time, attempts)
        successes = sum(succeeded for succeeded, _ in attempts[0])
        costs = _cost_text(evaluations, 0), _cost_text(seconds, 3)
        rows.append([*cell, f"{successes} of {len(runs)}", percent(successes / len(runs)), *costs])
        numbers.append([*cell, len(runs), successes, 100 * successes / len(runs), evaluations, seconds])
    note = (
        "A run succeeds if its final model has the target. The expected running time (ERT) is what the successes "
        "spent on a fit until they first had it, plus all that the failures spent, divided by the number of successes."
    )
    title = f"Runs that reach an accuracy of {100 * target:g}%"
    return Table(title, header, rows, n_labels=2, note=note, numbers=numbers)
