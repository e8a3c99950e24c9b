"""A study: data sets x methods x parameters x protocols x seeds."""

import inspect
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import pandas as pd

from suffrage.constraints import FLAG, POSITIVE, SEED, SHARE, whole
from suffrage.data.dataset import Dataset
from suffrage.data.new_rows import read_test_table
from suffrage.data.problems import is_problem
from suffrage.data.readers.formats import EMBEDDED, is_sound
from suffrage.errors import UserError, naming, unknown
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.evaluation.splitters import Splitter
from suffrage.experiments.execution.planning import NEW, by_key, plan
from suffrage.experiments.execution.runner import check_runs, run_all
from suffrage.experiments.methods.competitors import Competitor, label_of, value_text
from suffrage.experiments.methods.user_code import (
    competitor_for,
    construct,
    forget_loaded_modules,
    is_reference,
    load_reference,
    resolve_setting,
)
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.protocols import Protocol, find_protocol
from suffrage.experiments.reporting.selection import Missing, Selection, read_stores
from suffrage.experiments.studies.sources import SOUND_OPTIONS, TABLE_OPTIONS, is_openml, read_source
from suffrage.experiments.tracking.records import DESCRIPTION, POSITION, TARGET, Record
from suffrage.experiments.tracking.store import Store

MOST_RUNS = 100_000
_DATASET_KEYS = tuple(
    dict.fromkeys(("path", "data", "name", "test", "label_map", "positive", *TABLE_OPTIONS, *SOUND_OPTIONS))
)


def _check_keys(entry: Mapping[str, Any], valid: Sequence[str]) -> None:
    for key in entry:
        if key not in valid:
            raise unknown("key", key, valid)


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _swept(value: Any) -> list[Any]:
    """Give an operator's table once for each combination of the values that its arguments list."""
    if not isinstance(value, Mapping):
        return [value]
    # Any other table is one value, lists and all, but it may hold an operator, as `formulas` does.
    axes = [_values(item) if "call" in value else _swept(item) for item in value.values()]
    _check_count(prod(map(len, axes)))
    return [dict(zip(value, chosen, strict=True)) for chosen in product(*axes)]


def _is_swept(setting: Any) -> bool:
    """Say whether a setting lists its values, or holds an operator that lists those of an argument."""
    if isinstance(setting, Mapping):
        return any(_is_swept(item) for item in setting.values() if "call" in setting or isinstance(item, Mapping))
    return isinstance(setting, list | tuple | range)


def _values(setting: Any) -> list[Any]:
    if not (values := _several(setting)):
        raise UserError("a list of values is empty")
    return [one for value in values for one in _swept(value)]


@dataclass(frozen=True)
class Grid:
    """A study, with the same entries as a grid file.

    Parameters
    ----------
    name : str
        The MLflow experiment.
    datasets : list
        Embedded names, paths, `openml:ID`, DataFrames or Datasets, alone or as the `data` of a dictionary of options.
    methods : list
        Names or scikit-learn classifiers, alone or as the `method` of a dictionary of parameters.
    protocols, seeds : list
        The other two axes.
    folder : Path
        What paths and the user's modules are relative to.
    timeout : float, optional
        A run that takes more seconds than this fails.
    log_models : bool
        Also fit each run's method on all rows, and log that as an MLflow model.
    target_accuracy : float, optional
        A share, such as 0.99. The study's reports count the runs that reach it.
    max_evaluations, max_seconds : optional
        A budget for each fit of every method that has this parameter, unless the method sets its own.

    Examples
    --------
    >>> len(Grid("depths", ["iris"], [{"method": "cart", "max_depth": [2, 3]}, "soft-tree"], seeds=[0, 1]).runs())
    6
    """

    name: str
    datasets: Sequence[Any]
    methods: Sequence[Any]
    protocols: Sequence[Any] = ("cv",)
    seeds: Sequence[int] = (0,)
    folder: Path = field(default_factory=Path)
    timeout: float | None = None
    log_models: bool = False
    target_accuracy: float | None = None
    max_evaluations: int | None = None
    max_seconds: float | None = None

    @classmethod
    def from_file(cls, path: str | Path) -> "Grid":
        path = Path(path)
        if not path.is_file():
            raise UserError(f"no such grid file: {path}")
        with naming(str(path)):
            try:
                content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except ValueError as error:
                raise UserError(f"this is not TOML in UTF-8: {error}") from None
            _check_keys(content, [f.name for f in fields(cls) if f.name != "folder"])
        return cls(**{"name": path.stem, "datasets": [], "methods": [], **content}, folder=path.parent)

    def runs(self) -> list[Run]:
        """Every run, checked. A mistake raises UserError and names its entry."""
        if not isinstance(self.name, str) or not self.name.strip():
            raise UserError("a grid's name must be text")
        for key in ("datasets", "methods", "protocols", "seeds"):
            if not _several(getattr(self, key)):
                raise UserError(f"the grid has no {key}; list at least one")
        for seed in _several(self.seeds):
            SEED.check("each seed", seed)
        POSITIVE.or_none().check("timeout", self.timeout)
        FLAG.check("log_models", self.log_models)
        SHARE.or_none().check("target_accuracy", self.target_accuracy)
        whole(1).or_none().check("max_evaluations", self.max_evaluations)
        POSITIVE.or_none().check("max_seconds", self.max_seconds)
        forget_loaded_modules()
        competitors, protocols, datasets = [], [], []
        for number, entry in enumerate(_several(self.methods), start=1):
            with naming(f"method {number}"):
                competitors += self._competitors(entry)
        for number, entry in enumerate(_several(self.protocols), start=1):
            with naming(f"protocol {number}"):
                protocols.append(_protocol(entry, self.folder))
        for number, entry in enumerate(_several(self.datasets), start=1):
            with naming(f"data set {number}"):
                datasets.append(self._dataset(entry, number))
        axes: tuple[list[Any], ...] = (datasets, protocols, _several(self.seeds), competitors)
        _check_count(prod(map(len, axes)))
        if not any(str(label).lower() == "none" for data, _ in datasets for label in data.classes):
            competitors[:] = map(_with_no_aim_if_none, competitors)
        runs = [
            Run(data, c, protocol, int(seed), positive, self.log_models)
            for (data, positive), protocol, seed, c in product(*axes)
        ]
        check_runs(runs)
        return runs

    def run(
        self, *, jobs: int | None = None, scheduler: str | None = None, store: str | Path | None = None
    ) -> list[Record]:
        """Do the runs that the store lacks, and return a record of each, failed ones too."""
        records = run_all(self.name, self.runs(), store=store, jobs=jobs, scheduler=scheduler, timeout=self.timeout)

        from suffrage.experiments.tracking.experiment import Experiment

        target = "" if self.target_accuracy is None else str(self.target_accuracy)
        Experiment(Store.find(store), self.name).set_tag(TARGET, target)
        return records

    def select_runs(self, stores: Sequence[Store]) -> Selection:
        """Find the runs for `write_report`, under this grid's labels and in its order, and name any missing."""
        wanted = by_key(replace(self, log_models=False).runs())
        stored, tags = read_stores(self.name, stores)
        done, reasons = plan(wanted, stored)
        tables = list(dict.fromkeys(item.run.data.name for item in wanted.values()))
        records, missing = [], []
        for key, item in wanted.items():
            run = item.run
            if key in done:
                records.append(done[key].shown_as(run.label, int(item.tags[POSITION]), tables.index(run.data.name)))
            else:
                why = "it has not been run" if reasons[key] == NEW else reasons[key]
                missing.append(Missing(run.data.name, run.label, run.competitor.method, f"{run.name}: {why}"))
        options = {"target_accuracy": self.target_accuracy}
        return Selection(self.name, records, missing=missing, options=options, description=tags.get(DESCRIPTION, ""))

    def _competitors(self, entry: Any) -> list[Competitor]:
        settings = dict(entry) if isinstance(entry, Mapping) else {"method": entry}
        if "method" not in settings:
            raise UserError(f"it needs the key 'method', but has only {list(settings)}")
        listed_keys = {key for key, value in settings.items() if _is_swept(value)}
        methods, label = _several(settings.pop("method")), str(settings.pop("label", ""))
        tune, tune_metric = settings.pop("tune", {}), settings.pop("tune_metric", "")
        _check_tuning(tune, tune_metric, settings)
        size = self._size(settings.pop("size", None))
        axes, tune = self._axes(settings), self._axes(tune)
        if not methods:
            raise UserError("a list of values is empty")
        _check_count(prod(map(len, (*axes.values(), *tune.values()))))
        competitors = []
        for method, values in product(methods, product(*axes.values())):
            params = dict(zip(axes, values, strict=True))
            competitor = competitor_for(method, self.folder, params | {key: one[0] for key, one in tune.items()})
            competitor = replace(competitor, params=params, tune=tune, tune_metric=tune_metric, size=size)
            if label:  # with the listed values, even of a list of one, so that a shorter list renames nothing
                varied = {key: value for key, value in params.items() if key in listed_keys}
                title = f"{label} {competitor.method}" if "method" in listed_keys else label
                competitor = replace(competitor, name=label_of(title, varied))
            competitor = _with_budget(competitor, "max_evaluations", self.max_evaluations)
            competitor = _with_budget(competitor, "max_seconds", self.max_seconds)
            for candidate in competitor.candidates():
                candidate.build(0)
            competitors.append(competitor)
        return competitors

    def _size(self, entry: Any) -> Callable[[Any], Any] | None:
        size: Callable[[Any], Any] | None = load_reference(entry, self.folder) if is_reference(entry) else entry
        if size is not None and not callable(size):
            raise UserError(f'size must name a function, as in size = "module:function", not {entry!r}')
        return size

    def _axes(self, settings: Mapping[str, Any]) -> dict[str, list[Any]]:
        return {key: [resolve_setting(key, v, self.folder) for v in _values(value)] for key, value in settings.items()}

    def _dataset(self, entry: Any, number: int) -> tuple[Dataset, tuple[Any, ...]]:
        options = dict(entry) if isinstance(entry, Mapping) else {"data": entry}
        _check_keys(options, _DATASET_KEYS)
        source = options.pop("path", options.pop("data", None))
        test, name = options.pop("test", None), options.pop("name", None)
        label_map = options.pop("label_map", None)
        if label_map is not None and (test is None or not isinstance(label_map, Mapping)):
            raise UserError('label_map gives the class of labels in the `test` set, as in { "Bad loan" = "bad" }')
        positive = tuple(_several(options.pop("positive", [])))
        options |= {key: _several(options[key]) for key in ("drop", "keep", "categorical") if key in options}
        if isinstance(source, pd.DataFrame):
            data = replace(read_source(source, **options), name=f"table-{number}")
        elif isinstance(source, str | Path):
            data = read_source(self._path(source), **options)
        elif isinstance(source, Dataset) and not options:
            data = source
        else:
            raise UserError("it must be an embedded name, a `path`, a DataFrame, or a Dataset without reading options")
        if isinstance(test, str | Path) and is_sound(self._path(test)):
            raise UserError("a separate test set must be a table; `suffrage features` makes one from recordings")
        if test is not None:
            test = self._path(test) if isinstance(test, str | Path) else test
            data = replace(data, test=read_test_table(test, data, options.get("encoding"), label_map))
        return replace(data, name=str(name or data.name)), positive

    def _path(self, source: str | Path) -> str | Path:
        is_name = source in EMBEDDED or is_openml(source) or is_problem(source)
        return source if is_name else Path(self.folder) / Path(source).expanduser()


def _left_at_default(estimator: Any, name: str) -> set[str]:
    """Find the parameters of this name, in an estimator or in any inside it, that have their default value."""
    params, found = estimator.get_params(), set()
    for key, value in params.items():
        path, _, last = key.rpartition("__")
        if last == name:
            declared = inspect.signature(type(params.get(path, estimator))).parameters.get(name)
            if value is None or (declared and value == declared.default):
                found.add(key)
    return found


def _with_budget(competitor: Competitor, name: str, budget: float | None) -> Competitor:
    """Give a grid's budget to each search in a competitor that has none of its own. The label stays as it is."""
    if budget is None:
        return competitor
    unset = set.intersection(*(_left_at_default(one.build(0), name) for one in competitor.candidates()))
    if not (keys := sorted(unset - {*competitor.params, *competitor.tune})):
        return competitor
    return replace(competitor, params={**competitor.params, **dict.fromkeys(keys, budget)}, name=competitor.label)


def _with_no_aim_if_none(competitor: Competitor) -> Competitor:
    """TOML has no None, so a grid file writes it as text."""
    if str(competitor.params.get("positive_class")).lower() == "none" and "positive_class" in competitor.params:
        return replace(competitor, params={**competitor.params, "positive_class": None})
    return competitor


def _check_count(count: int) -> None:
    if count > MOST_RUNS:
        raise UserError(f"{count:,} runs is past the limit of {MOST_RUNS:,} in a grid; split it")


def _check_tuning(tune: Any, metric: Any, settings: Mapping[str, Any]) -> None:
    if not isinstance(tune, Mapping) or (metric and not tune):
        raise UserError("tune must list values for each parameter, as in tune = { penalty = [0.5, 1, 2] }")
    for key in tune.keys() & {*settings, "positive_class"}:
        raise UserError(f"{key} is set, and so cannot be tuned too")
    if metric and str(metric) not in METRICS:
        raise unknown("tune_metric", metric, METRICS)


def _protocol(entry: Any, folder: Path) -> Protocol:
    if isinstance(entry, Protocol):
        return entry
    if isinstance(entry, Mapping) and "call" in entry:
        splitter, called = construct(entry, folder), value_text(entry).partition(":")[2]
    elif isinstance(entry, Mapping | str) or not hasattr(entry, "split"):
        return find_protocol(**entry) if isinstance(entry, Mapping) else find_protocol(entry)
    else:
        splitter, called = entry, value_text(entry)
    if not hasattr(splitter, "split"):
        raise UserError(f"{called} is not a splitter, since it has no method `split`")
    return Splitter(splitter, called.removesuffix("()"))
