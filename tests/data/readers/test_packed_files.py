"""Workbooks, and small files that stand for huge ones."""

import gzip
import subprocess
import sys
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from odf import opendocument, table
from pyarrow import parquet

from suffrage import UserError, read_table

ROWS = [["heat", "made", "state"], *([n + 0.5, datetime(2024, 3, n * 7 % 20 + 1), "ab"[n % 2]] for n in range(12))]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])


def workbook(path, cells=(), formatted=None):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    for place, value in cells:
        book.active[place] = value
    if formatted:
        book.active[formatted].number_format = "0.00"
    book.save(path)
    return path


def test_xls_ods_and_a_sheet_with_a_far_formatted_cell(tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("wear")
    for line, row in enumerate(ROWS):
        for column, value in enumerate(row):
            sheet.write(line, column, value, xlwt.easyxf(num_format_str="YYYY-MM-DD" if column == 1 else "General"))
    book.save(tmp_path / "t.xls")
    FRAME.to_excel(tmp_path / "t.ods", index=False, engine="odf")
    for path in (tmp_path / "t.xls", tmp_path / "t.ods", workbook(tmp_path / "t.xlsx", formatted="XFD1048576")):
        assert read_table(path).digest == read_table(FRAME).digest


def test_a_formula_with_no_stored_value_is_named_unless_its_column_is_dropped(tmp_path):
    path = workbook(tmp_path / "t.xlsx", [("A5", "=A4+1")])
    with pytest.raises(UserError, match="line 5: column 'heat' has a formula with no stored value"):
        read_table(path)
    assert list(read_table(path, drop=["heat"]).X) == ["made"]


READ = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2_000_000_000, 2_000_000_000))
from suffrage import UserError, read_table
for path in sys.argv[1:]:
    try:
        read_table(path)
    except UserError as error:
        print(error)
"""


def test_small_files_that_unpack_to_gigabytes_are_refused_in_little_memory(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1,a\n" * 2_500_000) * 300)
    long = pa.DictionaryArray.from_arrays(pa.array([0, 1] * 20_000), ["a" * 100_000, "b" * 100_000])
    parquet.write_table(pa.table({"x": long, "y": [0, 1] * 20_000}), tmp_path / "t.parquet", store_schema=False)
    workbook(tmp_path / "wide.xlsx", [("XFD5000", 1)])
    workbook(tmp_path / "far.xlsx", [("XFD1048576", 1)])
    messages = subprocess.check_output([sys.executable, "-c", READ, *tmp_path.iterdir()], text=True).splitlines()
    assert len(messages) == 4 and all("limit" in message for message in messages)


def test_a_workbook_that_fills_memory_is_stopped_where_the_system_would_allow_it(tmp_path):
    workbook(tmp_path / "wide.xlsx", [("XFD2000", 1)])  # a gigabyte, when it is laid out
    with pytest.raises(UserError, match="memory past the limit of 40"):
        read_table(tmp_path / "wide.xlsx")


def test_a_cut_off_gzip_is_refused_and_nested_columns_are_left_out(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(FRAME.to_csv().encode())[:-9])
    with pytest.raises(UserError, match=r"not a whole \.gz"):
        read_table(tmp_path / "t.csv.gz")
    FRAME.assign(tags=[["x"]] * 12).to_parquet(tmp_path / "t.parquet")
    data = read_table(tmp_path / "t.parquet")
    assert data.digest == read_table(FRAME).digest and "'tags'" in data.notes[0]


def test_uncomputed_formulas_in_the_other_workbooks(tmp_path):
    FRAME.assign(made="").to_excel(tmp_path / "t.xlsx", index=False)
    assert "no values in 'made'" in read_table(tmp_path / "t.xlsx").notes[0]
    FRAME.to_excel(tmp_path / "t.ods", index=False, engine="odf")
    book = opendocument.load(str(tmp_path / "t.ods"))
    book.getElementsByType(table.TableRow)[2].addElement(table.TableCell(formula="of:=[.A2]*2"))
    book.save(str(tmp_path / "t.ods"))
    with pytest.raises(UserError, match="formula with no stored value"):
        read_table(tmp_path / "t.ods")
