"""Santos's experiment: GA rules against fuzzy trees, on four tables under three protocols."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from suffrage.data.readers.formats import THESIS_TABLES
from suffrage.data.table import read_table
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.runner import run_all
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.papers import niches
from suffrage.experiments.protocols import find_protocol, title_of
from suffrage.experiments.reporting.claims import AS_WRITTEN, OUR_READING
from suffrage.experiments.reporting.niches import niche_table
from suffrage.experiments.reporting.overview import dataset_table
from suffrage.experiments.reporting.report import write_report
from suffrage.experiments.tracking.records import DESCRIPTION, NICHES, Record
from suffrage.experiments.tracking.store import Store
from suffrage.plotting import new_figure, write_paper_forms
from suffrage.tables import Table, best_cells, percent

PROTOCOLS = ("train", "cv", "split")
THESIS_METHODS = ("suffrage-ga", "rule-list", "fuzzy-rules", "evolved-tree", "soft-tree", "fuzzy-id3", "cart", "forest")
_UNREPAIRED = {"select": {"call": "suffrage", "min_lift": 0}, "class_elites": False, "class_mating": False}
THESIS_GAS = (
    Competitor("suffrage-ga", _UNREPAIRED | {"init": "fair-coin", "mate": "uniform-one-child"}, name=AS_WRITTEN),
    Competitor("suffrage-ga", _UNREPAIRED, name=OUR_READING),
)
CAVEATS = (
    "These are suffrage's figures, and not the thesis's own.\n"
    "The folds are plain, as in the papers (--group none), so a repeated row may be on both sides.\n"
    f"{AS_WRITTEN} seeds rules by a fair coin, and keeps one child of each crossover. "
    f"{OUR_READING} seeds with mostly ones, and keeps both.\n"
    "suffrage-ga adds an elite for each class, mating within a class, and a bar that a rule must pass to get votes.\n"
    "The fuzzy trees are soft-tree and fuzzy-id3, which stand in for the thesis's. "
    "soft-tree is the classic tree made fuzzy, as in its chapter 5."
)


def reproduce_thesis(
    out: Path,
    *,
    seed: int = 0,
    store: str | None = None,
    jobs: int | None = None,
    tables: Sequence[str] = THESIS_TABLES,
) -> tuple[list[Record], list[Table]]:
    """Run both experiments, write their tables, plots and report to `out`, and keep them in MLflow too."""
    datasets = [read_table(name, group="none") for name in tables]
    ours, *others = map(Competitor, THESIS_METHODS)
    competitors = [ours, *THESIS_GAS, *others]
    # The largest table goes first, so that no core is left alone with a long run at the end.
    runs = [Run(data, c, find_protocol(p), seed) for data in datasets[::-1] for p in PROTOCOLS for c in competitors]
    records = run_all("thesis", runs, store=store, jobs=jobs)
    niche_records = run_all("thesis-niches", niches.niche_runs(datasets, seed), store=store, jobs=jobs)
    found = {(r.dataset, r.protocol, r.competitor): r for r in records if r.finished}

    def row(table: str, protocol: str, metric: str) -> list[float | None]:
        cells = (found.get((table, protocol, competitor.label)) for competitor in competitors)
        return [record.metrics.get(metric) if record else None for record in cells]

    labels = [competitor.label for competitor in competitors]
    accuracy = [[title_of(p), t, *map(percent, row(t, p, "accuracy"))] for p in PROTOCOLS for t in tables]
    size = [[t, *("-" if n is None else f"{n:.1f}" for n in row(t, "cv", "n_conditions"))] for t in tables]
    note = f"Computed with seed {seed}. {CAVEATS}"
    written = {
        "datasets": dataset_table(datasets),
        "accuracy": Table(
            "Accuracy %", ["protocol", "table", *labels], accuracy, 2, note, best=best_cells(accuracy, 2)
        ),
        "size": Table(
            "Conditions in a model, mean over the folds", ["table", *labels], size, best=best_cells(size, 1, -1)
        ),
    }
    files = [name for stem, table in written.items() for name in table.write(out, stem)]
    versions = (AS_WRITTEN, OUR_READING, ours.label)
    curves = {name: [found[key] for t in tables if (key := (t, "cv", name)) in found] for name in versions}
    _plot_generations(curves, out / "generations.png")
    files += [f"generations.{form}" for form in ("png", "pdf", "svg", "csv")]
    from suffrage.experiments.tracking.experiment import Experiment

    experiment = Experiment(Store.find(store), "thesis")
    Experiment(Store.find(store), "thesis-niches").set_tag(DESCRIPTION, niches.NOTE)
    experiment.set_tag(DESCRIPTION, CAVEATS)
    experiment.set_tag(NICHES, "thesis-niches")
    if found:
        write_report("thesis", out, store=store)
    experiment.attach("tables and plot", out, files)
    finished = [record for record in niche_records if record.finished]
    kept = [niche_table(finished, niches.NOTE)] if finished else []
    return [*records, *niche_records], [*written.values(), *kept]


def _plot_generations(records: dict[str, list[Record]], path: Path) -> None:
    """Draw the thesis's Figure 6.1, for each version of the GA."""
    data: list[Sequence[Any]] = [["competitor", "table", "rows", "generation", "accuracy %"]]
    with new_figure(path, (10, 4.8)) as figure:
        figure.suptitle("Accuracy against generations, by 10-fold cross-validation")
        panels = figure.subplots(1, len(records), sharey=True)
        for axes, (name, own) in zip(panels, records.items(), strict=True):
            for record in own:
                generations, shares = np.transpose(record.result.staged)
                (line,) = axes.plot(generations, 100 * shares, "o-", markersize=3, label=record.dataset)
                training = 100 * np.array(record.result.curves["train_accuracy"])
                axes.plot(training, "--", color=line.get_color(), linewidth=1)
                held_out = zip(generations, 100 * shares, strict=True)
                data += [(name, record.dataset, "held out", int(at), value) for at, value in held_out]
                data += [(name, record.dataset, "training", *point) for point in enumerate(training)]
            axes.set(title=name, xlabel="generation")
            axes.grid(alpha=0.3)
        panels[0].set_ylabel("accuracy %")
        axes.plot([], [], "o-", color="grey", markersize=3, label="held out")
        axes.plot([], [], "--", color="grey", linewidth=1, label="training folds")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
        write_paper_forms(figure, data, path)
