"""Finding the impacts in a recording and cutting a window round each, for training and scanning alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import lfilter, lfiltic

from suffrage.data.columns import Array
from suffrage.signal.audio import Recording
from suffrage.signal.features import extract_features
from suffrage.signal.onsets import BANDS, FIRST_FRAMES, HOP, BandOnsets
from suffrage.signal.recipe import Recipe

LONGEST_CLIP = 0.5  # seconds; a longer file is searched for impacts
BLOCK_FRAMES = 125
RISE = 0.012  # seconds from an onset within which the peak lies
SLOW_BAND_LAG = 0.12  # seconds by which the lowest band may be later than the others
RINGING, RINGING_DB = 0.5, 30.0  # for so many seconds after an impact, what is this much fainter is part of it
PREDICTOR_ORDER = 24
SURROUNDINGS = 0.14  # seconds either side of an onset that tell an impact from the edge of a silence
SILENCE = 0.004  # seconds, the shortest digital silence


@dataclass(frozen=True)
class Impact:
    """`peak` is a position in the recording. `missing` is the share of the window's decay that lay past the end.

    An `undetected` one is only the loudest moment of a stretch in which a scan finds nothing.
    """

    peak: int
    window: Array
    missing: float = 0.0
    undetected: bool = False

    @property
    def height(self) -> float:
        return float(np.abs(self.window - np.median(self.window)).max())

    def features(self, recipe: Recipe) -> dict[str, float]:
        return extract_features(self.window, recipe.rate, recipe.features, recipe.version)


def block_lengths(rate: int) -> tuple[int, int]:
    """The samples in a frame and in a block."""
    hop = max(1, round(HOP * rate))
    return hop, hop * BLOCK_FRAMES


class Detector:
    """Takes a recording's samples as they come, and gives each impact as soon as no louder one can replace it."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, (self.hop, self.block) = recipe, block_lengths(recipe.rate)
        usable = [band for band in BANDS if band.hertz[0] < 0.4 * recipe.rate]
        self._bands = [BandOnsets(band, recipe.rate, self.hop, recipe.sensitivity) for band in usable]
        self._dead = max(round(recipe.dead_time * recipe.rate), 2 * self.hop)
        self._wait = max(self._dead, recipe.window) + round((SLOW_BAND_LAG + 2 * RISE) * recipe.rate)
        self._samples, self._first, self._analysed = np.empty(0), 0, 0  # `_first` is the position of `_samples[0]`
        self._onsets: list[tuple[int, int]] = []  # stretches that hold a peak
        self._peaks: dict[int, float] = {}  # with their heights
        self.decided, self._last_fast_onset = 0, -recipe.rate

    def push(self, samples: Array, *, last: bool = False) -> list[Impact]:
        self._samples = np.concatenate([self._samples, samples])
        end = self._first + len(self._samples)
        # In blocks of a fixed size, so that it does not matter how the samples arrive.
        while (length := self.block if self._analysed else FIRST_FRAMES * self.hop) <= end - self._analysed:
            self._analyse(length)
        if last and end - self._analysed >= self.hop:
            self._analyse((end - self._analysed) // self.hop * self.hop)
        reach = round(SURROUNDINGS * self.recipe.rate)
        for start, stop in [onset for onset in self._onsets if last or onset[0] + reach <= end]:
            self._onsets.remove((start, stop))
            first = max(self._first, start - reach)
            around = self._read(first, min(start + reach, end))
            if _is_edge_of_silence(around, start - first, stop - first, self.recipe.rate):
                continue
            stretch = self._read(start, min(stop, end))
            heights = np.abs(stretch - np.median(self._read(max(0, 2 * start - stop), min(stop, end))))
            self._peaks[start + int(heights.argmax())] = float(heights.max())
        return self._decide(end if last else self._analysed - self._wait, end)

    def _read(self, start: int, stop: int) -> Array:
        return self._samples[start - self._first : stop - self._first]

    def _analyse(self, length: int) -> None:
        samples, rate = self._read(self._analysed, self._analysed + length), self.recipe.rate
        found = sorted((frame, onsets.band.length) for onsets in self._bands for frame in onsets.push(samples))
        for frame, frames_long in found:
            at, slow = frame * self.hop, frames_long == BANDS[-1].length
            if not slow:
                self._last_fast_onset = at
            elif at - self._last_fast_onset < SLOW_BAND_LAG * rate:
                continue
            self._onsets.append((max(0, at - frames_long * self.hop), at + self.hop + round(RISE * (1 + slow) * rate)))
        self._analysed += length

    def _decide(self, until: int, end: int) -> list[Impact]:
        winners = [peak for peak in sorted(self._peaks) if self._wins(peak)]
        impacts = [self._cut(peak, winners, end) for peak in winners if self.decided <= peak < until]
        self.decided = max(self.decided, until)
        keep_from = max(self._first, self.decided - self._dead - 2 * self.recipe.window - self.recipe.rate)
        self._peaks = {peak: height for peak, height in self._peaks.items() if peak >= keep_from}
        self._samples, self._first = self._samples[keep_from - self._first :], keep_from
        return impacts

    def _wins(self, peak: int) -> bool:
        height, ringing = self._peaks[peak], RINGING * self.recipe.rate
        return not any(
            (abs(other - peak) <= self._dead and (rival, -other) > (height, -peak))
            or (0 < peak - other < ringing and rival > height * 10 ** (RINGING_DB / 20))
            for other, rival in self._peaks.items()
        )

    def _cut(self, peak: int, neighbours: list[int], end: int) -> Impact:
        """A window that is longer than the dead time may hold another impact. That part of it is silenced."""
        recipe = self.recipe
        start, window = peak - recipe.pre_roll, np.zeros(recipe.window)
        first, stop = max(0, start), min(end, start + recipe.window)
        window[first - start : stop - start] = self._read(first, stop)
        if missing := start + recipe.window - stop:
            before = self._read(max(0, first - recipe.window), max(first, peak - self.hop))
            window[-missing:] = _continuation(self._read(peak, stop), before, missing)
        for other in neighbours:
            if peak < other < start + recipe.window:
                window[max(other - self.hop, peak + 1) - start :] = 0
            elif start <= other < peak:
                window[: max(0, recipe.pre_roll - self.hop)] = 0
        return Impact(peak, window, missing / (recipe.window - recipe.pre_roll))


def _is_flat(samples: Array) -> Array:
    """Where the signal moves by no more than dither. A dead input may hold any value, not only zero."""
    return np.asarray(np.abs(np.diff(samples, prepend=samples[..., :1])) < 2.5 / 2**15)


def _is_edge_of_silence(samples: Array, start: int, stop: int, rate: int) -> bool:
    """Whether the onset from `start` to `stop` is only a steady background that was switched on or off."""
    silent = _is_flat(samples)
    if silent.sum() < SILENCE * rate:
        return False
    runs = np.flatnonzero(np.diff(silent, prepend=False, append=False)).reshape(-1, 2)
    for begins, ends in runs[runs[:, 1] - runs[:, 0] >= SILENCE * rate]:
        near = range(start - round(SILENCE * rate), stop)
        if ends in near and _is_steady(samples[ends:], rate):
            return True
        if begins in near and ends >= min(stop, len(samples)) and _is_steady(samples[:begins][::-1], rate):
            return True
    return False


def _is_steady(samples: Array, rate: int) -> bool:
    """Whether a sound goes on as it begins, with no click at its start and no decay."""
    frame = round(0.01 * rate)
    samples = samples[round(0.001 * rate) :]  # the step out of silence is a click itself
    frames = samples[: len(samples) // frame * frame].reshape(-1, frame)
    frames = frames[_is_flat(frames).mean(axis=1) < 0.5]  # further dropouts say nothing of the sound
    if len(frames) < 4:
        return False
    clicks, third = np.diff(frames, 2).var(axis=1), max(2, len(frames) // 3)
    has_click = clicks[:3].max() > 2.5 * np.percentile(clicks[2:], 25)
    return not (has_click or frames[:third].var() > 5 * frames[-third:].var())


def _continuation(decay: Array, background: Array, length: int) -> Array:
    """What a recording that ends in mid-impact would have held: the modes ringing on, over the same background."""
    noise = np.pad(background, (0, length), "symmetric")[-length:] if len(background) else np.zeros(length)
    if len(decay) < 4 * PREDICTOR_ORDER:
        return noise
    decay = decay - noise.mean()
    past = np.lib.stride_tricks.sliding_window_view(decay[:-1], PREDICTOR_ORDER)[:, ::-1]
    poles = np.roots(np.append(1, -np.linalg.lstsq(past, decay[PREDICTOR_ORDER:])[0]))
    predictor = np.poly(poles / np.maximum(1, np.abs(poles) * 1.0001)).real  # no mode may grow
    ringing, _ = lfilter([1.0], predictor, np.zeros(length), zi=lfiltic([1.0], predictor, decay[::-1]))
    return np.asarray(noise + ringing.clip(-np.abs(decay).max(), np.abs(decay).max()))


def detect(blocks: Iterable[Array], recipe: Recipe) -> Iterator[Impact]:
    detector = Detector(recipe)
    for samples in blocks:
        yield from detector.push(samples)
    yield from detector.push(np.empty(0), last=True)


def loudest(recording: Recording, start: int = 0, stop: int | None = None) -> int:
    """The position of the highest peak."""
    stop = recording.length if stop is None else stop
    best, height, block = start, -1.0, 1 << 20
    for first in range(start, stop, block):
        samples = recording.read(first, min(first + block, stop))
        heights = np.abs(samples - np.median(samples))
        if heights.max() > height:
            best, height = first + int(heights.argmax()), heights.max()
    return best


def find_impacts(path: str | Path, recipe: Recipe | dict[str, Any] | None) -> Iterator[tuple[float, dict[str, float]]]:
    """Find and measure the impacts in a recording of any length, as it is read.

    Parameters
    ----------
    path : str or Path
        The recording.
    recipe : Recipe or dict
        How to cut and measure impacts, such as a model's `recipe`.

    Yields
    ------
    tuple
        An impact's time in seconds, and its features by name.
    """
    recipe = Recipe.of_model(recipe)
    blocks = Recording.open(Path(path), recipe.rate, recipe.channel).blocks(recipe.rate * 4)
    return ((impact.peak / recipe.rate, impact.features(recipe)) for impact in detect(blocks, recipe))


def is_clip(recording: Recording, recipe: Recipe) -> bool:
    return recording.seconds <= LONGEST_CLIP or recording.length <= recipe.window


def window_at(recording: Recording, recipe: Recipe, peak: int) -> Impact:
    """It stays inside the file, so a clip of the window's length is taken whole."""
    start = int(np.clip(peak - recipe.pre_roll, 0, max(0, recording.length - recipe.window)))
    return Impact(peak, recording.read(start, start + recipe.window))
