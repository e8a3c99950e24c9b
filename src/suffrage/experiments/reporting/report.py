"""A report on an experiment, built from MLflow alone."""

import math
import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from jinja2 import Environment

from suffrage.errors import UserError, listed, unknown
from suffrage.experiments.methods import AIM
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.protocols import title_of
from suffrage.experiments.reporting import plots, significance
from suffrage.experiments.reporting.comparison import Comparison, natural, shared_labels
from suffrage.experiments.reporting.panels import Gallery
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.tables import Table
from suffrage.experiments.tracking.records import Record, current_records
from suffrage.experiments.tracking.store import Store
from suffrage.files import file_stem, write_whole
from suffrage.model.wrapping import wrapped
from suffrage.progress import say_notes

WRITTEN = ".tables"  # lists the last report's files, so that none outlives it


@dataclass(frozen=True)
class Section:
    """One protocol's results. A part is a table, or a sentence on why there is none."""

    protocol: str
    title: str
    parts: dict[str, Table | str]
    diagrams: tuple[bytes, bytes] | None  # of the ranks: for a wide screen and for a narrow one
    galleries: list[Gallery]
    searches: list[Gallery]
    models: list[tuple[str, str]]


def _section(records: list[Record], scoring: Scoring, baseline: str) -> Section:
    comparison, diagrams = Comparison(records, scoring), None
    parts: dict[str, Table | str] = {
        scoring.name: comparison.summary(),
        "tests": significance.wins(comparison, baseline),
    }
    parts["wilcoxon"] = significance.signed_ranks(comparison, baseline)
    if isinstance(ranking := significance.ranking(comparison), str):
        parts["ranks"] = ranking
    else:
        parts["ranks"] = significance.ranking_table(ranking, scoring.title)
        diagrams = plots.critical_difference(ranking), plots.rank_intervals(ranking)
    parts = {stem: part for stem, part in parts.items() if stem == "tests" or part != parts["tests"]}
    parts.setdefault("n_conditions", Comparison(records, Scoring.of("n_conditions")).summary())
    if tuning := comparison.tuning():
        parts["tuning"] = tuning
    galleries = [
        *plots.sensitivity(comparison),
        plots.against_size(comparison),
        plots.held_out_by_generation(comparison),
    ]
    models = [(" | ".join(cell), wrapped(runs[0].result.model_text)) for cell, runs in comparison.cells.items()]
    title = title_of(comparison.protocol)
    return Section(
        comparison.protocol,
        title[:1].upper() + title[1:],
        parts,
        diagrams,
        [gallery for gallery in galleries if gallery],
        list(plots.convergence(comparison)),
        [(caption, text) for caption, text in models if text],
    )


def _choose_baseline(records: list[Record], baseline: str | None) -> str:
    """A competitor's label, or a method that has only one competitor. The default is the grid's first."""
    shown = shared_labels(records)
    labels = {shown[record.run_id]: record.params["method"] for record in records}
    if baseline is None:
        return shown[min(records, key=lambda record: (record.position, record.competitor)).run_id]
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
    scoring = Scoring.of(metric, None if label is None else str(label))
    if label is not None and scoring.label is None:
        say_notes([f"{scoring.name} is of all classes together, so --class does not change it"])
    if all(math.isnan(scoring.overall(record)) for record in records):
        remedy = "; name a class with --class" if scoring.metric.of_class and not scoring.metric.of_rows else ""
        if scoring.metric.of_rows and records and not any(record.keeps_evidence for record in records):
            remedy = ", since runs from release 0.1 kept no predictions; run the grid again"
        raise UserError(f"no finished run of a study in {experiment!r} has the metric {scoring.name}{remedy}")
    return scoring


def _write(folder: Path, sections: list[Section], **heading: Any) -> list[str]:
    environment = Environment(autoescape=True, trim_blocks=True)
    environment.filters["png"] = lambda picture: f"data:image/png;base64,{b64encode(picture).decode()}"
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / "report.html", template.render(sections=sections, **heading))
    # An earlier report's tables would pass for this one's.
    usual = product((section.protocol for section in sections), (*METRICS, "tests", "ranks"), ("md", "csv", "tex"))
    stale = {f"{protocol}-{stem}.{suffix}" for protocol, stem, suffix in usual}
    with suppress(FileNotFoundError):
        stale |= set((folder / WRITTEN).read_text(encoding="utf-8").splitlines())
    for path in folder.iterdir():
        if path.name in stale:
            path.unlink()
    files = []
    for section in sections:
        for stem, part in section.parts.items():
            if isinstance(part, Table):
                titled = replace(part, title=f"{section.title}: {part.title}")
                files += titled.write(folder, f"{file_stem(section.protocol)}-{file_stem(stem)}")
    write_whole(folder / WRITTEN, "\n".join(files))
    return ["report.html", *files]


def write_report(
    experiment: str,
    out: str | Path | None = None,
    *,
    metric: Any = "accuracy",
    score_class: object = None,
    baseline: str | None = None,
    store: str | Path | None = None,
) -> Path:
    """Write report.html and its tables to the folder `out`, and return the page's path.

    `metric` is a name, a function or `module:function`, and `score_class` the class to score. A store that can be
    written to keeps the report too.
    """
    Scoring.of(metric)
    (place := Store.find(store)).check_exists()

    from suffrage.experiments.tracking.experiment import Experiment

    source = Experiment(place, experiment, create=False)
    everything = source.records()
    current, unended = current_records(everything), sum(not record.ended for record in everything)
    records = [record for record in current if record.finished and not record.lost()]
    scoring, baseline = _scoring(metric, score_class, records, experiment), _choose_baseline(records, baseline)
    protocols = sorted({record.protocol for record in records}, key=lambda name: (name == "train", natural(name)))
    sections = [_section([r for r in records if r.protocol == protocol], scoring, baseline) for protocol in protocols]
    overview = (
        f"{len(records)} runs. Left out: {len(everything) - len(current) - unended} superseded, "
        f"and {len(current) - len(records) + unended} failed, unfinished or damaged."
    )
    say_notes(warnings := _warnings(records, scoring))
    folder = Path(out or Path("results", re.sub(r"[^\w-]+", "-", experiment)))
    files = _write(folder, sections, name=experiment, overview=overview, warnings=warnings)
    try:
        if place.is_writable:
            source.attach("report", folder, files)
    except UserError as error:
        say_notes([f"the report is not kept in MLflow, since {error}"])
    return folder / "report.html"
