"""The wrapper round an outside algorithm's fitness function. It counts, keeps the best, and ends the search."""

import ctypes
import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, NoReturn

import numpy as np

from suffrage.budget import Budget
from suffrage.errors import UserError
from suffrage.estimator.stages import is_staged

PAUSES_WAITED = 20  # A loop has stopped evaluating after so many times its longest pause so far.
WAIT_FOR_FIRST = 6  # times the usual wait, since a search may compile or load things first
SECONDS_BETWEEN_LOOKS = 0.1
IDLE = "no more evaluations"
ELSEWHERE = (
    "the fitness would be counted in another process or thread; remove the toolbox's parallel map, "
    "and let a grid's jobs use the cores"
)


class _Spent(BaseException):
    """Ends a loop. It is no Exception, since fitness functions often catch those."""


class Member(NamedTuple):
    """A copy of an individual, with what the fitness function returned for it."""

    individual: Any
    fitness: tuple[float, ...]


class Snapshot(NamedTuple):
    evaluations: int
    seconds: float
    front: list[Member]


class _Tracked:
    def __init__(self, tracker: "Tracker", fitness: Callable[..., Any], weights: Sequence[float] | None) -> None:
        self._tracker, self._fitness, self._weights = tracker, fitness, weights

    def __call__(self, individual: Any, /, *arguments: Any, **options: Any) -> Any:
        return self._tracker.evaluate(
            individual, lambda: self._fitness(individual, *arguments, **options), self._weights
        )

    def __reduce__(self) -> NoReturn:
        raise UserError(ELSEWHERE)


class Tracker:
    """`front` has the individuals that none so far beats, the best first. With one objective there is only one."""

    def __init__(self, budget: Budget, idle_seconds: float) -> None:
        self.budget, self.stop_reason = budget, ""
        self.snapshots: list[Snapshot] = []
        self._by_merit: dict[tuple[float, ...], Member] = {}
        self._n_improvements, self._owner = 0, (os.getpid(), threading.get_ident())
        self._idle_seconds, self._longest_pause = idle_seconds, 0.0
        self._idle_since: float | None = time.perf_counter()  # None during an evaluation

    @property
    def front(self) -> list[Member]:
        return [self._by_merit[merit] for merit in sorted(self._by_merit, reverse=True)]

    def track(self, fitness: Callable[..., Any], weights: Sequence[float] | None = None) -> Callable[..., Any]:
        """Wrap a function of one individual. `weights` are for individuals that have no DEAP fitness to hold them."""
        if not callable(fitness):
            raise UserError("track takes the fitness function itself, as in toolbox.register('evaluate', track(f))")
        return _Tracked(self, fitness, weights)

    def evaluate(self, individual: Any, compute: Callable[[], Any], weights: Sequence[float] | None) -> Any:
        if (os.getpid(), threading.get_ident()) != self._owner:
            raise UserError(ELSEWHERE)
        if self.stop_reason:
            raise _Spent
        if self._idle_since is not None and self.budget.evaluations:
            self._longest_pause = max(self._longest_pause, time.perf_counter() - self._idle_since)
        self._idle_since = None
        self.budget.evaluations += 1
        try:
            score = compute()
            self._consider(individual, score, weights)
        finally:  # An evaluation that fails is spent too, in case the loop catches the error and goes on.
            self._idle_since = time.perf_counter()
            self.budget.record_step(self._n_improvements)
            self.stop_reason = self.budget.stop_reason()
        if self._by_merit and is_staged(self.budget.evaluations):
            self.snapshots.append(Snapshot(self.budget.evaluations, self.budget.clock.seconds, self.front))
        if self.stop_reason:
            raise _Spent
        return score

    def _consider(self, individual: Any, score: Any, weights: Sequence[float] | None) -> None:
        values, has_fitness = tuple(map(float, np.ravel(score))), hasattr(individual, "fitness")
        if weights is None and not has_fitness:
            raise UserError(
                "the individual has no DEAP fitness to say what is best; "
                "write track(f, weights=(1,)) to maximise, or weights=(-1,) to minimise"
            )
        weights = individual.fitness.weights if weights is None else weights
        if len(weights) != len(values):
            raise UserError(f"the fitness gave {len(values)} numbers for {len(weights)} weights")
        merit = tuple(value * weight for value, weight in zip(values, weights, strict=True))
        if any(map(math.isnan, merit)) or any(_is_as_good(known, merit) for known in self._by_merit):
            return
        twin = deepcopy(individual)
        if has_fitness and len(twin.fitness.weights) == len(values):
            twin.fitness.values = values
        kept = {known: member for known, member in self._by_merit.items() if not _is_as_good(merit, known)}
        self._by_merit = kept | {merit: Member(twin, values)}
        self._n_improvements += 1

    def run(self, search: Callable[[], object]) -> None:
        """Call the search until it returns, spends the budget, or stops evaluating."""
        finished, lock = threading.Event(), threading.Lock()

        def watch() -> None:
            while not finished.wait(SECONDS_BETWEEN_LOOKS):
                with lock:
                    if not finished.is_set() and (reason := self._reason_to_interrupt()):
                        self.stop_reason = self.stop_reason or reason
                        _raise_in_thread(self._owner[1], _Spent)
                        return

        threading.Thread(target=watch, daemon=True).start()
        try:
            try:
                search()
            finally:
                with lock:
                    finished.set()
                    _raise_in_thread(self._owner[1], None)  # which takes back an interruption that came too late
        except _Spent:
            pass
        self.stop_reason = self.stop_reason or "end of the loop"

    def _reason_to_interrupt(self) -> str:
        """A loop that calls no fitness gives us no step to stop at. Its best cannot change, so any moment will do."""
        if (since := self._idle_since) is None:
            return ""
        idle = time.perf_counter() - since
        if not self.budget.evaluations:
            return "no evaluations" if idle > WAIT_FOR_FIRST * self._idle_seconds else ""
        return IDLE if idle > max(self._idle_seconds, PAUSES_WAITED * self._longest_pause) else ""


def _is_as_good(merit: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return all(own >= theirs for own, theirs in zip(merit, other, strict=True))


def _raise_in_thread(thread: int, error: type[BaseException] | None) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread), None if error is None else ctypes.py_object(error)
    )
