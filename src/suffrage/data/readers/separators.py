"""How a text file parts and quotes its cells, as its first lines show."""

import csv
import re
from collections import Counter

from suffrage.errors import UserError

SPACES = " "  # any run of spaces and tabs
_SEPARATORS = (",", ";", "\t", "|")
_SPARSE = re.compile(r"[-+\d.,]+( +qid:\d+)?(\s+\d+:[-+\d.eE]+)+\s*(#.*)?")
_DECIMAL_COMMA = re.compile(r"(?<!\S)-?\d+,\d+(?= )|(?<= )-?\d+,\d+$")
_TWO_NUMBERS = re.compile(r"(?<!\S)-?\d*\.?\d+ +-?(?:\d*\.\d+|\d\d?|\d{4,})(?!\S)")  # and not one, as 1 234 is


def first_lines(text: str) -> list[str]:
    lines = text[:100_000].splitlines()
    return [line for line in (lines[:-1] if len(text) > 100_000 and len(lines) > 2 else lines) if line.strip()][:100]


def _usual_width(lines: list[str], separator: str, quote: str) -> int:
    """The number of cells that most lines have, or 1 if they do not agree."""
    plain = (line.replace("\t", " ").strip() for line in lines) if separator == SPACES else lines
    widths = Counter(
        len(next(csv.reader([line], delimiter=separator, quotechar=quote, skipinitialspace=True))) for line in plain
    )
    width, count = widths.most_common(1)[0]
    return width if count >= len(lines) / 2 else 1


def find_quote(lines: list[str]) -> str:
    """Single quotes count only if they close every cell that they open, unlike those of '90s or 't Zand."""
    sample = "\n".join(lines).replace("\\'", "''")
    starts = r"(?m)(?:^|[,;\t|]) *" if lines and re.search("[,;\t|]", lines[0]) else r"(?<!\S)"
    inside = "'(?:[^'\n]|'')*'"
    rest, closed = re.subn(rf"{starts}{inside}(?![^\s,;|])", "", sample)
    return "'" if closed and not re.search(f"{starts}['\"]", rest) else '"'


def with_doubled_quotes(text: str, quote: str) -> str:
    """R and Weka put a backslash before a quote in a cell. A path that ends in one is left alone."""
    if "\\" not in text or (escaped := f"\\{quote}") not in text:
        return text
    lines = [line for line in text.splitlines() if escaped in line]
    balanced = all(quote in (rest := line.replace(escaped, "")) and rest.count(quote) % 2 == 0 for line in lines)
    return text.replace(escaped, 2 * quote) if balanced and re.search(rf"\\{quote}[^,;\t|\r\n]", text) else text


def find_separator(lines: list[str], quote: str, usual: str) -> str:
    if 2 * sum(bool(_SPARSE.fullmatch(line)) for line in lines) > len(lines):
        raise UserError(
            "this is libsvm's sparse format, which is not read; convert it, as load_svmlight_file can, to CSV"
        )
    sample = "\n".join(lines)
    present = [separator for separator in _SEPARATORS if separator in sample]
    if len(present) > 1:
        from clevercsv import Detector  # late, since most files leave no doubt

        dialect = Detector().detect(sample, delimiters=present, method="consistency")
        present = [dialect.delimiter] if dialect and dialect.delimiter else []
    separator = present[0] if present else usual
    if not lines:
        return separator
    # Tables that are aligned with spaces may have a tab before their last column.
    aligned = separator == "\t" and 2 * sum(bool(_TWO_NUMBERS.search(line)) for line in lines) > len(lines)
    aligned = aligned and _usual_width(lines[:1], SPACES, quote) == _usual_width(lines, SPACES, quote)
    outside = [_DECIMAL_COMMA.sub("", re.sub(f"{quote}.*?{quote}", "", line)) for line in lines]
    unparted = aligned or sum(separator in line for line in outside) < len(lines) / 4
    return SPACES if unparted and _usual_width(lines, SPACES, quote) > 1 else separator
