"""A saved model applied to new tables, clips and long recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from suffrage.data.new_rows import read_new_rows
from suffrage.data.readers.cells import Conventions
from suffrage.errors import unknown
from suffrage.experiments.sources import is_folder
from suffrage.model.model import Model
from suffrage.progress import say_notes

BATCH = 64


def predict_source(
    model: Model,
    source: str,
    *,
    keep: Sequence[str] = (),
    explain: bool = False,
    proba: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """A row for each of the source's rows or impacts, in order."""
    if is_folder(source) or Path(source).suffix.lower() in (".wav", ".wave", ".flac", ".m4a", ".mp3"):
        X, notes = _measure(model, Path(source))
        shown, keep = X, ["file", "time", *keep]
    else:
        conventions = Conventions(decimal, date_order)
        rows = read_new_rows(source, model.columns, conventions, named=model.named, header=header, sheet=sheet)
        X, shown, notes = rows.X, rows.written, rows.notes
    for name in keep:
        if name not in shown:
            raise unknown("column", name, shown.columns)
    results = {"prediction": model.predict(X)}
    if explain:
        results["rule"] = model.explain(X)
    if proba:
        results |= {
            f"p({label})": shares for label, shares in zip(model.classes, model.predict_proba(X).T, strict=True)
        }
    say_notes(notes)
    kept = {
        f"input {name}" if name in results else name: shown[name].astype(object).fillna("").to_numpy() for name in keep
    }
    return pd.DataFrame(kept | results)


def _measure(model: Model, source: Path) -> tuple[pd.DataFrame, list[str]]:
    from suffrage.signal import Recipe
    from suffrage.signal.folders import list_recordings, measure_files

    recipe = Recipe.of_model(model.recipe)
    paths = list_recordings(source) if source.is_dir() else [source]
    X, notes = measure_files(paths, recipe)
    names = [path.relative_to(source if source.is_dir() else source.parent).as_posix() for path in paths]
    X = X.reset_index()
    return X.assign(file=[names[position] for position in X["file"]], time=X["time"].round(4)), notes


def scan_recording(
    model: Model, path: Path, *, plot: Path | None = None, **changes: Any
) -> Iterator[tuple[float, Any, str]]:
    """Stream the time, prediction and rule of each impact. `changes` override parts of the model's recipe."""
    from suffrage.plotting import check_picture_path
    from suffrage.signal import Recipe, find_impacts
    from suffrage.signal.audio import Recording
    from suffrage.signal.waveform import plot_waveform

    recipe = replace(Recipe.of_model(model.recipe), **changes)
    impacts = find_impacts(path, recipe)
    if plot:
        check_picture_path(plot)

    # An inner generator, so that bad input is refused before the caller prints anything.
    def rows() -> Iterator[tuple[float, Any, str]]:
        marks: dict[str, list[float]] = {str(label): [] for label in model.classes}
        found = False
        while batch := list(islice(impacts, BATCH)):
            found = True
            X = pd.DataFrame([features for _, features in batch])
            for (time, _), label, rule in zip(batch, model.predict(X).tolist(), model.explain(X), strict=True):
                if plot:
                    marks[str(label)].append(time)
                yield round(time, 4), label, rule
        if not found:
            say_notes([f"no impact stands out on channel {recipe.channel}; see --sensitivity and --channel"])
        if plot:
            plot_waveform(Recording.open(path, recipe.rate, recipe.channel), marks, plot)

    return rows()
