"""A WAV stream that is still being recorded, such as standard input."""

import io
from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

import numpy as np
import soundfile

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.signal.audio import UNKNOWN_LENGTH, check_fit, resampled

LONGEST_HEADER = 1 << 20
_SAMPLE_BYTES = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}


class Stream:
    """libsndfile would stop at the length in the header, which a recorder cannot know. So it only decodes."""

    def __init__(self, source: BinaryIO, rate: int, channel: int) -> None:
        header = source.read(12)
        if header[:4] not in (b"RIFF", b"RF64") or header[8:] != b"WAVE":
            raise UserError("standard input is not a WAV stream; pipe one in, as from `arecord -t wav` or `sox`")
        while (chunk := source.read(8))[:4] != b"data":
            size = int.from_bytes(chunk[4:], "little")
            if len(chunk) < 8 or len(header) + size > LONGEST_HEADER:
                raise UserError("the WAV stream ends, or goes wrong, before its samples begin")
            header += chunk + source.read(size + size % 2)
        try:
            self._info = soundfile.info(io.BytesIO(header + chunk + bytes(64)))
        except soundfile.SoundFileError:
            raise UserError("the WAV stream's header is broken") from None
        if self._info.subtype not in _SAMPLE_BYTES:
            raise UserError(f"a stream in {self._info.subtype} cannot be read; record plain PCM")
        check_fit("the stream", self._info, rate, channel)
        stated = int.from_bytes(chunk[4:], "little")
        self._bytes_left = stated if 0 < stated < UNKNOWN_LENGTH else 1 << 62
        self._source, self._rate, self._channel = source, rate, channel
        self._kept, self._first, self._ended = np.empty(0), 0, False

    def _read(self, start: int, stop: int) -> Array:
        """Each stretch begins no earlier than the last. Past the end there are zeros."""
        frame_bytes = _SAMPLE_BYTES[self._info.subtype] * self._info.channels
        self._kept, self._first = self._kept[max(0, start) - self._first :], max(0, start)
        if (wanted := (stop - self._first - len(self._kept)) * frame_bytes) > 0 and not self._ended:
            raw = self._source.read(min(wanted, self._bytes_left))
            self._bytes_left, self._ended = self._bytes_left - len(raw), len(raw) < wanted
            layout = {name: getattr(self._info, name) for name in ("samplerate", "channels", "subtype")}
            new = soundfile.read(io.BytesIO(raw), format="RAW", endian="LITTLE", always_2d=True, **layout)[0]
            if not np.isfinite(new).all():
                raise UserError("the stream holds samples that are not numbers")
            self._kept = np.append(self._kept, new[:, self._channel])
        known = self._kept[: stop - self._first]
        return np.pad(known, (self._first - start, stop - self._first - len(known)))

    def blocks(self, length: int) -> Iterator[Array]:
        own_rate = self._info.samplerate
        for start in count(0, length):
            samples = resampled(self._read, own_rate, self._rate, start, start + length)
            total = -(-(self._first + len(self._kept)) * self._rate // own_rate)
            yield samples[: total - start] if self._ended else samples
            if self._ended and total <= start + length:
                return
