"""The printed text and the SQL decide exactly as the model does."""

import json
import operator
import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exported import by_c, by_python
from helpers import SHARED, needs_shared
from suffrage import read_table
from suffrage.experiments.methods.competitors import Competitor

NAMES = ['it\'s "x"', "a AND b", "é (kg)", "when", "on"]
WORDS = ["O'Neil", 'say "hi"', "01", "x, y}", "missing", "'); DROP TABLE t; --"]
LEARNERS = {
    "rule-list": {"penalty": 0.3, "generations": 1, "formulas": False},
    "suffrage-ga": {"generations": 5, "population_size": 40},
    "evolved-tree": {"penalty": 0.3, "generations": 1, "population_size": 2},
    "threshold-tree": {"generations": 2, "features": NAMES},
    "cart": {},
}


def table(rng, n, scale, words):
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 60, n) * rng.choice([24, 7]), "h")
    columns = [rng.normal(size=n).round(2) * scale, rng.integers(-3, 4, n) * 1.0, rng.choice(words, n), dates]
    X = pd.DataFrame(dict(zip(NAMES, [*columns, pd.array(rng.random(n) < 0.5)], strict=True)))
    return X.mask(rng.random(X.shape) < 0.12)


def by_sql(expression, X):
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("t", database, index=False)
        return [label for (label,) in database.execute(f"SELECT {expression} FROM t ORDER BY rowid")]


WORD = r'"(?:[^"\\]|\\.)*"|[\w.\-/%+]+'
BOUND = r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?|[-+.\de]+"
TEST = re.compile(
    rf"(?:(?P<low>{BOUND}) <(?P<from_low>=)? )?(?P<name>{WORD}) "
    rf"(?:<(?P<to_high>=)? (?P<high>{BOUND})|>(?P<from_over>=)? (?P<over>{BOUND})"
    rf"|is (?P<state>missing|not missing)|= (?P<one>{WORD})|in \{{(?P<set>(?:(?:{WORD})(?:, )?)+)\}})"
)


def unquoted(word):
    return json.loads(word) if word.startswith('"') else word


def by_text(text, row):
    """Read the rules as the manual says that a person should."""

    def holds(test):
        value = row[unquoted(test["name"])]
        if test["state"] or pd.isna(value):
            return test["state"] == ("missing" if pd.isna(value) else "not missing")
        if test["one"] and isinstance(value, pd.Timestamp):
            return value.normalize() == pd.Timestamp(test["one"])
        if test["one"] or test["set"]:
            return str(value) in map(unquoted, re.findall(WORD, test["one"] or test["set"]))
        bound, low = pd.Timestamp if isinstance(value, pd.Timestamp) else float, test["low"] or test["over"]
        passes_low = operator.ge if test["from_low"] or test["from_over"] else operator.gt
        passes_high = operator.le if test["to_high"] else operator.lt
        high = test["high"]
        return (not low or passes_low(value, bound(low))) and (not high or passes_high(value, bound(high)))

    depth = 0
    for line in text.splitlines():
        if len(line) - len(line.lstrip()) == depth:
            test, label = re.fullmatch(r" *(?:ELSE |ALWAYS )?(?:IF (.*) THEN ?)?(.*?)(?:  \[support.*)?", line).groups()
            if not test or eval(TEST.sub(lambda found: str(holds(found)), test).replace("AND", "and")):
                if label:
                    return unquoted(label)
                depth += 4


@pytest.mark.parametrize("method", LEARNERS)
@settings(max_examples=15)
@given(seed=st.integers(0, 999), exponent=st.sampled_from([-9, -4, 0, 5, 12]))
def test_text_and_sql_decide_as_the_model_does(method, seed, exponent):
    rng, scale = np.random.default_rng(seed), 10.0**exponent
    X = table(rng, 150, scale, WORDS)
    signs = [
        X[NAMES[0]].abs() > 0.5 * scale,
        X[NAMES[1]].isna(),
        X[NAMES[2]].isin(WORDS[:3]),
        X[NAMES[3]] > X[NAMES[3]].median(),
    ]
    y = np.array(WORDS[:3])[(np.sum(signs, axis=0) + X[NAMES[4]].fillna(False).to_numpy(int)) % 3]
    model = Competitor(method, LEARNERS[method]).build(seed).fit(X, y)
    new = pd.concat([X[:30], table(rng, 60, scale, [*WORDS, "unseen"])], ignore_index=True)
    # Rows that lie exactly on a threshold.
    bounds = re.findall(rf'x\\"" (?:<=|>) ({BOUND})', model.describe())[:30]
    new.loc[range(30, 30 + len(bounds)), NAMES[0]] = [float(bound) for bound in bounds]
    expected = list(model.predict(new))
    assert by_sql(model.to_sql(), new) == expected
    assert [by_text(model.describe(), row) for row in new.to_dict("records")] == expected


@pytest.mark.parametrize("method", ["cart", "fuzzy-rules"])
def test_names_and_values_stay_text_in_code(method, rng):
    words = [*WORDS, "*/ x /*", "a\\", "??/", "line\nbreak", '"""', "{0} $x", "\u202e"]
    names = ["int", "*/", "class", "class ", "\n"]
    X = pd.DataFrame(
        {name: rng.choice(words, 300) if at % 2 else rng.normal(size=300) for at, name in enumerate(names)}
    )
    y = np.array(words[5:9])[X["*/"].isin(words[::2]) + 2 * (X["int"] + X["\n"] + X["class"] > 0)]
    model = Competitor(method).build(0).fit(X, y).model_
    assert by_python(model, X)[0] == list(model.predict(X))
    assert by_c(model, X)[0] == list(model.predict(X))


def test_a_model_with_no_condition_exports():
    X = pd.DataFrame({"x": [1.0] * 5})
    for method in ("cart", "fuzzy-rules"):
        model = Competitor(method).build(0).fit(X, list("aaaab")).model_
        assert by_python(model, X)[0] == by_c(model, X)[0] == by_sql(model.to_sql(), X) == list("aaaaa")


@needs_shared
def test_a_query_is_at_most_four_times_as_long_as_its_model():
    data = read_table(SHARED / "tables" / "credit-g.arff")
    model = Competitor("fuzzy-rules").build(0).fit(data.X, data.y)
    assert len(model.to_sql("postgresql", table="credit")) <= 4 * len(model.describe())
