"""What a model must save in log loss, in nats, to be worth each of its parts."""

import math
from dataclasses import dataclass, replace

BASE = 0.24  # nats a condition, times the log of rows x columns
SHORT_TABLE, GROWTH = 3000, 0.15  # a longer table gets a longer search, which finds more by chance
TURNS_POWER = 2.5  # a curve may turn once or twice, but a zigzag cannot be read aloud
INTERACTIONS_POWER = 0.65


@dataclass(frozen=True)
class Prices:
    """`condition` is the price of size. The others come on top of it, and only a scorecard pays them."""

    condition: float
    column: float = 0.0  # times the log of the ways to choose so many of the columns
    turn: float = 0.0  # times a power of the number of changes in a curve's direction
    interaction: float = 0.0  # times a power of the number of rules on several columns
    sharpness: float = 0.0  # times the log of how much narrower a stretch is than its column
    choice: float = 0.0  # times the log of the ways to choose such groups of categories, or a rule's columns

    @classmethod
    def of(cls, n_axes: int, evidence: float, scale: float, *, is_scorecard: bool, for_ranking: bool) -> "Prices":
        usual = scale * BASE * math.log(n_axes * max(2, evidence)) * max(1.0, evidence / SHORT_TABLE) ** GROWTH
        if not is_scorecard:
            return cls(usual)
        prices = cls(
            condition=0.45 * usual,
            column=0.9 * scale,
            turn=0.6 * usual,
            interaction=2.7 * usual,
            sharpness=scale,
            choice=scale,
        )
        if for_ranking:  # a narrow slope would leave many rows tied at the ends of a curve
            return replace(prices, condition=0.3 * prices.condition, column=0.5 * prices.column, sharpness=3 * scale)
        return prices
