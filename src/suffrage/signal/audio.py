"""Reading any stretch of a recording, at the rate that a recipe asks for."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from suffrage.data.columns import Array
from suffrage.errors import UserError

SUFFIXES = (".wav", ".wave", ".flac")
_UNKNOWN_LENGTH = 0x7FFF0000  # recorders that stream put a number past this in the header


@dataclass(frozen=True)
class Recording:
    """One channel of a file. `length` and all positions count samples at `rate`."""

    path: Path
    file_rate: int
    file_length: int
    rate: int
    channel: int

    @classmethod
    def open(cls, path: Path, rate: int | None = None, channel: int = 0) -> "Recording":
        if not path.is_file():
            raise UserError(f"no such recording: {path}")
        if path.suffix.lower() not in SUFFIXES:
            raise UserError(f"{path} is not WAV or FLAC; convert it, or move it away")
        try:
            info = soundfile.info(path)
        except soundfile.SoundFileError as error:
            raise _broken(path, error) from None
        # libsndfile reads what is left of a file that was cut short, and says so only in its log.
        short = re.search(r"^data *: (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE)
        if not info.frames or (short and int(short[2]) < int(short[1]) < _UNKNOWN_LENGTH):
            raise _broken(path, "it is empty or cut short")
        if not 0 <= channel < info.channels:
            raise UserError(f"{path} has no channel {channel}; it has {info.channels}, counted from 0")
        if rate and info.samplerate < rate:
            raise UserError(
                f"{path} is sampled at {info.samplerate} Hz, below the model's {rate} Hz, so it lacks "
                "frequencies that the features measure; record at that rate, or fit on recordings like this one"
            )
        return cls(path, info.samplerate, info.frames, rate or info.samplerate, channel)

    @property
    def length(self) -> int:
        return -(-self.file_length * self.rate // self.file_rate)

    @property
    def seconds(self) -> float:
        return self.file_length / self.file_rate

    def read(self, start: int, stop: int) -> Array:
        """Samples in units of full scale, with zeros outside the file. Any stretch agrees with any other."""
        if self.rate == self.file_rate:
            return self._read_file(start, stop)
        common = math.gcd(self.rate, self.file_rate)
        up, down = self.rate // common, self.file_rate // common
        # Whole periods of the two rates, with a margin for the filter's reach.
        first, last = (start - 32) // up, (stop + 32) // up + 1
        resampled = resample_poly(self._read_file(first * down, last * down), up, down)
        return np.asarray(resampled[start - first * up : stop - first * up])

    def _read_file(self, start: int, stop: int) -> Array:
        samples = np.zeros(stop - start)
        first, last = max(start, 0), min(stop, self.file_length)
        if first < last:
            try:
                inside = soundfile.read(self.path, start=first, stop=last, always_2d=True)[0][:, self.channel]
            except soundfile.SoundFileError as error:
                raise _broken(self.path, error) from None
            if len(inside) < last - first or not np.isfinite(inside).all():
                raise _broken(self.path, "it is cut short, or holds samples that are not numbers")
            samples[first - start : last - start] = inside
        return samples


def _broken(path: Path, cause: object) -> UserError:
    return UserError(f"{path} is broken ({getattr(cause, 'error_string', cause)}); replace it, or move it away")
