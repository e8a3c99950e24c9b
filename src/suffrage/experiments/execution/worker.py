"""A process that executes one run at a time, for the thread that owns it.

Each run has a process to itself, so a crash costs one attempt at one run, and nothing else draws from the
global generators that stock DEAP operators use. That holds on a Dask worker too, which draws from them.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from suffrage.processes import OWN_GROUP, Child, end_with, start_module, stop

ATTEMPTS = 3
STARTED, SECONDS_TO_START = b"started", 600  # importing and compiling do not count toward a timeout


def unpickled(payload: bytes) -> Any:
    """A run, which comes with the parts that the user has added."""
    from suffrage.experiments.metrics import METRICS
    from suffrage.model.kinds import KINDS

    run, kinds, metrics = pickle.loads(payload)
    KINDS.update(kinds)
    METRICS.update(metrics)
    return run


def attempt(run: Any, starting: Callable[[], None] = lambda: None) -> Any:
    """A run's Result, or the traceback of its failure."""
    from suffrage.experiments.evaluation.runs import execute
    from suffrage.experiments.methods.precompilation import warm_up

    try:
        run = unpickled(run) if isinstance(run, bytes) else run
        warm_up(run.estimator())
        starting()
        result = execute(run)
        result.metrics()  # here, since the one process that logs is a grid's bottleneck
        return result
    except (Exception, SystemExit):
        return traceback.format_exc()


class Worker:
    def __init__(self) -> None:
        self._process: Child | None = None
        self._stopped = self._late = False

    def execute(self, payload: bytes, timeout: float | None = None) -> Any:
        """What `attempt` gives for a pickled run. A process that dies is replaced, and one that is late is killed."""
        status, self._late = None, False
        for _ in range(ATTEMPTS):
            process = self._process = self._process or _start()
            if self._stopped:
                break
            assert process.stdin
            try:
                pickle.dump(payload, process.stdin)
                process.stdin.flush()
                answer = self._answer(process, timeout and timeout + SECONDS_TO_START)
                return self._answer(process, timeout) if answer == STARTED else answer
            except (EOFError, OSError, pickle.UnpicklingError):
                status = self._reap()
            if self._late:
                return f"the run was stopped at its timeout of {timeout:g} s"
            if self._stopped:
                break
        return f"the worker process died {ATTEMPTS} times on this run, last with status {status}"

    def _answer(self, process: Child, seconds: float | None) -> Any:
        def give_up() -> None:
            self._late = True
            stop(process)

        assert process.stdout
        timer = threading.Timer(min(seconds or 0, threading.TIMEOUT_MAX), give_up)
        if seconds:
            timer.start()
        try:
            return pickle.load(process.stdout)
        finally:
            timer.cancel()

    def _reap(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        with suppress(OSError), process:
            stop(process)
        return process.wait()

    def interrupt(self) -> None:
        """Make `execute` return soon. Safe from another thread."""
        self._stopped = True
        if process := self._process:
            stop(process)

    def close(self) -> None:
        self._reap()


def _start() -> Child:
    return start_module(__name__, str(os.getpid()), stdin=subprocess.PIPE, stdout=subprocess.PIPE, **OWN_GROUP)


def _serve() -> None:
    # No thread waits on standard input, since on Windows that can hang the import of a compiled library.
    end_with(int(sys.argv[1]))
    gc.set_threshold(300_000)  # as in the command, since the libraries make a million lasting objects
    payloads, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a user's code reads or prints must stay out of those two.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(answer: Any) -> None:
        pickle.dump(answer, results)
        results.flush()

    with suppress(EOFError, OSError, pickle.UnpicklingError):  # the parent has gone
        while True:
            send(attempt(pickle.load(payloads), lambda: send(STARTED)))
    os._exit(signal.SIGTERM)


if __name__ == "__main__":
    _serve()
