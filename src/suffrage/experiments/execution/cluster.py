"""Executing runs on a Dask cluster. Data and code travel with each run, so workers need no shared disk."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from suffrage.errors import UserError
from suffrage.experiments.execution.executors import Outcomes, pickled
from suffrage.experiments.execution.worker import Worker
from suffrage.experiments.runs import Run
from suffrage.experiments.versions import versions
from suffrage.progress import say

_this_thread = threading.local()


def connect_cluster(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise UserError(
            "--scheduler needs Dask; install suffrage with its extra, as in pip install '.[dask]'"
        ) from None
    client: Any = distributed.Client
    try:
        return client(address, timeout=5)
    except (OSError, ValueError):
        raise UserError(f"no Dask scheduler answers at {address}; start one with `dask scheduler`") from None


def _execute(payload: bytes, expected: dict[str, str]) -> Any:
    # A result is stored under the versions of the machine that asked for it.
    if other := [name for name, version in versions().items() if name != "python" and version != expected[name]]:
        return f"a Dask worker has another version of {', '.join(other)}; install the same everywhere"
    if not hasattr(_this_thread, "worker"):
        _this_thread.worker = Worker()
    return _this_thread.worker.execute(payload)


def on_cluster(runs: Sequence[Run], client: Any) -> Outcomes:
    import distributed

    dask: Any = distributed
    if not client.nthreads():
        say("The scheduler has no workers yet; waiting for `dask worker`.")
    waiting = iter(enumerate(runs))
    positions: dict[Any, int] = {}
    try:
        while True:
            # Only a few runs a thread are out at a time, since each carries its table.
            for position, run in islice(waiting, max(0, 2 + 2 * sum(client.nthreads().values()) - len(positions))):
                positions[client.submit(_execute, pickled(run), versions(), pure=False)] = position
            if not positions:
                return
            for future in dask.wait(list(positions), return_when="FIRST_COMPLETED").done:
                try:
                    outcome = future.result()
                except Exception as error:
                    outcome = f"Dask could not execute the run: {type(error).__name__}: {error}"
                yield positions.pop(future), outcome
    finally:
        with suppress(OSError):
            client.cancel(list(positions))
