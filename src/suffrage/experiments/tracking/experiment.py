"""Writing runs to an MLflow experiment, and reading them back."""

import socket
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mlflow.entities import Param, RunTag, ViewType
from mlflow.exceptions import MlflowException

from suffrage.errors import UserError, unknown
from suffrage.experiments import pyfunc
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.tracking import entries
from suffrage.experiments.tracking.client import RunFiles, connect, every_page, explained
from suffrage.experiments.tracking.logged_models import log_model, logged_models
from suffrage.experiments.tracking.records import (
    KEY,
    LOGGED_MODEL,
    LOGGER,
    SUPERSEDED,
    WANTED,
    Record,
    choices,
    run_params,
    run_tags,
)
from suffrage.experiments.tracking.store import Store
from suffrage.experiments.versions import digest

PAGE = 1000
DAY = 86_400 * 10**9  # in nanoseconds; no run takes this long to log


def _record(store: Store, client: Any, run: Any) -> Record:
    tags, deleted = dict(run.data.tags), run.info.lifecycle_stage == "deleted"
    if not deleted:  # the user may have restored it
        tags.pop(SUPERSEDED, None)
    return Record(
        run.info.run_id, run.info.status, run.data.params, tags, run.data.metrics, RunFiles(store, client, run.info)
    )


def find_record(store: Store, run_id: str) -> Record:
    store.check_exists()
    client = connect(store)
    with explained(store):
        return _record(store, client, client.get_run(run_id))


def experiment_names(store: Store) -> list[str]:
    """Those that hold runs, the newest first; or MLflow's default one if none does."""
    client = connect(store)
    with explained(store):
        experiments = client.search_experiments(order_by=["creation_time DESC"])
        used = [found for found in experiments if client.search_runs([found.experiment_id], max_results=1)]
    return [found.name for found in used or experiments[:1]]


class Experiment:
    """One MLflow experiment in a store."""

    def __init__(self, store: Store, name: str, *, create: bool = True) -> None:
        if create and store.database and store.database.exists() and not store.is_writable:
            raise UserError(f"the store {store.shown} is read-only; name another with --store")
        self.store, self.name, self.client = store, name, connect(store)
        with explained(store):
            if create:
                with store.lock("create"):
                    self.id = self._find_or_create()
            else:
                self.id = self._find()

    @classmethod
    def if_any(cls, store: Store, name: str) -> list[Record]:
        """The records of an experiment that may not exist."""
        with explained(store):
            found = connect(store).get_experiment_by_name(name)
        return cls(store, name, create=False).records() if found and found.lifecycle_stage == "active" else []

    def _find(self) -> str:
        found = self.client.get_experiment_by_name(self.name)
        if not found or found.lifecycle_stage != "active":
            newest = self.client.search_experiments(order_by=["creation_time DESC"])
            raise unknown("experiment", self.name, [experiment.name for experiment in newest])
        return str(found.experiment_id)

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

    def records(self, tag: str = KEY) -> list[Record]:
        """Every run with the tag, whatever its status. Superseded ones count, but not those that the user deleted."""
        with explained(self.store):
            runs = [
                r for r in self._runs(ViewType.ALL) if r.info.lifecycle_stage == "active" or r.data.tags.get(SUPERSEDED)
            ]
        return [_record(self.store, self.client, run) for run in runs if tag in run.data.tags]

    def _runs(self, view: int) -> Iterator[Any]:
        return every_page(self.client.search_runs, [self.id], "", view, PAGE)

    @property
    def _logger(self) -> str:
        """The same for all the processes that take turns at this experiment's lock."""
        return digest([socket.gethostname(), self.store.experiment_lock(self.name).lock_file])

    def is_abandoned(self, record: Record) -> bool:
        """For the holder of the lock: whether an unended run's logging was cut short, and is not going on elsewhere."""
        long_ago = time.time_ns() - int(record.tags[WANTED]) > DAY
        return not record.ended and (record.tags.get(LOGGER) == self._logger or long_ago)

    def log(self, run: Run, outcome: Result | str, tags: Mapping[str, str], *, of_all_rows: bool = False) -> Record:
        """Log a result, or a failure's traceback. A grid holds the lock already, but a fit `of_all_rows` does not."""
        if not of_all_rows:
            return self._log(run, outcome, tags, of_all_rows)
        with explained(self.store), self.store.experiment_lock(self.name):
            for unended in self.client.search_runs([self.id], "attributes.status = 'RUNNING'"):
                record = _record(self.store, self.client, unended)
                if WANTED in record.tags and self.is_abandoned(record):
                    self.discard(record)
            return self._log(run, outcome, tags, of_all_rows)

    def _log(self, run: Run, outcome: Result | str, tags: Mapping[str, str], of_all_rows: bool) -> Record:
        """The status is set last, so a finished run is whole."""
        params, tags = run_params(run), {**run_tags(run), **tags, WANTED: str(time.time_ns()), LOGGER: self._logger}
        now = time.time_ns() // 10**6
        if isinstance(outcome, str):
            status, metrics, points, started = "FAILED", {}, [], now
            tags["error"] = outcome.strip().splitlines()[-1][:500]
            files = {"traceback.txt": outcome.encode(errors="replace")}
        else:
            status, metrics, started = "FINISHED", outcome.metrics(), now - round(1000 * outcome.seconds)
            points, files = entries.points(outcome, now), entries.files(outcome, of_all_rows)
            tags["validation"] = outcome.validation
            if reasons := Counter(outcome.stop_reasons).most_common():
                counts = (f"{reason} in {n} of {len(outcome.folds)}" for reason, n in reasons)
                tags["stop_reason"] = "; ".join(counts)[:2000]
            if outcome.folds[0].tuned:
                tags["tuned"] = choices([fold.tuned for fold in outcome.folds])[:2000]
        with explained(self.store):
            info = self.client.create_run(self.id, started, tags, run.name[:250]).info
            self.client.log_inputs(info.run_id, [entries.dataset_input(run)])
            self.client.log_batch(info.run_id, points, [Param(*item) for item in params.items()])
            (artifacts := RunFiles(self.store, self.client, info)).write(files)
            record = Record(info.run_id, status, params, dict(tags), metrics, artifacts)
            log_model(self.client, self.id, record, files, now)
            self.client.set_terminated(info.run_id, status, now)
        return record

    def discard(self, record: Record) -> None:
        with explained(self.store):
            for model in list(logged_models(self.client, self.id, record.run_id)):
                self.client.delete_logged_model(model.model_id)
            self.client.delete_run(record.run_id)

    def retire_models(self, records: list[Record]) -> None:
        """Delete the models of a grid's deleted runs, which MLflow would list beside the current ones."""
        active = {record.run_id for record in records if not record.superseded}
        with explained(self.store):
            models = [model for model in logged_models(self.client, self.id) if model.source_run_id not in active]
            if not models:
                return
            deleted = {run.info.run_id for run in self._runs(ViewType.DELETED_ONLY) if KEY in run.data.tags}
            for model in models:
                if model.source_run_id in deleted:
                    self.client.delete_logged_model(model.model_id)

    def _restore_model(self, record: Record) -> None:
        """MLflow cannot restore a deleted model, so it is logged again from the run's own copy."""
        if LOGGED_MODEL in record.tags and not list(logged_models(self.client, self.id, record.run_id)):
            info = self.client.get_run(record.run_id).info
            kept = RunFiles(self.store, self.client, info)
            files = {name: kept.read(name) for name in kept.names(pyfunc.FOLDER)}
            log_model(self.client, self.id, record, files, info.end_time)

    def supersede(self, record: Record) -> None:
        """Move it to the dashboard's deleted runs, where it stays whole but enters no group's mean."""
        record.tags[SUPERSEDED] = "true"
        with explained(self.store):
            self.client.set_tag(record.run_id, SUPERSEDED, "true")
            self.client.delete_run(record.run_id)

    def mark_wanted(self, record: Record, tags: Mapping[str, str]) -> None:
        """Say that an old run is the current one again, as when a change to a file is undone."""
        changes = {**tags, WANTED: str(time.time_ns())}
        with explained(self.store):
            if record.tags.pop(SUPERSEDED, None):
                self.client.restore_run(record.run_id)
                self.client.delete_tag(record.run_id, SUPERSEDED)
            self._restore_model(record)
            self.client.log_batch(record.run_id, tags=[RunTag(*item) for item in changes.items()])
        record.tags |= changes

    def reports(self) -> list[tuple[str, str, str]]:
        """The name, the run's id and the file of each HTML page that is attached."""
        with explained(self.store):
            runs = self.client.search_runs([self.id], "tags.`suffrage.attachment` LIKE '%'")
            return sorted(
                (run.info.run_name, run.info.run_id, file)
                for run in runs
                for file in RunFiles(self.store, self.client, run.info).names()
                if file.endswith(".html")
            )

    def has_runs(self, condition: str) -> bool:
        with explained(self.store):
            return bool(self.client.search_runs([self.id], condition, max_results=1))

    def tags(self) -> dict[str, str]:
        with explained(self.store):
            return dict(self.client.get_experiment(self.id).tags)

    def set_tag(self, tag: str, text: str) -> None:
        """Set a tag of the experiment itself. Empty text stands for no tag."""
        if self.tags().get(tag, "") != text:
            with explained(self.store):
                self.client.set_experiment_tag(self.id, tag, text)

    def attach(self, name: str, folder: Path, files: list[str]) -> None:
        """Keep `files`, and no others, as the artifacts of the experiment's one run called `name`."""
        with explained(self.store):
            earlier = self.client.search_runs([self.id], f"tags.`suffrage.attachment` = '{name}'")
            run = self.client.create_run(self.id, tags={"suffrage.attachment": name}, run_name=name)
            for file in files:
                self.client.log_artifact(run.info.run_id, str(folder / file))
            self.client.set_terminated(run.info.run_id)
            for old in earlier:
                self.client.delete_run(old.info.run_id)
