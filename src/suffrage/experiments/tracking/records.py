"""A run as the store keeps it."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from suffrage.errors import listed
from suffrage.experiments.methods import aiming_label, value_text
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.results import Result
from suffrage.experiments.runs import Run
from suffrage.experiments.versions import versions

KEY, LEARNER, WANTED, SETTINGS = "suffrage.key", "suffrage.learner", "suffrage.wanted_at", "suffrage.params"
LABEL, POSITION, POSITIVE = "suffrage.competitor", "suffrage.position", "suffrage.positive"
_OWN_PARAMS = ("dataset", "method", "competitor", "protocol", "seed", "data_digest")


@dataclass
class Record:
    """`params`, `tags` and `metrics` are MLflow's. The full `result` is fetched when it is first used."""

    run_id: str
    status: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]
    fetch: Callable[[], Result] = field(repr=False)

    @cached_property
    def result(self) -> Result:
        return self.fetch()

    @property
    def finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def dataset(self) -> str:
        return self.params["dataset"]

    @property
    def competitor(self) -> str:
        label = self.tags[LABEL]
        # Version 1 did not say in the label that a run aimed at a class.
        aimed = self.params.get("positive_class", "None") != "None" and "positive_class" not in label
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
    def protocol(self) -> str:
        return self.params["protocol"]

    @property
    def seed(self) -> int:
        return int(self.params["seed"])

    def figure(self, metric: str) -> float:
        """A metric as it was logged or, if it was not, from the stored result. NaN where it does not apply."""
        value = self.metrics[metric] if metric in self.metrics else METRICS[metric].compute(self.result)
        return math.nan if value is None else value

    def summary(self) -> dict[str, Any]:
        """The record that --json prints."""
        return {
            **{name: self.params[name] for name in ("dataset", "method", "protocol")},
            "competitor": self.competitor,
            "params": json.loads(self.tags[SETTINGS]),
            "seed": self.seed,
            "positive": self.positive or None,
            "validation": self.validation,
            **dict.fromkeys(name for name, metric in METRICS.items() if not metric.of_class),
            **{name: value for name, value in sorted(self.metrics.items()) if "/" not in name},
            "status": self.status.lower(),
            **({"error": self.tags["error"]} if "error" in self.tags else {}),
            "run_id": self.run_id,
        }


def current_records(records: Sequence[Record]) -> list[Record]:
    """Without superseded runs: those on a table's earlier content, or with a competitor's earlier code."""
    whole = sorted((record for record in records if record.params), key=lambda record: int(record.tags[WANTED]))
    content = {(r.dataset, r.protocol): r.params["data_digest"] for r in whole}
    learner = {(r.dataset, r.protocol, r.competitor, r.positive): r.tags[LEARNER] for r in whole}
    latest = {
        (r.dataset, r.protocol, r.competitor, r.positive, r.seed): r
        for r in whole
        if r.params["data_digest"] == content[r.dataset, r.protocol]
        and r.tags[LEARNER] == learner[r.dataset, r.protocol, r.competitor, r.positive]
    }
    return list(latest.values())


def run_params(run: Run) -> dict[str, str]:
    """What the user filters and groups by: the run's coordinates, then every effective parameter."""
    own = (run.data.name, run.competitor.method, run.label, run.protocol.label, run.seed, run.rows.digest)
    params = dict(zip(_OWN_PARAMS, map(str, own), strict=True))
    for name, value in run.estimator().get_params().items():
        key = re.sub(r"[^\w.-]", "_", name)  # a pipeline's step may have any name, but an MLflow key may not
        params[f"estimator.{key}" if key in _OWN_PARAMS else key] = value_text(value)[:2000]
    return params


def run_tags(run: Run) -> dict[str, str]:
    settings = json.dumps(dict(run.competitor.params), default=value_text, skipkeys=True)
    return {
        SETTINGS: settings if len(settings) < 8000 else "{}",
        LABEL: run.label[:2000],
        POSITIVE: ", ".join(run.positive_names())[:2000],
        **{f"version.{name}": number for name, number in versions().items()},
    }


def table_names(records: Sequence[Record]) -> dict[str, str]:
    """By run: its data set's name, with the class that was scored wherever runs differ in that."""
    several = len({record.positive for record in records} - {""}) > 1
    return {r.run_id: aiming_label(r.dataset, [r.positive]) if several and r.positive else r.dataset for r in records}


def validation_notes(records: Sequence[Record]) -> list[str]:
    """How each data set's rows were held out."""
    tables: dict[str, set[str]] = {}
    for record in records:
        if record.validation and record.protocol != "train":
            tables.setdefault(record.validation, set()).add(record.dataset)
    return [f"{listed(sorted(names))}: {validation}." for validation, names in tables.items()]
