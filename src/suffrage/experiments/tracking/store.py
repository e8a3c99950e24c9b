"""Where runs are kept: an SQLite file with its artifacts beside it, or an MLflow server."""

import hashlib
import os
import shutil
import sqlite3
import ssl
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

from filelock import BaseFileLock, FileLock

from suffrage.errors import UserError

ARTIFACTS = "suffrage-artifacts"
SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Store:
    uri: str

    @classmethod
    def find(cls, given: str | Path | None = None) -> "Store":
        """`given`, else MLFLOW_TRACKING_URI, else ./mlruns. A folder means the mlflow.db inside it."""
        place = str(given or os.environ.get("MLFLOW_TRACKING_URI") or "mlruns")
        place = place.removeprefix("file://").removeprefix("file:")
        if place.startswith(SQLITE):
            path = Path(place.removeprefix(SQLITE))
        elif "://" in place or place == "databricks":
            return cls(place)
        else:
            path = Path(place) if place.endswith(".db") else Path(place, "mlflow.db")
        return cls(f"{SQLITE}{path.expanduser().resolve()}")

    @property
    def database(self) -> Path | None:
        return Path(self.uri.removeprefix(SQLITE)) if self.uri.startswith(SQLITE) else None

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def shown(self) -> str:
        """The address without any password in it."""
        parts = urlsplit(self.uri)
        return str(self.database or parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()).rstrip("/")

    def check_exists(self) -> None:
        if self.database and not self.database.exists():
            raise UserError(f"there are no runs in {self.shown} yet; try `suffrage reproduce thesis`, or --store")

    def check_reachable(self) -> None:
        """MLflow's own client would retry a dead server for minutes."""
        if self.is_server:
            try:
                urlopen(f"{self.shown}/health", timeout=5).close()
            except HTTPError:
                pass  # it answered; whether we may use it is for MLflow to find out
            except OSError as error:
                # MLflow has its own certificate settings.
                if not isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
                    raise UserError(
                        f"the MLflow server at {self.shown} does not answer; start it, or name another --store"
                    ) from None

    def lock(self, purpose: str) -> BaseFileLock:
        """A lock among this machine's processes, which the system frees when its holder dies."""
        if self.database:
            folder = self.database.parent / ".locks"
        else:
            folder, purpose = Path(tempfile.gettempdir()), f"{Path.home()} {self.uri} {purpose}"
        return FileLock(folder / f"suffrage-{hashlib.sha256(purpose.encode()).hexdigest()[:16]}.lock")

    def prepare(self, create_schema: Callable[[str], None]) -> None:
        """Make an SQLite store ready: create it if it is new, and mend its paths if it has moved."""
        if not (database := self.database):
            return
        database.parent.mkdir(parents=True, exist_ok=True)
        with self.lock("create"):
            if not database.exists():
                # Built aside, since a schema that is left half made cannot be opened again.
                with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                    create_schema(f"{SQLITE}{folder}/mlflow.db")
                    Path(shutil.copy(Path(folder, "mlflow.db"), database.with_suffix(".new"))).replace(database)
            try:
                _point_artifacts_at(database)
            except sqlite3.DatabaseError as error:
                raise UserError(f"cannot use {database} as a store ({error}); name another --store") from None

    def artifact_location(self, experiment: str) -> str | None:
        """None leaves the choice to a server."""
        folder = hashlib.sha256(experiment.encode()).hexdigest()[:12]
        return (self.database.parent / ARTIFACTS / folder).as_uri() if self.database else None


def _point_artifacts_at(database: Path) -> None:
    """MLflow stores absolute paths, so a moved or copied store would read and write in its old place."""
    here = (database.parent / ARTIFACTS).as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        locations = [row[0] or "" for row in connection.execute("SELECT artifact_location FROM experiments")]
        ours = (place.rpartition("/")[0] for place in locations)
        for old in {root for root in ours if root.endswith(f"/{ARTIFACTS}")} - {here}:
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                connection.execute(
                    f"UPDATE {table} SET {column} = ? || substr({column}, ?) WHERE substr({column}, 1, ?) = ?",
                    (here, len(old) + 1, len(old) + 1, f"{old}/"),
                )
