"""Mendoza's experiment, on simulated impacts, since his recordings were never published."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from suffrage.data.dataset import Dataset
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.runner import run_all
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.protocols import find_protocol
from suffrage.experiments.tracking.records import DESCRIPTION, Record
from suffrage.experiments.tracking.store import Store
from suffrage.plotting import new_figure, plain_log_ticks, write_paper_forms
from suffrage.signal.simulation import PAPER_COUNTS, simulate_impacts
from suffrage.tables import Table, percent

POSITIVE = ("steel",)
PAPER_ERRORS = {"steel": 0, "magnetite": 5, "pebble": 0, "other": 2}
HYBRID = Competitor(
    "threshold-tree",
    {"fitness": "branch-purity", "recall_on": "training", "min_recall": 1.0},
    name="threshold-tree, as in the paper",
)
RIVALS = (
    *(
        Competitor(method, {"recall_on": "training", "min_recall": 1.0}, name=method)
        for method in ("threshold-tree", "evolved-tree")
    ),
    *map(Competitor, ("soft-tree", "fuzzy-id3")),
)


def reproduce_impacts(
    out: Path, *, seed: int = 0, store: str | None = None, jobs: int | None = None
) -> tuple[list[Record], list[Table]]:
    """Run the experiment, write its tables and pictures to `out`, and keep them in MLflow too."""
    data = simulate_impacts(seed)
    shuffled = replace(
        data, name="simulated-shuffled", y=pd.Series(np.random.default_rng(seed).permutation(list(data.y)))
    )
    cases = [(data, HYBRID), (shuffled, HYBRID), *((data, rival) for rival in RIVALS)]
    runs = [Run(d, competitor, find_protocol(p), seed, POSITIVE) for d, competitor in cases for p in ("train", "cv")]
    records = run_all("simulated-impacts", runs, store=store, jobs=jobs)
    if not all(record.finished for record in records):
        return records, []
    written = {"errors": _error_table(records[:4], runs[:4]), "methods": _method_table(records)}
    files = [name for stem, table in written.items() for name in table.write(out, stem)]
    tree = runs[0].estimator().fit(data.X, data.y)
    tree.model_.draw(out / "tree.png", "threshold-tree on 70 simulated impacts")
    _plot_features(data, np.isin(tree.predict(data.X), POSITIVE), out / "features.png")
    from suffrage.experiments.tracking.experiment import Experiment

    experiment = Experiment(Store.find(store), "simulated-impacts")
    experiment.set_tag(DESCRIPTION, "These impacts are simulated, and are not the paper's recordings.")
    experiment.attach("tables and plots", out, [*files, "tree.png", "features.png"])
    return records, list(written.values())


def _errors(record: Record, run: Run, material: str) -> int:
    """As the paper counts them: steel that is missed, and anything else that is taken for steel."""
    rows = record.predictions()
    alarms = rows["prediction"].isin(POSITIVE)[run.data.y.to_numpy()[rows["row"]] == material]
    return int((alarms != (material in POSITIVE)).sum())


def _error_table(records: list[Record], runs: list[Run]) -> Table:
    counts = {
        material: [n, PAPER_ERRORS[material], *(_errors(*done, material) for done in zip(records, runs, strict=True))]
        for material, n in PAPER_COUNTS.items()
    }
    counts["all"] = np.sum(list(counts.values()), axis=0).tolist()
    ours = [f"{labels}, {rows}" for labels in ("simulated", "shuffled") for rows in ("training", "held out")]
    fitness = [record.result.curves["best_fitness"][-1] for record in records[::2]]
    note = (
        "The paper's counts are for its own recordings, on its training data, at fitness 0.86.\n"
        f"Ours are for simulated ones, at fitness {fitness[0]:.2f}; with their labels shuffled it is {fitness[1]:.2f}."
    )
    rows = [[material, *map(str, row)] for material, row in counts.items()]
    return Table("Errors by material, on simulated impacts", ["material", "impacts", "paper", *ours], rows, note=note)


def _method_table(records: list[Record]) -> Table:
    figures = ("recall", "recall_low", "recall_high", "false_alarm_rate")
    rows = [
        [r.dataset, r.competitor, *(percent(r.metrics[name]) for name in figures), f"{r.metrics['n_rules']:.1f}"]
        for r in records
        if r.protocol == "cv"
    ]
    header = ["data", "method", "recall %", "95% from", "to", "false alarms %", "leaves"]
    return Table("Catching steel among simulated impacts, cross-validated", header, rows, n_labels=2)


def _plot_features(data: Dataset, alarm: np.ndarray, path: Path) -> None:
    with new_figure(path, (12, 4.3)) as figure:
        figure.suptitle("Mendoza's three features, for 70 simulated impacts")
        for axes, (across, up) in zip(figure.subplots(1, 3), combinations(data.X.columns, 2), strict=True):
            for position, material in enumerate(data.classes):
                own = data.X[data.y == material]
                axes.plot(own[across], own[up], "o", color=f"C{position}", label=material)
            axes.plot(data.X[across][alarm], data.X[up][alarm], "ko", mfc="none", ms=11, label="raises the alarm")
            axes.set(xlabel=across, ylabel=up, xscale="log", yscale="log")
            plain_log_ticks(axes.xaxis)
            plain_log_ticks(axes.yaxis)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
        rows = data.X.assign(material=data.y, alarm=alarm)
        write_paper_forms(figure, [list(rows.columns), *rows.itertuples(index=False)], path)
