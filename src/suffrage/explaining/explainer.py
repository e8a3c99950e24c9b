"""Why a model gave encoded rows their classes, in words, from the records of its rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.explaining.phrases import MISSING, PRECISE, SHORT, cell_texts, points_note, texts_of
from suffrage.explaining.points import RulePoints
from suffrage.model.conditions import head_text, quoted
from suffrage.model.data import ModelData
from suffrage.model.formulas import Formula, term_text
from suffrage.model.kinds import Explains
from suffrage.model.rule_record import RuleRecord, points_text

MOSTLY = 0.5  # the share of rows on which a rule must hold for its failing to be news


@dataclass(frozen=True, eq=False)
class Explainer:
    """Words the reasons for a row's class: the rule that decided it, or the points that added up to it."""

    model: ModelData

    @cached_property
    def rules(self) -> list[RuleRecord]:
        """The rules in the order in which they are tried, with the worst case built in."""
        model = self.model
        return list(model.decider.records(model.all_columns, model.class_names)) if model.has_rules else []

    @cached_property
    def points(self) -> RulePoints:
        return RulePoints.of(self.rules)

    @cached_property
    def names(self) -> list[str]:
        """What a reason calls each column and formula."""
        model = self.model
        names = [quoted(column.name) for column in model.all_columns]
        for at, formula in enumerate(model.formulas, len(model.columns)):
            if isinstance(formula, Formula) and re.fullmatch(r"f\d+", formula.name):  # which tells a reader nothing
                names[at] = term_text(formula.term, model.columns)
        return names

    def in_full(self, matrix: Array) -> Array:
        """Give each row the rule that decided it, or else the rules that gave it points, strongest first.

        A fuzzy rule counts by how far it differs from what it gives the average row.
        """
        model = self.model
        if not model.has_rules:
            if not isinstance(model.decider, Explains):
                raise UserError(f"a {type(model.structure).__name__} cannot explain its answers")
            return model.decider.explain(matrix, model.all_columns, model.class_names)
        if model.is_crisp:
            return np.asarray(np.array([rule.text for rule in self.rules], dtype=object)[model.decider.fire(matrix)])
        strengths, winners = model.decider.strengths(matrix), model.decide(model.probabilities_in(matrix))
        rivals = self.points.rivals(strengths, winners)
        leads = self.points.leads(strengths - self.points.usual, winners, rivals)
        parts = np.column_stack([self._parts(at, matrix, strengths[:, at], own) for at, own in enumerate(leads.T)])
        ranked = np.take_along_axis(parts, np.argsort(-leads, axis=1, kind="stable"), axis=1).tolist()
        texts = np.array(["; ".join(filter(None, own)) for own in ranked], dtype=object)
        texts[texts == ""] = self.too_few[rivals[texts == ""]]
        for at in np.flatnonzero(self.points.decides):
            rows = strengths[:, at] > 0
            texts[rows] = f"{self.rules[at].text} [" + self.quoted_values(matrix[rows], self.rules[at].tested) + "]"
        return texts

    def strongest(self, row: Array, winner: int) -> str:
        """Give the rule that decides the row, or else the one that did most to put `winner` ahead of the runner-up."""
        model, matrix, winners = self.model, row[None], np.array([winner])
        if not model.has_rules or model.is_crisp or len(model.classes) < 2:
            return str(self.in_full(matrix)[0])
        strengths = model.decider.strengths(matrix)
        if len(deciding := np.flatnonzero(strengths[0] * self.points.decides)):
            return self.rules[int(deciding[0])].text
        rivals = self.points.rivals(strengths, winners)
        (leads,) = self.points.leads(strengths, winners, rivals)
        at = int(leads.argmax())
        text = self._points_texts(at, matrix, strengths[:, at])[0] if leads[at] > 0 else ""
        return str(text or self.too_few[rivals[0]])

    def values(self, matrix: Array) -> Array:
        """For each row of a crisp model, quote its own values in the columns that the deciding rule tests."""
        texts, fired = np.empty(len(matrix), dtype=object), self.model.decider.fire(matrix)
        for at, rule in enumerate(self.rules):  # the default rule decides because all the others failed
            texts[fired == at] = self.quoted_values(matrix[fired == at], rule.tested or sorted(self.model.tested))
        return texts

    @cached_property
    def too_few(self) -> Array:
        """By runner-up, the reason for a row that nothing speaks for."""
        return np.array([f"too few points for {name}" for name in self.model.class_names], dtype=object)

    def cells(self, matrix: Array, at: int, digits: int, before: str = "") -> Array:
        """Word each row's value in the column at this position, with some text `before` it."""
        texts, positions = cell_texts(matrix[:, at], self.model.all_columns[at], digits)
        return np.asarray((before + texts)[positions])

    def quoted_values(self, matrix: Array, tested: Sequence[int]) -> Array:
        """Quote each row's own values in the `tested` columns, as a rule would write them."""
        texts = np.full(len(matrix), "", dtype=object)
        for place, at in enumerate(dict.fromkeys(tested)):
            name = (", " if place else "") + quoted(self.model.all_columns[at].name)
            cells = self.cells(matrix, at, PRECISE, f"{name} = ")
            cells[np.isnan(matrix[:, at])] = f"{name} is {MISSING}"
            texts += cells
        return texts

    def phrases(self, rule: RuleRecord, matrix: Array, points: Array) -> Array:
        """Word each row's reason as `Income is 45 (+1.2)`. Points that round to zero make none."""
        subject = "" if rule.tested else f"{rule.name} for {quoted(self.model.class_names[rule.signed_for or 0])}"
        subjects, notes = np.full(len(matrix), subject, dtype=object), points_note(points)
        for place, at in enumerate(dict.fromkeys(rule.tested)):
            subjects += self.cells(matrix, at, SHORT, f"{' and ' if place else ''}{self.names[at]} is ")
        return np.where(notes == "", notes, subjects + notes)

    def _points_texts(self, at: int, matrix: Array, strengths: Array) -> Array:
        """Word the points that the rule at this position gives each row."""
        rule, classes = self.rules[at], self.model.class_names
        if (label := rule.signed_for) is not None:
            return self.phrases(rule, matrix, self.points.low[at, label] + strengths * self.points.rise[at, label])
        head = head_text(rule.conditions, self.model.all_columns)
        return texts_of(strengths, lambda strength: f"{head} {points_text(rule.points, classes, strength)}")

    def _parts(self, at: int, matrix: Array, strengths: Array, leads: Array) -> Array:
        """Word what the rule at this position adds to each row's explanation, which may be nothing.

        A rule that usually speaks for the other class, and that fails here, is a reason too.
        """
        rule, usual = self.rules[at], self.points.usual[at]
        if rule.signed_for is not None:
            return self._points_texts(at, matrix, strengths)
        texts = np.full(len(matrix), "", dtype=object)
        if any(rule.points) and not rule.decides:
            is_telling_failure = (usual >= MOSTLY) & (strengths < MOSTLY) & (leads > 0)
            rows = (strengths > 0) | is_telling_failure
            texts[rows] = self._points_texts(at, matrix[rows], strengths[rows])
            texts[is_telling_failure] += f" (it holds on {usual:.0%} of rows)"
            if rule.tested:
                texts[rows] += " [" + self.quoted_values(matrix[rows], rule.tested) + "]"
        return texts
