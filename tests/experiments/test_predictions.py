"""What a run keeps, and the metrics that follow from it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.svm import SVC

from helpers import ROOT
from suffrage import Grid, UserError, load_models, load_predictions, load_runs, read_table, write_report

IRIS = read_table("iris")


def reported(cli, metric, *options, stem=None):
    done = cli("report", "s", "--metric", metric, *options)
    assert done.status == 0, done.err
    subject = Path(done.out.strip()).stem.removeprefix("report-") if metric != "accuracy" else metric
    assert subject.startswith(stem or metric)
    return pd.read_csv(min(Path("results/s").glob(f"*-{subject}.csv"), key=lambda path: len(path.name)))["mean"][0]


def test_the_example_study_has_scikit_learns_figures_of_its_stored_predictions(cli):
    printed = json.loads(cli("grid", ROOT / "experiments" / "imbalanced.toml", "--jobs", 1, "--json").out)
    runs = load_runs("imbalanced")
    assert len(runs) == len(printed) == 21 and set(runs.status) == {"finished"} and runs.max_depth.max() == 16
    for run in runs.itertuples():
        rows = load_predictions(run)
        assert list(rows) == ["row", "fold", "actual", "prediction", "proba_negative", "proba_positive"]
        actual, alarm = rows.actual == "positive", rows.prediction == "positive"
        expected = {
            "roc_auc": metrics.roc_auc_score(actual, rows.proba_positive),
            "average_precision": metrics.average_precision_score(actual, rows.proba_positive),
            "log_loss": metrics.log_loss(actual, rows.proba_positive),
            "f1": metrics.f1_score(actual, alarm),
            "g_mean": np.sqrt(alarm[actual].mean() * (~alarm[~actual]).mean()),
            "kappa": metrics.cohen_kappa_score(actual, alarm),
            "mcc": metrics.matthews_corrcoef(actual, alarm),
        }
        (record,) = (record for record in printed if record["run_id"] == run.run_id)
        assert {name: getattr(run, name) for name in expected} == approx(expected) == {n: record[n] for n in expected}
    assert "What tuning chose" in write_report("imbalanced", metric="roc_auc").read_text()


def test_each_folds_model_gives_its_stored_predictions(store):
    ours, outside = Grid("s", ["iris"], ["soft-tree", SVC()], ["5x2cv"]).run(jobs=1)
    with pytest.raises(UserError, match="trust=True"):
        load_models(outside.run_id)
    for record in (ours, outside):
        rows, models = load_predictions(record.run_id), load_models(record, trust=record is outside)
        assert len(models) == 10 and set(rows.row.value_counts()) == {5} and list(rows.actual) == list(IRIS.y[rows.row])
        for fold, part in rows.groupby("fold"):
            assert list(models[fold].predict(IRIS.X.iloc[part.row])) == list(part.prediction)
    # It has no probabilities, but it ranks rows.
    assert rows["proba_Iris-setosa"].isna().all() and "log_loss" not in outside.metrics
    assert outside.metrics["roc_auc"] > 0.95
    write_report("s", metric=metrics.brier_score_loss, score_class="Iris-setosa")
    assert list(pd.read_csv("results/s/5x2cv-brier_score_loss-Iris-setosa.csv")["mean"].isna()) == [False, True]


def test_any_class_and_any_metric_afterwards(cli):
    (record,) = Grid("s", ["iris"], [{"method": "cart", "max_depth": 2}], [{"name": "cv", "folds": 3}]).run(jobs=1)
    rows, name = record.predictions(), "Iris-virginica"
    actual, alarm, proba = rows.actual == name, rows.prediction == name, rows[f"proba_{name}"]
    assert reported(cli, "f1") == approx(metrics.f1_score(rows.actual, rows.prediction, average="macro"))
    assert reported(cli, "roc_auc") == approx(metrics.roc_auc_score(rows.actual, rows.iloc[:, 4:], multi_class="ovr"))
    assert reported(cli, "roc_auc", "--class", name) == approx(metrics.roc_auc_score(actual, proba))
    assert reported(cli, "recall", "--class", name) == approx(100 * alarm[actual].mean())
    for function, expected in (
        ("precision_score", metrics.precision_score(actual, alarm)),
        ("brier_score_loss", metrics.brier_score_loss(actual, proba)),
    ):
        assert reported(cli, f"sklearn.metrics:{function}", "--class", name, stem=function) == approx(expected)
    Path("mine.py").write_text(
        "def misses(a, b):\n    return (a != b).sum()\ndef bad(rows):\n    return rows.nothing\n"
    )
    assert reported(cli, "mine:misses", stem="misses") == (rows.actual != rows.prediction).sum()
    assert "the metric bad failed: AttributeError" in cli("report", "s", "--metric", "mine:bad").err
    assert "Did you mean 'Iris-setosa'" in cli("report", "s", "--metric", "f1", "--class", "iris-setosa").err
    reported(cli, "kappa")
    assert Path("results/s/report-misses.html").exists() and len(load_runs("s")) == 1


def test_a_fold_scores_the_class_that_the_whole_run_does(store):
    frame = pd.DataFrame({"x": np.r_[0:30] % 7 + 0.5, "y": list("a" * 8 + "bb" + "abbbbbbbbb" * 2)})
    protocol = {"call": "sklearn.model_selection:KFold", "n_splits": 3}
    (record,) = Grid("s", [{"data": frame, "group": "none"}], ["cart"], [protocol]).run(jobs=1)
    assert [fold.scored for fold in record.result.by_fold()] == [[0]] * 3
