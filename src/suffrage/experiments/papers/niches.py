"""The thesis's claim, tested: universal suffrage keeps niches where roulette collapses."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from suffrage.data.dataset import Dataset
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.protocols import find_protocol
from suffrage.experiments.reporting.panels import style_of
from suffrage.experiments.reporting.plots import across_seeds
from suffrage.experiments.tracking.records import Record
from suffrage.plotting import new_figure, write_paper_forms
from suffrage.tables import Table

BUDGET, N_SEEDS, N_FOLDS = 5000, 3, 3
# An elite for each class, and mating within a class, are niching too. Only the budget stops a search.
_PLAIN = {"class_elites": False, "class_mating": False, "max_evaluations": BUDGET, "generations": 1000}
_SELECTIONS: dict[str, dict[str, Any]] = {
    "suffrage": {"select": "suffrage"},
    "roulette": {"select": "roulette"},
    "tournament": {"select": "tournament"},
    "sharing": {"niching": "sharing"},
}
COMPETITORS = [Competitor("suffrage-ga", _PLAIN | params, name=name) for name, params in _SELECTIONS.items()]
FIGURES = ("classes_represented", "share_covered", "cover_diversity", "accuracy", "evaluations")
NOTE = (
    f"Each search has a budget of {BUDGET:,} evaluations, no elite for each class and no mating within a class.\n"
    f"Figures are means over {N_SEEDS} seeds of {N_FOLDS} plain folds. Accuracy is held out, and the others are of the "
    "last generation."
)
Cells = dict[tuple[str, str], list[Record]]


def niche_runs(datasets: Sequence[Dataset], seed: int) -> list[Run]:
    protocol = find_protocol("cv", folds=N_FOLDS)
    return [Run(data, c, protocol, seed + n) for data in datasets[::-1] for c in COMPETITORS for n in range(N_SEEDS)]


def niche_cells(records: Sequence[Record], tables: Sequence[str]) -> Cells:
    cells = {
        (table, name): [r for r in records if r.finished and (r.dataset, r.competitor) == (table, name)]
        for table in tables
        for name in _SELECTIONS
    }
    return {cell: runs for cell, runs in cells.items() if runs}


def niche_table(cells: Cells) -> Table:
    rows = [
        [*cell, *(METRICS[name].text(float(np.mean([run.metrics[name] for run in runs]))) for name in FIGURES)]
        for cell, runs in cells.items()
    ]
    header = ["table", "selection", *(METRICS[name].title.lower() for name in FIGURES)]
    return Table("Niches that each selection keeps", header, rows, n_labels=2, note=NOTE)


def plot_niches(cells: Cells, tables: Sequence[str], path: Path) -> None:
    data: list[Sequence[Any]] = [["figure", "table", "selection", "evaluations", "mean", "lowest seed", "highest seed"]]
    with new_figure(path, (max(7, 2.8 * len(tables)), 7.5)) as figure:
        figure.suptitle("Niches at one budget; a band spans the seeds")
        panels = figure.subplots(3, len(tables), sharex=True, squeeze=False)
        for row, name in zip(panels, FIGURES[:3], strict=True):

            def curve(run: Record, name: str = name) -> dict[int, float]:
                return {at: METRICS[name].scale * value for at, value in enumerate(run.result.curves[name])}

            for (table, selection), runs in cells.items():
                axes, line = row[tables.index(table)], across_seeds(runs, curve, "evaluations")
                style = style_of(sorted(_SELECTIONS).index(selection))  # as in a report on these runs
                axes.plot(line["x"], line["mean"], markevery=[-1], label=selection, **style)
                axes.fill_between(line["x"], line["low"], line["high"], color=style["color"], alpha=0.15, lw=0)
                data += [(name, table, selection, *point) for point in line.itertuples(index=False)]
            row[0].set_ylabel(METRICS[name].title.lower())
        for top, bottom, table in zip(panels[0], panels[-1], tables, strict=True):
            top.set_title(table)
            bottom.set_xlabel("evaluations")
        for axes in panels.flat:
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
            axes.grid(alpha=0.3)
        figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
        write_paper_forms(figure, data, path)
