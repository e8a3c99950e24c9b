"""What a model keeps of its training rows, to draw on and to compare new rows with."""

from dataclasses import dataclass, field

import numpy as np

from suffrage.model.conditions import Position
from suffrage.model.histograms import Histogram


@dataclass(frozen=True)
class Seen:
    """What training held in a column. Its values ran from `low` to `high`, and those beyond `limits` are far out.

    `novelty` is the share of new rows that are expected to have a new category, by Good and Turing's estimate.
    `small` is the lowest decile of its positive values. Its `codes`, such as 99999999, are no part of its range.
    `absent` are the levels of an ordered column that no row had. Files of earlier releases have no `histogram`.
    """

    column: Position
    had_gaps: bool
    low: float = 0.0
    high: float = 0.0
    limits: tuple[float, float] = (-np.inf, np.inf)
    novelty: float = 0.0
    small: float = 0.0
    codes: tuple[float, ...] = ()
    histogram: Histogram | None = field(default=None, compare=False)
    absent: tuple[Position, ...] = ()


@dataclass(frozen=True)
class Answers:
    """What a model said of its training rows: a histogram of its `scores`, and the rows `predicted` for each class."""

    scores: Histogram
    predicted: tuple[Position, ...]
