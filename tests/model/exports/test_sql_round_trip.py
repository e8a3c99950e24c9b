"""A model that is fitted on an engine's export of a table gives the same answers on the table itself."""

import shutil

import numpy as np
import pandas as pd
import pytest

from engines import engine
from suffrage import CartClassifier, WrittenRulesClassifier, read_table
from suffrage.data.columns import Column
from suffrage.data.readers.spelling import spellings_of
from suffrage.errors import UserError
from suffrage.experiments.methods.competitors import Competitor
from suffrage.model.exports.dialects import DIALECTS
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Group, Groups
from suffrage.public_model import Model
from suffrage.syntax.formulas import parse_formula

WORDS, DAYS = ["'worn'", "'new'", "'fair'"], ["'2024-01-13'", "'2024-02-20'", "'2024-03-25'"]
MOMENTS = ["'2024-01-13 08:00:00'", "'2024-01-13 09:30:00'", "'2024-01-13 23:00:00'"]
# Each type's cells, and the engines that have it if not all do.
TYPES = {
    "BOOLEAN": (["TRUE", "FALSE"], DIALECTS),
    "BIT(1)": (["b'1'", "b'0'"], ["postgresql", "mysql"]),
    "SMALLINT": (["0", "1"], DIALECTS),
    "BIGINT": (["-5", "3", "9000000000"], DIALECTS),
    "FLOAT4": (["0.1", "0.3", "0.7"], DIALECTS),
    "DOUBLE PRECISION": (["0.1", "0.3", "1e-7", "0.123456789012"], DIALECTS),
    "DECIMAL(5,2)": (["1", "2.5", "10", "0"], DIALECTS),
    "MONEY": (["1", "2.5", "1200"], ["postgresql"]),
    "CHAR(8)": (WORDS, DIALECTS),
    "VARCHAR(8)": (WORDS, DIALECTS),
    "ENUM('worn', 'new', 'fair')": (WORDS, ["duckdb", "mysql"]),
    "ENUM('30', '10', '20')": (["'10'", "'20'", "'30'"], ["mysql"]),
    "DATE": (DAYS, DIALECTS),
    "TIMESTAMP": (MOMENTS, DIALECTS),
    "TIMESTAMPTZ": (MOMENTS, ["postgresql", "duckdb"]),
    "TIME": (["'08:00:00'", "'09:30:00'", "'23:00:00'"], DIALECTS),
}


@pytest.fixture(scope="module", params=DIALECTS)
def database(request):
    if request.param in ("postgresql", "mysql") and not request.config.getoption("--database-servers"):
        pytest.skip("`make test-all` starts the database servers")
    with engine(request.param) as started:
        yield started


def create(database, kind, cells):
    """Make the table t, in which each of the cells has its own class, and return the rows' classes."""
    rows = [(cell, f"class {number}") for number, cell in enumerate(cells)] * 4
    values = ", ".join(f"({id}, {cell}, '{label}')" for id, (cell, label) in enumerate(rows))
    database.cursor.execute("DROP TABLE IF EXISTS t")
    database.cursor.execute(f"CREATE TABLE t (id INTEGER, v {kind}, y TEXT)")
    database.cursor.execute(f"INSERT INTO t VALUES {values}")
    return [label for _, label in rows]


def answers(database, model):
    """The predictions of the whole query, which must be those of the bare expression too."""
    by_query = [row[1] for row in database.rows(model.to_sql(database.dialect, "t", ["id"]))]
    by_expression = [row[1] for row in database.rows(f"SELECT id, {model.to_sql(database.dialect)} AS answer FROM t")]
    assert by_expression == by_query
    return by_query


def exported(database, folder, **options):
    if database.dialect == "sqlite" and not shutil.which("sqlite3"):
        pytest.skip("SQLite's command is not installed")
    database.export(folder / "t.csv")
    return read_table(folder / "t.csv", **options).X[["v"]]


def test_each_type_survives_the_round_trip(database, tmp_path):
    for kind, (cells, dialects) in TYPES.items():
        if database.dialect in dialects:
            y = create(database, kind, [*cells, "NULL"])
            assert answers(database, CartClassifier().fit(exported(database, tmp_path), y)) == y, kind


def test_a_row_with_no_label_is_left_out_of_the_round_trip(database, tmp_path):
    y = create(database, "BIGINT", ["1", "2", "NULL"])
    database.cursor.execute("INSERT INTO t VALUES (99, 1, NULL)")
    assert len(exported(database, tmp_path)) == len(y)


def test_decimal_codes_survive_the_round_trip(database, tmp_path):
    y = create(database, "DECIMAL(5,2)", ["1", "2.5", "10", "0"])
    assert answers(database, CartClassifier().fit(exported(database, tmp_path, categorical=["v"]), y)) == y


@pytest.mark.parametrize("kind", ["DECIMAL(5,2)", "FLOAT4", "DOUBLE PRECISION"])
def test_codes_match_however_their_numbers_are_stored(database, kind):
    codes = ["1", "2.5", "10", "0", "100"]
    y = create(database, kind, codes)
    assert answers(database, CartClassifier().fit(pd.DataFrame({"v": codes * 4}), y)) == y


def test_codes_in_text_keep_their_zeros(database):
    y = create(database, "VARCHAR(8)", ["'1.1'", "'1.10'", "'1'"])
    assert answers(database, CartClassifier().fit(pd.DataFrame({"v": ["1.1", "1.10", "1"] * 4}), y)) == y


@pytest.mark.parametrize("written", [["t", "f"], ["True", "False"], ["yes", "no"], [1, 0]])
def test_booleans_match_however_training_wrote_them(database, written):
    model = CartClassifier().fit(pd.DataFrame({"v": written}), ["class 0", "class 1"])
    for kind in ("BOOLEAN", "BIT(1)"):
        cells, dialects = TYPES[kind]
        if database.dialect in dialects:
            y = create(database, kind, cells)
            assert answers(database, model) == y


def test_t_and_f_beside_other_letters_are_no_booleans():
    assert spellings_of(("f", "t")).position("true") == 1
    assert spellings_of(("f", "n", "t")).position("true") is None


def test_a_short_float_on_a_threshold_falls_on_the_models_side(database):
    model = CartClassifier().fit(pd.DataFrame({"v": [0.2, 0.4]}), ["low", "high"])
    assert "v <= 0.3" in model.describe()
    create(database, "FLOAT4", ["0.3", "0.30001"])
    assert answers(database, model) == ["low", "high"] * 4


def test_the_engine_computes_each_step_once(database, rng):
    X = pd.DataFrame({"v": rng.uniform(0, 3, 90)})
    model = Competitor("fuzzy-rules", {"generations": 0}).build(0).fit(X, np.floor(X.v).astype(int)).model_
    create(database, "DOUBLE PRECISION", ["0.5", "1.5"])
    query = model.to_sql(database.dialect, "t")
    explain, sign = {
        "sqlite": ("EXPLAIN QUERY PLAN", "MATERIALIZE"),
        "postgresql": ("EXPLAIN", "CTE Scan"),
        "duckdb": ("EXPLAIN (FORMAT JSON)", '"CTE_SCAN"'),
        "mysql": ("EXPLAIN", "DERIVED"),
    }[database.dialect]
    database.cursor.execute(f"{explain} {query}")
    assert str(database.cursor.fetchall()).count(sign) == query.count("SELECT") - 1


@pytest.mark.parametrize("formula", ["log(a) + sqrt(b)", "abs(a - b)^3 * (1 / 2)", "max(a, b, 3) / 2 - min(a, b, 1)"])
def test_functions_and_their_gaps_on_each_engine(database, formula, rng):
    X = pd.DataFrame(rng.integers(-2, 9, (300, 2)), columns=["a", "b"]).mask(rng.random((300, 2)) < 0.1)
    values = parse_formula("f", formula, [Column(name, "numeric") for name in X]).values(X.to_numpy())
    y = np.where(np.isnan(values), "unknown", np.where(values > np.nanmedian(values), "high", "low"))
    model = CartClassifier(derive={"f": formula}).fit(X, y).model_
    assert list(database(model.to_sql(database.dialect), X)) == list(y)


@pytest.mark.parametrize(
    ("training", "good", "bad"),
    [
        ([1.0, 2e10], ["1", "20000000000.5"], ["a long word", "72,5", "25k"]),
        (
            pd.to_datetime(["2000-02-29", "2024-12-31"]),
            ["2000-02-29", "2024-12-31 23:59:59.5"],
            ["soon", "2024-13-01", "2024-01-01 25:00", "0000-00-00"],
        ),
        (pd.to_timedelta(["1h", "20h"]), ["01:00:00", "20:00:00"], ["noon", "10:75:00"]),
    ],
    ids=["number", "date", "time"],
)
def test_unreadable_text_gives_null_in_a_stored_result_too(database, training, good, bad):
    if database.dialect not in ("sqlite", "mysql"):
        pytest.skip("the engine raises an error")
    model = CartClassifier().fit(pd.DataFrame({"v": training}), ["low", "high"])
    create(database, "VARCHAR(30)", [f"'{cell}'" for cell in (*good, *bad)])
    assert answers(database, model) == ["low", "high", *[None] * len(bad)] * 4


def test_mysql_knows_the_calendar(database):
    if database.dialect != "mysql":
        pytest.skip("only MySQL's query checks a date by a pattern")
    model = CartClassifier().fit(pd.DataFrame({"v": pd.to_datetime(["2000-01-01", "2024-01-01"])}), ["old", "new"])
    years = (1900, 2000, 2023, 2024)
    days = [f"{year}-{month:02}-{day:02}" for year in years for month in range(14) for day in (0, 1, *range(28, 33))]
    labels = database(model.to_sql("mysql"), pd.DataFrame({"v": days}))
    assert list(pd.isna(labels)) == list(pd.to_datetime(days, format="%Y-%m-%d", errors="coerce").isna())


def test_long_and_clashing_classes_get_columns_of_their_own(database):
    classes = ["A", "a", "plain", "x" * 70 + "1", "x" * 70 + "2", "é" * 70, "ê", "ë", "\N{FIRE}"]
    X = pd.DataFrame({"v": np.arange(9.0)})
    model = CartClassifier().fit(X, classes).model_
    query = model.to_sql(database.dialect, "t", ["position"])
    assert [row[0] for row in database(query, X)] == classes
    titles, rows = database.stored(query)
    assert np.array([row[2:] for row in rows], dtype=float) == pytest.approx(model.predict_proba(X))
    assert titles[2:4] == (["p(A)", "p(a)"] if database.dialect == "postgresql" else ["p(A)_1", "p(a)_2"])
    assert titles[4] == "p(plain)"
    cut = {"postgresql": "x" * 58 + ")_4", "mysql": "x" * 59 + ")_4"}
    assert titles[5] == "p(" + cut.get(database.dialect, "x" * 70 + "1)")


def test_a_kept_column_may_not_share_a_results_name():
    with pytest.raises(UserError, match="cannot keep 'Prediction', since the query returns 'prediction' too"):
        long_scorecard(1).to_sql("mysql", "t", ["Prediction"])


def check_with_reasons(database, model, X):
    rows = database(model.to_sql(database.dialect, "t", ["position"], reasons=3), X)
    assert [row[0] for row in rows] == list(model.predict(X))
    assert np.array([row[1:-3] for row in rows], dtype=float) == pytest.approx(model.predict_proba(X), abs=1e-6)
    assert [list(row[-3:]) for row in rows] == model.reasons(X).to_numpy().tolist()


def test_points_for_130_classes(database):
    X, classes = pd.DataFrame({"v": np.arange(130.0)}), [f"c{number}" for number in range(130)]
    rules = (f"IF v is high ({at - 1} -> {at}) THEN {name} +{at + 1}" for at, name in enumerate(classes))
    model = WrittenRulesClassifier("\n".join(rules)).fit(X, classes).model_
    check_with_reasons(database, model, X[::43])
    if database.dialect != "duckdb":  # which takes seconds to plan so long an expression
        assert database(model.to_sql(database.dialect), X[::43]) == classes[::43]


def long_scorecard(n_lines):
    columns = tuple(Column(f"x{at}", "numeric") for at in range(n_lines))
    lines = tuple(Curve(at, ((0.0, -1.0), (1.0, 1.0))) for at in range(n_lines))
    return Model(columns, ("bad", "good"), Scorecard(0, 0.1, lines))


def test_reasons_for_260_lines(database, rng):
    model = long_scorecard(260)
    check_with_reasons(database, model, pd.DataFrame(rng.random((4, 260)).round(3)).add_prefix("x"))


def test_a_query_that_is_too_wide_for_its_engine_is_refused():
    with pytest.raises(UserError, match=r"needs [\d,]+ columns at once, and PostgreSQL allows 1,600"):
        long_scorecard(600).to_sql("postgresql", "t", reasons=3)


def test_reasons_for_3000_categories(database):
    column = Column("town", "nominal", tuple(f"Town {number:04}" for number in range(3000)))
    line = Groups(0, (Group(tuple(range(0, 3000, 2)), 1.0),), -1.0)
    model = Model((column,), ("bad", "good"), Scorecard(0, 0.0, (line,)))
    check_with_reasons(database, model, pd.DataFrame({"town": ["Town 0000", "TOWN_2999", "Atlantis", None]}))
