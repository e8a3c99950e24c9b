"""How long a search may run: in evaluations, in seconds, and without progress."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from numba.core import event

from suffrage.errors import UserError

NOTHING_LEFT = "nothing left to try"

# numba holds this lock while it compiles a kernel, or loads one from its cache.
_numba_events: Any = event
_COMPILING = _numba_events.TimingListener()
_numba_events.register("numba:compiler_lock", _COMPILING)


def _now() -> float:
    """Read a time that stands still during compilation, which only the first fit of a process would pay for."""
    return time.perf_counter() - (float(_COMPILING.duration) if _COMPILING.done else 0.0)


class BudgetSpent(UserError):
    """Interrupts a search that asks for more than is left. It reaches the user only if there is no model yet."""

    def __init__(self, message: str = "the budget was spent before the first population was scored; raise it") -> None:
        super().__init__(message)


@dataclass
class ClockRecord:
    """The `clocks` with a limit that some fits started, in order. With `replayed` stops, they stop as those did."""

    replayed: Sequence[int] | None = None
    clocks: list["Clock"] = field(default_factory=list)

    @property
    def stops(self) -> list[int]:
        """For each clock, the number of the reading at which its time was up, or 0 if it never was."""
        return [clock.stopped_at for clock in self.clocks]


_RECORD: ContextVar[ClockRecord | None] = ContextVar("clock record", default=None)


@contextmanager
def recorded_clocks(replayed: Sequence[int] | None = None) -> Iterator[ClockRecord]:
    """Record where the fits inside run out of time. Given an earlier record's `stops`, they end at the same step."""
    token = _RECORD.set(record := ClockRecord(replayed))
    try:
        yield record
    finally:
        _RECORD.reset(token)


class Clock:
    """Says when the time is up. A search reads it at the same steps in every run, so a count of them replays it."""

    def __init__(self, max_seconds: float | None = None) -> None:
        self.max_seconds, self.stopped_at = max_seconds, 0
        self._started, self._readings = _now(), 0
        self._replayed_stop: int | None = None
        if max_seconds is not None and (record := _RECORD.get()):
            if record.replayed is not None and len(record.clocks) < len(record.replayed):
                self._replayed_stop = record.replayed[len(record.clocks)]
            record.clocks.append(self)

    @property
    def seconds(self) -> float:
        """The time since it started. Nothing that steers a search may read this."""
        return _now() - self._started

    def part(self, share: float) -> "Clock":
        """Start a clock for one step of the work, with this share of the time that is left."""
        if self.max_seconds is None or share == 1:
            return self
        return Clock(share * (self.max_seconds - self.seconds))

    def is_up(self) -> bool:
        if self.max_seconds is None or self.stopped_at:
            return bool(self.stopped_at)
        self._readings += 1
        is_replay = self._replayed_stop is not None
        if self._readings == self._replayed_stop if is_replay else self.seconds >= self.max_seconds:
            self.stopped_at = self._readings
        return bool(self.stopped_at)


@dataclass(eq=False)
class Budget:
    """What one search may spend, and the `evaluations` that it has spent. It never passes `max_evaluations`.

    Its best score must gain more than the share `tolerance` in any `patience` steps. The `default_budget` of
    evaluations is for a user who sets no limit. A local search leaves the `reserve`, so that what it found can still
    be scored. What a part spends is charged to its `whole` too.
    """

    max_evaluations: float = math.inf
    clock: Clock = field(default_factory=Clock)
    patience: int | None = None
    tolerance: float = 0.0
    default_budget: float = math.inf
    evaluations: int = 0
    reserve: int = 0
    whole: "Budget | None" = None
    _bests: deque[float] = field(default_factory=deque)
    _has_searched: bool = False

    @property
    def is_limited(self) -> bool:
        return self.max_evaluations < math.inf or self.clock.max_seconds is not None

    @property
    def left(self) -> float:
        return self.max_evaluations - self.evaluations

    @property
    def spare(self) -> float:
        """The evaluations that are left beyond the reserve."""
        return max(0, self.left - self.reserve)

    def part(self, share: float, at_least: int = 0) -> "Budget":
        """Set aside a share of the evaluations and of the time that are left. What it does not spend stays here."""
        most = self.left if self.left == math.inf else min(self.left, max(at_least, round(share * self.left)))
        return Budget(most, self.clock.part(share), whole=self)

    def spend(self, evaluations: int = 1) -> None:
        """Count evaluations, or raise BudgetSpent if so many are not left."""
        if self.evaluations + evaluations > self.max_evaluations:
            raise BudgetSpent
        self.evaluations += evaluations
        if self.whole:
            self.whole.spend(evaluations)

    def allowance(self, wanted: int) -> int:
        """Say how many of its `wanted` steps a local search may take. The first runs however late, to give a model."""
        is_late = self._has_searched and self.clock.is_up()
        self._has_searched = True
        return 0 if is_late else int(min(wanted, self.spare))

    def is_spent(self) -> bool:
        return not self.spare or self.clock.is_up()

    def record_step(self, best: float) -> None:
        """Note the best score so far, where higher is better, after a generation or whatever `patience` counts."""
        if self.patience is not None:
            self._bests.append(best)
            if len(self._bests) > self.patience + 1:
                self._bests.popleft()

    def stop_reason(self) -> str:
        """Name the limit that has been reached, or give an empty text."""
        reached = {
            "max_evaluations": not self.spare,
            "max_seconds": self.clock.is_up(),
            "patience": self._has_stalled(),
            "default budget": self.evaluations >= self.default_budget,
        }
        return next((limit for limit, is_reached in reached.items() if is_reached), "")

    def _has_stalled(self) -> bool:
        if self.patience is None or len(self._bests) <= self.patience:
            return False
        return self._bests[-1] - self._bests[0] <= self.tolerance * abs(self._bests[-1])
