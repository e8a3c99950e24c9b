"""The tuned numbers of the search for a scorecard."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScorecardTuning:
    condition_price: float = 0.45  # Of the usual price. Each higher price gives a plainer card, which fits less.
    column_price: float = 0.9  # Nats, for the choice of the columns.
    turn_price: float = 0.6  # Of the usual price, for a change in a curve's direction.
    interaction_price: float = 2.7  # Of the usual price, for the first rule on several columns.
    ranking_condition: float = 0.3  # What is left of a condition's price in a card that must rank rows.
    ranking_column: float = 0.5  # What is left of a column's price there.
    ranking_sharpness: float = 3.0  # The price of a narrow slope there, which would leave many rows tied.
    turns_power: float = 2.5  # A curve may turn once or twice, but a zigzag cannot be read aloud.
    interactions_power: float = 0.65  # Under 1, each further rule on several columns is cheaper.
    fewest_choices: int = 3  # Even the last column of a table must beat chance among so many.
    stale: float = 0.4  # Offers under this share of the best gain wait for a new scan. More is slower.
    stems_grown: int = 4  # Pairs of conditions that are grown into rules. More find more, slowly.
    long_rules: float = 20.0  # An overhead at which a rule's length hardly counts.
    nearly_exact: float = 0.4  # If the curves leave less of the loss, exact rules get a longer search.
    least_progress: float = 0.002  # The share of the loss that rules on several columns must gain, for another round.
    most_fits: int = 1000  # Real tables take a few hundred. A concept with no short rules would take minutes.
    most_named: int = 8  # Categories in the largest group. More are printed as any other.
    least_spread: float = 0.1  # Points. A line that moves less would be rounded away.
    knot_slack: float = 0.04  # How far towards its neighbour a knot may move, to be a rounder number.


SCORECARD = ScorecardTuning()
