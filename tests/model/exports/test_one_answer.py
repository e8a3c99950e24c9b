"""The command line, Python, the exports and the MLflow model decide alike on the same rows."""

import io
import re
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars
import psycopg
import pyarrow
import pytest

from engines import engine
from exported import by_c, by_javascript, by_python
from helpers import SAMPLES, mixed_table
from serving import served
from suffrage import CartClassifier, ForestClassifier, load_model, read_table
from suffrage.data.new_rows import read_new_rows
from suffrage.data.readers.cells import Conventions
from suffrage.experiments.methods.competitors import Competitor
from suffrage.model.exports.dialects import DIALECTS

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
    ["Пермь", "ПЕРМЬ", "пермь"],
    ["worn", "Worn", "WORN.", " worn "],
    ["São Paulo", "SÃO PAULO", "são_paulo", "São  Paulo"],
    ["Straße", "STRASSE"],
    *([word] for word in ("AaBb", "aabb", "AABB", "it's \\ 50%", "sao paulo")),
]
NAMES = [
    ["load", "made on", "site", "leak", "code"],
    ["нагрузка", "дата выпуска", "город", "утечка", "код"],
    ["負荷 1", "تاريخ", "स्थान", "Größe", "%"],
]
FLAGS = [["False", "FALSE", "0"], ["True", "true", "1"]]


@pytest.fixture(scope="module", params=DIALECTS)
def sql(request):
    if request.param in ("postgresql", "mysql") and not request.config.getoption("--database-servers"):
        pytest.skip("`make test-all` starts the database servers")
    with engine(request.param) as evaluate:

        def answer(model, X, whole=False):
            """The labels by the bare expression, or the labels and probabilities by the whole query."""
            if not whole:
                return evaluate(model.to_sql(request.param), X)
            rows = evaluate(model.to_sql(request.param, "t", ["position"]), X)
            return [row[0] for row in rows], np.array([row[1:] for row in rows], dtype=float)

        yield answer


def assert_same(answer, labels, shares):
    assert list(answer[0]) == list(labels)
    np.testing.assert_allclose(answer[1], shares, atol=1e-8)


def typed(model, table):
    """Numbers and dates as a database holds them, and categories as they were typed."""
    X = read_new_rows(table, model.columns, Conventions()).X.reset_index(drop=True)
    return X.assign(**{c.name: table[c.name].to_numpy() for c in model.columns if c.nominal})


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
    table.columns = NAMES[seed % len(NAMES)]
    score = (load > 1200) * 1 + (moment > "2024-07-01") + word % 2 + flag + (code == 2)
    return table[:200].assign(y=np.array(["a", "b'c", "d"])[score[:200] % 3]), table[200:]


FITS = [
    ["--method", "cart", "--set", "max_depth=5"],
    ["--method", "fuzzy-rules", "--set", "max_size=10", "--set", "generations=1"],
    ["--method", "rule-list", "--set", "penalty=0.2", "--set", "generations=1"],
    ["--method", "fuzzy-rules", "--set", "generations=0", "--positive", "a", "--set", "min_recall=0.6"],
]


def test_every_way_agrees_on_messy_tables(cli, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('mlruns/mlflow.db').resolve()}")
    for seed in range(8):
        training, new = messy_tables(seed)
        training.to_csv("training.csv", sep=";", index=False)
        new.to_csv("new.csv", sep=";", index=False)
        fitted = cli("fit", "training.csv", *FITS[seed % 4], "--no-validate", "--out", "m.json")
        model, run_id = load_model("m.json"), fitted.err.split("Logged run ")[1].split()[0]
        assert [column.kind for column in model.columns] == ["numeric", "date", "nominal", "nominal", "nominal"]
        predicted = cli("predict", "m.json", "new.csv", "--proba")
        assert predicted.status == 0
        assert "unseen" not in predicted.err
        table = pd.read_csv(io.StringIO(predicted.out))
        expected = table.pop("prediction"), table.to_numpy()
        assert expected[0].nunique() > 1
        assert_same((model.predict(new), model.predict_proba(new)), *expected)
        assert [model.predict(new[row : row + 1])[0] for row in range(8)] == list(expected[0][:8])
        assert_same(served(run_id, new), *expected)
        assert_same(by_python(model, typed(model, new)), *expected)
        assert_same(by_c(model, typed(model, new)), *expected)
        assert_same(by_javascript(model, typed(model, new)), *expected)


@pytest.mark.parametrize("seed", range(8))
def test_sql_agrees_on_messy_tables(sql, seed, tmp_path):
    training, new = messy_tables(seed)
    training.to_csv(tmp_path / "t.csv", sep=";", index=False)
    data = read_table(tmp_path / "t.csv")
    method, params = [("cart", {"max_depth": 6}), ("fuzzy-rules", {"max_size": 12, "generations": 1})][seed % 2]
    model = Competitor(method, params).build(0).fit(data.X, data.y).model_
    assert_same(sql(model, typed(model, new), whole=True), model.predict(new), model.predict_proba(new))
    assert sql(model, typed(model, new)) == list(model.predict(new))
    assert sql(model, data.X) == list(model.predict(training))


@pytest.mark.filterwarnings("ignore::suffrage.DoubtWarning")
@pytest.mark.parametrize("method", ["fuzzy-rules", "rule-list", "evolved-tree", "threshold-tree"])
def test_a_gap_that_an_alarm_never_saw_is_the_worst_case_everywhere(sql, method, rng):
    X = pd.DataFrame(
        {"heat": rng.uniform(0, 100, 400), "oil": rng.uniform(0, 9, 400), "site": rng.choice(["a", "b"], 400)}
    )
    y = np.where(np.where(X.site == "a", X.heat > 60, (X.heat < 20) & (X.oil < 5)), "faulty", "fine")
    model = Competitor(method, {"generations": 3}).build(0, ("faulty",)).fit(X, y).model_
    for name in X:
        dead = X[:60].assign(**{name: X[name][:60].mask([True] * 60)})
        could_alarm = np.any([model.predict(X[:60].assign(**{name: value})) == "faulty" for value in X[name][:40]], 0)
        expected = model.predict(dead), model.predict_proba(dead)
        assert (expected[0][could_alarm] == "faulty").all()
        assert_same(sql(model, dead, whole=True), *expected)
        assert_same(by_python(model, dead), *expected)
    assert_same(by_c(model, dead), *expected)


def no_class_or(sql, model, table):
    """DuckDB and PostgreSQL refuse a whole column of text. Any other error is a fault in the query."""
    try:
        return sql(model, table)
    except (duckdb.BinderException, psycopg.ProgrammingError) as error:
        if not re.search(r"\b(VARCHAR|text)\b", str(error).splitlines()[0]):
            raise
        return [None] * len(table)


@pytest.mark.parametrize("name", ["div0", "trailing_minus", "thousands_train"])
def test_text_that_an_engine_cannot_read_gets_no_class(sql, name):
    data = read_table(SAMPLES / f"{name}.csv")
    texts = read_new_rows(SAMPLES / f"{name}.csv", [], Conventions(), header=True).written
    model = CartClassifier().fit(data.X, data.y)
    expected = list(model.predict(texts))
    assert sql(model, data.X) == expected  # so the query itself is sound
    wrong = [
        label for label, own in zip(no_class_or(sql, model, texts), expected, strict=True) if label not in (None, own)
    ]
    assert wrong == []


def test_a_date_in_another_form_gets_no_class(sql):
    X = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=48, freq="h")})
    model = CartClassifier().fit(X, np.where(X["at"] > "2024-01-01 11:00", "a", "b"))
    for cell in ("2024-01-01T12:30:00+0200", "01/01/2024", "45292"):
        assert no_class_or(sql, model, pd.DataFrame({"at": [cell]})) == [None]


def test_sql_folds_words_as_the_model_does(sql):
    X = pd.DataFrame({"word": ["İzmir", "Ankara", "etc.", "no"]})
    model, new = CartClassifier().fit(X, list("abcd")), pd.DataFrame({"word": [*X.word, "etc", "etc..", "no..."]})
    assert sql(model, new) == list(model.predict(new))


def test_many_russian_categories_fit_in_a_query(sql):
    X = pd.DataFrame({"город": [f"Съешь ещё этих мягких французских булок да выпей чаю {n}" for n in range(30)]})
    model = CartClassifier().fit(X, list("ab" * 15))
    assert sql(model, X.map(str.upper), whole=True)[0] == list("ab" * 15)


def test_sql_takes_booleans_and_times_however_they_are_stored(sql):
    X = pd.DataFrame({"on": ["TRUE", "FALSE"] * 24, "at": pd.date_range("2024-01-01", periods=48, freq="h")})
    y = list(np.where((X.on == "TRUE") & (X["at"] > "2024-01-01 11:00"), "a", "b"))
    model = CartClassifier().fit(X, y)
    assert sql(model, X) == y
    assert sql(model, X.assign(on=X.on == "TRUE")) == y
    assert sql(model, X.assign(on=(X.on == "TRUE") * 1, at=X["at"].dt.tz_localize("UTC").dt.tz_convert("-05:00"))) == y


def test_exports_read_typed_times(sql):
    X = pd.DataFrame({"at": pd.to_timedelta(["00:05:00", "09:59:00", "10:00:00", "13:08:00.5", "23:59:00", None])})
    model = CartClassifier().fit(X, list("abcdef")).model_
    assert sql(model, X) == list("abcdef")
    assert by_python(model, X)[0] == list("abcdef")


def test_sql_fails_on_a_table_that_lacks_a_column(sql):
    X, y = mixed_table()
    with pytest.raises(Exception, match="colour"):
        sql(CartClassifier().fit(X, y), X.drop(columns="colour"))


def test_one_and_zero_are_true_and_false_both_ways():
    flags, y = pd.DataFrame({"leak": [True, False] * 3}), ["worn", "fine"] * 3
    assert list(CartClassifier().fit(flags, y).predict(flags * 1)) == y
    assert list(CartClassifier().fit(flags * 1, y).predict(flags.astype(str))) == y


def test_predict_remembers_the_decimal_mark_and_asks_if_the_rows_show_another(cli):
    Path("t.csv").write_text("load;state\n" + "300,0;fine\n337,5;fine\n3000,5;worn\n" * 2)
    cli("fit", "t.csv", "--method", "cart", "--no-validate", "--out", "m.json")
    Path("new.csv").write_text("load;note\n3.500;a\n")
    assert cli("predict", "m.json", "new.csv").out.split()[1] == "worn"
    Path("new.csv").write_text("load;note\n3.500;a\n2.25;b\n")
    assert "say which with --decimal" in cli("predict", "m.json", "new.csv").err
    assert cli("predict", "m.json", "new.csv", "--decimal", ".").out.split()[1] == "fine"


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
