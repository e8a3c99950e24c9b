"""Sharing runs among workers. A quick run is one task, and a long one is parted into its folds."""

import time
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from suffrage.experiments.evaluation.fold_results import FoldResult
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.executors import Pool
from suffrage.experiments.execution.worker import LATE, Task

SECONDS_UNTIL_LONG = 5.0  # A run that has been silent for this long is reported as running.


@dataclass(eq=False)
class Job:
    """A run, with the folds that are `done`, and each fold's `clock_stops` if it replays a stored run."""

    run: Run
    done: dict[int, FoldResult] = field(default_factory=dict)
    clock_stops: Sequence[Sequence[int]] = ()
    _tasks: deque[Task] = field(default_factory=deque)
    _n_out: int = 0
    _seconds: float = 0.0
    _failure: str = ""

    def _plan(self, folds: Sequence[int], at_once: int) -> None:
        self._tasks += (Task(folds[at : at + at_once], self.clock_stops) for at in range(0, len(folds), at_once))

    def _missing(self) -> list[int]:
        n_folds = len(self.run.protocol.splits(self.run.data, self.run.seed))
        return [number for number in range(n_folds) if number not in self.done]

    def begin(self) -> None:
        if not self.done:
            self._tasks.append(Task(None, self.clock_stops))
        elif missing := self._missing():
            self._plan(missing, 1)
        else:
            self._tasks.append(Task([], done=list(self.done.values())))

    def next_task(self, most_out: int) -> Task | None:
        if not self._tasks or self._n_out >= most_out:
            return None
        self._n_out += 1
        return self._tasks.popleft()

    def seconds_left(self, task: Task, timeout: float | None) -> float | None:
        """Count the time of this call's folds. Putting them together, with any fit on all rows, has its own limit."""
        return timeout if timeout is None or task.done else timeout - self._seconds

    def take(self, task: Task, outcome: list[FoldResult] | Result | str, timeout: float | None) -> Result | str | None:
        """Note what a task gave. If that ends the run, return its result or its failure."""
        self._n_out -= 1
        if isinstance(outcome, Result):
            self.done = {}
            return outcome
        if isinstance(outcome, str):
            self._failure = self._failure or outcome
        else:
            self.done |= {fold.number: fold for fold in outcome}
            self._seconds += sum(fold.seconds for fold in outcome)
            self._plan(self._missing() if task.folds is None else task.folds[len(outcome) :], len(outcome))
            if self._tasks and timeout is not None and self._seconds >= timeout:
                self._failure = self._failure or LATE
        if self._failure:
            self._tasks.clear()
            if self._n_out:  # Those folds are worth keeping.
                return None
            self.done = {}
            return f"{LATE} of {timeout:g} s" if self._failure == LATE else self._failure
        if not self._tasks and not self._n_out:
            self._tasks.append(Task([], done=list(self.done.values())))
        return None


def outcomes(
    jobs: Sequence[Job], pool: Pool, timeout: float | None
) -> Generator[tuple[int, list[FoldResult] | Result | str], None, None]:
    """Yield a job's position with its result or its failure, and before that with any news of a long run.

    The news is a list of the folds that have just finished, which is empty if it only says that the run has begun.
    """
    waiting = iter(range(len(jobs)))
    active: list[int] = []
    out: dict[Any, tuple[int, Task]] = {}
    began: dict[int, float] = {}
    finished: SimpleQueue[Any] = SimpleQueue()

    def next_task(n_workers: int) -> tuple[int, Task] | None:
        for position in active:
            if task := jobs[position].next_task(n_workers):
                return position, task
        if (new := next(waiting, None)) is None:
            return None
        jobs[new].begin()
        active.append(new)
        return next_task(n_workers)

    while True:
        # Only a few are out at a time, or their predictions and models would pile up before they are logged.
        n_workers = pool.n_workers()
        while len(out) < n_workers * (1 + pool.backlog) + pool.backlog and (found := next_task(max(n_workers, 1))):
            position, task = found
            future = pool.submit(jobs[position].run, task, jobs[position].seconds_left(task, timeout))
            out[future] = found
            future.add_done_callback(finished.put)
        if not out:
            return
        for position, _ in islice(out.values(), n_workers):  # The oldest tasks are those at work.
            if time.monotonic() - began.setdefault(position, time.monotonic()) > SECONDS_UNTIL_LONG:
                began[position] = float("inf")
                yield position, []
        try:
            future = finished.get(timeout=1)
        except Empty:
            continue
        position, task = out.pop(future)
        if isinstance(outcome := pool.outcome(future), list):
            yield position, outcome
        if (ending := jobs[position].take(task, outcome, timeout)) is not None:
            active.remove(position)
            yield position, ending
