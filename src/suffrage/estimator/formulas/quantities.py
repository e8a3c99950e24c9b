"""Which formulas make sense. Only amounts go into one, and only those of one quantity are added or subtracted."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.estimator.formulas.tuning import FORMULA
from suffrage.model.formulas import Operand, Operation, Term, operands_of, parts_of

_UNIT_IN_NAME = re.compile(r"[\[(]([^\[\]()]+)[\])]\s*$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNIT_WORDS = {"seconds", "minutes", "hours", "days", "weeks", "months", "years", "kg", "km", "cm", "mm", "usd", "eur"}
_CATEGORY_WORDS = {"id", "code", "zip", "zipcode", "postcode", "type", "category", "region"}

Dimension = frozenset[tuple[int, int]]  # each quantity, by its first column, with its power


def _words(column: Column) -> list[str]:
    return [word.lower() for word in _WORD.findall(column.name)]


def _zigzags(ranks: Array, y: Array) -> bool:
    """Say whether neighbouring values differ in their classes about as much as any two values do."""
    counts = np.column_stack([np.bincount(ranks, y == label) for label in np.unique(y)])
    sizes = counts.sum(axis=1, keepdims=True)
    shares = counts / sizes
    between_neighbours = (np.diff(shares, axis=0) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])).sum()
    return bool(between_neighbours > (sizes * (shares - counts.sum(axis=0) / len(y)) ** 2).sum() / 2)


def is_amount(column: Column, values: Array, y: Array) -> bool:
    """Rule out categories, also those that are numbered, and columns in which a number stands for something else."""
    if column.nominal or _CATEGORY_WORDS.intersection(_words(column)[-1:]):
        return False
    if len(np.unique(values[:200])) > FORMULA.most_categories + 1:  # which spares sorting a long column
        return not column.codes
    distinct = np.unique(values[is_known := ~np.isnan(values)])
    if len(distinct) < FORMULA.fewest_values or column.codes:
        return False
    may_be_numbered = len(distinct) <= FORMULA.most_categories and not (distinct % 1).any() and column.kind == "numeric"
    return not (may_be_numbered and _zigzags(np.searchsorted(distinct, values[is_known]), y[is_known]))


class Quantities:
    """Two columns are one quantity if they have one unit or, where neither has any, a like level and spread.

    `quantity` gives each column the position of the first column of its quantity.
    """

    def __init__(self, matrix: Array, columns: Sequence[Column], positions: Sequence[int]) -> None:
        self._columns = columns
        self.quantity: dict[int, int] = {}
        self._units = {at: self._unit(at) for at in positions}
        self._level, self._spread, self._factors, self._divisors = {}, {}, set(), set()
        for at in positions:
            values = matrix[:, at][~np.isnan(matrix[:, at])]
            self._level[at], self._spread[at] = float(values.mean()), float(values.std())
            if values.min() >= 0 and np.mean(values == 0) <= FORMULA.most_zeros:
                self._divisors.add(at)
            # A small count that is often 0 acts as a switch, and a rule on two columns says that better.
            if at in self._divisors or (values.min() >= 0 and len(np.unique(values)) > FORMULA.most_categories):
                self._factors.add(at)
            firsts = dict.fromkeys(self.quantity.values())
            self.quantity[at] = next((first for first in firsts if self._are_alike(at, first)), at)

    def _unit(self, position: int) -> str:
        column = self._columns[position]
        in_name = _UNIT_IN_NAME.search(column.name)
        named = in_name[1] if in_name else " ".join(word for word in _words(column) if word in _UNIT_WORDS)
        return column.kind if column.kind != "numeric" else column.notation.unit or named

    def _are_alike(self, first: int, second: int) -> bool:
        if self._units[first] or self._units[second]:
            return self._units[first] == self._units[second]
        narrow, wide = sorted(self._spread[at] for at in (first, second))
        low, high = sorted(self._level[at] for at in (first, second))
        return wide <= FORMULA.most_spread_ratio * narrow and (
            high - low <= narrow or 0 < high <= FORMULA.most_level_ratio * low
        )

    def _is_date(self, term: Term) -> bool:
        return isinstance(term, Operand) and self._columns[term.column].kind == "date"

    def _dimension(self, term: Term) -> Dimension | None:
        if not isinstance(term, Operation):
            return frozenset({(self.quantity[term.column], 1)} if isinstance(term, Operand) else ())
        left, right = self._dimension(term.left), self._dimension(term.right)
        dates = self._is_date(term.left), self._is_date(term.right)
        if (
            left is None
            or right is None
            or term.left == term.right
            or (any(dates) and not (all(dates) and term.sign == "-"))
        ):
            return None
        if term.sign in "+-":
            return left if left == right else None
        is_relative = term.sign == "/" and left == right  # as is a margin, (price - cost) / price
        if not (is_relative or self._may_scale(term.left)) or not self._may_scale(term.right, term.sign == "/"):
            return None
        powers = Counter(dict(left))
        powers.update({quantity: power if term.sign == "*" else -power for quantity, power in right})
        return frozenset((quantity, power) for quantity, power in powers.items() if power)

    def _may_scale(self, term: Term, is_divisor: bool = False) -> bool:
        """Say whether the term may be a factor. One that changes its sign would throw a product from end to end."""
        if isinstance(term, Operand):
            return term.column in (self._divisors if is_divisor else self._factors)
        is_difference = isinstance(term, Operation) and term.sign == "-"
        return not is_difference and all(self._may_scale(part, is_divisor) for part in parts_of(term))

    def pairs(self, positions: Sequence[int]) -> list[Operation]:
        """List the terms of two columns that make sense. One ratio is enough, since the other parts the rows alike."""
        pairs = []
        for first, second in combinations(sorted(positions), 2):
            left, right, is_one = Operand(first), Operand(second), self.quantity[first] == self.quantity[second]
            kinds = {self._columns[first].kind, self._columns[second].kind}
            if is_one and "date" not in kinds:
                pairs.append(Operation("+", left, right))
            if is_one:
                pairs.append(Operation("-", left, right))
            if kinds != {"numeric"}:
                continue
            if first in self._factors and second in self._factors:
                pairs.append(Operation("*", left, right))
            if second in self._divisors and (is_one or first in self._factors):
                pairs.append(Operation("/", left, right))
            elif first in self._divisors and (is_one or second in self._factors):
                pairs.append(Operation("/", right, left))
        return pairs

    def makes_sense(self, term: Term) -> bool:
        """A duration may be added to another, but a product of its seconds would be a number that no one can read."""
        kinds = {self._columns[at].kind for at in operands_of(term)}
        is_plain = isinstance(term, Operation) and term.sign in "+-" and len(list(operands_of(term))) == 2
        return self._dimension(term) is not None and (kinds == {"numeric"} or is_plain)
