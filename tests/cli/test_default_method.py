"""The method that `fit` chooses, and the front of an alarm."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from suffrage import ScorecardClassifier, read_table
from suffrage.cli.default_method import default_method
from suffrage.errors import UserError


def loans(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)).round(2), columns=["debt", "late", "age"])
    return X, pd.Series(np.where(rng.logistic(size=n) < 2 * X.debt + X.late - 1, "bad", "good"), name="status")


TWO, THREE = read_table(pd.concat(loans(200), axis=1)), read_table("iris")


@pytest.mark.parametrize(
    ("data", "params", "method"),
    [
        (TWO, {}, "scorecard"),
        (TWO, {"generations": 3}, "fuzzy-rules"),
        (TWO, {"require": "IF debt > 1 THEN bad"}, "rule-list"),
        (TWO, {"require": "IF debt > 1 THEN bad +1"}, "scorecard"),
        (TWO, {"require": "IF debt > 1 THEN bad", "monotonic_cst": {"age": 1}}, "scorecard"),
        (TWO, {"rule-list.generations": 3}, "rule-list"),
        (TWO, {"scorecard.penalty": 2}, "scorecard"),
        (TWO, {"fuzzy-rules.penalty": 2}, "fuzzy-rules"),
        (THREE, {"max_size": 3, "positive_class": "Iris-setosa"}, "scorecard"),
        (THREE, {}, "rule-list"),
        (THREE, {"max_size": 3}, "fuzzy-rules"),
    ],
)
def test_the_default_method(data, params, method):
    assert default_method(params, lambda: data, wants_scores=False) == method


def test_an_alarm_gets_a_scorecard_and_other_scores_for_three_classes_need_fuzzy_rules():
    assert default_method({}, lambda: THREE, wants_scores=False, is_alarm=True) == "scorecard"
    assert default_method({"generations": 3}, lambda: THREE, wants_scores=False, is_alarm=True) == "fuzzy-rules"
    assert default_method({}, lambda: THREE, wants_scores=True) == "fuzzy-rules"


def test_a_setting_that_only_a_rule_list_takes_is_named(capsys):
    assert default_method({"max_rules": 2}, lambda: TWO, wants_scores=False) == "rule-list"
    assert "takes no max_rules" in capsys.readouterr().err
    with pytest.raises(UserError, match="only rule-list takes max_rules"):
        default_method({"max_rules": 2}, lambda: TWO, wants_scores=True)


def test_max_interactions_needs_fuzzy_rules(cli):
    assert "does not apply to cart" in cli("fit", "iris", "--method", "cart", "--max-interactions", "0").err
    assert "leave out --max-interactions" in cli("fit", "iris", "--rules", "r.txt", "--max-interactions", "0").err


def front_for(**aim):
    model = ScorecardClassifier(positive_class="bad", formulas=False, random_state=0, **aim)
    model.fit(*loans(1500))
    assert model.model_ in model.front_
    assert len(model.front_) > 1
    return model.front_


def test_each_model_of_the_front_keeps_the_recall():
    X, y = loans(6000, seed=1)
    for model in front_for(min_recall=0.9):
        recall = (model.predict(X[y == "bad"]) == "bad").mean()
        assert recall == approx(0.9, abs=0.05) if model.n_conditions_ else recall == 1


def test_each_model_of_the_front_flags_the_share():
    for model in front_for(flag=0.3):
        assert (model.predict(loans(6000, seed=1)[0]) == "bad").mean() == approx(0.3, abs=0.05)


def test_the_front_of_an_alarm_has_the_held_out_cost_of_each_size(cli):
    pd.concat(loans(300), axis=1).to_csv("t.csv", index=False)
    quick = "--set", "formulas=false"
    printed = cli("fit", "t.csv", "--positive", "bad", "--cost", "5", "--front", *quick).out
    empty, *others = re.findall(r"^[* ] +\d+ +\d+ +([\d.]+) +([\d.]+) +([\d.]+)$", printed, re.MULTILINE)
    assert "Recall and false alarms against size" in printed
    assert list(map(float, empty)) == approx([100, 100, 100 * (loans(300)[1] == "good").mean()], abs=0.06)
    assert min(float(cost) for *_, cost in others) < 0.8 * float(empty[2])
