"""A saved model against known labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from suffrage.applying.events import EventTally
from suffrage.applying.predict import read_for
from suffrage.applying.scan import Monitor, Row
from suffrage.data.columns import category_text
from suffrage.data.dataset import Dataset
from suffrage.data.labels import LabelMap
from suffrage.data.problems import is_problem
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.spelling import match_names
from suffrage.data.row_roles import column_called, groups_in, weights_in
from suffrage.errors import UserError, naming, unknown
from suffrage.public_model import Model
from suffrage.signal import Recipe, read_recordings
from suffrage.signal.audio import Recording
from suffrage.signal.digests import audio_digest
from suffrage.signal.folders import named_recordings, written_classes
from suffrage.signal.labels import Label, labels_beside
from suffrage.signal.recipe import ONE_STRIKE
from suffrage.signal.windows import is_clip


def with_row_columns(model: Model, weight: str | None, group: str | None) -> Model:
    """Have a model read weights and groups from other columns than training's, or from none."""
    for role, name in (("weight_column", weight), ("group_column", group)):
        if name is not None:
            changes: dict[str, Any] = {role: "" if name.lower() == "none" else name}
            model = replace(model, **changes)
    return model


def labelled_table(
    model: Model,
    source: str,
    target: str | None,
    conventions: Conventions,
    label_map: LabelMap | None = None,
    needed: Sequence[str] = (),
    **layout: Any,
) -> Dataset:
    """Read rows with their labels, weights and groups. The columns for the last two are optional unless `needed`.

    The labels are in `target`, or the column that training's were in, or the last that the model has no use for.
    """
    rows = read_for(model, source, conventions, **layout)
    for name in needed:
        if not column_called(name, rows.written):
            raise unknown("column", name, rows.written.columns)
    own = [*(column.name for column in model.columns), model.weight_column, model.group_column]
    used = match_names(list(filter(None, own)), rows.written.columns).values()
    spare = [name for name in rows.written if name not in used]
    if wanted := target or model.target:
        if wanted not in (found := match_names([wanted], spare)):
            raise UserError(f"{unknown('target column', wanted, spare)}; see --target")
        spare = [found[wanted]]
    if not spare or (y := model.matched(rows.written[spare[-1]], label_map)).isna().all():
        raise UserError(f"{source} has no labels to score against; see --target")
    kept = y.notna().to_numpy(copy=True)
    notes = rows.notes if kept.all() else [*rows.notes, f"left out {(~kept).sum()} rows, which have no label"]
    if (weights := weights_in(rows.written[kept], model.weight_column, conventions, notes)) is not None:
        kept[np.flatnonzero(kept)[weights == 0]] = False
        weights = weights[weights > 0]
    elif model.weights_are_counts and model.weight_column:
        notes.append(f"each row counts once, since none has a count in {model.weight_column!r}; --weight names another")
    name = source if is_problem(source) else Path(source).stem
    groups = groups_in(rows.written[kept], model.group_column)
    return Dataset(name, rows.X[kept], y[kept], groups, tuple(notes), weights=weights)


def labelled_sounds(
    model: Model, source: Path, positive: Sequence[str], label_map: LabelMap | None = None, recipe: Any = None
) -> Dataset:
    """Read recordings as a scan hears them, with the model's recipe or another.

    A fault's bounces are no further faults, but every other impact could raise a false alarm.
    """
    recipe, harmless = Recipe.of_model(recipe or model.recipe), set()
    if positive and (written := sorted(written_classes(source, recipe))):
        pairs = zip(written, model.as_predicted(written, label_map, strict=False), strict=True)
        harmless = {label for label, meant in pairs if category_text(meant) not in positive}
    data = read_recordings(source, copies=0, recipe=recipe, harmless=harmless)
    y = model.matched(data.y, label_map)
    return Dataset(data.name, data.X, y, data.plan.groups, data.notes, undetected=data.undetected)


def trained_on(model: Model, source: Path) -> list[str]:
    """The names of the recordings whose samples training had."""
    recipe = Recipe.of_model(model.recipe)
    if not (known := set(recipe.trained_on)):
        return []
    return [name for name, path in named_recordings(source).items() if audio_digest(path, recipe.channel) in known]


def scan_against_labels(
    model: Model, source: Path, positive: Sequence[str], label_map: LabelMap | None = None
) -> tuple[EventTally, list[tuple[str, Row]]]:
    """Scan all but clips. Return the tally of events, and each file and row that says `cannot hear`.

    Events are in label files. If impacts must agree, a take with no such file is one event of its folder's class.
    """
    recipe = Recipe.of_model(model.recipe)
    tally, deaf = EventTally(positive, recipe.agree, recipe.quiet_time), []
    for name, path in named_recordings(source).items():
        recording = Recording.open(path, recipe.rate, recipe.channel)
        labels = labels_beside(path, recording.seconds, name)
        if labels is None and is_clip(recording, recipe):
            continue
        rows = list(Monitor(model, recipe).scan(recording.blocks(recipe.rate)))
        deaf += [(name, row) for row in rows if row.is_deaf]
        if labels is None:
            if recipe.agree == ONE_STRIKE or "/" not in name:
                continue
            labels = [Label(0, recording.seconds, name.partition("/")[0])]
        with naming(f"the labels of {name}"):
            classes = model.as_predicted([label.text for label in labels], label_map)
        pairs = zip(labels, classes, strict=True)
        labels = [replace(one, text=category_text(label)) for one, label in pairs if label is not None]
        impacts = [(row.time, category_text(row.prediction)) for row in rows if row.is_impact]
        tally.add(name, impacts, labels, recording.seconds)
    return tally, deaf
