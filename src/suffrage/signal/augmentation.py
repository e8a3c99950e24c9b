"""Variants of a window with another gain, tone and noise, and slightly shifted, since a plant is not a studio."""

import zlib

import numpy as np

from suffrage.data.columns import Array

GAIN_RANGE, COPIES = 9.0, 2  # dB, and variants of each window
NOISE_DB = (6.0, 40.0)  # below the window's level
JITTER = 0.0015  # seconds, either way
TONE_DB = 12.0  # the most by which one frequency is raised over another
TONE_KNOTS = (-6, -4, -2, 0)  # in octaves from half the sample rate


def _with_another_tone(window: Array, rng: np.random.Generator) -> Array:
    """Filter by a random smooth curve, as another microphone would, and keep the level."""
    length = 2 * len(window)  # so that the start does not wrap round to the end
    spectrum = np.fft.rfft(window - window.mean(), length)
    knots = rng.uniform(-TONE_DB / 2, TONE_DB / 2, len(TONE_KNOTS))
    curve = np.interp(np.log2(np.arange(1, len(spectrum) + 1) / len(spectrum)), TONE_KNOTS, knots)
    filtered = np.fft.irfft(spectrum * 10 ** (curve / 20), length)[: len(window)]
    return np.asarray(window.mean() + filtered * window.std() / (filtered.std() or 1))


def augmented(window: Array, number: int, gain_range: float, rate: int) -> Array:
    """Even numbers are louder, and odd ones quieter. A window seeds its own variants, so reruns agree."""
    rng = np.random.default_rng([zlib.crc32(window.tobytes()), number])
    spectrum = np.fft.rfft(rng.normal(size=len(window)))
    tilt = np.arange(1, len(spectrum) + 1) ** -rng.uniform(0, 0.7)  # from white to a little darker than pink
    noise = np.fft.irfft(spectrum * tilt, len(window))
    noise *= window.std() / (noise.std() or 1) * 10 ** (-rng.uniform(*NOISE_DB) / 20)
    gain = 10 ** ((-1) ** number * rng.uniform(0, gain_range) / 20)
    most = min(round(JITTER * rate), len(window) // 16)
    start = rng.integers(2 * most + 1)
    shifted = np.pad(window, most, "reflect")[start : start + len(window)]
    full_scale = max(1.0, np.abs(window).max())
    return np.asarray((gain * _with_another_tone(shifted + noise, rng)).clip(-full_scale, full_scale))
