"""What a model must save in log loss, in nats, to be worth each of its parts."""

import math
from dataclasses import dataclass

from suffrage.rules.points.tuning import POINTS


@dataclass(frozen=True)
class Prices:
    """`condition` is the price of size. The others come on top of it, and only a scorecard pays them."""

    condition: float
    column: float = 0.0  # times the log of the ways to choose so many of the columns
    turn: float = 0.0  # times a power of the number of changes in a curve's direction
    interaction: float = 0.0  # times a power of the number of rules on several columns
    sharpness: float = 0.0  # times the log of how much narrower a stretch is than its column
    choice: float = 0.0  # times the log of the ways to choose such groups of categories, or a rule's columns


def usual_price(n_axes: int, evidence: float, scale: float) -> float:
    """Return the nats that a condition must save on a table with this many rows' worth of evidence."""
    return float(
        scale
        * POINTS.condition_price
        * math.log(n_axes * max(2, evidence))
        * max(1.0, evidence / POINTS.short_table) ** POINTS.price_growth
    )
