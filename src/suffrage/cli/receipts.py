"""What a finished grid printed, kept so that a repeat with nothing changed need not import scikit-learn and MLflow."""

import json
import shutil
import sys
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from suffrage.experiments.tracking.store import Store
from suffrage.experiments.versions import PACKAGE, digest
from suffrage.files import write_whole


def _state_of(paths: Iterable[Path]) -> str:
    """Digest what the file system says of these files, which changes whenever they do."""
    states = []
    for path in sorted(paths):
        with suppress(OSError, ValueError):  # It is gone, or it was never a file's name.
            found = path.stat()
            states.append((str(path), found.st_size, found.st_mtime_ns, found.st_ctime_ns))
    return digest(states)


def _sources_in(entry: Any) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
    elif isinstance(entry, dict | list):
        for item in entry if isinstance(entry, list) else map(entry.get, ("path", "data", "test")):
            yield from _sources_in(item)


class Receipt:
    """Holds for as long as a grid's file, its tables, the options, the installed code and the store are untouched."""

    def __init__(self, file: Path, store: Store, options: object) -> None:
        self._store, self._sources, content = store, [], b""
        with suppress(OSError, ValueError):  # The grid itself will say what is wrong with its file.
            content = file.read_bytes()
            self._sources = list(_sources_in(tomllib.loads(content.decode("utf-8-sig")).get("datasets")))
        self._tables = [file.parent.resolve() / Path(source).expanduser() for source in self._sources]
        installed = [folder for folder in map(Path, sys.path) if folder.resolve() != Path.cwd()]
        code = [*installed, *PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.csv"), *file.parent.glob("*.py")]
        # Taken before the study, so that an edit while it runs makes the receipt void.
        self._inputs = digest([content, options, shutil.get_terminal_size(), _state_of([*self._tables, *code])])
        name = digest(file.resolve())
        self._path = store.database and store.database.parent / ".receipts" / f"{name}.json"

    def _state(self, folders: list[str]) -> str:
        artifacts = [path for folder in folders for path in Path(folder).glob("*")]
        database = [Path(f"{self._store.database}{ending}") for ending in ("", "-wal")]
        return self._inputs + _state_of([*database, *artifacts])

    def read(self) -> tuple[str, str] | None:
        """Give the message and the output of a repeat, if nothing has changed."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            if self._path and (kept := json.loads(self._path.read_bytes()))["state"] == self._state(kept["folders"]):
                return kept["message"], kept["output"]
        return None

    def write(self, name: str, records: list[Any], output: str) -> None:
        """Keep the output, unless a run failed or the study rests on more than the files that are watched."""
        from suffrage.data.readers.formats import is_sound
        from suffrage.experiments.studies.sources import is_openml
        from suffrage.experiments.user_modules import has_users_modules

        if not self._path or has_users_modules() or any(map(is_openml, self._sources)):
            return
        if any(path.is_dir() or is_sound(path) for path in self._tables):
            return
        places = [self._store.local_folder(record.artifacts.info.artifact_uri) for record in records]
        if all(places) and all(record.finished for record in records):
            folders = list(map(str, places))
            message = f"{name}: 0 runs to do, {len(records)} already in {self._store.shown}"
            kept = {"state": self._state(folders), "folders": folders, "message": message, "output": output}
            with suppress(OSError):  # The study is done, and without a receipt a repeat is only slower.
                self._path.parent.mkdir(exist_ok=True)
                write_whole(self._path, json.dumps(kept))
