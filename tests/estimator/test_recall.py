"""`min_recall` holds on new rows."""

import numpy as np
import pandas as pd
import pytest

from suffrage import UserError, load_model
from suffrage.estimator import Training
from suffrage.estimator.margins import MarginDial
from suffrage.estimator.recall import inner_splits, positives_needed, rank_for
from suffrage.experiments.methods import Competitor

AIMING = pytest.mark.parametrize("method", ["fuzzy-rules", "rule-list", "evolved-tree", "threshold-tree"])


def overlapping(rng, n):
    y = rng.choice(["bad", "fine", "odd"], n, p=[0.3, 0.5, 0.2])
    return rng.normal(size=(n, 4)) + np.outer(y == "bad", [1.8, 1.2, 0.6, 0]), y


def learner(method, **params):
    return Competitor(method, {"generations": 3, **params}).build(0, ("bad",))


@AIMING
def test_the_recall_holds_on_new_rows_and_a_lower_one_buys_fewer_false_alarms(method, rng):
    (X, y), (new_X, new_y), false_alarms = overlapping(rng, 700), overlapping(rng, 20_000), []
    for target in (1.0, 0.95, 0.8):
        alarm = learner(method, min_recall=target).fit(X, y).predict(new_X) == "bad"
        assert target - 0.05 < alarm[new_y == "bad"].mean() < target + 0.12
        false_alarms.append(alarm[new_y != "bad"].mean())
    assert false_alarms == sorted(false_alarms, reverse=True) and false_alarms[1] < 0.6


@AIMING
def test_classes_that_lie_apart_cost_no_false_alarm(method, rng, tmp_path):
    X, y = np.r_[rng.random(60), 3 + rng.random(60)][:, None], np.repeat(["fine", "bad"], 60)
    learner(method).fit(X, y).save(tmp_path / "m.json")
    model = load_model(tmp_path / "m.json")
    assert list(model.predict([[0.5], [0.95], [2.9], [3.5]])) == ["fine", "fine", "bad", "bad"] and model.positive == (
        0,
    )


@pytest.mark.parametrize("method", ["rule-list", "evolved-tree"])
def test_a_crisp_models_scores_say_where_its_alarm_reaches(method, rng):
    X, y = overlapping(rng, 500)
    training = Training.of(X.round(1), y)
    dial = MarginDial(learner(method)._learn(training), training, [0])
    scores = dial.scores(training.matrix)
    for cut_off in np.unique(scores):
        assert (dial.at(cut_off).shares(training.matrix).argmax(axis=1) == 0)[scores >= cut_off].all()
    assert len(np.unique(scores)) > 10


def test_the_ranks():
    assert [rank_for(n, 0.95, None) for n in (5, 19, 39, 100)] == [1, 1, 2, 5] and rank_for(500, 1.0, None) == 1
    assert [rank_for(n, 0.95, 0.95) for n in (58, 59, 93, 124)] == [0, 1, 2, 3] and positives_needed(0.95, 0.95) == 59


def test_a_bound_says_how_many_more_positives_it_needs(rng):
    X, y = rng.normal(size=(200, 2)), np.where(np.arange(200) < 40, "bad", "fine")
    with pytest.raises(UserError, match="add 19 more"):
        learner("fuzzy-rules", min_recall=0.95, confidence=0.95).fit(X, y)
    with pytest.raises(UserError, match="29 groups of positives, but there are 4"):
        learner("fuzzy-rules", min_recall=0.9, confidence=0.95).fit(X, y, groups=np.arange(200) // 10)
    with pytest.raises(UserError, match="min_recall under 1"):
        learner("fuzzy-rules", confidence=0.95).fit(X, y)


def test_inner_folds_respect_groups_time_and_copies(rng):
    X, y = overlapping(rng, 200)
    groups, times, training = np.arange(200) % 8, rng.permutation(200), Training.of(X, y)
    for context, apart in (
        (training.with_context(groups, None, ()), lambda a, b: set(groups[a]).isdisjoint(groups[b])),
        (training.with_context(None, times, ()), lambda a, b: times[a].max() < times[b].min()),
        (Training.of(np.vstack([X, X]), np.tile(y, 2)), lambda a, b: set(a % 200).isdisjoint(b % 200)),
    ):
        splits = inner_splits(context, context.y == 0, 0)
        assert len(splits) == 5 and all(apart(*split) for split in splits)


@pytest.mark.parametrize("method", ["rule-list", "cart", "soft-tree"])
def test_altered_copies_are_learnt_from_but_are_no_support(method):
    X, y = pd.DataFrame({"x": np.r_[0:20, 100:120] * 1.0}), np.repeat(["a", "b"], 20)
    model = Competitor(method).build(0).fit(X, y, altered=[X + np.repeat([70, 0], 20)[:, None]])
    assert list(model.predict(pd.DataFrame({"x": [80.0]}))) == ["a"]
    assert sum(float(part.split(",")[0]) for part in model.describe().split("support ")[1:]) == pytest.approx(40)


def test_fit_says_first_whether_the_target_was_met(cli, rng):
    X, y = overlapping(rng, 300)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("t.csv", index=False)
    done = cli(
        "fit", "t.csv", "--positive", "bad", "--set", "min_recall=0.9", "--set", "generations=0", "--out", "m.json"
    )
    assert done.out.startswith("The target of 90% recall was ") and "at the price of false alarms" in done.out
    assert done.out.index("recall %  false alarms %") < done.out.index("\nIF ")
    scored = cli("score", "m.json", "t.csv").out
    recall = np.mean(load_model("m.json").predict(X[y == "bad"]) == "bad")
    assert scored.startswith(f"Recall of bad: {recall:.1%}") and "on 300 labelled rows" in scored
