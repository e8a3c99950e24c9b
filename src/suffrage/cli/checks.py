"""What several commands check before they start, and after they have answered."""

import re
from pathlib import Path
from typing import Any

from typer import Exit

from suffrage.cli import options
from suffrage.errors import UserError
from suffrage.files import check_output_path
from suffrage.progress import say_notes


def report_doubts(doubts: Any, drift: str) -> None:
    from suffrage.monitoring.doubts import are_common, doubt_notes

    say_notes(filter(None, [*doubt_notes(doubts), drift]))
    if are_common(doubts):
        say_notes(["too many rows are unlike training's to trust these answers; `predict --explain` marks them"])
        raise Exit(options.CANNOT_JUDGE)


def check_for_recordings(data: str, **settings: Any) -> None:
    from suffrage.data.readers.formats import is_sound

    if (given := options.given(**settings)) and not is_sound(data):
        raise UserError(f"--{next(iter(given)).replace('_', '-')} does not apply to a table; leave it out")


def refuse_overwriting(path: Path | None, option: str, kind: str, beginning: bytes) -> None:
    """Let an output replace only an empty file or its own kind, which is known by the pattern of its `beginning`."""
    if path and path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if not re.match(beginning, file.read(1000), re.DOTALL):
                raise UserError(f"{option} would overwrite {path}, which is not {kind}; name another file")


def check_page(path: Path | None) -> None:
    refuse_overwriting(path, "--page", "a model's page", rb"\s*<!doctype html>.*default-src 'none'; style-src")
    check_output_path(path, "--page")
