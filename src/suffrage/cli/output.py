"""CSV on standard output."""

import csv
import sys
from collections.abc import Iterable

from suffrage.files import spreadsheet_text


def print_csv(header: Iterable[object], rows: Iterable[Iterable[object]], *, live: bool = False) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(spreadsheet_text(str(name)) for name in header)
    for row in rows:
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
        if live:
            sys.stdout.flush()
