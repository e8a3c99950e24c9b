"""The commands that run and review many runs."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Exit, Option

from suffrage.cli import options
from suffrage.errors import UserError, listed
from suffrage.progress import say

if TYPE_CHECKING:
    from suffrage.experiments.execution.verification import Difference
    from suffrage.experiments.tracking.records import Record
    from suffrage.tables import Table


def _finish(records: "list[Record]", tables: "list[Table]", as_json: bool) -> str:
    """Print a study's results and return that text, or end with status 1 if a run failed."""
    if as_json:
        output = json.dumps([record.summary() for record in records], indent=1)
    else:
        output = "\n\n".join(table.text() for table in tables)
    print(output)
    if failed := sum(not record.finished for record in records):
        say(f"{failed} of {len(records)} runs failed. Their tracebacks are in MLflow, and a rerun retries them.")
        raise Exit(1)
    return output


def _print_plan(count: int, reasons: dict[str, str], as_json: bool) -> None:
    if as_json:
        print(json.dumps({"runs": count, "to_do": reasons}, indent=1))
    else:
        print(f"{count} runs", f"{len(reasons)} to do", *(f"{run}: {why}" for run, why in reasons.items()), sep="\n")


def _print_differences(count: int, differences: "list[Difference]", as_json: bool) -> None:
    if as_json:
        print(json.dumps({"runs": count, "differences": [asdict(difference) for difference in differences]}, indent=1))
    elif differences:
        print(*differences, f"{len({difference.run for difference in differences})} of {count} runs differ.", sep="\n")
    else:
        print(f"{count} of {count} runs gave the stored figures.")
    if differences:
        raise Exit(1)


def _thesis_tables(names: list[str]) -> list[str]:
    from suffrage.data.readers.formats import THESIS_TABLES

    for name in names:
        if name not in THESIS_TABLES:
            raise UserError(f"the thesis has no table {name!r}; choose from {listed(THESIS_TABLES)}")
    return list(dict.fromkeys(names))


def compare(
    context: Context,
    data: Annotated[list[str], Argument(help="Table files, folders of recordings, or names such as iris or monk:2.")],
    method: Annotated[list[str] | None, Option(help="A learner. May be repeated. Default: all that apply.")] = None,
    protocol: Annotated[
        list[str] | None, Option(help="train, cv, repeated-cv, 5x2cv, split or given. Default: cv.")
    ] = None,
    share: Annotated[float | None, Option(help="The share of the rows that `split` trains on. Default: 0.66.")] = None,
    target: options.Target = None,
    drop: options.Drop = None,
    group: options.Group = None,
    time: options.Time = None,
    weight: options.Weight = None,
    derive: options.Derive = None,
    positive: options.Positive = None,
    keep: options.Keep = None,
    categorical: options.Categorical = None,
    ordered: options.Ordered = None,
    codes: options.Codes = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    features: options.Features = None,
    channel: options.Channel = None,
    window: options.Window = None,
    sensitivity: options.Sensitivity = None,
    dead_time: options.DeadTime = None,
    gain_range: options.GainRange = None,
    copies: options.Copies = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    experiment: Annotated[str, Option(help="The MLflow experiment to log to.")] = "compare",
    store: options.StorePlace = None,
    jobs: options.Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Compare methods on the same folds.

    Example: suffrage compare iris --method suffrage-ga --method cart
    """
    from suffrage.experiments.evaluation.runs import Run
    from suffrage.experiments.execution.runner import run_all
    from suffrage.experiments.methods.competitors import share_settings
    from suffrage.experiments.methods.user_code import competitor_for
    from suffrage.experiments.protocols import find_protocol
    from suffrage.experiments.reporting.overview import run_tables
    from suffrage.learners import general_methods

    params = options.parse_settings(settings, derive)
    competitors = [competitor_for(name, Path(), params) for name in dict.fromkeys(method or general_methods())]
    datasets = [options.read_data(source, context.params) for source in data]
    if not method and any(dataset.written_out.weights is not None for dataset in datasets):
        competitors = [competitor for competitor in competitors if competitor.takes_weights]
    competitors = share_settings(competitors, params)
    names = protocol or ["cv" if share is None else "split"]
    protocols = [
        find_protocol(name, **options.given(share=share) if name == "split" or "split" not in names else {})
        for name in names
    ]
    runs = [Run(d, c, p, seed, tuple(positive or ())) for d in datasets for p in protocols for c in competitors]
    records = run_all(experiment, runs, store=store, jobs=jobs)
    _finish(records, run_tables(records), as_json)


def grid(
    file: Annotated[Path, Argument(metavar="GRID.toml", help="Data sets x methods x parameters x protocols x seeds.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Check the file, and list what would be run and why.")] = False,
    verify: Annotated[
        bool, Option("--verify", help="Run a finished study again without logging, and list the figures that differ.")
    ] = False,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Fail a run that takes longer.")] = None,
    log_models: Annotated[bool, Option("--log-models", help="Also log each run as an MLflow model.")] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    store: options.StorePlace = None,
    jobs: options.Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a study. Running it again does only what is missing or failed.

    Example: suffrage grid study.toml --jobs 4

    A small study.toml has three lines: name = "study", datasets = ["iris"] and methods = ["rule-list", "cart"].
    """
    from suffrage.cli.receipts import Receipt
    from suffrage.experiments.tracking.store import Store

    receipt = Receipt(file, Store.find(store), (timeout, log_models, scheduler, as_json))
    if not (dry_run or verify) and (repeat := receipt.read()):
        say(repeat[0])
        print(repeat[1])
        return

    from suffrage.experiments.execution import verification
    from suffrage.experiments.execution.runner import runs_to_do
    from suffrage.experiments.reporting.overview import run_tables
    from suffrage.experiments.studies.grid import Grid

    if verify and (dry_run or log_models):
        raise UserError("--verify runs the study and logs nothing; drop --dry-run and --log-models")
    study = replace(Grid.from_file(file), **options.given(timeout=timeout, log_models=log_models or None))
    if dry_run:
        _print_plan(*runs_to_do(study.name, study.runs(), store), as_json)
        return
    if verify:
        runs = replace(study, log_models=False).runs()
        found = verification.verify(
            study.name, runs, store=store, jobs=jobs, scheduler=scheduler, timeout=study.timeout
        )
        _print_differences(*found, as_json)
        return
    records = study.run(jobs=jobs, scheduler=scheduler, store=store)
    receipt.write(study.name, records, _finish(records, run_tables(records), as_json))


def report(
    study: Annotated[
        str, Argument(help="A grid file, an experiment's name such as compare, or an earlier report's runs.json.")
    ],
    metric: Annotated[
        str | None, Option(help="Such as roc_auc, g_mean, n_conditions or module:function. Default: accuracy.")
    ] = None,
    label: Annotated[str | None, Option("--class", metavar="NAME", help="The class to score.")] = None,
    baseline: Annotated[str | None, Option(help="The competitor to test against. Default: the grid's first.")] = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Keep only this competitor or data set. May be repeated.")
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="NAME", help="Leave out this competitor or data set. May be repeated.")
    ] = None,
    against: Annotated[
        Literal["generation", "evaluations"] | None,
        Option(help="The axis of the logbooks' curves. Default: generation."),
    ] = None,
    target_accuracy: Annotated[
        float | None, Option(metavar="SHARE", help="Count the runs that reach this, such as 0.99. Default: the grid's.")
    ] = None,
    all_plots: Annotated[bool, Option("--all-plots", help="Write every plot as PDF, SVG and CSV.")] = False,
    out: Annotated[Path | None, Option(help="The folder to write to. Default: results/EXPERIMENT.")] = None,
    store: Annotated[
        list[str] | None,
        Option(help="A folder or an MLflow URI. May be repeated. Default: MLFLOW_TRACKING_URI, or else ./mlruns."),
    ] = None,
) -> None:
    """Write an HTML page of tables, significance tests and plots, and print its path.

    Example: suffrage report study.toml --baseline cart
    """
    from suffrage.experiments.reporting.report import write_report
    from suffrage.experiments.studies.grid import Grid

    print(
        write_report(
            Grid.from_file(study) if study.lower().endswith(".toml") else study,
            out,
            metric=metric,
            score_class=label,
            baseline=baseline,
            only=only or (),
            without=without or (),
            against=against,
            target_accuracy=target_accuracy,
            all_plots=all_plots,
            store=store,
        )
    )


def reproduce(
    study: Annotated[
        Literal["thesis", "impacts"], Argument(help="Santos (2008), or Mendoza (2000) on simulated sounds.")
    ],
    out: Annotated[Path | None, Option(help="The folder for tables and plots. Default: results/STUDY.")] = None,
    table: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="For thesis: run only this table, such as iris. May be repeated. Default: all four."
        ),
    ] = None,
    seed: options.Seed = 0,
    store: options.StorePlace = None,
    jobs: options.Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a paper's experiment, and write its tables and plots.

    Example: suffrage reproduce thesis
    """
    from suffrage.experiments.papers.impacts import reproduce_impacts
    from suffrage.experiments.papers.thesis import reproduce_thesis

    out = out or Path("results", study)
    if study == "thesis":
        chosen = options.given(tables=_thesis_tables(table) if table else None)
        records, tables = reproduce_thesis(out, seed=seed, store=store, jobs=jobs, **chosen)
    elif table:
        raise UserError("--table applies only to `reproduce thesis`; leave it out")
    else:
        records, tables = reproduce_impacts(out, seed=seed, store=store, jobs=jobs)
    say(f"Tables and plots are in {out}. `suffrage ui` shows the runs.")
    _finish(records, tables, as_json)


def ui(
    experiment: Annotated[str | None, Argument(help="The experiment to link to. Default: all.")] = None,
    port: Annotated[int, Option(min=1, max=65535)] = 5000,
    store: options.StorePlace = None,
) -> None:
    """Start MLflow's dashboard on this machine, and print links to the runs and reports. Ctrl-C stops it.

    Example: suffrage ui thesis --port 5001
    """
    from suffrage.experiments.tracking.dashboard import serve
    from suffrage.experiments.tracking.store import Store

    serve(Store.find(store), port, experiment, lambda links: print(links, flush=True))
