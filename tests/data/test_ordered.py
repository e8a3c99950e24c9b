"""Categories that have an order."""

import numpy as np
import pandas as pd
import pytest
from loans import loans

from suffrage import FuzzyRulesClassifier, RuleListClassifier, load_model, read_table
from suffrage.data.columns import encode, find_columns
from suffrage.data.new_rows import read_test_table
from suffrage.errors import UserError
from suffrage.experiments.methods.competitors import Competitor
from suffrage.learners import METHODS
from suffrage.rules.points.axes import find_axes

ORDER = ("low", "mid", "high")
TABLE = pd.DataFrame({"grade": np.resize(ORDER, 60), "status": np.resize(["good", "good", "bad"], 60)})


def with_order(order):
    return TABLE.astype({"grade": pd.CategoricalDtype(order, ordered=True)})


def grade_in(source, **options):
    return find_columns(read_table(source, **options).X)[0]


def test_an_ordered_categorical_keeps_every_level_in_order(tmp_path):
    with_order(["none", *ORDER]).to_parquet(path := tmp_path / "t.parquet")
    for column in grade_in(with_order(["none", *ORDER])), grade_in(path), grade_in(path, categorical=["grade"]):
        assert column.values == ("none", *ORDER)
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


LEVELS = ["best", "low", "fair", "so-so", "mid", "high", "worst"]
NEAREST = {"best": "low", "fair": "low", "so-so": "mid", "worst": "high"}


@pytest.mark.filterwarnings("ignore::suffrage.DoubtWarning")
def test_a_level_that_training_lacked_scores_as_its_nearest_neighbour():
    data = read_table(loans(), ordered={"grade": LEVELS})
    model = FuzzyRulesClassifier(positive_class="bad", monotonic_cst={"grade": 1}, random_state=0).fit(data.X, data.y)
    rows = data.X[:1].loc[[0] * len(LEVELS)].assign(grade=LEVELS)
    risk = pd.Series(model.predict_proba(rows)[:, 0], LEVELS)
    assert risk.is_monotonic_increasing
    assert risk["worst"] > risk["best"] + 0.05
    assert risk[list(NEAREST)].tolist() == risk[list(NEAREST.values())].tolist()
    assert [bool(doubt) for doubt in model.doubts(rows)] == [level in NEAREST for level in LEVELS]


def test_a_condition_in_any_rule_takes_a_level_with_its_nearest_neighbour():
    X = read_table(loans(100), ordered={"grade": LEVELS}).X[["grade"]]
    (axis,) = find_axes(encode(X, columns := find_columns(X)), columns, np.arange(100) % 2, np.ones(100))
    assert axis.condition(0, 1).values == (3, 4, 5, 6)
    assert axis.condition(1, 2).values == (5, 6)
    assert axis.condition(1, 0).values == (0, 1, 2)


def test_a_separate_test_set_leaves_the_order_in_place():
    data = read_table(TABLE, ordered={"grade": ORDER})
    assert find_columns(pd.concat([data.X, read_test_table(TABLE, data).X]))[0].ordered


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_beside_levels_that_no_row_has(method):
    X, y = with_order(LEVELS)[["grade"]], TABLE["status"]
    assert Competitor(method).build(0).fit(X, y).score(X, y) == 1
