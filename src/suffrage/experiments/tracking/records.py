"""A run as the store keeps it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import BytesIO
from typing import Any, Protocol
from zipfile import BadZipFile

import pandas as pd

from suffrage.errors import UserError, listed
from suffrage.experiments.evaluation.fold_results import FoldResult
from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.methods.competitors import AIM, aiming_label, value_text
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.predictions import MODELS, PREDICTIONS, unpack_models
from suffrage.experiments.versions import package_versions, versions

KEY, LEARNER, WANTED, SETTINGS = "suffrage.key", "suffrage.learner", "suffrage.wanted_at", "suffrage.params"
LABEL, POSITION, POSITIVE = "suffrage.competitor", "suffrage.position", "suffrage.positive"
CODE, LOGGER, LOGGED_MODEL = "suffrage.code", "suffrage.logger", "suffrage.logged_model"
SUPERSEDED, RESULT = "suffrage.superseded", "result.json"
DEPENDENCE = "suffrage.dependence"
_TABLE_POSITION = "suffrage.table_position"  # never stored; see `Record.shown_as`
FOLDS, SOURCES = "finished-folds", "code"  # folders of artifacts; the first goes when its run has finished
# An experiment's own tags: its grid's target, and another experiment, whose niches end this one's report.
TARGET, NICHES = "suffrage.target_accuracy", "suffrage.niches"
DESCRIPTION = "mlflow.note.content"  # the dashboard shows it, and it heads every report on the experiment
OWN_PARAMS = ("dataset", "method", "competitor", "protocol", "seed", "data_digest")


class Artifacts(Protocol):
    def names(self, under: str = "") -> set[str]: ...

    def write(self, files: Mapping[str, bytes]) -> None: ...

    def remove(self, name: str) -> None: ...

    def read(self, name: str) -> bytes: ...


@dataclass(eq=False)
class Record:
    """`params`, `tags` and `metrics` are MLflow's. The rest is fetched when it is used."""

    run_id: str
    status: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]
    artifacts: Artifacts = field(repr=False)

    @cached_property
    def result(self) -> Result:
        return Result.from_json(self.artifacts.read(RESULT))

    @property
    def keeps_evidence(self) -> bool:
        """Version 1 kept no predictions and no fold's model."""
        return self.finished and POSITIVE in self.tags

    def _evidence(self, name: str) -> bytes:
        if not self.keeps_evidence:
            raise UserError(f"run {self.run_id} has no {name}, since it failed or is from release 0.1; run it again")
        return self.artifacts.read(name)

    def predictions(self) -> pd.DataFrame:
        return pd.read_parquet(BytesIO(self._evidence(PREDICTIONS)))

    def models(self, *, trust: bool = False) -> list[Any]:
        return unpack_models(self._evidence(MODELS), trust=trust)

    def finished_folds(self) -> dict[int, FoldResult]:
        """Read the folds that an unfinished run has kept. One whose file was cut short is left out."""
        folds = []
        for name in self.artifacts.names(FOLDS):
            with suppress(BadZipFile, KeyError, TypeError, ValueError):
                folds.append(FoldResult.from_bytes(self.artifacts.read(name)))
        return {fold.number: fold for fold in folds}

    def lost(self) -> list[str]:
        """The files that a finished run must have, and that are gone or damaged."""
        lost = {RESULT, *[PREDICTIONS, MODELS] * self.keeps_evidence} - self.artifacts.names()
        try:
            if RESULT not in lost:
                Result.from_json(self.artifacts.read(RESULT))
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            lost.add(RESULT)
        return sorted(lost)

    @property
    def finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def ended(self) -> bool:
        return self.status in ("FINISHED", "FAILED")

    @property
    def superseded(self) -> bool:
        """Whether it has been taken out of the dashboard."""
        return bool(self.tags.get(SUPERSEDED))

    @property
    def dataset(self) -> str:
        return self.params["dataset"]

    @property
    def competitor(self) -> str:
        label = self.tags[LABEL]
        # Version 1 did not say in the label that a run aimed at a class.
        is_said = "positive_class" in label or AIM in label
        aimed = self.params.get("positive_class", "None") != "None" and not is_said
        return aiming_label(label, [self.positive]) if aimed and POSITIVE not in self.tags and self.positive else label

    @property
    def positive(self) -> str:
        """The classes whose recall was scored, if any."""
        if POSITIVE in self.tags or "recall" not in self.metrics:
            return self.tags.get(POSITIVE, "")
        return ", ".join(self.result.classes[position] for position in self.result.positive)

    @property
    def validation(self) -> str:
        return self.tags.get("validation", "")

    @property
    def position(self) -> int:
        """Where the competitor stood in its grid."""
        return int(self.tags.get(POSITION, 0))

    @property
    def table_position(self) -> int:
        """Where the data set stands in the grid that is being reported."""
        return int(self.tags.get(_TABLE_POSITION, 0))

    def shown_as(self, label: str, position: int, table_position: int = 0) -> "Record":
        """Copy the record with the label and the places that a report gives it. The store is not changed."""
        shown = {LABEL: label, POSITION: str(position), _TABLE_POSITION: str(table_position)}
        return replace(self, tags=self.tags | shown)

    @property
    def protocol(self) -> str:
        return self.params["protocol"]

    @property
    def seed(self) -> int:
        return int(self.params["seed"])

    def summary(self) -> dict[str, Any]:
        """The record that --json prints."""
        return {
            **{name: self.params[name] for name in ("dataset", "method", "protocol")},
            "competitor": self.competitor,
            "params": json.loads(self.tags[SETTINGS]),
            "seed": self.seed,
            "positive": self.positive or None,
            "validation": self.validation,
            **dict.fromkeys(name for name, metric in METRICS.items() if not (metric.of_class and metric.heading)),
            **{name: value for name, value in sorted(self.metrics.items()) if "/" not in name},
            **({"tuned": [fold.tuned for fold in self.result.folds]} if "tuned" in self.tags else {}),
            "status": self.status.lower(),
            **({"error": self.tags["error"]} if "error" in self.tags else {}),
            "run_id": self.run_id,
        }


def in_order(records: Iterable[Record]) -> list[Record]:
    """By when they were last wanted."""
    return sorted(records, key=lambda record: int(record.tags[WANTED]))


def current_records(records: Sequence[Record]) -> list[Record]:
    """Leave out superseded runs: those on a table's earlier content, or with a competitor's earlier code.

    A run that is marked as superseded stays so, even if its successor now has another label.
    """
    whole = in_order(record for record in records if record.params and record.ended and not record.superseded)
    content = {(r.dataset, r.protocol): r.params["data_digest"] for r in whole}
    learner = {(r.dataset, r.protocol, r.competitor, r.positive): r.tags[LEARNER] for r in whole}
    latest = {
        (r.dataset, r.protocol, r.competitor, r.positive, r.seed): r
        for r in whole
        if r.params["data_digest"] == content[r.dataset, r.protocol]
        and r.tags[LEARNER] == learner[r.dataset, r.protocol, r.competitor, r.positive]
    }
    return list(latest.values())


def _with_arguments(params: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Give each parameter, and each argument of an operator under a name such as `select__size`."""
    for name, value in params.items():
        yield f"{prefix}{name}", value
        if isinstance(value, partial):
            yield from _with_arguments(value.keywords, f"{prefix}{name}__")
        elif isinstance(value, Mapping) and ("call" in value or name == "formulas"):
            yield from _with_arguments({k: item for k, item in value.items() if k != "call"}, f"{prefix}{name}__")


def run_params(run: Run) -> dict[str, str]:
    """What the user filters and groups by: the run's coordinates, then every effective parameter."""
    own = (run.data.name, run.competitor.method, run.label, run.protocol.label, run.seed, run.rows.digest)
    tuned = {name: f"tuned in {', '.join(map(value_text, values))}" for name, values in run.competitor.tune.items()}
    params = dict(zip(OWN_PARAMS, map(str, own), strict=True))
    for name, value in _with_arguments(run.estimator().get_params() | tuned):
        key = re.sub(r"[^\w.-]", "_", name)  # a pipeline's step may have any name, but an MLflow key may not
        params[f"estimator.{key}" if key in OWN_PARAMS else key] = value_text(value)[:2000]
    return params


def run_tags(run: Run) -> dict[str, str]:
    tune = {"tune": run.competitor.tune} if run.competitor.tune else {}
    settings = json.dumps({**run.competitor.params, **tune}, default=value_text, skipkeys=True)
    return {
        SETTINGS: settings if len(settings) < 8000 else "{}",
        LABEL: run.label[:2000],
        POSITIVE: ", ".join(run.positive_names)[:2000],
        **{f"version.{name}": number for name, number in (versions() | package_versions(run.estimator())).items()},
    }


def dependence_tag(run: Run) -> str:
    """How the rows depend on each other in ways that the run's protocol does not allow for."""
    return "; ".join(found.note() for found in run.data.dependences)[:2000] if run.protocol.held_out else ""


def table_names(records: Sequence[Record]) -> dict[str, str]:
    """By run: its data set's name, with the class that was scored wherever runs differ in that."""
    aims = {(record.dataset, record.positive) for record in records}
    several = len({positive for _, positive in aims} - {""}) > 1 or len(aims) > len(dict(aims))
    return {r.run_id: aiming_label(r.dataset, [r.positive]) if several and r.positive else r.dataset for r in records}


def validation_notes(records: Sequence[Record], names: Mapping[str, str] | None = None) -> list[str]:
    """Say how each data set's rows were held out, and name any dependence between them that this did not allow for.

    `names` gives, by run, what to call its data set.
    """
    tables: dict[str, set[str]] = {}
    for record in records:
        name = names[record.run_id] if names else record.dataset
        if record.validation and record.protocol != "train":
            tables.setdefault(record.validation, set()).add(name)
        if dependence := record.tags.get(DEPENDENCE):
            tables.setdefault(dependence, set()).add(name)
    return [f"{listed(sorted(own))}: {validation}." for validation, own in tables.items()]


def choices(folds: list[dict[str, object]]) -> str:
    """How often tuning chose each combination."""
    counts = Counter(", ".join(f"{key}={value}" for key, value in tuned.items()) for tuned in folds)
    return "; ".join(f"{chosen} in {count} of {len(folds)}" for chosen, count in counts.most_common())
