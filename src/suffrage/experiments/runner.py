"""Doing the runs that an experiment lacks, and logging each once."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import joblib
from filelock import Timeout

from suffrage.errors import UserError
from suffrage.experiments.executors import Outcomes, in_this_process, on_local_workers
from suffrage.experiments.identity import learner_digest, run_key
from suffrage.experiments.progress import progress, say
from suffrage.experiments.records import KEY, LEARNER, Record
from suffrage.experiments.runs import Run
from suffrage.experiments.store import Store


def check_runs(runs: Sequence[Run]) -> None:
    """Raise UserError before anything is started or stored."""
    for run in {(id(run.data), id(run.competitor), run.seed): run for run in runs}.values():
        run.check()
    for run in {(id(run.data), run.protocol, run.seed): run for run in runs}.values():
        run.protocol.splits(run.data, run.seed)
    digests: dict[str, str] = {}
    for run in runs:
        if digests.setdefault(run.data.name, run.data.digest) != run.data.digest:
            raise UserError(f"two different data sets are called {run.data.name!r}; rename one")


def _executor(runs: Sequence[Run], jobs: int | None) -> Outcomes:
    jobs = jobs or joblib.cpu_count()
    return in_this_process(runs) if jobs == 1 else on_local_workers(runs, jobs)


def run_all(
    name: str, runs: Sequence[Run], *, store: str | Path | None = None, jobs: int | None = None
) -> list[Record]:
    """A record for each run, in order. What the experiment `name` already holds is not done again."""
    if jobs is not None and jobs < 1:
        raise UserError(f"jobs must be at least 1, not {jobs}")
    check_runs(runs)
    place = Store.find(store)
    place.check_reachable()
    distinct = {(id(run.competitor), run.positive): run for run in runs}
    learners = {who: learner_digest(run) for who, run in distinct.items()}
    keyed = {}
    for run in runs:
        learner = learners[id(run.competitor), run.positive]
        keyed[run_key(run, learner)] = run, learner

    from suffrage.experiments.tracking import Experiment

    experiment = Experiment(place, name)
    lock = place.lock(f"experiment {name}")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Another process is running the experiment {name!r}; waiting for it.")
        lock.acquire()
    try:
        done = {}
        for record in experiment.records():
            if record.finished:
                done[record.tags[KEY]] = record
            elif record.status != "FAILED" or record.tags[KEY] in keyed:
                experiment.discard(record)  # cut short while it was logged, or about to be tried again
        missing = [key for key in keyed if key not in done]
        say(f"{name}: {len(missing)} runs to do, {len(keyed) - len(missing)} already in {place.shown}")
        if missing:
            outcomes = _executor([keyed[key][0] for key in missing], jobs)
            with closing(outcomes), progress(len(missing)) as advance:
                for position, outcome in outcomes:
                    key = missing[position]
                    run, learner = keyed[key]
                    done[key] = experiment.log(run, outcome, {KEY: key, LEARNER: learner})
                    if not done[key].finished:
                        say(f"failed: {run.name}: {done[key].tags['error']}")
                    advance()
    finally:
        lock.release()
    return [done[key] for key in keyed]
