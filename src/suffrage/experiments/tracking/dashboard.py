"""MLflow's dashboard, on this machine only."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import quote, urlencode

from suffrage.errors import UserError
from suffrage.experiments.tracking.pages import COORDINATES
from suffrage.experiments.tracking.store import Store
from suffrage.processes import OWN_GROUP, stop

HOST, NOT_GENAI = "127.0.0.1", "workflowType=machine_learning"
COLUMNS = (*(f"params.`{name}`" for name in COORDINATES), "metrics.`accuracy`", "metrics.`n_conditions`")
LAYOUT = {
    "selectedColumns": COLUMNS,
    "columnOrder": ("attributes.`Run Name`", "runDateAndNestInfo", *COLUMNS, "duration"),
    "columnWidths": {"runDateAndNestInfo": 50, "params.`dataset`": 140, "params.`competitor`": 190},
}


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _pages(store: Store, name: str) -> Iterator[tuple[str, str]]:
    """An experiment's pages, each with its title."""
    from suffrage.experiments.tracking.experiment import Experiment

    experiment = Experiment(store, name, create=False)
    runs = f"/#/experiments/{experiment.id}/runs"
    has_held_out = experiment.has_runs(held_out := "params.protocol != 'train'")
    search = {"searchFilter": held_out if has_held_out else "", "orderByKey": "params.`dataset`"}
    pages = {name: f"{runs}?{NOT_GENAI}&{urlencode(search)}"}
    with suppress(UserError):  # a server may not let us write
        if store.is_writable:  # MLflow takes columns and groups only from a view that is saved in the experiment
            view = search | {"orderByAsc": True, **LAYOUT}
            experiment.set_tag("mlflow.sharedViewState.held-out", json.dumps(view))
            pages[name] = f"{runs}?{NOT_GENAI}&viewStateShareKey=held-out"
            if not experiment.is_copy:  # a copy has its own database, but the store's artifacts
                experiment.renew_pages(add_means=True)
    yield from pages.items()
    for title, run_id, file in experiment.reports():
        yield f"{name}, {title}", f"{runs}/{run_id}/artifacts/{quote(file)}?{NOT_GENAI}"


def named_links(store: Store, experiment: str | None, address: str) -> str:
    """A line for each page of one experiment, or of all, on the dashboard at `address`."""
    from suffrage.experiments.tracking.experiment import experiment_names

    pages = [page for name in ([experiment] if experiment else experiment_names(store)) for page in _pages(store, name)]
    width = max((len(title) for title, _ in pages), default=0)
    return "\n".join(f"{title:{width}}  {address}{page}" for title, page in pages) or address


def serve(store: Store, port: int, experiment: str | None, announce: Callable[[str], None]) -> None:
    """Call `announce` with the links once they open, and serve until interrupted."""
    if not store.is_server and _listening(port):
        raise UserError(f"port {port} is in use; choose another with --port")
    store.check_exists()

    links = named_links(store, experiment, store.shown if store.is_server else f"http://{HOST}:{port}")
    if store.is_server:
        announce(links)
        return
    from suffrage.experiments.tracking.client import connect

    address = connect(store).tracking_uri  # a copy's, if an older MLflow wrote the store
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    settings = {"MLFLOW_BACKEND_STORE_URI": address, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(
        [*command, "--no-serve-artifacts", "--uvicorn-opts", "--log-level warning"],
        env=dict(os.environ) | settings,
        stdout=sys.stderr,
        **OWN_GROUP,
    )
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP", "SIGBREAK"):  # each system has two of these
            signal.signal(ending, signal.default_int_handler)
    try:
        while server.poll() is None and not _listening(port):
            time.sleep(0.2)
        if server.poll() is None:
            announce(links)
        raise UserError(f"MLflow's server stopped with status {server.wait()}; its messages are above")
    except KeyboardInterrupt:
        stop(server, gently=True)
        server.wait()
