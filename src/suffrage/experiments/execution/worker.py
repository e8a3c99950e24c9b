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
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

ATTEMPTS = 3
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def attempt(run: Any) -> Any:
    """A run's Result, or the traceback of its failure."""
    from suffrage.experiments.runs import execute

    try:
        return execute(pickle.loads(run) if isinstance(run, bytes) else run)
    except (Exception, SystemExit):
        return traceback.format_exc()


class Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def execute(self, payload: bytes) -> Any:
        """What `attempt` gives for a pickled run. A process that dies is replaced."""
        status = None
        for _ in range(ATTEMPTS):
            if self._stopped:
                break
            process = self._process = self._process or _start()
            assert process.stdin and process.stdout
            try:
                pickle.dump(payload, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                status = self._reap()
        return f"the worker process died {ATTEMPTS} times on this run, last with status {status}"

    def _reap(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        with suppress(OSError), process:
            process.kill()
        return process.wait()

    def interrupt(self) -> None:
        """Make `execute` return soon. Safe from another thread."""
        self._stopped = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        self._reap()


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

    threading.Thread(target=receive, daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            pickle.dump(attempt(payloads.get()), results)
            results.flush()
    os._exit(signal.SIGTERM)


if __name__ == "__main__":
    _serve()
