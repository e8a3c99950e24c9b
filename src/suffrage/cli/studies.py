"""The commands that run and review many runs."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from suffrage.cli import options

if TYPE_CHECKING:
    from suffrage.experiments.records import Record
    from suffrage.experiments.tables import Table


def _finish(records: "list[Record]", tables: "list[Table]", as_json: bool) -> None:
    from suffrage.experiments.progress import say

    if as_json:
        print(json.dumps([record.summary() for record in records], indent=1))
    else:
        print("\n\n".join(table.text() for table in tables))
    if failed := sum(not record.finished for record in records):
        say(f"{failed} of {len(records)} runs failed. Their tracebacks are in MLflow, and a rerun retries them.")
        raise Exit(1)


def compare(
    data: Annotated[list[str], Argument(help="Table files, or embedded tables such as iris.")],
    method: Annotated[list[str] | None, Option(help="A learner. May be repeated. Default: all.")] = None,
    protocol: Annotated[list[str] | None, Option(help="train, cv or split. Default: cv.")] = None,
    target: options.Target = None,
    drop: options.Drop = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    experiment: Annotated[str, Option(help="The MLflow experiment to log to.")] = "compare",
    store: options.StorePlace = None,
    jobs: options.Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Compare methods on the same folds.

    Example: suffrage compare plant.csv --method suffrage-ga --method cart
    """
    from suffrage.data.table import read_table
    from suffrage.experiments.methods import METHODS, share_settings
    from suffrage.experiments.overview import run_tables
    from suffrage.experiments.protocols import Protocol
    from suffrage.experiments.runner import run_all
    from suffrage.experiments.runs import Run

    competitors = share_settings(method or list(METHODS), options.parse_settings(settings))
    datasets = [read_table(source, target, drop=drop or ()) for source in data]
    runs = [Run(d, c, Protocol(p), seed) for d in datasets for p in protocol or ["cv"] for c in competitors]
    records = run_all(experiment, runs, store=store, jobs=jobs)
    _finish(records, run_tables(records), as_json)


def reproduce(
    study: Annotated[Literal["thesis"], Argument(help="thesis: Santos (2008).")],
    out: Annotated[Path | None, Option(help="The folder for tables and plots. Default: results/STUDY.")] = None,
    seed: options.Seed = 0,
    store: options.StorePlace = None,
    jobs: options.Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a paper's experiment, and write its tables and plots.

    Example: suffrage reproduce thesis
    """
    from suffrage.experiments.progress import say
    from suffrage.experiments.thesis import reproduce_thesis

    out = out or Path("results", study)
    records, tables = reproduce_thesis(out, seed=seed, store=store, jobs=jobs)
    say(f"Tables and plots are in {out}. `suffrage ui` shows the runs.")
    _finish(records, tables, as_json)


def ui(
    experiment: Annotated[str | None, Argument(help="The experiment to open. Default: the newest.")] = None,
    port: Annotated[int, Option(min=1, max=65535)] = 5000,
    store: options.StorePlace = None,
) -> None:
    """Start MLflow's dashboard on this machine, and print a link to the runs. Ctrl-C stops it.

    Example: suffrage ui thesis --port 5001
    """
    from suffrage.experiments.dashboard import serve
    from suffrage.experiments.store import Store

    serve(Store.find(store), port, experiment, lambda link: print(link, flush=True))
