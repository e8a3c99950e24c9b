import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import tools
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from helpers import mixed_table
from suffrage import FuzzyRulesClassifier, UserError, read_table
from suffrage.data.columns import encode
from suffrage.estimator import Training
from suffrage.rules.points import scan
from suffrage.rules.points.axes import find_axes
from suffrage.rules.points.prices import Prices
from suffrage.rules.points.regression import Regression
from suffrage.rules.points.space import RuleSetSpace

SEGMENT = read_table("segment-test")


def fit(X, y, **params):
    return FuzzyRulesClassifier(random_state=0, **params).fit(X, y)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_points_are_scikit_learns_logistic_regression(n_classes, rng):
    strengths, weights = rng.random((5, 600)), rng.uniform(0.5, 2, 600)
    y = (strengths.T @ rng.normal(0, 3, (5, n_classes)) + rng.gumbel(size=(600, n_classes))).argmax(axis=1)
    regression, design = Regression(y, weights, n_classes), np.vstack([np.ones(600), strengths]).astype(np.float32)
    ridges = np.array([0.0] + [0.3] * 5)
    ours = regression.fit(design, ridges, regression.fit(design, ridges, np.zeros((6, regression.width))).points)
    theirs = LogisticRegression(C=1 / 0.3, tol=1e-8, max_iter=999).fit(strengths.T, y, weights)
    assert pytest.approx(theirs.predict_proba(strengths.T)[:, -regression.width :], abs=2e-3) == ours.probabilities.T
    expected = log_loss(y, theirs.predict_proba(strengths.T), sample_weight=weights, normalize=False)
    assert regression.loss(design, ours.points) == pytest.approx(expected, abs=0.1)


def test_the_scan_finds_the_gain_that_numpy_does():
    X, y = mixed_table()
    training = Training.of(X.assign(heat=X.heat // 10), y)  # with a knot at each value, the histograms are exact
    regression = Regression(training.y, training.row_weights, 2)
    space = RuleSetSpace(
        find_axes(training.matrix, training.columns, training.y, training.row_weights),
        training.matrix,
        regression,
        training.columns,
        Prices(1.0),
    )
    residuals, stem = space.residuals(space.empty), ((2, 0, 8),)
    for axis in (0, 1):
        rule, gain = space.extend(stem, residuals, np.array([axis]))
        strength, (new,) = space.decode(rule).strength(training.matrix), set(rule) - set(stem)
        assert space.strength(rule) == pytest.approx(strength, abs=1e-5)
        g, h = residuals.gradient[0], residuals.curvature[0]
        variance = h @ strength**2 - (h @ strength) ** 2 / h.sum()
        expected = (g @ strength) ** 2 / (2 * (variance + scan.DAMPING)) - scan.surcharge(space.grid, *new)
        assert gain == pytest.approx(expected, rel=0.02)


def test_the_front_gets_larger_and_better_and_max_size_picks_from_it():
    model = fit(SEGMENT.X, SEGMENT.y)
    sizes = [one.n_conditions_ for one in model.front_]
    losses = [log_loss(SEGMENT.y, one.predict_proba(SEGMENT.X)) for one in model.front_]
    assert sizes == sorted(set(sizes)) and sizes[0] == 0 and sizes[-1] >= 14 and losses == sorted(losses, reverse=True)
    assert model.model_ in model.front_ and model.score(SEGMENT.X, SEGMENT.y) > 0.95
    assert fit(SEGMENT.X, SEGMENT.y, max_size=7).model_ == [one for one in model.front_ if one.n_conditions_ <= 7][-1]
    assert fit(SEGMENT.X, SEGMENT.y, penalty=5).n_conditions_ < model.n_conditions_
    assert model.n_points_ < 0.7 * 7 * model.n_rules_


def by_hand(text, row, classes):
    """Work a row out from the printed model alone."""
    usual = dict(re.findall(r"(\S+) ([-\d.]+)(?:,|$)", text.partition("counts as: ")[2]))
    points = dict.fromkeys(classes, 0.0)
    for tests, gives in re.findall(r"^(?:IF (.*) THEN|ALWAYS) (.*)", text, re.MULTILINE):
        strength = 1.0
        for name, start, end in re.findall(r"(\S+) is (?:high|low) \((\S+) -> (\S+)\)", tests):
            value = float(usual[name]) if np.isnan(row[name]) else row[name]
            strength *= min(1, max(0, (value - float(start)) / (float(end) - float(start))))
        for label, amount in map(str.split, gives.partition("  [support")[0].split(", ")):
            points[label] += strength * float(amount)
    return softmax(list(points.values()))


def test_the_printed_model_is_the_one_that_predicts(rng):
    model, rows = fit(SEGMENT.X, SEGMENT.y), SEGMENT.X[:60].mask(rng.random((60, 19)) < 0.1)
    expected = [by_hand(model.describe(), row, model.classes_) for row in rows.to_dict("records")]
    assert model.predict_proba(rows) == pytest.approx(np.array(expected), abs=1e-6)
    assert not re.search(r"\d\.\d{5}", model.describe())
    explained = sum(map(float, re.findall(r"sky ([-+][\d.]+)", model.explain(rows)[0])))
    scores = model.model_.structure.scores(encode(rows, model.columns_))
    assert explained == pytest.approx(scores[0, list(model.classes_).index("sky")], abs=0.05)


def test_it_finds_rules_that_matter_only_together():
    boards = pd.DataFrame(itertools.product("abc", repeat=6)).add_prefix("x")
    wins = (boards.iloc[:, :3] == "a").all(axis=1) | (boards.iloc[:, 3:] == "b").all(axis=1)
    assert fit(boards, wins).n_conditions_ == 6 and fit(boards, wins).score(boards, wins) == 1
    X = np.random.default_rng(0).random((1500, 6))
    xor = (X[:, 1] > 0.5) ^ (X[:, 4] > 0.5)
    assert fit(X[:1000], xor[:1000]).score(X[1000:], xor[1000:]) > 0.94


def test_sets_and_missing_values(rng):
    X = pd.DataFrame({"part": rng.choice(list("abcdefghijkl"), 600), "load": rng.random(600)})
    assert "\npart   b, d, f, h, k: +" in fit(X, X.part.isin(list("bdfhk"))).describe()
    gaps = X[["load"]].mask(X.part < "e")
    assert fit(gaps, X.part < "e").score(gaps, X.part < "e") == 1


def test_probabilities_are_calibrated(rng):
    X = rng.normal(size=(30_000, 6))
    y = rng.random(len(X)) < expit(1.5 * X[:, 0] - X[:, 1] * (X[:, 2] > 0))
    chances = pd.Series(fit(X[:10_000], y[:10_000], generations=10).predict_proba(X[10_000:])[:, 1])
    bands = pd.DataFrame({"said": chances, "was": y[10_000:]}).groupby(pd.qcut(chances, 5)).mean()
    # Over 30 seeds the worst band is off by 0.035 at most, and by 0.069 at least if the points are half as large again.
    assert list(bands.was) == pytest.approx(list(bands.said), abs=0.05)
    assert chances.std() > 0.24  # the share of the class, said of every row, would be calibrated too


def test_weights(rng):
    X, y = rng.normal(size=(800, 2)), rng.random(800) < 0.2
    shares = [fit(X, y, class_weight=weight).predict_proba(X)[:, 1].mean() for weight in (None, "balanced")]
    assert shares == pytest.approx([y.mean(), 0.5], abs=0.03)
    with pytest.raises(UserError, match="sample_weight must"):
        FuzzyRulesClassifier().fit(X, y, sample_weight=-np.ones(800))


def test_many_classes_and_a_long_table_with_a_rare_class(rng):
    X = rng.random((1500, 2))
    y = (4 * X[:, 0]).astype(int) * 3 + (3 * X[:, 1]).astype(int)
    assert fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.92
    X = rng.random((80_000, 2))
    y = X[:, 0] > 0.995
    assert np.mean(fit(X, y, generations=1).predict(X[y])) > 0.85


def test_stock_operators_and_wrong_genes():
    def invents(rules):
        rules.append(((99, 0, 1),))
        return (rules,)

    stock = {"select": tools.selNSGA2, "mate": tools.cxOnePoint}
    assert fit(SEGMENT.X, SEGMENT.y, **stock).score(SEGMENT.X, SEGMENT.y) > 0.94
    with pytest.raises(UserError, match="invents returned an individual that"):
        fit(SEGMENT.X, SEGMENT.y, mutate=invents)


def test_the_command_prints_plots_and_logs_the_front(cli, client):
    done = cli("fit", "iris", "--method", "fuzzy-rules", "--front", "--out", "m.json")
    assert re.search(r"\n\* +\d +\d +9\d\.\d\n", done.out) and Path("results/iris-front.png").exists()
    curve = client.get_metric_history(done.err.split("Logged run ")[1].split()[0], "front/accuracy")
    assert curve[0].value < 0.4 < 0.9 < curve[3].value
    assert cli("show", "m.json", "--plot", "m.svg").status == 0 and "petal" in Path("m.svg").read_text()
    assert "--front needs" in cli("fit", "iris", "--method", "cart", "--front").err


def test_with_more_classes_the_rules_on_one_column_stand_together():
    rules = fit(SEGMENT.X, SEGMENT.y).model_.structure.rules
    columns = [rule.conditions[0].column for rule in rules if len({test.column for test in rule.conditions}) == 1]
    assert len(columns) > len(set(columns))
    assert columns == sorted(columns)
