"""CSV and TSV files as rows of text."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit
from clevercsv import Detector

from suffrage.data.limits import check_size
from suffrage.errors import UserError

Row = tuple[int, list[str]]  # a line's number and its cells
_END = "\ue000"


def read_text(path: Path) -> str:
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise UserError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8")
    return text


def delimited_rows(path: Path) -> tuple[Iterator[Row], str]:
    """The rows, and the separator between their cells."""
    text = read_text(path)
    sample = "\n".join(line for line in text[:200_000].splitlines()[:100] if line.strip())
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"], method="consistency") if sample else None
    separator = (dialect and dialect.delimiter) or ("\t" if path.suffix.lower() == ".tsv" else ",")
    lines = max(text.count("\n"), text.count("\r"), 1)
    check_size(lines, text.count(separator) // lines + 1)
    return _rows(text, separator), separator


def _rows(text: str, separator: str) -> Iterator[Row]:
    # A quote that is never closed would swallow the rest of the file, and this last line with it.
    reader = csv.reader(io.StringIO(f"{text}\n{_END}", newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                break
            if not (line == 1 and re.fullmatch("sep=.?", separator.join(cells))):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        pass
    raise UserError(f"line {line} opens a quote that is not closed, or has a cell of over 128 kB")
