"""One record of a rule, which every kind of model gives for the tables, the reasons and the page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import Test, quoted
from suffrage.model.deciding_rules import DecidingRule
from suffrage.model.outcomes import Outcome


@dataclass(frozen=True)
class RuleRecord:
    """A rule, a tree's leaf or a scorecard's line. Its model's `strengths` say how far it holds on a row, from 0 to 1.

    `points` are what each class gets where it holds fully, and `otherwise` where it does not hold at all. For a line
    on one column, those are its highest and its lowest points. It speaks for the class at position `label`.

    A rule that `decides` settles its rows alone, and its points are the logarithms of the probabilities that it gives.
    A scorecard's points are all for one class, whose position is `signed_for`.
    `weight` is about how far the rule moves the score over the training rows, as a standard deviation.
    """

    text: str
    name: str
    conditions: tuple[Test, ...]
    tested: tuple[int, ...]
    label: int
    points: tuple[float, ...]
    weight: float
    support: int | None = None
    precision: float | None = None
    otherwise: tuple[float, ...] = ()
    decides: bool = False
    signed_for: int | None = None

    @property
    def is_column_line(self) -> bool:
        """Whether it gives points for every value of one column, as a curve does."""
        return bool(self.tested) and not self.conditions


def points_text(points: Sequence[float], classes: Sequence[object], strength: float = 1.0) -> str:
    """Name each class that gets points, the one with the most first."""
    moved = sorted((-own, label) for label, own in enumerate(points) if own)
    return ", ".join(f"{quoted(classes[label])} {round(-own * strength, 2) + 0.0:+g}" for own, label in moved)


def weight_of(points: Array | Sequence[float], share: float) -> float:
    """Return the standard deviation of what a rule adds to the score, if it holds on this share of the rows."""
    return float(np.ptp(points) * np.sqrt(share * (1 - share)))


def _sharp_record(text: str, conditions: Sequence[Test], outcome: Outcome, points: Array, weight: float) -> RuleRecord:
    support, tested = sum(outcome.counts), tuple(condition.column for condition in conditions)
    precision = outcome.counts[outcome.label] / support if support else None
    label, own = outcome.label, tuple(points.tolist())
    return RuleRecord(text, text, tuple(conditions), tested, label, own, weight, support, precision, decides=True)


def crisp_records(
    texts: Sequence[str], conditions: Sequence[Sequence[Test]], outcomes: Sequence[Outcome]
) -> list[RuleRecord]:
    """Record the rules of a list or the leaves of a tree."""
    rows, points = np.array([sum(one.counts) for one in outcomes]), np.log([one.shares for one in outcomes])
    shares = rows / max(1, rows.sum())
    weights = map(weight_of, points - shares @ points, shares)
    return list(map(_sharp_record, texts, conditions, outcomes, points, weights))


def deciding_records(
    rules: Sequence[DecidingRule], n_left: int | None, columns: Sequence[Column], classes: Sequence[object]
) -> list[RuleRecord]:
    """Record the rules that decide ahead of a model's points. They leave `n_left` training rows, if that is known."""
    records, n_rows = [], max(1, (n_left or 0) + sum(rule.support for rule in rules))
    for rule in rules:
        certain = np.where(np.arange(len(rule.counts)) == rule.label, 0.0, -np.inf)
        # Certainty has no finite score, so the rule's rows stand in for it.
        weight = weight_of(np.log(rule.outcome.shares), 0.5 if n_left is None else rule.support / n_rows)
        records.append(_sharp_record(rule.text(columns, classes), rule.conditions, rule.outcome, certain, weight))
    return records
