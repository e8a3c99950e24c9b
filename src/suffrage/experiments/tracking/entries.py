"""A run in MLflow's terms: its metrics, its files and its Dataset."""

import json

import numpy as np
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric

from suffrage.data.weighing import as_whole_rows
from suffrage.experiments.evaluation.fold_results import FoldResult
from suffrage.experiments.evaluation.pictures import confusion_picture
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.predictions import PREDICTIONS
from suffrage.experiments.tracking.records import RESULT
from suffrage.files import csv_text
from suffrage.model.wrapping import wrapped

LONGEST_SCHEMA = 60_000  # MLflow's limit is a little above this


def points(result: Result, now: int) -> list[Metric]:
    """The runs table shows only a series' last point, so the names of those by fold say so."""
    series = {name: [(0, value)] for name, value in result.metrics().items()}
    for step, figures in enumerate(result.fold_metrics() if len(result.folds) > 1 else []):
        for name, value in figures.items():
            series.setdefault(f"last_fold/{name}", []).append((step, value))
    series |= {f"generation/{name}": list(result.curve(name).items()) for name in result.curves if name != "gen"}
    series["generation/held_out_accuracy"] = [(int(generation), value) for generation, value in result.staged]
    series["front/accuracy"] = list(enumerate(result.front))
    return [Metric(name, value, now, step) for name, pairs in series.items() for step, value in pairs]


def fold_points(folds: list[FoldResult], n_finished: int, now: int) -> list[Metric]:
    """Show how far a run has come while it works."""
    accuracies = {fold.number: np.trace(fold.fold.confusion) / np.sum(fold.fold.confusion) for fold in folds}
    points = [Metric("progress/fold_accuracy", float(value), now, number) for number, value in accuracies.items()]
    return [*points, Metric("progress/finished_folds", n_finished, now, n_finished)]


def files(result: Result, of_all_rows: bool) -> dict[str, bytes]:
    rows = ([label, *counts] for label, counts in zip(result.classes, result.confusion, strict=True))
    confusion = [["true \\ predicted", *result.classes], *rows]
    texts = {RESULT: result.to_json(), "confusion.csv": csv_text(confusion)}
    if result.model_text:
        origin = (
            "" if of_all_rows or len(result.folds) == 1 else f"# The model of the first of {len(result.folds)} folds.\n"
        )
        texts["model.txt"] = f"{origin}{wrapped(result.model_text)}\n"
    assert result.predictions is not None
    binary = {
        PREDICTIONS: result.predictions.to_parquet(index=False),
        **confusion_picture(result.classes, as_whole_rows(result.confusion)),
    }
    return {name: text.encode() for name, text in texts.items()} | binary | result.files


def dataset_input(run: Run) -> DatasetInput:
    data, kinds = run.rows, {"f": "double", "i": "long", "u": "long", "b": "boolean", "M": "datetime"}
    columns = [
        {"type": kinds.get(t.kind, "string"), "name": str(n), "required": False} for n, t in data.X.dtypes.items()
    ]
    schema = json.dumps({"mlflow_colspec": columns})
    source = ("local", json.dumps({"uri": run.data.source})) if run.data.source else ("code", '{"tags": {}}')
    profile = json.dumps({"num_rows": len(data.X), "num_elements": data.X.size})
    dataset = Dataset(data.name[:500], data.digest, *source, schema if len(schema) < LONGEST_SCHEMA else None, profile)
    return DatasetInput(
        dataset, [InputTag("mlflow.data.context", "evaluation" if run.protocol.held_out else "training")]
    )
