"""Why a row got its class, in words, from the records of a model's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suffrage.data.columns import UNSEEN, Array, Column
from suffrage.model.conditions import quoted
from suffrage.model.rule_record import RuleRecord, head_text, points_text
from suffrage.model.thresholds import threshold_text

DIGITS_SHOWN = 6
MOSTLY = 0.5  # the share of rows on which a rule must hold for its failing to be news


def value_text(value: float, column: Column, verb: str = "=") -> str:
    if np.isnan(value):
        return f"{quoted(column.name)} is missing"
    if column.nominal:
        return f"{quoted(column.name)} {verb} {'(unseen)' if value == UNSEEN else quoted(column.values[int(value)])}"
    short = float(f"{value:.{DIGITS_SHOWN}g}") if column.kind == "numeric" and value % 1 else value
    return f"{quoted(column.name)} {verb} {threshold_text(short, column)}"


def values_text(row: Array, tested: Sequence[int], columns: Sequence[Column]) -> str:
    """Quote a row's own values in the `tested` columns."""
    return ", ".join(value_text(row[at], columns[at]) for at in dict.fromkeys(tested))


@dataclass(frozen=True)
class Reasons:
    """Words the reasons of a model whose `rules` add up points. The last rule holds the base points."""

    rules: Sequence[RuleRecord]
    columns: Sequence[Column]
    classes: Sequence[object]

    def in_full(self, matrix: Array, strengths: Array, decided: Array) -> Array:
        """For each row, give the rule that decides it, or else the rules that gave it points, strongest first.

        A fuzzy rule counts by how far it differs from what it gives the average row. So a rule that usually speaks
        for the other class, and that fails here, is a reason too. A scorecard's lines average zero as they are.
        """
        n_rows = max(1, self.rules[-1].support or 0)
        usual = np.array([(rule.support or 0) / n_rows * (rule.signed_for is None) for rule in self.rules])
        heads = [head_text(rule.conditions, self.columns) for rule in self.rules]
        texts = []
        for row, own, winner in zip(matrix, strengths, decided, strict=True):
            if rule := self._deciding(own):
                texts.append(f"{rule.text} [{values_text(row, rule.tested, self.columns)}]")
                continue
            leads, parts = self._leads(own - usual, winner, self._rival(own, winner)), []
            for at in np.argsort(-leads, kind="stable"):
                rule, is_telling_failure = self.rules[at], usual[at] >= MOSTLY > own[at] and leads[at] > 0
                if rule.signed_for is not None:
                    parts.append(self._line_text(rule, row, own[at]))
                elif (own[at] or is_telling_failure) and any(rule.points):
                    values = f" [{values_text(row, rule.tested, self.columns)}]" if rule.tested else ""
                    usually = f" (it holds on {usual[at]:.0%} of rows)" if is_telling_failure else ""
                    parts.append(f"{heads[at]} {points_text(rule.points, self.classes, own[at])}{usually}{values}")
            texts.append("; ".join(filter(None, parts)))
        return np.array(texts, dtype=object)

    def strongest(self, row: Array, strengths: Array, winner: int) -> str:
        """Give the rule that decides the row, or else the one that did most to put `winner` ahead of the runner-up."""
        if rule := self._deciding(strengths):
            return rule.text
        rival = self._rival(strengths, winner)
        leads = self._leads(strengths, winner, rival)
        rule, strength = self.rules[int(leads.argmax())], strengths[leads.argmax()]
        if leads.max() > 0 and rule.signed_for is None:
            return f"{head_text(rule.conditions, self.columns)} {points_text(rule.points, self.classes, strength)}"
        line = self._line_text(rule, row, strength) if leads.max() > 0 else ""
        return line or f"too few points for {self.classes[rival]}"

    @cached_property
    def _ends(self) -> Array:
        """The points where each rule fails and where it holds, by rule and class. A rule that decides has none."""
        ends = np.array([rule.points_at(np.array([0.0, 0.0 if rule.decides else 1.0])) for rule in self.rules])
        return ends.swapaxes(0, 1)

    def _points(self, strengths: Array) -> Array:
        low, high = self._ends
        return np.asarray(low + strengths[:, None] * (high - low))

    def _deciding(self, strengths: Array) -> RuleRecord | None:
        return next((rule for rule, own in zip(self.rules, strengths, strict=True) if rule.decides and own), None)

    def _rival(self, strengths: Array, winner: int) -> int:
        scores = self._points(strengths).sum(axis=0).round(9)
        scores[winner] = -np.inf
        return int(scores.argmax())

    def _leads(self, strengths: Array, winner: int, rival: int) -> Array:
        points = self._points(strengths)
        leads: Array = points[:, winner] - points[:, rival]
        leads[-1] = -np.inf  # the base points are the same for every row, so they explain nothing
        return leads

    def _line_text(self, rule: RuleRecord, row: Array, strength: float) -> str:
        """Word a scorecard's line as `Income is 45 (+1.2)`. A line that gives this row no points is no reason."""
        assert rule.signed_for is not None
        low = rule.otherwise[rule.signed_for] if rule.otherwise else 0.0
        points = round(float(low + strength * (rule.points[rule.signed_for] - low)), 2) + 0.0
        if not rule.tested:
            return f"{rule.name} for {quoted(self.classes[rule.signed_for])} ({points:+g})"
        values = " and ".join(value_text(row[at], self.columns[at], "is") for at in dict.fromkeys(rule.tested))
        return f"{values} ({points:+g})" if points else ""
