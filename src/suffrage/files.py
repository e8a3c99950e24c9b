"""Writing files safely."""

import csv
import os
import re
from collections.abc import Iterable
from io import StringIO
from pathlib import Path
from uuid import uuid4

from suffrage.errors import UserError


def spreadsheet_text(cell: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    number_or_sign = re.fullmatch(r"[+-][\d.,]*([eE][+-]?\d+)?", cell)
    return f"'{cell}" if cell.lstrip(" ").startswith(tuple("=+-@\t\r")) and not number_or_sign else cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """The rows as CSV that is safe to open."""
    csv.writer(text := StringIO(), lineterminator="\n").writerows(map(spreadsheet_text, map(str, row)) for row in rows)
    return text.getvalue()


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg") or not path.resolve().parent.is_dir():
        raise UserError(f"cannot draw to {path}: name a .png, .svg, .pdf or .jpg file in a folder that exists")


def check_output_path(path: Path | None, option: str) -> None:
    if path and (path.is_dir() or not path.resolve().parent.is_dir()):
        raise UserError(f"cannot write {path}: {option} needs a file's name in a folder that exists")


def printable(text: str) -> str:
    """With a stand-in for each control character, which XML forbids and no font draws."""
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\N{REPLACEMENT CHARACTER}", text)


def file_stem(name: str) -> str:
    """A user's name for something, as part of a file's name."""
    return re.sub(r"[^\w.-]+", "-", name).strip("-.")[:100] or "-"


def write_whole(path: str | Path, content: str | bytes) -> None:
    """Write aside and rename, so that a failure leaves the old file whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
