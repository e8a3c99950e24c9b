"""Rows that are unlike training's are never answered without a word."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import SAMPLES, mixed_table
from suffrage import CartClassifier, DoubtWarning, RuleListClassifier


def test_a_dead_sensor_never_clears_a_row(cli):
    cli("fit", SAMPLES / "dead_sensor.csv", "--positive", "faulty", "--no-validate", "--out", "m.json")
    done = cli("predict", "m.json", SAMPLES / "dead_sensor_new.csv", "--explain")
    assert done.status == 3
    assert "an unexpected gap in column 'heat'" in done.err
    doubtful = [line for line in done.out.splitlines() if line.endswith("an unexpected gap in column 'heat'")]
    assert {line.split(",")[0] for line in doubtful} == {"faulty"}


@pytest.mark.parametrize("factor", [1 / 1000, 1000])
@pytest.mark.parametrize("smallest", [10, 500])
def test_another_unit_is_far_out_of_range(cli, rng, factor, smallest):
    table = pd.DataFrame({"grams": rng.uniform(smallest, 5000, 300)})
    table = table.assign(size=np.where(table.grams > 2000, "large", "small"))
    table.to_csv("t.csv", index=False)
    table.assign(grams=table.grams * factor).to_csv("new.csv", index=False)
    cli("fit", "t.csv", "--no-validate", "--out", "m.json")
    for command in ("predict", "score"):
        done = cli(command, "m.json", "new.csv")
        assert done.status == 3
        assert "rows have a value far out of range in column 'grams'" in done.err


@pytest.mark.parametrize("draw", ["normal", "exponential", "lognormal", "uniform", "poisson"])
def test_ordinary_new_rows_pass_quietly(rng, draw):
    def table():
        return pd.DataFrame({"x": getattr(rng, draw)(size=500), "town": rng.zipf(2, 500).astype(str)})

    X = table()
    model = CartClassifier().fit(X, (X.x > X.x.median()) ^ (X.town == "1"))
    with warnings.catch_warnings(action="error"):
        model.predict(table())


def test_python_warns_and_says_which_rows():
    X, y = mixed_table()
    model = RuleListClassifier(random_state=0).fit(X, y)
    new = pd.DataFrame({"heat": [50, np.nan, 5000, 50], "colour": ["red", "red", "red", "pink"]})
    with pytest.warns(DoubtWarning, match="1 of 4 rows have an unseen category in column 'colour'"):
        model.predict(new)
    assert [text.partition(" in ")[0] for text in model.doubts(new)] == [
        "",
        "an unexpected gap",
        "a value far out of range",
        "an unseen category",
    ]


def test_predict_needs_and_reads_only_the_columns_that_are_used(cli):
    X, y = mixed_table()
    X.assign(y=y).to_csv("t.csv", index=False)
    X[["colour", "heat"]].assign(noise="broken").to_csv("new.csv", index=False)
    cli("fit", "t.csv", "--method", "rule-list", "--no-validate", "--out", "m.json")
    done = cli("predict", "m.json", "new.csv")
    assert (done.status, done.err) == (0, "")
    assert done.out.split()[1:] == list(y)


def test_another_unit_shows_although_training_reached_zero(rng):
    X = pd.DataFrame({"grams": [0, *rng.uniform(100, 900, 300)]})
    assert all(CartClassifier().fit(X, X.grams > 500).doubts(X[1:] / 1000))


def test_nothing_but_unseen_categories_is_never_ordinary():
    X = pd.DataFrame({"town": [*map("t{}".format, range(100)), *["aa", "bb"] * 100]})
    with pytest.warns(DoubtWarning):
        CartClassifier().fit(X, X.town == "aa").predict(pd.DataFrame({"town": ["zz"] * 50}))


def test_a_blank_line_in_a_file_of_one_column_is_a_gap(cli):
    cli("fit", SAMPLES / "dead_sensor.csv", "--positive", "faulty", "--no-validate", "--out", "m.json")
    Path("new.csv").write_text("heat\n30\n\n31\n\n")
    assert cli("predict", "m.json", "new.csv").out.split()[1:] == ["fine", "faulty", "fine"]
