"""MLflow's dashboard, on this machine only."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlencode

from suffrage.errors import UserError
from suffrage.experiments.tracking.store import Store

HOST, VIEW = "127.0.0.1", "held-out"
COLUMNS = ("metrics.`accuracy`", "metrics.`n_conditions`", "params.`dataset`", "params.`competitor`")


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _runs_page(store: Store, name: str | None) -> str:
    """MLflow takes the columns to show only from a view that is saved in the experiment."""
    from suffrage.experiments.tracking.experiment import Experiment

    experiment = Experiment(store, name, create=False)
    page = f"/#/experiments/{experiment.id}/runs?workflowType=machine_learning"
    has_held_out = experiment.has_runs(held_out := "params.protocol != 'train'")
    search = {"searchFilter": held_out if has_held_out else "", "orderByKey": "params.`dataset`"}
    with suppress(UserError):  # a server may not let us write
        if store.is_writable:
            experiment.save_view(VIEW, search | {"orderByAsc": True, "selectedColumns": COLUMNS})
            return f"{page}&viewStateShareKey={VIEW}"
    return f"{page}&{urlencode(search)}"


def serve(store: Store, port: int, experiment: str | None, announce: Callable[[str], None]) -> None:
    """Call `announce` with a link to the runs table once it opens, and serve until interrupted."""
    if not store.is_server and _listening(port):
        raise UserError(f"port {port} is in use; choose another with --port")
    store.check_exists()

    page = _runs_page(store, experiment)
    if store.is_server:
        announce(store.shown + page)
        return
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    settings = {"MLFLOW_BACKEND_STORE_URI": store.uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(
        [*command, "--no-serve-artifacts", "--uvicorn-opts", "--log-level warning"],
        env=dict(os.environ) | settings,
        stdout=sys.stderr,
        start_new_session=True,
    )
    for name in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(name, signal.default_int_handler)
    try:
        while server.poll() is None and not _listening(port):
            time.sleep(0.2)
        if server.poll() is None:
            announce(f"http://{HOST}:{port}{page}")
        raise UserError(f"MLflow's server stopped with status {server.wait()}; its messages are above")
    except KeyboardInterrupt:
        os.killpg(server.pid, signal.SIGTERM)  # the server has children of its own
        server.wait()
