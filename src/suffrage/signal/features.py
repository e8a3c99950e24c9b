"""Features of one window. Each name ends in its unit, where it has one; `fs` is full scale.

Loudness is a feature, so a window is never normalised. Saved models rely on these definitions.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pywt
from scipy.ndimage import uniform_filter1d
from scipy.signal.windows import tukey

from suffrage.data.columns import Array
from suffrage.errors import unknown
from suffrage.signal.recipe import FEATURE_SETS, FEATURE_VERSION

FLOOR = 1e-12  # -120 dB, which keeps silence finite
WAVELET_LEVELS = 6
MOST_BANDS, FEWEST_LINES = 256, 2  # of the spectrum that signatures weigh, and in each of its bands
ENVELOPE_SHARE = 1 / 32  # of the window, over which its level is smoothed
MOST_LEVELLING_DB = 15.0  # What has faded further is more noise than ringing.
OCTAVES = (125, 250, 500, 1000, 2000, 4000, 8000, 16_000)
ATTACK = 0.003  # seconds, a quarter of them before the peak
# The nominal centres of the third-octave bands, in Hz. The first is 1000 x 10^(-10/10).
THIRD_OCTAVES = [
    round(step * scale) for scale in (100, 1000, 10_000) for step in (1, 1.25, 1.6, 2, 2.5, 3.15, 4, 5, 6.3, 8)
]


def extract_features(
    samples: Array, rate: int, features: str = "full", version: int = FEATURE_VERSION
) -> dict[str, float]:
    """Measure one impact.

    Parameters
    ----------
    samples : array
        The impact's window of sound, with a full scale of 1.
    rate : int
        Samples a second.
    features : str
        "basic" gives Mendoza's three features, and "full" adds to them.
    version : int
        The version of the features. A stored model keeps the one that it was fitted with.

    Returns
    -------
    dict
        Each feature's value, by name.
    """
    if features not in FEATURE_SETS:
        raise unknown("feature set", features, FEATURE_SETS)
    samples = np.array(samples, dtype=float)
    found = _basic(samples, rate)
    if features == "full":
        wave = samples - samples.mean()
        for group in (_shape, _spectrum, _octaves, _attack):
            found.update(group(wave, rate))
        found.update(_wavelet_levels(wave, version))
        if version == 2:
            found.update(_narrow_bands(wave, rate, "spectrum"))
        elif version > 2:
            found.update(_narrow_bands(_levelled(wave), rate, "ringing"))
    return {name: float(value) for name, value in found.items()}


def _decibels(power: float) -> float:
    return float(10 * np.log10(max(power, FLOOR)))


def _share(part: float | Array, whole: float) -> float:
    return float(part / whole) if whole > 0 else 0.0


def _power_spectrum(samples: Array) -> Array:
    """One-sided, and scaled so that it sums to the sum of squares, by Parseval's theorem."""
    power = np.abs(np.fft.rfft(samples)) ** 2 / len(samples)
    power[1 : (len(samples) + 1) // 2] *= 2
    return np.asarray(power)


def _basic(samples: Array, rate: int) -> dict[str, float]:
    return {
        "peak_fs": np.abs(samples).max(),
        "energy_fs2s": _power_spectrum(samples).sum() / rate,
        "wavelet_peak_fs": np.abs(pywt.dwt(samples, "db2")[1]).max(),
    }


def _shape(wave: Array, rate: int) -> Iterator[tuple[str, float]]:
    power = wave**2
    mean_power, peak = power.mean(), int(power.argmax())
    yield "rms_db", _decibels(mean_power)
    yield "crest_factor", np.sqrt(_share(power[peak], mean_power))
    yield "kurtosis", _share((power**2).mean(), mean_power**2)
    yield "zero_crossings_hz", np.count_nonzero(np.diff(wave > 0)) * rate / len(wave)
    # After the peak, the energy of exp(-t / tau) has its centre at tau / 2.
    yield "decay_time_ms", 2000 / rate * _share(power[peak:] @ np.arange(len(wave) - peak), power[peak:].sum())
    # The slope from sample to sample weighs high frequencies, where a sharp click stands out of ringing.
    slope = np.diff(wave, prepend=wave[0]) ** 2
    yield "slope_crest_factor", np.sqrt(_share(slope.max(), slope.mean()))
    yield "slope_kurtosis", _share((slope**2).mean(), slope.mean() ** 2)


def _tapered_spectrum(wave: Array, rate: int, taper: float = 0.1) -> tuple[Array, Array]:
    """Power by frequency. The taper stops the edges from leaking into quiet bands, and spares the impact itself."""
    return _power_spectrum(wave * tukey(len(wave), taper)), np.fft.rfftfreq(len(wave), 1 / rate)


def _flatness(power: Array) -> float:
    return _decibels(_share(np.exp(np.log(power + FLOOR * power.sum() + 1e-300).mean()), power.mean()))


def _octave_lines(hertz: Array) -> Iterator[tuple[int, Array]]:
    """Each octave that has at least two of the spectrum's lines, and which they are."""
    for centre in OCTAVES:
        if (lines := (hertz >= centre / 2**0.5) & (hertz < centre * 2**0.5)).sum() > 1:
            yield centre, lines


def _spectrum(wave: Array, rate: int) -> Iterator[tuple[str, float]]:
    power, hertz = _tapered_spectrum(wave, rate)
    total, below = power.sum(), np.cumsum(power)
    centroid = _share(power @ hertz, total)
    yield "peak_frequency_hz", hertz[power.argmax()]
    yield "centroid_hz", centroid
    yield "spread_hz", np.sqrt(_share(power @ (hertz - centroid) ** 2, total))
    for percent in (15, 50, 85):
        yield f"rolloff_{percent}_hz", hertz[np.searchsorted(below, below[-1] * percent / 100)]
    yield "flatness_db", _flatness(power)
    edges = 1000 * 10 ** ((np.arange(len(THIRD_OCTAVES) + 1) - 10.5) / 10)
    bands = {
        centre: power[(hertz >= low) & (hertz < high)].sum()
        for centre, (low, high) in zip(THIRD_OCTAVES, pairwise(edges), strict=True)
        if high - low >= 2 * rate / len(wave) and centre < rate / 2  # a narrower band has too few lines
    }
    for centre, energy in bands.items():
        yield f"band_{centre}hz_db", _decibels(energy / len(wave))
        yield f"share_{centre}hz_db", _decibels(_share(energy, total))
    for (_, lower), (centre, energy) in pairwise(bands.items()):
        yield f"step_{centre}hz_db", _decibels(_share(energy, total)) - _decibels(_share(lower, total))


def _octaves(wave: Array, rate: int) -> Iterator[tuple[str, float]]:
    """Where in each octave a part rings, and how purely."""
    power, hertz = _tapered_spectrum(wave, rate)
    for centre, lines in _octave_lines(hertz):
        yield f"octave_{centre}_centroid_hz", _share(power[lines] @ hertz[lines], power[lines].sum())
        yield f"octave_{centre}_flatness_db", _flatness(power[lines])


def _attack(wave: Array, rate: int) -> Iterator[tuple[str, float]]:
    """The moment of contact, which is brighter for a harder and lighter part."""
    length, peak = max(4, round(ATTACK * rate)), int(np.abs(wave).argmax())
    contact = np.pad(wave, (length // 4, length))[peak : peak + length]
    power, hertz = _tapered_spectrum(contact, rate, 0.3)
    yield "attack_share_db", _decibels(_share((contact**2).sum(), (wave**2).sum()))
    yield "attack_centroid_hz", _share(power @ hertz, power.sum())
    for centre, lines in _octave_lines(hertz):
        yield f"attack_{centre}hz_db", _decibels(_share(power[lines].sum(), power.sum()))


def _details(wave: Array, version: int) -> list[Array]:
    """Each level's detail. The undecimated transform gives the same wherever in the window the impact lies."""
    levels = min(WAVELET_LEVELS, pywt.dwt_max_level(len(wave), "db2"))
    if version == 1 or not levels:
        return list(pywt.wavedec(wave, "db2", mode="periodization", level=levels)[:0:-1])
    padded = np.pad(wave * tukey(len(wave), 0.05), (0, -len(wave) % 2**levels))
    return list(pywt.swt(padded, "db2", levels, trim_approx=True, norm=True)[:0:-1])


def _wavelet_levels(wave: Array, version: int) -> Iterator[tuple[str, float]]:
    total = (wave**2).sum()
    for level, detail in enumerate(_details(wave, version), 1):
        power = detail**2
        yield f"wavelet_{level}_share_db", _decibels(_share(power.sum(), total))
        yield f"wavelet_{level}_kurtosis", _share((power**2).mean(), power.mean() ** 2)
        yield f"wavelet_{level}_peak_fs", np.abs(detail).max()


def _levelled(wave: Array) -> Array:
    """Divide by the envelope, so that the whole decay counts in a spectrum, and not only the loud first moment.

    That moment is too short to resolve a part's modes, and its spectrum differs by chance from strike to strike.
    """
    length = max(1, round(ENVELOPE_SHARE * len(wave)))
    power = uniform_filter1d(uniform_filter1d(wave**2, length), length)
    return np.asarray(wave / np.sqrt(power + (power.max() or 1) * 10 ** (-MOST_LEVELLING_DB / 10)))


def _narrow_bands(wave: Array, rate: int, name: str) -> Iterator[tuple[str, float]]:
    """The spectrum in equal bands, in dB less their mean, so that the gain drops out."""
    power = _tapered_spectrum(wave, rate)[0][1:]
    n_bands = min(MOST_BANDS, len(power) // FEWEST_LINES, rate // 4)
    starts = np.arange(n_bands) * len(power) // max(1, n_bands)
    if not n_bands:
        return
    levels = 10 * np.log10(
        np.add.reduceat(power, starts) / np.diff(starts, append=len(power)) + FLOOR * (power.sum() or 1)
    )
    centres = (np.arange(n_bands) + 0.5) * rate / 2 / n_bands
    yield from zip((f"{name}_{centre:.0f}hz_db" for centre in centres.tolist()), levels - levels.mean(), strict=True)
