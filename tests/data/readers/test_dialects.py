"""What Orange, KEEL and Java mean by their own marks."""

from pathlib import Path

import pandas as pd
import pytest

from suffrage import UserError, read_table
from suffrage.data.columns import Column
from suffrage.data.new_rows import read_new_rows
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.java_dates import parse_java_dates

SAMPLES = Path(__file__).parents[2] / "samples"


def test_oranges_gaps():
    data = read_table(SAMPLES / "orange_gaps.tab")
    assert set(data.y) == {"p", "q"}
    assert set(data.X.k.dropna()) == {"a", "b"}


def test_a_declared_value_is_no_gap(tmp_path):
    (tmp_path / "t.tab").write_text("k\ty\nNA EU\td\n\tclass\nNA\tp\nEU\tq\n~\tp\n")
    assert list(read_table(tmp_path / "t.tab").X.k.fillna("gap")) == ["NA", "EU", "gap"]


def test_a_category_of_training_is_no_gap():
    rows = read_new_rows(SAMPLES / "orange_gaps.tab", [Column("k", "nominal", ("NA", "a", "b"))], Conventions())
    assert list(rows.X.k.fillna("gap")[:4]) == ["a", "b", "gap", "NA"]


def test_oranges_ignored_column_is_left_out():
    assert list(read_table(SAMPLES / "orange_ignored.csv").X) == ["x", "k"]


def test_an_older_model_finds_its_prefixed_columns():
    columns = [Column("i#leak", "numeric"), Column("C#x", "numeric")]
    assert list(read_new_rows(SAMPLES / "orange_ignored.csv", columns, Conventions()).X.iloc[1]) == [1, 0.37]


def test_other_files_have_no_prefixes_and_no_such_gaps(tmp_path):
    (tmp_path / "t.csv").write_text("C# skill,k,y\n1,~,p\n2,NA,q\n")
    assert read_table(tmp_path / "t.csv").X.to_dict("list") == {"C# skill": [1, 2], "k": ["~", "NA"]}


def test_a_misspelt_output_is_named():
    with pytest.raises(UserError, match=r"@outputs.*Klass"):
        read_table(SAMPLES / "misspelt_output.dat")


@pytest.mark.parametrize("pattern", ["yy-MM-dd", "y-MM-dd"])
@pytest.mark.parametrize("ahead", [-79, -30, 0, 19])
def test_a_short_year_lies_from_80_years_ago_to_20_ahead(pattern, ahead):
    year = pd.Timestamp.now().year + ahead
    cells = pd.Series([f"{year % 100:02}-06-15", "1901-06-15"])
    assert list(parse_java_dates(cells, pattern).dt.year) == [year, 1901]
