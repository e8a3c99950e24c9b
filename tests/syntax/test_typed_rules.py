"""Rules as a person types them, in a word processor too."""

import numpy as np
import pandas as pd
import pytest

from suffrage import RuleListClassifier, UserError, WrittenRulesClassifier, load_model
from suffrage.data.notation import Notation, with_notations
from suffrage.syntax.rules import has_fuzzy_rules

DASH, MINUS, TIMES = "\N{EN DASH}", "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"
MOMENTS = ["2024-03-30 23:59", "2024-03-31 00:00", "2024-03-31 23:59", "2024-04-01 00:00"]
X = pd.DataFrame(
    {
        "temp": [-20.0, -3, 4, 2000],
        "share": [0.1, 0.4, 0.6, 0.9],
        "load": [10.0, 40, 60, 90],
        "rate": [0.1, 0.4, 0.6, 0.9],
        "price": [0.0, 0.2, 70, 90],
        "age": [f"18{DASH}25", "26-40", "26-40", "old"],
        "day": pd.to_datetime(MOMENTS),
    }
)
with_notations(X, {"rate": Notation(unit="%"), "price": Notation(unit="$")})
COMMAS = with_notations(X.copy(), {"share": Notation(decimal=",")})
y = ["ok", "ok", "fail", "fail"]


def read(text, table=X):
    return WrittenRulesClassifier(text).fit(table, y).model_


def rule(condition):
    return f"IF {condition} THEN fail\nELSE ok"


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (f"temp < {DASH}5", "temp < -5"),
        (f"temp\N{NO-BREAK SPACE}≤ {MINUS}5", "temp <= -5"),
        ("share > 50%", "share > 0.5"),
        ("load > 50 %", "load > 50"),
        ("rate > 0.5%", "rate > 0.5"),
        ("price > $50", "price > 50"),
        ("(temp > 1 AND load < 70)", "temp > 1 AND load < 70"),
        ("((temp > 1) and ((load < 70 and share > 0)))", "temp > 1 AND load < 70 AND share > 0"),
        (f"age = 18{DASH}25", f'age = "18{DASH}25"'),
        (f"age = 26{DASH}40", "age = 26-40"),
        ("temp > 1.500", "temp > 1.5"),
    ],
)
def test_a_typed_condition_means_the_plain_one(typed, plain):
    assert read(rule(typed)) == read(rule(plain))


@pytest.mark.parametrize("arrow", ["→", " --> ", f" {DASH}> ", "\uf0e0"])
def test_a_ramp_may_have_a_typed_arrow_and_minus(arrow):
    typed = f"IF temp is low (5{arrow}{DASH}5) THEN fail {DASH}2"
    assert read(typed) == read("IF temp is low (5 -> -5) THEN fail -2")


def test_a_formula_may_have_typed_signs():
    typed = read(f"LET f = temp {TIMES} load ÷ share {DASH} 50% {TIMES} price\n{rule('f > 1')}")
    assert typed == read(f"LET f = temp * load / share - 0.5 * price\n{rule('f > 1')}")


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("day = 2024-03-31", [0, 1, 1, 0]),
        ("day != 2024-03-31", [1, 0, 0, 1]),
        ("day <= 2024-03-31", [1, 1, 1, 0]),
        ("day > 2024-03-31", [0, 0, 0, 1]),
        ("day < 2024-03-31", [1, 0, 0, 0]),
        ("day >= 2024-03-31", [0, 1, 1, 1]),
        ("2024-03-30 <= day <= 2024-03-31", [1, 1, 1, 0]),
        ("day = 2024-03-31 00:00", [0, 1, 0, 0]),
        ("day <= 2024-03-31 00:00", [1, 1, 0, 0]),
        ("day > 2024-03-31 00:00", [0, 0, 1, 1]),
    ],
)
def test_a_date_is_its_whole_day_and_prints_so_that_it_reads_back(condition, holds):
    model = read(rule(condition))
    assert (model.predict(X) == "fail").tolist() == holds
    assert read(model.describe()) == model


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("IF day <= 2024-03-31 THEN fail  [support 2]\nELSE ok  [support 2]", [1, 1, 0, 0]),
        ("IF day > 2024-03-31 THEN\n  IF load > 0 THEN fail  [support 2]\n  ELSE ok\nELSE ok", [0, 0, 1, 1]),
        ("IF day <= 2024-03-31 THEN fail\nELSE ok  [support 4]", [1, 1, 1, 0]),
    ],
)
def test_a_line_that_an_earlier_release_printed_still_parts_at_midnight(text, holds):
    assert (read(text).predict(X) == "fail").tolist() == holds


def test_a_date_edited_into_a_printed_line_is_its_whole_day():
    edited = read(rule("day < 2024-03-31")).describe().replace("<", "<=")
    assert read(edited).predict(X).tolist() == ["fail", "fail", "fail", "ok"]


def test_a_learnt_threshold_keeps_a_day_together():
    days = pd.DataFrame({"day": pd.date_range("2024-03-12", periods=40)})
    model = RuleListClassifier(random_state=0).fit(days, np.repeat(["early", "late"], 20))
    assert " 2024-04-01 THEN" in model.describe()
    assert model.predict(pd.DataFrame({"day": pd.to_datetime(MOMENTS)})).tolist() == ["early"] * 3 + ["late"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rule("temp > 1.500"), r"line 1: 1\.500 is ambiguous, since the table has decimal commas; write 1500 or 1\.5$"),
        (rule("temp > 1.125"), r"write 1125 or 1\.1250"),
        ("IF temp > 1.500 THEN fail  [support 2]\nELSE ok", "1.500 is ambiguous"),
        (f"LET f = temp * 1.500\n{rule('f > 1')}", "1.500 is ambiguous"),
        (rule("temp > 1,5"), "write a number with a decimal point"),
        (rule("price > 50%"), "50% is ambiguous for column 'price'; write 50 or 0.5"),
        (rule("NOT (temp > 1 AND load < 70)"), "NOT and OR take single tests"),
        (rule("(" * 21 + "temp > 1" + ")" * 21), "nested at most 20 deep"),
        (rule("NOT " * 5000 + "temp > 1"), "nested at most 20 deep"),
        ("IF temp > 1 THEN\n" * 201 + "ELSE ok", "line 201: rules may be nested at most 200 deep"),
        (f"LET f = {'(' * 300}temp{')' * 300}\n{rule('f > 1')}", "nested at most 100 deep"),
        (f"LET f = temp{'+1' * 101}\n{rule('f > 1')}", "nested at most 100 deep"),
        (f"LET f = {'-' * 1900}temp\n{rule('f > 1')}", "nested at most 100 deep"),
        (f"LET f = temp{'+1' * 60}\nLET g = f{'+1' * 60}\n{rule('g > 1')}", "line 2: .* nested at most 100 deep"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_ambiguous_or_past_a_limit_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        read(text, COMMAS)


def test_a_printed_number_is_not_ambiguous_beside_decimal_commas():
    model = read(rule("temp > 1.1250"), COMMAS)
    assert read(model.describe(), COMMAS) == model


@pytest.mark.parametrize(
    "text",
    [
        f"LET f = temp{'+1' * 100}\n{rule('(' * 20 + 'f > 101' + ')' * 20)}",
        "IF temp > 1 THEN\n" * 200 + rule("temp > 2") + "\nELSE ok" * 200,
    ],
    ids=["formula", "tree"],
)
def test_a_model_at_the_limits_saves_and_exports(text, tmp_path):
    read(text).save(tmp_path / "model.json")
    model, module = load_model(tmp_path / "model.json"), {}
    exec(model.export("python"), module)
    assert [module["predict"](row) for row in X.to_dict("records")] == y
    assert read(model.describe()).predict(X).tolist() == y


@pytest.mark.parametrize(
    ("text", "is_fuzzy"),
    [
        ("IF temp < -15\n  THEN fail", False),
        ("IF temp < 5 THEN -1", False),
        (f"IF temp < 5 THEN {MINUS}1", False),
        ("IF temp < 5 THEN fail  # cold -> broken", False),
        ("IF temp < 5 THEN grade 2", False),
        ("IF temp < 5 THEN fail 2", True),
        ("IF temp < 5 THEN -1 +2", True),
        ("IF temp is low (5 → 1) THEN fail", True),
    ],
)
def test_only_a_ramp_or_points_make_a_rule_fuzzy(text, is_fuzzy):
    assert has_fuzzy_rules(text, ["fail", "grade 2", -1]) == is_fuzzy
