"""Any supported file as a frame, before its columns are given roles."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.limits import check_file, check_size
from suffrage.data.readers.arff import parse_arff
from suffrage.data.readers.delimited import delimited_rows, read_text
from suffrage.data.readers.layout import find_table
from suffrage.data.readers.partitions import holds_partitions, read_partitions
from suffrage.data.readers.workbook import workbook_rows
from suffrage.errors import UserError, listed

EMBEDDED = ("iris", "segment-challenge", "segment-test", "spambase")
_SOUNDS = (".wav", ".wave", ".flac", ".m4a", ".mp3", ".ogg", ".oga", ".opus", ".aac", ".aif", ".aiff", ".wma", ".amr")
_FOREIGN = (".xls", ".ods", ".numbers", ".json", ".zip", ".gz", ".wav", ".flac", ".m4a", ".mp3", ".pdf")


@dataclass(frozen=True)
class RawTable:
    """`typed` says that the format states its columns' types; otherwise every cell is text.

    The index numbers the lines or rows for messages. `target` is the one that the file names, if any, and
    `folds` are published training and test rows, by that index.
    """

    frame: pd.DataFrame
    typed: bool
    notes: list[str] = field(default_factory=list)
    target: str | None = None
    separator: str = ""
    folds: Sequence[tuple[Array, Array]] = ()

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "RawTable":
        return cls(frame.set_axis(frame.columns.map(str), axis=1).set_axis(range(1, len(frame) + 1)), typed=True)


def is_sound(source: object) -> bool:
    """A folder of recordings, or one recording, even in a format that will then be refused."""
    if not isinstance(source, str | Path) or source in EMBEDDED:
        return False
    return not holds_partitions(path) if (path := Path(source)).is_dir() else path.suffix.lower() in _SOUNDS


def locate(source: str | Path) -> Path:
    path = Path(__file__).parent.parent / "tables" / f"{source}.csv" if source in EMBEDDED else Path(source)
    if path.is_dir() and not holds_partitions(path):
        raise UserError(f"{path} is a folder; read recordings with suffrage.signal.read_recordings")
    if not path.exists():
        raise UserError(f"no such file: {path}. The embedded tables are {listed(EMBEDDED)}")
    return path


def read_raw(path: Path, header: bool | None = None, sheet: str | None = None) -> RawTable:
    if path.is_dir():
        frame, target, folds = read_partitions(path)
        return RawTable(frame, typed=True, target=target, folds=folds)
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in _FOREIGN:
        raise UserError(f"a table cannot be read from {suffix}; use CSV, TSV, xlsx, Parquet, ARFF or KEEL")
    if suffix in (".parquet", ".pq"):
        return RawTable.of_frame(_read_parquet(path))
    if suffix in (".xlsx", ".xlsm"):
        frame, notes = find_table(workbook_rows(path, sheet), header, padded=True)
        return RawTable(frame, False, notes)
    # Plain tables are called .dat too.
    if suffix == ".arff" or (suffix == ".dat" and "@attribute" in read_text(path)[:100_000].lower()):
        frame, target = parse_arff(read_text(path))
        return RawTable(frame, typed=True, target=target)
    rows, separator = delimited_rows(path)
    frame, notes = find_table(rows, header)
    return RawTable(frame, False, notes, separator=separator)


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow
    from pyarrow import parquet

    try:
        shape = parquet.read_metadata(path)
        check_size(shape.num_rows, shape.num_columns)
        frame = pd.read_parquet(path)
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"this is not a whole Parquet file ({error})") from None
    return frame.reset_index(drop=not any(frame.index.names))
