"""Stores that an older MLflow wrote."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from suffrage import Grid, load_curves, load_models, load_predictions, load_runs
from suffrage.errors import UserError
from suffrage.experiments.tracking.client import connect
from suffrage.experiments.tracking.dashboard import named_links
from suffrage.experiments.tracking.schemas import older_schema, safe_to_open
from suffrage.experiments.tracking.store import Store

OLD = "bf29a5ff90ea"
COMPARE = ("compare", "iris", "--method", "cart", "--protocol", "split", "--experiment", "s", "--jobs", 1)


@pytest.fixture(scope="session")
def old_database(made_once):
    def older_mlflow(folder):
        from alembic import command
        from mlflow.store.db.utils import _get_alembic_config
        from mlflow.store.tracking.dbmodels.initial_models import Base
        from sqlalchemy import NullPool, create_engine

        place = Store.find(folder)
        place.database.parent.mkdir(parents=True, exist_ok=True)
        Base.metadata.create_all(create_engine(place.uri, poolclass=NullPool))
        command.upgrade(_get_alembic_config(place.uri), OLD)
        return place.database

    return made_once(older_mlflow)


@pytest.fixture
def old(cli, store, old_database):
    """The folder `old`, which holds one run under the old schema, and has been moved."""
    cli(*COMPARE)
    shutil.copytree(store, "old", ignore=shutil.ignore_patterns(".locks"))
    shutil.copy(old_database, "old/mlflow.db")
    with closing(sqlite3.connect("old/mlflow.db")) as database, database:
        database.execute("ATTACH ? AS new", [str(store / "mlflow.db")])
        for table in ("experiments", "runs", "params", "tags", "metrics", "latest_metrics"):
            columns = ", ".join(f'"{row[1]}"' for row in database.execute(f"PRAGMA main.table_info({table})"))
            database.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM new.{table}")
    shutil.rmtree(store / "suffrage-artifacts")
    return Path("old")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def dump(file):
    with closing(sqlite3.connect(file)) as database:
        return list(database.iterdump())


def test_reading_an_older_store_gives_its_runs_and_changes_nothing(cli, old):
    before = contents(old)
    report = cli("report", "s", "--store", old)
    assert report.status == 0
    assert "temporary copy" in report.err
    assert "not kept in MLflow" in report.err
    assert cli("report", "s", "--store", "sqlite:///file:old/mlflow.db?mode=ro&uri=true").status == 0
    (run,) = load_runs("s", store=old).itertuples()
    assert run.accuracy > 0.8
    assert len(load_predictions(run, store=old)) > 20
    assert len(load_models(run, store=old)) == 1
    assert len(load_curves("s", by_fold=True, store=old)) == 1
    Path("s.toml").write_text('name = "s"\ndatasets = ["iris"]\nmethods = ["cart"]\nprotocols = ["split"]\n')
    assert cli("grid", "s.toml", "--dry-run", "--store", old).status == 0
    assert cli("grid", "s.toml", "--verify", "--jobs", 1, "--store", old).status == 0
    assert "viewStateShareKey" in named_links(Store.find(old), None, "")
    assert connect(Store.find(old)).list_artifacts(run.run_id)  # as the dashboard finds them
    assert contents(old) == before


def test_writing_to_an_older_store_first_makes_a_copy_and_says_so(cli, old):
    before = dump(old / "mlflow.db")
    done = cli(*COMPARE, "--store", old)
    (backup,) = old.glob("*.backup")
    assert "0 runs to do, 1 already" in done.err
    assert backup.name in done.err
    assert dump(backup) == before
    assert older_schema(Store.find(old)) is None
    assert "older MLflow" not in cli(*COMPARE, "--store", old).err
    assert list(old.glob("*.backup")) == [backup]


def test_an_older_store_that_is_opened_read_only_is_not_migrated_for_writing(store, old_database):
    shutil.copy(old_database, store / "mlflow.db")
    with pytest.raises(UserError, match="read-only"):
        Grid("s", ["iris"], ["cart"], ["split"]).run(jobs=1, store="sqlite:///mlruns/mlflow.db?mode=ro")
    assert older_schema(Store.find()) == OLD


def test_an_older_database_server_is_refused_with_the_command(old_database, monkeypatch):
    monkeypatch.setattr(Store, "is_database_server", True)
    with pytest.raises(UserError, match="mlflow db upgrade"):
        safe_to_open(Store(Store.find(old_database).uri), writing=False)


def test_another_programs_database_gets_no_tables(cli):
    with closing(sqlite3.connect("other.db")) as database:
        database.execute("CREATE TABLE sales (price)")
    before = Path("other.db").read_bytes()
    assert "cannot use" in cli("report", "s", "--store", "sqlite:///other.db?mode=ro").err
    assert Path("other.db").read_bytes() == before
