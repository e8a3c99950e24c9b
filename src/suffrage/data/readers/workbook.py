"""An Excel sheet as rows of text."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from suffrage.data.columns import category_text
from suffrage.data.limits import check_size
from suffrage.data.readers.delimited import Row
from suffrage.errors import UserError, listed, unknown


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value).upper() if isinstance(value, bool) else category_text(value)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state them wrongly, and rows would be lost
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield number, [_text(value) for value in values]


def _choose(sheets: dict[str, Any], name: str | None) -> Any:
    if name is not None:
        if name not in sheets:
            raise unknown("sheet", name, sheets)
        return sheets[name]
    sizes = {
        title: sum(sum(map(bool, row)) > 1 for _, row in islice(_rows(sheet), 200)) for title, sheet in sheets.items()
    }
    # A cover or a sheet of notes is no rival to the table.
    tables = [title for title, size in sizes.items() if size >= min(10, max(sizes.values()))]
    if len(tables) > 1 and any(sizes.values()):
        raise UserError(f"several sheets hold a table ({listed(tables)}); choose one with --sheet")
    return sheets[tables[0]]


def workbook_rows(path: Path, sheet: str | None) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which hold no data
            book = load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            for each in book.worksheets:
                if sheet in (None, each.title):
                    check_size(each.max_row or 0, each.max_column or 0)
            yield from _rows(_choose({each.title: each for each in book.worksheets}, sheet))
    except (BadZipFile, KeyError, ParseError) as error:
        raise UserError(f"this is not a whole .xlsx workbook ({error}); save it again, without a password") from None
