"""Where runs are kept: an SQLite file with its artifacts beside it, or an MLflow server."""

import hashlib
import os
import re
import shutil
import sqlite3
import ssl
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit
from urllib.request import url2pathname, urlopen

from filelock import BaseFileLock, FileLock

from suffrage.errors import UserError

ARTIFACTS = "suffrage-artifacts"
SQLITE = "sqlite:///"
# Where MLflow keeps absolute paths.
_PLACES = (
    *(("experiments", "artifact_location"), ("runs", "artifact_uri"), ("logged_models", "artifact_location")),
    *(("model_versions", "source"), ("model_versions", "storage_location")),
)


@dataclass(frozen=True)
class Store:
    """`database` is the file of an SQLite store."""

    uri: str
    database: Path | None = None
    read_only: bool = False

    @classmethod
    def find(cls, given: str | Path | None = None) -> "Store":
        """`given`, else MLFLOW_TRACKING_URI, else ./mlruns. A folder means the mlflow.db inside it."""
        place, query = str(given or os.environ.get("MLFLOW_TRACKING_URI") or "mlruns"), ""
        if sqlite := re.fullmatch(r"sqlite(?:\+\w+)?:///(?:file:)?([^?]*)\??(.*)", place):
            path, query = Path(unquote(sqlite[1])), sqlite[2]
        elif place.startswith(("http://", "https://")):  # as it is copied from a browser, too
            return cls(urlsplit(place)._replace(query="", fragment="").geturl().rstrip("/"))
        elif ("://" in place and not place.startswith("file:")) or place == "databricks":
            return cls(place)
        else:
            path = _path_of(place)
            path = path if path.suffix == ".db" else path / "mlflow.db"
        path, options = path.expanduser().resolve(), dict(parse_qsl(query))
        read_only = options.pop("mode", "") == "ro"  # kept from MLflow, which would take `file:` for a folder
        query = urlencode({name: value for name, value in options.items() if name != "uri"})
        address = str(path).replace("%", "%25").replace("?", "%3F")
        return cls(f"{SQLITE}{address}{'?' * bool(query)}{query}", path, read_only)

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def is_database_server(self) -> bool:
        return self.uri.startswith(("postgresql", "mysql", "mssql"))

    @property
    def is_writable(self) -> bool:
        """As far as can be known without trying."""
        places = [self.database, self.database.parent] if self.database else []
        return not self.read_only and all(os.access(place, os.W_OK) for place in places)

    @property
    def shown(self) -> str:
        """The address without any password in it."""
        parts = urlsplit(self.uri)
        return str(self.database or parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl())

    def check_exists(self) -> None:
        if self.database and not self.database.exists():
            raise UserError(f"there are no runs in {self.shown} yet; try `suffrage reproduce thesis`, or --store")

    def check_reachable(self) -> None:
        """MLflow's own client would retry a dead server or database for minutes."""
        if self.is_database_server:
            self._check_database()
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

    def _check_database(self) -> None:
        import sqlalchemy

        try:
            sqlalchemy.create_engine(self.uri, poolclass=sqlalchemy.NullPool).connect().close()
        except ImportError as error:
            raise UserError(f"the store {self.shown} needs the database driver {error.name}; install it") from None
        except (sqlalchemy.exc.SQLAlchemyError, ValueError) as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise UserError(f"cannot open the store {self.shown}: {cause}") from None

    def experiment_lock(self, name: str) -> BaseFileLock:
        """Held by whichever of this machine's processes is logging to the experiment."""
        return self.lock(f"experiment {name}")

    def lock(self, purpose: str) -> BaseFileLock:
        """A lock among this machine's processes, which the system frees when its holder dies."""
        if self.database:
            folder = self.database.parent / ".locks"
        else:
            folder, purpose = Path(tempfile.gettempdir()), f"{Path.home()} {self.uri} {purpose}"
        return FileLock(folder / f"suffrage-{hashlib.sha256(purpose.encode()).hexdigest()[:16]}.lock")

    def prepare(self, create_schema: Callable[[str], None]) -> None:
        """Make an SQLite store ready: create it if it is new, and mend its paths if it has moved."""
        if not (database := self.database) or (database.exists() and not self.is_writable):
            return
        database.parent.mkdir(parents=True, exist_ok=True)
        with self.lock("create"):
            if not database.exists():
                # Built aside, since a schema that is left half made cannot be opened again.
                with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                    create_schema(Store.find(folder).uri)
                    Path(shutil.copy(Path(folder, "mlflow.db"), database.with_suffix(".new"))).replace(database)
            try:
                point_artifacts_at(database.parent, database)
            except sqlite3.DatabaseError as error:
                raise UserError(f"cannot use {database} as a store ({error}); name another --store") from None

    def local_folder(self, artifact_uri: str) -> Path | None:
        """Where a run's artifacts are on this disk, even in a store that has moved and cannot be mended."""
        if not artifact_uri.startswith(("file:", "/")):
            return None
        _, ours, below = artifact_uri.rpartition(f"/{ARTIFACTS}/")
        if self.database and ours:
            return self.database.parent / ARTIFACTS / below
        return _path_of(artifact_uri)

    def artifact_location(self, experiment: str) -> str | None:
        """None leaves the choice to a server."""
        folder = hashlib.sha256(experiment.encode()).hexdigest()[:12]
        return (self.database.parent / ARTIFACTS / folder).as_uri() if self.database else None


def _path_of(place: str) -> Path:
    """Read a path, or an address such as file:///C:/runs."""
    return Path(url2pathname(urlsplit(place).path) if place.startswith("file:") else place)


def point_artifacts_at(folder: Path, database: Path) -> None:
    """Mend MLflow's absolute paths, by which a moved or copied store would read and write in its old place."""
    here = (folder / ARTIFACTS).as_uri()
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        locations = [row[0] or "" for row in connection.execute("SELECT artifact_location FROM experiments")]
        ours = (place.rpartition("/")[0] for place in locations)
        for old in {root for root in ours if root.endswith(f"/{ARTIFACTS}")} - {here}:
            for table, column in _PLACES:
                connection.execute(
                    f"UPDATE {table} SET {column} = ? || substr({column}, ?) WHERE substr({column}, 1, ?) = ?",
                    (here, len(old) + 1, len(old) + 1, f"{old}/"),
                )
