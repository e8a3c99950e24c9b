"""A report on an experiment, built from MLflow alone."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from suffrage.constraints import SHARE
from suffrage.errors import UserError, listed, unknown
from suffrage.experiments.methods.competitors import AIM
from suffrage.experiments.methods.user_code import is_reference
from suffrage.experiments.reporting import plots
from suffrage.experiments.reporting.comparison import grid_order, on_shared_seeds, shared_labels
from suffrage.experiments.reporting.page import niche_sections, section_of, write_files
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.selection import Selection, by_name, from_run_list, narrowed, write_run_list
from suffrage.experiments.tracking.records import Record
from suffrage.experiments.tracking.store import Store
from suffrage.files import file_stem
from suffrage.progress import say_notes

MOST_NAMED = 20  # of the runs that are missing


class Study(Protocol):
    """A `Grid`, which lives on the floor above."""

    def select_runs(self, stores: Sequence[Store]) -> Selection: ...


def _select(study: str | Path | Study, stores: Sequence[Store]) -> Selection:
    if not isinstance(study, str | Path):
        return study.select_runs(stores)
    if Path(study).suffix.lower() == ".toml":
        raise UserError(f"to report a grid file, pass Grid.from_file({str(study)!r})")
    if Path(study).suffix.lower() != ".json":
        return by_name(str(study), stores)
    if not Path(study).is_file():
        raise UserError(f"no such file: {study}")
    return from_run_list(Path(study), stores)


def _missing_notes(selection: Selection) -> list[str]:
    """Name the runs that a grid lacks, or raise UserError if it has none."""
    if not (reasons := [run.reason for run in selection.missing]):
        return []
    if not selection.records:
        raise UserError(
            f"none of the grid's runs is finished and up to date ({reasons[0]}); "
            f"run the grid, or report the stored runs by the name {selection.name!r}"
        )
    notes = [f"Runs of the grid that are missing or out of date: {len(reasons)}. Run the grid to add them."]
    notes += [f"{reason}." for reason in reasons[:MOST_NAMED]]
    if len(reasons) > MOST_NAMED:
        notes.append("`suffrage grid --dry-run` lists the rest.")
    return notes


def _choose_baseline(records: list[Record], baseline: str | None) -> str:
    """A competitor's label, or a method that has only one competitor. The default is the grid's first."""
    shown = shared_labels(records)
    labels = {shown[record.run_id]: record.params["method"] for record in records}
    if baseline is None:
        return grid_order(records)[0]
    matches = [baseline] if baseline in labels else [label for label, method in labels.items() if method == baseline]
    if len({label.partition(AIM)[0] for label in matches}) != 1:
        raise unknown("baseline", baseline, matches or sorted(labels))
    return min(matches)


def _warnings(records: list[Record], scoring: Scoring) -> list[str]:
    versions: dict[str, set[str]] = {}
    for record in records:
        for tag in (tag for tag in record.tags if tag.startswith("version.")):
            versions.setdefault(tag.removeprefix("version."), set()).add(record.tags[tag])
    mixed = [
        f"suffrage's source, in {len(found)} states" if name == "source" else f"{name} {' and '.join(sorted(found))}"
        for name, found in sorted(versions.items())
        if len(found) > 1
    ]
    warnings = [f"This report mixes versions: {'; '.join(mixed)}."] if mixed else []
    if unscored := [record for record in records if math.isnan(scoring.overall(record))]:
        old = " Runs from release 0.1 kept no predictions." * (
            scoring.metric.of_rows and not all(record.keeps_evidence for record in unscored)
        )
        tables = listed(sorted({record.dataset for record in unscored}))
        warnings.append(f"{scoring.title} is not known for {len(unscored)} runs, on {tables}.{old}")
    return warnings


def _scoring(metric: Any, label: object, records: list[Record], experiment: str) -> Scoring:
    classes = sorted({name for record in records for name in record.result.classes})
    if label is not None and records and str(label) not in classes:
        raise unknown("class", label, classes)
    logged = {name for record in records for name in record.result.curves}
    scoring = Scoring.of(metric, None if label is None else str(label), logged)
    if label is not None and scoring.label is None:
        say_notes([f"{scoring.name} is of all classes together, so --class does not change it"])
    if all(math.isnan(scoring.overall(record)) for record in records):
        remedy = "; name a class with --class" if scoring.metric.of_class and not scoring.metric.of_rows else ""
        if scoring.metric.of_rows and records and not any(record.keeps_evidence for record in records):
            remedy = ", since runs from release 0.1 kept no predictions; run the grid again"
        raise UserError(f"no finished run of a study in {experiment!r} has the metric {scoring.name}{remedy}")
    return scoring


def write_report(
    experiment: str | Path | Study,
    out: str | Path | None = None,
    *,
    metric: Any = None,
    score_class: object = None,
    baseline: str | None = None,
    only: str | Sequence[str] = (),
    without: str | Sequence[str] = (),
    against: str | None = None,
    target_accuracy: float | None = None,
    all_plots: bool = False,
    store: str | Path | Sequence[str | Path] | None = None,
) -> Path:
    """Write a study's report: a page, its tables and plots, and the list of its runs.

    Parameters
    ----------
    experiment : Grid, str or Path
        A grid, for exactly its runs; an experiment's name, for its current runs; or an earlier report's `runs.json`,
        for that report's runs. The file also supplies the options that you leave out.
    out : str or Path, optional
        The folder to write to.
    metric : str or callable, optional
        A metric's name, a function, or `module:function`. The default is accuracy.
    score_class : class, optional
        The class to score, for a metric such as recall.
    baseline : str, optional
        The competitor that the others are tested against.
    only, without : str or list of str
        Competitors and data sets to keep, or to leave out.
    against : str, optional
        What the logbooks' curves are drawn against: "generation", which is the default, or "evaluations".
    target_accuracy : float, optional
        A share, such as 0.99. The report says how often and how soon runs reach it. By default it is the grid's.
    all_plots : bool
        Write every plot as PDF, SVG and CSV. By default only those that sum up the study are written, as PDF.
    store : str, Path or a list of them, optional
        The MLflow store, or several. By default it is the one that the commands use.

    Returns
    -------
    Path
        The page, which is report.html for accuracy and report-METRIC.html otherwise.
    """
    if is_reference(metric):  # a mistake in it is told before the store is opened
        Scoring.of(metric)
    SHARE.or_none().check("target_accuracy", target_accuracy)
    stores = [Store.find(place) for place in _several(store)] or [Store.find()]
    for place in stores:
        place.check_exists()
    selection = narrowed(_select(experiment, stores), _several(only), _several(without))
    missing, defaults = _missing_notes(selection), selection.options
    if metric is None:
        metric = defaults.get("metric", "accuracy")
        score_class = defaults.get("class") if score_class is None else score_class
        if is_reference(metric):  # A list of runs may come from someone else, so it never chooses code to run.
            raise UserError(f"that report was on the metric {metric}; name it again with --metric")
    if (against := against or defaults.get("against", "generation")) not in plots.AXES:
        raise unknown("axis", against, plots.AXES)
    target = defaults.get("target_accuracy") if target_accuracy is None else target_accuracy
    SHARE.or_none().check("the study's target_accuracy", target)

    scoring = _scoring(metric, score_class, selection.records, selection.name)
    records, unshared = on_shared_seeds(selection.records, scoring)
    order = grid_order(records)
    if baseline is None and defaults.get("baseline") in order:
        baseline = defaults["baseline"]
    if baseline not in order and any(run.competitor == baseline for run in selection.missing):
        raise UserError(f"the baseline {baseline!r} has no finished run that is up to date; run the grid")
    baseline = _choose_baseline(records, baseline)
    sections = [
        section_of([r for r in records if r.protocol == protocol], scoring, baseline, against, order, target)
        for protocol in dict.fromkeys(record.protocol for record in records)
    ]
    notes = [*selection.notes, *unshared]
    say_notes(warnings := [*missing, *notes, *_warnings(records, scoring)])
    folder = Path(out or Path("results", re.sub(r"[^\w-]+", "-", selection.name)))
    subject = file_stem(f"{scoring.name} {scoring.label or ''}")
    suffix = "" if subject == "accuracy" else f"-{subject}"
    run_list = folder / f"runs{suffix}.json"
    is_own_list = selection.is_past and run_list.exists() and run_list.samefile(str(experiment))
    if is_own_list and (only or without):
        raise UserError(f"a narrower report would replace {experiment}; give another folder with --out")
    if selection.niches and not suffix:
        sections += niche_sections(selection.niches.records, selection.niches.description)
    overview = f"{len(records)} runs. {selection.left_out}".strip()
    warnings = [*filter(None, selection.description.splitlines()), *warnings]
    files = write_files(
        folder, sections, scoring, suffix, all_plots, name=selection.name, overview=overview, warnings=warnings
    )
    options = {
        "metric": f"{getattr(metric, '__module__', 'module')}:{scoring.name}" if callable(metric) else metric,
        "class": scoring.label,
        "baseline": baseline,
        "against": against,
        "target_accuracy": target,
    }
    files.append(run_list.name)
    if not is_own_list:
        write_run_list(run_list, replace(selection, records=records, notes=notes, options=options))
    if not selection.is_past and len(stores) == 1:  # The dashboard shows a store's own, current runs.
        _keep_in(stores[0], selection.name, f"report{suffix}", folder, files)
    return folder / files[0]


def _several(value: Any) -> list[Any]:
    if value is None:
        return []
    return [value] if isinstance(value, str | Path) else list(value)


def _keep_in(store: Store, experiment: str, name: str, folder: Path, files: list[str]) -> None:
    from suffrage.experiments.tracking.experiment import Experiment

    try:
        if store.is_writable:
            Experiment(store, experiment, create=False).attach(name, folder, files)
    except UserError as error:
        say_notes([f"the report is not kept in MLflow, since {error}"])
