"""What a model is for. That sets its decision threshold, and says how its predictions are to be judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.model.conditions import Position

SHARE_TOLERANCE = 2.0  # how many times too large or too small the flagged share may be


class ShareOutOfReach(UserError):
    """No decision threshold flags about the share of rows that was asked for."""


@dataclass(frozen=True)
class Tally:
    """How an alarm did. It `caught` or `missed` each positive row, and flagged or `cleared` each other one."""

    caught: float
    missed: float
    false_alarms: float
    cleared: float

    @classmethod
    def of(cls, is_positive: Array, is_flagged: Array, weights: Array) -> "Tally":
        cells = (actual & flagged for actual in (is_positive, ~is_positive) for flagged in (is_flagged, ~is_flagged))
        return cls(*(float(weights[rows].sum()) for rows in cells))

    @property
    def positives(self) -> float:
        return self.caught + self.missed

    @property
    def negatives(self) -> float:
        return self.false_alarms + self.cleared

    @property
    def n_rows(self) -> float:
        return self.positives + self.negatives

    @property
    def flagged(self) -> float:
        return self.caught + self.false_alarms

    @property
    def recall(self) -> float:
        return self.caught / (self.positives or 1)

    @property
    def precision(self) -> float:
        return self.caught / (self.flagged or 1)

    @property
    def false_alarm_rate(self) -> float:
        return self.false_alarms / (self.negatives or 1)

    def cost(self, of_miss: float) -> float:
        """Return the mean cost of a row, where a false alarm costs 1."""
        return (of_miss * self.missed + self.false_alarms) / self.n_rows


@dataclass(frozen=True)
class Purpose:
    """Accuracy, or else flagging the classes at the positions `positive`, with at most one target.

    The target is a `recall`, which holds on average or with some `confidence`; or the `cost` of a miss, in false
    alarms; or a `share` of the rows to flag. A recall that is set `on_training_rows` promises nothing about new ones.
    """

    positive: tuple[Position, ...] = ()
    recall: float | None = None
    confidence: float | None = None
    on_training_rows: bool = False
    cost: float | None = None
    share: float | None = None

    @property
    def has_target(self) -> bool:
        return (self.recall, self.cost, self.share) != (None, None, None)

    def text(self, classes: Sequence[object]) -> str:
        """Say what the model is for, in words that follow "The model is meant to"."""
        names = " or ".join(str(classes[position]) for position in self.positive)
        if self.cost is not None:
            return f"flag {names} at the least cost, where a miss costs as much as {self.cost:g} false alarms"
        if self.share is not None:
            return f"flag the {100 * self.share:g}% of rows that are most likely to be {names}"
        if self.recall is not None:
            how_many = "every case" if self.recall == 1 else f"{100 * self.recall:g}%"
            sure = f", with {100 * self.confidence:g}% confidence," if self.confidence else ""
            return f"catch {how_many} of {names}{sure} with as few false alarms as possible"
        return f"flag {names}" if names else "name the right class as often as possible"

    def threshold_for_cost(self) -> float:
        """Return the calibrated probability from which flagging has the least expected cost (Elkan 2001)."""
        assert self.cost is not None
        return float(f"{1 / (1 + self.cost):.3g}")

    def threshold_for_share(self, scores: Array, weights: Array) -> float:
        """Return the score from which on the nearest to `share` of the rows are flagged."""
        assert self.share is not None
        lowered, owners = np.unique(-scores, return_inverse=True)
        flagged = np.cumsum(np.bincount(owners, weights))
        shares = flagged / flagged[-1]
        nearest = np.abs(shares - self.share).argmin()
        if not self.share / SHARE_TOLERANCE <= shares[nearest] <= self.share * SHARE_TOLERANCE:
            raise ShareOutOfReach(
                f"too many rows have equal scores to flag {self.share:.1%} of them; the nearest share is "
                f"{shares[nearest]:.1%}, so ask for that, or give a cost instead"
            )
        return float(-lowered[nearest])

    def rank_for_recall(self, n: int) -> int:
        """Say which of n held-out positives' scores is the threshold, counting from the lowest. 0 means too few.

        A threshold at the k-th lowest misses k / (n + 1) of new positives on average. For a bound, k comes from the
        binomial tail, as in the umbrella algorithm of Tong, Feng and Li (2018).
        """
        assert self.recall is not None
        if self.confidence is None:
            return int(np.clip(math.floor((1 - self.recall) * (n + 1) + 1e-9), 1, n))
        return int(np.count_nonzero(bdtr(np.arange(n), n, 1 - self.recall) <= 1 - self.confidence + 1e-12))


ACCURACY = Purpose()
