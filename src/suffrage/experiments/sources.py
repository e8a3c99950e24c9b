"""DATA as the user names it: an embedded table, a table file, an OpenML data set, or a folder of recordings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from suffrage.data.dataset import Dataset
from suffrage.data.readers.formats import is_sound
from suffrage.data.screening import check_target, giveaway_notes
from suffrage.data.table import read_table
from suffrage.errors import UserError, naming, unknown
from suffrage.experiments.openml import is_openml, read_openml

TABLE_OPTIONS = (
    "target",
    "drop",
    "keep",
    "categorical",
    "group",
    "time",
    "weight",
    "header",
    "sheet",
    "decimal",
    "date_order",
)
SOUND_OPTIONS = ("features", "drop", "group", "channel", "window", "sensitivity", "dead_time", "gain_range", "copies")


def read_source(source: str | Path | pd.DataFrame, **options: Any) -> Dataset:
    """Read data to learn from."""
    valid, kind = (SOUND_OPTIONS, "recordings") if is_sound(source) else (TABLE_OPTIONS, "a table")
    own = {name: value for name, value in options.items() if name in valid}
    if is_openml(source):
        data = read_openml(str(source), **own)
    else:
        data = _read_sounds(Path(source), **own) if is_sound(source) else read_table(source, **own)
    with naming(data.name):
        for name in options.keys() - own:
            raise UserError(f"{name} does not apply to {kind}; leave it out")
        check_target(data.y, declared=is_sound(source) or data.y.name in options.get("categorical", ()))
    return data if data.recipe else replace(data, notes=(*data.notes, *giveaway_notes(data.X, data.y)))


def _read_sounds(folder: Path, drop: tuple[str, ...] = (), **options: Any) -> Dataset:
    from suffrage.signal import read_recordings
    from suffrage.signal.digests import audio_digest

    data = read_recordings(folder, **options)
    if len(data.classes) < 2:
        raise UserError(f"{folder} needs at least two classes, as subfolders or as labels")
    for name in drop:
        if name not in data.X:
            raise unknown("feature", name, data.X.columns)
    X, *altered = (version.drop(columns=list(drop)) for version in (data.X, *data.altered))
    data = replace(data, X=X, altered=tuple(altered), source=str(folder.resolve()))
    digests = sorted({audio_digest(path, data.recipe.channel) for path in recordings_of(data).values()})
    return replace(data, recipe=replace(data.recipe, trained_on=tuple(digests)))


def recordings_of(data: Dataset) -> dict[str, Path]:
    """The file behind each name in the index of rows that `read_source` made from recordings."""
    source = Path(data.source)
    return {name: source / name if source.is_dir() else source for name in data.X.index.unique("file")}
