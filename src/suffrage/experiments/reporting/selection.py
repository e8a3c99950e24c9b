"""Which runs a report rests on, and the file that lists them."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from suffrage.errors import UserError, naming, unknown
from suffrage.experiments.methods.competitors import AIM
from suffrage.experiments.reporting.comparison import DRAW
from suffrage.experiments.sorting import natural
from suffrage.experiments.tracking.records import (
    DESCRIPTION,
    LEARNER,
    NICHES,
    SETTINGS,
    TARGET,
    Record,
    current_records,
    in_order,
)
from suffrage.experiments.tracking.store import Store
from suffrage.files import write_whole

FORMAT = 1


class Missing(NamedTuple):
    """A run that a grid asks for, and that no store can supply."""

    dataset: str
    competitor: str
    method: str
    reason: str


@dataclass(frozen=True)
class Selection:
    """The runs of a report, with its protocols in the order of `records`.

    `left_out` counts the experiment's other runs in a sentence, and `notes` head the page. `options` are the study's
    own defaults for the report. `niches` holds another experiment's runs, which end the report.
    `is_past` marks the runs of an earlier report, which must not take the current one's place in the dashboard.
    """

    name: str
    records: list[Record]
    left_out: str = ""
    missing: list[Missing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    niches: "Selection | None" = None
    is_past: bool = False


def read_stores(name: str, stores: Sequence[Store]) -> tuple[list[Record], dict[str, str]]:
    """Read an experiment's runs, superseded ones too, and its tags from every store. The first store's tags win."""
    from suffrage.experiments.tracking.experiment import Experiment

    records: list[Record] = []
    tags: dict[str, str] = {}
    for store in stores:
        try:
            experiment = Experiment(store, name, create=False)
        except UserError as error:
            raise UserError(f"{store.shown}: {error}" if len(stores) > 1 else str(error)) from None
        records += experiment.records()
        tags = experiment.tags() | tags
    # A store that began as a copy of another holds some of the same runs.
    return list({record.run_id: record for record in in_order(records)}.values()), tags


def by_name(name: str, stores: Sequence[Store]) -> Selection:
    """Select an experiment's current runs. A competitor that has had several labels gets its latest."""
    everything, tags = read_stores(name, stores)
    ended = [record for record in everything if record.params and record.ended and not record.superseded]
    latest = {record.tags[LEARNER]: record for record in ended}
    namers = (latest[record.tags[LEARNER]] for record in ended)
    current = current_records(
        [record.shown_as(namer.competitor, namer.position) for record, namer in zip(ended, namers, strict=True)]
    )
    records = _told_apart([record for record in current if record.finished and not record.lost()])
    records.sort(key=lambda record: (record.protocol == "train", natural(record.protocol)))
    unended = sum(not record.ended for record in everything)
    left_out = (
        f"Left out: {len(everything) - len(current) - unended} superseded, "
        f"and {len(current) - len(records) + unended} failed, unfinished or damaged."
    )
    options = {"target_accuracy": float(tags[TARGET])} if tags.get(TARGET) else {}
    selection = Selection(name, records, left_out, options=options, description=tags.get(DESCRIPTION, ""))
    return replace(selection, niches=_niches(tags[NICHES], stores)) if tags.get(NICHES, name) != name else selection


def _differing_names(settings: list[dict[str, Any]]) -> list[str]:
    names = sorted({name for own in settings for name in own})
    return [name for name in names if any(own.get(name) != settings[0].get(name) for own in settings)]


def _told_apart(records: list[Record]) -> list[Record]:
    """Where one label has had other settings on other data sets, add them to it, so that no mean mixes the two."""
    settings = {record.run_id: json.loads(record.tags.get(SETTINGS, "{}")) for record in records}
    by_label: dict[str, list[dict[str, Any]]] = {}
    for record in records:
        if SETTINGS in record.tags:
            by_label.setdefault(record.competitor, []).append(settings[record.run_id])
    differing = {label: _differing_names(own) for label, own in by_label.items()}

    def shown(record: Record) -> Record:
        if not (names := differing.get(record.competitor)):
            return record
        values = ", ".join(f"{name}={settings[record.run_id].get(name, 'default')}" for name in names)
        return record.shown_as(f"{record.competitor} ({values})", record.position)

    return list(map(shown, records))


def _niches(name: str, stores: Sequence[Store]) -> Selection | None:
    from suffrage.experiments.tracking.experiment import Experiment

    holders = [store for store in stores if Experiment.if_any(store, name)]
    return by_name(name, holders) if holders else None


def narrowed(selection: Selection, only: Collection[str], without: Collection[str]) -> Selection:
    """Keep or drop competitors and data sets. `only` narrows just the kinds of thing that it names."""
    if not only and not without:
        return selection
    methods = {record.competitor: record.params["method"] for record in selection.records}
    methods |= {run.competitor: run.method for run in selection.missing}
    datasets = {record.dataset for record in selection.records} | {run.dataset for run in selection.missing}

    def named(names: Collection[str]) -> tuple[set[str], set[str]]:
        labels: set[str] = set()
        tables: set[str] = set()
        for name in names:
            own_labels = _competitors_called(name, methods)
            own_tables = {table for table in datasets if name in (table, DRAW.sub("", table))}
            if not own_labels and not own_tables:
                raise unknown("competitor or data set", name, [*methods, *sorted(datasets)])
            labels |= own_labels
            tables |= own_tables
        return labels, tables

    (only_labels, only_tables), (dropped_labels, dropped_tables) = named(only), named(without)
    labels, tables = (only_labels or set(methods)) - dropped_labels, (only_tables or datasets) - dropped_tables
    records = [run for run in selection.records if run.competitor in labels and run.dataset in tables]
    missing = [run for run in selection.missing if run.competitor in labels and run.dataset in tables]
    if not records and not missing:
        raise UserError("--only and --without leave no run to report")
    dropped = [*(label for label in methods if label not in labels), *sorted(datasets - tables)]
    notes = [f"Left out on request: {'; '.join(dropped)}."] if dropped else []
    return replace(selection, records=records, missing=missing, notes=[*selection.notes, *notes])


def _competitors_called(name: str, methods: dict[str, str]) -> set[str]:
    """Find the competitor with this label or, if there is none, all of this method or of this label's sweep."""
    exact = {label for label in methods if name in (label, label.partition(AIM)[0])}
    return exact or {label for label, method in methods.items() if name == method or label.startswith(f"{name} (")}


def write_run_list(path: Path, selection: Selection) -> None:
    """Write what `from_run_list` needs. The labels are kept too, since those in the store may change."""
    write_whole(path, json.dumps({"format": FORMAT, **_as_data(selection)}, indent=1, ensure_ascii=False) + "\n")


def _as_data(selection: Selection) -> dict[str, Any]:
    runs = [
        {
            "run_id": record.run_id,
            "dataset": record.dataset,
            "competitor": record.competitor,
            "protocol": record.protocol,
            "seed": record.seed,
            "position": record.position,
            "table_position": record.table_position,
        }
        for record in selection.records
    ]
    texts = {key: getattr(selection, key) for key in ("left_out", "missing", "notes", "description")}
    niches = {"niches": _as_data(selection.niches)} if selection.niches else {}
    return {"experiment": selection.name, "options": selection.options, **texts, "runs": runs, **niches}


@contextmanager
def _reading_list() -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError):
        raise UserError("this is not a report's list of runs, such as results/study/runs.json") from None


def from_run_list(path: Path, stores: Sequence[Store]) -> Selection:
    """Select the runs of an earlier report, under the labels that they had then."""
    with naming(path):
        with _reading_list():
            content = json.loads(path.read_text(encoding="utf-8-sig"))
            is_newer = content["format"] > FORMAT
        if is_newer:
            raise UserError("a later release of suffrage wrote this; upgrade to read it")
        return _from_data(content, stores)


def _from_data(content: Any, stores: Sequence[Store]) -> Selection:
    from suffrage.experiments.tracking.experiment import Experiment

    with _reading_list():
        shown = {
            str(run["run_id"]): (str(run["competitor"]), int(run["position"]), int(run["table_position"]))
            for run in content["runs"]
        }
        name, left_out, description = (str(content[key]) for key in ("experiment", "left_out", "description"))
        notes, options = list(map(str, content["notes"])), dict(content["options"])
        missing = [Missing(*map(str, run)) for run in content["missing"]]
    stored = {run.run_id: run for store in stores for run in Experiment.if_any(store, name) if run.run_id in shown}
    if gone := [run_id for run_id in shown if run_id not in stored or stored[run_id].lost()]:
        raise UserError(
            f"{len(gone)} of the {len(shown)} runs are deleted, damaged or in another store, such as {gone[0]}; "
            "give --store once for each store that the report read"
        )
    records = [stored[run_id].shown_as(*place) for run_id, place in shown.items()]
    niches = _from_data(content["niches"], stores) if "niches" in content else None
    return Selection(name, records, left_out, missing, notes, options, description, niches, is_past=True)
