"""A saved model applied to new tables and clips."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from suffrage.data.new_rows import NewRows, read_new_rows
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.formats import is_sound
from suffrage.errors import unknown
from suffrage.explaining.explainer import Explainer
from suffrage.explaining.short_reasons import ShortReasons
from suffrage.monitoring.doubts import Doubt, doubts_by_row, find_doubts, with_examples
from suffrage.monitoring.drift import drift_note
from suffrage.monitoring.weights import weighing_for_drift
from suffrage.progress import say_notes
from suffrage.public_model import Model


def read_for(model: Model, source: str, conventions: Conventions, **layout: Any) -> NewRows:
    """Only the columns that the model uses, unless they are known by their position."""
    if not model.named:
        return read_new_rows(source, model.columns, conventions, named=False, **layout)
    if layout.get("header") is None and not all(re.fullmatch(r"column\d+", column.name) for column in model.columns):
        layout["header"] = True
    rows = read_new_rows(source, [model.columns[at] for at in model.used], conventions, **layout)
    return rows if model.used else replace(rows, X=rows.written)


def predict_source(
    model: Model,
    source: str,
    conventions: Conventions,
    *,
    keep: Sequence[str] = (),
    reasons: int | None = None,
    explain: bool = False,
    proba: bool = False,
    **layout: Any,
) -> tuple[pd.DataFrame, list[Doubt], str]:
    """A row for each of the source's rows or impacts, in order, the doubts about them, and any note on drift."""
    if is_sound(source):
        X, notes = _measure(model, Path(source))
        shown, keep = X, ["file", "time", *keep]
    else:
        rows = read_for(model, source, conventions, **layout)
        X, shown, notes = rows.X, rows.written, rows.notes
    for name in keep:
        if name not in shown:
            raise unknown("column", name, shown.columns)
    matrix, explainer = model.encode(X), Explainer(model)
    probabilities, doubts = model.probabilities_in(matrix), find_doubts(model, matrix)
    results = {"prediction": model.classes_[model.decide(probabilities)]}
    if explain:
        results |= {"rule": explainer.in_full(matrix), "doubt": doubts_by_row(doubts, len(matrix))}
        if model.is_crisp:  # where points add up, each reason quotes its values
            results["values"] = explainer.values(matrix)
    if proba:
        results |= {f"p({label})": own for label, own in zip(model.classes, probabilities.T, strict=True)}
    if reasons is not None:
        results |= ShortReasons(explainer).of(matrix, reasons)
    say_notes(notes)
    kept = {
        f"input {name}" if name in results else name: shown[name].astype(object).fillna("").to_numpy() for name in keep
    }
    drift = drift_note(model, matrix, probabilities, weighing_for_drift(model, shown, len(matrix), conventions))
    return pd.DataFrame(kept | results), with_examples(doubts, X), drift


def _measure(model: Model, source: Path) -> tuple[pd.DataFrame, list[str]]:
    from suffrage.signal import Recipe
    from suffrage.signal.audio import check_format
    from suffrage.signal.folders import measure_files

    if not source.is_dir():
        check_format(source)  # first, since that is the nearer cause whatever the model is for
    return measure_files(source, Recipe.of_model(model.recipe))
