"""How large a table may be. Past these, fitting would run out of memory or time."""

from pathlib import Path

from suffrage.errors import UserError

MAX_BYTES = 2_000_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 50_000
MAX_CLASSES = 1_000
# A compressed file may unpack to this many times its size, or to so many bytes if that is more.
MAX_RATIO, ALWAYS_UNPACKED = 100, 100_000_000


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(f"{columns:,} columns is past the limit of {MAX_COLUMNS:,}; use fewer")
    if rows * columns > MAX_CELLS:
        raise UserError(f"{rows:,} rows x {columns:,} columns is past the limit of {MAX_CELLS:,} cells; use a sample")


def check_classes(count: int) -> None:
    if count > MAX_CLASSES:
        raise UserError(
            f"{count:,} classes is past the limit of {MAX_CLASSES:,}; is this the right column for --target?"
        )


def check_file(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise UserError(f"{size / 1e9:.1f} GB is past the limit of {MAX_BYTES / 1e9:.0f} GB for a table; use a sample")


def check_unpacked(path: Path, size: int) -> None:
    if size > (most := min(MAX_BYTES, max(ALWAYS_UNPACKED, MAX_RATIO * path.stat().st_size))):
        raise UserError(f"it unpacks past the limit of {most / 1e6:,.0f} MB for a file of its size; use a sample")
