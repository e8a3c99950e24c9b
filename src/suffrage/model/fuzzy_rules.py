"""Rules whose conditions fade in across a range, and whose points add up."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from suffrage.data.columns import Array, Column
from suffrage.data.weighing import as_whole_rows
from suffrage.model.conditions import Condition, Conjunction, Position, bound, first_match, head_text, on_gaps, quoted
from suffrage.model.deciding_rules import DecidingRule, deciding_lines, with_deciding_first
from suffrage.model.expression import (
    Definition,
    Expression,
    FirstMatch,
    Input,
    Label,
    Largest,
    Lookup,
    Name,
    Number,
    Program,
    apply,
)
from suffrage.model.outcomes import count_classes
from suffrage.model.rule_record import RuleRecord, deciding_records, points_text, weight_of
from suffrage.model.thresholds import threshold_text

RAMP_LEGEND = "A condition holds from 0 at its first number to 1 at its second. AND multiplies"
EQUALITY_LEGEND = "In a column of 0 and 1, `= 1` stands for (0 -> 1), and `= 0` for (1 -> 0)."
GRAIN = 1e9  # points are counted in billionths, so that a tie is a tie in every export too
_LEAST_EXPONENT = -700  # PostgreSQL raises an error where EXP underflows
_LEAST_SHARE = math.ulp(0.0)  # what points leave a class at least, so that a 0 comes only from a deciding rule


@dataclass(frozen=True)
class Ramp:
    """Membership runs from 0 at `start` to 1 at `end`, which may be the lower. A missing value counts as `usual`."""

    column: Position
    start: float
    end: float
    usual: float

    def __post_init__(self) -> None:
        if self.start == self.end or not np.isfinite([self.start, self.end, self.usual]).all():
            raise ValueError("a ramp needs two different, finite ends")

    def holds(self, values: Array) -> Array:
        low, high = sorted((self.start, self.end))
        known = np.where(np.isnan(values), self.usual, values).clip(low, high)
        return np.asarray((known / 2 - self.start / 2) / (self.end / 2 - self.start / 2))  # halved, against overflow

    def is_equality(self, column: Column) -> bool:
        """Whether it only asks if a column of 0 and 1 has the value `end`."""
        return column.binary and {self.start, self.end} == {0, 1}

    def text(self, column: Column) -> str:
        if self.is_equality(column):
            return f"{quoted(column.name)} = {int(self.end)}"
        words = ("early", "late") if column.kind == "date" else ("low", "high")
        ends = " -> ".join(threshold_text(value, column) for value in (self.start, self.end))
        return f"{quoted(column.name)} is {words[self.end > self.start]} ({ends})"

    def lower(self, column: Column) -> Expression:
        start, end, usual = (bound(value, column) for value in (self.start, self.end, self.usual))
        value = apply("or_else", Input(self.column), usual)
        return apply("clip", apply("/", apply("-", value, start), apply("-", end, start)))


class FuzzyConditions:
    """What fuzzy rules and a scorecard's rules share. A rule's strength is the product of its memberships."""

    conditions: tuple[Ramp | Condition, ...]

    @property
    def tested(self) -> tuple[int, ...]:
        return tuple(condition.column for condition in self.conditions)

    def strength(self, matrix: Array) -> Array:
        strength = np.ones(len(matrix))
        for condition in self.conditions:
            strength *= condition.holds(matrix[:, condition.column])
        return strength

    def head(self, columns: Sequence[Column]) -> str:
        return head_text(self.conditions, columns)

    def lower_strength(self, columns: Sequence[Column]) -> Expression:
        factors = []
        for condition in self.conditions:
            degree = condition.lower(columns[condition.column])
            factors.append(degree if isinstance(condition, Ramp) else apply("flag", degree))
        return apply("*", *factors)

    def on_gaps(self, columns: Collection[int], holds: bool) -> Self:
        """Make its conditions on these columns hold fully on a gap, or fail."""
        conditions: list[Ramp | Condition] = []
        for condition in self.conditions:
            if not isinstance(condition, Ramp):
                conditions.append(on_gaps(condition, columns, holds))
            elif condition.column in columns:
                conditions.append(replace(condition, usual=condition.end if holds else condition.start))
            else:
                conditions.append(condition)
        return replace(self, conditions=tuple(conditions))  # type: ignore[type-var]


@dataclass(frozen=True)
class FuzzyRule(FuzzyConditions):
    """Each class gets its `points` times the rule's strength. `support` sums its strengths over the training rows."""

    conditions: tuple[Ramp | Condition, ...]
    points: tuple[float, ...]
    support: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class DecisionThreshold:
    """Of two classes, the one at position `label` is predicted from this `probability` on."""

    label: Position
    probability: float

    def __post_init__(self) -> None:
        if not 0 <= self.probability <= 1:
            raise ValueError("a decision threshold is a probability, from 0 to 1")

    def text(self, classes: Sequence[object]) -> str:
        return f"PREDICT {quoted(classes[self.label])} IF ITS PROBABILITY >= {self.probability!r}"


def support_of(strengths: Array, weights: Array | float = 1.0) -> int:
    return math.ceil(round(float((strengths * weights).sum()), 6))


def rounded_scores(scores: Array) -> Array:
    return np.asarray(np.round(scores * GRAIN) / GRAIN)


class AddsPoints(ABC):
    """What fuzzy rules and scorecards share: how sums of points become probabilities and a class.

    The likeliest class is predicted, unless there is a `threshold`. The first of the `deciding` rules that matches a
    row gives its class a probability of 1, and no points count there. The class at position `wins_ties` wins a tie.
    """

    threshold: DecisionThreshold | None
    deciding: tuple[DecidingRule, ...]
    wins_ties: int

    @abstractmethod
    def scores(self, matrix: Array) -> Array:
        """Add up the points by row and class, even on the rows that a deciding rule takes."""

    @abstractmethod
    def ramps(self) -> list[Ramp]:
        """List the ramps among the conditions of its rules."""

    def _check(self, n_classes: int) -> None:
        if self.threshold and (n_classes != 2 or self.threshold.label > 1):
            raise ValueError("a decision threshold needs two classes")
        if any(len(rule.counts) != n_classes for rule in self.deciding):
            raise ValueError("a deciding rule needs a count for each class")

    def after(self, rules: Sequence[Conjunction], labels: Sequence[int], counts: Array) -> Self:
        """Put these rules in front, to decide the rows that they match. `counts` has rows by rule and class."""
        new = (DecidingRule(tuple(rule), int(labels[at]), tuple(counts[at].tolist())) for at, rule in enumerate(rules))
        return replace(self, deciding=(*new, *self.deciding))  # type: ignore[type-var]

    def speaking_of(self, focus: int | None) -> Self:
        """Let the class at position `focus` be predicted only where its points put it ahead."""
        return self if focus is None else replace(self, wins_ties=1 - focus)  # type: ignore[type-var]

    def decided_by(self, matrix: Array) -> Array:
        """For each row, the position of the rule that decides it, or len(deciding) where the points do."""
        return first_match([rule.conditions for rule in self.deciding], matrix)

    def shares(self, matrix: Array) -> Array:
        probabilities: Array = softmax(self.scores(matrix), axis=1)
        if not self.deciding:
            return probabilities
        probabilities, fired = probabilities.clip(_LEAST_SHARE), self.decided_by(matrix)
        for at, rule in enumerate(self.deciding):
            probabilities[fired == at] = np.arange(probabilities.shape[1]) == rule.label
        return probabilities

    def decide(self, probabilities: Array) -> Array:
        if self.threshold is None:
            is_tied = probabilities[:, self.wins_ties] == probabilities.max(axis=1)
            return np.where(is_tied, self.wins_ties, probabilities.argmax(axis=1))
        label, least = self.threshold.label, self.threshold.probability
        if self.deciding:  # even a threshold of 0 must not overrule them
            least = max(least, _LEAST_SHARE)
        return np.where(probabilities[:, label] >= least, label, 1 - label)

    def usual_values(self) -> dict[int, float]:
        """By column, what a missing number counts as."""
        return {ramp.column: ramp.usual for ramp in self.ramps()}

    def _with_deciding(self, matrix: Array, strengths: Sequence[Array]) -> Array:
        """Put the deciding rules' strengths before these, which count only on the rows that they leave."""
        fired = self.decided_by(matrix)
        decides = [fired == at for at in range(len(self.deciding))]
        return np.column_stack([*decides, *(own * (fired == len(self.deciding)) for own in strengths)])

    def _counted(
        self, matrix: Array, y: Array, n_classes: int, weights: Array | None
    ) -> tuple[tuple[DecidingRule, ...], Array, Array]:
        """Return the deciding rules with their counts, and the rows and weights that they leave to the points."""
        weights = np.ones(len(matrix)) if weights is None else weights
        if not (n := len(self.deciding)):
            return (), matrix, weights
        fired = self.decided_by(matrix)
        counts = as_whole_rows(count_classes(fired, y, n + 1, n_classes, weights)).tolist()
        counted = (replace(rule, counts=tuple(counts[at])) for at, rule in enumerate(self.deciding))
        return tuple(counted), matrix[fired == n], weights[fired == n]

    def _program(
        self,
        parts: list[Definition],
        terms: Mapping[int, Sequence[Expression]],
        columns: Sequence[Column],
        classes: Sequence[object],
    ) -> Program:
        """Lower a model in which each class's score is the sum of its `terms`, which may name the `parts`."""
        scores = {label: Name(f"points_{classes[label]!s}") for label in terms}
        odds, top, grain = {label: Name(f"odds_{classes[label]!s}") for label in terms}, Name("top"), Number(GRAIN)
        sums, powers = [], []
        for label in terms:
            rounded = apply("/", apply("round", apply("*", grain, apply("+", *terms[label]))), grain)
            sums.append(Definition(scores[label].name, rounded))
            lag = apply("max", apply("-", scores[label], top), Number(_LEAST_EXPONENT))
            powers.append(Definition(odds[label].name, apply("exp", lag)))
        stages = [parts, sums, [Definition(top.name, apply("max", *scores.values()))], powers]
        total = Name("total_odds")
        stages.append([Definition(total.name, apply("+", *odds.values()))])
        probabilities = tuple(apply("/", odds[at], total) if at in odds else Number(0) for at in range(len(classes)))
        ranked = sorted(terms, key=lambda label: label != self.wins_ties)
        prediction: Expression = Largest(top, tuple(scores[label] for label in ranked), tuple(map(Label, ranked)))
        if self.threshold:
            alarm = self.threshold.label
            reached = apply("<=", Number(self.threshold.probability), probabilities[alarm])
            notes = self.threshold.text(classes), "ELSE the other"
            stages.append([Definition("side", FirstMatch((reached,), notes))])
            prediction = Lookup(Name("side"), (Label(alarm), Label(1 - alarm)))
        by_points = Program(tuple(tuple(stage) for stage in stages if stage), prediction, probabilities)
        return with_deciding_first(by_points, self.deciding, columns, classes)


@dataclass(frozen=True)
class FuzzyRules(AddsPoints):
    """The last rule has no condition, and holds the base points. Probabilities are the softmax of the sums.

    Classes that are `left_out` are never predicted, because another stands for their side of an alarm. Only models
    of format 2 have any.
    """

    rules: tuple[FuzzyRule, ...]
    left_out: tuple[Position, ...] = ()
    threshold: DecisionThreshold | None = None
    deciding: tuple[DecidingRule, ...] = ()
    wins_ties: Position = field(default=0, compare=False)

    def __post_init__(self) -> None:
        self._check(len(self.rules[0].points))

    @property
    def all_rules(self) -> tuple[DecidingRule | FuzzyRule, ...]:
        """In the order in which they print and are numbered."""
        return (*self.deciding, *self.rules)

    @property
    def n_rules(self) -> int:
        return len(self.all_rules)

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self.all_rules)

    @property
    def n_points(self) -> int:
        return sum(points != 0 for rule in self.rules for points in rule.points)

    def records(self, columns: Sequence[Column], classes: Sequence[object]) -> list[RuleRecord]:
        records = deciding_records(self.deciding, self.rules[-1].support, columns, classes)
        n_rows = max(1, (self.rules[-1].support or 0) + sum(rule.support for rule in self.deciding))
        for rule in self.rules:
            text = f"{rule.head(columns)} {points_text(rule.points, classes)}".strip()
            tested, label = rule.tested, int(np.argmax(rule.points))
            # A model from before supports were kept has only its points to go by.
            weight = weight_of(rule.points, 0.5 if rule.support is None else rule.support / n_rows)
            records.append(RuleRecord(text, text, rule.conditions, tested, label, rule.points, weight, rule.support))
        return records

    def strengths(self, matrix: Array) -> Array:
        return self._with_deciding(matrix, [rule.strength(matrix) for rule in self.rules])

    def scores(self, matrix: Array) -> Array:
        scores = np.zeros((len(matrix), len(self.rules[0].points)))
        for rule in self.rules:
            scores += rule.strength(matrix)[:, None] * rule.points
        scores[:, list(self.left_out)] = -np.inf
        return rounded_scores(scores)

    def supported_by(self, matrix: Array, y: Array, weights: Array | None = None) -> "FuzzyRules":
        deciding, left, weights = self._counted(matrix, y, len(self.rules[0].points), weights)
        rules = (replace(rule, support=support_of(rule.strength(left), weights)) for rule in self.rules)
        return replace(self, rules=tuple(rules), deciding=deciding)

    def ramps(self) -> list[Ramp]:
        return [condition for rule in self.rules for condition in rule.conditions if isinstance(condition, Ramp)]

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        lines, no_points = [], f"{quoted(classes[0])} +0"
        for rule in self.rules:
            if rule.conditions or any(rule.points):
                support = f"  [support {rule.support}]" if rule.conditions and rule.support is not None else ""
                lines.append(f"{rule.head(columns)} {points_text(rule.points, classes) or no_points}{support}")
        lines = deciding_lines(self.deciding, columns, classes) + (lines or [f"ALWAYS {no_points}"])
        if self.threshold:
            lines.append(self.threshold.text(classes))
        if self.ramps():
            outcome = "the points add up to log odds" if self.threshold else "the most points win"
            lines.append(f"{RAMP_LEGEND}, and {outcome}.")
        if any(ramp.is_equality(columns[ramp.column]) for ramp in self.ramps()):
            lines.append(EQUALITY_LEGEND)
        return "\n".join(lines)

    def columns_used(self) -> set[int]:
        return {condition.column for rule in self.all_rules for condition in rule.conditions}

    def for_worst_case(self, columns: Collection[int], positive: Collection[int]) -> "FuzzyRules":
        """A gap in these columns gives the alarm every point that it could, and the other class as few."""
        rules = (rule.on_gaps(columns, int(np.argmax(rule.points)) in positive) for rule in self.rules)
        deciding = (rule.for_worst_case(columns, positive) for rule in self.deciding)
        return replace(self, rules=tuple(rules), deciding=tuple(deciding))

    def lower(self, columns: Sequence[Column], classes: Sequence[object]) -> Program:
        labels = [label for label in range(len(classes)) if label not in self.left_out]
        terms: dict[int, list[Expression]] = {label: [] for label in labels}
        strengths = []
        for number, rule in enumerate(self.rules, len(self.deciding) + 1):
            name, note = f"rule_{number}", f"{rule.head(columns)} {points_text(rule.points, classes)}"
            if rule.conditions and any(rule.points):
                strengths.append(Definition(name, rule.lower_strength(columns), note))
            for label in labels:
                if points := rule.points[label]:
                    terms[label].append(apply("*", Number(points), Name(name)) if rule.conditions else Number(points))
        return self._program(strengths, terms, columns, classes)
