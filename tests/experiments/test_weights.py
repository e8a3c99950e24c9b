"""Row weights and the user's formulas, from the learners to the commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap.gp import cxOnePoint

from helpers import mixed_table, random_labels
from suffrage import UserError, read_table
from suffrage.estimator.repeated_rows import MOST_ROWS, with_repeated_rows
from suffrage.estimator.training import Training
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.studies.grid import Grid

CRISP = ["rule-list", "evolved-tree"]


def contested():
    """Where x is high, the fewer rows are bad, but they weigh more."""
    rows = [("high", 1, "good")] * 60 + [("high", 5, "bad")] * 30 + [("low", 1, "good")] * 60 + [("low", 0, "odd")] * 9
    return pd.DataFrame(rows, columns=["x", "w", "y"])


@pytest.mark.parametrize("alarm", [{}, {"positive_class": "faulty", "recall_on": "training"}])
@pytest.mark.parametrize("method", CRISP)
def test_whole_weights_give_the_model_that_repeated_rows_do(method, alarm, rng):
    X, y = mixed_table()
    times = rng.integers(4, size=len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), times))
    learner = Competitor(method, alarm | ({"formulas": False} if method == "rule-list" else {}))
    weighted, repeated = learner.build(0).fit(X, y, times), learner.build(0).fit(X.iloc[rows], y.iloc[rows])
    np.testing.assert_allclose(weighted.predict_proba(X[times > 0]), repeated.predict_proba(X[times > 0]))


@pytest.mark.parametrize("method", CRISP)
def test_a_held_out_recall_is_a_share_of_the_weight(method):
    X, y = pd.DataFrame({"x": ["a"] * 60 + ["b"] * 340}), np.arange(400) < 100
    alarm = Competitor(method, {"min_recall": 0.9}).build(0, (True,))
    assert alarm.fit(X, y).predict(X).all()
    assert alarm.fit(X, y, np.where(X.x == "a", 20, 1)).predict(X).sum() == 60


@pytest.mark.parametrize("scale", [0.001, 0.7, 1e9])
def test_any_weights_keep_their_proportions(scale, rng):
    y = np.arange(1000) % 2
    weights = scale * rng.random(1000) * np.where(y, 9, 1)
    repeated = with_repeated_rows(Training.of(rng.random((1000, 2)), y, weights))
    assert np.average(repeated.y, weights=repeated.row_weights) == pytest.approx(np.average(y, weights=weights), 0.01)
    assert len(repeated.y) <= 1.01 * MOST_ROWS


def test_a_table_carries_its_weights_without_the_rows_of_weight_0():
    data = read_table(contested(), weight="w")
    assert list(data.X) == ["x"]
    assert set(data.y) == {"good", "bad"}
    assert list(data.subset(np.array([0, 60])).fit_params()["sample_weight"]) == [1, 5]
    assert data.plan.weights.sum() == 270
    assert data.digest != read_table(contested().replace({"w": {5: 4}}), weight="w").digest


@pytest.mark.parametrize("cell", [-1, np.nan, "heavy"])
def test_a_bad_weight_is_refused(cell):
    with pytest.raises(UserError, match="needs a number from 0"):
        read_table(contested().assign(w=[cell] + [1] * 158), weight="w")


def test_commands_take_weights_or_refuse(cli):
    contested().to_csv("t.csv", index=False)
    options = ("t.csv", "--weight", "w", "--group", "none", "--time", "none")
    assert "bad  [support 210," in cli("fit", *options, "--method", "rule-list", "--no-validate").out
    assert "bad  [support 210," in cli("fit", *options, "--method", "cart", "--no-validate").out
    contested().eval("w = w * 0.3").to_csv("t.csv", index=False)
    assert "cart cannot use row weights" in cli("fit", *options, "--method", "cart").err
    assert cli("compare", *options, "--protocol", "train", "--jobs", 1).status == 0


def test_fit_takes_formulas(cli, rng):
    table = pd.DataFrame(rng.uniform(1, 9, (300, 2)).round(2), columns=["torque", "speed"])
    table.assign(y=table.torque * table.speed > 25).to_csv("t.csv", index=False)
    fitted = cli("fit", "t.csv", "--derive", "power = torque * speed", "--derive", "r = power / 2", "--no-validate")
    assert "torque * speed" in fitted.out
    unused = cli(
        "fit", "t.csv", "--derive", "power = torque * speed", "--derive", "d = torque - speed", "--no-validate"
    )
    assert "does not use the formula 'd'" in unused.err
    assert "'power'" not in unused.err
    assert "--require" in unused.err
    by_cart = cli("fit", "t.csv", "--derive", "none = 0 * torque", "--method", "cart", "--no-validate")
    assert "does not use the formula 'none'" in by_cart.err
    assert "--require" not in by_cart.err
    assert "NAME = FORMULA" in cli("fit", "t.csv", "--derive", "torque * speed").err


def test_a_grid_takes_weights_formulas_and_their_operators(store):
    contested().assign(a=1.5, b=np.arange(159) % 7).to_csv("t.csv", index=False)
    Path("g.toml").write_text("""
        datasets = [{ path = "t.csv", target = "y", weight = "w" }]
        protocols = ["split"]
        [[methods]]
        method = "rule-list"
        derive = { c = "a * b" }
        formulas = { mate = "deap.gp:cxOnePoint" }
        tune = { penalty = [1, 2] }
    """)
    (run,) = (grid := Grid.from_file("g.toml")).runs()
    assert run.estimator().formulas == {"mate": cxOnePoint}
    assert "formulas={mate=cxOnePoint}" in run.label
    assert grid.run(jobs=1)[0].finished


@pytest.mark.parametrize("option", ["cost", "balanced", "money"])
@pytest.mark.parametrize("method", [*CRISP, "fuzzy-rules"])
def test_no_weight_buys_conditions_on_random_labels(method, option, rng):
    params = {"cost": {"positive_class": "bad", "cost": 5}, "balanced": {"class_weight": "balanced"}}.get(option, {})
    weights = rng.lognormal(6, 1, 1000).round() if option == "money" else None
    sizes = [
        Competitor(method, params).build(seed).fit(*random_labels(seed), weights).n_conditions_ for seed in range(3)
    ]
    assert np.mean(sizes) <= 2


@pytest.mark.parametrize("extra", [{}, {"year": [2023, 2024]}])
@pytest.mark.parametrize("method", [*CRISP, "fuzzy-rules"])
def test_a_table_of_counts_holds_as_much_evidence_as_its_rows(method, extra):
    """Both classes are listed for every case, so only the counts tell them apart. The year is dropped."""
    cases = {"deck": list("abc"), "sex": ["f", "m"], "y": ["lived", "died"], **extra}
    table = pd.MultiIndex.from_product(cases.values(), names=cases).to_frame(index=False)
    is_spared = (table.sex == "f") & (table.deck != "c")
    counts = np.where(is_spared == (table.y == "lived"), 130, 70)
    X = table[["deck", "sex"]]
    assert list(Competitor(method).build(0).fit(X, table.y, counts).predict(X) == "lived") == list(is_spared)


@pytest.mark.parametrize("method", [*CRISP, "fuzzy-rules"])
def test_amounts_keep_a_real_pattern_whatever_their_unit(method, rng):
    X, y = mixed_table(600)
    amounts = rng.lognormal(6, 1, 600)
    euros, cents = (Competitor(method).build(0).fit(X, y, amounts * scale) for scale in (1, 128))
    assert euros.score(*mixed_table(seed=1)) > 0.95
    assert cents.describe() == euros.describe()


@pytest.mark.parametrize(("scale", "note"), [(1, "taken for counts of rows"), (0.3777, "add no evidence")])
def test_fit_says_what_it_takes_the_weights_for(cli, scale, note):
    rows = [("a", "p", 700), ("a", "q", 300), ("b", "p", 300), ("b", "q", 400), ("b", "q", 300)]
    pd.DataFrame(rows, columns=["x", "y", "n"]).eval(f"n = n * {scale}").to_csv("t.csv", index=False)
    assert note in cli("fit", "t.csv", "--target", "y", "--weight", "n", "--no-validate").err
