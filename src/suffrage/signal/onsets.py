"""Where impacts begin: a sudden rise in any of three bands, each against its own past."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import butter, sosfilt

from suffrage.data.columns import Array

HOP = 0.002  # seconds between frames
BACKGROUND_FRAMES, FIRST_FRAMES = 1000, 250
USUAL_WIDTH = 6000  # hertz of the top band, at 16 kHz
FLOOR = 1e-9  # -90 dB, so that the last bit of a 16-bit file is no sound


@dataclass(frozen=True)
class Band:
    """Lengths are in frames. A level is the mean power of `length` frames.

    To begin an impact it must be `over_past` dB above every level in the `past` that ended `gap` earlier, which
    a hum's cycles and the beats of ringing never are, and `over_background` dB above the 20th percentile.
    """

    hertz: tuple[float, float]
    length: int
    gap: int
    past: int
    over_past: float
    over_background: float


BANDS = (
    Band((2000, np.inf), length=2, gap=3, past=11, over_past=2.5, over_background=4.5),
    Band((400, 2000), length=3, gap=5, past=25, over_past=6.0, over_background=10.0),
    Band((20, 400), length=15, gap=20, past=150, over_past=9.0, over_background=14.0),
)


class BandOnsets:
    """Takes samples as they come, in whole frames, and gives the frames at which an impact begins."""

    def __init__(self, band: Band, rate: int, hop: int, sensitivity: float) -> None:
        low, high = band.hertz
        edges, kind = ((low, high), "bandpass") if high < 0.45 * rate else (low, "highpass")
        if high == np.inf:  # a low sample rate narrows the band, so its level wavers more and needs wider margins
            sensitivity *= min(1.0, (rate / 2 - low) / USUAL_WIDTH) ** 0.5
        self.band, self.hop, self.sensitivity = band, hop, sensitivity
        self._filter = butter(4 if low > 20 else 2, edges, kind, fs=rate, output="sos")
        self._state, self._offset = np.zeros((len(self._filter), 2)), 0.0
        self._powers, self._n_frames, self._rising = np.empty(0), 0, False

    def push(self, samples: Array) -> list[int]:
        """The first push must hold the recording's first FIRST_FRAMES, or all of it."""
        band = self.band
        if not self._n_frames:  # a large offset would still ring in the filter after the run-in
            self._offset = float(np.median(samples))
        samples = samples - self._offset
        if not self._n_frames:  # run in on the mirror image, or an offset or a hum would start with a click
            _, self._state = sosfilt(self._filter, self._lead_in(samples), zi=self._state)
        filtered, self._state = sosfilt(self._filter, samples, zi=self._state)
        new = (filtered**2).reshape(-1, self.hop).mean(axis=1)
        if not self._n_frames:  # as if the quiet part of the beginning had come before it
            self._powers = np.full(band.length + band.gap + band.past, np.percentile(new, 50))
        self._powers = np.concatenate([self._powers[-BACKGROUND_FRAMES:], new])
        levels = 10 * np.log10(np.convolve(self._powers, np.full(band.length, 1 / band.length), "valid") + FLOOR)
        before = sliding_window_view(levels[-len(new) - band.gap - band.past + 1 : -band.gap], band.past).max(axis=1)
        rising = levels[-len(new) :] - before >= band.over_past / self.sensitivity
        if rising.any():
            rising &= levels[-len(new) :] - np.percentile(levels, 20) >= band.over_background / self.sensitivity
        onsets = self._n_frames + np.flatnonzero(rising & ~np.append(self._rising, rising[:-1]))
        self._n_frames, self._rising = self._n_frames + len(new), bool(rising[-1])
        return list(onsets.tolist())

    def _lead_in(self, samples: Array) -> Array:
        # Upside down it keeps its slope too, but one sample's noise becomes an offset, which the lowest band hears.
        mirrored = samples[:0:-1] if self.band is BANDS[-1] else 2 * samples[0] - samples[:0:-1]
        return np.append(mirrored * np.linspace(0, 1, len(mirrored)) ** 2, samples[:1])
