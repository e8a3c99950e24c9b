"""A sharp rule without points decides, whatever the points and the decision threshold say."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engines import engine
from exported import by_c, by_python
from suffrage import UserError, WrittenRulesClassifier, load_model
from suffrage.explaining.explainer import Explainer
from suffrage.model.conditions import above
from suffrage.model.wrapping import wrapped

X = pd.DataFrame({"wear": [10.0, 250, 250, 10, 250], "temp": [-20.0, -20, 5, 5, 5], "type": list("LHHLL")})
y = pd.Series(["fail", "ok", "ok", "ok", "fail"], name="state")
TEXT = """\
IF temp < -15 THEN fail  [support 2, precision 50.0%]
ELSE IF type = H THEN ok  [support 1, precision 100.0%]
ELSE ADD UP THE POINTS:
IF wear is high (100 -> 200) THEN fail +9  [support 1]
ALWAYS ok +4"""
EXPECTED = ["fail", "fail", "ok", "ok", "fail"]
THRESHOLDS = {"": EXPECTED, "0": ["fail", "fail", "ok", "fail", "fail"], "1": ["fail", "fail", "ok", "ok", "ok"]}


def written(text=TEXT, threshold=""):
    last = f"\nPREDICT fail IF ITS PROBABILITY >= {threshold}" if threshold else ""
    return WrittenRulesClassifier(text + last).fit(X, y).model_


@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_the_first_match_decides_in_the_model_its_file_and_its_code(threshold, tmp_path):
    model = written(threshold=threshold)
    model.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json") == model
    assert model.predict(X).tolist() == THRESHOLDS[threshold]
    assert model.predict_proba(X)[:3].tolist() == [[1, 0], [1, 0], [0, 1]]
    for run in (by_python, by_c):
        labels, shares = run(model, X)
        assert labels == THRESHOLDS[threshold]
        assert np.allclose(shares, model.predict_proba(X))


@pytest.mark.parametrize("threshold", THRESHOLDS)
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_the_first_match_decides_in_sql(dialect, threshold):
    with engine(dialect) as evaluate:
        assert evaluate(written(threshold=threshold).to_sql(dialect), X) == THRESHOLDS[threshold]


def test_the_text_reads_back():
    assert written().describe().startswith(TEXT)
    assert written(wrapped(written().describe())) == written()


@pytest.mark.parametrize(("old", "new"), [("ELSE ADD UP THE POINTS:\n", ""), ("ELSE IF", "IF"), ("\nIF w", "\n  IF w")])
def test_a_person_need_not_copy_the_layout(old, new):
    assert written(TEXT.replace(old, new).replace("\nALWAYS", "\nalways")) == written()


def test_a_deciding_rule_below_the_points_is_refused():
    with pytest.raises(UserError, match="line 6: a rule without points decides, so move it above"):
        written(f"{TEXT}\nIF wear > 5 THEN fail")


def test_the_deciding_rule_is_the_only_reason():
    model = written()
    assert model.explain(X)[1] == "IF temp < -15 THEN fail [temp = -20]"
    assert model.explain(X)[4].startswith("IF wear is high (100 -> 200) THEN fail +9")
    assert Explainer(model).strongest(model.encode(X)[2], 1) == "IF type = H THEN ok"
    assert model.contributions(X, "fail").iloc[1].tolist() == [np.inf, 0, 0, 0]
    assert model.contributions(X, "fail").iloc[4].tolist() == [0, 0, 9, -4]


def test_deciding_rules_count_among_the_rules():
    model = written()
    assert model.rules_["class"].tolist() == ["fail", "ok", "fail", "ok"]
    assert model.rules_["support"].tolist() == [2, 1, 1, 2]
    assert model.n_conditions_ == 3
    assert (model.feature_importances_ > 0).all()


@pytest.mark.filterwarnings("ignore::suffrage.errors.DoubtWarning")
def test_a_gap_meets_a_deciding_alarm_only_as_the_worst_case():
    row = X[3:4].assign(temp=np.nan)
    assert written().predict(row).tolist() == ["ok"]
    cautious = written(f"{TEXT}\nA missing value counts as the worst case in: temp", threshold="0.5")
    assert cautious.predict(row).tolist() == ["fail"]


def test_a_formula_of_a_deciding_rule_is_kept_and_renumbered():
    model = written(f"LET idle = wear * 2\nLET cold = temp + 15\n{TEXT.replace('temp < -15', 'cold < 0')}")
    assert [formula.name for formula in model.formulas] == ["cold"]
    assert model.predict(X).tolist() == EXPECTED


@pytest.mark.parametrize("text", ["IF wear > 5 THEN fail\nELSE ok", "ALWAYS fail +3"])
def test_after_puts_rules_in_front(text):
    model = written(text)
    model = replace(model, structure=model.structure.after([(above(0, 100),)], [1], np.array([[3, 0]])))
    assert model.describe().startswith("IF wear > 100 THEN ok  [support 3, precision 0.0%]\nELSE ")
    assert model.predict(X).tolist() == ["fail", "ok", "ok", "fail", "ok"]
