"""Reading a formula that a person wrote. Python's parser reads the arithmetic, and nothing is ever run."""

import ast
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate

from suffrage.data.columns import Column
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, naming, unknown
from suffrage.model.formulas import Formula, Operand, Operation, Sign, Term, operands_of
from suffrage.model.typed_numbers import as_fraction, check_decimal_point, with_plain_minus

LONGEST, MOST_OPERANDS, MOST_NESTED = 2000, 100, 100
_TOO_DEEP = f"its brackets and operations may be nested at most {MOST_NESTED} deep"
_TYPED_SIGNS = str.maketrans(
    dict.fromkeys("\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}\N{DOT OPERATOR}\N{ASTERISK OPERATOR}", "*")
    | dict.fromkeys("\N{DIVISION SIGN}\N{DIVISION SLASH}", "/")
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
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
        name = found[0]
        if found["quoted"]:
            name = json.loads(name) if name[0] == '"' else name[1:-1]
        if name not in (matches := match_names([name], known)):
            raise unknown("column", name, known)
        terms.append(known[matches[name]])
        return f"_{len(terms) - 1}"

    names = "|".join([*(rf"{name}(?!\w)" for name in spelt_out if not re.fullmatch(_NUMBER, name)), r"[^\W\d]\w*"])
    number = rf"(?P<number>{_NUMBER})(?P<percent> ?%(?!\s*[\w(.]))?"  # before an operand, % would be a remainder
    code = re.sub(f"(?P<quoted>{_QUOTED})|{names}|{number}", placeholder, text)
    return with_plain_minus(code).translate(_TYPED_SIGNS), terms


def _check_nesting(term: Term) -> None:
    nested = [term]
    for _ in range(MOST_NESTED + 1):
        nested = [part for one in nested if isinstance(one, Operation) for part in (one.left, one.right)]
    if nested:
        raise UserError(_TOO_DEEP)


def _term_of(node: ast.expr, terms: Sequence[Term]) -> Term:
    match node:
        case ast.Name():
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
    if isinstance(term, Operation) and not (term.sign == "-" and is_date(term.left) and is_date(term.right)):
        _check_dates(term.left, columns)
        _check_dates(term.right, columns)


def parse_formula(
    name: str, text: str, columns: Sequence[Column], earlier: Sequence[Formula] = (), *, is_printed: bool = False
) -> Formula:
    """A formula may use the `earlier` ones by name. It `is_printed` if it comes from a model's own text.

    >>> columns = [Column("Torque [Nm]", "numeric"), Column("speed", "numeric")]
    >>> parse_formula("power", "Torque [Nm] * Speed / 9.55", columns).text(columns)
    'LET power = "Torque [Nm]" * speed / 9.55'
    """
    known: dict[str, Term] = {column.name: Operand(position) for position, column in enumerate(columns)}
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
            term = _term_of(ast.parse(code, mode="eval").body, terms)
        except (RecursionError, MemoryError):
            raise UserError(_TOO_DEEP) from None
        except (SyntaxError, json.JSONDecodeError, ArithmeticError):
            raise UserError("write it with columns, numbers, brackets and + - * /, as in torque * speed") from None
        _check_nesting(term)
        if not 0 < len(operands := list(operands_of(term))) <= MOST_OPERANDS:
            raise UserError(f"it must read from 1 to {MOST_OPERANDS} columns")
        for column in (columns[position] for position in operands if columns[position].nominal):
            raise UserError(f"column {column.name!r} holds categories, and a formula needs numbers")
        _check_dates(term, columns)
    return Formula(name, term)
