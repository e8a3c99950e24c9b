"""The tables and the reasons that come from the records of a model's rules."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scorecards import random_model

from suffrage.applying.review import rule_scores, unreached_notes
from suffrage.data.columns import Column
from suffrage.explaining.explainer import Explainer
from suffrage.model.conditions import OneOf, above
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Group, Groups, PointsRule, for_other_class
from suffrage.model.storage import model_from_json
from suffrage.public_model import Model
from suffrage.review.page.rules import count_similar_rules

COLUMNS = (Column("Income", "numeric"), Column("Job", "nominal", ("fixed", "partime")), Column("Age", "numeric"))
X = pd.DataFrame({"Income": [45, 150, np.nan, 100], "Job": ["partime", "fixed", "fixed", "fixed"], "Age": [20, 60] * 2})
INCOME = Curve(0, ((50.0, 1.2), (150.0, -1.2)), missing=0.3)
JOB = Groups(1, (Group((1,), 0.6),), -0.2)
BOTH = PointsRule((above(2, 50), OneOf(1, (0,))), -0.5, 0.1)


def scorecard(*lines, label=0):
    model = Model(COLUMNS, ("bad", "good"), Scorecard(label, -0.4, lines))
    return replace(model, structure=model.structure.supported_by(model.encode(X), np.array([0, 1, 0, 1])))


MODEL = scorecard(JOB, INCOME, BOTH)


def test_an_explanation_gives_each_line_with_the_strongest_for_the_decision_first():
    bad, good, gap, _ = MODEL.explain(X)
    start = "starting points for bad (-0.4)"
    assert bad == f"Income is 45 (+1.2); Job is partime (+0.6); Age is 20 and Job is partime (+0.1); {start}"
    assert good == f"Income is 150 (-1.2); Age is 60 and Job is fixed (-0.5); Job is fixed (-0.2); {start}"
    assert "Income is missing (+0.3)" in gap


def test_a_line_that_gives_no_points_is_no_reason():
    assert "Income" not in MODEL.explain(X)[3]


def test_the_strongest_reason_is_one_line():
    assert Explainer(MODEL).strongest(MODEL.encode(X)[0], 0) == "Income is 45 (+1.2)"
    assert Explainer(MODEL).strongest(MODEL.encode(X)[0], 1) == "too few points for bad"


def test_contributions_have_a_column_for_each_line_and_the_start():
    points = MODEL.contributions(X)
    assert list(points.columns) == ["Job", "Income", MODEL.rules_["rule"][3], "starting points"]
    assert points.iloc[0].tolist() == [0.6, 1.2, 0.1, -0.4]
    assert MODEL.contributions(X, "good").equals(0 - points)
    assert len(MODEL.rules_) == MODEL.n_rules_ == 4


@pytest.mark.parametrize("seed", range(12))
def test_contributions_add_up_to_the_log_odds_of_any_scorecard(seed):
    model, rows, _ = random_model(seed)
    bad, good = model.probabilities_in(model.encode(rows)).T
    with np.errstate(divide="ignore"):
        assert model.contributions(rows, "good").sum(axis=1).to_numpy() == approx(np.log(good / bad), abs=1e-6)
    assert all(model.explain(rows))
    assert model_from_json(model.to_json(), "saved", Model).rules_.equals(model.rules_)


def test_importance_is_how_far_the_points_vary_over_the_training_rows():
    model = scorecard(INCOME, JOB)
    spreads = model.contributions(X).std()[:2].to_numpy()
    assert model.feature_importances_ == approx([*spreads / spreads.sum(), 0], abs=1e-3)


def test_a_line_on_one_column_counts_the_rows_that_it_gives_points_above_zero():
    scores = rule_scores(MODEL, X, ["bad", "good", "good", "good"])
    assert scores["support"].tolist() == MODEL.rules_["support"].tolist() == [1, 2, 2, 4]
    assert scores["precision"][2] == 0.5
    assert unreached_notes(scorecard(Curve(0, ((0.0, 0.0), (9.0, -1.0))))) == []


def test_a_similar_line_has_the_same_column_and_much_the_same_shape():
    rows = pd.DataFrame({"Income": range(200), "Job": "fixed", "Age": range(200)})

    def count(fold):
        return count_similar_rules(scorecard(INCOME), [fold], rows)[0]

    assert count(scorecard(Curve(0, ((30.0, 2.0), (90.0, 0.0), (180.0, -1.0))))) == 1
    assert count(scorecard(for_other_class(INCOME), label=1)) == 1
    assert count(scorecard(for_other_class(INCOME))) == 0
    assert count(scorecard(replace(INCOME, column=2))) == 0
