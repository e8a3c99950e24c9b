"""Grids in real processes: workers, Dask, servers and signals, all on loopback."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.request import Request, urlopen

import psutil
import pytest

from suffrage import Grid, load_predictions, load_runs
from suffrage.cli.receipts import Receipt
from suffrage.experiments.execution import executors
from suffrage.experiments.tracking.store import Store

GRID = """
name = "study"
datasets = ["iris"]
protocols = ["split"]
seeds = [0, 1, 2]

[[methods]]
method = ["cart", "mine:Mine"]
"""
# It draws from the global generator, as stock DEAP operators do.
LEARNER = """
import os, random, time
from pathlib import Path
from sklearn.tree import DecisionTreeClassifier

class Mine(DecisionTreeClassifier):
    def fit(self, X, y):
        print("chatter")
        with Path({folder!r}, "started").open("a") as started:
            print(os.getpid(), file=started)
        try:
            Path({folder!r}, "crash").unlink()
            os.kill(os.getpid(), 9)
        except FileNotFoundError:
            pass
        while Path({folder!r}, "hold").exists():
            time.sleep(0.05)
        rows = random.sample(range(len(y)), 8)
        return super().fit(X.iloc[rows], y.iloc[rows])
"""


@pytest.fixture(autouse=True)
def study(store):
    Path("study").mkdir()
    Path("study/grid.toml").write_text(GRID)
    Path("study/mine.py").write_text(LEARNER.format(folder=str(Path.cwd())))


@contextmanager
def started(*arguments, **options):
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def figures(cli, *arguments):
    done = cli("grid", "study/grid.toml", "--json", *arguments)
    assert done.status == 0, done.err
    return [(r["method"], r["seed"], r["accuracy"], r["n_rules"]) for r in json.loads(done.out)]


def statuses(folder):
    with closing(sqlite3.connect(f"{folder}/mlflow.db")) as database:
        return [status for (status,) in database.execute("SELECT status FROM runs WHERE lifecycle_stage = 'active'")]


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@contextmanager
def held_grid(*arguments):
    """A grid, and the process of one of its runs that is waiting."""
    Path("started").unlink(missing_ok=True)
    with started("suffrage", "grid", "study/grid.toml", *arguments, stderr=subprocess.PIPE, text=True) as grid:
        wait_for(lambda: Path("started").exists() and Path("started").read_text())
        yield grid, psutil.Process(int(Path("started").read_text().split()[0]))


def test_one_job_two_jobs_and_dask_agree_even_if_a_worker_dies(cli):
    def afresh(name, *arguments):
        Path("study/grid.toml").write_text(GRID.replace('"study"', f'"{name}"'))
        return figures(cli, *arguments)

    Path("crash").touch()
    expected, port = afresh("one", "--jobs", 1), free_port()
    assert not Path("crash").exists()
    Path("crash").touch()
    assert afresh("two", "--jobs", 2) == expected and not Path("crash").exists()
    Path("elsewhere").mkdir()
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    with (
        started("dask", "scheduler", "--port", port, *local, cwd="elsewhere") as scheduler,
        started("dask", "worker", address, "--nworkers", 1, "--nthreads", 2, *local, cwd="elsewhere"),
    ):
        wait_for(lambda: listening(port))
        Path("crash").touch()
        assert afresh("dask", "--scheduler", address) == expected and not Path("crash").exists()
        Path("hold").touch()
        Path("study/grid.toml").write_text(GRID.replace('"cart", ', ""))
        with held_grid("--scheduler", address) as (grid, run):
            os.killpg(grid.pid, signal.SIGINT)
            assert "Traceback" not in grid.communicate(timeout=60)[1] and grid.returncode == 130
            wait_for(lambda: is_gone(run))
        with held_grid("--scheduler", address) as (grid, _):
            scheduler.kill()
            *_, progress, last = grid.communicate(timeout=100)[1].splitlines()
            assert (
                grid.returncode == 2 and "0/3" in progress and last.startswith("error: the Dask scheduler has stopped")
            )
        assert statuses("mlruns") == ["FINISHED"] * 18


def test_a_run_that_hangs_fails_at_its_timeout_and_the_others_finish(cli):
    Path("hold").touch()
    Path("study/grid.toml").write_text(
        GRID.replace("[0, 1, 2]", "[0]\ntimeout = 3").replace('"cart", "mine:Mine"', '"mine:Mine", "cart"')
    )
    done = cli("grid", "study/grid.toml", "--jobs", 1, "--json")
    hung, quick = json.loads(done.out)
    assert done.status == 1 and "timeout of 3 s" in hung["error"] and quick["status"] == "finished"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_grid_leaves_no_worker_and_a_rerun_records_each_run_once(cli, how):
    Path("hold").touch()
    with started("suffrage", "grid", "study/grid.toml", "--jobs", 2, stderr=subprocess.PIPE) as grid:
        wait_for(lambda: Path("started").exists() and statuses("mlruns"))
        workers = psutil.Process(grid.pid).children(recursive=True)
        os.killpg(grid.pid, how)
        assert b"Traceback" not in grid.communicate(timeout=60)[1]  # which waits for the workers' end of the pipe too
        assert grid.returncode == (130 if how == signal.SIGINT else -how) and len(workers) == 2
        wait_for(lambda: all(map(is_gone, workers)))
    Path("hold").unlink()
    assert len(figures(cli, "--jobs", 1)) == 6 and statuses("mlruns") == ["FINISHED"] * 6


def test_mlflow_serves_a_fitted_model(cli, store):
    Path("codes.csv").write_text("code,state\n" + "01,ok\n02,bad\n03,ok\n1,bad\n" * 10)
    run_id = cli("fit", "codes.csv", "--method", "cart", "--no-validate").err.split("Logged run ")[1].split()[0]
    port, path = free_port(), f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{store}/mlflow.db", "PATH": path}
    command = ("mlflow", "models", "serve", "-m", f"runs:/{run_id}/model", "--env-manager", "local", "--port", port)
    with started(*command, env=settings):
        wait_for(lambda: listening(port))
        request = Request(
            f"http://127.0.0.1:{port}/invocations", b"code\n01\n02\n03\n1\n", {"Content-Type": "text/csv"}
        )
        with urlopen(request) as answer:
            assert json.load(answer) == {"predictions": ["ok", "bad", "ok", "bad"]}


def test_two_grids_finish_on_a_new_store_whose_creation_was_killed():
    command = ("suffrage", "grid", "study/grid.toml", "--jobs", 1, "--store", "new")
    with started(*command):
        wait_for(Path("new/.locks").exists)
    with started(*command) as first, started(*command) as second:
        assert (first.wait(120), second.wait(120)) == (0, 0)
    assert statuses("new") == ["FINISHED"] * 6


def test_a_real_server_up_and_down(cli):
    port = free_port()
    address, settings = f"http://127.0.0.1:{port}", os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    down = cli("grid", "study/grid.toml", "--store", address)
    assert down.status == 2 and "does not answer" in down.err
    options = (
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "--workers",
        1,
        "--backend-store-uri",
        "sqlite:///mlruns/mlflow.db",
    )
    with started("mlflow", "server", *options, env=settings):
        wait_for(lambda: listening(port))
        assert figures(cli, "--store", address, "--jobs", 1) == figures(cli, "--store", address, "--jobs", 1)
        assert statuses("mlruns") == ["FINISHED"] * 6
        assert "IF " in Path(cli("report", "study", "--store", address).out.strip()).read_text()
        assert len(load_predictions(load_runs("study", store=address).iloc[0], store=address)) == 51
        assert cli("fit", "iris", "--method", "cart", "--store", f"{address}/?a=b#/experiments").status == 0


def test_the_dashboard_prints_a_link_to_the_runs_and_stops(cli):
    figures(cli, "--jobs", 1)
    port = free_port()
    with started("suffrage", "ui", "--port", port, stdout=subprocess.PIPE, text=True) as ui:
        try:
            link = ui.stdout.readline().split()[-1]
            assert (
                link
                == f"http://127.0.0.1:{port}/#/experiments/1/runs?workflowType=machine_learning&viewStateShareKey=held-out"
            )
            with urlopen(f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/get?experiment_id=1") as answer:
                tags = {tag["key"]: tag["value"] for tag in json.load(answer)["experiment"]["tags"]}
            view = json.loads(tags["mlflow.sharedViewState.held-out"])
            assert "metrics.`accuracy`" in view["selectedColumns"] and "train" in view["searchFilter"]
        finally:
            ui.terminate()
            ui.wait(60)
    wait_for(lambda: not listening(port))


def test_runs_are_pickled_by_the_thread_that_logs_them(monkeypatch):
    """Logging changes a table's caches, and another thread that was pickling the table then stopped the grid."""
    threads, pickled = [], executors.pickled

    def pickled_and_noted(run):
        threads.append(threading.current_thread())
        return pickled(run)

    monkeypatch.setattr(executors, "pickled", pickled_and_noted)
    records = Grid("s", ["iris"], ["cart"], ["split"], [0, 1]).run(jobs=1)
    assert all(record.finished for record in records)
    assert len(threads) >= 2 and set(threads) == {threading.current_thread()}


def worker_of(seed, method="mine:Mine"):
    """Run a grid of one run, and give the process that fitted it."""
    (record,) = Grid("again", ["iris"], [method], ["split"], [seed], folder=Path("study")).run(jobs=1)
    assert record.finished
    return int(Path("started").read_text().split()[-1])


def test_a_worker_serves_the_next_study_until_the_users_code_changes():
    module = Path("study/mine.py")
    top_level = "from deap import creator\nassert __loader__.__module__ != '{}' or not hasattr(creator, 'Own')\n"
    top_level = top_level.format("suffrage.experiments.user_modules")
    module.write_text(f"{module.read_text()}{top_level}creator.create('Own', list)\nopen('imports', 'a').write('x')\n")
    first = worker_of(0)
    n_imports = len(Path("imports").read_text())
    assert worker_of(1) == first
    assert len(Path("imports").read_text()) == 2 * n_imports
    module.write_text(module.read_text().replace("8)", "9)"))
    assert (third := worker_of(1)) != first
    assert not psutil.pid_exists(first)
    executors.end_resting_workers()
    assert not psutil.pid_exists(third)


def test_a_repeated_grid_skips_the_slow_imports_until_a_file_changes():
    def grid():
        command = [sys.executable, "-X", "importtime", "-m", "suffrage", "grid", "own.toml", "--jobs", "1"]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    Path("own.csv").write_text("x,y\n" + "".join(f"{n % 17},{'ab'[n % 17 > 8]}\n" for n in range(60)))
    Path("own.toml").write_text('datasets = [{ path = "own.csv" }]\nmethods = ["cart"]\nprotocols = ["split"]')
    first, repeat = grid(), grid()
    assert repeat.stdout == first.stdout
    assert "0 runs to do, 1 already" in repeat.stderr
    assert "sklearn" not in repeat.stderr

    def state():
        receipt = Receipt(Path("own.toml"), Store.find(), None)
        return receipt._state([str(result.parent)])

    (result,) = Store.find().database.parent.rglob("result.json")
    for file in (result, Path("own.csv"), Path("own.toml"), Store.find().database):
        before = state()
        assert state() == before
        file.write_bytes(file.read_bytes() + b"\n")
        assert state() != before
