"""What a row stands for, in reports, supports and notes on drift."""

import re
from dataclasses import replace

import numpy as np
import pytest
from faults_rows import counted, patients, survey
from loans import loans
from sklearn import metrics

from suffrage import FuzzyRulesClassifier, RuleListClassifier, load_model, read_table
from suffrage.data import weighing
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run, evaluate
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.protocols import find_protocol

QUICK = {"generations": 0, "formulas": False}
QUICKLY = ("--set", "generations=0", "--set", "formulas=false", "--jobs", 1)


def fitted(table, weights=None, learner=FuzzyRulesClassifier, **params):
    X = table.drop(columns=["y", "n", "w"], errors="ignore")
    return learner(random_state=0, **QUICK, **params).fit(X, table.y, weights)


def accuracy_and_interval(text):
    found = re.search(r"ccuracy ([\d.]+)%[^(]*\(95% interval ([\d.]+)% to ([\d.]+)%", text)
    return tuple(map(float, found.groups()))


def test_a_table_of_counts_is_fitted_and_scored_as_if_written_out(cli):
    short = counted()[1]
    short.to_csv("short.csv", index=False)
    short.loc[read_table(short, weight="n").written_out.listed_rows].drop(columns="n").to_csv("long.csv", index=False)
    report = cli("fit", "short.csv", "--weight", "n", "--out", "m.json", *QUICKLY).out
    assert accuracy_and_interval(report)[0] == pytest.approx(73, abs=1.5)
    assert report == cli("fit", "long.csv", *QUICKLY).out
    scored = cli("score", "m.json", "short.csv")
    assert scored.out == cli("score", "m.json", "long.csv").out
    assert "drift" not in scored.err
    assert "On 24 " in cli("score", "m.json", "short.csv", "--weight", "none").out
    assert "unknown column" in cli("score", "m.json", "short.csv", "--weight", "m").err


@pytest.mark.parametrize("aim", [{}, {"cost": 4}, {"flag": 0.3}, {"min_recall": 0.8}])
def test_counts_give_the_report_of_the_rows_for_every_purpose(aim):
    long, short = counted(1500, seed=1)
    model = fitted(counted(1500)[0], **(aim and {"positive_class": "bad", **aim}))
    earlier = fitted(long.assign(grade="low")).model_
    weighted = model.report(short.drop(columns="n"), short.y, earlier, sample_weight=short.n)
    assert repr(weighted) == repr(model.report(long, long.y, earlier))


@pytest.mark.parametrize("learner", [FuzzyRulesClassifier, RuleListClassifier])
def test_supports_and_histograms_count_the_weights(learner):
    long, short = counted(1500)
    model = fitted(short, short.n, learner).model_
    assert model.seen
    assert {seen.histogram.n_rows for seen in model.seen} == {1500}
    assert model.structure == model.structure.supported_by(model.encode(long), (long.y == "good").to_numpy(int))
    assert model.rules_.support.max() > 24


def test_a_recall_is_set_on_the_cases_that_the_counts_stand_for():
    long, short = counted(3000)
    alarm = fitted(short, short.n, positive_class="bad", min_recall=0.8, confidence=0.9)
    flagged = alarm.predict(long) == "bad"
    assert flagged[long.y == "bad"].mean() >= 0.8
    assert flagged.mean() < 0.7


def test_huge_counts_are_written_out_in_bundles(monkeypatch):
    monkeypatch.setattr(weighing, "MOST_ROWS_WRITTEN_OUT", 1000)
    run = Run(read_table(counted()[1], weight="n"), Competitor("fuzzy-rules", QUICK), find_protocol("cv", folds=3))
    result = evaluate(run)
    assert len(run.data.y) < 1100
    assert result.confusion.sum() == pytest.approx(6000)
    assert result.metrics()["accuracy"] == pytest.approx(0.73, abs=0.02)
    assert set(result.predictions.row) == set(range(24))


def test_a_weighted_sample_gives_its_populations_figures(cli):
    population, sample = survey(6000)
    population.to_csv("population.csv", index=False)
    sample.to_csv("sample.csv", index=False)
    report = cli("fit", "sample.csv", "--weight", "w", "--out", "m.json", *QUICKLY).out
    accuracy, low, high = accuracy_and_interval(report)
    truth = cli("score", "m.json", "population.csv")
    assert low < accuracy_and_interval(truth.out)[0] < high
    assert accuracy == pytest.approx(79, abs=2.5)
    effective = int(re.search(r"resting on (\d+) independent rows", report)[1])
    assert effective == pytest.approx(sample.w.sum() ** 2 / (sample.w**2).sum(), rel=0.02)
    assert "drift" not in truth.err
    assert "drift" not in cli("predict", "m.json", "sample.csv").err
    model = load_model("m.json")
    assert model.report(sample, sample.y).text() in cli("score", "m.json", "sample.csv").out
    assert not model.drift(sample.drop(columns="w"))
    assert "'debt'" in model.drift(population.assign(debt=population.debt / 2))


def test_a_runs_figures_are_weighted_as_scikit_learns_are():
    data = read_table(survey(2000)[1], weight="w")
    result = evaluate(Run(data, Competitor("fuzzy-rules", QUICK), find_protocol("cv", folds=2)))
    rows, figures = result.predictions, result.metrics()
    weights = {"sample_weight": data.weights[rows.row]}
    assert figures["accuracy"] == pytest.approx(metrics.accuracy_score(rows.actual, rows.prediction, **weights))
    assert figures["roc_auc"] == pytest.approx(metrics.roc_auc_score(rows.actual == "bad", rows.proba_bad, **weights))
    assert figures["majority_accuracy"] == pytest.approx(np.average(data.y == "good", weights=data.weights))
    assert Result.from_json(result.to_json()) == result


def test_a_row_of_weight_0_is_in_no_figure():
    model, table = fitted(loans(300)), loans(300, seed=1)
    kept = np.arange(300) < 200
    assert model.report(table, table.y, sample_weight=kept).text() == model.report(table[kept], table.y[kept]).text()


@pytest.mark.parametrize("column", ["patient_id", "prefix of patient_id"])
def test_score_counts_the_groups_that_fit_did(cli, column):
    patients(0).to_csv("old.csv", index=False)
    cli("fit", "old.csv", "--out", "m.json", "--no-validate", "--method", "cart")
    model = load_model("m.json")
    assert model.group_column == "patient_id"
    replace(model, group_column=column).save("m.json")
    new = patients(5)
    if column.startswith("prefix"):
        new["patient_id"] += "_" + new.index.astype(str)
    new.to_csv("new.csv", index=False)
    scored = cli("score", "m.json", "new.csv")
    assert "resting on 60 independent rows" in scored.out
    assert "drift" not in scored.err
    assert "drift" not in cli("predict", "m.json", "new.csv").err
    assert "'a'" in model.drift(new.assign(a=new.a + 2))


def test_few_large_groups_hide_no_drift_in_a_column_that_varies_within_them():
    table, groups = loans(1000), np.arange(1000) % 5
    model = FuzzyRulesClassifier(**QUICK).fit(table.drop(columns="y"), table.y, groups=groups)
    assert "'debt'" in model.drift(table.assign(debt=table.debt + 8), groups=groups)


def test_drift_sees_the_share_of_a_code_move():
    def with_code(share, seed):
        table = loans(2000, seed)
        table.loc[table.index < 2000 * share, ["debt", "y"]] = 9999, "bad"
        return table

    model = fitted(with_code(0.01, 0))
    assert "the share that is 9999 went from 1% to 10%" in model.drift(with_code(0.1, 1))
    assert not model.drift(with_code(0.01, 1))
