"""A WAV stream that is still being recorded, such as standard input."""

import io
import os
from collections.abc import Iterator
from itertools import count
from queue import Empty, SimpleQueue
from threading import Thread
from typing import BinaryIO

import numpy as np
import soundfile

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.signal.audio import UNKNOWN_LENGTH, WavHeader, check_fit, decode_padded, resampled

STALL, SLOW_START = 5.0, 30.0  # seconds without a byte: once the samples flow, and before the header
ARECORD_LIMIT = 1 << 31  # the length that arecord states when it was given none, and at which it stops
_SAMPLE_BYTES = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}


class StreamBroke(UserError):
    """The stream stalled or was cut at `time`, in seconds. `Stream.blocks` raises it after the last samples."""

    def __init__(self, time: float, cause: str, detail: str) -> None:
        super().__init__(f"cannot hear: {cause} at {time:.2f} s; {detail}")
        self.time, self.cause, self.detail = time, cause, detail


def _read_within(descriptor: int, size: int, seconds: float) -> bytes | None:
    """None if nothing came in time. A thread waits, since `select` takes no pipes on Windows."""
    answer: SimpleQueue[bytes] = SimpleQueue()

    def wait() -> None:
        try:  # unbuffered, since Python aborts at exit if a thread holds the lock of stdin's buffer
            answer.put(os.read(descriptor, size))
        except OSError:
            answer.put(b"")

    Thread(target=wait, daemon=True).start()
    try:
        return answer.get(timeout=seconds)
    except Empty:
        return None


class Stream:
    """libsndfile would stop at the length in the header, which a recorder cannot know. So it only decodes."""

    def __init__(self, source: BinaryIO, rate: int, channel: int) -> None:
        self._source, self._rate, self._channel = source, rate, channel
        self._kept, self._first, self._ended = np.empty(0), 0, False
        self._patience, self._stalled, self._n_bytes = SLOW_START, False, 0
        try:
            self._header = WavHeader.read(self._take)
        except UserError:
            if self._stalled:
                return  # `blocks` reports it, like any other stall
            raise
        self._info, self._patience = self._header.info(), STALL
        if self._info.subtype not in _SAMPLE_BYTES:
            raise UserError(f"a stream in {self._info.subtype} cannot be read; record plain PCM")
        check_fit("the stream", self._info, rate, channel)
        self._frame_bytes = _SAMPLE_BYTES[self._info.subtype] * self._info.channels
        longest = 1 << 62 if self._header.content.startswith(b"RF64") else UNKNOWN_LENGTH
        stated = self._header.stated
        self._length = stated if 0 < stated < longest and stated != 0xFFFFFFFF else None

    def _take(self, size: int) -> bytes:
        """Fewer bytes only if the stream ends or stalls."""
        try:
            descriptor = None if self._source.seekable() else self._source.fileno()
        except (OSError, AttributeError):
            descriptor = None
        if descriptor is None:
            return self._source.read(size)
        taken = bytearray()
        while len(taken) < size and not self._stalled:
            piece = _read_within(descriptor, size - len(taken), self._patience)
            self._stalled = piece is None
            if not piece:
                break
            taken += piece
        return bytes(taken)

    def _decode(self, raw: bytes) -> Array:
        if self._header.padded:
            return decode_padded(raw, self._info.channels)
        layout = {name: getattr(self._info, name) for name in ("samplerate", "channels", "subtype")}
        samples: Array = soundfile.read(io.BytesIO(raw), format="RAW", endian="LITTLE", always_2d=True, **layout)[0]
        if not np.isfinite(samples).all():
            raise UserError("the stream holds samples that are not numbers")
        return samples

    def _read(self, start: int, stop: int) -> Array:
        """Each stretch begins no earlier than the last. Past the end there are zeros."""
        self._kept, self._first = self._kept[max(0, start) - self._first :], max(0, start)
        if (wanted := (stop - self._first - len(self._kept)) * self._frame_bytes) > 0 and not self._ended:
            raw = self._take(min(wanted, self._length - self._n_bytes) if self._length else wanted)
            self._n_bytes, self._ended = self._n_bytes + len(raw), len(raw) < wanted
            self._kept = np.append(self._kept, self._decode(raw)[:, self._channel])
        known = self._kept[: stop - self._first]
        return np.pad(known, (self._first - start, stop - self._first - len(known)))

    def blocks(self, length: int) -> Iterator[Array]:
        """Every sample that came, and then `StreamBroke` if more should have."""
        if self._stalled:
            raise StreamBroke(0.0, "stream stalled", f"no header came for {SLOW_START:g} s")
        own_rate = self._info.samplerate
        for start in count(0, length):
            samples = resampled(self._read, own_rate, self._rate, start, start + length)
            total = -(-(self._first + len(self._kept)) * self._rate // own_rate)
            yield samples[: total - start] if self._ended else samples
            if self._ended and total <= start + length:
                break
        self._check_end()

    def _check_end(self) -> None:
        bytes_a_second = self._frame_bytes * self._info.samplerate
        time = self._n_bytes / bytes_a_second
        if self._stalled:
            raise StreamBroke(time, "stream stalled", f"nothing came for {STALL:g} s")
        if self._length and self._length - self._n_bytes >= self._frame_bytes:
            raise StreamBroke(time, "stream cut short", f"its header promised {self._length / bytes_a_second:.2f} s")
        if self._header.stated == ARECORD_LIMIT:
            raise StreamBroke(time, "stream cut short", "the recorder stopped, as arecord does by itself at 2 GiB")
        # One spare byte may be the padding that ends a WAV file of odd length.
        if not self._length and self._n_bytes % self._frame_bytes > 1 - self._n_bytes % 2:
            raise StreamBroke(time, "stream cut short", "it ends in the middle of a sample")
