"""The one grammar of a model's text: its rules, its scorecard's lines and the statements round them."""

import json
import math
import re
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput

from suffrage.errors import UserError
from suffrage.syntax.numbers import DASHES, with_plain_minus

MOST_NESTED = 20  # brackets and NOTs, one inside another
NEEDS_HEADING = "say which class these points are for, with a line above them such as POINTS FOR fail"
POINTS = rf"(?:[-+{DASHES}]\s*)?(?:\d+\.?\d*|\.\d+)(?:[eE][-+{DASHES}]?\d+)?"
GIVES = rf"(?<!\d(?=:\d\d)):\s*{POINTS}(?=[\s;]|,(?!\d)|$)"  # unlike the colon of 13:30
_GRAMMAR = r"""
rule: [_ELSE] _IF conditions _THEN [outcomes] [_ELSE label]
    | _ELSE outcomes -> default
conditions: test (_AND test)*
?test: phrase SIGN phrase -> comparison
    | phrase SIGN phrase SIGN phrase -> between
    | phrase [NOT] _IN (values | phrase) -> membership
    | phrase _IS [NOT] _MISSING -> gap
    | phrase _IS [NOT] phrase -> equality
    | phrase _IS phrase "(" phrase _ARROW phrase ")" -> ramp
    | "(" test (OR test)* ")" -> either
    | "(" test (_AND test)+ ")" -> both
    | NOT test -> negation
outcomes: outcome ("," outcome)* ","?
outcome: [label SIGN] label
label: (WORD | QUOTED | NOT | OR)+
named_set: phrase SIGN values
phrases: phrase ("," phrase)*
values: "{" phrase ("," phrase)* ","? "}"
phrase: (WORD | QUOTED)+

heading: outcome ","? [_STARTING_FROM label]
threshold: outcome _IF_ITS_PROBABILITY _AT_LEAST phrase
formula: phrase DEFINITION
column_line: entry* [members]
entry: [members] GIVEN (";" | ",")?
members: cells ("," cells)* ","?
cells: (CELL | QUOTED | "{" | "}")+

_IF: "if"i
_THEN: "then"i
_ELSE: "else"i
_AND: "and"i
_IN: "in"i
_IS: "is"i
_MISSING: "missing"i
_STARTING_FROM.2: /start(?:ing)?\s+(?:from|at)\b/i
_IF_ITS_PROBABILITY.2: /if\s+its\s+probability/i
_AT_LEAST.2: ">=" | "≥"
DEFINITION: /=.*/
GIVEN.2: /GIVES/
CELL: /(?!"|'[^']*'|`)(?:(?!GIVES)[^\s,;{}])+/
NOT: "not"i
OR: "or"i
SIGN: /<=|>=|!=|<>|==|[<>=≤≥≠]/
QUOTED: /"(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`/
_ARROW: /[-DASHES]{1,2}>|[→⟶➔➝\uf0e0]/
WORD: /(?:[\w.\/%+:\[\]$€£¥°]|[-DASHES](?![-DASHES]?>))+/i
NOTE.2: /\[support\s[^\]]*\]/i
%ignore NOTE
%ignore /\s+/
"""  # U+F0E0 is the arrow that Word makes of -->
_GRAMMAR = _GRAMMAR.replace("DASHES", DASHES).replace("GIVES", GIVES)

_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'|`[^`]*`""")
_COMMA_IN_POINTS = re.compile(rf"(?:\bthen|\belse|:)\s*{POINTS},\d", re.IGNORECASE)
EXAMPLES = {
    "rule": "IF wear > 200 AND type in {L, M} THEN fail",
    "named_set": "WHERE list1 = {red, green}",
    "phrases": "A missing value counts as: wear 108, torque 40",
    "heading": "POINTS FOR fail, starting from -1.5",
    "threshold": "PREDICT Yes IF ITS PROBABILITY >= 0.2",
    "formula": "LET power = torque * speed",
    "column_line": "income  10: +1.6  160: -0.6",
}


def masked(text: str) -> str:
    """Blank out each quotation with as many underscores, so that a pattern finds only what lies outside them."""
    return _QUOTED.sub(lambda found: "_" * len(found[0]), text)


def points_in(phrase: Any) -> float | None:
    """Read a phrase or a token that is nothing but points, or else return None."""
    text = " ".join(map(str, phrase.children)) if isinstance(phrase, Tree) else phrase
    if not re.fullmatch(POINTS, text):
        return None
    if not math.isfinite(points := float(with_plain_minus("".join(text.split())))):
        raise UserError(f"{text} is too large for points")
    return points + 0.0


@cache
def _parser(start: str) -> Lark:
    """Only a rule reserves its keywords. In a scorecard's line, a category may well be called `in` or `not`."""
    lexer = "basic" if start == "rule" else "contextual"
    return Lark(_GRAMMAR, parser="lalr", lexer=lexer, start=start, maybe_placeholders=True)


def _check_nesting(tree: Any) -> None:
    nested = [node for conditions in tree.find_data("conditions") for node in conditions.children]
    for _ in range(MOST_NESTED + 1):
        groups = (node for node in nested if getattr(node, "data", "") in ("either", "both", "negation"))
        nested = [inner for group in groups for inner in group.children]
    if nested:
        raise UserError(f"brackets and NOT may be nested at most {MOST_NESTED} deep; leave some out")


def parse(text: str, start: str) -> Any:
    """Give the syntax tree of one statement."""
    if _COMMA_IN_POINTS.search(masked(text)):
        raise UserError("write points with a decimal point, as in +1.5")
    try:
        tree = _parser(start).parse(text)
    except UnexpectedCharacters as error:
        remedy = "close the quotes" if error.char in "\"'`" else "put a name or a value that holds it in quotes"
        raise UserError(f"cannot read {error.char!r} in {text!r}; {remedy}") from None
    except UnexpectedInput as error:
        token: Any = getattr(error, "token", "")
        cause = f"did not expect {str(token)!r} after {text[: token.start_pos].strip()!r}" if token else "it ends early"
        is_in_number = token == "," and re.match(r"\d,\d", text[max(0, token.start_pos - 1) :])
        if token and token.type == "OR":
            cause = "OR needs brackets and one column, as in (wear <= 5 or wear > 200)"
        elif is_in_number:
            raise UserError("write a number with a decimal point and no mark for thousands, as in 1500.5") from None
        elif start == "rule" and re.match(r"(?:else\s+)?if\b(?!.*\bthen\b)", text, re.IGNORECASE):
            cause = "the rule has no THEN"
        raise UserError(f"{cause}; write it like this: {EXAMPLES[start]}") from None
    _check_nesting(tree)
    return tree


def unquoted(token: str) -> str:
    if not (isinstance(token, Token) and token.type == "QUOTED"):
        return str(token)
    try:
        return str(json.loads(token, strict=False))
    except json.JSONDecodeError:  # other quotes, or a backslash that escapes nothing
        return token[1:-1]


def words_of(phrase: Any) -> list[str]:
    return [unquoted(token) for token in phrase.children]


def text_of(phrase: Any) -> str:
    return " ".join(words_of(phrase))
