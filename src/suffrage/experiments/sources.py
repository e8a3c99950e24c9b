"""DATA as the user names it: an embedded table, a table file, or a folder of recordings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from suffrage.data.dataset import Dataset
from suffrage.data.table import EMBEDDED, read_table
from suffrage.errors import UserError, unknown
from suffrage.experiments.progress import say_notes

TABLE_OPTIONS = ("target", "drop", "group")
SOUND_OPTIONS = ("features", "drop", "group", "channel", "window", "sensitivity", "dead_time")


def is_folder(source: str | Path) -> bool:
    return source not in EMBEDDED and Path(source).is_dir()


def read_source(source: str | Path, **options: Any) -> Dataset:
    """Read it, and tell the user what the reader noticed."""
    valid, kind = (SOUND_OPTIONS, "recordings") if is_folder(source) else (TABLE_OPTIONS, "a table")
    for name in options:
        if name not in valid and (source in EMBEDDED or Path(source).exists()):
            raise UserError(f"{source}: {name} does not apply to {kind}; leave it out")
    if is_folder(source):
        data = _read_sounds(Path(source), **options)
    else:
        data = read_table(source, **{name: options[name] for name in options if name in valid})
    say_notes(f"{data.name}: {note}" for note in data.notes)
    return data


def _read_sounds(folder: Path, drop: tuple[str, ...] = (), **options: Any) -> Dataset:
    from suffrage.signal import read_recordings

    data = read_recordings(folder, **options)
    if len(data.classes) < 2:
        raise UserError(f"{folder} needs subfolders for at least two classes")
    for name in drop:
        if name not in data.X:
            raise unknown("feature", name, data.X.columns)
    return replace(data, X=data.X.drop(columns=list(drop)))
