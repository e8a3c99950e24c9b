"""A report on an experiment, built from MLflow alone."""

import math
import re
from base64 import b64encode
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from jinja2 import Environment

from suffrage.errors import UserError, unknown
from suffrage.experiments.methods import AIM
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.protocols import title_of
from suffrage.experiments.reporting import plots
from suffrage.experiments.reporting.comparison import Comparison, ranking_table, shared_labels
from suffrage.experiments.reporting.tables import Table
from suffrage.experiments.tracking.records import Record, current_records
from suffrage.experiments.tracking.store import Store
from suffrage.files import write_whole


@dataclass(frozen=True)
class Section:
    """One protocol's results. A part is a table, or a sentence on why there is none."""

    protocol: str
    title: str
    parts: dict[str, Table | str]
    pictures: list[tuple[str, bytes]]
    models: list[tuple[str, str]]


def _section(records: list[Record], metric: str, baseline: str) -> Section:
    comparison = Comparison(records, metric)
    ranking = comparison.ranking()
    parts: dict[str, Table | str] = {metric: comparison.summary(), "tests": comparison.wins(baseline)}
    pictures = []
    if not isinstance(ranking, str):
        parts["ranks"] = ranking_table(ranking, comparison.shown)
        pictures.append(("Critical-difference diagram", plots.critical_difference(ranking)))
    elif ranking != parts["tests"]:
        parts["ranks"] = ranking
    if picture := plots.accuracy_against_size(comparison):
        pictures.append(("Accuracy against size", picture))
    parts.setdefault("n_conditions", Comparison(records, "n_conditions").summary())
    models = [
        (" | ".join(cell), text) for cell, runs in comparison.cells.items() if (text := runs[0].result.model_text)
    ]
    title = title_of(comparison.protocol).capitalize()
    return Section(comparison.protocol, title, parts, pictures + plots.convergence(comparison), models)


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


def write_report(
    experiment: str,
    out: str | Path | None = None,
    *,
    metric: str = "accuracy",
    baseline: str | None = None,
    store: str | Path | None = None,
) -> Path:
    """Write report.html and its tables to the folder `out`, keep them in MLflow too, and return the page's path."""
    if metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    place = Store.find(store)
    place.check_exists()

    from suffrage.experiments.tracking.experiment import Experiment

    source = Experiment(place, experiment, create=False)
    everything = source.records()
    current = current_records(everything)
    records = [record for record in current if record.finished]
    if all(math.isnan(record.figure(metric)) for record in records):
        raise UserError(f"no finished run of a study in {experiment!r} has the metric {metric}")
    baseline = _choose_baseline(records, baseline)
    protocols = sorted({record.protocol for record in records}, key=lambda name: (name == "train", name))
    sections = [_section([r for r in records if r.protocol == protocol], metric, baseline) for protocol in protocols]
    overview = (
        f"{len(records)} runs. Left out: {len(everything) - len(current)} superseded, "
        f"and {len(current) - len(records)} failed or unfinished."
    )
    environment = Environment(autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda picture: b64encode(picture).decode()
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    folder = Path(out or Path("results", re.sub(r"[^\w-]+", "-", experiment)))
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / "report.html", template.render(name=experiment, overview=overview, sections=sections))
    # An earlier report's tables would pass for this one's.
    for protocol, stem, suffix in product(protocols, (*METRICS, "tests", "ranks"), ("md", "csv", "tex")):
        (folder / f"{protocol}-{stem}.{suffix}").unlink(missing_ok=True)
    files = ["report.html"]
    for section in sections:
        for stem, part in section.parts.items():
            if isinstance(part, Table):
                files += replace(part, title=f"{section.title}: {part.title}").write(
                    folder, f"{section.protocol}-{stem}"
                )
    source.attach("report", folder, files)
    return folder / "report.html"
