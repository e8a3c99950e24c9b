"""Reading any stretch of a recording, at the rate that a recipe asks for."""

import io
import math
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from scipy.signal import resample_poly

from suffrage.data.columns import Array
from suffrage.errors import UserError, naming

SUFFIXES = (".wav", ".wave", ".flac")
UNKNOWN_LENGTH = 0x7FFF0000  # recorders that stream put a number past this in the header
LONGEST_HEADER = 1 << 20


@dataclass(frozen=True)
class WavHeader:
    """`content` is all before the samples, `stated` their size in bytes, and `padded` means 24 bits in four bytes."""

    content: bytes
    stated: int
    padded: bool

    @classmethod
    def read(cls, read: Callable[[int], bytes]) -> "WavHeader":
        content, padded, long_size = read(12), False, None
        if content[:4] not in (b"RIFF", b"RF64") or content[8:] != b"WAVE":
            raise UserError("standard input is not a WAV stream; pipe one in, as from `arecord -t wav` or `sox`")
        while (chunk := read(8))[:4] != b"data":
            size = int.from_bytes(chunk[4:], "little")
            if len(chunk) < 8 or len(content) + size > LONGEST_HEADER:
                raise UserError("the WAV stream ends, or goes wrong, before its samples begin")
            body = read(size + size % 2)
            if chunk[:4] == b"ds64":
                long_size = int.from_bytes(body[8:16], "little")
            if chunk[:4] == b"fmt " and len(body) >= 16:
                tag, channels, _, _, alignment, bits = struct.unpack("<HHIIHH", body[:16])
                if padded := (tag, bits, alignment) == (1, 24, 4 * channels):
                    body = body[:14] + struct.pack("<H", 32) + body[16:]  # or libsndfile guesses at the layout
            content += chunk + body
        return cls(content + chunk, long_size or int.from_bytes(chunk[4:], "little"), padded)

    def info(self) -> Any:
        try:
            return soundfile.info(io.BytesIO(self.content + bytes(64)))
        except soundfile.SoundFileError:
            raise UserError("the WAV header is broken") from None


def decode_padded(raw: bytes, channels: int) -> Array:
    """ALSA's S24_LE, with one column a channel. The sample is in the low three of four bytes."""
    words = np.frombuffer(raw, "<i4", len(raw) // (4 * channels) * channels)
    if not (words & 0xFF).any() and not np.isin(words >> 24, (0, -1)).all():
        raise UserError("the 24-bit samples lie in the high three of four bytes, unlike S24_LE; convert to plain PCM")
    return np.asarray((words << 8).reshape(-1, channels) / 2**31)


@dataclass(frozen=True)
class Recording:
    """One channel of a file. `length` and all positions count samples at `rate`."""

    path: Path
    file_rate: int
    file_length: int
    rate: int
    channel: int
    padded_layout: tuple[int, int] | None = None  # of S24_LE: the first sample's byte, and the number of channels

    @classmethod
    def open(cls, path: Path, rate: int | None = None, channel: int = 0) -> "Recording":
        check_format(path)
        if header := _padded_header(path):
            return cls._open_padded(path, header, rate, channel)
        try:
            with soundfile.SoundFile(path) as info:
                frames, log, seekable = info.frames, info.extra_info, info.seekable()
        except soundfile.SoundFileError as error:
            raise _broken(path, error) from None
        if not seekable:
            raise UserError(f"{path} is compressed as {info.subtype}, which is not read; convert it to plain PCM")
        if not frames or _is_cut_short(log, frames):
            raise _broken(path, "it is empty or cut short")
        check_fit(path, info, rate, channel)
        return cls(path, info.samplerate, frames, rate or info.samplerate, channel)

    @classmethod
    def _open_padded(cls, path: Path, header: WavHeader, rate: int | None, channel: int) -> "Recording":
        with naming(path):
            info, first_byte = header.info(), len(header.content)
        present = path.stat().st_size - first_byte
        size = header.stated if 0 < header.stated < UNKNOWN_LENGTH else present
        if size > present or not (frames := size // (4 * info.channels)):
            raise _broken(path, "it is empty or cut short")
        check_fit(path, info, rate, channel)
        return cls(path, info.samplerate, frames, rate or info.samplerate, channel, (first_byte, info.channels))

    @property
    def length(self) -> int:
        return -(-self.file_length * self.rate // self.file_rate)

    @property
    def seconds(self) -> float:
        return self.file_length / self.file_rate

    def read(self, start: int, stop: int) -> Array:
        """Samples in units of full scale, with zeros outside the file. Any stretch agrees with any other."""
        return resampled(self._read_file, self.file_rate, self.rate, start, stop)

    def blocks(self, length: int) -> Iterator[Array]:
        step = length * max(1, 2**17 // length)  # short blocks are read together, since each read opens the file
        for start in range(0, self.length, step):
            samples = self.read(start, min(start + step, self.length))
            yield from np.split(samples, range(length, len(samples), length))

    def _read_file(self, start: int, stop: int) -> Array:
        samples = np.zeros(stop - start)
        first, last = max(start, 0), min(stop, self.file_length)
        if first < last:
            try:
                inside = self._frames(first, last)[:, self.channel]
            except soundfile.SoundFileError as error:
                raise _broken(self.path, error) from None
            if len(inside) < last - first or not np.isfinite(inside).all():
                raise _broken(self.path, "it is cut short, or holds samples that are not numbers")
            samples[first - start : last - start] = inside
        return samples

    def _frames(self, first: int, last: int) -> Array:
        if not self.padded_layout:
            return np.asarray(soundfile.read(self.path, start=first, stop=last, always_2d=True)[0])
        first_byte, channels = self.padded_layout
        with naming(self.path), self.path.open("rb") as file:
            file.seek(first_byte + 4 * channels * first)
            return decode_padded(file.read(4 * channels * (last - first)), channels)


def _padded_header(path: Path) -> WavHeader | None:
    """None for every other kind of file, which libsndfile reads or refuses."""
    with suppress(UserError, OSError), path.open("rb") as file:
        if (header := WavHeader.read(file.read)).padded:
            return header
    return None


def check_format(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"no such recording: {path}")
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"{path} is not WAV or FLAC; convert it, or move it away")


def _is_cut_short(log: str, frames: int) -> bool:
    """libsndfile reads what is left of such a file, and only its log has the size that the header promised."""
    if rf64 := re.search(r"Data size *: (\d+).*Block Align *: (\d+)", log, re.DOTALL):
        return (frames + 1) * int(rf64[2]) <= int(rf64[1]) < 2**62
    short = re.search(r"^(?:data|riff) *: (\d+) \(should be (\d+)\)", log, re.MULTILINE)
    return bool(short and int(short[2]) < int(short[1]) < UNKNOWN_LENGTH)


def check_fit(source: object, info: Any, rate: int | None, channel: int) -> None:
    if not 0 <= channel < info.channels:
        raise UserError(f"{source} has no channel {channel}; it has {info.channels}, counted from 0")
    if rate and info.samplerate < rate:
        raise UserError(
            f"{source} is sampled at {info.samplerate} Hz, below the model's {rate} Hz, so it lacks "
            "frequencies that the features measure; record at that rate, or fit on recordings like this one"
        )


def resampled(read: Callable[[int, int], Array], own_rate: int, rate: int, start: int, stop: int) -> Array:
    """A stretch at `rate`, from a function that reads stretches at `own_rate`."""
    if rate == own_rate:
        return read(start, stop)
    common = math.gcd(rate, own_rate)
    up, down = rate // common, own_rate // common
    # Whole periods of the two rates, with a margin for the filter's reach.
    first, last = (start - 32) // up, (stop + 32) // up + 1
    return np.asarray(resample_poly(read(first * down, last * down), up, down)[start - first * up : stop - first * up])


def _broken(path: Path, cause: object) -> UserError:
    return UserError(f"{path} is broken ({getattr(cause, 'error_string', cause)}); replace it, or move it away")
