"""Each row's few strongest reasons, from Python and from SQL."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scorecards import random_model, table

import engines
from suffrage import CartClassifier, WrittenRulesClassifier, read_table
from suffrage.data.columns import Column
from suffrage.errors import UserError
from suffrage.experiments.methods.competitors import Competitor
from suffrage.explaining.phrases import number_texts
from suffrage.model.conditions import quoted
from suffrage.model.exports.dialects import DIALECTS
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Group, Groups
from suffrage.public_model import Model

COLUMNS = (Column("Income", "numeric"), Column("Job", "nominal", ("fixed", "partime")), Column("Age", "numeric"))
LINES = (
    Groups(1, (Group((1,), 0.6),), -0.2),
    Curve(0, ((50.0, 1.2), (150.0, -1.2)), missing=0.3),
    Curve(2, ((20.0, 0.6), (60.0, -0.6))),
)
CARD = Model(COLUMNS, ("bad", "good"), Scorecard(0, -0.4, LINES))
IRIS = read_table("iris")
LIST = """IF petalwidth <= 0.8 THEN Iris-setosa
ELSE IF petalwidth > 1.7 AND petallength > 4.8 THEN Iris-virginica
ELSE Iris-versicolor"""
FUZZY = """LET f1 = petallength * petalwidth
IF sepallength > 7.5 THEN Iris-virginica
ELSE ADD UP THE POINTS:
IF petallength is low (3 -> 2) THEN Iris-setosa +5
IF f1 is high (6 -> 10) THEN Iris-virginica +4, Iris-setosa -1
IF petallength is high (4.5 -> 5.5) THEN Iris-virginica +1
IF sepalwidth is low (3.2 -> 2.4) AND petalwidth <= 1.6 THEN Iris-versicolor +1.5
ALWAYS Iris-versicolor +2"""


@pytest.fixture(scope="module", params=DIALECTS)
def engine(request):
    if request.param in ("postgresql", "mysql") and not request.config.getoption("--database-servers"):
        pytest.skip("`make test-all` starts the database servers")
    with engines.engine(request.param) as started:
        yield started


def reasons_of(model, *row, count=3):
    return model.reasons(pd.DataFrame([row], columns=[c.name for c in model.columns]), count).iloc[0].tolist()


def written(text, X=IRIS.X, y=IRIS.y):
    return WrittenRulesClassifier(text).fit(X, y).model_


def check_sql(engine, model, X, count=3):
    rows = engine(model.to_sql(engine.dialect, "t", ["position"], count), X)
    assert [list(row[-count:]) for row in rows] == model.reasons(X, count).to_numpy().tolist()


def test_the_strongest_come_first_and_a_tie_keeps_the_order_of_the_lines():
    expected = ["Income is 45 (+1.2)", "Job is partime (+0.6)", "Age is 20 (+0.6)"]
    assert reasons_of(CARD, 45, "partime", 20) == expected
    assert reasons_of(CARD, 45, "partime", 20, count=1) == expected[:1]


def test_what_speaks_against_the_decision_is_no_reason():
    assert reasons_of(CARD, 146.6789, "fixed", 20) == ["Income is 146.7 (-1.1)", "Job is fixed (-0.2)", ""]
    assert reasons_of(CARD, np.nan, "partime", 41) == ["Job is partime (+0.6)", "Income is missing (+0.3)", ""]


def test_a_row_that_no_line_speaks_for_still_has_a_reason():
    model = replace(CARD, structure=Scorecard(0, -9.0, LINES))
    assert reasons_of(model, 45, "partime", 20) == ["too few points for bad", "", ""]


@pytest.mark.parametrize(
    ("value", "text"),
    [(-26.2832, "-26.28"), (45.0, "45"), (1234567.8, "1234568"), (0.00123456, "0.001235"), (4.7e-12, "4.7e-12")],
)
def test_numbers_are_short(value, text):
    assert number_texts(np.array([value]), 4).tolist() == [text]


def test_a_list_gives_the_deciding_conditions_with_the_values():
    expected = ["petalwidth is 2 (petalwidth > 1.7)", "petallength is 5.1 (petallength > 4.8)", ""]
    assert reasons_of(written(LIST), 6, 3, 5.1, 2) == expected


def test_a_default_gives_the_conditions_that_failed():
    expected = ["petalwidth is 1.8 (petalwidth > 0.8)", "petallength is 4 (petallength <= 4.8)", ""]
    assert reasons_of(written(LIST), 6, 3, 4, 1.8) == expected


def test_a_tree_names_each_column_once():
    model = CartClassifier(random_state=0).fit(IRIS.X[["petalwidth"]], IRIS.y).model_
    first, second = reasons_of(model, 1.1, count=2)
    assert first.startswith("petalwidth is 1.1 (0.8 < petalwidth <= 1.")
    assert second == ""


def test_fuzzy_rules_spell_out_a_formula_and_a_deciding_rule_stands_alone():
    model = written(FUZZY)
    assert reasons_of(model, 6, 3, 6, 2)[0].startswith("petallength * petalwidth is 12 (+2.")
    assert reasons_of(model, 7.7, 3, 6, 2) == ["sepallength is 7.7 (sepallength > 7.5)", "", ""]


def test_a_fuzzy_tree_gives_the_way_to_its_strongest_leaf():
    fitted = Competitor("fuzzy-id3", {}).build(0).fit(IRIS.X, IRIS.y)
    reasons = fitted.reasons(IRIS.X[::10])
    assert reasons.index.equals(IRIS.X.index[::10])
    for reason, rule, (_, row) in zip(
        reasons.reason_1, fitted.explain(IRIS.X[::10]), IRIS.X[::10].iterrows(), strict=True
    ):
        name = reason.split()[0]
        assert reason.startswith(f"{name} is {row[name]:g} (")
        assert reason.partition(" (")[2][:-1] in rule


@pytest.mark.parametrize("count", [0, -1, 21, 1.5])
def test_a_wrong_count_is_refused(count):
    with pytest.raises(UserError, match="from 1 to 20"):
        reasons_of(CARD, 45, "fixed", 20, count=count)


def test_reasons_in_sql_need_a_table():
    with pytest.raises(UserError, match="--table"):
        CARD.to_sql(reasons=3)


@pytest.mark.parametrize("seed", range(6))
def test_sql_gives_the_reasons_of_any_scorecard(engine, seed):
    X = table(seed + 1, n=60)[0]
    X.loc[:2, "job"] = ["never seen", " FIXED", ""]
    check_sql(engine, random_model(seed)[0], X, 3 + seed)


@pytest.mark.parametrize("text", [LIST, FUZZY, "ALWAYS Iris-setosa"], ids=["list", "fuzzy", "constant"])
def test_sql_gives_the_reasons_of_rules(engine, text):
    check_sql(engine, written(text), IRIS.X.mask(np.random.default_rng(0).random(IRIS.X.shape) < 0.1))


@pytest.mark.parametrize("positive", [None, "bad"])
def test_sql_gives_the_reasons_of_a_tree(engine, positive):
    model = CartClassifier(random_state=0).fit(*table(n=60, gaps=0 if positive else 0.1)).model_
    if positive:
        model = replace(model, purpose=replace(model.purpose, positive=(0,)), worst_case=tuple(model.tested))
    check_sql(engine, model, table(1)[0])


def test_sql_words_ties_and_numbers_of_any_size_alike(engine):
    sizes = [
        0,
        45,
        0.12345,
        2.5e-4,
        99.995,
        999.95,
        1000,
        1e-5,
        4.7e-12,
        123456789012.5,
        1e15,
        987654321098765,
        3.21987e40,
        1e-200,
    ]
    X = pd.DataFrame({"Income": [*sizes, *np.negative(sizes), 93.75], "Job": "partime", "Age": 20.0})
    check_sql(engine, CARD, X)


def test_sql_words_dates_times_and_quotes_alike(engine):
    name, words = 'it\'s {0} "50%" \\', ["O'Neil", "'); DROP TABLE t; --", "a\\", "Größe"]
    X = pd.DataFrame(
        {
            "start": pd.to_datetime(["1969-12-31 23:00:07", "2024-01-01", "2024-02-29 10:30", None], format="ISO8601"),
            "end": pd.to_datetime(["2024-01-01"] * 2 + ["2024-01-03 10:00"] * 2, format="ISO8601"),
            "clock": pd.to_timedelta(["00:00:00", "09:05:03.25", "23:59:59", "10:00:00"]),
            name: words,
        }
    )
    tests = " AND ".join(f"{quoted(column)} is missing" for column in ["f1", "start", "clock", name])
    model = written(f"LET f1 = end - start\nIF {tests} THEN a\nELSE b", X, ["a", "b"] * 2)
    assert model.reasons(X).reason_1[2].startswith("end - start is -57d 30m")
    check_sql(engine, model, X, 4)


def test_the_commands_give_the_same_reasons(cli, engine):
    written(FUZZY).save("model.json")
    printed = pd.read_csv(io.StringIO(cli("predict", "model.json", "iris", "--reasons", 2).out), keep_default_na=False)
    options = ["--dialect", engine.dialect, "--table", "t", "--keep", "position", "--reasons", 2]
    rows = engine(cli("show", "model.json", *options).out, IRIS.X)
    assert list(printed) == ["prediction", "reason_1", "reason_2"]
    assert [[row[0], *row[-2:]] for row in rows] == printed.to_numpy().tolist()
