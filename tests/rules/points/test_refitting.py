from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from suffrage import FuzzyRulesClassifier, RefittedRulesClassifier, UserError, read_table

CARD = """POINTS FOR bad, starting from 0
income   10: 0   100: 0   200: 0   missing: +0.1
age      20: 0   50: 0   80: 0
job      b, d: +9
IF income is high (140 -> 160) AND job = a THEN +1
"""


def loans(n_rows=6000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.uniform(10, 200, n_rows),
            "age": rng.uniform(20, 80, n_rows),
            "job": rng.choice(list("abcde"), n_rows),
        }
    )
    X.loc[rng.random(n_rows) < 0.1, "income"] = np.nan
    odds = -1 - X.income.fillna(0) / 50 + (X.age - 50).abs() / 15 + X.job.isin(["b", "d"])
    odds += 2 * ((X.job == "a") & (X.income > 150))
    return X, np.where(rng.random(n_rows) < expit(odds), "bad", "good")


X, Y = loans()
NEW_X, NEW_Y = loans(seed=1)


def refit(rules=CARD, **params):
    return RefittedRulesClassifier(rules=rules, random_state=0, **params).fit(X, Y)


def test_the_points_are_fitted_and_the_conditions_stay():
    model = refit()
    income, age, job, rule = model.model_.structure.lines
    assert [value for value, _ in income.knots] == [10, 100, 200]
    assert np.diff([points for _, points in income.knots]) == pytest.approx([-1.8, -2], abs=0.4)
    assert income.missing - income.knots[0][1] == pytest.approx(0.2, abs=0.4)
    assert np.diff([points for _, points in age.knots]) == pytest.approx([-2, 2], abs=0.3)
    assert job.groups[0].points - job.other == pytest.approx(1, abs=0.2)
    assert rule.points - rule.otherwise == pytest.approx(2, abs=0.5)
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx(np.mean(Y == "bad"), abs=0.003)
    assert model.contributions(X).mean().to_numpy()[:-1] == pytest.approx(0, abs=0.06)


def test_a_cost_a_share_and_a_recall_set_the_threshold():
    assert "PREDICT bad IF ITS PROBABILITY >= 0.167" in refit(positive_class="bad", cost=5).describe()
    assert np.mean(refit(positive_class="bad", flag=0.1).predict(NEW_X) == "bad") == pytest.approx(0.1, abs=0.02)
    alarm = refit(positive_class="good", min_recall=0.9)
    assert alarm.describe().startswith("POINTS FOR good")
    assert np.mean(alarm.predict(NEW_X[NEW_Y == "good"]) == "good") == pytest.approx(0.9, abs=0.02)


def test_without_a_target_a_written_threshold_stays():
    model = refit(f"{CARD}PREDICT bad IF ITS PROBABILITY >= 0.3")
    assert "PREDICT bad IF ITS PROBABILITY >= 0.3" in model.describe()
    assert model.model_.positive == (0,)


def test_a_monotonic_column_is_held_level_where_it_would_turn():
    model = refit(positive_class="bad", cost=2, monotonic_cst={"age": 1})
    young, middle, old = (points for _, points in model.model_.structure.lines[1].knots)
    assert young == middle
    assert old > middle + 0.5


def test_a_rule_on_ordered_categories_is_held_monotonic_too():
    ordered = X.assign(job=pd.Categorical(X.job, list("acebd"), ordered=True))
    model = RefittedRulesClassifier(rules="IF job in {b, d} AND age > 30 THEN bad +1", positive_class="bad", cost=2)
    assert model.fit(ordered, Y).model_.structure.lines[0].points >= 0.2
    assert model.set_params(monotonic_cst={"job": -1}).fit(ordered, Y).model_.structure.lines[0].points == 0


def test_rules_that_decide_and_formulas_stay():
    text = "LET load = income / age\nIF age > 79 THEN good\nELSE ADD UP THE POINTS:\nIF load is high (0 -> 5) THEN good"
    model = refit(text)
    assert set(model.predict(X[X.age > 79])) == {"good"}
    assert "POINTS FOR bad" in model.describe()  # the rarer class, as in any fit
    assert model.model_.structure.lines[0].points < -0.5
    assert "LET load = income / age" in model.describe()


def test_rules_for_three_classes_get_their_points_back():
    iris = read_table("iris")
    learnt = FuzzyRulesClassifier(random_state=0).fit(iris.X, iris.y)
    flattened = pd.Series([learnt.describe()]).str.replace(r"([-+])\d\.\d+", r"\g<1>0.1", regex=True)[0]
    assert RefittedRulesClassifier(rules=flattened).fit(iris.X, iris.y).score(iris.X, iris.y) > 0.94


def test_a_crisp_rule_gets_the_class_that_costs_least():
    text = "IF income > 150 AND job != a THEN bad\nELSE good"
    assert list(refit(text).rules_["class"]) == ["good", "good"]
    assert list(refit(text, positive_class="bad", cost=5).rules_["class"]) == ["good", "bad"]
    with pytest.raises(UserError, match="have no points"):
        refit(text, positive_class="bad", flag=0.1)


def test_the_command_keeps_the_earlier_models_cost_and_refuses_a_search(cli):
    X[:1500].assign(status=Y[:1500]).to_csv("loans.csv", index=False)
    cli("fit", "loans.csv", "--positive", "bad", "--cost", "4", "--no-validate", "--out", "m.json")
    Path("rules.txt").write_text(CARD)
    refitting = ("fit", "loans.csv", "--rules", "rules.txt", "--refit")
    assert "PROBABILITY >= 0.2\n" in cli(*refitting, "--against", "m.json").out
    assert "More age never lowers" in cli(*refitting, "--positive", "bad", "--cost", "2", "--increasing", "age").out
    assert "leave out --front" in cli(*refitting, "--front").err
    assert "--refit needs --rules" in cli("fit", "loans.csv", "--refit").err


def test_a_monotonic_guarantee_is_not_lost_in_silence(cli):
    rng = np.random.default_rng(0)
    debt = rng.uniform(0, 100, 200).round()
    state = np.where(debt + rng.normal(0, 20, 200) > 60, "bad", "ok")
    pd.DataFrame({"debt": debt, "state": state}).to_csv("t.csv", index=False)
    Path("r.txt").write_text("POINTS FOR bad, starting from 0\ndebt  0: 0  50: 0  100: 0")
    refitting = "fit", "t.csv", "--rules", "r.txt", "--refit", "--positive", "bad", "--cost", "3"
    cli(*refitting, "--increasing", "debt", "--out", "old.json")
    assert "give --increasing debt to keep that" in cli(*refitting, "--against", "old.json").err
    assert "give that again" not in cli(*refitting, "--against", "old.json", "--increasing", "debt").err


def test_an_alarm_says_how_to_write_the_classes_that_it_merges(cli):
    text = "IF petalwidth >= 1.8 THEN Iris-virginica\nELSE {}"
    refitting = "fit", "iris", "--rules", "r.txt", "--refit", "--positive", "Iris-virginica", "--cost", "5"
    Path("r.txt").write_text(text.format("Iris-setosa"))
    assert 'write "not Iris-virginica" in place of Iris-setosa' in cli(*refitting).err
    Path("r.txt").write_text(text.format('"not Iris-virginica"'))
    assert "meant to flag Iris-virginica at the least cost" in cli(*refitting).out


def test_a_cost_that_cannot_be_aimed_for_is_refused_with_a_way_out(cli):
    Path("r.txt").write_text("ALWAYS Iris-setosa")
    alarm = "fit", "iris", "--positive", "Iris-virginica", "--cost", "5"
    assert "leave out --cost, or add --refit" in cli(*alarm, "--rules", "r.txt").err
    assert "forest cannot aim for --cost" in cli(*alarm, "--method", "forest").err
