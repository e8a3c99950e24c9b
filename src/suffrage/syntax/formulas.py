"""Reading a formula that a person wrote. Python's parser reads the arithmetic, and nothing is ever run."""

import ast
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import cast, get_args

from suffrage.data.columns import Column
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, naming, unknown
from suffrage.model.formulas import (
    Call,
    Formula,
    Function,
    Operand,
    Operation,
    Sign,
    Term,
    constant_of,
    operands_of,
    parts_of,
    term_text,
)
from suffrage.syntax.numbers import as_fraction, check_decimal_point, with_plain_minus

LONGEST, MOST_OPERANDS, MOST_NESTED = 2000, 100, 100
HIGHEST_POWER, MOST_WRITTEN_OUT = 12, 2000
FUNCTIONS = get_args(Function)
_HOW = f"write it with columns, numbers, brackets, + - * / ^ and {', '.join(FUNCTIONS)}, as in torque * speed"
_TOO_DEEP = f"its brackets and operations may be nested at most {MOST_NESTED} deep"
_TYPED_SIGNS = str.maketrans(
    dict.fromkeys("\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}\N{DOT OPERATOR}\N{ASTERISK OPERATOR}", "*")
    | dict.fromkeys("\N{DIVISION SIGN}\N{DIVISION SLASH}", "/")
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
    | {"^": "**"}
)
_SIGNS: dict[type, Sign] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_QUOTED = r""""(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`"""
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)"


def _with_placeholders(text: str, known: Mapping[str, Term], check: Callable[[str], None]) -> tuple[str, list[Term]]:
    """Python's parser knows no name such as `Torque [Nm]`, so each becomes `_0`, `_1` and so on."""
    spelt_out = [re.escape(name) for name in sorted(known, key=len, reverse=True) if name in text and name.strip()]
    terms: list[Term] = []

    def placeholder(found: re.Match[str]) -> str:
        if found["number"] and found[0] in known:
            raise UserError(f'{found[0]} is a number and a column; write "{found[0]}" or {float(found[0])}')
        if found["number"]:
            check(found["number"])
            return as_fraction(found["number"]) if found["percent"] else found[0]
        name, is_called = found[0], text[found.end() :].lstrip().startswith("(")
        if is_called and name.lower() in FUNCTIONS:
            return name.lower()
        if found["quoted"]:
            name = json.loads(name) if name[0] == '"' else name[1:-1]
        if name not in (matches := match_names([name], known)):
            raise unknown("function", name, FUNCTIONS) if is_called else unknown("column", name, known)
        terms.append(known[matches[name]])
        return f"_{len(terms) - 1}"

    names = "|".join([*(rf"{name}(?!\w)" for name in spelt_out if not re.fullmatch(_NUMBER, name)), r"[^\W\d]\w*"])
    number = rf"(?P<number>{_NUMBER})(?P<percent> ?%(?!\s*[\w(.]))?"  # before an operand, % would be a remainder
    code = re.sub(f"(?P<quoted>{_QUOTED})|{names}|{number}", placeholder, text)
    return with_plain_minus(code).translate(_TYPED_SIGNS), terms


def _written_out(term: Term, depth: int = 0) -> int:
    """Count the columns and numbers in an export, which repeats a power's base and a function's arguments."""
    if depth > MOST_NESTED:
        raise UserError(_TOO_DEEP)
    counts = [_written_out(part, depth + 1) for part in parts_of(term)]
    if isinstance(term, Operation) and term.sign == "^":
        return counts[0] * int(abs(cast(float, term.right)))
    return sum(counts) * (2 if isinstance(term, Call) else 1) or 1


def _power(base: Term, exponent: Term) -> Term:
    if not (isinstance(exponent, float) and exponent.is_integer() and 0 < abs(exponent) <= HIGHEST_POWER):
        limits = f"from -{HIGHEST_POWER} to {HIGHEST_POWER}"
        raise UserError(f"a power must be a whole number {limits} other than 0; for a square root, write sqrt(x)")
    return Operation("^", base, exponent)


def _call(function: Function, arguments: Sequence[Term]) -> Term:
    takes_several = function in ("min", "max")
    if not arguments or takes_several != (len(arguments) > 1):
        raise UserError(f"{function} takes {'two values or more' if takes_several else 'one value'}")
    return Call(function, tuple(arguments))


def _term_of(node: ast.expr, terms: Sequence[Term]) -> Term:
    match node:
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in FUNCTIONS:
            return _call(cast(Function, name), [_term_of(argument, terms) for argument in node.args])
        case ast.BinOp(op=ast.Pow()):
            return _power(_term_of(node.left, terms), _term_of(node.right, terms))
        case ast.Name() if node.id not in FUNCTIONS:
            return terms[int(node.id[1:])]
        case ast.Constant(value=int() | float() as number) if math.isfinite(number):
            return float(number)
        case ast.UnaryOp(op=ast.USub()):
            operand = _term_of(node.operand, terms)
            return -operand if isinstance(operand, float) else Operation("*", -1.0, operand)
        case ast.BinOp() if type(node.op) in _SIGNS:
            return Operation(_SIGNS[type(node.op)], _term_of(node.left, terms), _term_of(node.right, terms))
    raise SyntaxError


def _check_dates(term: Term, columns: Sequence[Column]) -> None:
    def is_date(part: Term) -> bool:
        return isinstance(part, Operand) and columns[part.column].kind == "date"

    if is_date(term):
        raise UserError("a date may only be subtracted from another date")
    if not (isinstance(term, Operation) and term.sign == "-" and is_date(term.left) and is_date(term.right)):
        for part in parts_of(term):
            _check_dates(part, columns)


def _check_constants(term: Term, columns: Sequence[Column]) -> None:
    for part in parts_of(term):
        _check_constants(part, columns)
    if isinstance(term, Call) and math.isnan(constant_of(term) or 0):
        raise UserError(f"{term_text(term, columns)} has no value")


def parse_formula(
    name: str, text: str, columns: Sequence[Column], earlier: Sequence[Formula] = (), *, is_printed: bool = False
) -> Formula:
    """A formula may use the `earlier` ones by name. It `is_printed` if it comes from a model's own text.

    >>> columns = [Column("Torque [Nm]", "numeric"), Column("speed", "numeric")]
    >>> parse_formula("power", "Torque [Nm] * Speed / 9.55", columns).text(columns)
    'LET power = "Torque [Nm]" * speed / 9.55'
    """
    known: dict[str, Term] = {column.name: Operand(position, column.codes) for position, column in enumerate(columns)}
    known |= {formula.name: formula.term for formula in earlier}
    with naming(f"formula {name!r}"):
        if name in known or not name.strip():
            raise UserError("it needs a name that no column or other formula has")
        if len(text) > LONGEST:
            raise UserError(f"it is past the limit of {LONGEST} characters")
        try:
            check = partial(check_decimal_point, columns=columns, is_printed=is_printed)
            code, terms = _with_placeholders(text.strip(), known, check)
            if max(accumulate((sign == "(") - (sign == ")") for sign in code), default=0) > MOST_NESTED:
                raise UserError(_TOO_DEEP)
            if "#" in code:  # Python would take the rest for a comment
                raise SyntaxError
            if joined := re.search(r"(?<![\w.])[\d.]+,\d+", code):
                raise UserError(f"{joined[0]} may be one number or two; write one without a comma, or two with a space")
            term = _term_of(ast.parse(code, mode="eval").body, terms)
        except (RecursionError, MemoryError):
            raise UserError(_TOO_DEEP) from None
        except (SyntaxError, json.JSONDecodeError, ArithmeticError):
            raise UserError(_HOW) from None
        if _written_out(term) > MOST_WRITTEN_OUT:
            raise UserError("it has too many powers and functions inside one another")
        if not 0 < len(operands := list(operands_of(term))) <= MOST_OPERANDS:
            raise UserError(f"it must read from 1 to {MOST_OPERANDS} columns")
        if nominal := [columns[position].name for position in operands if columns[position].nominal]:
            raise UserError(f"column {nominal[0]!r} holds categories, and a formula needs numbers")
        _check_dates(term, columns)
        _check_constants(term, columns)
    return Formula(name, term)
