"""Doing the runs that an experiment lacks, and logging each once."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
from filelock import Timeout

from suffrage.errors import UserError
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.cluster import Cluster, connect_cluster
from suffrage.experiments.execution.executors import LocalWorkers, Pool, ThisProcess, can_travel
from suffrage.experiments.execution.planning import Wanted, by_key, plan
from suffrage.experiments.execution.scheduling import Job, outcomes
from suffrage.experiments.tracking.records import (
    DEPENDENCE,
    FOLDS,
    KEY,
    LABEL,
    LEARNER,
    POSITION,
    SETTINGS,
    Record,
    current_records,
    dependence_tag,
    run_tags,
)
from suffrage.experiments.tracking.store import Store
from suffrage.progress import progress, say, say_notes

if TYPE_CHECKING:
    from suffrage.experiments.tracking.experiment import Experiment


def check_runs(runs: Sequence[Run]) -> None:
    """Raise UserError before anything is started or stored."""
    for run in {(id(run.data), id(run.competitor), run.positive, run.seed): run for run in runs}.values():
        run.check()
    for run in {(id(run.data), run.protocol, run.seed): run for run in runs}.values():
        run.protocol.check(run.data)
        run.protocol.splits(run.data, run.seed)
    digests: dict[str, str] = {}
    for run in runs:
        if digests.setdefault(run.data.name, run.data.digest) != run.data.digest:
            raise UserError(f"two different data sets are called {run.data.name!r}; rename one")


def check_jobs(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and (jobs < 1 or scheduler):
        raise UserError("jobs must be at least 1, and does not apply with a scheduler")


def stored_records(name: str, place: Store) -> list[Record]:
    """Those of an experiment that may not exist, in a store that is not created by asking."""
    if place.database and not place.database.exists():
        return []
    from suffrage.experiments.tracking.experiment import Experiment

    return Experiment.if_any(place, name)


def runs_to_do(name: str, runs: Sequence[Run], store: str | Path | None) -> tuple[int, dict[str, str]]:
    """Count the runs, and say by name why each that the store lacks would be done."""
    wanted = by_key(runs)
    _, reasons = plan(wanted, stored_records(name, Store.find(store)))
    return len(wanted), {wanted[key].run.name: why for key, why in reasons.items()}


def _unfinished(
    experiment: "Experiment", wanted: dict[str, Wanted], done: dict[str, Record], records: list[Record]
) -> dict[str, Record]:
    """Take the runs that were cut short, or are to be tried again, out of `records`. Give by key those that can go on.

    A run with no finished fold is discarded, and so is one that a run of the same name replaces.
    """
    names = {(run.data.name, run.label, run.protocol.label, run.seed) for run in (item.run for item in wanted.values())}
    resumed: dict[str, Record] = {}
    for record in list(records):
        key = record.tags[KEY]
        retried = record.status == "FAILED" and key in wanted and not record.superseded
        if not retried and not experiment.is_abandoned(record):
            continue
        records.remove(record)
        if not record.params or not record.artifacts.names(FOLDS) or key in done or key in resumed:
            experiment.discard(record)
        elif key in wanted:
            resumed[key] = record
        elif (record.dataset, record.competitor, record.protocol, record.seed) in names:
            experiment.discard(record)
        elif record.status == "RUNNING":  # It belongs to another study in this experiment, which may yet go on.
            experiment.pause(record)
    return resumed


def _take_up(
    experiment: "Experiment", wanted: dict[str, Wanted], done: dict[str, Record], records: list[Record]
) -> None:
    """Make the stored runs that will serve current, and give all of a competitor's runs its present label."""
    # Which runs are superseded is told by their labels, so it must be settled before any label changes.
    _supersede_outdated(experiment, records)
    current = {record.run_id for record in current_records(records)}
    by_learner = {item.tags[LEARNER]: item for item in wanted.values()}
    for record in current_records(records):
        if record.tags[KEY] not in wanted and (item := by_learner.get(record.tags[LEARNER])):
            place = {LABEL: run_tags(item.run)[LABEL], POSITION: item.tags[POSITION]}
            if any(record.tags.get(tag) != text for tag, text in place.items()):
                experiment.mark_wanted(record, place)
    for key, record in done.items():
        tags = run_tags(wanted[key].run)
        has_moved = record.position != int(wanted[key].tags[POSITION])
        if record.run_id not in current or record.superseded or record.competitor != tags[LABEL] or has_moved:
            experiment.mark_wanted(record, {name: tags[name] for name in (LABEL, SETTINGS)} | wanted[key].tags)


def _supersede_outdated(experiment: "Experiment", records: list[Record]) -> None:
    current = {record.run_id for record in current_records(records)}
    for record in records:
        if record.run_id not in current and record.ended and not record.superseded:
            experiment.supersede(record)


def _alone_in(store: Store, name: str) -> AbstractContextManager[object]:
    lock = store.experiment_lock(name)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        say(f"Another process is running the experiment {name!r}; waiting for it.")
        return lock.acquire()


def pool_for(runs: Sequence[Run], jobs: int | None, client: Any, timeout: float | None) -> Pool:
    if client:
        return Cluster(client)
    jobs = jobs or joblib.cpu_count()
    if jobs == 1 and timeout is None and not can_travel(runs):
        return ThisProcess()
    return LocalWorkers(jobs, runs)


def run_all(
    name: str,
    runs: Sequence[Run],
    *,
    store: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
) -> list[Record]:
    """A record for each run, in order. What the experiment `name` already holds is not done again."""
    check_jobs(jobs, scheduler)
    check_runs(runs)
    wanted, place = by_key(runs), Store.find(store)
    place.check_reachable()
    say_notes(dict.fromkeys(f"{run.data.name}: {note}" for run in runs for note in run.data.notes))
    with connect_cluster(scheduler) if scheduler else nullcontext() as client:
        from suffrage.experiments.tracking.experiment import Experiment

        experiment = Experiment(place, name)
        with _alone_in(place, name):
            records = experiment.records()
            done, reasons = plan(wanted, records)
            missing = [wanted[key] for key in reasons]
            resumed = _unfinished(experiment, wanted, done, records)
            _take_up(experiment, wanted, done, records)
            say(f"{name}: {len(missing)} runs to do, {len(done)} already in {place.shown}")
            try:
                for item in missing:
                    item.tags[DEPENDENCE] = dependence_tag(item.run)
                if missing:
                    with closing(pool_for([item.run for item in missing], jobs, client, timeout)) as pool:
                        for record in _do_and_log(experiment, missing, resumed, pool, timeout):
                            done[record.tags[KEY]] = record
                            records.append(record)
            finally:
                _supersede_outdated(experiment, records)
                experiment.retire_models(records)
                experiment.renew_pages()
    return [done[key] for key in wanted]


def _do_and_log(
    experiment: "Experiment", items: list[Wanted], resumed: dict[str, Record], pool: Pool, timeout: float | None
) -> Iterator[Record]:
    """Log each run when it ends. A long one is shown as running before that, and keeps each fold as it finishes."""
    begun = {at: resumed[item.tags[KEY]] for at, item in enumerate(items) if item.tags[KEY] in resumed}
    jobs = [Job(item.run, begun[at].finished_folds() if at in begun else {}) for at, item in enumerate(items)]
    if n_kept := sum(len(job.done) for job in jobs):
        say(f"Going on from the finished folds of unfinished runs: {n_kept}.")
    running: dict[int, Record] = {}
    try:
        with progress(len(items)) as advance:
            for at, outcome in outcomes(jobs, pool, timeout):
                item = items[at]
                if at not in running:
                    seconds = outcome.seconds if isinstance(outcome, Result) else 0.0
                    running[at] = experiment.begin(item.run, item.tags, begun.get(at), seconds)
                if isinstance(outcome, list):
                    experiment.log_folds(running[at], outcome, len(jobs[at].done) + len(outcome))
                    continue
                record = experiment.end(running[at], outcome)
                del running[at]
                if not record.finished:
                    say(f"failed: {item.run.name}: {record.tags['error']}")
                advance()
                yield record
    finally:
        for record in running.values():
            with suppress(UserError):  # The store may be what stopped the study.
                experiment.pause(record)
