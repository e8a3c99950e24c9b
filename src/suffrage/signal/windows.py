"""Finding the impacts in a recording and cutting a window round each, for training and scanning alike."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d, percentile_filter

from suffrage.data.columns import Array
from suffrage.signal.audio import Recording
from suffrage.signal.features import extract_features
from suffrage.signal.recipe import Recipe

LONGEST_CLIP = 0.5  # seconds; a longer file is searched for impacts
HOP = 0.002  # seconds between frames, each of which is two hops long
BACKGROUND_FRAMES = 500  # on each side
RECENT_FRAMES = 25
OVER_BACKGROUND_DB, OVER_RECENT_DB = 8.0, 4.0
BLOCK_FRAMES = 8000

Impact = tuple[float, dict[str, float]]


def _levels(samples: Array, hop: int) -> Array:
    """Each frame's level in dB. The variance leaves out an offset and most of any rumble."""
    return np.asarray(10 * np.log10(sliding_window_view(samples, 2 * hop)[::hop].var(axis=1) + 1e-10))


def _loud_frames(levels: Array, dead: int, sensitivity: float) -> Array:
    """The frames that are loudest within the dead time, stand out of the background, and come suddenly."""
    reach = min(BACKGROUND_FRAMES, len(levels) - 1)
    background = percentile_filter(levels, 20, size=2 * reach + 1, mode="reflect")
    frames = np.flatnonzero(
        (levels == maximum_filter1d(levels, 2 * dead + 1, mode="nearest"))
        & (levels - background >= OVER_BACKGROUND_DB / sensitivity)
    )
    # The quietest recent frames, since a heavy impact may take a while to reach its peak.
    sudden = [
        frame
        for frame in frames
        if (frame == 0 or levels[frame] > levels[max(0, frame - dead) : frame].max())
        and (
            frame < RECENT_FRAMES
            or levels[frame] - np.partition(levels[frame - RECENT_FRAMES : frame], 3)[3] >= OVER_RECENT_DB / sensitivity
        )
    ]
    return np.array(sudden, dtype=int)


def detect(recording: Recording, recipe: Recipe, block_frames: int = BLOCK_FRAMES) -> Iterator[tuple[int, Array]]:
    """Each impact's peak and window. A block is read with all the context that its frames need."""
    hop = max(1, round(HOP * recipe.rate))
    dead = max(2, round(recipe.dead_time * recipe.rate / hop))
    margin = BACKGROUND_FRAMES + dead + recipe.window // hop + 8
    n_frames = max(1, recording.length // hop - 1)
    for first in range(0, n_frames, block_frames):
        start, stop = max(0, first - margin), min(n_frames, first + block_frames + margin)
        samples = recording.read(start * hop, (stop + 1) * hop)
        frames = _loud_frames(_levels(samples, hop), dead, recipe.sensitivity)
        nears = np.maximum(0, frames - min(dead // 2, 5)) * hop
        peaks = [
            start * hop + near + _peak(samples[near : (f + 2) * hop]) for near, f in zip(nears, frames, strict=True)
        ]
        for index, frame in enumerate(frames):
            if first <= start + frame < first + block_frames:
                yield (
                    int(peaks[index]),
                    _window(recording, recipe, peaks[index], peaks[max(0, index - 1) : index + 2], hop),
                )


def _peak(samples: Array) -> int:
    return int(np.abs(samples - np.median(samples)).argmax())


def _window(recording: Recording, recipe: Recipe, peak: int, neighbours: list[int], rise: int) -> Array:
    """A window that is longer than the dead time may hold another impact. That part of it is silenced."""
    start = int(peak) - recipe.pre_roll
    window = recording.read(start, start + recipe.window)
    for other in neighbours:
        if peak < other < start + recipe.window:
            window[max(other - rise, peak + 1) - start :] = 0
        elif start <= other < peak:
            window[: max(0, recipe.pre_roll - rise)] = 0
    return window


def loudest(recording: Recording) -> int:
    """The position of the highest peak."""
    best, height, block = 0, -1.0, 1 << 20
    for start in range(0, recording.length, block):
        samples = recording.read(start, min(start + block, recording.length))
        peak = _peak(samples)
        if abs(samples[peak]) > height:
            best, height = start + peak, abs(samples[peak])
    return best


def _measured(recipe: Recipe, peak: int, window: Array) -> Impact:
    return peak / recipe.rate, extract_features(window, recipe.rate, recipe.features)


def find_impacts(path: str | Path, recipe: Recipe) -> Iterator[Impact]:
    """Stream the time in seconds and the features of each impact in a recording of any length."""
    recording = Recording.open(Path(path), recipe.rate, recipe.channel)
    return (_measured(recipe, peak, window) for peak, window in detect(recording, recipe))


def is_clip(recording: Recording, recipe: Recipe) -> bool:
    return recording.seconds <= LONGEST_CLIP or recording.length <= recipe.window


def measure_loudest(recording: Recording, recipe: Recipe) -> Impact:
    """One window for the whole file. It stays inside the file, so a clip of the window's length is taken whole."""
    peak = loudest(recording)
    start = int(np.clip(peak - recipe.pre_roll, 0, max(0, recording.length - recipe.window)))
    return _measured(recipe, peak, recording.read(start, start + recipe.window))
