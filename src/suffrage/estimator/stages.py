"""The models that a search would have ended with, had it stopped earlier. They give its held-out curves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from suffrage.data.columns import Array


@dataclass(frozen=True)
class Stage:
    """What a fit had spent at some point, and how its best model by then would `predict` the labels of a table.

    The model is finished only when it is asked, so that it costs the fit no time. An outside algorithm has no
    `generation` that we could count.
    """

    generation: int | None
    evaluations: int
    seconds: float
    predict: Callable[[Any], Array]


Stages = list[Stage]  # in order, and the last is the fitted model


def is_staged(step: int) -> bool:
    """Keep the steps 0, 1, 2, 3, 5, 7, 10, 20, 30, 50, 70, 100 and so on."""
    return str(step).rstrip("0") in ("", "1", "2", "3", "5", "7")
