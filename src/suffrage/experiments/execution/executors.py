"""The places where tasks are done: this process, and local workers."""

import pickle
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import redirect_stdout
from queue import LifoQueue
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from suffrage.errors import UserError
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.worker import Task, Worker, attempt
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.user_modules import PICKLING_ERRORS, classes_for, creator_holding, pack, within_reach
from suffrage.model.kinds import KINDS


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


class LocalWorkers:
    """A worker's process starts with its first task, so a study with little to do starts few."""

    backlog = 1

    def __init__(self, count: int) -> None:
        self._workers, self._threads = [Worker() for _ in range(count)], ThreadPoolExecutor(count)
        self._idle: LifoQueue[Worker] = LifoQueue()  # so that one that has started is preferred
        for worker in self._workers:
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
        # Logging fills a table's caches, so another thread could find them changing as it pickles.
        return self._threads.submit(self._execute, pickled(run), task, timeout)

    def outcome(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        for worker in self._workers:
            worker.interrupt()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()
