"""A formula is a column that the model computes before its conditions."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.data.notation import Notation
from suffrage.data.readers.times import UNITS
from suffrage.model.conditions import Position, quoted
from suffrage.model.expression import Expression, Input, Number, apply
from suffrage.model.signatures import Signature

Sign = Literal["+", "-", "*", "/"]
ROUNDING_ERROR = 2e-15  # relative, over a few operations
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


@dataclass(frozen=True)
class Operand:
    column: Position


@dataclass(frozen=True)
class Operation:
    sign: Sign
    left: "Operation | Operand | float"
    right: "Operation | Operand | float"


Term = Operation | Operand | float


def operands_of(term: Term) -> Iterator[int]:
    """The position of each column, as often as it is read."""
    if isinstance(term, Operand):
        yield term.column
    elif isinstance(term, Operation):
        yield from (*operands_of(term.left), *operands_of(term.right))


def extra_size(term: Term) -> int:
    """Each column beyond the first counts as one more condition."""
    return max(0, len(list(operands_of(term))) - 1)


def values_of(term: Term, matrix: Array) -> Array:
    """A gap or a division by zero gives a gap."""
    if isinstance(term, Operand):
        return matrix[:, term.column]
    if not isinstance(term, Operation):
        return np.full(len(matrix), term)
    with np.errstate(all="ignore"):
        values: Array = _ARITHMETIC[term.sign](values_of(term.left, matrix), values_of(term.right, matrix))
    values[np.isinf(values)] = np.nan
    return values


def term_text(term: Term, columns: Sequence[Column], within: int = 0) -> str:
    """`within` is the precedence that the text must have, or else go in brackets."""
    if isinstance(term, Operand):
        name = columns[term.column].name
        return quoted(name) if name.isidentifier() else json.dumps(name, ensure_ascii=False)
    if not isinstance(term, Operation):
        return repr(float(term)).removesuffix(".0")
    own = 1 if term.sign in "+-" else 2
    text = f"{term_text(term.left, columns, own)} {term.sign} {term_text(term.right, columns, own + 1)}"
    return f"({text})" if own < within else text


def _lowered(term: Term) -> Expression:
    if isinstance(term, Operation):
        return apply("ratio" if term.sign == "/" else term.sign, _lowered(term.left), _lowered(term.right))
    return Input(term.column) if isinstance(term, Operand) else Number(term)


def _is_duration(term: Term, columns: Sequence[Column]) -> bool:
    if not isinstance(term, Operation):
        return isinstance(term, Operand) and columns[term.column].kind in ("date", "time")
    left, right = _is_duration(term.left, columns), _is_duration(term.right, columns)
    return left and right and term.sign in "+-"


@dataclass(frozen=True)
class Formula:
    """Arithmetic on a model's columns, under a name."""

    name: str
    term: Term

    @property
    def size(self) -> int:
        return extra_size(self.term)

    def columns_used(self) -> set[int]:
        return set(operands_of(self.term))

    def as_column(self, columns: Sequence[Column]) -> Column:
        if _is_duration(self.term, columns):
            return Column(self.name, "time", notation=Notation(time=UNITS))
        return Column(self.name, "numeric")

    def values(self, matrix: Array) -> Array:
        return values_of(self.term, matrix)

    def text(self, columns: Sequence[Column]) -> str:
        return f"LET {quoted(self.name)} = {term_text(self.term, columns)}"

    def lower(self) -> Expression:
        return _lowered(self.term)


def fresh_names(taken: Collection[str]) -> Iterator[str]:
    """f1, f2 and so on, for formulas that no person has named."""
    return (name for number in count(1) if (name := f"f{number}") not in taken)


def with_formulas(matrix: Array, formulas: Sequence[Formula | Signature]) -> Array:
    """The matrix, with a column after its own for each formula."""
    if not formulas:
        return matrix
    extended = np.empty((len(matrix), matrix.shape[1] + len(formulas)), order="F")
    extended[:, : matrix.shape[1]] = matrix
    for position, formula in enumerate(formulas, matrix.shape[1]):
        extended[:, position] = formula.values(matrix)
    return extended


def _magnitudes(term: Term, matrix: Array) -> Array:
    """What each value's rounding error is in proportion to. A difference has the error of its operands."""
    if not isinstance(term, Operation):
        return np.abs(values_of(term, matrix))
    left, right = _magnitudes(term.left, matrix), _magnitudes(term.right, matrix)
    if term.sign == "/":
        return np.asarray(left / np.abs(values_of(term.right, matrix)))
    return np.asarray(left * right if term.sign == "*" else left + right)


def values_to_learn_from(term: Term, matrix: Array) -> Array:
    """Values that differ only by rounding are made equal, so that no threshold is learnt between 0.3 and 0.1 + 0.2."""
    values = values_of(term, matrix).copy()
    order = np.argsort(values, kind="stable")
    with np.errstate(all="ignore"):
        is_same = np.diff(values[order]) < ROUNDING_ERROR * np.nan_to_num(
            _magnitudes(term, matrix)[order[1:]], posinf=0
        )
    firsts = np.maximum.accumulate(np.where(np.append(False, is_same), 0, np.arange(len(values))))
    values[order] = values[order][firsts]
    return values
