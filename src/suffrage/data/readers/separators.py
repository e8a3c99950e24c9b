"""How a text file parts and quotes its cells, as its first lines show."""

import csv
import re
from collections import Counter

from suffrage.errors import UserError

SPACES = " "  # any run of spaces and tabs
_SEPARATORS = (",", ";", "\t", "|")
_SPARSE = re.compile(r"[-+\d.,]+( +qid:\d+)?(\s+\d+:[-+\d.eE]+)+\s*(#.*)?")
_TWO_NUMBERS = re.compile(r"(?<!\S)-?\d*\.\d+ +-?\d*\.?\d+(?!\S)")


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
    sample, starts = "\n".join(lines), r"(?m)(?:^|[,;\t|]) *"
    opened = len(re.findall(f"{starts}'", sample))
    closed = len(re.findall(rf"{starts}'(?:[^'\n]|'')*'(?= *(?:$|[,;\t|])| +\S)", sample))
    return "'" if 0 < opened == closed and not re.search(f'{starts}"', sample) else '"'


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
    unparted = aligned or sum(separator in re.sub(f"{quote}.*?{quote}", "", line) for line in lines) < len(lines) / 4
    return SPACES if unparted and _usual_width(lines, SPACES, quote) > 1 else separator
