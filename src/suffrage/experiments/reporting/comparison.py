"""The runs of one protocol, compared on one metric."""

import math
import re
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from suffrage.experiments.methods.competitors import AIM, aiming_label
from suffrage.experiments.metrics import REFERENCE_SIZE
from suffrage.experiments.protocols import PROTOCOLS, Protocol, SeparateFile
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.statistics import FEWEST_FOLDS
from suffrage.experiments.sorting import natural
from suffrage.experiments.tracking.records import Record, choices, in_order, table_names, validation_notes
from suffrage.tables import Table, best_cells

DRAW = re.compile(r", ?seed=\d+")  # in the name of a generated problem, such as epistasis:3of50,seed=2


def shared_labels(records: Sequence[Record]) -> dict[str, str]:
    """By run: its competitor's label. One that aims at each table's own class is one competitor on all of them."""
    aims = {(r.dataset, r.positive) for r in records if AIM in r.competitor}
    one_each = len({table for table, _ in aims}) == len(aims) and len({positive for _, positive in aims}) > 1
    return {
        r.run_id: aiming_label(r.competitor.partition(AIM)[0], ["each table's"])
        if one_each and AIM in r.competitor
        else r.competitor
        for r in records
    }


def grid_order(records: Sequence[Record]) -> list[str]:
    """List the competitors as their grid last did."""
    labels = shared_labels(records)
    positions = {labels[record.run_id]: record.position for record in in_order(records)}
    return sorted(positions, key=lambda label: (positions[label], natural(label)))


def _draw(record: Record) -> str:
    return record.params["data_digest"]


def _pooled(records: Sequence[Record], tables: dict[str, str]) -> dict[str, str]:
    """Give one name to the tables that were drawn from one problem with different seeds. Names are by run."""
    problems = {record.run_id: DRAW.sub("", tables[record.run_id]) for record in records}
    draws: dict[str, set[str]] = {}
    for record in records:
        draws.setdefault(problems[record.run_id], set()).add(_draw(record))
    return {
        run: f"{problem} ({len(draws[problem])} draws)" if len(draws[problem]) > 1 else tables[run]
        for run, problem in problems.items()
    }


def on_shared_seeds(records: Sequence[Record], scoring: Scoring) -> tuple[list[Record], list[str]]:
    """Keep on each table the seeds and draws that all its competitors have, and say in sentences what is left out."""
    kept, notes = _on_shared_seeds(records, {record.run_id: record.dataset for record in records})
    if scoring.metric.of_class and not scoring.label:  # Each class that was scored then has a column of its own.
        kept, more = _on_shared_seeds(kept, table_names(kept))
        notes += more
    return kept, notes


def _on_shared_seeds(records: Sequence[Record], names: dict[str, str]) -> tuple[list[Record], list[str]]:
    labels = shared_labels(records)
    tables: dict[str, str] = {}
    for protocol in {record.protocol for record in records}:  # A protocol's own test rows do not make another draw.
        tables |= _pooled([record for record in records if record.protocol == protocol], names)
    columns: dict[tuple[str, str], dict[str, list[Record]]] = {}
    for run in reversed(in_order(records)):
        columns.setdefault((run.protocol, tables[run.run_id]), {}).setdefault(labels[run.run_id], []).append(run)
    dropped: set[Record] = set()
    for cells in columns.values():
        # A competitor that has no seed in common with those that ran after it is left out, or nothing would remain.
        shared: set[tuple[int, str]] = set()
        for runs in cells.values():
            own = {(run.seed, _draw(run)) for run in runs}
            shared = (shared & own or shared) if shared else own
        dropped |= {run for runs in cells.values() for run in runs if (run.seed, _draw(run)) not in shared}
    seeds: dict[tuple[str, str, str], set[int]] = {}
    for run in (run for run in records if run in dropped):
        seeds.setdefault((run.dataset, run.competitor, run.protocol), set()).add(run.seed)
    notes = [
        f"Left out, since not every competitor has them: {' | '.join(cell)} | "
        f"seed{'s' * (len(own) > 1)} {', '.join(map(str, sorted(own)))}."
        for cell, own in sorted(seeds.items())
    ]
    return [run for run in records if run not in dropped], notes


def _cells(records: Sequence[Record], scoring: Scoring) -> dict[tuple[str, str], list[Record]]:
    """Runs by table and competitor, one for each seed and draw. One class's recall never meets another's."""
    labels, tables = shared_labels(records), {record.run_id: record.dataset for record in records}
    if scoring.metric.of_class:
        scorable = {(r.dataset, r.positive) for r in records if not math.isnan(scoring.overall(r))}
        records = [record for record in records if (record.dataset, record.positive) in scorable] or records
        tables = tables if scoring.label else table_names(records)
    tables = _pooled(records, tables)
    by_seed = {(r.seed, _draw(r), tables[r.run_id], labels[r.run_id]): r for r in records}
    cells: dict[tuple[str, str], list[Record]] = {}
    for (_, _, table, label), record in sorted(by_seed.items()):
        cells.setdefault((table, label), []).append(record)
    return cells


class Comparison:
    """`order` lists the whole report's competitors, so that each keeps its place and colour under every protocol."""

    def __init__(self, records: Sequence[Record], scoring: Scoring, order: Sequence[str] = ()) -> None:
        self.scoring, self.shown, self.protocol = scoring, scoring.metric, records[0].protocol
        self.kind = PROTOCOLS.get(self.protocol, Protocol)
        self.order = list(dict.fromkeys([*order, *grid_order(records)]))
        cells = _cells(records, scoring)
        places = {table: min(run.table_position for run in runs) for (table, _), runs in cells.items()}
        self.tables = sorted(places, key=lambda table: (places[table], natural(table)))
        self.cells = {cell: cells[cell] for cell in product(self.tables, self.order) if cell in cells}
        self.competitors = sorted({competitor for _, competitor in self.cells}, key=self.order.index)

    def means(self, scoring: Scoring | None = None) -> pd.DataFrame:
        """Tables by competitors: the mean over seeds, or NaN."""

        def mean(table: str, competitor: str) -> float:
            values = [(scoring or self.scoring).overall(run) for run in self.cells.get((table, competitor), [])]
            return sum(values) / len(values) if values else np.nan

        return pd.DataFrame(
            [[mean(t, c) for c in self.competitors] for t in self.tables], self.tables, self.competitors
        )

    def _runs_on(self, table: str) -> list[Record]:
        return [run for name in self.competitors for run in self.cells.get((table, name), [])]

    def is_redrawn(self, table: str) -> bool:
        """Say whether it stands for several tables that were drawn from one problem."""
        return len(set(map(_draw, self._runs_on(table)))) > 1

    def has_independent_runs(self, table: str) -> bool:
        """Say whether the table's runs are compared as wholes, and not fold by fold.

        They are if the problem is drawn afresh, or if every seed has the same rows to learn from and to test.
        Random splits of one table share rows. Fixed folds that suffice for a t-test get that, since it allows for the
        sampling of the rows too.
        """
        # Stored runs on a separate test file do not say that their split is fixed.
        if self.kind is SeparateFile or self.is_redrawn(table):
            return True
        return all(run.result.fixed_folds and len(run.result.folds) < FEWEST_FOLDS for run in self._runs_on(table))

    def samples(self, table: str, competitor: str) -> dict[object, float]:
        """Give a figure for each independent run or else each fold. Seeds on one draw or fixed fold are averaged."""
        is_redrawn, is_independent = self.is_redrawn(table), self.has_independent_runs(table)
        values: dict[object, list[float]] = {}
        runs = self.cells.get((table, competitor), [])
        if any(math.isnan(self.scoring.overall(run)) for run in runs):  # There is no mean, so there is no test.
            return {}
        for run in runs:
            figures: dict[object, float]
            if is_independent:
                figures = {_draw(run) if is_redrawn else run.seed: self.scoring.overall(run)}
            else:
                seed = 0 if run.result.fixed_folds else run.seed
                figures = {(seed, fold): value for fold, value in enumerate(self.scoring.by_fold(run))}
            for sample, value in figures.items():
                if not math.isnan(value):
                    values.setdefault(sample, []).append(value)
        return {sample: sum(seeds) / len(seeds) for sample, seeds in values.items()}

    def baselines(self, baseline: str) -> dict[str, str]:
        """By table: the baseline or, where it did not run, the same competitor aiming at that table's class."""
        kin = [cell for cell in self.cells if cell[1].partition(AIM)[0] == baseline.partition(AIM)[0]]
        return dict(sorted(kin, key=lambda cell: cell[1] == baseline))

    def summary(self) -> Table:
        rows, numbers, text = [], [], self.shown.text
        for competitor, by_table in self.means().items():
            spreads = [
                pd.Series([*self.samples(table, competitor).values()], dtype=float).std() for table in self.tables
            ]
            cells = [
                text(mean) + f" ± {text(sd)}" * (not np.isnan(sd)) for mean, sd in zip(by_table, spreads, strict=True)
            ]
            rows.append([competitor, *cells, text(mean := by_table.mean(skipna=False))])
            numbers.append([competitor, *(self.shown.scale * value for value in (*by_table, mean, *spreads))])
        runs = [run for own in self.cells.values() for run in own]
        validations = validation_notes(runs, _pooled(runs, {run.run_id: run.dataset for run in runs}))
        what = "In the search's last generation" if self.shown.of_search else "Of all of a run's test rows together"
        if self.scoring.name in ("n_rules", "n_conditions", "fit_seconds", "evaluations", "tuning_evaluations"):
            what = "Of each fold's model"
        elif self.scoring.name == "hypervolume":
            what = f"Of each fold's front, from the reference point of {REFERENCE_SIZE} conditions and no accuracy"
        over = {
            "the independent runs" if self.has_independent_runs(table) else "all their folds" for table in self.tables
        }
        spread = f"the deviation over {' or '.join(sorted(over))}"
        note = " ".join([f"{what}: the mean over the seeds ± {spread}.", *validations])
        header = ["competitor", *self.tables, "mean"]
        if len(self.tables) == 1:  # its mean would only repeat it
            rows = [row[:-1] for row in rows]
        numbers.insert(0, [*header, *(f"{table} sd" for table in self.tables)])
        by_table = list(zip(*rows, strict=True))[1:]
        best = {(row, column + 1) for column, row in best_cells(by_table, 0, self.shown.sign)}
        header = header[: len(rows[0])]
        return Table(self.scoring.title, header, rows, note=note, numbers=numbers, best=best, tables_across=True)

    def tuning(self) -> Table | None:
        rows = [
            [competitor, table, choices([fold.tuned for run in runs for fold in run.result.folds])]
            for (table, competitor), runs in self.cells.items()
            if runs[0].result.folds[0].tuned
        ]
        return Table("What tuning chose", ["competitor", "table", "folds"], rows, n_labels=3) if rows else None
