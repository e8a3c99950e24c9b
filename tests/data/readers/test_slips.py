"""The gaps of R and of databases, repeated columns, old encodings and full-width labels."""

from zipfile import ZipFile

import pandas as pd
import pytest
from openpyxl import Workbook

from suffrage import UserError, read_table
from suffrage.data.columns import Column
from suffrage.data.new_rows import read_new_rows, read_test_table
from suffrage.data.readers import bulk
from suffrage.data.readers.cells import Conventions

READR = "x,wind,y\n" + "1.5,E,no\n2.5,W,yes\n" * 20 + "NA,E,no\n3.5,NA,yes\n4.5,W,NA\n"


@pytest.fixture(params=[0, 10**6], ids=["large", "small"])
def saved(request, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "HEAD_CHARACTERS", request.param)

    def save(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return tmp_path / "t.csv"

    return save


def test_na_among_numbers_is_a_gap_everywhere(saved):
    data = read_table(saved(READR))
    assert list(data.classes) == ["no", "yes"]
    assert data.X.wind.isna().sum() == 1
    assert any("NA is a gap in this file, even in 'wind'" in note for note in data.notes)


@pytest.mark.parametrize("text", [READR.replace("NA,E", ",E"), READR.replace(",NA,", ',"NA",')])
def test_elsewhere_na_is_a_category(saved, text):
    assert "NA" in set(read_table(saved(text)).X.wind)


@pytest.mark.parametrize("mark", ["NULL", r"\N"])
def test_a_databases_mark_is_a_gap_everywhere(saved, mark):
    data = read_table(path := saved(READR.replace("NA", mark) + "5.5,NA,no\n"))
    assert list(data.classes) == ["no", "yes"]
    assert data.X.x.isna().sum() == 1
    assert set(data.X.wind.dropna()) == {"E", "W", "NA"}
    assert any(f"{mark} is a gap in this file, even in 'wind'" in note for note in data.notes)
    assert read_test_table(path, data).X.reset_index(drop=True).equals(data.X)


@pytest.mark.parametrize(("mark", "classes"), [("NULL", {"no", "yes", "NULL"}), (r"\N", {"no", "yes"})])
def test_only_null_needs_numbers_to_show_that_it_is_a_gap(saved, mark, classes):
    assert set(read_table(saved(READR.replace("NA,E", "1,E").replace("NA", mark))).classes) == classes


def test_categorical_keeps_na(saved):
    assert "NA" in set(read_table(saved(READR), categorical=["wind"]).X.wind)


@pytest.mark.parametrize(("values", "gaps"), [(("E", "W"), 1), (("E", "NA", "W"), 0)])
def test_in_new_rows_na_is_a_gap_unless_training_had_it(saved, values, gaps):
    assert read_new_rows(saved(READR), [Column("wind", "nominal", values)], Conventions()).X.wind.isna().sum() == gaps


def test_an_equal_copy_is_left_out_and_the_last_column_stays_the_target(saved):
    data = read_table(saved("y,x,y\n" + "a,1,a\nb,2,b\n" * 20))
    assert (list(data.X), data.y.name) == (["x"], "y")
    assert "left out an equal copy of column 'y'" in data.notes


def test_copies_that_differ_late_are_refused(saved):
    with pytest.raises(UserError, match="values differ; give one of them another name"):
        read_table(saved("x,x,y\n" + "1,1,a\n2,2,b\n" * 20 + "3,4,a\n"))


def test_a_frame_may_have_a_copy_too():
    assert list(read_table(pd.DataFrame([[1, 1, "a"], [2, 2, "b"]], columns=["x", "x", "y"])).X) == ["x"]


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "поломка"), ("gbk", "故障")])
def test_an_encoding_is_named_and_never_guessed(saved, encoding, word):
    path = saved(f"x,y\n1,{word}\n2,ok\n", encoding)
    assert list(read_table(path, encoding=encoding).y) == [word, "ok"]
    assert f"windows-1252; if {word.encode(encoding).decode('cp1252')!r} looks wrong" in read_table(path).notes[0]


def test_unicode_gets_no_note(saved):
    assert read_table(saved("x,y\n1,é\n2,b\n", "utf-16")).notes == ()


@pytest.mark.parametrize("options", [{"encoding": "klingon"}, {"encoding": "utf-8"}, {"target": "итог"}])
def test_a_wrong_encoding_is_named_as_the_cause(saved, options):
    with pytest.raises(UserError, match="--encoding"):
        read_table(saved("x,итог\n1,a\n2,b\n", "cp1251"), **options)


def test_full_width_labels_join_their_class(saved):
    data = read_table(saved("x,y\n1,OK\n2,\uff2f\uff2b\n3,\uff2e\uff27\n4,m²\n5,m2\n"))
    assert list(data.y) == ["OK", "OK", "\uff2e\uff27", "m²", "m2"]
    assert list(read_test_table(saved("x,y\n1,NG\n2,\uff2f\uff2b\n"), data).y) == ["\uff2e\uff27", "OK"]


def test_a_sheets_part_may_differ_in_letter_case(tmp_path):
    book = Workbook()
    for row in (["x", "y"], [0.5, "a"], [0.25, "b"]):
        book.active.append(row)
    book.active["A2"].number_format = book.active["A3"].number_format = "0%"
    book.save(tmp_path / "plain.xlsx")
    with ZipFile(tmp_path / "plain.xlsx") as plain, ZipFile(tmp_path / "odd.xlsx", "w") as odd:
        for part in plain.namelist():
            odd.writestr(part.replace("sheet1", "Sheet1"), plain.read(part))
    assert list(read_table(tmp_path / "odd.xlsx").X.x) == [50, 25]
