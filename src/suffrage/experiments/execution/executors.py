"""Executing many runs. Each executor yields a run's position and its outcome, as soon as it is known."""

import sys
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import redirect_stdout
from itertools import islice
from pickle import PicklingError
from queue import SimpleQueue
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from suffrage.errors import UserError
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.worker import Worker, attempt
from suffrage.experiments.metrics import METRICS
from suffrage.model.kinds import KINDS

Outcomes = Generator[tuple[int, Any], None, None]


def pickled(run: Run) -> bytes:
    metrics = {name: metric for name, metric in METRICS.items() if name == run.competitor.tune_metric}
    try:
        return bytes(cloudpickle.dumps((run, KINDS, metrics)))
    except (TypeError, ValueError, PicklingError) as error:
        raise UserError(
            f"{run.competitor.label} cannot be sent to a worker ({error}); use one job and no timeout"
        ) from None


def can_travel(runs: Sequence[Run]) -> bool:
    try:
        return all(map(pickled, {(id(run.competitor), id(run.protocol)): run for run in runs}.values()))
    except UserError:
        return False


def in_this_process(runs: Sequence[Run]) -> Outcomes:
    with threadpool_limits(1):
        for position, run in enumerate(runs):
            with redirect_stdout(sys.stderr):
                outcome = attempt(run)
            yield position, outcome


def on_local_workers(runs: Sequence[Run], jobs: int, timeout: float | None) -> Outcomes:
    workers = [Worker() for _ in range(min(jobs, len(runs)))]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def execute(run: bytes) -> Any:
        worker = idle.get()
        try:
            return worker.execute(run, timeout)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    waiting = iter(enumerate(runs))
    positions: dict[Future[Any], int] = {}
    try:
        while True:
            # Only a few are out at a time, or their predictions and models would pile up before they are logged.
            for position, run in islice(waiting, 2 * len(workers) + 2 - len(positions)):
                # Logging fills a table's caches, so another thread could find them changing as it pickles.
                positions[threads.submit(execute, pickled(run))] = position
            if not positions:
                return
            future = min(wait(positions, return_when=FIRST_COMPLETED).done, key=positions.__getitem__)
            yield positions.pop(future), future.result()
    finally:
        for worker in workers:
            worker.interrupt()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
