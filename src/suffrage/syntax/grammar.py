"""The syntax of written rules: how a text parts into statements, and the grammar of each."""

import json
import math
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedInput

from suffrage.errors import UserError, unknown
from suffrage.syntax.numbers import DASHES, with_plain_minus

MOST_NESTED = 20  # brackets and NOTs, one inside another
NEEDS_HEADING = "say which class these points are for, with a line above them such as POINTS FOR fail"
_GRAMMAR = r"""
rule: [_ELSE] _IF conditions _THEN [outcomes]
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
outcomes: outcome ("," outcome)*
outcome: [label SIGN] label
label: (WORD | QUOTED | NOT | OR)+
named_set: phrase SIGN values
phrases: phrase ("," phrase)*
values: "{" phrase ("," phrase)* ","? "}"
phrase: (WORD | QUOTED)+

_IF: "if"i
_THEN: "then"i
_ELSE: "else"i
_AND: "and"i
_IN: "in"i
_IS: "is"i
_MISSING: "missing"i
NOT: "not"i
OR: "or"i
SIGN: /<=|>=|!=|<>|==|[<>=≤≥≠]/
QUOTED: /"(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`/
_ARROW: /[-DASHES]{1,2}>|[→⟶➔➝\uf0e0]/
WORD: /(?:[\w.\/%+:\[\]$€£¥°]|[-DASHES](?![-DASHES]?>))+/i
NOTE.2: /\[support\s[^\]]*\]/i
%ignore NOTE
%ignore /\s+/
""".replace("DASHES", DASHES)  # U+F0E0 is the arrow that Word makes of -->

# A quotation may be open at the end of a line, since wrapping breaks at any space.
_QUOTE_OR_COMMENT = re.compile(
    r""""(?:[^"\\]|\\.)*(?:"|$)|'[^']*'|`[^`]*`|[“„]([^“”"]*)[”“"]|\u2018(.*?)\u2019|(#.*)"""
)
_OPEN_QUOTE = re.compile(r'(?:[^"]|"(?:[^"\\]|\\.)*")*+"')
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'|`[^`]*`""")
POINTS = rf"(?:[-+{DASHES}]\s*)?(?:\d+\.?\d*|\.\d+)(?:[eE][-+{DASHES}]?\d+)?"
_GIVES_POINTS = re.compile(rf"(?<!\d(?=:\d\d)):\s*{POINTS}(?:[\s,;]|$)")  # unlike the colon of 13:30
_COMMA_IN_POINTS = re.compile(rf"\b(?:then|else)\s*{POINTS},\d", re.IGNORECASE)
_OPENINGS = {
    "scorecard": r"points\s+for\b",
    "scorecard legend": r"points are log odds",
    "threshold": r"predict\b",
    "formula": r"let\b",
    "set": r"where\b",
    "points heading": r"else,?\s+add up the points[:.]?$",
    "rule": r"(?=(?:if|else)\b)",
    "always": r"always\b",
    "worst case": r"a missing value counts as the worst case in:?",
    "usual": r"(?:after if, )?a missing value counts as:?",
    "equality legend": r"in a column of 0 and 1,",
    "day legend": r"a date with no time stands for",
    "legend": r"a condition holds from|a value above 0\.5 counts",
}
_FUZZY_TREE = re.compile(r"\[support \d+\.\d, precision [\d.]+%\]$")
_EXAMPLES = {
    "rule": "IF wear > 200 AND type in {L, M} THEN fail",
    "named_set": "WHERE list1 = {red, green}",
    "phrases": "A missing value counts as: wear 108, torque 40",
    "outcome": "PREDICT Yes IF ITS PROBABILITY >= 0.2",
}


@dataclass(frozen=True)
class Statement:
    """`text` is what follows the opening words that tell its `kind`. It starts on `line`, and may span several."""

    kind: str
    text: str
    line: int


def _plain(text: str) -> str:
    """Without its comment, and with straight quotes."""

    def straightened(found: re.Match[str]) -> str:
        curly, comment = found[1] or found[2], found[3]
        if comment:
            return ""
        return json.dumps(curly, ensure_ascii=False) if curly else found[0]

    return _QUOTE_OR_COMMENT.sub(straightened, text).strip()


def masked(text: str) -> str:
    """Blank out each quotation with as many underscores, so that a pattern finds only what lies outside them."""
    return _QUOTED.sub(lambda found: "_" * len(found[0]), text)


def without_quotes(text: str) -> str:
    """Return what a quotation says, or else the words with single spaces."""
    return unquoted(Token("QUOTED", text)) if _QUOTED.fullmatch(text) else " ".join(text.split())


def points_of(text: str) -> float:
    """Read what POINTS matched."""
    if not math.isfinite(points := float(with_plain_minus("".join(text.split())))):
        raise UserError(f"{text} is too large for points")
    return points + 0.0


def _kind_of(text: str) -> str:
    """Tell a statement's kind by its opening words. A scorecard's line for a column has none."""
    return next((kind for kind, opening in _OPENINGS.items() if re.match(opening, text, re.IGNORECASE)), "column")


def _continues_in_scorecard(line: str, before: str, is_deeper: bool) -> bool:
    """A line for a column may be indented in any way, so only one that is unfinished takes in the next."""
    kind, plain = _kind_of(before), masked(_plain(line))
    if kind == "rule" and re.match(rf"else\s+{POINTS}\s*(?:\[support|$)", plain, re.IGNORECASE):
        return True
    if kind != "column":
        if kind != "scorecard" and before.endswith((",", "{")):
            return _continues(line, before, is_deeper)
        is_new = _GIVES_POINTS.search(plain) or (_kind_of(line) != "column" and not line.lower().startswith("if its"))
        return not is_new and _continues(line, before, is_deeper)
    is_finished = re.search(rf"{_GIVES_POINTS.pattern}$", before)
    return not is_finished and _kind_of(line) == "column" and (is_deeper or before.endswith((",", ":")))


def _continues(line: str, before: str, is_deeper: bool) -> bool:
    if re.match(r"(?:and|then|or|if its probability)\b|\[support |}", line, re.IGNORECASE):
        return True
    if _kind_of(before) == "points heading" or _kind_of(line) == "scorecard":
        return False
    is_unfinished = re.search(r"(?:[,{]|\b(?:and|then|or))$", before, re.IGNORECASE)
    return bool(is_deeper or is_unfinished) and not re.match(r"(?:if|else)(?:\s|\(|$)", line, re.IGNORECASE)


def _statement(text: str, line: int, other_kind: str) -> Statement:
    """`other_kind` is for a text with no opening words. Only a scorecard has such lines."""
    if _FUZZY_TREE.search(text):
        raise UserError(f"line {line}: a fuzzy tree cannot be read back; fit fuzzy-rules, whose text can be edited")
    for kind, opening in _OPENINGS.items():
        if found := re.match(opening, text, re.IGNORECASE):
            rest = text[found.end() :].strip()
            return Statement("rule", f"ELSE {rest}", line) if kind == "always" else Statement(kind, rest, line)
    if other_kind:
        return Statement(other_kind, text, line)
    if _GIVES_POINTS.search(masked(text)):
        raise UserError(f"line {line}: {NEEDS_HEADING}")
    first_words = ["IF", "ELSE", "ALWAYS", "LET", "WHERE", "PREDICT", "POINTS FOR"]
    error = unknown("first word", text.split()[0].upper(), first_words)
    raise UserError(f"line {line}: {error}; start a comment with #")


def statements_of(text: str) -> list[Statement]:
    """A line that is indented further, or that starts with AND or THEN, continues the statement before it."""
    texts: dict[int, str] = {}
    other_kinds: dict[int, str] = {}
    start, margin, in_scorecard = 0, 0, False
    for number, line in enumerate(re.split(r"\r\n|[\r\n\v]", text.removeprefix("\ufeff")), 1):
        indent, before = len(line) - len(line.lstrip()), texts.get(start, "")
        is_deeper, continues = indent > margin, _continues_in_scorecard if in_scorecard else _continues
        if before and ((is_deeper and _OPEN_QUOTE.match(before)) or continues(line.strip(), before, is_deeper)):
            texts[start] = _plain(f"{before} {line.strip()}")
        elif plain := _plain(line):
            start, texts[number] = number, plain
            in_scorecard |= _kind_of(plain) == "scorecard"
            if in_scorecard and is_deeper and _kind_of(before) == _kind_of(plain) == "column":
                other_kinds[number] = "indented"
            else:
                margin, other_kinds[number] = indent, "column" if in_scorecard else ""
    return [_statement(one, number, other_kinds[number]) for number, one in texts.items()]


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", start=list(_EXAMPLES), maybe_placeholders=True)


def _check_nesting(tree: Any) -> None:
    nested = [node for conditions in tree.find_data("conditions") for node in conditions.children]
    for _ in range(MOST_NESTED + 1):
        groups = (node for node in nested if getattr(node, "data", "") in ("either", "both", "negation"))
        nested = [inner for group in groups for inner in group.children]
    if nested:
        raise UserError(f"brackets and NOT may be nested at most {MOST_NESTED} deep; leave some out")


def parse(text: str, start: str) -> Any:
    """The syntax tree of one statement."""
    try:
        tree = _parser().parse(text, start=start)
    except UnexpectedCharacters as error:
        remedy = "close the quotes" if error.char in "\"'`" else "put a name or a value that holds it in quotes"
        raise UserError(f"cannot read {error.char!r} in {text!r}; {remedy}") from None
    except UnexpectedInput as error:
        token: Any = getattr(error, "token", "")
        cause = f"did not expect {str(token)!r} after {text[: token.start_pos].strip()!r}" if token else "it ends early"
        is_in_number = token == "," and re.match(r"\d,\d", text[max(0, token.start_pos - 1) :])
        if token and token.type == "OR":
            cause = "OR needs brackets and one column, as in (wear <= 5 or wear > 200)"
        elif is_in_number or _COMMA_IN_POINTS.search(text):
            raise UserError("write a number with a decimal point and no mark for thousands, as in 1500.5") from None
        elif start == "rule" and re.search(rf"\bthen\s*{POINTS}\s+else\s*[-+{DASHES}]\d", text, re.IGNORECASE):
            raise UserError(NEEDS_HEADING) from None
        elif start == "rule" and re.match(r"(?:else\s+)?if\b(?!.*\bthen\b)", text, re.IGNORECASE):
            cause = "the rule has no THEN"
        raise UserError(f"{cause}; write it like this: {_EXAMPLES[start]}") from None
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
