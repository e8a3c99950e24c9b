"""A formula is a column that the model computes before its conditions."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import count
from typing import Any, Literal, cast

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.data.notation import Notation
from suffrage.data.readers.times import UNITS
from suffrage.model.conditions import Position, quoted
from suffrage.model.expression import Expression, Input, Number, Operator, apply
from suffrage.model.signatures import Signature
from suffrage.model.thresholds import exact_text

Sign = Literal["+", "-", "*", "/", "^"]
Function = Literal["log", "abs", "sqrt", "min", "max"]
ROUNDING_ERROR = 2e-15  # relative, over a few operations
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_FUNCTIONS = {"abs": np.abs, "sqrt": np.sqrt, "min": np.minimum, "max": np.maximum}


@dataclass(frozen=True)
class Operand:
    """A column as an amount. Its `codes` are no amounts, so they count as gaps."""

    column: Position
    codes: tuple[float, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Operation:
    """The right side of `^` is a whole number other than 0."""

    sign: Sign
    left: "Operation | Call | Operand | float"
    right: "Operation | Call | Operand | float"


@dataclass(frozen=True)
class Call:
    function: Function
    arguments: "tuple[Operation | Call | Operand | float, ...]"


Term = Operation | Call | Operand | float


def parts_of(term: Term) -> tuple[Term, ...]:
    if isinstance(term, Operation):
        return term.left, term.right
    return term.arguments if isinstance(term, Call) else ()


def operands_of(term: Term) -> Iterator[int]:
    """The position of each column, as often as it is read."""
    if isinstance(term, Operand):
        yield term.column
    for part in parts_of(term):
        yield from operands_of(part)


def extra_size(term: Term) -> int:
    """Each column beyond the first counts as one more condition."""
    return max(0, len(list(operands_of(term))) - 1)


def without_power(term: Term) -> Term:
    """Write a power as a product, which has the same last digit on every processor and in every export."""
    if not (isinstance(term, Operation) and term.sign == "^" and isinstance(term.right, float)):
        return term
    product = reduce(partial(Operation, "*"), [without_power(term.left)] * int(abs(term.right)))
    return product if term.right > 0 else Operation("/", 1.0, product)


def values_of(term: Term, matrix: Array, log: Callable[[Array], Array] = np.log) -> Array:
    """Compute the term. A gap gives a gap, and so does whatever is undefined, such as a division by zero."""
    term = without_power(term)
    if isinstance(term, Operand):
        cells = matrix[:, term.column]
        return np.where(np.isin(cells, term.codes), np.nan, cells) if term.codes else cells
    if not isinstance(term, Operation | Call):
        return np.full(len(matrix), term)
    parts = [values_of(part, matrix, log) for part in parts_of(term)]
    with np.errstate(all="ignore"):
        compute: Any = _ARITHMETIC[term.sign] if isinstance(term, Operation) else _FUNCTIONS.get(term.function, log)
        values: Array = reduce(compute, parts) if len(parts) > 1 else compute(*parts)
    values[np.isinf(values)] = np.nan
    return values


def constant_of(term: Term) -> float | None:
    """Compute a term that reads no column, or return None."""
    return None if any(True for _ in operands_of(term)) else float(values_of(term, np.empty((1, 0)))[0])


def term_text(term: Term, columns: Sequence[Column], within: int = 0) -> str:
    """`within` is the precedence that the text must have, or else go in brackets."""
    if isinstance(term, Operand):
        name = columns[term.column].name
        return quoted(name) if name.isidentifier() else json.dumps(name, ensure_ascii=False)
    if isinstance(term, Call):
        return f"{term.function}({', '.join(term_text(part, columns) for part in term.arguments)})"
    if not isinstance(term, Operation):
        own, text = 3 if term < 0 else 4, exact_text(term)
    elif term.sign == "^":
        own, text = 3, f"{term_text(term.left, columns, 4)}^{term_text(term.right, columns)}"
    else:
        own = 1 if term.sign in "+-" else 2
        text = f"{term_text(term.left, columns, own)} {term.sign} {term_text(term.right, columns, own + 1)}"
    return f"({text})" if own < within else text


def _lowered(term: Term) -> Expression:
    if isinstance(term := without_power(term), Operand):
        cell = Input(term.column)
        differs = [apply("or", apply(">", cell, code), apply(">", code, cell)) for code in map(Number, term.codes)]
        return apply("provided", apply("and", *differs), cell) if differs else cell
    if not isinstance(term, Operation | Call):
        return Number(term)
    if (constant := constant_of(term)) is not None and np.isfinite(constant):
        return Number(constant)  # SQL would take 1 / 2 for 0
    parts = [_lowered(part) for part in parts_of(term)]
    if isinstance(term, Operation):
        return apply(cast(Operator, "ratio" if term.sign == "/" else term.sign), *parts)
    # Outside these, some languages raise an error, and some pass over a gap.
    domains = {"log": apply(">", parts[0], Number(0)), "sqrt": apply("<=", Number(0), parts[0])}
    domain = domains.get(term.function, apply("not", apply("is_missing", apply("+", *parts))))
    return apply("abs", *parts) if term.function == "abs" else apply("provided", domain, apply(term.function, *parts))


def _is_duration(term: Term, columns: Sequence[Column]) -> bool:
    if isinstance(term, Call):
        parts = (_is_duration(part, columns) for part in term.arguments if not isinstance(part, float))
        return term.function in ("abs", "min", "max") and set(parts) == {True}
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
    if isinstance(term := without_power(term), Call):
        own, inner = np.abs(values_of(term, matrix)), [_magnitudes(part, matrix) for part in term.arguments]
        if term.function in ("log", "sqrt"):
            relative = inner[0] / values_of(term.arguments[0], matrix)
            return np.asarray(own + relative if term.function == "log" else own * relative)
        is_chosen = [np.abs(values_of(part, matrix)) == own for part in term.arguments]
        return np.asarray(np.max(np.where(is_chosen, inner, 0), axis=0))
    if not isinstance(term, Operation):
        return np.abs(values_of(term, matrix))
    left, right = _magnitudes(term.left, matrix), _magnitudes(term.right, matrix)
    if term.sign == "/":
        return np.asarray(left / np.abs(values_of(term.right, matrix)))
    return np.asarray(left * right if term.sign == "*" else left + right)


def values_to_learn_from(term: Term, matrix: Array, log: Callable[[Array], Array]) -> Array:
    """Values that differ only by rounding are made equal, so that no threshold is learnt between 0.3 and 0.1 + 0.2."""
    values = values_of(term, matrix, log).copy()
    order = np.argsort(values, kind="stable")
    with np.errstate(all="ignore"):
        magnitudes = np.nan_to_num(_magnitudes(term, matrix)[order[1:]], posinf=0)
        is_same = np.diff(values[order]) < ROUNDING_ERROR * magnitudes
    firsts = np.maximum.accumulate(np.where(np.append(False, is_same), 0, np.arange(len(values))))
    values[order] = values[order][firsts]
    return values
