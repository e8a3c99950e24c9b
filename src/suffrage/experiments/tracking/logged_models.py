"""The entries of MLflow's Models tab. Each is a copy of the folder that its run keeps."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mlflow.entities import LoggedModelOutput, Metric

from suffrage.experiments.pyfunc import FOLDER
from suffrage.experiments.tracking.client import as_folder, every_page
from suffrage.experiments.tracking.records import LOGGED_MODEL, Record
from suffrage.model.storage import model_from_json
from suffrage.public_model import Model

_SIZES = ("n_rules", "n_conditions")


def logged_models(client: Any, experiment_id: str, run_id: str | None = None) -> Iterator[Any]:
    return every_page(client.search_logged_models, [experiment_id], f"source_run_id = '{run_id}'" if run_id else None)


def _figures(record: Record, files: Mapping[str, bytes]) -> dict[str, float]:
    """The run's sizes are means over its folds. MLflow copies a model's metrics to its run, so these get new keys."""
    figures = {name: value for name, value in record.metrics.items() if name not in _SIZES and "/" not in name}
    if content := files.get(name := f"{FOLDER}/model.json"):
        model = model_from_json(content, name, Model)
        figures |= {"model/n_rules": model.n_rules_, "model/n_conditions": model.n_conditions_}
    return figures


def log_model(client: Any, experiment_id: str, record: Record, files: Mapping[str, bytes], ended: int) -> None:
    """Log the model among a run's files, if there is one. `ended` is the time of the run's metrics."""
    if not (files := {name: content for name, content in files.items() if name.startswith(f"{FOLDER}/")}):
        return
    name = re.sub(r"[^\w-]+", "-", f"{record.dataset}-{record.params['method']}")[:200]
    model_id = client.create_logged_model(experiment_id, name, record.run_id, params=dict(record.params)).model_id
    with as_folder(files) as folder:
        client.log_model_artifacts(model_id, str(Path(folder, FOLDER)))
    data = {"dataset_name": record.dataset[:500], "dataset_digest": record.params["data_digest"]}
    points = [Metric(key, value, ended, 0, model_id, **data) for key, value in _figures(record, files).items()]
    client.log_batch(record.run_id, points)
    client.finalize_logged_model(model_id, "READY")
    client.log_outputs(record.run_id, [LoggedModelOutput(model_id, 0)])
    client.set_tag(record.run_id, LOGGED_MODEL, model_id)
    record.tags[LOGGED_MODEL] = model_id
