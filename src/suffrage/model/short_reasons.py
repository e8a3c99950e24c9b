"""The few strongest reasons for each row's class. `exports/sql_reasons.py` picks the same ones in a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.errors import UserError
from suffrage.model.conditions import Not, Ranges, merged, spans_outside
from suffrage.model.phrases import GRAIN, PRECISE, cell_text, in_grains, in_tenths
from suffrage.model.reasons import Reasons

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


def sharp_reasons(reasons: Reasons) -> dict[int, list[Occasion]]:
    """Find when each column is a reason for a sharp rule's decision. The weightiest column comes first."""
    found: dict[int, list[Occasion]] = {}
    weights = np.zeros(len(reasons.columns))
    for at, rule in enumerate(reasons.rules):
        if not rule.decides:
            continue
        for column in dict.fromkeys(rule.tested):
            tests = [test for test in rule.conditions if test.column == column]
            found.setdefault(column, []).append(Occasion(at, _note(tests, reasons.columns[column])))
            weights[column] += rule.weight * len(tests) / len(rule.tested)
        if not rule.conditions:  # a default decides because the rules for the other classes failed
            others = (other for other in reasons.rules[:at] if other.label != rule.label)
            for failed in dict.fromkeys(test for other in others for test in other.conditions):
                note = _note([Not(failed)], reasons.columns[failed.column])  # type: ignore[arg-type]
                found[failed.column].append(Occasion(at, note, failed))
    return dict(sorted(found.items(), key=lambda item: -round(weights[item[0]], 9)))


def path_reasons(paths: Sequence[dict[int, str]], columns: Sequence[Column]) -> dict[int, list[Occasion]]:
    """Find when each column is a reason in a fuzzy tree, given the branches that lead to each leaf."""
    found: dict[int, list[Occasion]] = {}
    for leaf, path in enumerate(paths):
        for at, branch in path.items():
            note = "" if columns[at].nominal or columns[at].binary else f" ({branch})"
            found.setdefault(at, []).append(Occasion(leaf, note))
    return found


@dataclass(frozen=True)
class ShortReasons:
    """Picks among the columns of sharp rules, and among the sets of columns that give points."""

    wording: Reasons
    sharp: dict[int, list[Occasion]]

    @cached_property
    def summed(self) -> list[list[int]]:
        """The positions of the rules that give points. Those on the same columns make one reason."""
        found: dict[frozenset[int], list[int]] = {}
        for at, rule in enumerate(self.wording.rules):
            if rule.tested and not rule.decides and any((*rule.points, *rule.otherwise)):
                found.setdefault(frozenset(rule.tested), []).append(at)
        return list(found.values())

    @property
    def adds_points(self) -> bool:
        return len(self.wording.classes) > 1 and not all(rule.decides for rule in self.wording.rules)

    def of(self, matrix: Array, strengths: Array, winners: Array, count: int) -> Array:
        """Give `count` texts for each row. A row that has fewer reasons ends in empty ones."""
        texts = np.full((len(matrix), count), "", dtype=object)
        texts[:, 0] = NO_RULE
        taken = np.zeros(len(matrix), dtype=int)
        for at, occasions in self.sharp.items():
            values, is_open = matrix[:, at], taken < count
            for occasion in occasions:
                applies = is_open & (strengths[:, occasion.rule] > 0)
                if occasion.failed:
                    applies &= ~occasion.failed.holds(values)
                for row in np.flatnonzero(applies):
                    value = cell_text(values[row], self.wording.columns[at], PRECISE)
                    note = "" if np.isnan(values[row]) else occasion.note
                    texts[row, taken[row]] = f"{self.wording.names[at]} is {value}{note}"
                taken += applies
                is_open &= ~applies
        if self.adds_points:
            left = taken == 0
            texts[left] = self._by_points(matrix[left], strengths[left], winners[left], count)
        return texts

    def _by_points(self, matrix: Array, strengths: Array, winners: Array, count: int) -> Array:
        wording, rows = self.wording, np.arange(len(matrix))
        rivals = wording.rivals(strengths, winners)
        leads = np.zeros((len(matrix), len(self.summed)))
        for position, own in enumerate(self.summed):
            for at in own:
                points = wording.points_of(at, strengths[:, at] - wording.usual[at])
                leads[:, position] += points[rows, winners] - points[rows, rivals]
        grains = in_grains(leads)
        order, counts = np.argsort(-grains, axis=1, kind="stable")[:, :count], in_tenths(grains) > 0
        texts = np.full((len(matrix), count), "", dtype=object)
        for row in rows:
            texts[row, 0] = wording.too_few(rivals[row])
            for place, position in enumerate(order[row][counts[row, order[row]]]):
                rule = wording.rules[self.summed[position][0]]
                sign = 1 if rule.signed_for in (None, winners[row]) else -1
                texts[row, place] = wording.phrase(rule, matrix[row], sign * grains[row, position] / GRAIN)
        return texts
