"""Databases that an older MLflow wrote. MLflow migrates one when it opens it, and its owner's MLflow then cannot."""

import atexit
import shutil
import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from mlflow.store.db import utils

from suffrage.errors import UserError
from suffrage.experiments.tracking.store import Store, point_artifacts_at
from suffrage.progress import say_notes

migrations: Any = utils  # MLflow has no public way to name its schemas or to migrate, and these have no types
UNVERSIONED = "unversioned"  # what MLflow wrote before its release 1.0


@cache
def _older_revisions() -> set[str]:
    scripts = ScriptDirectory.from_config(migrations._get_alembic_config(""))
    return {UNVERSIONED} | {script.revision for script in scripts.walk_revisions() if not script.is_head}


def _engine(store: Store) -> sqlalchemy.Engine:
    return sqlalchemy.create_engine(store.uri, poolclass=sqlalchemy.NullPool)


def older_schema(store: Store) -> str | None:
    """Name the store's schema if it is older than the installed MLflow's, without letting MLflow open it."""
    if not (store.database.exists() if store.database else store.is_database_server):
        return None
    try:
        with _engine(store).connect() as connection:
            has_experiments = sqlalchemy.inspect(connection).has_table("experiments")
            revision = MigrationContext.configure(connection).get_current_revision() or UNVERSIONED
    except sqlalchemy.exc.DatabaseError as error:
        raise UserError(f"cannot use {store.shown} as a store ({error.orig}); name another --store") from None
    if store.database and not has_experiments:
        raise UserError(f"cannot use {store.shown} as a store (it has no experiments table); name another --store")
    return revision if has_experiments and revision in _older_revisions() else None


def _copy(database: Path, target: Path) -> None:
    """Copy through SQLite, so that the copy is whole even while another program writes."""
    with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(target)) as copy:
        source.backup(copy)


@cache
def _migrated_copy(database: Path, _state: tuple[int, int]) -> Store:
    """Make one copy for each state of the file, which lasts as long as this process."""
    folder = tempfile.mkdtemp(prefix="suffrage-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    _copy(database, path := Path(folder, "mlflow.db"))
    migrations._upgrade_db(_engine(copy := Store.find(path)))
    point_artifacts_at(database.parent, path)
    say_notes([f"an older MLflow wrote {database}, so a temporary copy is read and the store is left as it is"])
    return copy


def _migrate(store: Store, database: Path) -> None:
    with store.lock("create"):
        if not (revision := older_schema(store)):  # another process was quicker
            return
        # The name is new each time, so that no earlier copy is overwritten.
        prefix = f"{database.name}.{revision}."
        with tempfile.NamedTemporaryFile(dir=database.parent, prefix=prefix, suffix=".backup", delete=False) as file:
            backup = Path(file.name)
        _copy(database, backup)
        shutil.copymode(database, backup)
        undo = f"To undo that, and lose what is logged from now on, copy {backup} over it"
        say_notes([f"an older MLflow wrote {database}, and cannot open it once it is migrated for writing. {undo}"])
        migrations._initialize_tables(_engine(store))


def safe_to_open(store: Store, *, writing: bool) -> Store:
    """Give the store that MLflow may open. An older one is read from a copy, and backed up before it is written to."""
    if not (revision := older_schema(store)):
        return store
    if not store.database:
        raise UserError(
            f"an older MLflow wrote the store {store.shown} (schema {revision}), and opening it would migrate it; "
            f"name the server of that MLflow with --store, or back the database up and run "
            f"`mlflow db upgrade {store.shown}`, with your login in the address"
        )
    if writing:
        _migrate(store, store.database)
        return store
    status = store.database.stat()
    return _migrated_copy(store.database, (status.st_mtime_ns, status.st_size))
