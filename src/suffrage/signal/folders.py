"""A folder of recordings as a table: one subfolder a class, and one row an impact."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from suffrage.constraints import number, whole
from suffrage.data.columns import Array
from suffrage.data.dataset import Dataset
from suffrage.data.duplicates import row_patterns
from suffrage.data.labels import without_labels_for_the_rest
from suffrage.data.readers.formats import read_raw
from suffrage.errors import UserError, listed, naming, unknown
from suffrage.signal.audio import Recording
from suffrage.signal.augmentation import COPIES, GAIN_RANGE, augmented
from suffrage.signal.features import extract_features
from suffrage.signal.input_health import background_db, heard_in
from suffrage.signal.labels import Label, NoLabels, labels_beside
from suffrage.signal.recipe import Recipe
from suffrage.signal.segmentation import BADLY_TRIMMED, choose_recipe, impacts_in, labelled_impacts
from suffrage.signal.tone import FEWEST_IMPACTS, with_known_shifts
from suffrage.signal.windows import LONGEST_CLIP, Impact, is_clip

STRETCHES = 10
BACKGROUND_SECONDS = 10  # The background level is measured on this much of a long recording's start.
# Anything else may be a recording, and so is read or refused.
NOT_RECORDINGS = {
    "", ".csv", ".tsv", ".txt", ".md", ".json", ".toml", ".yaml", ".yml", ".xml", ".html", ".log", ".ini", ".db",
    ".xlsx", ".xls", ".ods", ".doc", ".docx", ".pdf", ".png", ".jpg", ".jpeg", ".svg", ".py", ".ipynb", ".arff",
    ".asd", ".pk", ".pkf", ".reapeaks", ".sfk", ".lnk", ".aup3",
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


def named_recordings(source: Path) -> dict[str, Path]:
    """List a folder's recordings by their names inside it, or one recording by its own name."""
    if not source.is_dir():
        return {source.name: source}
    return {path.relative_to(source).as_posix(): path for path in list_recordings(source)}


def written_classes(source: Path, recipe: Recipe) -> set[str]:
    """List every class that a label file or a subfolder names, without listening."""
    classes = set()
    for name, path in named_recordings(source).items():
        labels = labels_beside(path, Recording.open(path, recipe.rate, recipe.channel).seconds, name)
        if labels:
            classes |= {label.text for label in labels}
        elif "/" in name:
            classes.add(name.partition("/")[0])
    return classes


def measure_files(source: Path, recipe: Recipe) -> tuple[pd.DataFrame, list[str]]:
    """Give each impact's file, time and features, and notes. Every file gives a row."""
    found = [
        (name, impact)
        for name, path in named_recordings(source).items()
        for impact in impacts_in(Recording.open(path, recipe.rate, recipe.channel), recipe)
    ]
    rows = [{"file": name, "time": impact.peak / recipe.rate, **impact.features(recipe)} for name, impact in found]
    quiet = [name for name, impact in found if impact.undetected]
    return pd.DataFrame(rows).round({"time": 4}), _quiet_note(quiet)


def _quiet_note(names: list[str]) -> list[str]:
    note = f"no impact stands out in {listed(names)}; the loudest moment stands for each, but `scan` would pass it by"
    return [note] if names else []


def read_recordings(
    folder: str | Path,
    features: str = "full",
    *,
    group: str | None = None,
    channel: int = 0,
    window: float | None = None,
    sensitivity: float = Recipe.sensitivity,
    dead_time: float = Recipe.dead_time,
    gain_range: float = GAIN_RANGE,
    copies: int = COPIES,
    recipe: Recipe | dict[str, Any] | None = None,
    harmless: Collection[str] = (),
) -> Dataset:
    """Read a folder with a subfolder for each class, or recordings with label files.

    Parameters
    ----------
    folder : str or Path
        Where the recordings are.
    features : str
        "full", or "basic" for Mendoza's three.
    group : str, optional
        The column of manifest.csv that gives the groups. Without one, each recording's impacts are a group.
    channel : int
        The channel to read, from 0.
    window : float, optional
        The seconds of sound to measure for each impact.
    sensitivity, dead_time : float
        How readily an impact is detected, and the least number of seconds between two.
    gain_range, copies : float, int
        Each row gets this many augmented rows for training, with noise and with up to `gain_range` dB more or less
        gain.
    recipe : Recipe or dict, optional
        A model's recipe, which replaces the settings for cutting and measuring.
    harmless : collection of str
        The classes in which bounces and faint noises are rows too, since each could raise a false alarm.

    Returns
    -------
    Dataset
        `X` is indexed by file and time, and `altered` holds the augmented rows.
    """
    number(0, 60).check("gain_range", gain_range)
    whole(0, 20).check("copies", copies)
    source, training = Path(folder), recipe is None
    recipe = None if recipe is None else Recipe.of_model(recipe)
    folder, paths = (source.parent, [source]) if source.is_file() else (source, list_recordings(source))
    names = [path.relative_to(folder) for path in paths]
    rate, channel = (recipe.rate, recipe.channel) if recipe else (None, channel)
    recordings = [Recording.open(path, rate, channel) for path in paths]
    marks, label_notes = _read_label_files(folder, names, recordings)
    ungrouped = (group or "").lower() == "none"
    takes = [
        name for name, own, one in zip(names, marks, recordings, strict=True) if own and one.seconds > LONGEST_CLIP
    ]
    file_groups = None if ungrouped or source.is_file() else _manifest_groups(folder, names, group, takes)
    if recipe is None:
        classes = [
            None if own is not None and recording.seconds > LONGEST_CLIP else name.parts[0]
            for name, own, recording in zip(names, marks, recordings, strict=True)
        ]
        recipe = choose_recipe(recordings, classes, features, window)
        recipe = replace(recipe, sensitivity=sensitivity, dead_time=dead_time)
    recordings = [replace(recording, rate=recipe.rate) for recording in recordings]

    found = _find_impacts(recordings, names, marks, recipe, harmless)
    if training:
        recipe = recipe.with_pace_of((file, impact.peak) for file, impact, _ in found)
    rows, class_notes = _with_classes(found, training)
    if not rows:
        raise NoLabels(f"{source}: its label files are empty")
    files = np.array([file for file, _, _ in rows])
    impacts = [impact for _, impact, _ in rows]
    labels = [label for _, _, label in rows]
    row_names = np.array([name.as_posix() for name in names])[files]
    times = [impact.peak / recipe.rate for impact in impacts]
    index = pd.MultiIndex.from_arrays([row_names, times], names=["file", "time"])

    windows = [impact.window for impact in impacts]
    variants = [windows, *([augmented(one, n, gain_range, recipe.rate) for one in windows] for n in range(copies))]
    measure = partial(extract_features, rate=recipe.rate, features=recipe.features, version=recipe.version)
    X, *altered = (pd.DataFrame(list(map(measure, own)), index) for own in variants)
    y = pd.Series(labels, index, name="class")
    recipe = _with_known_levels(recipe, variants, recordings, labels, files)

    undetected = np.array([impact.undetected for impact in impacts])
    quiet = [
        name if marks[file] is None else f"{name} at {time:.3f} s"
        for file, (name, time) in zip(files[undetected], index[undetected], strict=True)
    ]

    duplicates = groups = None
    group_notes: list[str] = []
    if not ungrouped:
        duplicates = None if (patterns := row_patterns(X)).max() + 1 == len(X) else patterns  # never equal by chance
        listed_groups = None if file_groups is None else file_groups[files]
        may_cut = training or (any(marks) and listed_groups is None)  # cutting adds no evidence to a score
        groups, group_notes = _groups(y, listed_groups, duplicates, may_cut=may_cut)
    notes = (
        *_quiet_note(quiet),
        *label_notes,
        *class_notes,
        *_file_notes(names, recordings, set(files), recipe),
        *_rate_notes([recordings[file] for file in files], np.array(labels), recipe),
        *(group_notes if training else ()),
    )
    title = source.stem if source.is_file() else source.resolve().name
    data = Dataset(title, X, y, groups, notes, recipe, duplicates=duplicates, altered=tuple(altered))
    return replace(data, undetected=undetected) if undetected.any() else data


def _find_impacts(
    recordings: list[Recording],
    names: list[Path],
    marks: list[list[Label] | None],
    recipe: Recipe,
    harmless: Collection[str],
) -> list[tuple[int, Impact, str | None]]:
    """List every impact, between its recording's position and its label if it has one."""
    found: list[tuple[int, Impact, str | None]] = []
    for position, (recording, own) in enumerate(zip(recordings, marks, strict=True)):
        if own is None:
            subfolder = names[position].parts[0]
            impacts = impacts_in(recording, recipe, with_faint=subfolder in harmless)
            found += [(position, impact, subfolder) for impact in impacts]
        else:
            found += [(position, *pair) for pair in labelled_impacts(recording, recipe, own, harmless)]
    return found


def _with_known_levels(
    recipe: Recipe, variants: list[list[Array]], recordings: list[Recording], labels: list[str], files: Array
) -> Recipe:
    """Record the levels that training had, so that a scan can tell when its input is unlike them."""
    backgrounds = []
    for recording in recordings:
        if not is_clip(recording, recipe):
            start = recording.read(0, min(recording.length, BACKGROUND_SECONDS * recording.rate))
            backgrounds.append(background_db(start, recording.rate))
    every_window = [window for windows in variants for window in windows]
    heard = heard_in(every_window, backgrounds, recipe.rate, labels)
    takes = ([variants[0][at] for at in np.flatnonzero(files == file)] for file in np.unique(files))
    long_takes = [windows for windows in takes if len(windows) >= FEWEST_IMPACTS]
    return replace(recipe, heard=with_known_shifts(heard, long_takes, recipe.rate))


def _file_notes(names: list[Path], recordings: list[Recording], used: set[int], recipe: Recipe) -> list[str]:
    """Name the recordings that gave no row, and those that had to be padded."""
    notes = []
    if unused := [name.as_posix() for position, name in enumerate(names) if position not in used]:
        notes.append(f"left out {listed(unused)}, with an empty label file")
    shortest = BADLY_TRIMMED * recipe.window
    if short := [name.as_posix() for name, one in zip(names, recordings, strict=True) if one.length < shortest]:
        notes.append(f"padded with silence, as much shorter than the window: {listed(short)}")
    return notes


def _read_label_files(
    folder: Path, names: list[Path], recordings: list[Recording]
) -> tuple[list[list[Label] | None], list[str]]:
    """Give each recording's labels, or None where its subfolder gives the class, and notes."""
    marks = [labels_beside(one.path, one.seconds, name) for one, name in zip(recordings, names, strict=True)]
    if loose := [name for name, own in zip(names, marks, strict=True) if len(name.parts) == 1 and own is None]:
        raise UserError(f"{folder}: {listed(loose, 3)} lies in no class's subfolder, and has no label file beside it")
    # An empty label file says that nothing happened, except beside a clip or a take in a class's subfolder.
    classes = {name.parts[0] for name, own in zip(names, marks, strict=True) if own is None}
    stray = [
        name
        for name, own, recording in zip(names, marks, recordings, strict=True)
        if own == [] and len(name.parts) > 1 and (name.parts[0] in classes or recording.seconds <= LONGEST_CLIP)
    ]
    kept = [None if name in stray else own for name, own in zip(names, marks, strict=True)]
    if not stray:
        return kept, []
    return kept, [f"the label file is empty, so the subfolder gives the class: {listed([n.as_posix() for n in stray])}"]


def _with_classes(
    found: list[tuple[int, Impact, str | None]], training: bool
) -> tuple[list[tuple[int, Impact, str]], list[str]]:
    """Where only one class is labelled, training takes the other impacts for a second. Else they are left out."""
    rows = [(file, impact, label) for file, impact, label in found if label is not None]
    classes, n_unlabelled = {label for _, _, label in rows}, len(found) - len(rows)
    if not training or not n_unlabelled:
        return rows, []
    if len(classes) != 1:
        return rows, [f"left out {n_unlabelled} impacts that have no label"]
    (fault,) = classes
    other = "unlabelled" if fault.lower() == "other" else "other"
    rows = [(file, impact, label or other) for file, impact, label in found]
    rows.sort(key=lambda row: (row[0], row[1].peak))  # groups are cut from the order in time
    return rows, [f"only {fault!r} is labelled, so the {n_unlabelled} impacts with no label have the class {other!r}"]


def _groups(
    y: pd.Series, listed_groups: Array | None, duplicates: Array | None, *, may_cut: bool
) -> tuple[Array | None, list[str]]:
    """Give the manifest's groups or else the recordings, and notes. A class's only take is cut into stretches."""
    files = y.index.get_level_values("file")
    if listed_groups is None and files.is_unique:
        return duplicates, []
    takes = pd.Series(files if listed_groups is None else listed_groups)
    is_alone = (takes.groupby(y.to_numpy()).transform("nunique") == 1).to_numpy()
    if not (may_cut and is_alone.any()):
        return np.asarray(takes), []
    stretches = takes.groupby(takes).cumcount() * STRETCHES // takes.groupby(takes).transform("size")
    groups = takes.mask(takes.isin(takes[is_alone]), takes.astype(str) + " " + stretches.astype(str))
    recordable = without_labels_for_the_rest(list(y.unique()))
    parts = [name for name in y[is_alone].unique() if name in recordable]
    note = (
        f"there is only one take of {listed(parts)}, so stretches of it are held out; "
        "that shows little about another day, part or microphone, so record a second take"
    )
    return np.asarray(groups), [note] if parts else []


def _manifest_groups(folder: Path, names: list[Path], column: str | None, takes: list[Path]) -> Array | None:
    """Unless a `column` is named, one of the labelled `takes` that the manifest lacks is a group of its own."""
    optional = [] if column else takes
    path = next((p for p in folder.iterdir() if p.name.lower() == "manifest.csv"), folder / "manifest.csv")
    with naming(path):
        manifest = read_raw(path, header=True).frame().rename(columns=str.lower) if path.exists() else pd.DataFrame()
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
    for written in names:
        name = Path(normalize("NFC", str(written)))
        found = next((listings[k] for k in (name.parts, (folder.name, *name.parts), (name.name,)) if k in listings), ())
        if not found and written in optional:
            found = {name.as_posix()}
        if len(found) != 1:
            raise UserError(f"{path} must give one {column} for {name.as_posix()}, in a row that names it under `file`")
        groups.append(min(found))
    return np.array(groups)


def _rate_notes(recordings: Sequence[Recording], labels: Array, recipe: Recipe) -> list[str]:
    """A model may learn how a class was recorded, and not how it sounds."""
    rates, notes = np.array([recording.file_rate for recording in recordings]), []
    if (label := _set_apart(rates, labels)) is not None:
        notes.append(
            f"sample rate gives the class {label!r} away, so the figures may flatter; record every class alike"
        )
    if len(set(rates)) > 1:
        notes.append(f"sample rates differ, so every recording was resampled to {recipe.rate} Hz")
    return notes


def _set_apart(values: Array, labels: Array) -> str | None:
    """A class that one threshold on `values` all but separates from another class."""
    by_class = {str(label): np.sort(values[labels == label]) for label in np.unique(labels)}
    for label, own in by_class.items():
        for other in by_class.values():
            if min(len(own), len(other)) > 1 and own[len(own) // 10] > other[-1 - len(other) // 10]:
                return label
    return None
