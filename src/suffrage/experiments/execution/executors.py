"""The places where tasks are done: this process, and local workers."""

import atexit
import os
import pickle
import sys
import sysconfig
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import LifoQueue
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from suffrage.errors import UserError
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.worker import Task, Worker, attempt
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.user_modules import (
    PICKLING_ERRORS,
    classes_for,
    code_files,
    creator_holding,
    pack,
    within_reach,
)
from suffrage.model.kinds import KINDS

SECONDS_OF_REST = 300  # Workers that no study has used for this long give their memory back.


class Pool(Protocol):
    """`backlog` is the number of tasks that wait for each worker, so that none is idle while a run is logged."""

    backlog: int

    def n_workers(self) -> int: ...

    def submit(self, run: Run, task: Task, timeout: float | None) -> Any:
        """Start a task, and return its future."""

    def outcome(self, future: Any) -> Any: ...

    def close(self) -> None: ...


def pickled(run: Run) -> bytes:
    metrics = {name: metric for name, metric in METRICS.items() if name == run.competitor.tune_metric}
    try:
        return pickle.dumps(pack((run, within_reach(KINDS, run.competitor), metrics)))
    except PICKLING_ERRORS as error:
        raise UserError(
            f"{run.competitor.label} cannot be sent to a worker ({error}); use one job and no timeout"
        ) from None


def can_travel(runs: Sequence[Run]) -> bool:
    try:
        return all(map(pickled, {(id(run.competitor), id(run.protocol)): run for run in runs}.values()))
    except UserError:
        return False


class ThisProcess:
    backlog = 0

    def __init__(self) -> None:
        self._limits = threadpool_limits(1)

    def n_workers(self) -> int:
        return 1

    def submit(self, run: Run, task: Task, timeout: float | None) -> Future[Any]:
        future: Future[Any] = Future()
        with redirect_stdout(sys.stderr), creator_holding(classes_for(run.competitor)):
            future.set_result(attempt(run, task))
        return future

    def outcome(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        self._limits.restore_original_limits()


def _surroundings() -> tuple[Any, ...]:
    """Give what a process takes from this one as it starts, and the time at which a package was last installed."""
    files = []
    for file in (".", 2):
        with suppress(OSError):  # A program with a window may have no standard error.
            files.append(os.stat(file).st_ino)  # noqa: PTH116
    installed = Path(sysconfig.get_path("purelib")).stat().st_mtime_ns
    return dict(os.environ), list(sys.path), Path.cwd(), files, installed, dict(KINDS), dict(METRICS)


@dataclass
class _Resting:
    """Workers between studies, with the `surroundings` that they started in and the user's `code` that they ran."""

    workers: list[Worker]
    surroundings: tuple[Any, ...]
    code: set[tuple[str, bytes]]
    timer: threading.Timer


_resting: dict[int, list[_Resting]] = {}  # by the id of their parent, since a fork of it must leave them alone


def _take_resting() -> _Resting | None:
    with suppress(IndexError):
        resting = _resting.get(os.getpid(), []).pop()
        resting.timer.cancel()
        return resting
    return None


@atexit.register
def end_resting_workers() -> None:
    while resting := _take_resting():
        for worker in resting.workers:
            worker.close()


class LocalWorkers:
    """A worker's process starts with its first task, so a study with little to do starts few.

    The next study takes them over, unless that could give another result than new ones would.
    """

    backlog = 1

    def __init__(self, count: int, runs: Sequence[Run]) -> None:
        parts = {(id(run.competitor), id(run.protocol)): (run.competitor, run.protocol) for run in runs}
        self._code = {file for part in parts.values() for file in code_files(part).items()}
        self._surroundings, self._workers = _surroundings(), []
        if resting := _take_resting():
            if resting.surroundings == self._surroundings and resting.code <= self._code:
                self._workers = resting.workers[:count]
            for worker in resting.workers[len(self._workers) :]:
                worker.close()
        for worker in self._workers:
            worker.wake()
        self._workers += [Worker() for _ in range(count - len(self._workers))]
        self._threads, self._n_unsettled = ThreadPoolExecutor(count), 0
        self._idle: LifoQueue[Worker] = LifoQueue()  # so that one that has started is preferred
        for worker in reversed(self._workers):
            self._idle.put(worker)

    def n_workers(self) -> int:
        return len(self._workers)

    def _execute(self, run: bytes, task: Task, timeout: float | None) -> Any:
        worker = self._idle.get()
        try:
            return worker.execute(run, task, timeout)
        finally:
            self._idle.put(worker)

    def submit(self, run: Run, task: Task, timeout: float | None) -> Future[Any]:
        self._n_unsettled += 1
        # Logging fills a table's caches, so another thread could find them changing as it pickles.
        return self._threads.submit(self._execute, pickled(run), task, timeout)

    def outcome(self, future: Future[Any]) -> Any:
        if not isinstance(outcome := future.result(), str):  # A failure may have left its worker in any state.
            self._n_unsettled -= 1
        return outcome

    def close(self) -> None:
        if self._n_unsettled:
            for worker in self._workers:
                worker.interrupt()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            if self._n_unsettled:
                worker.close()
            else:
                worker.rest()
        if not self._n_unsettled:
            timer = threading.Timer(SECONDS_OF_REST, end_resting_workers)
            timer.daemon = True
            _resting.setdefault(os.getpid(), []).append(_Resting(self._workers, self._surroundings, self._code, timer))
            timer.start()
