"""The few strongest reasons for each row's class. `sql_reasons.py` picks the same ones in a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, Column
from suffrage.errors import UserError
from suffrage.explaining.explainer import Explainer
from suffrage.explaining.phrases import PRECISE, cell_texts, in_grains, in_tenths
from suffrage.model.conditions import Not, Ranges, merged, spans_outside
from suffrage.model.data import ModelData
from suffrage.model.fuzzy_rules import GRAIN
from suffrage.model.fuzzy_tree import FuzzyTree
from suffrage.model.rule_record import RuleRecord

MOST_REASONS = 20  # each is a step of a query, and MySQL allows only so many
NO_RULE = "no rule applies"


def reason_titles(count: int) -> list[str]:
    if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= count <= MOST_REASONS:
        raise UserError(f"the number of reasons must be a whole number from 1 to {MOST_REASONS}, not {count!r}")
    return [f"reason_{number}" for number in range(1, count + 1)]


@dataclass(frozen=True)
class Occasion:
    """A column is a reason where the rule at position `rule` decides, and any condition `failed` does not hold.

    The `note` follows the column's value, unless that is missing.
    """

    rule: int
    note: str
    failed: Any = None


def _spans(test: Any) -> Ranges:
    """Give the numbers on which a condition or its negation holds."""
    return Ranges(test.column, spans_outside(_spans(test.condition).spans) if isinstance(test, Not) else test.spans)


def _note(tests: Sequence[Any], column: Column) -> str:
    """Say what sharp conditions ask of one column. A category, a 0 or a 1 speaks for itself."""
    if column.nominal or column.binary:
        return ""
    (whole,) = merged(map(_spans, tests))
    assert isinstance(whole, Ranges)
    if not whole.spans:
        return ""
    return f" ({whole.text(column)})" if len(whole.spans) == 1 else f" {whole.text(column)}"


def _rule_occasions(rules: Sequence[RuleRecord], columns: Sequence[Column]) -> dict[int, list[Occasion]]:
    """Find when each column is a reason for a sharp rule's decision. The weightiest column comes first."""
    found: dict[int, list[Occasion]] = {}
    weights = np.zeros(len(columns))
    for at, rule in enumerate(rules):
        if not rule.decides:
            continue
        for column in dict.fromkeys(rule.tested):
            tests = [test for test in rule.conditions if test.column == column]
            found.setdefault(column, []).append(Occasion(at, _note(tests, columns[column])))
            weights[column] += rule.weight * len(tests) / len(rule.tested)
        if not rule.conditions:  # a default decides because the rules for the other classes failed
            others = (other for other in rules[:at] if other.label != rule.label)
            for failed in dict.fromkeys(test for other in others for test in other.conditions):
                note = _note([Not(failed)], columns[failed.column])  # type: ignore[arg-type]
                found[failed.column].append(Occasion(at, note, failed))
    return dict(sorted(found.items(), key=lambda item: -round(weights[item[0]], 9)))


def _path_occasions(paths: Sequence[dict[int, str]], columns: Sequence[Column]) -> dict[int, list[Occasion]]:
    """Find when each column is a reason in a fuzzy tree, given the branches that lead to each leaf."""
    found: dict[int, list[Occasion]] = {}
    for leaf, path in enumerate(paths):
        for at, branch in path.items():
            note = "" if columns[at].nominal or columns[at].binary else f" ({branch})"
            found.setdefault(at, []).append(Occasion(leaf, note))
    return found


@dataclass(frozen=True, eq=False)
class ShortReasons:
    """Picks among the columns of sharp rules, and among the sets of columns that give points."""

    explainer: Explainer

    @property
    def model(self) -> ModelData:
        return self.explainer.model

    @cached_property
    def sharp(self) -> dict[int, list[Occasion]]:
        """By column, the occasions on which it is a reason for what a rule or a leaf decided."""
        model = self.model
        if isinstance(model.structure, FuzzyTree):
            return _path_occasions(model.structure.paths(model.all_columns), model.all_columns)
        return _rule_occasions(self.explainer.rules, model.all_columns)

    @cached_property
    def summed(self) -> list[list[int]]:
        """The positions of the rules that give points. Those on the same columns make one reason."""
        found: dict[frozenset[int], list[int]] = {}
        for at, rule in enumerate(self.explainer.rules):
            if rule.tested and not rule.decides and any((*rule.points, *rule.otherwise)):
                found.setdefault(frozenset(rule.tested), []).append(at)
        return list(found.values())

    @property
    def adds_points(self) -> bool:
        return len(self.model.classes) > 1 and self.model.has_rules and not self.model.is_crisp

    def of(self, matrix: Array, count: int) -> dict[str, Array]:
        """Give each encoded row `count` texts, as columns by their titles. A row with fewer ends in empty ones."""
        model, titles = self.model, reason_titles(count)
        if model.has_rules:
            strengths = model.decider.strengths(matrix)
        elif isinstance(model.structure, FuzzyTree):
            strengths = model.decider.fire(matrix)[:, None] == np.arange(model.n_rules_)
        else:
            empty = np.full(len(matrix), "", dtype=object)
            return dict.fromkeys(titles, empty) | {titles[0]: self.explainer.in_full(matrix)}
        texts, taken = self._by_sharp_rules(matrix, strengths, count)
        if self.adds_points and (left := taken == 0).any():
            winners = model.decide(model.probabilities_in(matrix))
            texts[left] = self._by_points(matrix[left], strengths[left], winners[left], count)
        return dict(zip(titles, texts.T, strict=True))

    def _by_sharp_rules(self, matrix: Array, strengths: Array, count: int) -> tuple[Array, Array]:
        """Return the texts by row, and how many of each row's are reasons."""
        texts = np.full((len(matrix), count), "", dtype=object)
        texts[:, 0] = NO_RULE
        taken, holds = np.zeros(len(matrix), dtype=int), np.ascontiguousarray(strengths.T > 0)
        for at, occasions in self.sharp.items():
            values, is_open, chosen = matrix[:, at], taken < count, np.full(len(matrix), -1)
            for number, occasion in enumerate(occasions):
                applies = is_open & holds[occasion.rule]
                if occasion.failed:
                    applies &= ~occasion.failed.holds(values)
                chosen[applies] = number
                is_open &= ~applies
            if not len(rows := np.flatnonzero(chosen >= 0)):
                continue
            cells, positions = cell_texts(values[rows], self.model.all_columns[at], PRECISE)
            notes = np.array([*(occasion.note for occasion in occasions), ""], dtype=object)
            # Each pair of a value and a note is joined once. A missing value takes the last note, which is empty.
            note_of_row = np.where(np.isnan(values[rows]), len(occasions), chosen[rows])
            pair_of_row, pairs = pd.factorize(positions * len(notes) + note_of_row)
            worded = (f"{self.explainer.names[at]} is " + cells)[pairs // len(notes)] + notes[pairs % len(notes)]
            texts[rows, taken[rows]] = worded[pair_of_row]
            taken[rows] += 1
        return texts, taken

    def _by_points(self, matrix: Array, strengths: Array, winners: Array, count: int) -> Array:
        explainer, points = self.explainer, self.explainer.points
        rivals = points.rivals(strengths, winners)
        leads = points.leads(strengths - points.usual, winners, rivals)
        grains = in_grains(np.array([leads[:, own].sum(axis=1) for own in self.summed]).reshape(-1, len(matrix)).T)
        order = np.argsort(-grains, axis=1, kind="stable")[:, :count]
        texts = np.full((len(matrix), count), "", dtype=object)
        texts[:, 0] = explainer.too_few[rivals]
        for position, (first, *_) in enumerate(self.summed):
            rule = explainer.rules[first]
            rows, places = np.nonzero((order == position) & (in_tenths(grains[:, [position]]) > 0))
            signs = 1 if rule.signed_for is None else np.where(winners[rows] == rule.signed_for, 1, -1)
            texts[rows, places] = explainer.phrases(rule, matrix[rows], signs * grains[rows, position] / GRAIN)
        return texts
