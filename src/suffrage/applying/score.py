"""A saved model against known labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from suffrage.applying.events import EventTally
from suffrage.applying.predict import read_for
from suffrage.applying.scan import Monitor, Row
from suffrage.data.columns import Column, as_text, category_text
from suffrage.data.dataset import Dataset
from suffrage.data.new_rows import is_value, known_categories
from suffrage.data.problems import is_problem
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.spelling import match_names, one_width
from suffrage.errors import UserError, unknown
from suffrage.model.labelled import Labelled
from suffrage.model.model import Model
from suffrage.signal import Recipe, read_recordings
from suffrage.signal.audio import Recording
from suffrage.signal.digests import audio_digest
from suffrage.signal.folders import list_recordings
from suffrage.signal.labels import labels_beside


def _as_classes(labels: pd.Series, model: Model) -> pd.Series:
    """As the model would predict them, in text. An unseen class stays as it is, or is one of an alarm's rest."""
    known = dict.fromkeys(map(category_text, (*model.classes, *(label for label, _ in model.merged))))
    classes = Column("class", "nominal", tuple(known))
    spelt = known_categories(one_width(as_text(labels), classes.values), classes).where(is_value(labels, classes))
    distinct = spelt.dropna().unique()
    return spelt.map(dict(zip(distinct, map(category_text, model.as_predicted(distinct)), strict=True)))


def labelled_table(model: Model, source: str, target: str | None, conventions: Conventions, **layout: Any) -> Dataset:
    """The labels are in `target`, or the column that training's were in, or the last that the model does not use."""
    rows = read_for(model, source, conventions, **layout)
    used = match_names([column.name for column in model.columns], rows.written.columns).values()
    spare = [name for name in rows.written if name not in used]
    if wanted := target or model.target:
        if wanted not in (found := match_names([wanted], spare)):
            raise UserError(f"{unknown('target column', wanted, spare)}; see --target")
        spare = [found[wanted]]
    if not spare or (y := _as_classes(rows.written[spare[-1]], model)).isna().all():
        raise UserError(f"{source} has no labels to score against; see --target")
    known = y.notna().to_numpy()
    notes = rows.notes if known.all() else [*rows.notes, f"left out {(~known).sum()} rows, which have no label"]
    return Dataset(source if is_problem(source) else Path(source).stem, rows.X[known], y[known], notes=tuple(notes))


def labelled_sounds(model: Model, source: Path) -> Dataset:
    data = read_recordings(source, copies=0, recipe=Recipe.of_model(model.recipe))
    return Dataset(data.name, data.X, _as_classes(data.y, model), data.plan.groups, data.notes)


def with_independent_rows(labelled: Labelled, data: Dataset, positive: Sequence[int]) -> Labelled:
    """Count what the rows are worth, since the impacts of one recording depend on each other."""
    rows, count = np.arange(len(labelled.actual)), data.plan.independent_rows
    return replace(labelled, units=count(rows), positive_units=count(rows[np.isin(labelled.actual, positive)]))


def _named_recordings(source: Path) -> dict[str, Path]:
    if not source.is_dir():
        return {source.name: source}
    return {path.relative_to(source).as_posix(): path for path in list_recordings(source)}


def trained_on(model: Model, source: Path) -> list[str]:
    """The names of the recordings whose samples training had."""
    recipe = Recipe.of_model(model.recipe)
    if not (known := set(recipe.trained_on)):
        return []
    return [name for name, path in _named_recordings(source).items() if audio_digest(path, recipe.channel) in known]


def scan_against_labels(
    model: Model, source: Path, positive: Sequence[str], agree: str | None = None
) -> tuple[EventTally, list[tuple[str, Row]]]:
    """Scan the recordings that have label files. Returns the tally, and each file and row that says `cannot hear`."""
    recipe = Monitor(model, agree=agree).recipe
    tally, deaf = EventTally(positive, recipe.agree), []
    for name, path in _named_recordings(source).items():
        recording = Recording.open(path, recipe.rate, recipe.channel)
        if (labels := labels_beside(path, recording.seconds)) is None:
            continue
        classes = _as_classes(pd.Series([label.text for label in labels], dtype="str"), model)
        labels = [replace(one, text=text) for one, text in zip(labels, classes, strict=True) if pd.notna(text)]
        rows = list(Monitor(model, recipe).scan(recording.blocks(recipe.rate)))
        impacts = [(row.time, category_text(row.prediction)) for row in rows if row.is_impact]
        tally.add(name, impacts, labels, recording.seconds)
        deaf += [(name, row) for row in rows if row.is_deaf]
    return tally, deaf
