"""Why a model gave encoded rows their classes, whatever its kind."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.conditions import quoted
from suffrage.model.formulas import Formula, term_text
from suffrage.model.phrases import values_text
from suffrage.model.reasons import Reasons
from suffrage.model.short_reasons import ShortReasons, path_reasons, reason_titles, sharp_reasons

if TYPE_CHECKING:
    from suffrage.model.model import Model


@dataclass(frozen=True, eq=False)
class Explainer:
    """Picks the wording that suits the model: a deciding rule, a tree's path, or points that add up."""

    model: "Model"

    @cached_property
    def wording(self) -> Reasons:
        model = self.model
        names = [quoted(column.name) for column in model.all_columns]
        for at, formula in enumerate(model.formulas, len(model.columns)):
            if isinstance(formula, Formula) and re.fullmatch(r"f\d+", formula.name):  # which tells a reader nothing
                names[at] = term_text(formula.term, model.columns)
        rules = model.records_of(model.decider) if model.has_rules else []
        return Reasons(rules, model.all_columns, model.class_names, names)

    @cached_property
    def short(self) -> ShortReasons:
        model = self.model
        if hasattr(model.structure, "paths"):
            return ShortReasons(self.wording, path_reasons(model.structure.paths(model.all_columns), model.all_columns))
        return ShortReasons(self.wording, sharp_reasons(self.wording))

    def in_short(self, matrix: Array, count: int) -> dict[str, Array]:
        """Give each encoded row's strongest reasons, as columns by their titles."""
        model = self.model
        titles = reason_titles(count)
        if model.has_rules:
            strengths = model.decider.strengths(matrix)
        elif hasattr(model.structure, "paths"):
            strengths = model.decider.fire(matrix)[:, None] == np.arange(model.n_rules_)
        else:
            return dict.fromkeys(titles, np.full(len(matrix), "", dtype=object)) | {titles[0]: self.in_full(matrix)}
        texts = self.short.of(matrix, strengths, model.decide(model.shares_in(matrix)), count)
        return dict(zip(titles, texts.T, strict=True))

    def in_full(self, matrix: Array) -> Array:
        """Give each row the rule that decided it, or else all that gave it points."""
        model = self.model
        if not model.has_rules:
            return np.asarray(model.decider.explain(matrix, model.all_columns, model.class_names))
        if model.is_crisp:
            texts = np.array([rule.text for rule in self.wording.rules], dtype=object)
            return np.asarray(texts[model.decider.fire(matrix)])
        return self.wording.in_full(matrix, model.decider.strengths(matrix), model.decide(model.shares_in(matrix)))

    def strongest(self, row: Array, winner: int) -> str:
        """Name the one rule that did most to give an encoded row the class at position `winner`."""
        model = self.model
        if not model.has_rules or model.is_crisp or len(model.classes) < 2:
            return str(self.in_full(row[None])[0])
        return self.wording.strongest(row, model.decider.strengths(row[None])[0], winner)

    def values(self, matrix: Array) -> Array:
        """For each row of a crisp model, quote its own values in the columns that the deciding rule tests."""
        model = self.model
        # The default rule decides because all the others failed.
        tested = [rule.tested or sorted(model.tested) for rule in self.wording.rules]
        rows = zip(matrix, model.decider.fire(matrix), strict=True)
        return np.array([values_text(row, tested[rule], model.all_columns) for row, rule in rows], dtype=object)
