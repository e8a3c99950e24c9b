"""A file's bytes and text, unpacked if it is compressed."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

from suffrage.data.limits import check_file, check_unpacked
from suffrage.errors import UserError

_PACKERS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_ADVICE = "name its encoding with --encoding, such as cp1251 or gbk"


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKERS else path


def read_bytes(path: Path) -> bytes:
    check_file(path)
    if not (packer := _PACKERS.get(path.suffix.lower())):
        return path.read_bytes()
    with path.open("rb") as packed, packer.open(packed) as file:
        try:
            while file.read(1 << 24):  # measured first, so that a refusal takes no memory
                check_unpacked(path, file.tell())
            file.seek(0)
            return bytes(file.read())
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise UserError(f"this is not a whole {path.suffix} file ({error})") from None


def decoded(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """Read a file's text. If it is not Unicode, also return a note that shows a word as it was read."""
    content = read_bytes(path)
    if encoding:
        try:
            text, used = content.decode(encoding).removeprefix("\ufeff"), codecs.lookup(encoding).name
        except LookupError:
            raise UserError(f"there is no text encoding called {encoding!r}; {_ADVICE}") from None
        except UnicodeError:
            raise UserError(f"this is not text in {encoding}; {_ADVICE}") from None
    else:
        found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
        text, used = found.unicode_markup or "", found.original_encoding or "utf-8"
        if text and (found.contains_replacement_characters or not used.startswith(("utf", "windows-1252"))):
            raise UserError(f"this is not text in UTF-8, UTF-16 or Windows-1252; {_ADVICE}")
    if "\0" in text:
        raise UserError(f"this is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; save it as CSV in UTF-8")
    if used.startswith("utf") or not (word := re.search(r"[A-Za-z]{0,20}[^\0-\x7f][^\0-@\[-`{-\x7f]{0,20}", text)):
        return text, ""
    return text, f"the file is not Unicode, and was read as {used}; if {word[0]!r} looks wrong, {_ADVICE}"
