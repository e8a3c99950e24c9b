"""Tables as people save and type them."""

import re

import numpy as np
import pandas as pd
import pytest

from suffrage import UserError, read_table
from suffrage.data import limits
from suffrage.experiments.protocols import find_protocol
from suffrage.experiments.studies.sources import read_source

CLEAN = "load,made,site,state\n" + "".join(
    f"{1000 + 37.25 * i},2024-03-{i * 7 % 24 + 1:02},{['Köln', 'São Paulo'][i % 2]},{['fine', 'worn', 'fine'][i % 3]}\n"
    for i in range(24)
)
BODY = CLEAN.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, encoding="utf-8", reader=read_table, **options):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return reader(tmp_path / "table.csv", **options)

    return write_and_read


def column(read, *cells, **options):
    return read(
        "x;y\n" + "".join(f"{cell};{'ab'[i % 2]}\n" for i, cell in enumerate(cells)), header=True, **options
    ).X.x


def respelt(pattern, replacement):
    return re.sub(pattern, replacement, CLEAN)


VARIANTS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": respelt(r"\n1(\d{3})\.(\d+)", r'\n"1,\1.\2"'),
    "tabs": CLEAN.replace(",", "\t"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "a title": "Wear report\n\n" + CLEAN,
    "a padded title": "Wear report,,,\nExported,2024-04-01,,\n,,,\n" + CLEAN,
    "a comment": "# made by me, on Monday, in haste, at home\n" + CLEAN,
    "Excel's hint": "sep=,\n" + CLEAN,
    "units": "load,made,site,state\nkg,,,\n" + BODY,
    "units and dashes": "load,made,site,state\nkg,-,-,-\n" + BODY,
    "units in cells": respelt(r"(\.\d+),", r"\1 kg,"),
    "empty rows": CLEAN.replace("worn\n", "worn\n\n,,,\n"),
    "a total": CLEAN + "Total,,,\n",
    "spaces": CLEAN.replace(",", " , "),
    "a trailing separator": CLEAN.replace("\n", ",\n"),
    "two files joined": CLEAN.replace("1447.0", "load,made,site,state\n1447.0"),
    "day first": respelt(r"2024-03-(\d\d)", r"\1/03/2024"),
    "month first": respelt(r"2024-03-(\d\d)", r"3/\1/24"),
    "a named month": respelt(r"2024-03-(\d\d)", r"\1-Mar-2024"),
    "Excel's long date": respelt(r"2024-03-(\d\d)", lambda day: f'"{pd.Timestamp(day[0]):%A, %B %d, %Y}"'),
    "a capital": CLEAN.replace("worn", "Worn.", 1).replace("Köln", "KÖLN", 1),
    "a row with no label": CLEAN + "5,2024-03-01,Köln,?\n",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_table(read, variant):
    clean = read(CLEAN)
    assert [t.kind for t in clean.X.dtypes] == ["f", "M", "O"] and clean.X.load[1] == 1037.25 and len(clean.y) == 24
    data = read(VARIANTS[variant])
    pd.testing.assert_frame_equal(data.X, clean.X)
    assert list(data.y) == list(clean.y)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert read(CLEAN, encoding).digest == read(CLEAN).digest


@pytest.mark.parametrize("text", ["✓", "é", "Â£", "€", "東"])
def test_valid_utf_8_is_read_as_that(read, text):
    assert list(read(f"x,y\n1,{text}\n2,b\n").y) == [text, "b"]


def test_workbooks_and_parquet(read, tmp_path):
    clean = read(CLEAN)
    frame = clean.X.assign(state=clean.y)
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame(["About this file"]).to_excel(book, sheet_name="cover", header=False, index=False)
        frame.to_excel(book, sheet_name="March", index=False, startrow=2, startcol=1)
    assert read_table(tmp_path / "t.parquet").digest == read_table(tmp_path / "t.xlsx").digest == clean.digest
    with pd.ExcelWriter(tmp_path / "t.xlsx", mode="a") as book:
        frame[:15].to_excel(book, sheet_name="April", index=False)
    with pytest.raises(UserError, match=r"March, April.*--sheet"):
        read_table(tmp_path / "t.xlsx")
    assert len(read_table(tmp_path / "t.xlsx", sheet="April").y) == 15


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv", "arff", "xls"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    (tmp_path / f"t.{suffix}").write_bytes(bytes(range(256)))
    with pytest.raises(UserError, match=rf"t\.{suffix}: "):
        read_table(tmp_path / f"t.{suffix}")


@pytest.mark.parametrize("text", [BODY, "x,o,yes\no,o,no\nx,x,no\no,x,yes\nx,o,yes\no,o,no\n", "1,2,0\n3,4,1\n5,6,0\n"])
def test_a_table_with_no_header_loses_no_row(read, text):
    data = read(text)
    assert len(data.y) == text.count("\n") and data.X.columns[0] == "column1"


def test_numbers_for_names_are_ambiguous(read):
    text = "400,410,kind\n" + "0.5,0.7,a\n0.6,0.1,b\n" * 3
    with pytest.raises(UserError, match="--header or --no-header"):
        read(text)
    assert list(read(text, header=True).X) == ["400", "410"]


def test_none_and_na_are_classes_and_categories_but_missing_numbers(read):
    data = read("x,region,y\n1,NA,None\nNA,EU,NA\n?,?,mild\n4,NA,\n")
    assert list(data.y) == ["None", "NA", "mild"] and list(data.X.x.isna()) == [False, True, True]
    assert list(data.X.region.fillna("gap")) == ["NA", "EU", "gap"] and "left out 1 of 4 rows" in data.notes[0]


def test_a_stray_word_is_refused_but_codes_are_categories(read):
    with pytest.raises(UserError, match="line 32: column 'x' holds numbers, but 'broken'"):
        column(read, *range(5, 35), "broken")
    assert column(read, *range(5, 35), "broken", categorical=["x"])[30] == "broken"
    assert list(column(read, "01", "02", "10")) == ["01", "02", "10"]
    assert column(read, *["2", "3", "4", "5more"] * 5)[3] == "5more"


@pytest.mark.parametrize(
    ("cells", "cause", "option", "first"),
    [
        (["1,234", "2,500"], "--decimal", {"decimal": ","}, 1.234),
        (["1.234", "2.500"], "--decimal", {"decimal": ","}, 1234),
        (["01/02/2024", "03/04/2024"], "--date-order", {"date_order": "dmy"}, pd.Timestamp("2024-02-01")),
    ],
)
def test_an_ambiguous_value_is_refused_until_the_user_says(read, cells, cause, option, first):
    with pytest.raises(UserError, match=f"line 2.*{cause}"):
        column(read, *cells)
    assert column(read, *cells, **option)[0] == first


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("Köln", "Köln, Süd", 1), "line 2 has 5 values"),
        (CLEAN.replace("Köln,", "", 1), "line 2 has 3 values"),
        (CLEAN.replace("worn", '"worn', 1), "line 3 opens a quote"),
        (CLEAN.replace("made", "load"), "more than one column"),
        (CLEAN.replace("2024-03-05", "2024-13-05"), "no real date"),
        (respelt(r"2024-03-(\d\d)", r"\1/03/2024").replace("01/03", "03/25"), "ambiguous"),
        (CLEAN.replace("1000.0", '"1000,5"'), "decimal mark"),
        ("", "no rows"),
    ],
)
def test_a_malformed_table_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


def test_identifiers_and_free_text_are_left_out_unless_kept(read, rng):
    frame = pd.DataFrame({"order_id": rng.permutation(40) * 7, "serial": [f"S{i}" for i in range(40)]})
    text = frame.assign(remark=frame.serial + " was seen to leak", mass=frame.order_id, y=["a", "b"] * 20).to_csv()
    data = read(text)
    assert list(data.X) == ["mass"] and sum("--keep" in note for note in data.notes) == 4
    assert list(read(text, keep=["serial"]).X) == ["serial", "mass"]


def test_repeated_rows_are_counted_and_kept_in_one_fold(read):
    assert "repeated rows: 24" in read(CLEAN + BODY).notes[0]
    for _, test in find_protocol("cv").splits(read(CLEAN + BODY), 0):
        assert set(np.bincount(test % 24)) == {0, 2}


def test_a_group_column_is_no_feature(read):
    data = read(CLEAN, group="site")
    assert "site" not in data.X and len(find_protocol("cv").splits(data, 0)) == 2


def test_a_continuous_target_is_refused(read):
    with pytest.raises(UserError, match=r"looks continuous.*--target"):
        read(CLEAN, reader=read_source, target="load")


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_CELLS", 50), ("MAX_COLUMNS", 3), ("MAX_BYTES", 99), ("MAX_CLASSES", 1)]
)
def test_limits(read, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match="past the limit"):
        read(CLEAN, reader=read_source)


def test_odd_first_and_last_rows_are_data(read):
    assert len(read("name,mass,y\nAl,1,a\nBo,2,b\nSum,9,a\n").y) == 3
    with pytest.raises(UserError, match=r"line 2.*'unknown'"):
        read("p,q,y\nunknown,unknown,a\n" + "".join(f"{n},{n * n},{'ab'[n % 2]}\n" for n in range(5, 20)))
    assert "lines with no values: 3" in read("x,y\n1,a\n,\n2,b\n").notes[0]


def test_none_among_a_few_numbers_is_an_answer(read):
    assert list(column(read, "none", "1", "2", "NA")) == ["none", "1", "2", "NA"]


def test_a_count_is_no_identifier(read):
    assert list(read("num_bytes,y\n" + "".join(f"{n * n},{'ab'[n % 2]}\n" for n in range(40))).X) == ["num_bytes"]


def test_two_digit_years_are_read_as_excel_reads_them(read):
    for cells in (["13-Jan-29", "14-Jan-30"], ["13/01/29", "14/01/30"]):
        assert list(column(read, *cells).dt.year) == [2029, 1930]


def test_one_columns_comma_does_not_rescale_another_between_commas(read):
    with pytest.raises(UserError, match=r"'1\.100'.*--decimal"):
        read('p,q,y\n1.100,"0,5",a\n2.250,"0,7",b\n')
