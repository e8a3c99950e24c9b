"""Doing the runs that an experiment lacks, and logging each once."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
from filelock import Timeout

from suffrage.errors import UserError
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.cluster import connect_cluster, on_cluster
from suffrage.experiments.execution.executors import Outcomes, can_travel, in_this_process, on_local_workers
from suffrage.experiments.execution.planning import Wanted, by_key, plan
from suffrage.experiments.methods.user_code import send_by_value
from suffrage.experiments.tracking.records import (
    DEPENDENCE,
    KEY,
    LABEL,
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


def runs_to_do(name: str, runs: Sequence[Run], store: str | Path | None) -> tuple[int, dict[str, str] | None]:
    """How many runs there are, and by name why each would be done; or None if there is no such experiment yet."""
    wanted = by_key(runs)
    if not (records := stored_records(name, Store.find(store))):
        return len(wanted), None
    _, reasons = plan(wanted, records)
    return len(wanted), {wanted[key].run.name: why for key, why in reasons.items()}


def _take_up(
    experiment: "Experiment", wanted: dict[str, Wanted], done: dict[str, Record], records: list[Record]
) -> None:
    """Clear away what was cut short or is about to be tried again, and make the runs that will serve current."""
    for record in list(records):
        retried = record.status == "FAILED" and record.tags[KEY] in wanted and not record.superseded
        if retried or experiment.is_abandoned(record):
            experiment.discard(record)
            records.remove(record)
    current = {record.run_id for record in current_records(records)}
    for key, record in done.items():
        tags = run_tags(wanted[key].run)
        has_moved = record.position != int(wanted[key].tags[POSITION])
        if record.run_id not in current or record.superseded or record.competitor != tags[LABEL] or has_moved:
            experiment.mark_wanted(record, {name: tags[name] for name in (LABEL, SETTINGS)} | wanted[key].tags)


def _retire_superseded(experiment: "Experiment", records: list[Record]) -> None:
    current = {record.run_id for record in current_records(records)}
    for record in records:
        if record.run_id not in current and record.ended and not record.superseded:
            experiment.supersede(record)
    experiment.retire_models(records)


def _alone_in(store: Store, name: str) -> AbstractContextManager[object]:
    lock = store.experiment_lock(name)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        say(f"Another process is running the experiment {name!r}; waiting for it.")
        return lock.acquire()


def executor(runs: Sequence[Run], jobs: int | None, client: Any, timeout: float | None) -> Outcomes:
    if client:
        return on_cluster(runs, client, timeout)
    jobs = jobs or joblib.cpu_count()
    if jobs == 1 and timeout is None and not can_travel(runs):
        return in_this_process(runs)
    return on_local_workers(runs, jobs, timeout)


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
    if script := getattr(sys.modules["__main__"], "__file__", None):
        send_by_value(Path(script).resolve().parent)
    with connect_cluster(scheduler) if scheduler else nullcontext() as client:
        from suffrage.experiments.tracking.experiment import Experiment

        experiment = Experiment(place, name)
        with _alone_in(place, name):
            records = experiment.records()
            done, reasons = plan(wanted, records)
            missing = [wanted[key] for key in reasons]
            _take_up(experiment, wanted, done, records)
            say(f"{name}: {len(missing)} runs to do, {len(done)} already in {place.shown}")
            try:
                for item in missing:
                    item.tags[DEPENDENCE] = dependence_tag(item.run)
                if missing:
                    outcomes = executor([item.run for item in missing], jobs, client, timeout)
                    for record in _logged(experiment, missing, outcomes):
                        done[record.tags[KEY]] = record
                        records.append(record)
            finally:
                _retire_superseded(experiment, records)
    return [done[key] for key in wanted]


def _logged(experiment: "Experiment", items: list[Wanted], outcomes: Outcomes) -> Iterator[Record]:
    with closing(outcomes), progress(len(items)) as advance:
        for position, outcome in outcomes:
            item = items[position]
            record = experiment.log(item.run, outcome, item.tags)
            if not record.finished:
                say(f"failed: {item.run.name}: {record.tags['error']}")
            advance()
            yield record
