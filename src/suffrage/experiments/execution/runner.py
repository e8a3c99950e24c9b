"""Doing the runs that an experiment lacks, and logging each once."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
from filelock import Timeout

from suffrage.errors import UserError
from suffrage.experiments.execution.calls import send_by_value
from suffrage.experiments.execution.cluster import connect_cluster, on_cluster
from suffrage.experiments.execution.executors import Outcomes, in_this_process, on_local_workers
from suffrage.experiments.execution.identity import learner_digest, run_key
from suffrage.experiments.runs import Run
from suffrage.experiments.tracking.records import KEY, LABEL, LEARNER, POSITION, Record, current_records, run_tags
from suffrage.experiments.tracking.store import Store
from suffrage.progress import progress, say, say_notes

if TYPE_CHECKING:
    from suffrage.experiments.tracking.experiment import Experiment


def check_runs(runs: Sequence[Run]) -> None:
    """Raise UserError before anything is started or stored."""
    for run in {(id(run.data), id(run.competitor), run.positive, run.seed): run for run in runs}.values():
        run.check()
    for run in {(id(run.data), run.protocol, run.seed): run for run in runs}.values():
        run.protocol.splits(run.data, run.seed)
    digests: dict[str, str] = {}
    for run in runs:
        if digests.setdefault(run.data.name, run.data.digest) != run.data.digest:
            raise UserError(f"two different data sets are called {run.data.name!r}; rename one")


@dataclass(frozen=True)
class _Wanted:
    run: Run
    tags: dict[str, str]


def _by_key(runs: Sequence[Run]) -> dict[str, _Wanted]:
    """Runs that differ only in what they are called are one run."""
    distinct = {(id(run.competitor), run.positive): run for run in runs}
    learners = {who: (learner_digest(run), str(position)) for position, (who, run) in enumerate(distinct.items())}
    wanted: dict[str, _Wanted] = {}
    keys_by_name: dict[tuple[str, ...], str] = {}
    for run in runs:
        learner, position = learners[id(run.competitor), run.positive]
        key = run_key(run, learner)
        if keys_by_name.setdefault((run.name, *map(str, run.positive)), key) != key:
            raise UserError(f"two different competitors are called {run.competitor.label!r}; give each a `label`")
        wanted.setdefault(key, _Wanted(run, {KEY: key, LEARNER: learner, POSITION: position}))
    return wanted


def count_runs(runs: Sequence[Run]) -> int:
    return len(_by_key(runs))


def _already_done(experiment: "Experiment", wanted: dict[str, _Wanted]) -> dict[str, Record]:
    kept = []
    for record in experiment.records():
        if record.finished or (record.status == "FAILED" and record.tags[KEY] not in wanted):
            kept.append(record)
        else:
            experiment.discard(record)  # cut short while it was logged, or about to be tried again
    done = {record.tags[KEY]: record for record in kept if record.tags[KEY] in wanted}
    current = {record.run_id for record in current_records(kept)}
    for key, record in done.items():
        tags = run_tags(wanted[key].run)
        if record.run_id not in current or record.competitor != tags[LABEL]:
            experiment.mark_wanted(record, tags | wanted[key].tags)
    return done


@contextmanager
def _alone_in(store: Store, name: str) -> Iterator[None]:
    lock = store.lock(f"experiment {name}")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Another process is running the experiment {name!r}; waiting for it.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _executor(runs: Sequence[Run], jobs: int | None, client: Any) -> Outcomes:
    if client:
        return on_cluster(runs, client)
    jobs = jobs or joblib.cpu_count()
    return in_this_process(runs) if jobs == 1 else on_local_workers(runs, jobs)


def run_all(
    name: str,
    runs: Sequence[Run],
    *,
    store: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Record]:
    """A record for each run, in order. What the experiment `name` already holds is not done again."""
    if jobs is not None and (jobs < 1 or scheduler):
        raise UserError("jobs must be at least 1, and does not apply with a scheduler")
    check_runs(runs)
    wanted, place = _by_key(runs), Store.find(store)
    place.check_reachable()
    say_notes(dict.fromkeys(f"{run.data.name}: {note}" for run in runs for note in run.data.notes))
    if script := getattr(sys.modules["__main__"], "__file__", None):
        send_by_value(Path(script).resolve().parent)
    with connect_cluster(scheduler) if scheduler else nullcontext() as client:
        from suffrage.experiments.tracking.experiment import Experiment

        experiment = Experiment(place, name)
        with _alone_in(place, name):
            done = _already_done(experiment, wanted)
            missing = [item for key, item in wanted.items() if key not in done]
            say(f"{name}: {len(missing)} runs to do, {len(done)} already in {place.shown}")
            if missing:
                outcomes = _executor([item.run for item in missing], jobs, client)
                with closing(outcomes), progress(len(missing)) as advance:
                    for position, outcome in outcomes:
                        item = missing[position]
                        record = done[item.tags[KEY]] = experiment.log(item.run, outcome, item.tags)
                        if not record.finished:
                            say(f"failed: {item.run.name}: {record.tags['error']}")
                        advance()
    return [done[key] for key in wanted]
