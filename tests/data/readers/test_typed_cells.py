"""A workbook's cells keep their type and value, in every format."""

import json
import struct
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
import xlwt
from odf import opendocument, table, text

from suffrage import CartClassifier, UserError, read_table
from suffrage.data.columns import Column, find_columns
from suffrage.data.new_rows import read_new_rows
from suffrage.data.readers.cells import Conventions

SAMPLES = Path(__file__).parents[2] / "samples"


def write_xlsx(path, rows):
    book = openpyxl.Workbook()
    for line, row in enumerate(rows, start=2):
        for column, (value, code) in enumerate(row, start=2):
            book.active.cell(line, column, value).number_format = code
    book.save(path)


def write_xls(path, rows):
    sheet = (book := xlwt.Workbook()).add_sheet("data")
    for line, row in enumerate(rows, start=1):
        for column, (value, code) in enumerate(row, start=1):
            sheet.write(line, column, value, xlwt.easyxf(num_format_str=code))
    book.save(path)


def write_ods(path, rows):
    (book := opendocument.OpenDocumentSpreadsheet()).spreadsheet.addElement(sheet := table.Table(name="data"))
    sheet.addElement(above := table.TableRow(numberrowsrepeated=2))
    above.addElement(table.TableCell())
    for row in rows:
        sheet.addElement(line := table.TableRow())
        line.addElement(table.TableCell(numbercolumnsrepeated=2))
        for value, code in row:
            if isinstance(value, str):
                line.addElement(cell := table.TableCell(valuetype="string"))
                cell.addElement(text.P(text=value))
            else:
                line.addElement(table.TableCell(valuetype="percentage" if code[-1] == "%" else "float", value=value))
    book.save(path)


def write_xlsb(path, rows):
    """No library writes these with formats, so this follows [MS-XLSB]."""

    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(body)]) + body

    def wide(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    codes = sorted({code for row in rows for _, code in row})
    styles = record(615, struct.pack("<I", len(codes)))
    styles += b"".join(record(44, struct.pack("<H", 164 + at) + wide(code)) for at, code in enumerate(codes))
    styles += record(47, bytes(16)) + record(617, struct.pack("<I", len(codes)))
    styles += b"".join(record(47, struct.pack("<HH12x", 0, 164 + at)) for at in range(len(codes)))
    sheet = record(148, struct.pack("<4I", 1, len(rows), 1, len(rows[0]))) + record(145)
    for line, row in enumerate(rows, start=1):
        sheet += record(0, struct.pack("<I13x", line))
        for column, (value, code) in enumerate(row, start=1):
            cell = struct.pack("<II", column, codes.index(code))
            sheet += (
                record(6, cell + wide(value)) if isinstance(value, str) else record(5, cell + struct.pack("d", value))
            )
    link = '<Relationships><Relationship Id="{}" Type="{}" Target="{}"/></Relationships>'.format
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", link("r0", f"{kinds}/officeDocument", "xl/workbook.bin"))
        archive.writestr(
            "xl/workbook.bin", record(156, bytes(8) + wide("r1") + wide("data")) + record(144) + record(157)
        )
        archive.writestr("xl/_rels/workbook.bin.rels", link("r1", f"{kinds}/worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/styles.bin", styles)
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))


WRITERS = {"xlsx": write_xlsx, "xls": write_xls, "ods": write_ods, "xlsb": write_xlsb}


@pytest.fixture(params=WRITERS)
def workbook(request, tmp_path):
    def write(**columns):
        """A cell is a value, or a value and its number format."""
        rows = [list(columns), *zip(*columns.values(), strict=True)]
        cells = [[cell if isinstance(cell, tuple) else (cell, "General") for cell in row] for row in rows]
        WRITERS[request.param](path := tmp_path / f"t.{request.param}", cells)
        return path

    return write


def test_numbers_and_percentages_keep_their_values(workbook):
    path = workbook(
        gap=[1.125, 1.375, 2.25],
        mixed=[1.125, "2,5", "1.250"],
        damp=[(0.07, "0%"), (0.905, "0.0%"), "12,5%"],
        signed=[(90, '0"%"')] * 3,
        y=list("aba"),
    )
    X = read_table(path, decimal=",").X
    assert list(X.gap) == [1.125, 1.375, 2.25]
    assert list(X.mixed) == [1.125, 2.5, 1250]
    assert list(X.damp) == [7, 90.5, 12.5]
    assert list(X.signed) == [90, 90, 90]
    assert [column.notation.unit for column in find_columns(X)] == ["", "", "%", ""]
    assert read_new_rows(path, find_columns(X), Conventions()).X.to_dict("list") == X.to_dict("list")


def test_a_fraction_among_percentages_is_refused(tmp_path):
    rows = [[("x", "@"), ("y", "@")], [(0.9, "0%"), ("a", "@")], [(0.5, "0.0"), ("b", "@")]]
    write_xlsx(tmp_path / "t.xlsx", rows)
    with pytest.raises(UserError, match=r"line 4.*0\.5 is not shown as one"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize(("name", "answers"), [("percent", ["wet", "wet", "dry"]), ("comma", ["ok", "ok", "ok"])])
def test_a_model_of_a_csv_answers_for_a_workbook(cli, name, answers):
    data = read_table(SAMPLES / f"{name}_train.csv")
    CartClassifier().fit(data.X, data.y).save("m.json")
    assert cli("predict", "m.json", str(SAMPLES / f"{name}_new.xlsx")).out.split()[1:] == answers


def without_new_field(part):
    return {key: value for key, value in part.items() if key != "percent_as_shown"}


def test_a_model_of_release_0_2_still_gets_fractions(cli):
    Path("t.csv").write_text("damp,y\n" + "0.2,dry\n0.7,dry\n0.8,wet\n0.95,wet\n" * 5)
    data = read_table("t.csv")
    CartClassifier().fit(data.X, data.y).save("m.json")
    saved = json.loads(Path("m.json").read_text(), object_hook=without_new_field)
    Path("m.json").write_text(json.dumps(saved))
    assert cli("predict", "m.json", str(SAMPLES / "percent_new.xlsx")).out.split()[1::2] == ["wet", "dry"]


def test_percentages_where_training_had_no_unit():
    def read(column):
        return read_new_rows(SAMPLES / "percent_new.xlsx", [column], Conventions())

    assert list(read(Column("damp", "numeric")).X.damp) == [0.9, 0.75, 0.1]
    assert list(read(Column("damp", "nominal", ("0.1", "0.75", "0.9"))).X.damp) == ["0.9", "0.75", "0.1"]
    rows = read(Column("damp", "numeric", percent_as_shown=True))
    assert list(rows.X.damp) == [90, 75, 10]
    assert "90% is read as 90" in rows.notes[0]


def test_a_stored_number_takes_no_decimal_mark_from_its_neighbour():
    X = read_table(SAMPLES / "typed_beside_text.xlsx").X
    assert X.gap.between(1, 2).all()
    assert [column.notation.decimal for column in find_columns(X)] == ["", ","]


def test_a_hidden_sheet_is_read_only_by_name():
    assert list(read_table(SAMPLES / "hidden_sheet.xlsx").X) == ["u"]
    assert list(read_table(SAMPLES / "hidden_sheet.xlsx", sheet="old").X) == ["x"]


def test_score_reads_percentages(cli):
    data = read_table(SAMPLES / "percent_train.csv")
    CartClassifier().fit(data.X, data.y).save("m.json")
    rows = [["damp", "n", "state"], [0.9, 1, "wet"], [0.1, 2, "dry"]]
    write_xlsx("t.xlsx", [list(zip(row, ["0%", "0", "@"], strict=True)) for row in rows])
    Path("t.csv").write_text("damp,n,state\n90%,1,wet\n10%,2,dry\n")
    assert cli("score", "m.json", "t.xlsx").out == cli("score", "m.json", "t.csv").out


def test_an_xls_that_ends_in_a_zipped_theme(tmp_path):
    write_xls(path := tmp_path / "t.xls", [[("x", "@"), ("y", "@")], [(0.9, "0%"), ("a", "@")]])
    with ZipFile(path, "a") as theme:
        theme.writestr("theme/theme1.xml", "<theme/>")
    path.write_bytes(path.read_bytes().ljust(512 * (path.stat().st_size // 512 + 1), b"\0"))
    assert list(read_table(path).X.x) == [90]
