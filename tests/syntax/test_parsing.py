"""What a model prints reads back, and so does what a person types."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from suffrage import UserError, WrittenRulesClassifier
from suffrage.data.columns import encode, find_columns, marked_if_binary
from suffrage.model.conditions import INF, OneOf, Ranges, above, at_most
from suffrage.model.formulas import with_formulas
from suffrage.model.fuzzy_rules import DecisionThreshold, FuzzyRule, FuzzyRules, Ramp
from suffrage.model.outcomes import make_outcome
from suffrage.model.purpose import Purpose
from suffrage.model.rule_list import RuleList
from suffrage.model.tree import Tree
from suffrage.model.wrapping import wrapped
from suffrage.public_model import Model
from suffrage.syntax.formulas import parse_formula
from suffrage.syntax.rules import WrittenRule, written_rules

ODD = [
    "if",
    "a AND b",
    'say "x"',
    "#1",
    "it's",
    "Größe",
    "-",
    "1.0",
    "a\\b",
    "x <= 3",
    "always",
    "list1",
    "{a}, b",
    "“q”",
]
X = pd.DataFrame({"wear": [10.0, 100, 200, 250], "type": ["L", "M", "H", "L"]})
y = pd.Series(["ok", "ok", "fail", "fail"], name="state")


def odd_table(rng, n=60):
    cells = [
        rng.normal(size=n) * 10.0 ** rng.integers(-8, 20),
        rng.integers(0, 2, n).astype(float),
        rng.choice(ODD, n),
        pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**4, n), "h"),
        pd.to_timedelta(rng.integers(-(10**4), 10**5, n), "s"),
    ]
    table = pd.DataFrame(dict(zip(map(str, rng.permutation(ODD)), cells, strict=False)))
    return table.mask(rng.random(table.shape) < 0.1)


def random_condition(rng, columns, matrix, *, fuzzy=False):
    at, missing = int(rng.integers(len(columns))), bool(rng.random() < 0.3)
    if columns[at].nominal:
        values = rng.permutation(len(columns[at].values))[: rng.integers(1, 12)]
        return OneOf(at, tuple(sorted(values.tolist())), missing)
    known = np.unique(matrix[:, at][~np.isnan(matrix[:, at])])
    start, end = rng.choice(known, 2, replace=False).tolist()
    if fuzzy:
        return Ramp(at, start, end, float(known[0]))
    if columns[at].binary:
        return (above if start else at_most)(at, 0.5, missing)
    low, high = sorted([start, end])
    spans = [((low, high),), ((-INF, low), (high, INF)), ((low, INF),), ((-INF, INF),)]
    return Ranges(at, spans[rng.integers(4)], missing)


def random_model(kind, table, classes, rng):
    columns = find_columns(table)
    columns = tuple(map(marked_if_binary, columns, encode(table, columns).T))
    first, second = (f"`{column.name}`" for column in columns[:2])
    formulas = (parse_formula("my sum", f"{first} * -2 + {second}", columns),)
    matrix = with_formulas(encode(table, columns), formulas)
    known = (*columns, formulas[0].as_column(columns))
    tests = [random_condition(rng, known, matrix, fuzzy=kind == "fuzzy") for _ in range(6)]
    rules = (tuple(tests[:3]), tuple(tests[3:5]), tuple(tests[5:]))
    outcomes = tuple(make_outcome(label, np.ones(2, dtype=int)) for label in rng.integers(0, 2, 5))
    if kind == "fuzzy":
        points = rng.normal(size=(4, 2)).round(2).tolist()
        threshold = DecisionThreshold(1, 0.17) if rng.random() < 0.5 else None
        structure = FuzzyRules(tuple(map(FuzzyRule, (*rules, ()), map(tuple, points))), threshold=threshold)
    elif kind == "list":
        structure = RuleList(rules, outcomes[:4])
    else:
        structure = Tree((tests[0], tests[1], tests[2], None, None, None, tests[3], None, None), outcomes)
    model = Model(columns, classes, structure, purpose=Purpose((1,)), target="the class", formulas=formulas)
    return replace(model, worst_case=tuple(sorted(model.tested))[: rng.integers(3)])


@pytest.mark.filterwarnings("ignore::suffrage.errors.DoubtWarning")
@pytest.mark.parametrize("kind", ["list", "tree", "fuzzy"])
@pytest.mark.parametrize("seed", range(8))
def test_a_printed_model_reads_back_and_predicts_the_same(kind, seed):
    rng = np.random.default_rng(seed)
    classes = [("No", "Yes"), (-1, 1), (False, True), ("a, b +1", "then")][seed % 4]
    table = odd_table(rng)
    labels = pd.Series(np.resize(classes, len(table)), name="the class")
    model = random_model(kind, table, classes, rng)
    for text in (model.describe(), wrapped(model.describe())):
        read = WrittenRulesClassifier(text, positive_class=classes[1]).fit(table, labels)
        assert read.predict(table).tolist() == model.predict(table).tolist()
        assert np.array_equal(strengths(read.model_, table), strengths(model, table))


def strengths(model, table):
    return model.strengths_in(model.encode(table))


def test_strict_and_inclusive_signs_print_and_export_as_written():
    text = "IF wear >= 250 THEN fail\nELSE IF wear = 200 THEN fail\nELSE IF 0 <= wear < 100 THEN fail\nELSE ok"
    model = WrittenRulesClassifier(text).fit(X, y).model_
    assert [line.partition("  [")[0] for line in model.describe().splitlines()] == text.splitlines()
    assert model.predict(X).tolist() == ["fail", "ok", "fail", "fail"]
    assert "e-324" not in model.to_sql()
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("plant", database)
        answers = database.execute(f"SELECT {model.to_sql()} FROM plant").fetchall()
    assert answers == [("fail",), ("ok",), ("fail",), ("fail",)]


def test_it_reads_what_people_type():
    text = "\ufeff# reviewed\r\n\r\nif Wear >= 200 and type != “M” then fail  # worn\r\nelse ok\r\n"
    assert WrittenRulesClassifier(text).fit(X, y).predict(X).tolist() == ["ok", "ok", "fail", "fail"]


def test_a_required_rule_may_leave_out_its_points():
    columns = find_columns(X)
    text = "IF wear is high (200 -> 240) THEN fail"
    rules = written_rules(text, columns, ["fail", "ok"], encode(X, columns)).rules
    assert rules == [WrittenRule((Ramp(0, 200, 240, 100),), 0, None, 1)]


def test_an_alarm_keeps_its_name_for_the_rest():
    read = WrittenRulesClassifier('IF wear > 150 THEN H\nELSE "not H"').fit(X[["wear"]], X["type"])
    assert read.predict(X).tolist() == ["not H", "not H", "H", "H"]
    assert read.model_.merged == (("H", 0), ("L", 1), ("M", 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nIF waer > 1 THEN fail\nELSE ok", "line 2: unknown column 'waer'. Did you mean 'wear'"),
        ("IF wear > 1 THEN fial\nELSE ok", "line 1: unknown class 'fial'. Did you mean 'fail'"),
        ("IF type = LL THEN fail\nELSE ok", "line 1: unknown value of type 'LL'. Did you mean 'L'"),
        ("IF wear > 1 fail\nELSE ok", "line 1: the rule has no THEN"),
        ("IF wear > lots THEN fail\nELSE ok", "line 1: column 'wear' needs a number"),
        ("IF wear > 1 THEN fail", "line 1: the rules from here on need a last one"),
        ("ELSE ok\nIF wear > 1 THEN fail", "line 2: no row can get past"),
        ("IF wear is high (9 -> 1) THEN fail +1", "line 1: 'high' does not agree"),
        ("IF wear is high (1 -> 9) THEN fail", "line 1: among fuzzy rules, each needs its points"),
        ("LET s = SIGNATURE (loud at 2 kHz)\nALWAYS ok", "line 1: a SIGNATURE cannot be read back"),
        ("IF wear is low THEN ok  [support 2.0, precision 90.0%]", "line 1: a fuzzy tree cannot be read back"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(text, message):
    with pytest.raises(UserError, match=message):
        WrittenRulesClassifier(text).fit(X, y)
