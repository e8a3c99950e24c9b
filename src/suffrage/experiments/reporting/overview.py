"""Short tables of many runs, for the terminal."""

from collections.abc import Sequence

from suffrage.data.columns import find_columns
from suffrage.data.dataset import Dataset
from suffrage.experiments.protocols import TITLES
from suffrage.experiments.reporting.summaries import BARELY, barely_beats_alarm
from suffrage.experiments.reporting.tables import Table, percent
from suffrage.experiments.tracking.records import Record, table_names, validation_notes

_FIGURES = {
    "recall": ("recall %", percent),
    "recall_low": ("95% from", percent),
    "recall_high": ("to", percent),
    "false_alarm_rate": ("false alarms %", percent),
    "accuracy": ("accuracy %", percent),
    "balanced_accuracy": ("balanced %", percent),
    "majority_accuracy": ("majority %", percent),
    "n_rules": ("rules", "{:.1f}".format),
    "n_conditions": ("conditions", "{:.1f}".format),
    "fit_seconds": ("fit s", "{:.2f}".format),
}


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
    names = [name for name in _FIGURES if any(name in record.metrics for record in finished)]
    names_of_tables = table_names(finished)
    cells: dict[str, dict[tuple[str, str], list[Record]]] = {}
    for record in finished:
        cells.setdefault(record.protocol, {}).setdefault(
            (names_of_tables[record.run_id], record.competitor), []
        ).append(record)
    header = ["table", "method", *(_FIGURES[name][0] for name in names)]
    return [
        Table(
            f"Protocol: {TITLES.get(protocol, protocol)}",
            header,
            [[*labels, *(_mean_text(runs, name) for name in names)] for labels, runs in rows.items()],
            n_labels=2,
            note="\n".join(
                validation_notes([run for runs in rows.values() for run in runs])
                + [
                    f"On {table}, {method} {BARELY}."
                    for (table, method), runs in rows.items()
                    if all(barely_beats_alarm(run.metrics) for run in runs)
                ]
            ),
        )
        for protocol, rows in cells.items()
    ]


def _mean_text(records: list[Record], name: str) -> str:
    values = [record.metrics[name] for record in records if name in record.metrics]
    return str(_FIGURES[name][1](sum(values) / len(values))) if values else "-"
