"""How long a search runs. Work is counted in models scored and never by the clock, so that a seed fixes the result."""

import math
from dataclasses import dataclass
from typing import Any

from suffrage.fitness.tuning import SHARED


def step_share(n_words: int) -> float:
    """The share of its steps that a local search takes. On a long table each costs more, and fewer are needed."""
    return float(min(1.0, (SHARED.full_effort_words / n_words) ** SHARED.effort_power))


def evaluation_budget(n_words: int) -> float:
    """How many models to score at most, on bitsets of this length. Past 100,000 rows the work stays level."""
    return float(min(SHARED.evaluations / n_words**0.5, SHARED.most_work / n_words))


@dataclass(frozen=True)
class Stop:
    """A `stop` for `evolve`, which names the limit that a search has reached, or gives an empty text.

    `patience` generations must gain more than the share `tolerance`: in the logbook's `loss` if it has one, and
    otherwise in the best fitness. With `after_seeding`, the first generation is not charged to the `default_budget`.
    """

    max_evaluations: float = math.inf
    patience: int | None = None
    tolerance: float = 0.001
    default_budget: float = math.inf
    after_seeding: bool = False
    target_fitness: float = math.inf

    def __call__(self, logbook: Any) -> str:
        spent, free = logbook[-1]["evaluations"], logbook[0]["evaluations"] if self.after_seeding else 0
        reached = {
            "target_fitness": logbook[-1]["best_fitness"] >= self.target_fitness,
            "max_evaluations": spent >= self.max_evaluations,
            "patience": self._has_stalled(logbook),
            "default budget": spent - free >= self.default_budget,
        }
        return next((limit for limit, is_reached in reached.items() if is_reached), "")

    def _has_stalled(self, logbook: Any) -> bool:
        if self.patience is None or len(logbook) <= self.patience:
            return False
        records = logbook[-1], logbook[-1 - self.patience]
        now, then = (-record["loss"] if "loss" in record else record["best_fitness"] for record in records)
        return bool(now - then <= self.tolerance * abs(now))
