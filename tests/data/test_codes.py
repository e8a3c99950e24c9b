"""Numbers that stand for something else."""

import numpy as np
import pandas as pd
import pytest
from faults_columns import bureau, zeros_for_gaps

from exported import by_python
from suffrage import FuzzyRulesClassifier, WrittenRulesClassifier, load_model, read_table
from suffrage.data.codes import codes_in
from suffrage.data.columns import find_columns
from suffrage.errors import UserError
from suffrage.experiments.studies.grid import Grid

AMOUNTS = np.arange(60.0).repeat(3)


@pytest.mark.parametrize(
    "codes",
    [
        (99999999,),
        (999,),
        (997, 998, 999),
        (999, 99999),
        (-1,),
        (-999,),
        (-9999, 9999),
        (999.9,),
        (-9, -8, -7),
        (-88, -9, 999),
    ],
)
def test_codes_are_found(codes):
    assert codes_in(np.concatenate([AMOUNTS, np.repeat(codes, 8), [np.nan]])) == codes


@pytest.mark.parametrize(
    "values",
    [
        np.arange(100.0).repeat(9),  # a scale that ends at 99
        np.arange(-1.0, 40).repeat(9),  # a difference that reaches -1
        np.append(np.linspace(-1, 1, 50), [-1] * 20),  # a measure that is clipped
        np.append(AMOUNTS, [999]),  # one outlier
        np.append(AMOUNTS, [1000] * 20),
        np.repeat([0.0, 25, 50, 99], 20),
        np.array([np.nan]),
        np.arange(-3.0, 40).repeat(9),
        np.arange(-2.0, 30).repeat(np.arange(64, 0, -2)),  # days early or late, mostly early
        np.append(np.arange(5.0, 500), [0] * 50),  # a balance that may be nothing
        np.append(np.arange(30.0, 50), [0] * 80),  # hours of work, mostly none
    ],
)
def test_ordinary_numbers_are_no_codes(values):
    assert codes_in(values) == ()


def debts():
    debt = np.append(AMOUNTS, [99999999] * 20)
    return pd.DataFrame({"debt": debt, "unused": debt[::-1], "status": np.where(debt > 30, "bad", "good")})


def test_fit_notes_a_code_in_a_column_that_it_uses(cli):
    debts().to_csv("t.csv", index=False)
    notes = cli("fit", "t.csv", "--method", "cart", "--no-validate").err
    assert "column 'debt' holds 99999999 in 20 rows, which looks like a code" in notes
    assert "'unused' holds" not in notes


def test_a_code_does_not_stretch_the_range_that_training_had():
    table = debts()
    model = WrittenRulesClassifier("IF debt > 30 THEN bad\nELSE good").fit(table[["debt"]], table["status"])
    usual, code, far = model.doubts(pd.DataFrame({"debt": [40, 99999999, 50000]}))
    assert usual == code == ""
    assert "far out of range" in far


def test_negative_numbers_next_to_the_amounts_are_codes_if_they_are_far_commoner():
    assert codes_in(np.append(AMOUNTS, [-2, -1] * 20)) == (-2, -1)


def curve_of(table, name, **options):
    data = read_table(table, **options)
    model = FuzzyRulesClassifier(random_state=0).fit(data.X, data.y).model_
    return next(line for line in model.structure.lines if getattr(line, "column", None) == list(data.X).index(name))


def test_each_of_several_codes_has_its_own_points():
    curve = curve_of(bureau(), "months")
    points = dict(curve.codes)
    assert list(points) == [-9, -8, -7]
    assert abs(points[-8] - points[-7]) == pytest.approx(3, abs=0.4)
    assert curve.knots[0][0] >= 0


def test_rows_of_nothing_but_codes_or_gaps_are_not_copies():
    table = bureau(1000)
    assert read_table(table).duplicates is None
    assert read_table(table.replace(-9, np.nan)).duplicates is None
    assert read_table(table.assign(cards=np.where(table.age < 0, -9, table.age % 3)), "y").duplicates is None


def test_copies_of_other_rows_are_still_found_beside_them():
    table = bureau(1000)
    copies = table[table.age > 0][:100]
    assert len(set(read_table(pd.concat([table, copies])).duplicates)) == 1000


def test_a_zero_far_below_the_amounts_is_off_the_curve():
    curve = curve_of(zeros_for_gaps(), "glucose")
    assert [code for code, _ in curve.codes] == [0]
    assert curve.knots[0][0] >= 60
    assert curve.codes[0][1] > curve.knots[0][1] + 1.5


def test_a_declared_code_may_lie_between_amounts_or_be_in_no_row(rng):
    pay = np.where(rng.random(2000) < 0.15, 50, rng.integers(100, size=2000))
    odds = np.where(pay == 50, 3, pay / 25 - 3.5)
    table = pd.DataFrame({"pay": pay, "y": rng.random(2000) < 1 / (1 + np.exp(-odds))})
    curve = curve_of(table, "pay", codes={"pay": [50, -1]})
    below, above = curve.along(np.array([49.0, 51.0]))
    assert dict(curve.codes)[50] > above + 3
    assert abs(above - below) < 0.3
    assert dict(curve.codes)[-1] == 0


def test_the_option_names_codes_or_says_that_there_are_none(cli):
    bureau(300).to_csv("t.csv", index=False)
    options = ["--codes", "months=-9,-8", "--codes", "Used=none", "--method", "cart"]
    assert cli("fit", "t.csv", *options, "--no-validate", "--out", "m.json").status == 0
    assert [column.codes for column in load_model("m.json").columns[:3]] == [(-9, -8), (), (-9,)]
    assert "must be up to 30 numbers" in cli("compare", "t.csv", "--codes", "months=never").err


def test_a_grid_names_codes():
    dataset = {"data": bureau(300), "codes": {"months": [-7], "used": "none"}}
    (run,) = Grid(name="g", datasets=[dataset], methods=["cart"]).runs()
    assert [column.codes for column in find_columns(run.data.X[:200])[:2]] == [(-7,), ()]


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ({"kind": [1]}, "only a column of numbers"),
        ({"status": [1]}, "only a column to learn from"),
        ({"dept": [1]}, "Did you mean 'debt'"),
        ({"debt": [np.inf]}, "must be up to 30 numbers"),
        ({"flag": [0, 1]}, "nothing but codes"),
        ([-9], "a list of numbers for each column"),
    ],
)
def test_wrong_codes_are_refused(codes, message):
    with pytest.raises(UserError, match=message):
        read_table(debts().assign(kind="a", flag=np.arange(200) % 2), "status", codes=codes)


def test_a_formula_takes_a_code_for_a_gap(tmp_path):
    X, y = (table := bureau(300)).drop(columns="y"), table["y"]
    rules = "LET total = months + used\nIF total <= 60 THEN good\nELSE bad"
    WrittenRulesClassifier(rules).fit(X, y).save(tmp_path / "m.json")
    model, rows = load_model(tmp_path / "m.json"), X[:3].assign(months=[5, -7, -8], used=10)
    assert model.predict(rows).tolist() == ["good", "bad", "bad"]
    assert by_python(model, rows)[0] == ["good", "bad", "bad"]
