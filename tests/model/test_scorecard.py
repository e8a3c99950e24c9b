"""A scorecard's points, its file and its exports."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scorecards import random_model

from engines import engine
from exported import by_c, by_javascript, by_python
from suffrage import UserError, load_model
from suffrage.estimator.renumbering import renumbered
from suffrage.model.conditions import above
from suffrage.model.exports.dialects import DIALECTS
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Group, Groups, PointsRule, for_other_class

CURVE = Curve(0, ((0.0, 1.0), (10.0, -1.0)), codes=((99.0, 0.5),))
GROUPS = Groups(0, (Group((0,), 0.7), Group((1, 2), -0.4)), other=0.1)
GAP = np.array([[np.nan, 1.0]])


def test_a_curve_runs_straight_between_its_knots_and_is_flat_beyond():
    values = np.array([[-5.0], [2.5], [50.0], [99.0], [np.nan]])
    assert CURVE.points_on(values).tolist() == [1.0, 0.5, -1.0, 0.5, 0.0]


@pytest.mark.parametrize(
    ("line", "most", "fewest"),
    [
        (CURVE, 1.0, -1.0),
        (GROUPS, 0.7, -0.4),
        (PointsRule((Ramp(0, 0.0, 1.0, 0.5), above(1, 0)), -2.0, 0.5), 0.5, -2.0),
        (replace(CURVE, missing=0.2), 0.2, 0.2),
    ],
)
def test_in_the_worst_case_a_gap_gets_the_most_alarming_points_unless_it_has_its_own(line, most, fewest):
    card = Scorecard(1, 0.0, (line,))
    assert card.for_worst_case([0], positive=[1]).scores(GAP)[0, 1] == most
    assert card.for_worst_case([0], positive=[0]).scores(GAP)[0, 1] == fewest
    assert card.for_worst_case([], positive=[1]) == card


def test_a_formulas_curve_can_be_renumbered():
    assert renumbered(Scorecard(0, 0.0, (CURVE, GROUPS)), {0: 3}).columns_used() == {3}


@pytest.mark.parametrize("seed", range(6))
def test_the_other_classs_scorecard_gives_the_same_probabilities(seed):
    model, X, _ = random_model(seed)
    card, matrix = model.structure, model.encode(X)
    turned = replace(card, label=1 - card.label, start=-card.start, lines=tuple(map(for_other_class, card.lines)))
    assert np.allclose(turned.shares(matrix), card.shares(matrix))


@pytest.mark.parametrize("seed", range(6))
def test_a_scorecard_is_saved_and_loaded(seed, tmp_path):
    model, _, _ = random_model(seed)
    model.save(tmp_path / "m.json")
    assert load_model(tmp_path / "m.json") == model
    assert load_model(tmp_path / "m.json").describe() == model.describe()


def test_a_line_of_an_unknown_kind_is_refused(tmp_path):
    document = json.loads(random_model(0)[0].to_json())
    document["model"]["structure"]["lines"][0]["kind"] = "spline"
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(UserError, match="is damaged"):
        load_model(tmp_path / "m.json")


@pytest.mark.parametrize(("run", "n_seeds"), [(by_python, 12), (by_javascript, 4), (by_c, 2)])
def test_exported_code_agrees_with_predict(run, n_seeds):
    for seed in range(n_seeds):
        model, X, _ = random_model(seed)
        labels, shares = run(model, X)
        assert labels == list(model.predict(X))
        assert np.allclose(shares, model.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql_agrees_with_predict(dialect, request):
    if dialect in ("postgresql", "mysql") and not request.config.getoption("--database-servers"):
        pytest.skip("`make test-all` starts the database servers")
    with engine(dialect) as run:
        for seed in range(6):
            model, X, _ = random_model(seed)
            rows = run(model.to_sql(dialect, "t", ["position"]), X)
            assert [row[0] for row in rows] == list(model.predict(X))
            assert np.allclose(np.array([row[1:] for row in rows], dtype=float), model.predict_proba(X), atol=1e-9)
            assert run(model.to_sql(dialect), X) == list(model.predict(X))


def test_the_odds_are_added_up_once():
    assert random_model(0)[0].export("python").count("odds_bad + odds_good") == 1
