import gc
import os
import pickle
import shutil
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import patch

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
# The tables are small and the cores are busy, so further threads would only spin. Child processes inherit this.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import settings

gc.set_threshold(300_000)  # as the command does, or the collector walks the libraries' objects again and again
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
def made_once(tmp_path_factory):
    """Give what `make(folder)` returned to whichever of the session's processes asked first."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def once(make):
        answer = root / f"{make.__name__}.pickle"
        with FileLock(answer.with_suffix(".lock")):
            if not answer.exists():
                answer.write_bytes(pickle.dumps(make(tmp_path_factory.mktemp(make.__name__))))
        return pickle.loads(answer.read_bytes())

    return once


@pytest.fixture(scope="session")
def empty_database(made_once):
    def template(folder):
        from suffrage.experiments.tracking.client import connect
        from suffrage.experiments.tracking.store import Store

        connect(place := Store.find(folder))
        return place.database

    return made_once(template)


@pytest.fixture(scope="session")
def thesis_study(made_once, empty_database):
    """The thesis's study on iris: its store, its folder of results, and what it returned."""

    def thesis(folder):
        from suffrage.experiments.papers.thesis import reproduce_thesis

        (store := folder / "mlruns").mkdir()
        shutil.copy(empty_database, store)
        with patch("suffrage.experiments.execution.runner.can_travel", return_value=False):
            records, tables = reproduce_thesis(folder / "out", store=str(store), jobs=1, tables=["iris"])
        runs = [SimpleNamespace(metrics=r.metrics, competitor=r.competitor, protocol=r.protocol) for r in records]
        return SimpleNamespace(store=store, out=folder / "out", records=runs, tables=tables)

    return made_once(thesis)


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
