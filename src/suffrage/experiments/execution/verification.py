"""Doing a finished study's runs again, to see whether they give the stored figures."""

from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from itertools import zip_longest
from math import isclose, isnan
from pathlib import Path

from suffrage.errors import UserError
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.cluster import connect_cluster
from suffrage.experiments.execution.planning import by_key, plan
from suffrage.experiments.execution.runner import check_jobs, pool_for, stored_records
from suffrage.experiments.execution.scheduling import Job, outcomes
from suffrage.experiments.tracking.records import Record, current_records
from suffrage.experiments.tracking.store import Store
from suffrage.progress import progress, say


@dataclass(frozen=True)
class Difference:
    """A value is None where there is no such figure."""

    run: str
    figure: str
    stored: float | str | None
    now: float | str | None

    def __str__(self) -> str:
        stored, now = (f"{value:.12g}" if isinstance(value, float) else value for value in (self.stored, self.now))
        return f"{self.run}: {self.figure} was {stored}, and is now {now}"


def verify(
    name: str,
    runs: Sequence[Run],
    *,
    store: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
) -> tuple[int, list[Difference]]:
    """How many runs were done again, and each figure that differs from the experiment's. Nothing is logged."""
    check_jobs(jobs, scheduler)
    pairs = _with_records(name, runs, Store.find(store))
    found: dict[int, list[Difference]] = {}
    with connect_cluster(scheduler) if scheduler else nullcontext() as client:
        replays = [Job(run, clock_stops=[fold.clock_stops for fold in record.result.folds]) for run, record in pairs]
        pool = pool_for([run for run, _ in pairs], jobs, client, timeout)
        with closing(pool), progress(len(pairs)) as advance:
            for position, outcome in outcomes(replays, pool, timeout):
                if not isinstance(outcome, list):
                    found[position] = list(_differences(*pairs[position], outcome))
                    advance()
    return len(pairs), [difference for position in sorted(found) for difference in found[position]]


def _with_records(name: str, runs: Sequence[Run], store: Store) -> list[tuple[Run, Record]]:
    """Where code or data have changed, a run is compared with the stored one of its name."""
    store.check_reachable()
    wanted, records = by_key(runs), stored_records(name, store)
    done, _ = plan(wanted, records)
    finished = [record for record in current_records(records) if record.finished]
    namesakes = {(r.dataset, r.competitor, r.protocol, r.seed, r.positive): r for r in finished}
    pairs, missing = [], []
    for key, item in wanted.items():
        run = item.run
        coordinates = (run.data.name, run.label, run.protocol.label, run.seed, ", ".join(run.positive_names))
        record = done.get(key) or namesakes.get(coordinates)
        if record and (key in done or not record.lost()):
            pairs.append((run, record))
        else:
            missing.append(run.name)
    if missing:
        raise UserError(
            f"{len(missing)} of {len(wanted)} runs are not finished in {store.shown}, such as {missing[0]}; "
            "run the grid before you verify it"
        )
    if changed := len(wanted) - len(done):
        say(f"The code, data or settings of {changed} runs have changed since they were stored; --dry-run says which.")
    return pairs


def _differences(run: Run, record: Record, outcome: Result | str) -> Iterator[Difference]:
    if isinstance(outcome, str):
        yield Difference(run.name, "the status", "finished", f"failed ({outcome.strip().splitlines()[-1]})")
        return
    stored, now = _series(record.result), _series(outcome)
    # Only stored metrics count, since a later release may add some.
    metrics = outcome.metrics()
    for name, value in sorted(record.metrics.items()):
        if "/" not in name and not name.endswith("seconds") and not _same(value, metrics.get(name)):
            yield Difference(run.name, name, value, metrics.get(name))
    for name, values in stored.items():
        for step, (before, after) in enumerate(zip_longest(values, now.get(name, []))):
            if not _same(before, after):
                yield Difference(run.name, f"{name} at step {step}", before, after)
                break  # searches that have parted differ at every later step


def _series(result: Result) -> dict[str, Sequence[float]]:
    curves = {f"generation/{name}": curve for name, curve in result.curves.items() if not name.endswith("seconds")}
    held_out = [accuracy for _, accuracy in result.staged]
    series = curves | {"generation/held_out_accuracy": held_out, "front/accuracy": result.front}
    return {name: values for name, values in series.items() if values}


def _same(stored: float | None, now: float | None) -> bool:
    """Up to rounding, which differs between processors."""
    if stored is None or now is None:
        return stored is now
    return isclose(stored, now, rel_tol=1e-9, abs_tol=1e-12) or (isnan(stored) and isnan(now))
