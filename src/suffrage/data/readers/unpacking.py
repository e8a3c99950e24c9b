"""A file's bytes and text, unpacked if it is compressed."""

import bz2
import gzip
import lzma
import zlib
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

from suffrage.data.limits import check_file, check_unpacked
from suffrage.errors import UserError

_PACKERS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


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


def read_text(path: Path) -> str:
    text = UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise UserError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8")
    return text
