"""What each competitor spent, and whether the searches spent alike."""

import re
from collections import Counter

import pandas as pd

from suffrage.experiments.metrics import METRICS
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.tracking.records import Record
from suffrage.tables import Table

# A search may leave a tenth of its evaluations, and reads the clock only between its steps.
LEAST_SHARE_OF_EVALUATIONS, LEAST_SHARE_OF_SECONDS = 0.9, 0.8
_COLUMNS = {"evaluations": "evaluations", "tuning_evaluations": "in tuning", "fit_seconds": "seconds"}


def _runs_of(comparison: Comparison, competitor: str) -> list[Record]:
    return [run for table in comparison.tables for run in comparison.cells.get((table, competitor), [])]


def _has_time_limit(run: Record) -> bool:
    return any(key.rpartition("__")[2] == "max_seconds" and value != "None" for key, value in run.params.items())


def _are_alike(spent: pd.DataFrame, least_share: float) -> bool:
    """Say whether, on every table that has all the figures, the least is at least this share of the most."""
    spent = spent.dropna()
    return bool((spent.min(axis=1) >= least_share * spent.max(axis=1)).all())


def budget_warnings(comparison: Comparison, baseline: str) -> list[str]:
    """Warn of the searches that matched the baseline neither in evaluations nor, under a time limit, in seconds."""
    evaluations, tuning, seconds = (comparison.means(Scoring.of(name)) for name in _COLUMNS)
    evaluations = (evaluations + tuning.fillna(0)).dropna(axis=1, how="all")
    if baseline not in evaluations or comparison.scoring.name == "evaluations":
        return []

    def is_equal(name: str) -> bool:
        pair = [baseline, name]
        are_timed = all(_has_time_limit(run) for one in pair for run in _runs_of(comparison, one))
        if are_timed and _are_alike(seconds[pair], LEAST_SHARE_OF_SECONDS):
            return True
        return _are_alike(evaluations[pair], LEAST_SHARE_OF_EVALUATIONS)

    def used(name: str) -> str:
        return f"{name} used {evaluations[name].mean():,.0f} evaluations in {seconds[name].mean():,.3f} s"

    if not (unequal := [name for name in evaluations if not is_equal(name)]):
        return []
    return [
        f"The budgets are unequal: for a fit, {'; '.join(map(used, [baseline, *unequal]))}. "
        "Give the grid one max_evaluations or max_seconds, and no other limit that ends a search sooner."
    ]


def _stop_reasons(runs: list[Record]) -> str:
    """Add up the runs' own counts, which read as "patience in 7 of 10; generations in 3 of 10"."""
    counts: Counter[str] = Counter()
    for run in runs:
        for reason, count in re.findall(r"(.+?) in (\d+) of \d+(?:; |$)", run.tags.get("stop_reason", "")):
            counts[reason] += int(count)
    return "; ".join(f"{reason} in {count} of {counts.total()}" for reason, count in counts.most_common()) or "-"


def spending_table(comparison: Comparison, baseline: str) -> Table:
    spent = pd.DataFrame({name: comparison.means(Scoring.of(name)).mean() for name in _COLUMNS})
    searches = list(spent["evaluations"].dropna().index)
    header, rows, numbers = ["competitor", *_COLUMNS.values(), "stopped by"], [], []
    for competitor, figures in spent.iterrows():
        reasons = _stop_reasons(_runs_of(comparison, competitor))
        rows.append([competitor, *(METRICS[name].text(value) for name, value in figures.items()), reasons])
        numbers.append([competitor, *figures, reasons])
    note = "Means for one fit, over the tables. The seconds include tuning, whose evaluations have their own column."
    findings = budget_warnings(comparison, searches[0] if searches and baseline not in searches else baseline)
    numbers.insert(0, ["competitor", *_COLUMNS, "stop_reason"])
    return Table("What each competitor spent", header, rows, note=note, findings=findings, numbers=numbers)
