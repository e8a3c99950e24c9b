"""Which formulas make sense. Only columns that look like one quantity may be added or subtracted as they are."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.formulas import Operand, Operation, Term, operands_of

_UNIT_IN_NAME = re.compile(r"[\[(]([^\[\]()]+)[\])]\s*$")
MOST_SPREAD_RATIO, MOST_LEVEL_RATIO = 3.0, 1.5
MOST_ZEROS = 0.02  # the share of a divisor's values

Dimension = frozenset[tuple[int, int]]  # each quantity, by its first column, with its power


class Quantities:
    """Two columns are one quantity if they have one unit or, where neither has any, a like level and spread."""

    def __init__(self, matrix: Array, columns: Sequence[Column], positions: Sequence[int]) -> None:
        self._matrix, self._columns = matrix, columns
        self._quantity: dict[int, int] = {}
        self._level, self._spread, self._divides = {}, {}, {}
        for at in positions:
            values = matrix[:, at][~np.isnan(matrix[:, at])]
            self._level[at], self._spread[at] = float(values.mean()), float(values.std())
            self._divides[at] = values.min() >= 0 and np.mean(values == 0) <= MOST_ZEROS
            self._quantity[at] = next((first for first in self._quantity.values() if self._are_alike(at, first)), at)

    def _unit(self, position: int) -> str:
        column = self._columns[position]
        in_name = _UNIT_IN_NAME.search(column.name)
        return column.kind if column.kind != "numeric" else column.notation.unit or (in_name[1] if in_name else "")

    def _are_alike(self, first: int, second: int) -> bool:
        if self._unit(first) or self._unit(second):
            return self._unit(first) == self._unit(second)
        narrow, wide = sorted(self._spread[at] for at in (first, second))
        low, high = sorted(self._level[at] for at in (first, second))
        return wide <= MOST_SPREAD_RATIO * narrow and (high - low <= narrow or 0 < high <= MOST_LEVEL_RATIO * low)

    def is_one(self, first: int, second: int) -> bool:
        return self._quantity[first] == self._quantity[second]

    def _is_date(self, term: Term) -> bool:
        return isinstance(term, Operand) and self._columns[term.column].kind == "date"

    def _dimension(self, term: Term) -> Dimension | None:
        if not isinstance(term, Operation):
            return frozenset({(self._quantity[term.column], 1)} if isinstance(term, Operand) else ())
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
        if term.sign == "/" and not self._may_divide(term.right):
            return None
        powers = Counter(dict(left))
        powers.update({quantity: power if term.sign == "*" else -power for quantity, power in right})
        return frozenset((quantity, power) for quantity, power in powers.items() if power)

    def _may_divide(self, term: Term) -> bool:
        """A divisor that passes through zero would throw the ratio from one end to the other."""
        if isinstance(term, Operation):
            return term.sign != "-" and self._may_divide(term.left) and self._may_divide(term.right)
        return not isinstance(term, Operand) or bool(self._divides[term.column])

    def makes_sense(self, term: Term) -> bool:
        """A duration may be added to another, but a product of its seconds would be a number that no one can read."""
        kinds = {self._columns[at].kind for at in operands_of(term)}
        is_plain = isinstance(term, Operation) and term.sign in "+-" and len(list(operands_of(term))) == 2
        return self._dimension(term) is not None and (kinds == {"numeric"} or is_plain)
