"""How a text parts into statements, each of a kind that its opening words tell."""

import json
import re
from dataclasses import dataclass

from suffrage.errors import UserError, unknown
from suffrage.syntax.grammar import GIVES, NEEDS_HEADING, POINTS, masked

# A quotation may be open at the end of a line, since wrapping breaks at any space.
_QUOTE_OR_COMMENT = re.compile(
    r""""(?:[^"\\]|\\.)*(?:"|$)|'[^']*'|`[^`]*`|[“„]([^“”"]*)[”“"]|\u2018(.*?)\u2019|(#.*)"""
)
_OPEN_QUOTE = re.compile(r'(?:[^"]|"(?:[^"\\]|\\.)*")*+"')
_GIVES_POINTS = re.compile(GIVES)
_OPENINGS = {
    "scorecard": r"points\s+for\b",
    "threshold": r"predict\b",
    "formula": r"let\b",
    "set": r"where\b",
    "points heading": r"else,?\s+add up the points[:.]?$",
    "rule": r"(?=(?:if|else)\b)",
    "always": r"always\b",
    "worst case": r"a missing value counts as the worst case in:?",
    "usual": r"(?:after if, )?a missing value counts as:?",
    "whole days": r"a date with no time stands for",
    # A legend is only passed over, so deleting one changes nothing.
    "legend": r"points are log odds|a condition holds from|a value above 0\.5 counts|in a column of 0 and 1,",
}
_FUZZY_TREE = re.compile(r"\[support \d+\.\d, precision [\d.]+%\]$")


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
    is_finished = re.search(rf"{GIVES}[,;]?$", before)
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
