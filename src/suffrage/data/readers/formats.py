"""Any supported file as a table, by its format."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from suffrage.data.limits import check_file
from suffrage.data.problems import EXAMPLES, is_problem
from suffrage.data.readers.arff import parse_arff
from suffrage.data.readers.cell_grid import CellGrid
from suffrage.data.readers.layout import find_table
from suffrage.data.readers.orange import orange_table, without_prefixes
from suffrage.data.readers.partitions import holds_partitions, read_partitions
from suffrage.data.readers.raw import RawTable
from suffrage.data.readers.text_files import text_table
from suffrage.data.readers.unpacking import decoded, unpacked_name
from suffrage.data.readers.workbook import workbook_grid
from suffrage.errors import UserError, listed

THESIS_TABLES = ("iris", "segment-challenge", "segment-test", "spambase")
EMBEDDED = (*THESIS_TABLES, "ai4i")
_SOUNDS = (".wav", ".wave", ".flac", ".m4a", ".mp3", ".ogg", ".oga", ".opus", ".aac", ".aif", ".aiff", ".wma", ".amr")
_WORKBOOKS, _PARQUET = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), (".parquet", ".pq")
_FOREIGN = (*_SOUNDS, ".numbers", ".json", ".zip", ".tar", ".tgz", ".7z", ".pdf", ".sav", ".dta", ".rds", ".mat")


def is_sound(source: object) -> bool:
    """A folder of recordings, or one recording, even in a format that will then be refused."""
    if not isinstance(source, str | Path) or source in EMBEDDED or is_problem(source):
        return False
    return not holds_partitions(path) if (path := Path(source)).is_dir() else path.suffix.lower() in _SOUNDS


def locate(source: str | Path) -> Path:
    path = Path(__file__).parent.parent / "tables" / f"{source}.csv" if source in EMBEDDED else Path(source)
    if path.is_dir() and not holds_partitions(path):
        raise UserError(f"{path} is a folder; read recordings with suffrage.signal.read_recordings")
    if not path.exists():
        raise UserError(
            f"no such file: {path}. The embedded tables are {listed(EMBEDDED)}, "
            f"and the classic problems have names such as {EXAMPLES}"
        )
    return path


def read_raw(
    path: Path,
    header: bool | None = None,
    sheet: str | None = None,
    *,
    encoding: str | None = None,
    keep_empty: bool = False,
    alone: str = "",
    as_text: Collection[str] | None = None,
) -> RawTable:
    """`keep_empty` is as for `find_table`, and `alone` and `as_text` as for `text_table`."""
    if path.is_dir():
        return read_partitions(path, encoding)
    check_file(path)
    suffix = unpacked_name(path).suffix.lower()
    if suffix in _FOREIGN:
        raise UserError(f"a table cannot be read from {suffix}; use CSV, a workbook, Parquet, ARFF or KEEL")
    if suffix in (*_PARQUET, *_WORKBOOKS) and unpacked_name(path) != path:
        raise UserError(f"only text is read from {path.suffix}; unpack it")
    if suffix in _PARQUET:
        from suffrage.data.readers.parquet import parquet_table  # late, since it is slow to import

        return parquet_table(path)
    if suffix in _WORKBOOKS:
        grid = workbook_grid(path, sheet)
        return _noting_empty_columns(
            orange_table(grid, False) or without_prefixes(find_table(grid, header, padded=True, keep_empty=keep_empty))
        )
    text, note = decoded(path, encoding)
    # Plain tables are called .dat too.
    if suffix == ".arff" or (suffix == ".dat" and "@attribute" in text[:100_000].lower()):
        return parse_arff(text).with_encoding_note(note)
    return text_table(text, suffix, header, keep_empty, alone, as_text).with_encoding_note(note)


def _noting_empty_columns(table: RawTable) -> RawTable:
    """An .xls formula that was never computed cannot be told from an empty cell."""
    assert isinstance(table.cells, CellGrid)
    empty = [name for name, filled in zip(table.names, table.cells.filled.T, strict=True) if not filled.any()]
    note = (
        f"there are no values in {listed(map(repr, empty))}; if there are formulas, compute them and save the workbook"
    )
    return replace(table, notes=[*table.notes, note]) if empty else table
