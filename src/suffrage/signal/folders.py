"""A folder of recordings as a table: one subfolder a class, and one row an impact."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.dataset import Dataset
from suffrage.data.readers.formats import read_raw
from suffrage.data.repeats import row_patterns
from suffrage.errors import UserError, listed, naming, unknown
from suffrage.signal.audio import Recording
from suffrage.signal.recipe import Recipe
from suffrage.signal.windows import LONGEST_CLIP, find_impacts, is_clip, loudest, measure_loudest

WINDOW, PRE_ROLL = 0.05, 0.005  # seconds, for long recordings
# Anything else may be a recording, and so is read or refused.
NOT_RECORDINGS = {
    "", ".csv", ".tsv", ".txt", ".md", ".json", ".toml", ".yaml", ".yml", ".xml", ".html", ".log", ".ini", ".db",
    ".xlsx", ".xls", ".ods", ".doc", ".docx", ".pdf", ".png", ".jpg", ".jpeg", ".svg", ".py", ".ipynb", ".arff",
    ".asd", ".pk", ".pkf", ".reapeaks", ".sfk", ".lnk",
}  # fmt: skip


def list_recordings(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"no such folder: {folder}")

    def inside(parent: Path) -> list[Path]:
        entries = sorted(p for p in parent.iterdir() if not p.name.startswith((".", "__MACOSX", "~$")))
        found = (inside(p) if p.is_dir() else [p] * (p.suffix.lower() not in NOT_RECORDINGS) for p in entries)
        return [path for paths in found for path in paths]

    if not (paths := inside(folder)):
        raise UserError(f"{folder} holds no WAV or FLAC files")
    return paths


def measure_files(paths: Sequence[Path], recipe: Recipe) -> tuple[pd.DataFrame, list[str]]:
    """Features, indexed by each file's position and the impact's time, and notes. Every file gives a row."""
    index, rows, quiet = [], [], []
    for position, path in enumerate(paths):
        recording = Recording.open(path, recipe.rate, recipe.channel)
        clip = is_clip(recording, recipe)
        impacts = [] if clip else list(find_impacts(path, recipe))
        quiet += [] if clip or impacts else [path.name]
        for time, features in impacts or [measure_loudest(recording, recipe)]:
            index.append((position, time))
            rows.append(features)
    notes = [f"no impact stands out in {listed(quiet)}; the loudest moment stands for each"] if quiet else []
    return pd.DataFrame(rows, index=pd.MultiIndex.from_tuples(index, names=["file", "time"])), notes


def choose_recipe(recordings: Sequence[Recording], features: str, window: float | None = None) -> Recipe:
    """The lowest rate and, for clips, a window that nearly all of them fill, laid out as they are."""
    rate = min(recording.file_rate for recording in recordings)
    clips = [replace(r, rate=rate) for r in recordings if r.seconds <= LONGEST_CLIP]
    if window is not None or 2 * len(clips) < len(recordings):
        length = round((WINDOW if window is None else window) * rate)
        return Recipe(features, rate, length, min(round(PRE_ROLL * rate), length // 4), recordings[0].channel)
    length = int(np.quantile([clip.length for clip in clips], 0.1, method="lower"))
    pre_roll = int(np.median([loudest(clip) for clip in clips[:: 1 + len(clips) // 200]]))
    return Recipe(features, rate, length, min(pre_roll, length // 2), recordings[0].channel)


def read_recordings(
    folder: str | Path,
    features: str = "full",
    *,
    group: str | None = None,
    channel: int = 0,
    window: float | None = None,
    sensitivity: float = Recipe.sensitivity,
    dead_time: float = Recipe.dead_time,
) -> Dataset:
    """Read a folder with one subfolder a class. X is indexed by file and time; `window` is in seconds.

    Groups come from the column `group` of manifest.csv. Without one, a recording's windows are a group.
    """
    folder = Path(folder)
    paths = list_recordings(folder)
    names = [path.relative_to(folder) for path in paths]
    if loose := [name for name in names if len(name.parts) == 1]:
        raise UserError(f"{folder}: {listed(loose, 3)} lies in no class's subfolder; move it into one")
    recordings = [Recording.open(path, channel=channel) for path in paths]
    ungrouped = (group or "").lower() == "none"
    file_groups = None if ungrouped else _manifest_groups(folder, names, group)
    recipe = replace(choose_recipe(recordings, features, window), sensitivity=sensitivity, dead_time=dead_time)
    X, notes = measure_files(paths, recipe)
    files, times = (X.index.get_level_values(level).to_numpy() for level in ("file", "time"))
    labels, texts = np.array([name.parts[0] for name in names]), np.array([name.as_posix() for name in names])
    if file_groups is None and not ungrouped and len(X) > len(paths):
        file_groups = texts
    X.index = pd.MultiIndex.from_arrays([texts[files], times], names=["file", "time"])
    notes += _giveaways(recordings, labels, recipe)
    y, patterns = pd.Series(labels[files], X.index, name="class"), row_patterns(X)
    copies = None if ungrouped or patterns.max() + 1 == len(X) else patterns  # sounds are never equal by chance
    groups = copies if file_groups is None else file_groups[files]
    return Dataset(folder.resolve().name, X, y, groups, tuple(notes), recipe, copies=copies)


def _manifest_groups(folder: Path, names: list[Path], column: str | None) -> Array | None:
    path = next((p for p in folder.iterdir() if p.name.lower() == "manifest.csv"), folder / "manifest.csv")
    with naming(path):
        manifest = read_raw(path, header=True).frame.rename(columns=str.lower) if path.exists() else pd.DataFrame()
    if column and not path.exists():
        raise UserError(f"groups of recordings come from {path}, which does not exist")
    if column and column.lower() not in manifest:
        raise unknown(f"column of {path}", column, manifest.columns)
    if (column := (column or "group").lower()) not in manifest:
        return None
    files = manifest.get("file", manifest.iloc[:, 0]).fillna("")
    # A file may be listed by its path, with either kind of slash, or by its name alone.
    listings: dict[tuple[str, ...], set[str]] = {}
    for file, group in zip(files, manifest[column], strict=True):
        if pd.notna(group):
            listings.setdefault(PureWindowsPath(normalize("NFC", file)).parts, set()).add(group)
    groups = []
    for name in (Path(normalize("NFC", str(name))) for name in names):
        found = next((listings[k] for k in (name.parts, (folder.name, *name.parts), (name.name,)) if k in listings), ())
        if len(found) != 1:
            raise UserError(f"{path} must give one {column} for {name.as_posix()}, in a row that names it under `file`")
        groups.append(min(found))
    return np.array(groups)


def _giveaways(recordings: Sequence[Recording], labels: Array, recipe: Recipe) -> list[str]:
    """A model may learn how a class was recorded, and not how it sounds."""
    lengths = [r.seconds if r.seconds <= LONGEST_CLIP else np.inf for r in recordings]
    notes = []
    for what, values in (("sample rate", [r.file_rate for r in recordings]), ("clip length", lengths)):
        if (label := _set_apart(np.array(values), labels)) is not None:
            notes.append(
                f"{what} gives the class {label!r} away, so the figures may flatter the model; record every class alike"
            )
    if len({r.file_rate for r in recordings}) > 1:
        notes.append(f"sample rates differ, so every recording was resampled to the lowest, {recipe.rate} Hz")
    return notes


def _set_apart(values: Array, labels: Array) -> str | None:
    """A class that one threshold on `values` all but separates from another class."""
    by_class = {str(label): np.sort(values[labels == label]) for label in np.unique(labels)}
    for label, own in by_class.items():
        for other in by_class.values():
            if min(len(own), len(other)) > 1 and own[len(own) // 10] > other[-1 - len(other) // 10]:
                return label
    return None
