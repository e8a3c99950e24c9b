"""Executing many runs. Each executor yields a run's position and its outcome, as soon as it is known."""

import sys
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import redirect_stdout
from pickle import PicklingError
from queue import SimpleQueue
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from suffrage.errors import UserError
from suffrage.experiments.execution.worker import Worker, attempt
from suffrage.experiments.runs import Run

Outcomes = Generator[tuple[int, Any], None, None]


def pickled(run: Run) -> bytes:
    try:
        return bytes(cloudpickle.dumps(run))
    except (TypeError, ValueError, PicklingError) as error:
        raise UserError(f"{run.competitor.label} cannot be sent to a worker ({error}); use one job") from None


def in_this_process(runs: Sequence[Run]) -> Outcomes:
    with threadpool_limits(1):
        for position, run in enumerate(runs):
            with redirect_stdout(sys.stderr):
                outcome = attempt(run)
            yield position, outcome


def on_local_workers(runs: Sequence[Run], jobs: int) -> Outcomes:
    workers = [Worker() for _ in range(min(jobs, len(runs)))]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def execute(run: Run) -> Any:
        worker = idle.get()
        try:
            return worker.execute(pickled(run))
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    try:
        positions = {threads.submit(execute, run): position for position, run in enumerate(runs)}
        for future in as_completed(positions):
            yield positions.pop(future), future.result()
    finally:
        for worker in workers:
            worker.interrupt()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
