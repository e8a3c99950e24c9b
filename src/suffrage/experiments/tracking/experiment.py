"""Writing runs to MLflow and reading them back. No other module imports MLflow."""

import os

# MLflow reads these when it is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from suffrage.errors import UserError, unknown
from suffrage.experiments.results import Result
from suffrage.experiments.runs import Run
from suffrage.experiments.tracking.records import KEY, WANTED, Record, run_params, run_tags
from suffrage.experiments.tracking.store import Store
from suffrage.files import csv_text

PAGE = 1000


def _create_schema(uri: str) -> None:
    MlflowClient(uri).search_experiments()


@contextmanager
def _explained(store: Store) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        store.check_reachable()
        cause = error.message.splitlines()[0].replace(store.uri, store.shown)[:300]
        raise UserError(f"MLflow at {store.shown} refused: {cause}") from error


def connect(store: Store) -> Any:
    store.check_reachable()
    store.prepare(_create_schema)
    with _explained(store):
        return MlflowClient(store.uri)


def latest_experiment_id(store: Store, name: str | None = None) -> str:
    """The experiment of that name, or else the one that was made last."""
    return _experiment_id(connect(store), name)


def _experiment_id(client: Any, name: str | None) -> str:
    experiments = client.search_experiments(order_by=["creation_time DESC"])
    ids = {experiment.name: str(experiment.experiment_id) for experiment in experiments}
    if name and name not in ids:
        raise unknown("experiment", name, ids)
    return ids[name] if name else next(iter(ids.values()), "0")


class Experiment:
    """One MLflow experiment in a store."""

    def __init__(self, store: Store, name: str, *, create: bool = True) -> None:
        self.store, self.name = store, name
        self.client = connect(store)
        with _explained(store), store.lock("create"):
            self.id = self._find_or_create() if create else _experiment_id(self.client, name)

    def _find_or_create(self) -> str:
        found = self.client.get_experiment_by_name(self.name)
        if found and found.lifecycle_stage == "active":
            return str(found.experiment_id)
        if found:
            # A deleted experiment keeps its name, and MLflow renames only an active one.
            self.client.restore_experiment(found.experiment_id)
            self.client.rename_experiment(found.experiment_id, f"{self.name} (deleted {found.experiment_id})")
            self.client.delete_experiment(found.experiment_id)
        # Without this tag, the UI opens on its GenAI view.
        kind = {"mlflow.experimentKind": "custom_model_development"}
        try:
            return str(self.client.create_experiment(self.name, self.store.artifact_location(self.name), kind))
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another machine was quicker
                raise
            return self._find_or_create()

    def records(self) -> list[Record]:
        """Every run that was logged with a key, whatever its status."""
        runs, token = [], None
        with _explained(self.store):
            while True:
                page = self.client.search_runs([self.id], max_results=PAGE, page_token=token)
                runs += [run for run in page if KEY in run.data.tags]
                if not (token := page.token):
                    break
        return [
            Record(
                r.info.run_id, r.info.status, r.data.params, r.data.tags, r.data.metrics, partial(self._fetch, r.info)
            )
            for r in runs
        ]

    def _fetch(self, info: Any) -> Result:
        with _explained(self.store), tempfile.TemporaryDirectory() as folder:
            path = download_artifacts(f"{info.artifact_uri}/result.json", dst_path=folder, tracking_uri=self.store.uri)
            return Result.from_json(Path(path).read_text(encoding="utf-8"))

    def log(
        self, run: Run, outcome: Result | str, tags: Mapping[str, str], files: Mapping[str, str] | None = None
    ) -> Record:
        """Log a result, or a failure's traceback. The status is set last, so a finished run is whole."""
        params, tags = run_params(run), {**run_tags(run), **tags, WANTED: str(time.time_ns())}
        if isinstance(outcome, str):
            status, metrics, points = "FAILED", {}, []
            tags["error"], texts = outcome.strip().splitlines()[-1][:500], {"traceback.txt": outcome}
        else:
            status, metrics = "FINISHED", outcome.metrics()
            tags["validation"] = outcome.validation
            points, texts = _points(outcome, metrics), _texts(outcome)
        with _explained(self.store), tempfile.TemporaryDirectory() as folder:
            info = self.client.create_run(self.id, tags=tags, run_name=run.name[:250]).info
            self.client.log_batch(info.run_id, points, [Param(*item) for item in params.items()])
            for name, text in {**texts, **(files or {})}.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_text(text, encoding="utf-8", newline="")
            self.client.log_artifacts(info.run_id, folder)
            self.client.set_terminated(info.run_id, status)
        fetch = (lambda: outcome) if isinstance(outcome, Result) else partial(self._fetch, info)
        return Record(info.run_id, status, params, dict(tags), metrics, fetch)

    def discard(self, record: Record) -> None:
        with _explained(self.store):
            self.client.delete_run(record.run_id)

    def mark_wanted(self, record: Record, tags: Mapping[str, str]) -> None:
        """Say that an old run is the current one again, as when a change to a file is undone."""
        record.tags |= {**tags, WANTED: str(time.time_ns())}
        with _explained(self.store):
            self.client.log_batch(record.run_id, tags=[RunTag(key, record.tags[key]) for key in (*tags, WANTED)])

    def attach(self, name: str, folder: Path, files: list[str]) -> None:
        """Keep `files`, and no others, as the artifacts of the experiment's one run called `name`."""
        with _explained(self.store):
            earlier = self.client.search_runs([self.id], f"tags.`suffrage.attachment` = '{name}'")
            run = self.client.create_run(self.id, tags={"suffrage.attachment": name}, run_name=name)
            for file in files:
                self.client.log_artifact(run.info.run_id, str(folder / file))
            self.client.set_terminated(run.info.run_id)
            for old in earlier:
                self.client.delete_run(old.info.run_id)


def _points(result: Result, metrics: dict[str, float]) -> list[Any]:
    now = int(time.time() * 1000)
    points = [Metric(name, value, now, 0) for name, value in metrics.items()]
    for step, figures in enumerate(result.fold_metrics()):
        points += [Metric(f"fold/{name}", value, now, step) for name, value in figures.items()]
    for name, curve in result.curves.items():
        points += [Metric(f"generation/{name}", value, now, step) for step, value in enumerate(curve)]
    return points + [Metric("front/accuracy", value, now, size) for size, value in enumerate(result.front)]


def _texts(result: Result) -> dict[str, str]:
    rows = ([label, *counts] for label, counts in zip(result.classes, result.confusion, strict=True))
    confusion = pd.DataFrame([["true \\ predicted", *result.classes], *rows])
    texts = {"result.json": result.to_json(), "confusion.csv": csv_text(confusion)}
    if result.model_text:
        origin = f"# The model of fold 1 of {len(result.folds)}.\n" if len(result.folds) > 1 else ""
        texts["model.txt"] = f"{origin}{result.model_text}\n"
    return texts
