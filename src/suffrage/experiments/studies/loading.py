"""A study's runs, predictions and models, for analysis of your own."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from suffrage.experiments.evaluation.results import Result
from suffrage.experiments.metrics import METRICS
from suffrage.experiments.tracking.records import KEY, LABEL, OWN_PARAMS, Record, current_records, in_order
from suffrage.experiments.tracking.store import Store

_COORDINATES = ("run_id", "dataset", "method", "competitor", "protocol", "seed", "positive", "status", "validation")
_CURVE_COORDINATES = ("run_id", "dataset", "method", "competitor", "protocol", "seed")
_FOLD_COLUMNS = ["fold", "evaluations", "seconds", "held_out_accuracy"]
_ORDER = ["dataset", "protocol", "competitor", "seed"]


def _current(experiment: str, store: str | Path | None) -> list[Record]:
    (place := Store.find(store)).check_exists()
    from suffrage.experiments.tracking.experiment import Experiment

    records = Experiment(place, experiment, create=False).records(LABEL)
    fits = in_order(record for record in records if KEY not in record.tags and record.ended)
    return [*current_records([record for record in records if KEY in record.tags]), *fits]


def load_runs(experiment: str, *, store: str | Path | None = None) -> pd.DataFrame:
    """Load a study's results.

    Parameters
    ----------
    experiment : str
        The experiment's name.
    store : str or Path, optional
        The MLflow store. By default it is the one that the commands use.

    Returns
    -------
    DataFrame
        One row for each current run: what was run, every metric, and every effective parameter. A figure that does
        not apply is NaN. `tuned` lists what tuning chose in each fold, and `stop_reason` says why the searches ended.
    """
    runs = pd.DataFrame([_row(record) for record in _current(experiment, store)])
    runs = runs.reindex(columns=list(dict.fromkeys([*_COORDINATES, *METRICS, *runs.columns])))
    runs = runs.astype(dict.fromkeys(METRICS, float))
    return runs.sort_values(_ORDER, kind="stable", ignore_index=True)


def _row(record: Record) -> dict[str, Any]:
    row = record.summary()
    del row["params"]
    row["stop_reason"] = record.tags.get("stop_reason")
    if record.finished and not record.keeps_evidence:  # what an older run's counts can tell
        row |= record.result.metrics()
    # Older runs logged the search's figures only as curves.
    ends = {
        key.removeprefix("generation/"): end for key, end in record.metrics.items() if key.startswith("generation/")
    }
    row |= {name: end for name, end in ends.items() if row.get(name) is None and name != "held_out_accuracy"}
    params = {name: _value(text) for name, text in record.params.items() if name not in OWN_PARAMS}
    return row | {f"param_{name}" if name in row or name in METRICS else name: value for name, value in params.items()}


def _value(text: str) -> Any:
    with suppress(ValueError):
        if isinstance(number := json.loads(text), int | float):
            return number
    return {"None": None, "True": True, "False": False}.get(text, text)


def _find(run: Any, store: str | Path | None) -> Record:
    from suffrage.experiments.tracking.experiment import find_record

    return run if isinstance(run, Record) else find_record(Store.find(store), str(getattr(run, "run_id", run)))


def load_predictions(run: Any, *, store: str | Path | None = None) -> pd.DataFrame:
    """Load a run's held-out predictions.

    Parameters
    ----------
    run : str or record
        A run's id, a row of `load_runs`, or a record from `Grid.run`.
    store : str or Path, optional
        The MLflow store. By default it is the one that the commands use.

    Returns
    -------
    DataFrame
        The columns are `row`, `fold`, `actual`, `prediction`, and `proba_CLASS` for each class.
        Weighted rows also have their `weight`.
    """
    return _find(run, store).predictions()


def _fold_rows(result: Result) -> pd.DataFrame:
    rows = [[number, *stage] for number, fold in enumerate(result.folds) for stage in fold.stages()]
    return pd.DataFrame(rows, columns=_FOLD_COLUMNS)


def _generation_rows(result: Result) -> pd.DataFrame:
    curves = pd.DataFrame({name: result.curve(name) for name in result.curves if name != "gen"})
    curves["held_out_accuracy"] = pd.Series({int(at): share for at, share in result.staged}, dtype=float)
    return curves.assign(generation=curves.index)


def load_curves(experiment: str, *, by_fold: bool = False, store: str | Path | None = None) -> pd.DataFrame:
    """Load a study's figures by generation, or each fold's held-out curve.

    Parameters
    ----------
    experiment : str
        The experiment's name.
    by_fold : bool
        Give a row for each measured stage of each `fold` instead, with its `evaluations`, `seconds` and
        `held_out_accuracy`. A fit with no stages has one row, for its final model.
    store : str or Path, optional
        The MLflow store. By default it is the one that the commands use.

    Returns
    -------
    DataFrame
        One row for each generation of each current run, with its logbook's figures as means over the folds.
        `held_out_accuracy` is NaN between the generations at which it was measured.
    """
    parts = []
    for record in _current(experiment, store):
        if record.finished and (by_fold or record.result.curves):
            curves, summary = (_fold_rows if by_fold else _generation_rows)(record.result), record.summary()
            parts.append(curves.assign(**{name: summary[name] for name in _CURVE_COORDINATES}))
    curves, first = pd.concat(parts) if parts else pd.DataFrame(), _FOLD_COLUMNS if by_fold else ["generation"]
    curves = curves.reindex(columns=list(dict.fromkeys([*_CURVE_COORDINATES, *first, *curves.columns])))
    return curves.sort_values(_ORDER, kind="stable", ignore_index=True)


def load_models(run: Any, *, store: str | Path | None = None, trust: bool = False) -> list[Any]:
    """Load the model that a run fitted in each fold.

    Parameters
    ----------
    run : str or record
        A run's id, a row of `load_runs`, or a record from `Grid.run`.
    store : str or Path, optional
        The MLflow store. By default it is the one that the commands use.
    trust : bool
        Whether to load a black box. It is stored as a pickle, and loading one can run any code.

    Returns
    -------
    list
        The models, in the order of the folds.
    """
    return _find(run, store).models(trust=trust)
