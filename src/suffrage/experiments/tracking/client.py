"""MLflow's client, with its failures in one line, and a run's files through it."""

import logging
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from suffrage.errors import UserError
from suffrage.experiments.tracking.schemas import safe_to_open
from suffrage.experiments.tracking.store import Store

# It logs a traceback before it raises the error that is explained below. Its warnings are kept.
logging.getLogger("mlflow.store.db.utils").addFilter(lambda record: not record.exc_info)


@contextmanager
def explained(store: Store) -> Iterator[None]:
    from sqlalchemy.exc import SQLAlchemyError

    try:
        yield
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
        store.check_reachable()
        # The database's own words are shorter and clearer than what is wrapped round them.
        root = getattr(error.__cause__, "orig", None) or getattr(error, "orig", None) or error
        cause = (getattr(root, "strerror", None) or str(root)).strip().partition("\n")[0]
        raise UserError(f"the store {store.shown} refused: {cause.replace(store.uri, store.shown)[:300]}") from error


def _create_schema(uri: str) -> None:
    MlflowClient(uri).search_experiments()


def connect(store: Store, *, writing: bool = False) -> Any:
    """Open a store. Unless `writing`, the client of one that an older MLflow wrote has a copy's `tracking_uri`."""
    store.check_reachable()
    with explained(store):
        opened = safe_to_open(store, writing=writing)
        if opened is store:
            store.prepare(_create_schema)
        return MlflowClient(opened.uri)


def every_page(search: Any, *arguments: Any) -> Iterator[Any]:
    yield from (page := search(*arguments))
    while page.token:
        yield from (page := search(*arguments, page_token=page.token))


def _write_into(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextmanager
def as_folder(files: Mapping[str, bytes]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        _write_into(Path(folder), files)
        yield folder


@dataclass(frozen=True)
class RunFiles:
    """A run's artifacts. Those on this disk are used in place, which is ten times faster."""

    store: Store
    client: Any
    info: Any

    def write(self, files: Mapping[str, bytes]) -> None:
        if folder := self.store.local_folder(self.info.artifact_uri):
            _write_into(folder, files)
        else:
            with as_folder(files) as scratch:
                self.client.log_artifacts(self.info.run_id, scratch)

    def remove(self, name: str) -> None:
        """Delete a file or a folder, if it is there and the server allows that."""
        if not (folder := self.store.local_folder(self.info.artifact_uri)):
            repository: Any = get_artifact_repository(self.info.artifact_uri, tracking_uri=self.client.tracking_uri)
            with suppress(MlflowException):
                repository.delete_artifacts(name)
        elif (folder / name).is_dir():
            shutil.rmtree(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)

    def names(self, under: str = "") -> set[str]:
        with explained(self.store):
            if folder := self.store.local_folder(self.info.artifact_uri):
                return {
                    path.relative_to(folder).as_posix() for path in (folder / under).glob("*") if path.stat().st_size
                }
            return {file.path for file in self.client.list_artifacts(self.info.run_id, under or None)}

    def read(self, name: str) -> bytes:
        with explained(self.store):
            if folder := self.store.local_folder(self.info.artifact_uri):
                if not (folder / name).exists():
                    raise UserError(f"run {self.info.run_id} has lost its {name}; run its grid again")
                return (folder / name).read_bytes()
            with tempfile.TemporaryDirectory() as scratch:
                uri = f"{self.info.artifact_uri}/{name}"
                return Path(
                    download_artifacts(uri, dst_path=scratch, tracking_uri=self.client.tracking_uri)
                ).read_bytes()
