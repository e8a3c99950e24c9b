"""DATA as the user names it: an embedded table, a table file, an OpenML data set, or a folder of recordings."""

import re
import warnings
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

import pandas as pd

from suffrage.data.dataset import Dataset
from suffrage.data.readers.formats import is_sound
from suffrage.data.screening import check_target, giveaway_notes
from suffrage.data.table import read_table
from suffrage.errors import UserError, naming, unknown

OPENML_PREFIX = "openml:"
TABLE_OPTIONS = (
    "target",
    "drop",
    "keep",
    "categorical",
    "ordered",
    "codes",
    "group",
    "time",
    "weight",
    "header",
    "sheet",
    "decimal",
    "date_order",
    "encoding",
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


def is_openml(source: object) -> bool:
    return isinstance(source, str) and source.startswith(OPENML_PREFIX)


def read_openml(source: str, target: str | None = None, **options: Any) -> Dataset:
    """Read `openml:ID`. It keeps that name, since OpenML has many data sets of one name."""
    with naming(source):
        if not re.fullmatch(r"[1-9][0-9]*", number := source.removeprefix(OPENML_PREFIX)):
            raise UserError("an OpenML data set is named by its number, as in openml:61")
        found = _fetch(int(number), "default-target" if target is None else None)
        if target is None and len(found.target_names) != 1:
            raise UserError("OpenML names no single target for it; name one with --target, or `target` in a grid")
        data = read_table(found.frame, found.target_names[0] if target is None else target, **options)
    return replace(data, name=source)


def _fetch(number: int, target_column: str | None) -> Any:
    """With no `target_column`, scikit-learn does not check OpenML's own target, which may have gaps."""
    from sklearn.datasets import fetch_openml  # late, since it is slow to import

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error occurred|Invalid cache")
            # With recent pandas, the default parser fails on categories that are numbers, as in {1, 2, 3}.
            return fetch_openml(
                data_id=number, target_column=target_column, as_frame=True, parser="liac-arff", n_retries=1
            )
    except HTTPError as error:
        raise UserError(f"OpenML answered with status {error.code}; check the number, or try again later") from None
    except (PermissionError, NotADirectoryError) as error:
        raise UserError(f"cannot use the cache ({error}); name another folder in SCIKIT_LEARN_DATA") from None
    except (OSError, HTTPException):
        raise UserError("OpenML cannot be reached, and it is not in the cache; check the network") from None
    except Exception as error:  # its parser's errors have no common base
        cause = " ".join(str(error).split()) or type(error).__name__
        if "as_frame" in cause:  # its advice names an option of its own
            cause = "the data set is sparse"
        raise UserError(
            f"scikit-learn cannot fetch it ({cause}); check the number, or download its ARFF file and give that"
        ) from None
