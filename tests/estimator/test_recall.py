"""`min_recall` holds on new rows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import stray_faults
from suffrage import CartClassifier, FuzzyRulesClassifier, RuleListClassifier, UserError, load_model
from suffrage.estimator import Training
from suffrage.estimator.crisp_tuner import CrispTuner
from suffrage.estimator.threshold import HeldOut, OwnScores, carried_over, positives_needed
from suffrage.experiments.methods.competitors import Competitor
from suffrage.model.purpose import Purpose
from suffrage.review.labelled import Labelled
from suffrage.review.report import report_of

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
    training = replace(Training.of(X.round(1), y), purpose=Purpose((0,), 0.95))
    tuner = CrispTuner(learner(method)._learn(training), training)
    scores = tuner.scores(training.matrix)
    for cut_off in np.unique(scores):
        assert (tuner.at(cut_off).shares(training.matrix).argmax(axis=1) == 0)[scores >= cut_off].all()
    assert len(np.unique(scores)) > 10


def rank_for(n, recall, confidence):
    return Purpose((0,), recall, confidence).rank_for_recall(n)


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
        learner("fuzzy-rules", min_recall=1, confidence=0.95).fit(X, y)


def test_a_bound_is_kept_by_a_lower_threshold(rng):
    (X, y), (new_X, new_y) = overlapping(rng, 400), overlapping(rng, 20_000)
    on_average, bound = (
        (
            learner("fuzzy-rules", min_recall=0.8, confidence=sure).fit(X, y).predict(new_X[new_y == "bad"]) == "bad"
        ).mean()
        for sure in (None, 0.999)
    )
    assert bound > max(0.8, on_average + 0.01)


def test_the_threshold_catches_the_augmented_rows_too(rng):
    scores, is_positive = np.array([[1.0, 5, 6, 7], [0, 3, 6, 7]]), np.array([False, True, True, True])
    assert HeldOut(scores, is_positive, np.ones(4)).threshold(0) == 2
    assert HeldOut(scores[:1], is_positive, np.ones(4)).threshold(0) == 3
    X, y = overlapping(rng, 400)
    quieter = X - np.outer(y == "bad", [1.5, 1, 0, 0])
    model = learner("fuzzy-rules", min_recall=0.9).fit(X, y, altered=[quieter])
    assert (model.predict(np.vstack([X, quieter])[np.tile(y == "bad", 2)]) == "bad").mean() > 0.87


def inner_folds(X, y, **context):
    return Training.of(X, y, **context).plan(y == "bad").inner_folds(5, 0)


def test_inner_folds_respect_groups_time_and_duplicates(rng):
    X, y = overlapping(rng, 200)
    groups, times, twice = np.arange(200) % 8, rng.permutation(200), (np.vstack([X, X]), np.tile(y, 2))
    for splits, apart in (
        (inner_folds(X, y, groups=groups), lambda a, b: set(groups[a]).isdisjoint(groups[b])),
        (inner_folds(X, y, times=times), lambda a, b: times[a].max() < times[b].min()),
        (inner_folds(*twice), lambda a, b: set(a % 200).isdisjoint(b % 200)),
        (inner_folds(*twice, groups=np.arange(400) % 7), lambda a, b: set(a % 200).isdisjoint(b % 200)),
    ):
        assert len(splits) == 5
        assert all(apart(*split) for split in splits)


def test_a_log_whose_faults_come_early_tests_them_all(rng):
    X, y = overlapping(rng, 1000)
    y[400:990] = "fine"
    tested = np.concatenate([test for _, test in inner_folds(X, y, times=np.arange(1000))])
    assert (y[tested] == "bad").sum() == (y == "bad").sum()


@pytest.mark.parametrize("context", [{}, {"groups": np.arange(260)}, {"times": np.r_[0:20, 0:20, 0:220]}])
def test_pasted_positives_count_once(rng, context):
    X = rng.normal(size=(220, 3))[np.r_[0:20, 0:20, 0:220]]
    with pytest.raises(UserError, match=r"there are (20|\d|1\d) to hold out"):
        learner("fuzzy-rules", confidence=0.95).fit(X, np.where(np.arange(260) < 60, "bad", "fine"), **context)


def test_rows_of_weight_zero_count_for_nothing(rng):
    X, y = overlapping(rng, 400)
    y[300:] = rng.permutation(y[300:])
    weighted = learner("fuzzy-rules").fit(X, y, sample_weight=np.arange(400) < 300)
    assert weighted.model_ == learner("fuzzy-rules").fit(X[:300], y[:300]).model_


@AIMING
def test_the_other_classes_are_called_not_the_positive_one(method, rng, tmp_path):
    X, y = overlapping(rng, 300)
    model = learner(method).fit(X, y)
    model.save(tmp_path / "m.json")
    assert set(load_model(tmp_path / "m.json").predict(X)) == {"bad", "not bad"}
    assert "fine" not in model.describe()
    assert model.score(X, y) == np.mean((model.predict(X) == "bad") == (y == "bad"))
    assert set(learner(method).fit(X, np.where(y == "bad", y, "fine")).predict(X)) == {"bad", "fine"}


def test_fuzzy_rules_name_several_positive_classes_together(rng):
    X, y = overlapping(rng, 300)
    model = FuzzyRulesClassifier(positive_class=["bad", "odd"], generations=0, class_weight={"odd": 2}).fit(X, y)
    assert list(model.classes_) == ["bad or odd", "fine"]


def test_a_wrapper_that_recodes_the_labels_is_refused(rng):
    X, y = overlapping(rng, 200)
    model, coded = FuzzyRulesClassifier(positive_class=1, generations=0), np.where(y == "bad", 1, 2)
    with pytest.raises(UserError, match="recoded the labels 1, 2"):
        cross_val_predict(model, X, coded, method="predict_proba")
    for wrapper in (VotingClassifier([("rules", model)]), BaggingClassifier(model, 2)):
        with pytest.raises(UserError, match="recoded the labels 1, 2"):
            wrapper.fit(X, coded)
    assert (cross_val_predict(model, X, coded, cv=2)[y == "bad"] == 1).mean() > 0.8
    chances = cross_val_predict(model, X, y == "bad", cv=2, method="predict_proba")[:, 1]
    assert chances[y == "bad"].mean() > chances[y != "bad"].mean() + 0.2
    with pytest.raises(UserError, match="y == LABEL"):
        RuleListClassifier(positive_class="bad").fit(X, coded - 1)


def test_altered_follows_the_folds_and_is_refused_after_a_transformer():
    X, y = pd.DataFrame({"x": np.r_[0:20, 100:120] * 1.0}), np.repeat(["a", "b"], 20)
    altered = [X + np.repeat([70, 0], 20)[:, None]]

    def knows_the_augmented_rows(model, *_):
        return model.predict(pd.DataFrame({"x": [80.0]}))[0] == "a"

    assert cross_val_score(CartClassifier(), X, y, params={"altered": altered}, scoring=knows_the_augmented_rows).all()
    assert knows_the_augmented_rows(make_pipeline(CartClassifier()).fit(X, y, cartclassifier__altered=altered))
    with pytest.raises(UserError, match="Pipeline transforms X but not"):
        make_pipeline(StandardScaler(), CartClassifier()).fit(X, y, cartclassifier__altered=altered)


def test_a_shortfall_is_never_rounded_away():
    counts = [2249, 251, 10, 90]
    rows = Labelled(["bad", "ok"], np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts), None, "new")
    assert "Recall of bad: 89.96%" in report_of(None, rows, purpose=Purpose((0,), 0.9)).text()
    assert "Recall of bad: 90.0%" in report_of(None, rows, purpose=Purpose((0,), 0.8)).text()


@pytest.mark.parametrize("method", ["rule-list", "cart", "soft-tree"])
def test_altered_copies_are_learnt_from_but_are_no_support(method):
    X, y = pd.DataFrame({"x": np.r_[0:20, 100:120] * 1.0}), np.repeat(["a", "b"], 20)
    model = Competitor(method).build(0).fit(X, y, altered=[X + np.repeat([70, 0], 20)[:, None]])
    assert list(model.predict(pd.DataFrame({"x": [80.0]}))) == ["a"]
    assert sum(float(part.split(",")[0]) for part in model.describe().split("support ")[1:]) == pytest.approx(40)


def test_fit_prints_the_rules_and_then_whether_the_target_was_met(cli, rng):
    X, y = overlapping(rng, 300)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("t.csv", index=False)
    done = cli("fit", "t.csv", "--positive", "bad", "--set", "min_recall=0.9", "--jobs", "1", "--out", "m.json")
    assert "\nThe target of 90% recall was " in done.out and "False alarms: " in done.out
    assert done.out.startswith("POINTS FOR bad") and "recall %  false alarms %" in done.out
    scored = cli("score", "m.json", "t.csv").out
    recall = np.mean(load_model("m.json").predict(X[y == "bad"]) == "bad")
    assert f"Recall of bad: {recall:.1%}" in scored
    assert "on 300 training rows" in scored


def test_a_threshold_among_flat_scores_carries_over_as_a_share():
    inner = [OwnScores(np.linspace(0, 0.01, 100), np.ones(100))]
    final = OwnScores(np.linspace(-0.02, -0.01, 100), np.ones(100))
    assert np.mean(final.scores >= carried_over(0.003, inner, final)) == pytest.approx(0.7, abs=0.02)
    assert carried_over(0.5, inner, final) == 0.5


def test_a_recall_that_needs_most_rows_is_kept_and_announced_first(cli):
    X, y = stray_faults(8000)
    X.assign(y=y).to_csv("t.csv", index=False)
    done = cli("fit", "t.csv", "--positive", "bad", "--no-validate", "--set", "formulas=false", "--out", "m.json")
    new_X, new_y = stray_faults(30_000, seed=1)
    assert done.out.startswith("To catch 95% of bad, this model must flag ")
    assert re.search(r"Catching 8\d% would flag only \d% of them. Try --set min_recall=0.8", done.out)
    assert np.mean(load_model("m.json").predict(new_X[new_y == "bad"]) == "bad") > 0.92
