"""Why a model gave encoded rows their classes, in words, from the records of its rules."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.conditions import head_text, quoted
from suffrage.model.formulas import Formula, term_text
from suffrage.model.phrases import cell_text, in_grains, points_note, values_text
from suffrage.model.rule_record import RuleRecord, points_text

if TYPE_CHECKING:
    from suffrage.model.model import Model

MOSTLY = 0.5  # the share of rows on which a rule must hold for its failing to be news


@dataclass(frozen=True, eq=False)
class Explainer:
    """Words the reasons for a row's class: the rule that decided it, or the points that added up to it."""

    model: "Model"

    @cached_property
    def rules(self) -> list[RuleRecord]:
        """The rules in the order in which they are tried, with the worst case built in."""
        model = self.model
        return list(model.decider.records(model.all_columns, model.class_names)) if model.has_rules else []

    @cached_property
    def names(self) -> list[str]:
        """What a reason calls each column and formula."""
        model = self.model
        names = [quoted(column.name) for column in model.all_columns]
        for at, formula in enumerate(model.formulas, len(model.columns)):
            if isinstance(formula, Formula) and re.fullmatch(r"f\d+", formula.name):  # which tells a reader nothing
                names[at] = term_text(formula.term, model.columns)
        return names

    @cached_property
    def usual(self) -> Array:
        """How far each fuzzy rule holds on the average training row. A scorecard's lines average zero as they are."""
        n_rows = max(1, self.rules[-1].support or 0)
        return np.array([(rule.support or 0) / n_rows if rule.signed_for is None else 0.0 for rule in self.rules])

    def in_full(self, matrix: Array) -> Array:
        """Give each row the rule that decided it, or else the rules that gave it points, strongest first."""
        model = self.model
        if not model.has_rules:
            return np.asarray(model.decider.explain(matrix, model.all_columns, model.class_names))
        if model.is_crisp:
            return np.asarray(np.array([rule.text for rule in self.rules], dtype=object)[model.decider.fire(matrix)])
        strengths, winners = model.decider.strengths(matrix), model.decide(model.shares_in(matrix))
        texts = map(self._all_points, matrix, strengths, winners, self.rivals(strengths, winners))
        return np.array(list(texts), dtype=object)

    def strongest(self, row: Array, winner: int) -> str:
        """Give the rule that decides the row, or else the one that did most to put `winner` ahead of the runner-up."""
        model = self.model
        if not model.has_rules or model.is_crisp or len(model.classes) < 2:
            return str(self.in_full(row[None])[0])
        strengths = model.decider.strengths(row[None])[0]
        if rule := self._deciding(strengths):
            return rule.text
        rival = self.rivals(strengths[None], np.array([winner]))[0]
        leads = self._leads(strengths, winner, rival)
        at = int(leads.argmax())
        text = self._points_text(at, row, strengths[at]) if leads[at] > 0 else ""
        return text or self.too_few(rival)

    def values(self, matrix: Array) -> Array:
        """For each row of a crisp model, quote its own values in the columns that the deciding rule tests."""
        model = self.model
        # The default rule decides because all the others failed.
        tested = [rule.tested or sorted(model.tested) for rule in self.rules]
        rows = zip(matrix, model.decider.fire(matrix), strict=True)
        return np.array([values_text(row, tested[rule], model.all_columns) for row, rule in rows], dtype=object)

    def too_few(self, rival: int) -> str:
        return f"too few points for {self.model.class_names[rival]}"

    def phrase(self, rule: RuleRecord, row: Array, points: float) -> str:
        """Word a reason as `Income is 45 (+1.2)`. Points that round to zero make none."""
        columns, classes = self.model.all_columns, self.model.class_names
        values = (f"{self.names[at]} is {cell_text(row[at], columns[at])}" for at in dict.fromkeys(rule.tested))
        subject = " and ".join(values) or f"{rule.name} for {quoted(classes[rule.signed_for or 0])}"
        return subject + note if (note := points_note(points)) else ""

    def points_of(self, at: int, strengths: Array | float) -> Array:
        """Give the points by class of the rule at this position, for one strength or for each of several."""
        low, high = self._ends[:, at]
        return np.asarray(low + np.multiply.outer(strengths, high - low))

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

    @cached_property
    def _heads(self) -> list[str]:
        return [head_text(rule.conditions, self.model.all_columns) for rule in self.rules]

    def _deciding(self, strengths: Array) -> RuleRecord | None:
        return next((rule for rule, own in zip(self.rules, strengths, strict=True) if rule.decides and own), None)

    def _leads(self, strengths: Array, winner: int, rival: int) -> Array:
        """Measure how far each rule puts the winner ahead of its rival."""
        low, high = self._ends
        points = low + strengths[:, None] * (high - low)
        leads: Array = points[:, winner] - points[:, rival]
        leads[-1] = -np.inf  # the base points are the same for every row, so they explain nothing
        return leads

    def _points_text(self, at: int, row: Array, strength: float) -> str:
        """Word the points that the rule at this position gives the row."""
        rule = self.rules[at]
        if rule.signed_for is None:
            return f"{self._heads[at]} {points_text(rule.points, self.model.class_names, strength)}"
        return self.phrase(rule, row, self.points_of(at, strength)[rule.signed_for])

    def _all_points(self, row: Array, strengths: Array, winner: int, rival: int) -> str:
        """Word all that gave the row points, unless a rule decided it.

        A fuzzy rule counts by how far it differs from what it gives the average row. So a rule that usually speaks
        for the other class, and that fails here, is a reason too.
        """
        columns, usual = self.model.all_columns, self.usual
        if rule := self._deciding(strengths):
            return f"{rule.text} [{values_text(row, rule.tested, columns)}]"
        leads, parts = self._leads(strengths - usual, winner, rival), []
        for at in np.argsort(-leads, kind="stable"):
            rule, strength = self.rules[at], strengths[at]
            is_telling_failure = usual[at] >= MOSTLY > strength and leads[at] > 0
            if rule.signed_for is not None:
                parts.append(self._points_text(at, row, strength))
            elif (strength or is_telling_failure) and any(rule.points):
                usually = f" (it holds on {usual[at]:.0%} of rows)" if is_telling_failure else ""
                values = f" [{values_text(row, rule.tested, columns)}]" if rule.tested else ""
                parts.append(self._points_text(at, row, strength) + usually + values)
        return "; ".join(filter(None, parts)) or self.too_few(rival)
