"""A saved model against known labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from suffrage.applying.predict import read_for
from suffrage.applying.scan import Event, scan_blocks
from suffrage.data.columns import Column, category_text
from suffrage.data.dataset import Dataset
from suffrage.data.new_rows import is_label, known_categories
from suffrage.data.readers.cells import Conventions
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, unknown
from suffrage.model.model import Model
from suffrage.signal import Recipe, read_recordings
from suffrage.signal.audio import Recording
from suffrage.signal.folders import list_recordings
from suffrage.signal.labels import label_of, labels_beside
from suffrage.signal.windows import block_lengths


def _as_classes(labels: pd.Series, model: Model) -> pd.Series:
    """As the model would predict them, in text. An unseen class stays as it is, or is one of an alarm's rest."""
    known = dict.fromkeys(map(category_text, (*model.classes, *(label for label, _ in model.merged))))
    classes = Column("class", "nominal", tuple(known))
    spelt = known_categories(labels, classes).where(is_label(labels, classes))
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
    notes = rows.notes + [f"left out {(~known).sum()} rows, which have no label"] * int(not known.all())
    return Dataset(Path(source).stem, rows.X[known], y[known], notes=tuple(notes))


def labelled_sounds(model: Model, source: Path) -> Dataset:
    data = read_recordings(source, copies=0, recipe=Recipe.of_model(model.recipe))
    return Dataset(data.name, data.X, _as_classes(data.y, model), data.plan.groups, data.notes)


@dataclass
class EndToEnd:
    """What scanning made of labelled recordings. Places are a file's name and a time."""

    seconds: float = 0.0
    caught: int = 0
    missed: list[tuple[str, float]] = field(default_factory=list)
    false_alarms: int = 0
    deaf: list[tuple[str, Event]] = field(default_factory=list)


def scan_against_labels(model: Model, source: Path, positive: Sequence[str]) -> EndToEnd:
    """An alarm is false unless a positive label is near. With no `positive`, every label must get its own class."""
    recipe, total = Recipe.of_model(model.recipe), EndToEnd()
    for path in list_recordings(source) if source.is_dir() else [source]:
        recording = Recording.open(path, recipe.rate, recipe.channel)
        if (labels := labels_beside(path, recording.seconds)) is None:
            continue
        names = dict(
            zip(labels, _as_classes(pd.Series([label.text for label in labels], dtype="str"), model), strict=True)
        )
        wanted = [label for label in labels if not positive or names[label] in positive]
        caught = set()
        for event in scan_blocks(model, recipe, recording.blocks(block_lengths(recipe.rate)[1])):
            name = category_text(event.prediction)
            if event.is_deaf:
                total.deaf.append((path.name, event))
            elif event.is_impact and (not positive or name in positive):
                if (label := label_of(event.time, wanted)) and (positive or names[label] == name):
                    caught.add(label)
                else:
                    total.false_alarms += 1
        total.seconds, total.caught = total.seconds + recording.seconds, total.caught + len(caught)
        total.missed += [(path.name, label.start) for label in wanted if label not in caught]
    return total
