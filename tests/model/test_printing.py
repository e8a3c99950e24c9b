"""A model's text says nothing idle, and is short but complete."""

import re

import numpy as np
import pandas as pd
import pytest

from suffrage import load_model
from suffrage.data.columns import Column
from suffrage.estimator.plain_conditions import plainer, telling_values
from suffrage.experiments.methods.competitors import Competitor
from suffrage.model.conditions import OneOf, above
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules, Ramp
from suffrage.public_model import Model

KINDS = ["rule-list", "evolved-tree", "fuzzy-rules", "cart", "soft-tree", "fuzzy-id3"]


@pytest.mark.parametrize("method", KINDS)
def test_a_column_of_0_and_1_prints_as_an_equality(method, rng, tmp_path):
    X = pd.DataFrame({"x": rng.integers(2, size=200)})
    learner = Competitor(method).build(0).fit(X, np.where(X.x, "on", "off"))
    learner.save(tmp_path / "model.json")
    assert re.search(r"\nx   0: \S+   1: " if method == "fuzzy-rules" else "IF x = [01] THEN", learner.describe())
    assert load_model(tmp_path / "model.json").describe() == learner.describe()
    assert list(learner.predict(pd.DataFrame({"x": [0, 1]}))) == ["off", "on"]


@pytest.mark.filterwarnings("ignore")
def test_the_text_says_what_other_values_of_such_a_column_do(rng):
    X = pd.DataFrame({"x": rng.integers(2, size=200)})
    alarm = Competitor("rule-list").build(0, ("on",)).fit(X, np.where(X.x, "on", "off"))
    assert "A value above 0.5 counts as 1, and any other as 0, in: x" in alarm.describe()
    assert list(alarm.predict(pd.DataFrame({"x": [-1, 0.5, 0.51, 2]}))) == ["off", "off", "on", "on"]


def test_a_threshold_elsewhere_is_no_equality():
    assert above(0, 0.2).text(Column("x", "numeric", binary=True)) == "x > 0.2"


def test_fuzzy_rules_lose_what_every_row_meets_or_none_does():
    columns = (Column("a", "nominal", ("No", "Yes")), Column("b", "numeric"))
    matrix = np.array([[0, 1.0], [1, 2.0], [1, 5.0]])
    always, never, real = OneOf(0, (0, 1)), Ramp(1, 7, 9, 2), Ramp(1, 1, 5, 2)
    rules = FuzzyRules(
        tuple(FuzzyRule(tests, (0, 1.5)) for tests in [(always, real), (always,), (never,), (real,), ()])
    )
    plain = plainer(rules, columns, list(map(telling_values, columns, matrix.T)))
    assert plain.rules == (FuzzyRule((real,), (0, 3)), FuzzyRule((), (0, 3)))
    np.testing.assert_array_equal(plain.shares(matrix), rules.shares(matrix))


def test_a_fuzzy_tree_has_no_empty_branch():
    X = pd.DataFrame([("a", "p"), ("a", "q"), ("b", "p"), ("b", "r"), ("c", "q"), ("c", "r")] * 20, columns=["u", "v"])
    y = [0, 1, 1, 0, 0, 1] * 20
    X, y = pd.concat([X, X[:1].assign(u="d")]), [*y, 0]
    tree = Competitor("fuzzy-id3").build(0).fit(X, y)
    assert "support 0.0" not in tree.describe()
    assert tree.score(X, y) == 1


@pytest.mark.parametrize("method", ["rule-list", "evolved-tree", "fuzzy-rules", "soft-tree"])
def test_a_long_set_is_named_in_the_rule_and_listed_at_the_end(method):
    shops = np.arange(1200) % 60
    X = pd.DataFrame({"shop": [f"shop {number}" for number in shops]})
    learner = Competitor(method).build(0).fit(X, shops % 2)
    rules, first_list = learner.describe().split("\nWHERE ")[:2]
    assert re.search("shop +in list1", rules)
    assert {int(number) for number in re.findall(r'"shop (\d+)"', first_list)} in (set(shops[::2]), set(shops[1::2]))
    assert max(map(len, first_list.splitlines())) <= 80
    assert ('shop is "shop 0"' if method == "fuzzy-rules" else "and 27 more}") in "".join(learner.explain(X[:2]))


def test_a_set_that_is_used_twice_is_listed_once():
    test = OneOf(0, tuple(range(9)))
    rules = FuzzyRules((FuzzyRule((test,), (0, 1)), FuzzyRule((test,), (2, 0)), FuzzyRule((), (0, 1))))
    text = Model((Column("c", "nominal", tuple("abcdefghijk")),), ("no", "yes"), rules).describe()
    assert text.endswith("IF c in list1 THEN no +2\nALWAYS yes +1\nWHERE list1 = {a, b, c, d, e, f, g, h, i}")
