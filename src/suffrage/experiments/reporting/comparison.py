"""The runs of one protocol, compared on one metric."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from suffrage.experiments.methods import AIM, aiming_label
from suffrage.experiments.metrics import METRICS, Metric
from suffrage.experiments.protocols import PROTOCOLS, Protocol
from suffrage.experiments.reporting.statistics import (
    ALPHA,
    FEWEST_COMPETITORS,
    FEWEST_FOLDS,
    FEWEST_TABLES,
    Ranking,
    corrected_t_test,
    holm,
    rank_competitors,
)
from suffrage.experiments.reporting.tables import Table
from suffrage.experiments.tracking.records import Record, table_names, validation_notes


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


def _cells(records: Sequence[Record], metric: str) -> dict[tuple[str, str], list[Record]]:
    """Runs by table and competitor, one for each seed. One class's recall never meets another's."""
    labels, tables = shared_labels(records), {record.run_id: record.dataset for record in records}
    if METRICS[metric].of_class:
        records = [record for record in records if record.positive] or records
        tables = table_names(records)
    by_seed = {(tables[r.run_id], labels[r.run_id], r.seed): r for r in records}
    cells: dict[tuple[str, str], list[Record]] = {}
    for table, label, seed in sorted(by_seed):
        cells.setdefault((table, label), []).append(by_seed[table, label, seed])
    return cells


class Comparison:
    def __init__(self, records: Sequence[Record], metric: str) -> None:
        self.metric, self.shown, self.protocol = metric, METRICS[metric], records[0].protocol
        self.kind = PROTOCOLS.get(self.protocol, Protocol)
        self.cells = _cells(records, metric)
        self.tables = sorted({table for table, _ in self.cells})
        self.competitors = sorted({competitor for _, competitor in self.cells})

    def means(self, metric: str) -> pd.DataFrame:
        """Tables by competitors: the mean over seeds, or NaN."""

        def mean(table: str, competitor: str) -> float:
            values = [run.figure(metric) for run in self.cells.get((table, competitor), [])]
            return sum(values) / len(values) if values else np.nan

        return pd.DataFrame(
            [[mean(t, c) for c in self.competitors] for t in self.tables], self.tables, self.competitors
        )

    def _folds(self, table: str, competitor: str) -> dict[tuple[int, int], float]:
        """By seed and fold. A log has the same folds under every seed, so its seeds are averaged."""
        values: dict[tuple[int, int], list[float]] = {}
        for run in self.cells.get((table, competitor), []):
            for fold, result in enumerate(run.result.by_fold() if self.shown.by_fold else []):
                if (value := self.shown.compute(result)) is not None:
                    values.setdefault((0 if run.result.fixed_folds else run.seed, fold), []).append(value)
        return {fold: sum(seeds) / len(seeds) for fold, seeds in values.items()}

    def summary(self) -> Table:
        means, rows = self.means(self.metric), []
        for competitor, by_table in means.items():
            cells = []
            for table, mean in by_table.items():
                values = list(self._folds(table, competitor).values())
                spread = f" ± {self.shown.text(float(np.std(values, ddof=1)))}" if len(values) > 1 else ""
                cells.append(self.shown.text(mean) + spread)
            rows.append([competitor, *cells, self.shown.text(by_table.mean(skipna=False))])
        validations = validation_notes([run for runs in self.cells.values() for run in runs])
        note = " ".join(["Mean over the seeds ± standard deviation over all their folds.", *validations])
        return Table(self.shown.title, ["competitor", *self.tables, "mean"], rows, note=note)

    def _against(self, baseline: str, table: str) -> dict[str, tuple[float, float]]:
        """Each competitor's mean difference from the baseline on the folds that both ran, and Holm's p."""
        theirs, found = self._folds(table, baseline), {}
        for competitor in self.competitors:
            own = self._folds(table, competitor) if competitor != baseline else {}
            differences = np.array([value - theirs[fold] for fold, value in own.items() if fold in theirs])
            if len(differences) >= FEWEST_FOLDS:
                folds = [fold for run in self.cells[table, competitor] for fold in run.result.folds]
                ratio = sum(np.sum(fold.confusion) for fold in folds) / sum(fold.n_train for fold in folds)
                found[competitor] = differences.mean(), corrected_t_test(differences, ratio)
        adjusted = holm([p for _, p in found.values()])
        return {name: (difference, p) for (name, (difference, _)), p in zip(found.items(), adjusted, strict=True)}

    def _baselines(self, baseline: str) -> dict[str, str]:
        """By table: the baseline or, where it did not run, the same competitor aiming at that table's class."""
        kin = [cell for cell in self.cells if cell[1].partition(AIM)[0] == baseline.partition(AIM)[0]]
        return dict(sorted(kin, key=lambda cell: cell[1] == baseline))

    def wins(self, baseline: str) -> Table | str:
        """Wins, ties and losses against the baseline, or why there is no test."""
        if self.kind.untestable:
            return self.kind.untestable
        if not self._baselines(baseline) or len(self.competitors) < 2:
            return f"A t-test needs runs of the baseline, {baseline}, and of another competitor."
        baselines = self._baselines(baseline)
        tests = [self._against(baselines.get(table, baseline), table) for table in self.tables]
        if not any(tests):
            return f"Too few folds for a t-test, which needs {FEWEST_FOLDS} in common with the baseline; add seeds."
        rows = []
        for competitor in (name for name in self.competitors if name not in baselines.values()):
            cells, verdicts = [], []
            for table, test in zip(self.tables, tests, strict=True):
                if competitor not in test:
                    cells.append("too few folds" if (table, competitor) in self.cells else "-")
                    continue
                difference, p = test[competitor]
                verdicts.append("tie" if p >= ALPHA else "win" if self.shown.sign * difference > 0 else "loss")
                cells.append(f"{verdicts[-1]} ({self.shown.scale * difference:+.{self.shown.digits}f}, p={p:.2g})")
            rows.append([competitor, *(str(verdicts.count(word)) for word in ("win", "tie", "loss")), *cells])
        note = f"Corrected resampled t-test at {ALPHA}, with Holm's correction over the competitors on each table."
        return Table(
            f"{self.shown.title} against {baseline}",
            ["competitor", "wins", "ties", "losses", *self.tables],
            rows,
            note=note,
        )

    def ranking(self) -> Ranking | str:
        """Friedman's test on one value a table, or why there is none."""
        if not self.kind.held_out:
            return self.kind.untestable
        scores = self.means(self.metric).dropna(axis=1, how="all").dropna()
        if len(scores) < FEWEST_TABLES or scores.shape[1] < FEWEST_COMPETITORS:
            return (
                f"Too few tables or competitors for Friedman's test, which needs {FEWEST_COMPETITORS} competitors "
                f"that all ran on {FEWEST_TABLES} tables; here there are {scores.shape[1]} on {len(scores)}."
            )
        return rank_competitors(self.shown.sign * scores)


def ranking_table(ranking: Ranking, metric: Metric) -> Table:
    note = (
        f"Friedman's test over {ranking.n_tables} tables: chi-squared {ranking.statistic:.2f}, p={ranking.p:.2g}. "
        f"Nemenyi's critical difference at {ALPHA} is {ranking.critical_difference:.2f}."
    )
    if ranking.p >= ALPHA:
        note += " The ranks do not differ significantly."
    return Table(
        f"Mean ranks by {metric.title.lower()}",
        ["competitor", "rank"],
        [[n, f"{r:.2f}"] for n, r in ranking.ranks.items()],
        note=note,
    )
