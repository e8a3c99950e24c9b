"""A logged model gives the model's own answer or the cause of a refusal, and is listed only while it is current."""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient, pyfunc, register_model
from mlflow.exceptions import MlflowException
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from serving import ask, logged_model, served
from suffrage import Grid, RuleListClassifier, load_model
from suffrage.errors import DoubtWarning
from suffrage.experiments.pyfunc import model_files
from suffrage.experiments.tracking.client import as_folder
from suffrage.experiments.tracking.store import Store

SAMPLES = Path(__file__).parents[1] / "samples"
GUARDS, NEW_GUARDS = SAMPLES / "none_category.csv", (SAMPLES / "none_category_new.csv").read_text()
pytestmark = pytest.mark.filterwarnings("ignore::suffrage.errors.DoubtWarning")


def cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def fit(cli):
    def run_id(data, *options):
        done = cli("fit", data, *(options or ("--method", "cart", "--no-validate", "--out", "m.json")))
        return done.err.split("Logged run ")[1].split()[0]

    return run_id


def test_the_category_none_survives_a_csv_and_a_json_null_stays_a_gap(fit):
    model = logged_model(fit(GUARDS))
    with pytest.warns(DoubtWarning, match="empty cell in column 'guard'"):
        assert ask(model, NEW_GUARDS) == ["unsafe", "safe", "safe"]
    rows = {"guard": [None, "None"], "heat": [70, 70]}
    assert list(load_model("m.json").predict(pd.DataFrame(rows))) == ["safe", "unsafe"]
    assert ask(model, {"inputs": rows}) == ["safe", "unsafe"]
    assert ask(model, {"dataframe_records": [{"guard": None, "heat": 70}]}) == ["safe"]
    assert ask(model, {"dataframe_records": [{"heat": 70}, {"guard": "None", "heat": 70}]}) == ["safe", "unsafe"]


@pytest.mark.parametrize("other", ["", "NA"])
def test_a_gap_with_two_meanings_is_refused(fit, other):
    cells(GUARDS).replace("Plate", other).to_csv("t.csv", index=False)
    model = logged_model(fit("t.csv"))
    with pytest.raises(MlflowException, match="'None' from an empty cell in column 'guard'; send the rows as JSON"):
        ask(model, NEW_GUARDS)
    assert ask(model, "guard,heat\nMesh,70\n") == ["safe"]


def test_a_gap_that_may_be_a_category_never_clears_an_alarm(fit):
    table = cells(GUARDS)
    table.assign(state=np.where(table.guard == "None", "safe", "unsafe")).to_csv("t.csv", index=False)
    model = logged_model(fit("t.csv", "--method", "cart", "--no-validate", "--positive", "unsafe"))
    with pytest.raises(MlflowException, match="would raise the alarm"):
        ask(model, "guard,heat\n,70\n")


def test_thousands_marks_are_read_as_in_training_and_numbers_are_left_alone(fit):
    run_id, new = fit(SAMPLES / "thousands_train.csv"), cells(SAMPLES / "thousands_new.csv")
    model, own = logged_model(run_id), load_model("m.json")
    expected = list(own.predict(new))
    assert ask(model, new.to_csv(index=False)) == expected
    assert ask(model, {"inputs": new.to_dict("list")}) == expected
    labels, probabilities = served(run_id, new)
    assert labels == expected
    assert np.array_equal(probabilities, own.predict_proba(new))
    typed = pd.DataFrame({"load": [6.965, 6965.0], "gap": [1.125, 1.125]})
    assert list(own.predict(typed)) == ["ok", "bad"]
    assert list(model.predict(typed.astype(object))) == ["ok", "bad"]
    assert ask(model, {"inputs": {"load": [6.965, 6965.0], "gap": [1.5, 1.5]}}) == ["ok", "bad"]
    for ambiguous in (typed[:1].to_dict("records"), {"load": [6.965, None, 950], "gap": [1, 1, 1]}):
        with pytest.raises(MlflowException, match="write '6965' or '6,965'"):
            ask(model, {"inputs": ambiguous})
    assert ask(model, "load,gap\n6.965,1\n") == ["bad"]
    assert ask(model, {"dataframe_records": typed.to_dict("records")}) == ["ok", "bad"]
    assert len(model.predict(model.input_example)) == 3


def test_a_black_box_reads_thousands_marks_and_gives_probabilities(fit):
    run_id = fit(SAMPLES / "thousands_train.csv", "--method", "forest", "--set", "n_estimators=15", "--no-validate")
    new, states = (
        cells(SAMPLES / "thousands_new.csv"),
        list(pd.read_csv(SAMPLES / "thousands_train.csv", sep=";").state),
    )
    assert ask(logged_model(run_id), new[:20].to_csv(index=False)) == states[:20]
    assert served(run_id, new)[1].shape == (300, 2)


def test_unused_columns_are_optional_and_a_bad_request_is_told_why(fit):
    cells(GUARDS).replace("None", "Open").assign(site=["a", "b"] * 150).to_csv("t.csv", index=False)
    model = logged_model(fit("t.csv", "--target", "state", "--method", "cart", "--no-validate"))
    assert model.metadata.get_input_schema().optional_input_names() == ["site"]
    assert ask(model, {"inputs": {"guard": ["Open", "Mesh"], "heat": ["70", "70"]}}) == ["unsafe", "safe"]
    assert ask(model, {"inputs": {"guard": "Open", "heat": 70}}) == ["unsafe"]
    for inputs, cause in [
        ({"guard": ["Open", "Mesh"], "heat": ["70"]}, "differ in length"),
        ({"guard": ["Open", "Mesh"], "heat": 70}, "several values"),
        ({"guard": ["Open"], "heat": ["warm"]}, "'warm' is not one"),
        ({"guard": ["Open"]}, "missing inputs"),
    ]:
        with pytest.raises(MlflowException, match=cause):
            ask(model, {"inputs": inputs})


def test_an_alarm_keeps_its_labels_of_mixed_type(store):

    X, y = pd.DataFrame({"a": np.arange(90.0)}), pd.Series(np.arange(90) // 30)
    own = RuleListClassifier(positive_class=2, random_state=0).fit(X, y).model_
    with as_folder(model_files(own, X, y)) as folder:
        model = pyfunc.load_model(f"{folder}/model")
    request = {"inputs": {"a": [1, 89]}}
    assert ask(model, request) == ["not 2", 2]
    assert [row["prediction"] for row in ask(model, request | {"params": {"probabilities": True}})] == ["not 2", 2]


def test_a_models_page_shows_its_own_size(fit, client):
    run_id = fit("iris", "--method", "cart", "--out", "m.json")
    (logged,) = client.search_logged_models(["1"])
    shown, of_run = {point.key: point.value for point in logged.metrics}, client.get_run(run_id).data.metrics
    folds = json.loads(next(Path().rglob("result.json")).read_text())["folds"]
    assert shown["model/n_conditions"] == load_model("m.json").n_conditions_
    assert shown["model/n_rules"] == load_model("m.json").n_rules_
    assert "n_conditions" not in shown
    assert shown["accuracy"] == of_run["accuracy"]
    assert of_run["n_conditions"] == pytest.approx(np.mean([fold["n_conditions"] for fold in folds]))


def study(client, n_rows=300):
    """The one model that is listed after a grid has run on so many rows."""
    cells(GUARDS)[:n_rows].to_csv("t.csv", index=False)
    Grid("s", ["t.csv"], ["cart"], ["split"], log_models=True).run(jobs=1)
    (logged,) = client.search_logged_models(["1"])
    return logged


def test_a_superseded_runs_model_leaves_and_comes_back(client, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Store.find().uri)
    first = study(client)
    assert study(client).model_id == first.model_id
    register_model(first.model_uri, "guards")
    assert study(client, 200).source_run_id != first.source_run_id
    assert ask(pyfunc.load_model("models:/guards/1"), NEW_GUARDS)[0] == "unsafe"
    again = study(client)
    assert again.source_run_id == first.source_run_id
    assert {point.key: point.value for point in again.metrics} == {point.key: point.value for point in first.metrics}
    assert len(client.get_metric_history(again.source_run_id, "accuracy")) == 1
    assert ask(pyfunc.load_model(again.model_uri), NEW_GUARDS)[0] == "unsafe"


def test_a_killed_grids_model_leaves(client, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(MlflowClient, "set_terminated", lambda *_: None)
        killed = study(client)
    assert study(client).source_run_id != killed.source_run_id


def test_a_killed_fits_model_leaves_but_an_earlier_fits_stays(fit, client, monkeypatch):
    earlier = fit(GUARDS)
    with monkeypatch.context() as patched:
        patched.setattr(MlflowClient, "set_terminated", lambda *_: None)
        fit(GUARDS)
    later = fit(GUARDS)
    assert {model.source_run_id for model in client.search_logged_models(["1"])} == {earlier, later}


@pytest.mark.parametrize("category", ["none", "None"])
def test_a_logged_model_takes_the_categorical_frame_that_it_was_fitted_on(category):
    X = pd.DataFrame({"guard": pd.Categorical([category, "mesh"] * 30)})
    y = pd.Series(["unsafe", "safe"] * 30)
    with as_folder(model_files(RuleListClassifier(random_state=0).fit(X, y).model_, X, y)) as folder:
        model = pyfunc.load_model(f"{folder}/model")
    assert list(model.predict(X)) == list(y)
    assert ask(model, f"guard\n{category}\nmesh\n") == ["unsafe", "safe"]


@pytest.mark.parametrize("is_learnable", [True, False])
def test_no_logged_file_holds_an_unused_columns_values(is_learnable):
    X = pd.DataFrame({"doctor": ["Dr Secret", "Dr Hidden"] * 30, "heat": np.arange(60) * is_learnable})
    y = pd.Series(np.arange(60) >= 40)
    fitted = RuleListClassifier(random_state=0).fit(X, y).model_
    files = model_files(fitted, X, y)
    assert [name for name, content in files.items() if b"Secret" in content and "model.json" not in name] == []
    with as_folder(files) as folder:
        model = pyfunc.load_model(f"{folder}/model")
        assert len(ask(model, json.loads(files["model/serving_input_example.json"]))) == 3


def test_an_outside_estimators_package_is_among_the_requirements():
    X, y = pd.DataFrame({"x": [0.0, 1.0]}), pd.Series(["a", "b"])
    outside = make_pipeline(FunctionTransformer(joblib.hash), DummyClassifier())
    assert f"joblib=={joblib.__version__}" in model_files(outside, X, y)["model/requirements.txt"].decode()
