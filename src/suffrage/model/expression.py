"""The small expression tree that a model is lowered to. Each export prints it, and knows no kind of model.

A missing number is a gap. Arithmetic on a gap gives a gap, and a comparison with one does not hold.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Literal


@dataclass(frozen=True)
class Input:
    """A column's cell: a `number`, which for a date or a time is its seconds, or else text.

    Text is `verbatim`, `trimmed`, or a `word` as `spelling.folded` makes it.
    """

    column: int
    form: Literal["number", "verbatim", "trimmed", "word"] = "number"


@dataclass(frozen=True)
class Number:
    """`shown` is how a person would write a date or a time."""

    value: float
    shown: str = ""


@dataclass(frozen=True)
class Label:
    """The class at this position."""

    position: int


@dataclass(frozen=True)
class Name:
    """The value of an earlier Definition."""

    name: str


Operator = Literal[
    "+", "-", "*", "/", "ratio", ">", "<=", "and", "or", "not",
    "is_missing", "is_blank", "is_beyond_ascii", "or_else", "clip", "flag", "max", "exp", "round",
    "provided", "min", "abs", "log", "sqrt",
]  # fmt: skip


@dataclass(frozen=True)
class Apply:
    """An operator on its operands.

    `ratio` divides, and gives a gap for a zero. `is_missing` tests a number, and `is_blank` a text. `or_else` replaces
    a gap, `clip` keeps a number between 0 and 1, and `flag` turns a test into 0 or 1. `provided` gives its second
    operand if the first holds, and else a gap. `min`, `max`, `log` and `sqrt` must not meet a gap or be undefined.
    """

    operator: Operator
    operands: tuple["Expression", ...]


@dataclass(frozen=True)
class Among:
    """Whether a text is one of `texts`."""

    operand: Input
    texts: tuple[str, ...]


@dataclass(frozen=True)
class FirstMatch:
    """The number, from 1, of the first test that holds, or one more than the last. It is a Definition's whole value.

    `notes` has a line for each of those numbers.
    """

    tests: tuple["Expression", ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Lookup:
    """The entry whose number, from 1, is the value of `key`."""

    key: Name
    entries: tuple["Expression", ...]


@dataclass(frozen=True)
class Largest:
    """The label of the first of `scores` that equals `top`."""

    top: Name
    scores: tuple[Name, ...]
    labels: tuple[Label, ...]


Expression = Input | Number | Label | Name | Apply | Among | FirstMatch | Lookup | Largest


@dataclass(frozen=True)
class Definition:
    """`note` says it in the printed model's words."""

    name: str
    value: Expression
    note: str = ""


@dataclass(frozen=True)
class Program:
    """A whole model. A definition may use those of earlier `stages`."""

    stages: tuple[tuple[Definition, ...], ...]
    prediction: Expression
    probabilities: tuple[Expression, ...]

    def inputs(self) -> list[Input]:
        return inputs_in(self)


def inputs_in(tree: Any) -> list[Input]:
    return sorted({node for node in _walk(tree) if isinstance(node, Input)}, key=lambda i: (i.column, i.form))


def _walk(node: Any) -> Iterator[Any]:
    yield node
    if isinstance(node, tuple) or is_dataclass(node):
        for part in node if isinstance(node, tuple) else (getattr(node, field.name) for field in fields(node)):
            yield from _walk(part)


def apply(operator: Operator, *operands: Expression) -> Expression:
    """A sum, product, conjunction or maximum of one operand is that operand, and of none its neutral value."""
    if operator in ("+", "*", "and", "or", "min", "max") and len(operands) == 1:
        return operands[0]
    if not operands and operator in ("+", "*"):
        return Number(operator == "*")
    if not operands:
        return Apply("<=" if operator == "and" else ">", (Number(0), Number(0)))
    return Apply(operator, operands)


def with_inputs_named(node: Any, names: Mapping[int, str]) -> Any:
    """Read the definitions with these `names` in place of the columns at their positions."""
    if isinstance(node, Input):
        return Name(names[node.column]) if node.column in names else node
    if isinstance(node, tuple):
        return tuple(with_inputs_named(part, names) for part in node)
    if not hasattr(node, "__dataclass_fields__"):
        return node
    return replace(node, **{name: with_inputs_named(part, names) for name, part in vars(node).items()})


def first_match_program(
    tests: Sequence[Expression], notes: Sequence[str], labels: Sequence[int], probabilities: Sequence[Sequence[float]]
) -> Program:
    """The first test that holds decides. The others have an entry for each test, and a last one for the default."""
    rule = Name("rule")
    return Program(
        stages=((Definition(rule.name, FirstMatch(tuple(tests), tuple(notes))),),),
        prediction=Lookup(rule, tuple(map(Label, labels))),
        probabilities=tuple(
            Lookup(rule, tuple(Number(round(one, 10)) for one in own)) for own in zip(*probabilities, strict=True)
        ),
    )
