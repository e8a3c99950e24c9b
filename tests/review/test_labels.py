"""Which class a label is, wherever labels meet a model."""

from dataclasses import replace

import numpy as np
import pytest
from joblib import parallel_config
from loans import loans
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

from suffrage import FuzzyRulesClassifier, UserError, read_table
from suffrage.data.labels import match_labels, parse_label_map
from suffrage.experiments.evaluation.runs import Run, evaluate
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.protocols import find_protocol
from suffrage.model.purpose import Purpose
from suffrage.review.labelled import Labelled
from suffrage.review.report import report_of

TABLE = loans(400)
X, IS_BAD = TABLE.drop(columns="y"), TABLE.y == "bad"
THREE = TABLE.y.mask(~IS_BAD & (TABLE.income > 60), "rich")


def fitted(y, **params):
    return FuzzyRulesClassifier(generations=0, formulas=False, random_state=0, **params).fit(X, y)


@pytest.mark.parametrize(
    ("classes", "label", "expected"),
    [
        ([0, 1], "1.00", "1"),
        ([0, 1], "1,0", "1"),
        ([0, 1], True, "1"),
        ([False, True], 0.0, "False"),
        (["bad", "good"], " BAD", "bad"),
        (["01", "1"], "01", "01"),
        (["01", "1"], "1.00", "1.00"),
        ([1, 2], "1,000", "1,000"),
        (["NA", "EU"], "NA", "NA"),
    ],
)
def test_a_label_matches_only_the_class_that_it_must_mean(classes, label, expected):
    assert match_labels([label], classes, strict=False)[0] == expected


def test_a_class_may_hold_an_equals_sign():
    assert parse_label_map(["low=<=50K", "a=b=>50K"], ["<=50K", ">50K"]) == {"low": "<=50K", "a=b": ">50K"}


def test_score_reads_numbers_however_they_are_written_and_refuses_other_words(cli):
    fitted(IS_BAD.astype(int)).save("m.json")
    for name, (no, yes) in {"plain": "01", "long": ("0.00", "1.00"), "words": ("no", "yes")}.items():
        TABLE.assign(y=np.where(IS_BAD, yes, no)).to_csv(f"{name}.csv", index=False)
    expected = cli("score", "m.json", "plain.csv").out
    assert "It does better" in expected
    assert cli("score", "m.json", "long.csv").out == expected
    assert "none of the classes 0, 1" in cli("score", "m.json", "words.csv").err
    assert cli("score", "m.json", "words.csv", "--label", "no=0", "--label", "yes=1").out == expected
    assert "LABEL=CLASS" in cli("score", "m.json", "words.csv", "--label", "no=2").err


def test_an_alarm_takes_the_classes_that_it_merged_and_no_others():
    alarm = fitted(THREE, positive_class="bad", cost=3)
    renamed = THREE.mask(IS_BAD & (X.index % 2 == 0), "Bad loan")
    for judge in (alarm.report, alarm.score, alarm.model_.score):
        with pytest.raises(UserError, match="'Bad loan' is none of the classes"):
            judge(X, renamed)
    assert alarm.report(X, renamed, label_map={"Bad loan": "bad"}).text() == alarm.report(X, THREE).text()
    assert alarm.score(X, renamed, label_map={"Bad loan": "bad"}) == alarm.score(X, THREE)


def test_among_more_classes_a_new_one_counts_as_wrong_and_is_named():
    model = fitted(THREE)
    renamed = THREE.replace("rich", "wealthy")
    assert model.score(X, renamed) == pytest.approx((model.predict(X) == renamed).mean())
    assert "no class 'wealthy'" in model.report(X, renamed).notes[0]


def test_a_test_set_has_its_labels_matched_or_refused():
    data = read_table(TABLE.assign(y=IS_BAD.astype(int)))

    def run(no, yes):
        test = replace(data, y=data.y.map({0: no, 1: yes}))
        return Run(replace(data, test=test), Competitor("cart"), find_protocol("test"))

    assert evaluate(run("0.00", "1.00")).confusion.tolist() == evaluate(run(0, 1)).confusion.tolist()
    with pytest.raises(UserError, match="none of the classes 0, 1"):
        run("no", "yes").check()


@pytest.fixture
def in_workers():
    """A thread sees as little of the wrapper as a process does, and starts at once."""
    with parallel_config("threading"):
        yield


def quick_alarm(label):
    return FuzzyRulesClassifier(positive_class=label, cost=9, generations=0, formulas=False, random_state=0)


@pytest.mark.usefixtures("in_workers")
@pytest.mark.parametrize(
    "fit",
    [
        lambda model, y: VotingClassifier([("a", model)], n_jobs=2).fit(X, y),
        lambda model, y: StackingClassifier([("a", model)], n_jobs=2).fit(X, y),
        lambda model, y: BaggingClassifier(model, 2, n_jobs=2).fit(X.iloc[:, :3], y),
        lambda model, y: cross_val_predict(model, X, y, cv=2, n_jobs=2, method="predict_proba"),
    ],
)
def test_a_wrapper_that_recodes_labels_out_of_sight_is_refused(fit):
    with pytest.raises(UserError, match="y == LABEL"):
        fit(quick_alarm(1), np.where(IS_BAD, 1, 2))


@pytest.mark.usefixtures("in_workers")
def test_the_safe_form_and_wrappers_that_keep_the_labels_are_left_alone():
    y = IS_BAD.astype(int)
    assert VotingClassifier([("a", quick_alarm(True))], n_jobs=2).fit(X, IS_BAD).predict(X)[IS_BAD].mean() > 0.85
    assert cross_val_score(quick_alarm(1), X, y, cv=2, n_jobs=2, scoring="recall").mean() > 0.8
    assert GridSearchCV(quick_alarm(1), {"cost": [9]}, cv=2, n_jobs=2, scoring="recall").fit(X, y).best_score_ > 0.8
    assert cross_val_predict(quick_alarm(1), X, y, cv=2, n_jobs=2)[IS_BAD].mean() > 0.8


def test_the_report_speaks_of_the_models_class_even_where_it_is_the_commoner():
    rows = IS_BAD | (X.index % 10 == 0)
    text = fitted(TABLE.y).report(X[rows], TABLE.y[rows]).text()
    assert IS_BAD[rows].mean() > 0.6
    assert "ranks every row of bad" in text
    assert "The probability that it gives bad" in text


@pytest.mark.parametrize(("caught", "missed", "is_small"), [(3, 1, False), (37, 3, True)])
def test_only_a_small_shortfall_is_called_small(caught, missed, is_small):
    counts = [caught, missed, 5, 95]
    rows = Labelled(["bad", "ok"], np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts), None, "new")
    report = report_of(None, rows, purpose=Purpose((0,), recall=0.95))
    assert ("So small a shortfall" in report.text()) == is_small
    assert report.works == is_small
