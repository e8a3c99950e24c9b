"""What earlier releases stored still opens. The samples are never written again."""

import json
import tarfile
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

from helpers import ROOT
from suffrage import load_curves, load_model, load_models, load_predictions, load_runs
from suffrage.experiments.pyfunc import model_files

FORMAT_1 = ROOT / "tests" / "stored" / "format-1"
FORMAT_2, FORMAT_3, FORMAT_4, FORMAT_5 = (FORMAT_1.with_name(f"format-{number}") for number in (2, 3, 4, 5))
needs_the_stores_mlflow = pytest.mark.skipif(
    version("mlflow") < "3.19", reason="MLflow cannot open a store that a later MLflow made"
)
PLANT = pd.read_csv(FORMAT_1 / "plant.csv", sep=";")
PREDICTED = list(pd.read_csv(FORMAT_1 / "plant-predictions.csv").prediction)


def unpack_store(folder):
    with tarfile.open(folder / "store.tar.xz") as archive:
        archive.extractall("old", filter="data")


@pytest.mark.parametrize("kind", ["rule-list", "evolved-tree", "fuzzy-id3"])
def test_models_of_format_1_predict_the_same(kind):
    expected = json.loads((FORMAT_1 / "predictions.json").read_text())[kind]
    assert list(load_model(FORMAT_1 / f"{kind}.json").predict(pd.read_csv(FORMAT_1 / "rows.csv"))) == expected


def test_a_model_of_format_1_keeps_its_unit_and_date_order(cli):
    assert cli("predict", FORMAT_1 / "plant.json", FORMAT_1 / "plant.csv").out.split()[1:] == PREDICTED
    Path("new.csv").write_text("mass,made,oil\n3 kg,01/12/2024,thin\n")
    assert cli("predict", FORMAT_1 / "plant.json", "new.csv").out.split()[1:] == ["worn"]
    Path("new.csv").write_text("mass,made,oil\n3 g,01/12/2024,thin\n")
    assert "was in kg" in cli("predict", FORMAT_1 / "plant.json", "new.csv").err


@needs_the_stores_mlflow
def test_a_store_of_format_1_reports_and_its_model_predicts(cli, monkeypatch):
    import mlflow

    unpack_store(FORMAT_1)
    assert cli("report", "study", "--store", "old/mlruns", "--metric", "false_alarm_rate").status == 0
    table = pd.read_csv("results/study/cv-3-false_alarm_rate.csv", index_col="competitor")
    assert dict(table["mean"].round(1)) == {"cart": 0, "rule-list [positive: worn]": 1.3}
    assert cli("report", "study", "--store", "old/mlruns", "--metric", "g_mean", "--class", "worn").status == 0
    assert "kept no predictions" in cli("report", "study", "--store", "old/mlruns", "--metric", "roc_auc").err
    runs = load_runs("study", store="old/mlruns")
    assert runs.kappa.min() > 0.8 and runs.roc_auc.isna().all()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('old/mlruns/mlflow.db').resolve()}")
    assert list(mlflow.pyfunc.load_model("runs:/845d382cbe904f108dda426415a174cb/model").predict(PLANT)) == PREDICTED


def test_stored_mlflow_models_name_a_module_that_must_not_move():
    description = model_files(load_model(FORMAT_1 / "plant.json"), PLANT, PLANT.oil)["model/MLmodel"].decode()
    assert "loader_module: suffrage.experiments.pyfunc\n" in description


@pytest.mark.parametrize("folder", [FORMAT_2, FORMAT_3, FORMAT_4, FORMAT_5], ids=lambda folder: folder.name)
@pytest.mark.parametrize("kind", ["rule-list", "fuzzy-rules"])
def test_models_of_later_formats_predict_the_same(cli, kind, folder):
    predicted = cli("predict", folder / f"{kind}.json", FORMAT_2 / "plant.csv").out.split()[1:]
    assert "".join(label[0] for label in predicted) == json.loads((folder / "predictions.json").read_text())[kind]


@needs_the_stores_mlflow
def test_a_store_of_format_2_has_its_predictions_and_models(cli):
    unpack_store(FORMAT_2)
    (run,) = load_runs("study", store="old/mlruns").itertuples()
    rows, models = load_predictions(run, store="old/mlruns"), load_models(run, store="old/mlruns")
    last, plant = rows[rows.fold == 2], pd.read_csv(FORMAT_2 / "plant.csv", sep=";")
    assert list(models[2].predict(plant.iloc[last.row])) == list(last.prediction) and len(run.tuned) == 3
    assert cli("report", "study", "--store", "old/mlruns", "--metric", "roc_auc", "--class", "worn").status == 0
    assert pd.read_csv("results/study/cv-3-roc_auc-worn.csv")["mean"][0] == pytest.approx(0.90698413)


def test_a_model_of_format_3_keeps_its_formula_support_threshold_and_provenance():
    model = load_model(FORMAT_3 / "fuzzy-rules.json")
    assert model.describe().startswith("LET double = heat * 2\nIF double is high (80 -> 140) THEN worn +3.6")
    assert model.rules_["support"][1] == 41
    assert model.structure.threshold.probability == 0.167
    assert model.provenance["seed"] == 0


@needs_the_stores_mlflow
def test_a_store_of_format_3_has_its_front_and_curves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unpack_store(FORMAT_3)
    (run,) = load_runs("study", store="old/mlruns").itertuples()
    assert run.accuracy == 0.8875
    assert run.hypervolume == pytest.approx(0.921273)
    assert load_curves("study", store="old/mlruns").evaluations.max() == pytest.approx(138.333333)
    assert len(load_models(run, store="old/mlruns")) == 3


def test_a_model_of_format_4_keeps_its_scorecard_purpose_and_histograms():
    model = load_model(FORMAT_4 / "fuzzy-rules.json")
    assert model.describe().startswith("IF heat > 80 THEN worn") and model.n_required == 1
    assert "oil    thin: +1.3   thick: -1.3" in model.describe()
    assert model.purpose.cost == 3
    plant = pd.read_csv(FORMAT_2 / "plant.csv", sep=";")
    assert model.drift(plant) == "" and "'heat'" in model.drift(plant.assign(heat="119 °C"))


@needs_the_stores_mlflow
def test_a_store_of_format_4_has_its_figures_and_why_each_search_stopped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unpack_store(FORMAT_4)
    (run,) = load_runs("study", store="old/mlruns").itertuples()
    assert (run.accuracy, run.stop_reason) == (0.85, "default budget in 3 of 3")
    assert len(load_models(run, store="old/mlruns")) == 3


def test_a_model_of_format_5_keeps_the_class_that_it_speaks_of_and_its_constraint():
    model = load_model(FORMAT_5 / "fuzzy-rules.json")
    assert model.describe().startswith("POINTS FOR worn, starting from +0.49")
    assert model.classes[model.focus] == "worn"
    assert model.monotonic == ((1, 1),)


@needs_the_stores_mlflow
def test_a_store_of_format_5_has_its_budget_and_reports_from_its_list_of_runs(cli):
    unpack_store(FORMAT_5)
    (run,) = load_runs("study", store="old/mlruns").itertuples()
    assert (run.evaluations, run.stop_reason) == (20_000, "max_evaluations in 3 of 3")
    assert len(load_models(run, store="old/mlruns")) == 3
    assert cli("report", FORMAT_5 / "runs.json", "--store", "old/mlruns").status == 0
    assert pd.read_csv("results/study/cv-3-accuracy.csv")["mean"][0] == pytest.approx(88.75)
