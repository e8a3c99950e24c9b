"""Executing runs on a Dask cluster. Data and code travel with each run, so workers need no shared disk."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from suffrage.errors import UserError
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.executors import pickled
from suffrage.experiments.execution.worker import Task, Worker
from suffrage.experiments.versions import versions
from suffrage.progress import say

PATIENCE = 10  # seconds

# On a Dask worker: the processes of each grid by thread, and the grids that have ended.
_workers: dict[str, dict[int, Worker]] = {}
_ended: set[str] = set()


@contextmanager
def connect_cluster(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise UserError(
            "--scheduler needs Dask; install suffrage with its extra, as in pip install '.[dask]'"
        ) from None
    # Dask would log a traceback for each try at a lost connection.
    dask: Any = distributed
    levels = {logger: logger.level for logger in map(logging.getLogger, ("distributed", "distributed.client"))}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        try:
            client = dask.Client(address, timeout=5, set_as_default=False)
        except (OSError, ValueError):
            raise UserError(f"no Dask scheduler answers at {address}; start one with `dask scheduler`") from None
        try:
            yield client
        finally:
            with suppress(Exception):
                client.close(timeout=PATIENCE)
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _execute(run: bytes, task: Task, expected: dict[str, str], timeout: float | None, grid: str) -> Any:
    # A result is stored under the versions of the machine that asked for it.
    if other := [name for name, version in versions().items() if name != "python" and version != expected[name]]:
        return f"a Dask worker has another version of {', '.join(other)}; install the same everywhere"
    worker = _workers.setdefault(grid, {}).setdefault(threading.get_ident(), Worker())
    return None if grid in _ended else worker.execute(run, task, timeout)


def _end(grid: str) -> None:
    """Cancelling stops only the tasks that have not begun."""
    _ended.add(grid)
    for worker in _workers.pop(grid, {}).values():
        worker.interrupt()


def _threads(client: Any) -> int:
    async def count() -> int:
        return sum((await client.nthreads()).values())

    try:  # with a deadline, since a scheduler whose machine has gone closes no connection
        return int(client.sync(count, callback_timeout=3 * PATIENCE))
    except Exception:
        raise UserError(
            "the Dask scheduler has stopped answering; finished runs are kept, so run the grid again"
        ) from None


class Cluster:
    backlog = 1

    def __init__(self, client: Any) -> None:
        self._client, self._grid = client, uuid4().hex
        self._futures: set[Any] = set()
        if not _threads(client):
            say("The scheduler has no workers yet; waiting for `dask worker`.")

    def n_workers(self) -> int:
        return _threads(self._client)

    def submit(self, run: Run, task: Task, timeout: float | None) -> Any:
        # As one partial, so that Dask does not search the task for futures, or rebuild it.
        work = partial(_execute, pickled(run), task, versions(), timeout, self._grid)
        self._futures.add(future := self._client.submit(work, key=f"suffrage-{uuid4().hex}"))
        return future

    def outcome(self, future: Any) -> Any:
        self._futures.remove(future)
        try:
            return future.result(3 * PATIENCE)
        except Exception as error:
            _threads(self._client)  # if the scheduler has gone, this is no fault of the run's
            return f"Dask could not execute the run: {type(error).__name__}: {error}"

    def close(self) -> None:
        async def stop() -> None:
            await self._client.cancel(list(self._futures))
            await self._client.run(_end, self._grid, on_error="ignore")

        with suppress(Exception):
            self._client.sync(stop, callback_timeout=PATIENCE)
