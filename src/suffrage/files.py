"""Writing files safely."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

if TYPE_CHECKING:
    import pandas as pd


def spreadsheet_text(cell: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    number_or_sign = re.fullmatch(r"[+-][\d.,]*([eE][+-]?\d+)?", cell)
    return f"'{cell}" if cell.lstrip(" ").startswith(tuple("=+-@\t\r")) and not number_or_sign else cell


def csv_text(cells: "pd.DataFrame") -> str:
    """The cells, whose first row is the header, as CSV that is safe to open."""
    return str(cells.astype(str).map(spreadsheet_text).to_csv(header=False, index=False))


def write_whole(path: str | Path, text: str) -> None:
    """Write aside and rename, so that a failure leaves the old file whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
