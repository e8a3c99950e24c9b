"""MLflow's models, and stores at odd addresses or in trouble."""

import json
import shutil
import sqlite3
from contextlib import closing
from importlib import import_module
from importlib.metadata import packages_distributions, version
from pathlib import Path

import pandas as pd
import pytest

from helpers import mixed_table
from suffrage import Grid, load_runs, write_report
from suffrage.experiments import versions
from suffrage.experiments.tracking.client import connect
from suffrage.experiments.tracking.dashboard import named_links
from suffrage.experiments.tracking.experiment import Experiment
from suffrage.experiments.tracking.store import Store
from suffrage.model.wrapping import wrapped


@pytest.fixture
def mlflow(store, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", Store.find(store).uri)
    return mlflow


def test_a_fitted_model_is_whole_and_survives_registering_and_moving(cli, mlflow, client, monkeypatch):
    X, y = mixed_table()
    X.assign(colour=X.colour.map({"red": "01", "green": "02", "blue": "03"}), state=y).to_csv("t.csv", index=False)
    table = pd.read_csv("t.csv")
    run_id = cli("fit", "t.csv", "--method", "cart", "--no-validate").err.split("Logged run ")[1].split()[0]
    assert list(mlflow.pyfunc.load_model(f"runs:/{run_id}/model").predict(table)) == list(y)
    assert not list(Path("mlruns").rglob("*.pkl"))
    (logged,) = client.search_logged_models(["1"])
    mlflow.register_model(logged.model_uri, "plant")
    shutil.move("mlruns", "moved")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Store.find("moved").uri)
    assert list(load_runs("fit").run_id) == [run_id] == [logged.source_run_id]
    model = mlflow.pyfunc.load_model("models:/plant/1")
    assert list(model.predict(table)) == list(y) and len(model.predict(model.input_example)) == 3
    assert model.metadata.signature.inputs.input_names() == list(X)
    assert Path(mlflow.pyfunc.get_model_dependencies(logged.model_uri)).read_text().startswith("suffrage @ file:")


def test_a_study_logs_models_on_request(mlflow, client):
    methods = ["cart", {"method": "forest", "n_estimators": 5}]
    for log_models in (False, True, True):
        Grid("s", ["iris"], methods, ["split"], log_models=log_models).run(jobs=1)
        models = client.search_logged_models(["1"])
        assert len(models) == 2 * log_models and len(client.search_runs(["1"])) == 2
    for logged in models:
        model = mlflow.pyfunc.load_model(logged.model_uri)
        assert list(model.predict(model.input_example)) == ["Iris-setosa"] * 3


@pytest.mark.parametrize(
    ("address", "folder"),
    [
        ("what?", "what?"),
        ("100%41 #1", "100%41 #1"),
        ("sqlite:///a%20b/mlflow.db?timeout=30", "a b"),
        ("file:a%20b", "a b"),
    ],
)
def test_an_odd_address_opens_the_right_database(store, address, folder):
    store.rename(folder)
    Grid("s", ["iris"], ["cart"], ["split"]).run(jobs=1, store=address)
    assert [path.parent.name for path in Path().rglob("*.db*")] == [folder] and len(
        list(Path(folder).rglob("*.parquet"))
    ) == 1
    assert len(load_runs("s", store=folder)) == 1
    if version("mlflow") >= "3.19":  # earlier ones also make an empty folder, under the name as a URL spells it
        assert [path.name for path in Path().iterdir()] == [folder]


def test_reporting_needs_no_write_access_even_to_a_moved_store(store):
    Grid("s", ["iris"], ["cart"], ["split"]).run(jobs=1)
    store.rename("shelf")
    shutil.rmtree("shelf/.locks")
    before = {path: path.read_bytes() for path in Path("shelf").rglob("*") if path.is_file()}
    assert (
        "IF "
        in write_report("s", metric="roc_auc", store="sqlite:///file:shelf/mlflow.db?mode=ro&uri=true").read_text()
    )
    assert {path: path.read_bytes() for path in Path("shelf").rglob("*") if path.is_file()} == before


def test_a_missing_driver_is_named_and_no_password_shown(cli):
    done = cli("fit", "iris", "--store", "mssql+pymssql://me:secret@127.0.0.1:1/runs?password=secret")
    assert done.status == 2 and "driver pymssql" in done.err and "secret" not in done.err and done.err.count("\n") == 1


@pytest.mark.parametrize(
    ("pragma", "cause"), [("busy_timeout = 1", "is locked"), ("max_page_count = 1", "disk is full")]
)
def test_a_locked_or_full_store_gets_one_line(cli, store, pragma, cause):
    from sqlalchemy import Engine, event

    def hamper(connection, cursor, *_):
        cursor.execute(f"PRAGMA {pragma}")

    connect(Store.find())
    event.listen(Engine, "before_cursor_execute", hamper)
    try:
        with closing(sqlite3.connect(store / "mlflow.db")) as other:
            other.execute("BEGIN IMMEDIATE" if "locked" in cause else "VACUUM")
            done = cli("fit", "iris", "--method", "cart")
    finally:
        event.remove(Engine, "before_cursor_execute", hamper)
    assert done.status == 2 and cause in done.err.splitlines()[-1] and "Traceback" not in done.err and "IF " in done.out


def test_long_rules_wrap_with_their_class_in_view():
    tests = " AND ".join(f"column{number} <= 0.5" for number in range(12))
    text = f"IF {tests} THEN spam  [support 3, precision 100.0%]\nELSE ham  [support 1, precision 100.0%]"
    lines = wrapped(text).splitlines()
    assert max(map(len, lines)) <= 80 and wrapped(text).split() == text.split()
    assert lines[-2].startswith("  THEN spam") and lines[-1] == text.splitlines()[-1]


def test_the_dashboard_has_named_links_for_each_experiment_and_its_report(cli, store, client, tmp_path):
    for name in ("first", "second"):
        cli("compare", "iris", "--method", "cart", "--protocol", "split", "--experiment", name, "--jobs", 1)
    (tmp_path / "report.html").write_text("<p>page")
    Experiment(Store.find(store), "first").attach("report", tmp_path, ["report.html"])
    links = dict(line.rsplit(maxsplit=1) for line in named_links(Store.find(store), None, "").splitlines())
    assert [*links] == ["second", "second, means by competitor", "first", "first, means by competitor", "first, report"]
    assert links["first, report"].endswith("/artifacts/report.html?workflowType=machine_learning")
    assert "/artifacts/means.html" in links["first, means by competitor"]
    view = json.loads(client.get_experiment_by_name("first").tags["mlflow.sharedViewState.held-out"])
    assert "params.`protocol`" in view["selectedColumns"]


def test_an_experiment_is_found_however_many_are_newer(store, client, monkeypatch):
    wanted = client.create_experiment("old")
    monkeypatch.setattr(type(client), "search_experiments", lambda *_, **__: [])  # it is not on the first page
    assert Experiment(Store.find(), "old", create=False).id == wanted


def test_a_library_on_the_path_is_not_the_users_own_code(tmp_path, monkeypatch):
    (tmp_path / "far_library-1.0.dist-info").mkdir()
    (tmp_path / "far_library-1.0.dist-info/METADATA").write_text("Name: far-library\nVersion: 1.0\n")
    (tmp_path / "far_library-1.0.dist-info/RECORD").write_text("far_library.py,,\n")
    for name in ("far_library", "near_script"):
        (tmp_path / f"{name}.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(versions, "_distributions", packages_distributions)
    assert not versions.is_users(import_module("far_library"))
    assert versions.is_users(import_module("near_script"))
