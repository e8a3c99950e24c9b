"""SQL engines for the tests. The servers are started in a scratch folder, and listen only on a socket in it."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from suffrage.model.exports.dialects import DIALECTS

AS_USER = {"user": "nobody"} if os.geteuid() == 0 else {}  # the servers refuse to run as root
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def _server(prepare, serve, connect):
    with tempfile.TemporaryDirectory() as folder:
        if AS_USER:
            shutil.chown(folder, "nobody")
        subprocess.run(prepare(folder), check=True, cwd=folder, **AS_USER, **QUIET)
        with subprocess.Popen(serve(folder), cwd=folder, **AS_USER, **QUIET) as process:
            try:
                for attempts_left in reversed(range(300)):
                    try:
                        connection = connect(folder)
                        break
                    except Exception:
                        if not attempts_left:
                            raise
                        time.sleep(0.1)
                with closing(connection):
                    yield connection, folder
            finally:
                process.terminate()


def _postgresql():
    import psycopg

    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
    hostile = ["-c", "DateStyle=German", "-c", "TimeZone=Asia/Tokyo", "-c", "listen_addresses=", "-c", "fsync=off"]
    return _server(
        lambda folder: [programs / "initdb", "-D", f"{folder}/data", "-U", "test", "-E", "UTF8", "--locale=C"],
        lambda folder: [programs / "postgres", "-D", f"{folder}/data", "-k", folder, *hostile],
        lambda folder: psycopg.connect(host=folder, user="test", dbname="postgres", autocommit=True),
    )


def _mysql():
    import pymysql

    def connect(folder):
        connection = pymysql.connect(unix_socket=f"{folder}/socket", autocommit=True)
        connection.query("CREATE DATABASE scratch CHARACTER SET utf8mb4")
        connection.select_db("scratch")
        return connection

    server, private = shutil.which("mariadbd") or "/usr/sbin/mariadbd", ["--skip-networking", "--skip-grant-tables"]
    return _server(
        lambda folder: ["mariadb-install-db", "--no-defaults", f"--datadir={folder}/data"],
        lambda folder: [server, "--no-defaults", f"--datadir={folder}/data", f"--socket={folder}/socket", *private],
        connect,
    )


@contextmanager
def _sqlite():
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(sqlite3.connect(f"{folder}/data", isolation_level=None)) as connection,
    ):
        connection.execute("PRAGMA synchronous = OFF")
        yield connection, folder


@contextmanager
def _duckdb():
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        yield connection, None


@dataclass
class Engine:
    dialect: str
    cursor: object
    folder: str | None

    def __call__(self, expression, X):
        """Run a query, or evaluate an expression, on a DataFrame as the table t."""
        return _evaluate(self, expression, X)

    def rows(self, query):
        """Give a query's rows in the order of its first column. On MySQL, it must give the same when it is stored."""
        self.cursor.execute(f"{query} ORDER BY 1")
        rows = list(self.cursor.fetchall())
        if self.dialect == "mysql":
            assert self.stored(query)[1] == rows
        return rows

    def stored(self, query):
        """Run a query inside CREATE TABLE and INSERT, where MySQL fails on a warning. Give its titles and rows."""
        self.cursor.execute("DROP TABLE IF EXISTS answers")
        self.cursor.execute(f"CREATE TABLE answers AS {query}")
        self.cursor.execute("DELETE FROM answers")
        self.cursor.execute(f"INSERT INTO answers {query}")
        self.cursor.execute("SELECT * FROM answers ORDER BY 1")
        return [column[0] for column in self.cursor.description], list(self.cursor.fetchall())

    def export(self, path):
        """Write the table t to a file with the engine's own tool."""
        if self.dialect == "duckdb":
            self.cursor.execute(f"COPY t TO '{path}' (HEADER)")
            return
        command = {
            "sqlite": ["sqlite3", "-csv", "-header", f"{self.folder}/data"],
            "postgresql": ["psql", "-X", "--csv", "-h", self.folder, "-U", "test", "postgres", "-c"],
            "mysql": ["mariadb", "--no-defaults", f"--socket={self.folder}/socket", "--batch", "scratch", "-e"],
        }[self.dialect]
        path.write_bytes(subprocess.check_output([*command, "SELECT * FROM t"]))


@contextmanager
def engine(dialect):
    start = {"sqlite": _sqlite, "duckdb": _duckdb, "postgresql": _postgresql, "mysql": _mysql}[dialect]
    with start() as (connection, folder):
        yield Engine(dialect, connection if dialect == "duckdb" else connection.cursor(), folder)


def _evaluate(engine, expression, X):
    cursor, dialect = engine.cursor, engine.dialect
    sql, moment = DIALECTS[dialect], "DATETIME(6)" if dialect == "mysql" else "TIMESTAMP"
    zoned = "TIMESTAMPTZ" if dialect in ("postgresql", "duckdb") else moment

    def kind(cells):
        if cells.dtype.kind == "M":
            return zoned if cells.dt.tz else moment
        if cells.dtype.kind == "m":
            return {"sqlite": "TEXT", "mysql": "TIME(6)"}.get(dialect, "INTERVAL")
        return {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN"}.get(cells.dtype.kind, "TEXT")

    def literal(cell):
        if isinstance(cell, pd.Timestamp):
            cell = str(cell.tz_convert(None) if cell.tz and dialect == "mysql" else cell)
        if isinstance(cell, pd.Timedelta):
            cell = str(cell).removeprefix("0 days ")
        return "NULL" if pd.isna(cell) else sql.literal(cell)

    X = X.reset_index(drop=True).reset_index(names="position")
    rows = (f"({', '.join(map(literal, row))})" for row in X.astype(object).itertuples(index=False))
    cursor.execute("DROP TABLE IF EXISTS t")
    cursor.execute(f"CREATE TABLE t ({', '.join(f'{sql.name(name)} {kind(cells)}' for name, cells in X.items())})")
    cursor.execute(f"INSERT INTO t VALUES {', '.join(rows)}")
    if expression.startswith("WITH"):
        return [row[1:] for row in engine.rows(expression)]
    return [label for _, label in engine.rows(f"SELECT {sql.name('position')}, {expression} AS answer FROM t")]
