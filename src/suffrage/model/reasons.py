"""Why a row got its class, in words, from the records of a model's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import head_text, quoted
from suffrage.model.phrases import cell_text, in_grains, points_note, values_text
from suffrage.model.rule_record import RuleRecord, points_text

MOSTLY = 0.5  # the share of rows on which a rule must hold for its failing to be news


@dataclass(frozen=True)
class Reasons:
    """Words the reasons of a model whose `rules` add up points. The last rule holds the base points.

    `names` has what a reason calls each of the `columns`.
    """

    rules: Sequence[RuleRecord]
    columns: Sequence[Column]
    classes: Sequence[object]
    names: Sequence[str]

    @cached_property
    def usual(self) -> Array:
        """How far each fuzzy rule holds on the average training row."""
        n_rows = max(1, self.rules[-1].support or 0)
        return np.array([(rule.support or 0) / n_rows * (rule.signed_for is None) for rule in self.rules])

    def in_full(self, matrix: Array, strengths: Array, decided: Array) -> Array:
        """For each row, give the rule that decides it, or else the rules that gave it points, strongest first.

        A fuzzy rule counts by how far it differs from what it gives the average row. So a rule that usually speaks
        for the other class, and that fails here, is a reason too. A scorecard's lines average zero as they are.
        """
        usual = self.usual
        heads = [head_text(rule.conditions, self.columns) for rule in self.rules]
        texts = []
        for row, own, winner, rival in zip(matrix, strengths, decided, self.rivals(strengths, decided), strict=True):
            if rule := self._deciding(own):
                texts.append(f"{rule.text} [{values_text(row, rule.tested, self.columns)}]")
                continue
            leads, parts = self._leads(own - usual, winner, rival), []
            for at in np.argsort(-leads, kind="stable"):
                rule, is_telling_failure = self.rules[at], usual[at] >= MOSTLY > own[at] and leads[at] > 0
                if rule.signed_for is not None:
                    parts.append(self._line_text(rule, row, own[at]))
                elif (own[at] or is_telling_failure) and any(rule.points):
                    values = f" [{values_text(row, rule.tested, self.columns)}]" if rule.tested else ""
                    usually = f" (it holds on {usual[at]:.0%} of rows)" if is_telling_failure else ""
                    parts.append(f"{heads[at]} {points_text(rule.points, self.classes, own[at])}{usually}{values}")
            texts.append("; ".join(filter(None, parts)) or self.too_few(rival))
        return np.array(texts, dtype=object)

    def strongest(self, row: Array, strengths: Array, winner: int) -> str:
        """Give the rule that decides the row, or else the one that did most to put `winner` ahead of the runner-up."""
        if rule := self._deciding(strengths):
            return rule.text
        rival = self.rivals(strengths[None], np.array([winner]))[0]
        leads = self._leads(strengths, winner, rival)
        rule, strength = self.rules[int(leads.argmax())], strengths[leads.argmax()]
        if leads.max() > 0 and rule.signed_for is None:
            return f"{head_text(rule.conditions, self.columns)} {points_text(rule.points, self.classes, strength)}"
        line = self._line_text(rule, row, strength) if leads.max() > 0 else ""
        return line or self.too_few(rival)

    def too_few(self, rival: int) -> str:
        return f"too few points for {self.classes[rival]}"

    def phrase(self, rule: RuleRecord, row: Array, points: float) -> str:
        """Word a reason as `Income is 45 (+1.2)`. Points that round to zero make none."""
        values = (f"{self.names[at]} is {cell_text(row[at], self.columns[at])}" for at in dict.fromkeys(rule.tested))
        subject = " and ".join(values) or f"{rule.name} for {quoted(self.classes[rule.signed_for or 0])}"
        return subject + note if (note := points_note(points)) else ""

    def points_of(self, at: int, strengths: Array) -> Array:
        """Give the points of the rule at this position, by row and class."""
        low, high = self._ends[:, at]
        return np.asarray(low + strengths[:, None] * (high - low))

    def rivals(self, strengths: Array, winners: Array) -> Array:
        """Find each row's runner-up."""
        low, high = self._ends
        scores = in_grains(low.sum(axis=0) + strengths @ (high - low))
        scores[np.arange(len(scores)), winners] = -np.inf
        return np.asarray(scores.argmax(axis=1))

    @cached_property
    def _ends(self) -> Array:
        """The points where each rule fails and where it holds, by rule and class. A rule that decides has none."""
        ends = np.array([rule.points_at(np.array([0.0, 0.0 if rule.decides else 1.0])) for rule in self.rules])
        return ends.swapaxes(0, 1)

    def _deciding(self, strengths: Array) -> RuleRecord | None:
        return next((rule for rule, own in zip(self.rules, strengths, strict=True) if rule.decides and own), None)

    def _leads(self, strengths: Array, winner: int, rival: int) -> Array:
        low, high = self._ends
        points = low + strengths[:, None] * (high - low)
        leads: Array = points[:, winner] - points[:, rival]
        leads[-1] = -np.inf  # the base points are the same for every row, so they explain nothing
        return leads

    def _line_text(self, rule: RuleRecord, row: Array, strength: float) -> str:
        assert rule.signed_for is not None
        low = rule.otherwise[rule.signed_for] if rule.otherwise else 0.0
        return self.phrase(rule, row, low + strength * (rule.points[rule.signed_for] - low))
