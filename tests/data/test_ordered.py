"""Categories that have an order."""

import numpy as np
import pandas as pd
import pytest

from suffrage import RuleListClassifier, load_model, read_table
from suffrage.data.columns import find_columns
from suffrage.errors import UserError

ORDER = ("low", "mid", "high")
TABLE = pd.DataFrame({"grade": np.resize(ORDER, 60), "status": np.resize(["good", "good", "bad"], 60)})


def with_order(order):
    return TABLE.astype({"grade": pd.CategoricalDtype(order, ordered=True)})


def grade_in(source, **options):
    return find_columns(read_table(source, **options).X)[0]


def test_an_ordered_categorical_keeps_the_order_of_the_values_that_it_holds(tmp_path):
    with_order(["none", *ORDER]).to_parquet(path := tmp_path / "t.parquet")
    for column in grade_in(with_order(ORDER)), grade_in(path), grade_in(path, categorical=["grade"]):
        assert column.values == ORDER
        assert column.ordered


def test_any_other_categorical_is_sorted():
    column = grade_in(TABLE.astype({"grade": pd.CategoricalDtype(ORDER)}))
    assert column.values == ("high", "low", "mid")
    assert not column.ordered


def test_a_model_of_ordered_categories_reads_plain_text_and_other_orders():
    model = RuleListClassifier(random_state=0).fit(with_order(ORDER)[["grade"]], TABLE["status"])
    assert model.score(TABLE, TABLE["status"]) == 1
    assert model.score(with_order(ORDER[::-1]), TABLE["status"]) == 1


def test_a_declared_order_allows_for_spelling_gaps_and_numbers(tmp_path):
    (path := tmp_path / "t.csv").write_text("grade,stars,y\nLow,10,a\nhigh ,2.0,b\n,1,a\nNA,2,b\nmid,,a\n")
    X = read_table(path, ordered={"grade": ORDER, "stars": [1, 2, 10]}).X
    assert X["grade"].cat.codes.tolist() == [0, 2, -1, -1, 1]
    assert X["stars"].cat.codes.tolist() == [2, 1, 0, 1, -1]


def test_the_order_is_a_part_of_the_digest():
    assert read_table(with_order(ORDER)).digest != read_table(with_order(["mid", "low", "high"])).digest


@pytest.mark.parametrize(
    ("ordered", "message"),
    [
        ({"grade": ["low", "high"]}, "holds 'mid', which its order does not list"),
        ({"grade": [*ORDER, "low"]}, "lists 'low' twice"),
        ({"grade": "low,mid,high"}, "must list two values or more"),
        ({"grad": ORDER}, "Did you mean 'grade'"),
        ({"status": ["good", "bad"]}, "only a column to learn from"),
        (["grade"], "a list of values for each column"),
    ],
)
def test_a_wrong_order_is_refused(ordered, message):
    with pytest.raises(UserError, match=message):
        read_table(TABLE, ordered=ordered)


def test_fit_saves_the_order(cli):
    TABLE.replace("mid", "mid, or so").to_csv("t.csv", index=False)
    done = cli("fit", "t.csv", "--ordered", 'grade = low, "mid, or so", high', "--no-validate", "--out", "m.json")
    assert done.status == 0
    assert load_model("m.json").columns[0].values == ("low", "mid, or so", "high")
    assert load_model("m.json").columns[0].ordered
    assert "--ordered takes COLUMN=VALUES" in cli("fit", "t.csv", "--ordered", "grade").err
