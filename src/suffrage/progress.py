"""Progress and messages, on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(total: int, unit: str = "runs") -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step. A terminal gets a bar, and a log an occasional line."""
    console = Console(stderr=True)
    columns = (unit, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "left", TimeRemainingColumn())
    started = reported = time.monotonic()
    with Progress(*columns, console=console, redirect_stdout=False, speed_estimate_period=3600) as bar:
        task = bar.add_task("", total=total)

        def advance() -> None:
            nonlocal reported
            bar.advance(task)
            now, done = time.monotonic(), int(bar.tasks[0].completed)
            if not console.is_terminal and now - reported > SECONDS_BETWEEN_LINES:
                say(f"{done}/{total} {unit}, about {(now - started) * (total - done) / done:.0f} s left")
                reported = now

        yield advance


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"note: {note}")
