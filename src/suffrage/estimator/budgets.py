"""How long a search runs. Work is counted in models scored and never by the clock, so that a seed fixes the result."""

from collections.abc import Callable
from typing import Any


def step_share(n_words: int) -> float:
    """The share of its steps that a local search takes. On a long table each costs more, and fewer are needed."""
    return float(min(1.0, (32 / n_words) ** 0.33))


def evaluation_budget(n_words: int) -> float:
    """How many models to score at most, on bitsets of this length. Past 100,000 rows the work stays level."""
    return float(min(6e6 / n_words**0.5, 2.5e8 / n_words))


def spent(max_evaluations: float) -> Callable[[Any], bool]:
    """A `stop` for when the budget is spent."""
    return lambda logbook: bool(logbook[-1]["evaluations"] >= max_evaluations)


def stalled(patience: int, max_evaluations: float, tolerance: float = 0.001) -> Callable[[Any], bool]:
    """A `stop` for when the budget is spent, or `patience` generations gain under `tolerance`.

    The gain is in the logbook's `loss` if it has one, and otherwise in the best fitness.
    """

    def stop(logbook: Any) -> bool:
        records = (logbook[max(0, len(logbook) - back)] for back in (1, 1 + patience))
        now, then = (-record["loss"] if "loss" in record else record["best_fitness"] for record in records)
        idle = len(logbook) > patience and now - then <= tolerance * abs(now)
        return idle or spent(max_evaluations)(logbook)

    return stop
