"""A process that executes one run at a time, for the thread that owns it.

Each run has a process to itself, so a crash costs one attempt at one run, and nothing else draws from the
global generators that stock DEAP operators use. That holds on a Dask worker too, which draws from them.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

ATTEMPTS = 3
STARTED, SECONDS_TO_START = b"started", 600  # importing and compiling do not count toward a timeout
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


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
        self._process: subprocess.Popen[bytes] | None = None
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

    def _answer(self, process: "subprocess.Popen[bytes]", seconds: float | None) -> Any:
        def give_up() -> None:
            self._late = True
            _kill(process)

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
            _kill(process)
        return process.wait()

    def interrupt(self) -> None:
        """Make `execute` return soon. Safe from another thread."""
        self._stopped = True
        if process := self._process:
            _kill(process)

    def close(self) -> None:
        self._reap()


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """With any processes that the user's code has started."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _start() -> "subprocess.Popen[bytes]":
    environment = _ONE_THREAD | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    # In its own session, Ctrl-C reaches only the parent, which then stops its workers.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,
    )


def _serve() -> None:
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a user's code prints must stay out of the results
    payloads: SimpleQueue[bytes] = SimpleQueue()

    def receive() -> None:
        # Input ends when the parent dies, however it dies, and this process must not outlive it.
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                payloads.put(pickle.load(sys.stdin.buffer))
        os._exit(signal.SIGTERM)

    def send(answer: Any) -> None:
        pickle.dump(answer, results)
        results.flush()

    threading.Thread(target=receive, daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            send(attempt(payloads.get(), lambda: send(STARTED)))
    os._exit(signal.SIGTERM)


if __name__ == "__main__":
    _serve()
