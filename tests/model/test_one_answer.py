"""The command line, Python, SQL and the MLflow model decide alike on the same raw rows."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

from engines import engine
from helpers import mixed_table
from suffrage import CartClassifier, ForestClassifier, FuzzyRulesClassifier, load_model, read_table
from suffrage.model.sql.dialects import DIALECTS

DATES = [
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M:%S+02:00",
    "%d/%m/%Y",
    "%-m/%-d/%y %-I:%M %p",
    "%d-%b-%Y",
    "%B %-d, %Y",
    "%Y/%-m/%-d",
]
NUMBERS = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.1f} kg"]
WORDS = [
    ["worn", "Worn", "WORN.", " worn "],
    ["São Paulo", "SÃO PAULO", "são_paulo", "São  Paulo"],
    ["Straße", "STRASSE"],
    *([word] for word in ("AaBb", "aabb", "AABB", "it's \\ 50%", "sao paulo")),
]
FLAGS = [["False", "FALSE", "0"], ["True", "true", "1"]]


@pytest.fixture(scope="module", params=DIALECTS)
def sql(request):
    if request.param in ("postgresql", "mysql") and not request.config.getoption("--database-servers"):
        pytest.skip("`make test-all` starts the database servers")
    with engine(request.param) as evaluate:
        yield lambda model, X: evaluate(model.to_sql(request.param), X)


def messy_tables(seed):
    """Training rows and new rows as text. The new ones have spellings that training lacks."""
    rng, n = np.random.default_rng(seed), 260
    load, moment = rng.uniform(-500, 3000, n), pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 9000, n), "h")
    word, flag, code = rng.integers(len(WORDS), size=n), rng.integers(2, size=n), rng.integers(1, 4, n)
    marks = str.maketrans(",.", ".,") if seed % 2 else {}
    table = pd.DataFrame(
        {
            "load": [NUMBERS[seed // 2 % 4].format(value).translate(marks) for value in load],
            "made on": moment.strftime(DATES[seed % len(DATES)]),
            "site": [rng.choice(WORDS[w][: 2 if row < 200 else 4]) for row, w in enumerate(word)],
            "leak": [rng.choice(FLAGS[f][: 1 if row < 200 else 3]) for row, f in enumerate(flag)],
            "code": [f"0{c}" if row < 230 else str(c) for row, c in enumerate(code)],
        }
    )
    table = table.mask(rng.random(table.shape) < 0.04, "").mask(rng.random(table.shape) < 0.02, "?")
    table.loc[rng.random(n) < 0.03, "load"] = "NA"
    score = (load > 1200) * 1 + (moment > "2024-07-01") + word % 2 + flag + (code == 2)
    return table[:200].assign(y=np.array(["a", "b'c", "d"])[score[:200] % 3]), table[200:]


def test_the_four_ways_agree_on_messy_tables(cli, sql, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('mlruns/mlflow.db').resolve()}")
    for seed in range(8):
        training, new = messy_tables(seed)
        training.to_csv("training.csv", sep=";", index=False)
        new.to_csv("new.csv", sep=";", index=False)
        fitted = cli(
            "fit", "training.csv", "--method", "cart", "--set", "max_depth=5", "--no-validate", "--out", "m.json"
        )
        model, run_id = load_model("m.json"), fitted.err.split("Logged run ")[1].split()[0]
        assert [column.kind for column in model.columns] == ["numeric", "date", "nominal", "nominal", "nominal"]
        predicted = cli("predict", "m.json", "new.csv")
        expected = list(pd.read_csv(io.StringIO(predicted.out)).prediction)
        assert len(set(expected)) == 3 and "never saw" not in predicted.err
        assert list(model.predict(new)) == expected
        assert [model.predict(new[row : row + 1])[0] for row in range(8)] == expected[:8]
        assert list(mlflow.pyfunc.load_model(f"runs:/{run_id}/model").predict(new)) == expected
        assert sql(model, new) == expected, seed
        typed = read_table("training.csv").X
        assert sql(model, typed) == list(model.predict(typed)) == list(model.predict(training)), seed


def test_sql_takes_booleans_and_times_however_they_are_stored(sql):
    X = pd.DataFrame({"on": ["TRUE", "FALSE"] * 24, "at": pd.date_range("2024-01-01", periods=48, freq="h")})
    y = list(np.where((X.on == "TRUE") & (X["at"] > "2024-01-01 11:00"), "a", "b"))
    model = CartClassifier().fit(X, y)
    assert sql(model, X) == y
    assert sql(model, X.assign(on=X.on == "TRUE", at=X["at"].map(pd.Timestamp.isoformat))) == y
    assert sql(model, X.assign(on=(X.on == "TRUE") * 1, at=X["at"].dt.tz_localize("UTC").dt.tz_convert("-05:00"))) == y


@pytest.mark.parametrize(
    "cells",
    [
        ["00:05", "09:59", "10:00", "13:08:00+01:00", "23:59"],
        ["12:05 AM", "9:59:01 a.m.", "12pm", "1:08 pm", "11:59 PM"],
        ["-0:01.5", "0:09.99", "1:23.4", "1:23.5", "1:02:03"],
        ["-1 days +23:00:00", "0:00:00.500000", "23:00:00", "1 day, 0:00:01", "12 days 01:00:00"],
    ],
)
def test_sql_reads_times_and_durations(sql, cells, tmp_path):
    table = pd.DataFrame({"at": [*cells, "?"], "y": list("abcdef")})
    table.to_csv(tmp_path / "t.csv", index=False)
    data = read_table(tmp_path / "t.csv")
    assert data.X["at"][:5].is_monotonic_increasing
    assert sql(CartClassifier().fit(data.X, data.y), table) == list(table.y)


def test_sql_fails_on_a_table_that_lacks_a_column(sql):
    X, y = mixed_table()
    with pytest.raises(Exception, match="colour"):
        sql(CartClassifier().fit(X, y), X.drop(columns="colour"))


def test_one_and_zero_are_true_and_false_both_ways():
    flags, y = pd.DataFrame({"leak": [True, False] * 3}), ["worn", "fine"] * 3
    assert list(CartClassifier().fit(flags, y).predict(flags * 1)) == y
    assert list(CartClassifier().fit(flags * 1, y).predict(flags.astype(str))) == y


def test_predict_remembers_the_decimal_mark_unless_the_rows_show_another(cli):
    Path("t.csv").write_text("load;state\n" + "300,0;fine\n337,5;fine\n3000,5;worn\n" * 2)
    cli("fit", "t.csv", "--method", "cart", "--no-validate", "--out", "m.json")
    for rows, expected in (("3.500;a\n", "worn"), ("3.500;a\n2.25;b\n", "fine")):
        Path("new.csv").write_text(f"load;note\n{rows}")
        assert cli("predict", "m.json", "new.csv").out.split()[1] == expected


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        (["AABB", "AaBb", "aabb"], 3),
        (["ABcd", "abCD", "abcd"], 3),
        (["McKay", "MCKAY", "mckay"], 1),
        (["True", "1", "0"], 2),
    ],
)
def test_case_is_kept_where_it_is_the_meaning(tmp_path, values, kept):
    pd.DataFrame({"x": values * 4, "y": ["a", "b"] * 6}).to_csv(tmp_path / "t.csv", index=False)
    assert read_table(tmp_path / "t.csv").X.x.nunique() == kept


@pytest.mark.parametrize("convert", [pyarrow.Table.from_pandas, polars.from_pandas])
def test_other_tables_match_by_name(convert):
    X, y = mixed_table()
    model = CartClassifier().fit(convert(X), y)
    assert list(model.predict(convert(X[X.columns[::-1]]))) == list(y) and "heat" in model.describe()


@pytest.mark.parametrize("kind", [CartClassifier, ForestClassifier])
@pytest.mark.parametrize("values", [np.arange(40) * 1e-10, 1.7e9 + np.arange(40), np.arange(-20, 20) * 8e306])
def test_scikit_learns_trees_lose_nothing_to_float32(kind, values):
    assert kind(random_state=0).fit(values[:, None], np.arange(40) > 14).score(values[:, None], np.arange(40) > 14) == 1


@pytest.mark.parametrize("seed", [0, 3])
def test_fuzzy_rules_in_sql(sql, seed, tmp_path):
    training, new = messy_tables(seed)
    training.to_csv(tmp_path / "t.csv", sep=";", index=False)
    X = read_table(tmp_path / "t.csv").X
    y = (X.load > 900) * 1 + (X["made on"] > "2024-06") + (X.leak == "True")
    model = FuzzyRulesClassifier(max_size=8, random_state=0).fit(X, y)
    assert "is late" in model.describe() or "is early" in model.describe()
    assert sql(model, new) == list(model.predict(new)) and sql(model, X) == list(model.predict(X))
