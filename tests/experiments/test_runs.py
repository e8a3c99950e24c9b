import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold

from helpers import mixed_table
from suffrage import Dataset, read_table
from suffrage.experiments.evaluation.runs import Run, execute
from suffrage.experiments.execution.runner import run_all
from suffrage.experiments.methods.competitors import Competitor
from suffrage.experiments.papers.thesis import THESIS_METHODS
from suffrage.experiments.protocols import find_protocol
from suffrage.learners import METHODS

IRIS = read_table("iris", group="none")


def test_cross_validation_uses_the_stated_folds():
    theirs = StratifiedKFold(10, shuffle=True, random_state=3).split(IRIS.X, IRIS.y)
    assert [list(test) for _, test in find_protocol("cv").splits(IRIS, 3)] == [list(test) for _, test in theirs]


def test_the_split_is_stratified_and_disjoint():
    ((train, test),) = find_protocol("split").splits(IRIS, 0)
    assert list(IRIS.y[train].value_counts()) == [33, 33, 33]
    assert sorted([*train, *test]) == list(range(150))


@pytest.mark.parametrize("method", [method for method in METHODS if method != "forest"])
def test_nothing_is_learnt_from_a_test_fold(method):
    X, y = mixed_table()
    ((_, test),) = find_protocol("split").splits(Dataset("t", X, y), 0)
    spoilt = X.copy()
    spoilt.loc[test, ["heat", "noise", "colour"]] = [1e6, -1e6, "purple"]
    clean, other = (execute(Run(Dataset("t", x, y), Competitor(method), find_protocol("split"))) for x in (X, spoilt))
    assert clean.model_text == other.model_text and clean.curves == other.curves
    assert clean.folds[0].confusion != other.folds[0].confusion


def test_figures_follow_from_the_confusion_matrix():
    data = Dataset("t", pd.DataFrame({"x": range(100)}), pd.Series(np.repeat(["a", "b"], [80, 20])))
    metrics = execute(Run(data, Competitor("dummy", template=DummyClassifier()), find_protocol("cv"))).metrics()
    assert (metrics["accuracy"], metrics["balanced_accuracy"], metrics["majority_accuracy"]) == (0.8, 0.5, 0.8)


def test_a_logged_run_holds_everything(client):
    (record,) = run_all("e", [Run(IRIS, Competitor("suffrage-ga", {"generations": 4}), find_protocol("cv"))], jobs=1)
    logged = client.get_run(record.run_id).data
    expected = {"seed": "0", "generations": "4", "population_size": "200", "data_digest": IRIS.digest}
    assert expected.items() <= logged.params.items()
    assert logged.tags["version.numpy"] == np.__version__
    folds = [point.value for point in client.get_metric_history(record.run_id, "last_fold/accuracy")]
    assert len(folds) == 10 and np.mean(folds) == pytest.approx(logged.metrics["accuracy"])
    for curve in ("best_fitness", "train_accuracy"):
        assert len(client.get_metric_history(record.run_id, f"generation/{curve}")) == 5
    files = {"model.txt", "model.svg", "confusion.csv", "confusion.svg", "predictions.parquet", "fold-models.zip"}
    assert files <= {file.path for file in client.list_artifacts(record.run_id)}
    run = client.get_run(record.run_id)
    assert [(given.dataset.name, given.dataset.digest) for given in run.inputs.dataset_inputs] == [
        ("iris", IRIS.digest)
    ]
    assert run.info.end_time - run.info.start_time >= 10_000 * logged.metrics["fit_seconds"]
    assert not run.outputs.model_outputs


@pytest.mark.parametrize("method", ["suffrage-ga", "rule-list", "evolved-tree", "threshold-tree", "fuzzy-rules"])
def test_held_out_accuracy_by_generation_is_that_of_a_search_which_stops_there(method):
    def result(generations):
        return execute(Run(Dataset("t", *mixed_table()), Competitor(method, {"generations": generations}), split))

    split = find_protocol("split")
    staged, shorter = dict(result(4).staged), result(1)
    assert staged[1] == shorter.metrics()["accuracy"] == shorter.staged[-1][1]


def test_the_thesis_study_writes_its_tables_and_plot(thesis_study):
    records, tables, out = thesis_study.records, thesis_study.tables, thesis_study.out
    assert len(records) == 3 * (2 + len(THESIS_METHODS)) + 4 * 3
    assert all(record.metrics["accuracy"] > 0.85 for record in records[:-12])
    niches = pd.read_csv(out / "niches.csv").set_index("selection")
    assert niches["evaluations"].between(4800, 5200).all()
    assert niches["classes represented"]["suffrage"] == 3 > niches["classes represented"]["tournament"]
    page = (out / "report.html").read_text()
    assert "not the thesis&#39;s own" in page
    assert "Niches that each selection keeps" in page
    assert 'alt="Classes represented by evaluations: iris"' in page
    written = pd.read_csv(out / "accuracy.csv").set_index("protocol")
    (ga,) = (r for r in records if (r.competitor, r.protocol) == ("suffrage-ga", "cv"))
    assert written.loc["cross-validation", "suffrage-ga"] == round(100 * ga.metrics["accuracy"], 1) >= 92
    assert "GA as written" in written
    assert "GA as we read it" in written
    assert "soft-tree is the classic tree made fuzzy" in page
    level = pd.read_csv(out / "claims-level.csv").set_index(["comparison", "version"])
    assert level["GA %"]["iris, against soft-tree", "suffrage-ga"] == written.loc["cross-validation", "suffrage-ga"]
    assert "Against soft-tree, suffrage-ga is level on iris." in page
    kept = pd.read_csv(out / "claims-niches.csv").set_index("figure")
    assert kept["roulette"]["classes with a rule"] == pytest.approx(niches["classes represented"]["roulette"])
    quirks = pd.read_csv(out / "claims-quirks.csv").set_index("version")
    assert quirks["perfect rules"]["suffrage-ga"] >= 10  # each fold has one for setosa
    assert quirks["perfect %"]["suffrage-ga"] > 90
    assert {"accuracy.md", "accuracy.tex", "generations.png"} <= {file.name for file in out.iterdir()}
    assert tables[0].rows == [["iris", "150", "4", "0", "3", "33.3"]]
