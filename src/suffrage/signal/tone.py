"""Telling another microphone from another part.

A part shows in the narrow peaks of a spectrum, and a microphone in its broad shape. So each impact is matched to a
class by its peaks, and then its broad shape is compared with that class's. The mix of parts drops out.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from suffrage.data.columns import Array
from suffrage.data.labels import without_labels_for_the_rest
from suffrage.signal.heard import ByClass, Heard
from suffrage.signal.recipe import FEATURE_VERSION

BANDS = 128  # of equal width, up to half the sample rate
OCTAVE_EDGES = (2, 6, 12, 24, 48, 88, 128)  # in bands; each step is about an octave
PEAK_BANDS = 11  # what is broader than this is tone
COVERED_DB = 10.0  # how far one octave may move against another before signatures fail
COVERED_DB_BEFORE_LEVELLING = 7.5  # the same, for a model with version 2 of the features
FADING_DB = 0.5  # An octave that fades by less within a window holds the background, and not the impact.
RATTLING_DB = 2.0  # A class that fades by less in its typical octave never falls quiet between its strikes.
ALIKE = 0.5  # the least correlation of the peaks of two spectra that are of one kind of part
FEWEST_IMPACTS, ENOUGH_IMPACTS, REMEMBERED_IMPACTS = 6, 12, 24
RECOVERED = 0.75  # the share of the limit under which a tone that had moved is back


def spectrum_db(samples: Array) -> Array:
    """Measure the level of each band."""
    ramp = np.minimum(1, np.linspace(0, 20, len(samples)))
    tapered = (samples - samples.mean()) * ramp * ramp[::-1]
    lines = -(-len(samples) // (2 * BANDS))  # in each band
    power = np.abs(np.fft.rfft(tapered, 2 * BANDS * lines)[1:]) ** 2 / len(samples)
    return np.asarray(10 * np.log10(power.reshape(BANDS, lines).mean(axis=1) + 1e-14))


def _octaves(spectrum: Array) -> Array:
    return np.array([spectrum[low:high].mean() for low, high in pairwise(OCTAVE_EDGES)])


def _decay_db(window: Array) -> Array:
    """Measure how much louder the window's first half is than its second, in each octave."""
    half = len(window) // 2
    if not window[half:].any() or not half:
        return np.zeros(len(OCTAVE_EDGES) - 1)
    return _octaves(spectrum_db(window[:half]) - spectrum_db(window[half:]))


def _peaks(spectra: Array) -> Array:
    """Take away the broad shape, and scale what is left so that a product of two is their correlation."""
    peaks = spectra - uniform_filter1d(spectra, PEAK_BANDS, mode="nearest")
    return np.asarray(peaks / (np.linalg.norm(peaks, axis=-1, keepdims=True) + 1e-9))


def class_tones(windows: Sequence[Array], labels: Sequence[str]) -> tuple[ByClass, ByClass]:
    """Return each class's typical spectrum and decay, as `Heard` keeps them."""
    spectra, decays = [], []
    for label in without_labels_for_the_rest(sorted(set(labels))):
        own = [window for window, its in zip(windows, labels, strict=True) if its == label]
        levels = np.array([spectrum_db(window) for window in own])
        spectra.append(np.median(levels - levels.mean(axis=1, keepdims=True), axis=0).round(1).tolist())
        decays.append(np.median([_decay_db(window) for window in own], axis=0).round(1).tolist())
    return tuple(map(tuple, spectra)), tuple(map(tuple, decays))


class Tone:
    """Compares the latest impacts with the classes that training heard."""

    def __init__(self, heard: Heard, rate: int, version: int = FEATURE_VERSION) -> None:
        self._covered_db = COVERED_DB if version > 2 else COVERED_DB_BEFORE_LEVELLING
        self._spectra, self._decays = np.array(heard.spectra), np.array(heard.decays)
        self._peaks, self._band_hertz = _peaks(self._spectra), rate / 2 / BANDS
        self._shifts: deque[Array] = deque(maxlen=REMEMBERED_IMPACTS)
        self._fading: deque[Array] = deque(maxlen=REMEMBERED_IMPACTS)
        self.known_shifts = [np.zeros(len(OCTAVE_EDGES) - 1), *map(np.array, heard.shifts)]
        self.shift = self.known_shifts[0]  # of each octave from training's classes, in the latest impacts
        self.moved = ""  # how the tone differs from training's, while that is further than training covered

    def hear(self, window: Array) -> None:
        """Take an impact, and bring `moved` up to date."""
        spectrum = spectrum_db(window)
        nearest = (self._peaks @ _peaks(spectrum)).argmax()
        shift = _octaves(spectrum - self._spectra[nearest])
        self._shifts.append(shift - shift.mean())
        self._fading.append(np.minimum(_decay_db(window), self._decays[nearest]))
        octaves = np.flatnonzero(np.median(self._fading, axis=0) > FADING_DB)
        if len(self._shifts) < FEWEST_IMPACTS or len(octaves) < 2:
            return
        self.shift = np.median(self._shifts, axis=0)
        typical = min((self.shift - known for known in self.known_shifts), key=lambda rest: np.ptp(rest[octaves]))
        down, up = octaves[typical[octaves].argmin()], octaves[typical[octaves].argmax()]
        distance = typical[up] - typical[down]
        # The median of a few impacts is less sure, so it must move further.
        if distance > self._covered_db * max(1, ENOUGH_IMPACTS / len(self._shifts)) ** 0.5:
            self.moved = f"{self._name(up)} has gained {distance:.0f} dB on {self._name(down)} since training"
        elif distance < RECOVERED * self._covered_db:
            self.moved = ""

    def _name(self, octave: int) -> str:
        low, high = (edge * self._band_hertz / 1000 for edge in OCTAVE_EDGES[octave : octave + 2])
        return f"{low:.1f} to {high:.1f} kHz"

    def is_known_rattle(self, samples: Array) -> bool:
        """Say whether this sounds like a class that rattled in training too."""
        likeness = self._peaks @ _peaks(spectrum_db(samples))
        nearest = likeness.argmax()
        return bool(likeness[nearest] > ALIKE and np.median(self._decays[nearest]) < RATTLING_DB)


def with_known_shifts(heard: Heard, takes: Iterable[Sequence[Array]], rate: int) -> Heard:
    """Add the tone of each training take that another microphone recorded, so that a scan accepts that one too."""
    for windows in takes:
        tone = Tone(heard, rate)
        for window in windows:
            tone.hear(window)
        if tone.moved:
            heard = replace(heard, shifts=(*heard.shifts, tuple(tone.shift.round(1).tolist())))
    return heard
