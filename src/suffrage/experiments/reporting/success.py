"""How often each competitor reaches a target accuracy, and how many evaluations that takes."""

from statistics import median

from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.tracking.records import Record
from suffrage.tables import Table, percent

ROUNDING = 1e-12  # a share that equals the target has reached it, however it was summed


def evaluations_to_reach(run: Record, target: float) -> float | None:
    """Count the evaluations up to the first measured generation that has the target, or else those of the search."""
    if not (spent := run.result.curves.get("evaluations")):
        return None
    reached = [int(generation) for generation, share in run.result.staged if share >= target - ROUNDING]
    return spent[min([*reached, len(spent) - 1])]


def success_table(comparison: Comparison, target: float) -> Table:
    header, rows = ["table", "competitor", "successes", "success %", "evaluations"], []
    numbers: list[list[object]] = [[*header[:2], "runs", *header[2:]]]
    for cell, runs in comparison.cells.items():
        successes = [run for run in runs if run.metrics["accuracy"] >= target - ROUNDING]
        spent = [count for run in successes if (count := evaluations_to_reach(run, target)) is not None]
        share, needed = len(successes) / len(runs), f"{median(spent):.0f}" if spent else "-"
        rows.append([*cell, f"{len(successes)} of {len(runs)}", percent(share), needed])
        numbers.append([*cell, len(runs), len(successes), 100 * share, needed])
    note = (
        "A run succeeds if its final model has the target. Evaluations are the median over the successes, up to the "
        "first measured generation that had it (0, 1, 2, 3, 5, 7, 10, 20... and the last), so they are an upper bound."
    )
    return Table(
        f"Runs that reach an accuracy of {100 * target:g}%", header, rows, n_labels=2, note=note, numbers=numbers
    )
