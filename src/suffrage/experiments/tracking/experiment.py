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
from suffrage.experiments.evaluation.fold_results import FoldResult
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.tracking import entries, pages
from suffrage.experiments.tracking.client import RunFiles, connect, every_page, explained
from suffrage.experiments.tracking.logged_models import log_model, logged_models
from suffrage.experiments.tracking.records import (
    FOLDS,
    KEY,
    LOGGED_MODEL,
    LOGGER,
    SOURCES,
    SUPERSEDED,
    WANTED,
    Record,
    choices,
    current_records,
    run_params,
    run_tags,
)
from suffrage.experiments.tracking.store import Store
from suffrage.experiments.user_modules import code_files
from suffrage.experiments.versions import digest
from suffrage.progress import say_notes

PAGE = 1000
DAY = 86_400 * 10**9  # in nanoseconds; another machine's run that has been silent for this long has been stopped
TRACEBACK = "traceback.txt"
# The tags of a run that only holds pages: its name, and a digest of the runs that were current when it was written.
ATTACHMENT, ATTACHED_FOR = "suffrage.attachment", "suffrage.attached_for"
MEANS = "means by competitor"


def _now() -> int:
    return time.time_ns() // 10**6


def _record(store: Store, client: Any, run: Any) -> Record:
    tags, deleted = dict(run.data.tags), run.info.lifecycle_stage == "deleted"
    if not deleted:  # the user may have restored it
        tags.pop(SUPERSEDED, None)
    return Record(
        run.info.run_id, run.info.status, run.data.params, tags, run.data.metrics, RunFiles(store, client, run.info)
    )


def _state(current: list[Record]) -> str:
    return digest(sorted([record.run_id, record.competitor] for record in current))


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
    """One MLflow experiment in a store. Open it with `create=False` to read it, which migrates nothing."""

    def __init__(self, store: Store, name: str, *, create: bool = True) -> None:
        if create and store.database and store.database.exists() and not store.is_writable:
            raise UserError(f"the store {store.shown} is read-only; name another with --store")
        self.store, self.name, self.client = store, name, connect(store, writing=create)
        with explained(store):
            if create:
                with store.lock("create"):
                    self.id = self._find_or_create()
            else:
                self.id = self._find()

    @property
    def is_copy(self) -> bool:
        """Whether it is read from a temporary copy of the database, as one that an older MLflow wrote is."""
        return bool(self.store.database and self.client.tracking_uri != self.store.uri)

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
        is_ours = record.tags.get(LOGGER) == self._logger
        return not record.ended and (is_ours or long_ago or record.status == "KILLED")

    def log_fit(self, run: Run, result: Result) -> Record:
        """Log a fit on all rows. It takes the lock, which a grid holds from its start to its end."""
        with explained(self.store), self.store.experiment_lock(self.name):
            for unended in self.client.search_runs([self.id], "attributes.status = 'RUNNING'"):
                record = _record(self.store, self.client, unended)
                if WANTED in record.tags and self.is_abandoned(record):
                    self.discard(record)
            return self.end(self.begin(run, {}, seconds=result.seconds), result, of_all_rows=True)

    def begin(self, run: Run, tags: Mapping[str, str], earlier: Record | None = None, seconds: float = 0.0) -> Record:
        """Show a run as running since `seconds` ago, with the user's code. An `earlier` attempt at it goes on."""
        params, tags = run_params(run), {**run_tags(run), **tags, WANTED: str(time.time_ns()), LOGGER: self._logger}
        with explained(self.store):
            if earlier:
                self.client.update_run(earlier.run_id, "RUNNING")
                self.client.log_batch(earlier.run_id, tags=[RunTag(*item) for item in tags.items()])
                if "error" in earlier.tags:
                    self.client.delete_tag(earlier.run_id, "error")
                    earlier.artifacts.remove(TRACEBACK)
                return Record(earlier.run_id, "RUNNING", earlier.params, tags, {}, earlier.artifacts)
            info = self.client.create_run(self.id, _now() - round(1000 * seconds), tags, run.name[:250]).info
            self.client.log_inputs(info.run_id, [entries.dataset_input(run)])
            record = Record(info.run_id, "RUNNING", params, tags, {}, RunFiles(self.store, self.client, info))
            if code := code_files((run.competitor, run.protocol)):
                record.artifacts.write({f"{SOURCES}/{path}": text for path, text in code.items()})
            if not seconds:  # A run that is over already gets them in one batch with its metrics, which is quicker.
                self.client.log_batch(info.run_id, params=[Param(*item) for item in params.items()])
        return record

    def log_folds(self, record: Record, folds: list[FoldResult], n_finished: int) -> None:
        """Keep the folds that a running run has just finished, so that a later call need not do them again."""
        with explained(self.store):
            if folds:
                record.artifacts.write({f"{FOLDS}/{fold.number}.zip": fold.to_bytes() for fold in folds})
            alive = RunTag(WANTED, str(time.time_ns()))
            self.client.log_batch(record.run_id, entries.fold_points(folds, n_finished, _now()), tags=[alive])

    def pause(self, record: Record) -> None:
        """Mark a run that was stopped as killed, or discard it if it has finished no fold."""
        if not record.artifacts.names(FOLDS):
            self.discard(record)
            return
        with explained(self.store):
            self.client.set_terminated(record.run_id, "KILLED")

    def end(self, record: Record, outcome: Result | str, *, of_all_rows: bool = False) -> Record:
        """Log a result, or a failure's traceback. The status is set last, so a finished run is whole."""
        now = _now()
        if isinstance(outcome, str):
            status, points, files = "FAILED", [], {TRACEBACK: outcome.encode(errors="replace")}
            tags = {"error": outcome.strip().splitlines()[-1][:500]}
        else:
            status, record.metrics = "FINISHED", outcome.metrics()
            points, files = entries.points(outcome, now), entries.files(outcome, of_all_rows)
            tags = {"validation": outcome.validation}
            if reasons := Counter(outcome.stop_reasons).most_common():
                counts = (f"{reason} in {n} of {len(outcome.folds)}" for reason, n in reasons)
                tags["stop_reason"] = "; ".join(counts)[:2000]
            if outcome.folds[0].tuned:
                tags["tuned"] = choices([fold.tuned for fold in outcome.folds])[:2000]
        record.tags |= tags
        params = [Param(*item) for item in record.params.items()]  # Logging the same values again is allowed.
        with explained(self.store):
            self.client.log_batch(record.run_id, points, params, [RunTag(*item) for item in tags.items()])
            record.artifacts.write(files)
            log_model(self.client, self.id, record, files, now)
            self.client.set_terminated(record.run_id, status, now)
            record.status = status
            if record.finished and record.artifacts.names(FOLDS):
                record.artifacts.remove(FOLDS)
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

    def _attachments(self) -> list[Any]:
        return list(self.client.search_runs([self.id], f"tags.`{ATTACHMENT}` LIKE '%'"))

    def reports(self) -> list[tuple[str, str, str]]:
        """List the name, the run's id and the file of each HTML page that is attached."""
        with explained(self.store):
            return sorted(
                (run.info.run_name, run.info.run_id, file)
                for run in self._attachments()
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
            contents = {Path(file).name: (folder / file).read_bytes() for file in files}
        self._attach(name, contents, current_records(self.records()))

    def _attach(self, name: str, files: Mapping[str, bytes], current: list[Record]) -> None:
        """Write into the same run each time, so that a link to it stays good."""
        if self.is_copy:
            raise UserError(f"an older MLflow wrote the store {self.store.shown}")
        with explained(self.store):
            newest = self.client.search_runs([self.id], f"tags.`{ATTACHMENT}` = '{name}'", ViewType.ALL, 1)
            run = newest[0] if newest else self.client.create_run(self.id, tags={ATTACHMENT: name}, run_name=name)
            if run.info.lifecycle_stage == "deleted":
                self.client.restore_run(run.info.run_id)
            kept = RunFiles(self.store, self.client, run.info)
            kept.write(files)
            for old in kept.names() - set(files):
                kept.remove(old)
            self.client.set_tag(run.info.run_id, ATTACHED_FOR, _state(current))
            self.client.set_terminated(run.info.run_id)

    def renew_pages(self, *, add_means: bool = False) -> None:
        """Bring the page of means up to date, if there is one, and mark the reports that are of other runs."""
        try:
            self._renew_pages(add_means)
        except UserError as error:  # A server may not let us write to them, which is no reason to fail a study.
            say_notes([f"the dashboard's means and reports may be out of date, since {error}"])

    def _renew_pages(self, add_means: bool) -> None:
        with explained(self.store):
            attachments = {run.data.tags[ATTACHMENT]: run for run in self._attachments()}
            if not attachments and not add_means:
                return
            current = current_records(self.records())
            if attachments.pop(MEANS, None) or (add_means and any(record.finished for record in current)):
                self._attach(MEANS, {"means.html": pages.means_page(self.name, current).encode()}, current)
            for run in attachments.values():
                is_current = run.data.tags.get(ATTACHED_FOR) == _state(current)
                kept = RunFiles(self.store, self.client, run.info)
                reports = [name for name in kept.names() if name.endswith(".html")]
                kept.write({name: pages.marked(kept.read(name), is_current=is_current) for name in reports})
