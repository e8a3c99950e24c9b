"""The tuned numbers of the search that scorecards and fuzzy rules share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PointsTuning:
    fewest_knots: int = 13  # More knots place ramps more finely, but take longer and fit more noise.
    most_knots: int = 160  # The same, for a long table.
    rows_for_edges: int = 2000  # From here on, each sharp change of class gets knots on both sides too.
    pooling_price: float = 0.45  # Nats a category; a little more than pooling them by class gains by chance.
    few_bins: int = 8  # For many categories that say nothing alone. More give chance more to fit.
    most_rows: int = 50_000  # A larger sample of a long table is more accurate, and slower.
    centring_rows: int = 4000  # More rows make up for a scorecard's rounding more exactly.
    condition_price: float = 0.24  # Nats, times the log of rows x columns. A higher price gives smaller models.
    short_table: int = 3000  # Past so many rows the price grows, since a longer search finds more by chance.
    price_growth: float = 0.15  # The power of the rows that it grows with.
    few_rows: int = 30  # Fewer rows could not repay even one condition, so they get a discount.
    most_classes_dense: int = 8  # Past this, only promising points are fitted, which is quicker.
    point_price: float = 0.7  # Nats that a class's points must save. More leaves fewer to read.
    least_kept: float = 0.3  # The least share of its points that a rule keeps when they are shrunk.
    longest_rule: int = 5  # Longer rules describe more, and are harder to read.
    checked: int = 20  # Conditions whose gain is checked against the present rules. More is slower.
    novelty_rows: int = 3000  # The rows that they are checked on, likewise.
    formula_discount: float = 0.3  # How much each further column of a new formula dilutes its gain.
    shortest_front: int = 20  # Conditions. A longer front offers more sizes, and takes longer.
    longest_front: int = 200  # The same, for a table that supports a large model.
    front_reach: float = 1.15  # The front goes to this multiple of the chosen size,
    front_margin: int = 4  # plus so many conditions.
    least_gain: float = 0.01  # Nats that a step must gain. Less gives a closer fit, in more steps.
    least_rule_gain: float = 0.05  # The same, for a rule that is grown greedily.
    retries: int = 3  # Further tries after a step that fails. More find more, slowly.
    quick_size: int = 6  # The conditions of the quick model that measures how noisy the labels are.
    clear_signal: float = 0.25  # The share of the loss that it saves if they are no noise.


POINTS = PointsTuning()
