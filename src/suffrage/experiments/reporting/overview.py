"""Short tables of many runs, for the terminal."""

from collections.abc import Sequence

from suffrage.data.columns import find_columns
from suffrage.data.dataset import Dataset
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.protocols import title_of
from suffrage.experiments.tracking.records import Record, table_names, validation_notes
from suffrage.review.report.opening import BARELY, NEAR_CHANCE
from suffrage.tables import Table, percent


def _is_near_chance(metrics: dict[str, float]) -> bool:
    return "false_alarm_rate" in metrics and metrics.get("recall", 2) - metrics["false_alarm_rate"] < NEAR_CHANCE


def dataset_table(datasets: Sequence[Dataset]) -> Table:
    rows = []
    for data in datasets:
        nominal = sum(column.nominal for column in find_columns(data.X))
        counts = (len(data.y), data.X.shape[1] - nominal, nominal, len(data.classes))
        rows.append([data.name, *map(str, counts), percent(data.y.value_counts(normalize=True).max())])
    return Table("Data sets", ["table", "rows", "numeric", "nominal", "classes", "majority %"], rows)


def run_tables(records: Sequence[Record]) -> list[Table]:
    """A table a protocol, with a row for each data set and competitor: the mean over its seeds."""
    finished = [record for record in records if record.finished]
    names = [name for name, metric in METRICS.items() if metric.heading and any(name in r.metrics for r in finished)]
    names_of_tables = table_names(finished)
    cells: dict[str, dict[tuple[str, str], list[Record]]] = {}
    for record in finished:
        labels = names_of_tables[record.run_id], record.competitor
        cells.setdefault(record.protocol, {}).setdefault(labels, []).append(record)
    header, tables = ["table", "method", *(METRICS[name].heading for name in names)], []
    for protocol, own in cells.items():
        rows = [[*labels, *(_mean_text(runs, name) for name in names)] for labels, runs in own.items()]
        notes = validation_notes([run for runs in own.values() for run in runs])
        for (table, method), runs in own.items():
            if all(_is_near_chance(run.metrics) for run in runs):
                notes.append(f"On {table}, {method} {BARELY}.")
        tables.append(Table(f"Protocol: {title_of(protocol)}", header, rows, n_labels=2, note="\n".join(notes)))
    return tables


def _mean_text(records: list[Record], name: str) -> str:
    values = [record.metrics[name] for record in records if name in record.metrics]
    return METRICS[name].text(sum(values) / len(values)) if values else "-"
