"""Progress and messages, on standard error."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

SECONDS_BETWEEN_LINES = 10.0
LONGER_WAIT = 0.1  # of the time so far, if that is more, so that a long job does not flood its log

_search_steps: ContextVar[Counter[str] | None] = ContextVar("search_steps", default=None)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"note: {note}")


@contextmanager
def _occasionally(line: Callable[[float], str]) -> Iterator[None]:
    """Say `line(seconds so far)` now and then. A thread does it, since a single step may take minutes."""
    started, finished = time.monotonic(), threading.Event()

    def keep_saying() -> None:
        while not finished.wait(max(SECONDS_BETWEEN_LINES, LONGER_WAIT * (time.monotonic() - started))):
            say(line(time.monotonic() - started))

    (thread := threading.Thread(target=keep_saying, daemon=True)).start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


@contextmanager
def progress(total: int, unit: str = "runs") -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step. A terminal gets a bar, and a log an occasional line."""
    from rich.console import Console  # late, since every learner imports this module
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (unit, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "left", TimeRemainingColumn())
    with Progress(*columns, console=console, redirect_stdout=False, speed_estimate_period=3600) as bar:
        task = bar.add_task("", total=total)

        def line(seconds: float) -> str:
            if not (done := int(bar.tasks[0].completed)):
                return f"0/{total} {unit} after {seconds:.0f} s"
            return f"{done}/{total} {unit}, about {seconds * (total - done) / done:.0f} s left"

        with nullcontext() if console.is_terminal else _occasionally(line):
            yield lambda: bar.advance(task)


def count_step(kind: str) -> None:
    """Count one step of a search, such as one of its "generations". Only `search_progress` shows the counts."""
    if (steps := _search_steps.get()) is not None:
        steps[kind] += 1


@contextmanager
def search_progress() -> Iterator[None]:
    """Say how far the searches inside have come, if they take long."""
    steps = Counter[str]()

    def line(seconds: float) -> str:
        counts = "".join(f", {kind}: {count}" for kind, count in steps.copy().items())
        return f"Searching for {seconds:.0f} s{counts}"

    token = _search_steps.set(steps)
    try:
        with _occasionally(line):
            yield
    finally:
        _search_steps.reset(token)
