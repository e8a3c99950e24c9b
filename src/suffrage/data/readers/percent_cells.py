"""Which cells of a sheet are shown as percentages. calamine gives values only, so each format is asked in its way."""

import io
import posixpath
import re
import struct
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile, ZipInfo

Cells = Iterator[tuple[int, int]]  # each one's line and column, from 1

_BUILT_IN = {9: "0%", 10: "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')  # in 0"%" the sign is only text, and scales nothing
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))
# The records of an xlsb, as [MS-XLSB] numbers them.
_ROW, _FORMAT, _STYLE, _SHEET, _CELL_STYLES, _NUMBERS = 0, 44, 47, 156, 617, (2, 5, 9)


class Package(ZipFile):
    """A zipped workbook, in which a part's name may be in any letter case."""

    def getinfo(self, name: str) -> ZipInfo:
        return super().getinfo(next((part for part in self.namelist() if part.lower() == name.lower()), name))


def percent_cells(path: Path, title: str) -> Cells:
    with path.open("rb") as file:
        is_xls = file.read(4) == b"\xd0\xcf\x11\xe0"  # not is_zipfile, since an xls may end in a zipped theme
    if is_xls:
        yield from _in_xls(path, title)
        return
    with Package(path) as archive:
        parts = [part.lower() for part in archive.namelist()]
        if "content.xml" in parts:
            yield from _in_ods(archive, title)
        elif "xl/styles.bin" in parts:
            yield from _in_xlsb(archive, title)
        elif "xl/styles.xml" in parts:
            yield from _in_xlsx(archive, title)


def _percent_styles(format_ids: Iterable[int], formats: Mapping[int, str]) -> set[int]:
    """The positions of the styles whose number format multiplies by 100."""
    percent = {key for key, code in {**_BUILT_IN, **formats}.items() if "%" in _LITERAL.sub("", code).split(";")[0]}
    return {style for style, key in enumerate(format_ids) if key in percent}


def _sheet_part(archive: ZipFile, book: str, link_id: str) -> str:
    links = fromstring(archive.read(f"xl/_rels/{book}.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _in_xlsx(archive: ZipFile, title: str) -> Cells:
    sheet_styles = fromstring(archive.read("xl/styles.xml"))
    styles = _percent_styles(
        (int(style.get("numFmtId", 0)) for style in sheet_styles.iterfind("{*}cellXfs/{*}xf")),
        {int(code.attrib["numFmtId"]): code.get("formatCode", "") for code in sheet_styles.iterfind("{*}numFmts/*")},
    )
    if not styles:
        return
    from openpyxl.utils import coordinate_to_tuple  # late, since it is slow to import

    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == title)
    link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    line = 0
    for _, row in iterparse(archive.open(_sheet_part(archive, "workbook.xml", link_id))):
        if row.tag.endswith("}row"):
            # A row or cell that does not say where it is follows the one before.
            line, column = int(row.get("r", line + 1)), 0
            for cell in row:
                column = coordinate_to_tuple(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
                if int(cell.get("s", 0)) in styles:
                    yield line, column
            row.clear()


def _records(archive: ZipFile, part: str) -> Iterator[tuple[int, bytes]]:
    """Each has its type and its size in front, at seven bits a byte."""
    stream = io.BytesIO(content := archive.read(part))

    def number() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * number()

    while stream.tell() < len(content):
        yield number(), stream.read(number())


def _wide_text(record: bytes, start: int) -> tuple[str, int]:
    """The text, and where it ends."""
    end = start + 4 + 2 * int.from_bytes(record[start : start + 4], "little")
    return record[start + 4 : end].decode("utf-16-le"), end


def _in_xlsb(archive: ZipFile, title: str) -> Cells:
    formats: dict[int, str] = {}
    format_ids: list[int] = []
    for kind, record in _records(archive, "xl/styles.bin"):
        if kind == _FORMAT:
            formats[struct.unpack_from("<H", record)[0]] = _wide_text(record, 2)[0]
        elif kind == _CELL_STYLES:
            format_ids.clear()  # those so far were of named styles
        elif kind == _STYLE:
            format_ids.append(struct.unpack_from("<H", record, 2)[0])
    if not (styles := _percent_styles(format_ids, formats)):
        return
    links = {}
    for kind, record in _records(archive, "xl/workbook.bin"):
        if kind == _SHEET:
            link_id, end = _wide_text(record, 8)
            links[_wide_text(record, end)[0]] = link_id
    line = 0
    for kind, record in _records(archive, _sheet_part(archive, "workbook.bin", links[title])):
        if kind == _ROW:
            line = struct.unpack_from("<I", record)[0] + 1
        elif kind in _NUMBERS and int.from_bytes(record[4:7], "little") in styles:
            yield line, struct.unpack_from("<I", record)[0] + 1


def _in_xls(path: Path, title: str) -> Cells:
    import xlrd  # type: ignore[import-untyped]

    # Its warnings would go to standard output, which carries the rows.
    book = xlrd.open_workbook(
        path, io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True, ignore_workbook_corruption=True
    )
    formats = {key: code.format_str or "" for key, code in book.format_map.items()}
    if styles := _percent_styles((style.format_key for style in book.xf_list), formats):
        for line, row in enumerate(book.sheet_by_name(title).get_rows(), start=1):
            yield from ((line, column) for column, cell in enumerate(row, start=1) if cell.xf_index in styles)


def _repeats(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}-repeated", 1))


def _in_ods(archive: ZipFile, title: str) -> Cells:
    line, is_chosen = 1, False
    for event, element in iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            line, is_chosen = 1, element.get(f"{_TABLE}name") == title
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            lines, column = range(line, line := line + _repeats(element, "rows")), 1
            for cell in element if is_chosen else ():
                columns = range(column, column := column + _repeats(cell, "columns"))
                if cell.get(f"{_OFFICE}value-type") == "percentage":
                    yield from product(lines, columns)
            element.clear()
