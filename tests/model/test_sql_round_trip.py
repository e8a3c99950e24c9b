"""A model that is fitted on an engine's export of a table gives the same answers on the table itself."""

import shutil

import numpy as np
import pandas as pd
import pytest

from engines import engine
from suffrage import CartClassifier, read_table
from suffrage.data.columns import Column
from suffrage.data.readers.spelling import spellings_of
from suffrage.experiments.methods.competitors import Competitor
from suffrage.model.exports.dialects import DIALECTS
from suffrage.model.formula_parser import parse_formula

WORDS, DAYS = ["'worn'", "'new'", "'fair'"], ["'2024-01-13'", "'2024-02-20'", "'2024-03-25'"]
MOMENTS = ["'2024-01-13 08:00:00'", "'2024-01-13 09:30:00'", "'2024-01-13 23:00:00'"]
# Each type's cells, and the engines that have it if not all do.
TYPES = {
    "BOOLEAN": (["TRUE", "FALSE"], DIALECTS),
    "BIT(1)": (["b'1'", "b'0'"], ["postgresql", "mysql"]),
    "SMALLINT": (["0", "1"], DIALECTS),
    "BIGINT": (["-5", "3", "9000000000"], DIALECTS),
    "FLOAT4": (["0.1", "0.3", "0.7"], DIALECTS),
    "DOUBLE PRECISION": (["0.1", "0.3", "1e-7"], DIALECTS),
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
    database.cursor.execute(model.to_sql(database.dialect, "t", ["id"]) + " ORDER BY 1")
    by_query = [row[1] for row in database.cursor.fetchall()]
    database.cursor.execute(f"SELECT {model.to_sql(database.dialect)} FROM t ORDER BY id")
    assert [row[0] for row in database.cursor.fetchall()] == by_query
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
