"""A report on an experiment, built from MLflow alone."""

import math
import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from jinja2 import Environment

from suffrage.constraints import SHARE
from suffrage.errors import UserError, listed, unknown
from suffrage.experiments.methods.competitors import AIM
from suffrage.experiments.methods.user_code import is_reference
from suffrage.experiments.protocols import title_of
from suffrage.experiments.reporting import plots, significance
from suffrage.experiments.reporting.comparison import Comparison, grid_order, natural, shared_labels
from suffrage.experiments.reporting.niches import niche_curves, niche_table
from suffrage.experiments.reporting.panels import Gallery, Plot
from suffrage.experiments.reporting.progress import success_table
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.spending import spending_table
from suffrage.experiments.tracking.records import DESCRIPTION, NICHES, TARGET, Record, current_records
from suffrage.experiments.tracking.store import Store
from suffrage.files import file_stem, write_whole
from suffrage.model.wrapping import wrapped
from suffrage.progress import say_notes
from suffrage.tables import Table

WRITTEN = ".tables"  # lists the last report's files, so that none outlives it


@dataclass(frozen=True)
class Section:
    """One protocol's results. A part is a table, or a sentence on why there is none."""

    protocol: str
    title: str
    parts: dict[str, Table | str]
    galleries: list[Gallery]
    diagrams: tuple[Plot, bytes] | None = None  # of the ranks: for a wide screen and for a narrow one
    searches: list[Gallery] = field(default_factory=list)
    models: list[tuple[str, str]] = field(default_factory=list)


def _section(
    records: list[Record], scoring: Scoring, baseline: str, against: str, order: list[str], target: float | None
) -> Section:
    comparison, diagrams = Comparison(records, scoring, order), None
    outcomes, ranking = significance.against_baseline(comparison, baseline), significance.ranking(comparison)
    parts: dict[str, Table | str] = {
        scoring.name: significance.marked_summary(comparison, baseline, outcomes),
        "tests": significance.wins(comparison, baseline, outcomes),
    }
    parts["wilcoxon"] = significance.signed_ranks(comparison, baseline, ranking)
    if isinstance(ranking, str):
        parts["ranks"] = ranking
    else:
        parts["ranks"] = significance.ranking_table(ranking, scoring.title)
        diagrams = plots.critical_difference(ranking, comparison.order), plots.rank_intervals(ranking, comparison.order)
    parts = {stem: part for stem, part in parts.items() if stem == "tests" or part != parts["tests"]}
    if target is not None:
        parts["success"] = success_table(comparison, target)
    parts.setdefault("n_conditions", Comparison(records, Scoring.of("n_conditions"), order).summary())
    parts["spent"] = spending_table(comparison, baseline)
    if tuning := comparison.tuning():
        parts["tuning"] = tuning
    galleries = [
        *plots.sensitivity(comparison),
        plots.against_size(comparison),
        *plots.against_cost(comparison, target),
    ]
    models = [(" | ".join(cell), wrapped(runs[0].result.model_text)) for cell, runs in comparison.cells.items()]
    title = title_of(comparison.protocol)
    return Section(
        comparison.protocol,
        title[:1].upper() + title[1:],
        parts,
        [gallery for gallery in galleries if gallery],
        diagrams,
        list(plots.convergence(comparison, against)),
        [(caption, text) for caption, text in models if text],
    )


def _niche_sections(place: Store, name: str) -> list[Section]:
    from suffrage.experiments.tracking.experiment import Experiment

    records = [run for run in current_records(Experiment.if_any(place, name)) if run.finished and not run.lost()]
    if not records:
        return []
    note = Experiment(place, name, create=False).tags().get(DESCRIPTION, "")
    return [Section("niches", "Niches", {"": niche_table(records, note)}, niche_curves(records))]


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


def _plot_files(section: Section, all_plots: bool) -> dict[str, bytes]:
    """Draw the plots that sum up the study as PDF, or else all of them in every form."""
    galleries = [*section.galleries, *section.searches] if all_plots else [g for g in section.galleries if not g.stem]
    named = [(f"{g.title} {plot.title}", plot) for g in galleries for plot in (g.panels if all_plots else g.overall())]
    named += [(section.diagrams[0].title, section.diagrams[0])] if section.diagrams else []
    stems: dict[str, Plot] = {}
    for title, plot in named:
        stem = file_stem(f"{section.protocol} {title}".lower())
        stems[f"{stem}-{len(stems)}" if stem in stems else stem] = plot
    files = {f"{stem}.{form}": content for stem, plot in stems.items() for form, content in plot.forms().items()}
    return {name: content for name, content in files.items() if all_plots or name.endswith(".pdf")}


def _write(
    folder: Path, sections: list[Section], scoring: Scoring, suffix: str, all_plots: bool, **heading: Any
) -> list[str]:
    """Return the names of the page and of the files beside it. `suffix` keeps them apart from another metric's."""
    environment = Environment(autoescape=True, trim_blocks=True)
    environment.filters["png"] = lambda picture: f"data:image/png;base64,{b64encode(picture).decode()}"
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    (plot_folder := folder / f"plots{suffix}").mkdir(parents=True, exist_ok=True)
    write_whole(folder / (page := f"report{suffix}.html"), template.render(sections=sections, **heading))
    # The files of an earlier report on this metric would pass for this one's.
    with suppress(FileNotFoundError):
        stale = set((folder / f"{WRITTEN}{suffix}").read_text(encoding="utf-8").splitlines())
        for path in [*folder.iterdir(), *plot_folder.iterdir()]:
            if path.relative_to(folder).as_posix() in stale:
                path.unlink()
    tables, pictures = [], []
    for section in sections:
        for stem, part in section.parts.items():
            if isinstance(part, Table) and not stem:  # the section's only table
                tables += part.write(folder, section.protocol)
            elif isinstance(part, Table):
                name = (suffix or "-accuracy") if stem == scoring.name else f"-{stem}{suffix}"
                titled = replace(part, title=f"{section.title}: {part.title}")
                tables += titled.write(folder, f"{file_stem(section.protocol)}{name}")
        for gallery in (gallery for gallery in section.galleries if gallery.stem):
            for form, content in gallery.panels[0].forms().items():
                tables.append(f"{file_stem(section.protocol)}-{gallery.stem}{suffix}.{form}")
                write_whole(folder / tables[-1], content)
        for name, content in _plot_files(section, all_plots).items():
            write_whole(plot_folder / name, content)
            pictures.append(f"{plot_folder.name}/{name}")
    write_whole(folder / f"{WRITTEN}{suffix}", "\n".join([*tables, *pictures]))
    return [page, *tables]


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
        _section([r for r in records if r.protocol == p], scoring, baseline, against, order, target_accuracy)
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
        sections += _niche_sections(place, tags[NICHES])
    warnings = [*filter(None, tags.get(DESCRIPTION, "").splitlines()), *warnings]
    files = _write(folder, sections, scoring, suffix, all_plots, name=experiment, overview=overview, warnings=warnings)
    try:
        if place.is_writable:
            source.attach(f"report{suffix}", folder, files)
    except UserError as error:
        say_notes([f"the report is not kept in MLflow, since {error}"])
    return folder / files[0]
