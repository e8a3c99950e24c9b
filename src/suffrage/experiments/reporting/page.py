"""A report's sections, and the page and the files that they are written to."""

from base64 import b64encode
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment

from suffrage.experiments.protocols import title_of
from suffrage.experiments.reporting import plots, significance
from suffrage.experiments.reporting.claims import Claim, thesis_claims
from suffrage.experiments.reporting.comparison import Comparison
from suffrage.experiments.reporting.niches import niche_curves, niche_table
from suffrage.experiments.reporting.opening import opening
from suffrage.experiments.reporting.panels import Gallery, Plot
from suffrage.experiments.reporting.progress import success_table
from suffrage.experiments.reporting.scoring import Scoring
from suffrage.experiments.reporting.spending import spending_table
from suffrage.experiments.tracking.records import Record
from suffrage.files import file_stem, write_whole
from suffrage.model.wrapping import wrapped
from suffrage.tables import Table

WRITTEN = ".tables"  # lists a digest of the last report's runs and then its files, so that none outlives it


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
    opening: str = ""  # what was found, for the top of the page
    cells: dict[tuple[str, str], list[Record]] = field(default_factory=dict)  # its runs, by table and competitor


def section_of(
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
        opening(comparison, baseline, outcomes),
        comparison.cells,
    )


def niche_sections(records: list[Record], note: str) -> list[Section]:
    if not records:
        return []
    cells = Comparison(records, Scoring.of("accuracy")).cells
    return [Section("niches", "Niches", {"": niche_table(records, note)}, niche_curves(records), cells=cells)]


def _claims(sections: list[Section]) -> list[Claim]:
    """Test the thesis's claims if this is its study, which alone has a section on niches."""
    runs = {section.protocol: [run for own in section.cells.values() for run in own] for section in sections}
    return thesis_claims(runs.get("cv", []), runs["niches"]) if "niches" in runs else []


def _plot_files(section: Section, all_plots: bool, earlier: Collection[str]) -> dict[str, bytes]:
    """Draw the plots that sum up the study as PDF, or all in every form. The `earlier` files are drawn again too."""
    summing_up = [plot for gallery in section.galleries if not gallery.stem for plot in gallery.overall()]
    named = [(f"{g.title} {plot.title}", plot) for g in [*section.galleries, *section.searches] for plot in g.panels]
    if section.diagrams:
        summing_up.append(section.diagrams[0])
        named.append((section.diagrams[0].title, section.diagrams[0]))
    stems: dict[str, Plot] = {}
    for title, plot in named:
        stem = file_stem(f"{section.protocol} {title}".lower())
        stems[f"{stem}-{len(stems)}" if stem in stems else stem] = plot
    files: dict[str, bytes] = {}
    for stem, plot in stems.items():
        forms = [form for form in ("pdf", "svg", "csv") if all_plots or f"{stem}.{form}" in earlier]
        forms += ["pdf"] if plot in summing_up else []
        files |= {f"{stem}.{form}": content for form, content in plot.forms().items() if form in forms} if forms else {}
    return files


def _runs_digest(sections: list[Section]) -> str:
    cells = [(cell, [run.run_id for run in runs]) for section in sections for cell, runs in section.cells.items()]
    return sha256(repr(cells).encode()).hexdigest()


def write_files(
    folder: Path, sections: list[Section], scoring: Scoring, suffix: str, all_plots: bool, **heading: Any
) -> list[str]:
    """Return the names of the page and of the files beside it. `suffix` keeps them apart from another metric's."""
    environment = Environment(autoescape=True, trim_blocks=True)
    environment.filters["png"] = lambda picture: f"data:image/png;base64,{b64encode(picture).decode()}"
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    (plot_folder := folder / f"plots{suffix}").mkdir(parents=True, exist_ok=True)
    claims, page = _claims(sections), f"report{suffix}.html"
    if claims:
        evidence: dict[str, Table | str] = {claim.stem: replace(claim.evidence, findings=()) for claim in claims}
        sections = [Section("claims", "Tests of the thesis's claims", evidence, []), *sections]
    write_whole(folder / page, template.render(sections=sections, claims=claims, **heading))
    listing, digest = folder / f"{WRITTEN}{suffix}", _runs_digest(sections)
    written = set(listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else set()
    earlier = [path.name for path in plot_folder.iterdir() if f"{plot_folder.name}/{path.name}" in written]
    # An earlier report's files would pass for this one's. Its plots stay true while the runs are the same.
    kept = [f"{plot_folder.name}/{name}" for name in earlier] if digest in written else []
    for path in [*folder.iterdir(), *plot_folder.iterdir()]:
        if path.relative_to(folder).as_posix() in written.difference(kept):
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
        for name, content in _plot_files(section, all_plots, earlier).items():
            write_whole(plot_folder / name, content)
            pictures.append(f"{plot_folder.name}/{name}")
    write_whole(listing, "\n".join(dict.fromkeys([digest, *tables, *pictures, *kept])))
    return [page, *tables]
