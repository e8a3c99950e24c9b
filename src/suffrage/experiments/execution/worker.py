"""A process that executes one task at a time, for the thread that owns it.

Each task has a process to itself, so a crash costs one attempt at one task, and nothing else draws from the
global generators that stock DEAP operators use. That holds on a Dask worker too, which draws from them.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

from suffrage.processes import OWN_GROUP, Child, end_with, start_module, stop

ATTEMPTS = 3
STARTED, SECONDS_TO_START = b"started", 600  # importing and compiling do not count toward a timeout
SECONDS_OF_A_TASK = 1.0  # After these, a task hands in the folds that it has done, and begins no other.
FORGET, SECONDS_TO_FORGET = b"forget", 5  # tells a worker that its study is over
LATE = "the run was stopped at its timeout"


class Task(NamedTuple):
    """Some `folds` of a run, or all of them if None. With every fold `done`, it only puts them together."""

    folds: Sequence[int] | None
    clock_stops: Sequence[Sequence[int]] = ()
    done: Sequence[Any] = ()


@contextmanager
def unpickled(payload: bytes) -> Iterator[Any]:
    """Give a run, with the modules and the parts that the user has added in place."""
    from suffrage.experiments.metrics import METRICS
    from suffrage.experiments.user_modules import opened
    from suffrage.model.kinds import KINDS

    with opened(pickle.loads(payload)) as (run, kinds, metrics):
        KINDS.update(kinds)
        METRICS.update(metrics)
        yield run


def _do(run: Any, task: Task) -> Any:
    from suffrage.experiments.evaluation.runs import Folds

    folds, done, started = Folds(run), list(task.done), time.perf_counter()
    stops = dict(enumerate(task.clock_stops))
    for number in range(len(folds.splits)) if task.folds is None else task.folds:
        done.append(folds.execute(number, clock_stops=stops.get(number)))
        is_all = len(done) == len(folds.splits) and not run.log_model
        if time.perf_counter() - started > SECONDS_OF_A_TASK and not is_all:
            return done
    if len(done) < len(folds.splits):
        return done
    result = folds.stored_result(done)
    result.metrics()  # here, since the one process that logs is a grid's bottleneck
    return result


def attempt(run: Any, task: Task, starting: Callable[[], None] = lambda: None) -> Any:
    """Give the run's Result if the task completes it, or else a list of its folds, or the traceback of a failure."""
    from suffrage.experiments.methods.precompilation import warm_up

    try:
        with unpickled(run) if isinstance(run, bytes) else nullcontext(run) as ready:
            warm_up(ready.estimator())
            starting()
            return _do(ready, task)
    except (Exception, SystemExit):
        return traceback.format_exc()


def _forget() -> bool:
    from suffrage.experiments.user_modules import forget_parcels

    return forget_parcels()


class Worker:
    def __init__(self) -> None:
        self._process: Child | None = None
        self._stopped = self._late = False

    def execute(self, run: bytes, task: Task, timeout: float | None = None) -> Any:
        """What `attempt` gives for a pickled run. A process that dies is replaced, and one that is late is killed."""
        status, self._late = None, False
        for _ in range(ATTEMPTS):
            process = self._process = self._process or _start()
            if self._stopped:
                break
            assert process.stdin
            try:
                pickle.dump((run, task), process.stdin)
                process.stdin.flush()
                answer = self._answer(process, timeout and timeout + SECONDS_TO_START)
                return self._answer(process, timeout) if answer == STARTED else answer
            except (EOFError, OSError, pickle.UnpicklingError):
                status = self._reap()
            if self._late:
                return LATE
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

    def rest(self) -> None:
        """Tell the process that its study is over, without waiting for it. Call `wake` before the next task."""
        if self._process and self._process.stdin:
            with suppress(OSError):
                pickle.dump((FORGET, None), self._process.stdin)
                self._process.stdin.flush()

    def wake(self) -> None:
        """End the process if it has died while resting, or could not forget its study."""
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            if self._process and self._process.poll() is None and self._answer(self._process, SECONDS_TO_FORGET):
                return
        self._reap()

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
            run, task = pickle.load(payloads)
            send(_forget() if run == FORGET else attempt(run, task, lambda: send(STARTED)))
    os._exit(signal.SIGTERM)


if __name__ == "__main__":
    _serve()
