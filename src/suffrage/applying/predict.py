"""A saved model applied to new tables and clips."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from suffrage.data.new_rows import read_new_rows
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.formats import is_sound
from suffrage.errors import unknown
from suffrage.model.model import Model
from suffrage.progress import say_notes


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
    if is_sound(source):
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
    from suffrage.signal.audio import check_format
    from suffrage.signal.folders import list_recordings, measure_files

    if not source.is_dir():
        check_format(source)  # first, since that is the nearer cause whatever the model is for
    recipe = Recipe.of_model(model.recipe)
    paths = list_recordings(source) if source.is_dir() else [source]
    X, notes = measure_files(paths, recipe)
    names = [path.relative_to(source if source.is_dir() else source.parent).as_posix() for path in paths]
    X = X.reset_index()
    return X.assign(file=[names[position] for position in X["file"]], time=X["time"].round(4)), notes
