"""A report on an experiment, built from MLflow alone."""

import math
import re
from pathlib import Path
from typing import Any

from suffrage.constraints import SHARE
from suffrage.errors import UserError, listed, unknown
from suffrage.experiments.methods.competitors import AIM
from suffrage.experiments.methods.user_code import is_reference
from suffrage.experiments.reporting import plots
from suffrage.experiments.reporting.comparison import grid_order, natural, shared_labels
from suffrage.experiments.reporting.page import niche_sections, section_of, write_files
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.tracking.records import DESCRIPTION, NICHES, TARGET, Record, current_records
from suffrage.experiments.tracking.store import Store
from suffrage.files import file_stem
from suffrage.progress import say_notes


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
    experiment: str,
    out: str | Path | None = None,
    *,
    metric: Any = "accuracy",
    score_class: object = None,
    baseline: str | None = None,
    against: str = "generation",
    target_accuracy: float | None = None,
    all_plots: bool = False,
    store: str | Path | None = None,
) -> Path:
    """Write a study's report: a page, its tables and its plots. A store that can be written to keeps them too.

    Parameters
    ----------
    experiment : str
        The experiment's name.
    out : str or Path, optional
        The folder to write to.
    metric : str or callable
        A metric's name, a function, or `module:function`.
    score_class : class, optional
        The class to score, for a metric such as recall.
    baseline : str, optional
        The competitor that the others are tested against.
    against : str
        What the logbooks' curves are drawn against: "generation" or "evaluations".
    target_accuracy : float, optional
        A share, such as 0.99. The report says how often and how soon runs reach it. By default it is the grid's.
    all_plots : bool
        Write every plot as PDF, SVG and CSV. By default only those that sum up the study are written, as PDF.
    store : str or Path, optional
        The MLflow store. By default it is the one that the commands use.

    Returns
    -------
    Path
        The page, which is report.html for accuracy and report-METRIC.html otherwise.
    """
    if is_reference(metric):  # a mistake in it is told before the store is opened
        Scoring.of(metric)
    if against not in plots.AXES:
        raise unknown("axis", against, plots.AXES)
    SHARE.or_none().check("target_accuracy", target_accuracy)
    (place := Store.find(store)).check_exists()

    from suffrage.experiments.tracking.experiment import Experiment

    source = Experiment(place, experiment, create=False)
    everything, tags = source.records(), source.tags()
    if target_accuracy is None and tags.get(TARGET):
        target_accuracy = float(tags[TARGET])
    current, unended = current_records(everything), sum(not record.ended for record in everything)
    records = [record for record in current if record.finished and not record.lost()]
    scoring, baseline = _scoring(metric, score_class, records, experiment), _choose_baseline(records, baseline)
    protocols = sorted({record.protocol for record in records}, key=lambda name: (name == "train", natural(name)))
    order = grid_order(records)
    sections = [
        section_of([r for r in records if r.protocol == p], scoring, baseline, against, order, target_accuracy)
        for p in protocols
    ]
    overview = (
        f"{len(records)} runs. Left out: {len(everything) - len(current) - unended} superseded, "
        f"and {len(current) - len(records) + unended} failed, unfinished or damaged."
    )
    say_notes(warnings := _warnings(records, scoring))
    folder = Path(out or Path("results", re.sub(r"[^\w-]+", "-", experiment)))
    subject = file_stem(f"{scoring.name} {scoring.label or ''}")
    suffix = "" if subject == "accuracy" else f"-{subject}"
    if NICHES in tags and not suffix:
        sections += niche_sections(place, tags[NICHES])
    warnings = [*filter(None, tags.get(DESCRIPTION, "").splitlines()), *warnings]
    files = write_files(
        folder, sections, scoring, suffix, all_plots, name=experiment, overview=overview, warnings=warnings
    )
    try:
        if place.is_writable:
            source.attach(f"report{suffix}", folder, files)
    except UserError as error:
        say_notes([f"the report is not kept in MLflow, since {error}"])
    return folder / files[0]
