"""Reads a workbook's table, as a process whose memory is watched.

calamine lays a sheet out whole, so one far cell can make a small file ask for gigabytes.
"""

import pickle
import re
import sys
from collections.abc import Container, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from suffrage.data.readers.percent_cells import Package, percent_cells
from suffrage.errors import UserError, listed, unknown

UNCOMPUTED = "\ue001formula"  # stands for a formula with no stored value
NUMBER = "\x01"  # stands before a cell that the workbook holds as a number, and not as text
# A formula's cell whose value is absent or empty. Where its result is the empty text, the cell's type says so.
_NO_VALUE = re.compile(rb"<c ([^>]*)><f(?: [^>]*)?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>")

Rows = dict[int, list[str]]  # by line


def _text(value: Any, is_percent: bool) -> str:
    if type(value) in (int, float):
        if is_percent:  # in decimal, since 0.07 * 100 is not 7
            return f"{NUMBER}{Decimal(repr(value)).scaleb(2):f}%"
        return NUMBER + str(int(value) if float(value).is_integer() and abs(value) < 1e21 else value)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, timedelta) and value.days > 0:  # in hours, as a spreadsheet shows it
        return f"{24 * value.days + value.seconds // 3600}:{str(value).partition(':')[2]}"
    return str(value).upper() if isinstance(value, bool) else str(value)


def _rows(sheet: Any, percents: Container[tuple[int, int]] = ()) -> Iterator[tuple[int, list[str]]]:
    """Those that hold anything."""
    for line, values in enumerate(sheet.iter_rows() if sheet.start else (), start=1):
        if values.count("") < len(values):
            cells = enumerate([""] * (sheet.end[1] + 1 - len(values)) + values, start=1)
            yield line, [value if value == "" else _text(value, (line, column) in percents) for column, value in cells]


def _choose(book: Any, name: str | None) -> str:
    """A hidden sheet is read only if it is named, or if all are hidden."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    if name is not None and name not in titles:
        raise unknown("sheet", name, titles)
    titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or titles
    if name is not None or len(titles) == 1:
        return str(name or titles[0])
    sizes = {
        title: sum(len(row) - row.count("") > 1 for _, row in islice(_rows(book.get_sheet_by_name(title)), 200))
        for title in titles
    }
    # A cover or a sheet of notes is no rival to the table.
    tables = [title for title, size in sizes.items() if size >= min(10, max(sizes.values()))]
    if len(tables) > 1 and any(sizes.values()):
        raise UserError(f"several sheets hold a table ({listed(tables)}); choose one with --sheet")
    return str(tables[0])


def _refuse_uncomputed_ods(content: bytes, title: str) -> None:
    for sheet in content.split(b"<table:table ")[1:]:
        if f'table:name="{escape(title, quote=False)}"'.encode() in sheet.partition(b">")[0]:
            for cell in re.findall(rb"<table:table-cell ([^>]*table:formula=[^>]*)>", sheet):
                if b"value" not in cell and cell.endswith(b"/"):
                    raise UserError(
                        "it has a formula with no stored value; open it in a spreadsheet program and save it"
                    )


def _uncomputed(path: Path, title: str) -> Iterator[tuple[int, int]]:
    """The line and column of each formula with no stored value, which calamine takes for an empty cell."""
    with Package(path) as archive:
        if "content.xml" in archive.namelist():
            _refuse_uncomputed_ods(archive.read("content.xml"), title)
        parts = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name.lower())]
        found = {name.lower(): _NO_VALUE.findall(archive.read(name)) for name in parts}
        if not any(found.values()):
            return
        from openpyxl.reader.workbook import WorkbookParser
        from openpyxl.utils import coordinate_to_tuple

        (parser := WorkbookParser(archive, "xl/workbook.xml", keep_links=False)).parse()
        part = next(link.target for sheet, link in parser.find_sheets() if sheet.name == title)
    for attributes in found.get(part.lower(), []):
        if b't="str"' not in attributes and (cell := re.search(rb'r="(\w+)"', attributes)):
            yield coordinate_to_tuple(cell[1].decode())


def read_rows(path: Path, name: str | None) -> Rows:
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)  # by its content, since workbooks are often misnamed
    sheet = book.get_sheet_by_name(title := _choose(book, name))
    rows = dict(_rows(sheet, set(percent_cells(path, title))))
    for line, column in _uncomputed(path, title) if is_zipfile(path) else ():
        row = rows.setdefault(line, [])
        row += [""] * (column - len(row))
        row[column - 1] = UNCOMPUTED
    return dict(sorted(rows.items()))


def _main() -> None:
    """Writes the rows, or a message. Running out of memory ends the process with neither."""
    path, *names = sys.argv[1:]
    try:
        answer: Rows | str = read_rows(Path(path), names[0] if names else None)
    except UserError as error:
        answer = str(error)
    except MemoryError:
        raise
    except BaseException as error:  # Rust's panics are no Exception
        answer = (
            f"this {Path(path).suffix} workbook cannot be read ({error}); "
            "save it again, with no password and no cells far from the table"
        )
    pickle.dump(answer, sys.stdout.buffer)


if __name__ == "__main__":
    _main()
