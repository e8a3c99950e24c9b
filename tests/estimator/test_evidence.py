"""Which weights and repeats count as rows, and what required rules leave of a target."""

import numpy as np
import pandas as pd
import pytest

from suffrage import RuleListClassifier, UserError
from suffrage.estimator.evidence import weighed_by_evidence
from suffrage.estimator.training import Training


def evidence(X, y, weights=None):
    return weighed_by_evidence(Training.of(X, y, weights)).row_weights


@pytest.mark.parametrize("weight", [1.5, 2])
def test_equal_weights_do_not_hide_oversampling(weight):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 4)), np.arange(500) < 100
    rows = np.append(np.arange(100, 500), rng.integers(0, 100, 400))
    assert evidence(X[rows], y[rows], np.full(800, weight)) == pytest.approx(evidence(X[rows], y[rows]))


def test_whole_amounts_of_money_on_distinct_rows_are_not_counts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("abc"), (1000, 12))).drop_duplicates()
    prices = rng.integers(100_000, 900_000, len(X))
    assert evidence(X, rng.random(len(X)) < 0.2, prices).sum() <= len(X)


def test_counts_stay_counts_when_an_alarm_merges_classes():
    X, y = pd.DataFrame({"site": list("aaabbb")}), ["fail", "ok", "worn"] * 2
    model = RuleListClassifier(positive_class="fail", cost=1, random_state=0).fit(X, y, [700, 150, 150, 100, 500, 400])
    assert list(model.predict(X) == "fail") == list(X.site == "a")


def test_counts_with_one_class_for_each_case_stay_counts():
    assert evidence(pd.DataFrame({"site": list("abc")}), ["ok", "ok", "fail"], [50, 30, 20]).sum() == pytest.approx(100)


def test_confidence_is_refused_if_required_rules_leave_no_miss_to_spare():
    X = pd.DataFrame({"a": np.arange(400.0)})
    y = np.where((X.a < 5) | (X.a >= 305), "fail", "ok")
    with pytest.raises(UserError, match="clear 5% of the positive rows"):
        RuleListClassifier(require="IF a < 5 THEN ok", positive_class="fail", confidence=0.9).fit(X, y)


def test_class_weights_of_zero_for_all_remaining_rows_are_refused():
    X, y = pd.DataFrame({"a": np.arange(30.0)}), np.repeat(["worn", "ok", "fail"], 10)
    with pytest.raises(UserError, match="a weight of 0"):
        RuleListClassifier(require="IF a < 10 THEN worn", class_weight={"ok": 0, "fail": 0}).fit(X, y)
