import os
import shutil
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import patch

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--database-servers", action="store_true", help="also run SQL on PostgreSQL and MariaDB")


@pytest.fixture(autouse=True)
def own_parts_only():
    """What one test adds to the package's mappings must not reach the next."""
    from suffrage.experiments.metrics import METRICS
    from suffrage.experiments.protocols import PROTOCOLS
    from suffrage.learners import METHODS
    from suffrage.model.exports import EXPORTS
    from suffrage.model.kinds import KINDS

    with ExitStack() as stack:
        for mapping in (METHODS, KINDS, METRICS, PROTOCOLS, EXPORTS):
            stack.enter_context(patch.dict(mapping))
        yield


@pytest.fixture(autouse=True)
def one_job_in_this_process(request, monkeypatch):
    """A worker takes seconds to start, so only the tests of processes use one for a single job."""
    if "execution" not in request.path.parts:
        monkeypatch.setattr("suffrage.experiments.execution.runner.can_travel", lambda runs: False)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    from suffrage.experiments.tracking.client import connect
    from suffrage.experiments.tracking.store import Store

    place = Store.find(tmp_path_factory.mktemp("template"))
    connect(place)
    return place.database


@pytest.fixture
def store(tmp_path, monkeypatch, empty_database):
    """./mlruns in a scratch working folder. Copying a database saves seconds over creating one."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mlruns").mkdir()
    shutil.copy(empty_database, tmp_path / "mlruns")
    return tmp_path / "mlruns"


@pytest.fixture
def client(store):
    from suffrage.experiments.tracking.client import connect
    from suffrage.experiments.tracking.store import Store

    return connect(Store.find(store))


@pytest.fixture
def cli(store, capsys):
    from suffrage.cli import run

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
