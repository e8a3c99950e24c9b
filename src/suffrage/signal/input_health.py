"""Knowing when the model cannot hear, so that a silence is never taken for an all-clear."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.linalg import solve_toeplitz

from suffrage.data.columns import Array
from suffrage.signal.heard import Heard
from suffrage.signal.recipe import FEATURE_VERSION
from suffrage.signal.tone import Tone, class_tones

SILENT_DB = -120.0
FULL_SCALE = 0.985
DEAD_DB = -88.0  # under one bit of sixteen
LOUD_DB, DROP_DB = 8.0, 25.0  # how far outside the known range is far
HEAVY_CLIPPING = 0.02  # the share of samples, beyond what training's impacts would explain
STEADY_BLOCKS, SILENT_BLOCKS, STEADY_IMPACTS = 4, 20, 3
EPISODES, EPISODE_MEMORY = 3, 30.0  # so many brief faults within so many seconds are a fault that comes and goes
DROPOUT, CLEARLY_ALIVE_DB = 0.005, -73.0  # seconds of dead input, in a background that is at least this loud
RATTLE_KURTOSIS = 4.0  # noise of any colour has 3
RATTLE_SECONDS, RATTLE_IMPACTS, RESONANCE_DB = 1.2, 3, 10.0
NAMED_SECONDS = 3.0  # the longest that a rattle which training heard may go without an impact
CLEAR_IMPACT_DB = 14.0  # how far a strike stands over its window's background
STEADY_SPREAD_DB = 3  # Levels that stay within this range are a background.
WHITENING_ORDER = 12
SETTLING = 2.0  # seconds in which the usual background is the lowest so far


def decibels(amplitude: float) -> float:
    return max(SILENT_DB, 20 * float(np.log10(amplitude + 1e-30)))


def _frames(samples: Array, length: int) -> Array:
    length = max(1, min(len(samples), length))
    return samples[: len(samples) // length * length].reshape(-1, length)


@lru_cache(maxsize=4)
def _taper(length: int) -> Array:
    return np.hanning(length)


def background_db(samples: Array, rate: int) -> float:
    """The level of the quietest fifth of the 4 ms frames."""
    return decibels(np.percentile(_frames(samples, round(0.004 * rate)).std(axis=1), 20))


def peak_db(window: Array) -> float:
    """Measured from any steady offset. Zeros are where the window was silenced or padded."""
    sounding = window[window != 0]
    offset = np.median(sounding) if 10 * len(sounding) > len(window) else 0.0
    return decibels(np.abs(sounding - offset).max(initial=0))


def spikiness(samples: Array, rate: int) -> float:
    """The kurtosis of a typical 25 ms, once linear prediction has removed hum, ringing and the noise's colour."""
    slope = np.diff(samples)
    if len(slope) < 20 * WHITENING_ORDER or not slope.any():
        return 0.0
    tapered = slope * _taper(len(slope))
    lags = np.array(
        [np.einsum("i,i", tapered[lag:], tapered[: len(slope) - lag]) for lag in range(WHITENING_ORDER + 1)]
    )
    lags[0] = lags[0] * (1 + 1e-6) + 1e-30  # keeps a pure tone solvable
    surprise = np.convolve(slope, np.append(1, -solve_toeplitz(lags[:-1], lags[1:])), "valid")
    power = _frames(surprise**2, round(0.025 * rate))
    return float(np.median((power**2).mean(axis=1) / (power.mean(axis=1) ** 2 + 1e-60)))


def resonance_db(samples: Array, rate: int) -> float:
    """How far the strongest third of an octave above 400 Hz stands over a lower one. Hum, rumble and hiss never rise
    with frequency, and a band's median ignores a whine."""
    power = np.abs(np.fft.rfft(samples * _taper(len(samples)), rate // 4)) ** 2  # a line every 4 Hz
    edges = (400 / 4 * 2 ** (np.arange(18) / 3)).astype(int)
    bands = np.array([np.median(power[low:high]) for low, high in pairwise(edges) if high <= len(power)]) + 1e-30
    return float(10 * np.log10((bands / np.minimum.accumulate(bands)).max(initial=1)))


def clipped_share(samples: Array) -> float:
    """At full scale, or flat at a lower ceiling, as when an amplifier clips before the converter."""
    heights = np.abs(samples)
    highest = samples[heights == heights.max()]
    # A quiet signal on a steady offset repeats its highest value too, but never swings far to reach it.
    is_flat = len(highest) > 8 and highest.any() and np.abs(highest - samples[heights > 0].mean()).max() > 0.05
    ceiling = heights.max() if is_flat else np.inf
    return float(np.mean(heights >= min(FULL_SCALE, ceiling)))


def heard_in(windows: Sequence[Array], backgrounds: Sequence[float], rate: int, labels: Sequence[str] = ()) -> Heard:
    """Sum up training's windows, augmented ones too, and the backgrounds of its long recordings.

    The original windows come first, and `labels` gives their classes.
    """
    peaks = [peak_db(window) for window in windows]
    levels = [*backgrounds, *(background_db(window, rate) for window in windows)]
    tones = class_tones(windows[: len(labels)], labels)
    return Heard(min(peaks), max(peaks), min(levels), max(levels), max(map(clipped_share, windows)), *tones)


@dataclass(frozen=True)
class Change:
    """From `time` on the model cannot hear, for this `cause`; or, if that is empty, it can again."""

    time: float
    cause: str
    detail: str = ""


class Listener:
    """Judges each block and each impact. Without `heard`, it knows only dead input, clipping and rattles."""

    def __init__(self, heard: Heard | None, rate: int, version: int = FEATURE_VERSION) -> None:
        self.heard, self.rate = heard, rate
        self._time, self._usual = 0.0, SILENT_DB
        self._cause, self._since, self._streak, self._reported = "", 0.0, 0, ""
        self._faint: list[tuple[float, float]] = []
        self._any_clear = False
        # Where training had digital silence between its impacts, only a long one is a fault.
        self._gated = heard is not None and heard.quietest_background < DEAD_DB
        self._episodes: deque[float] = deque(maxlen=EPISODES)  # when the last brief faults began
        self._on_and_off = False
        self._impacts: deque[float] = deque(maxlen=RATTLE_IMPACTS)
        self._busy_since: float | None = None
        self._n_blocks, self._clear_impact_at = 0, 0.0
        self._tone = Tone(heard, rate, version) if heard and heard.spectra else None

    def _judge(self, samples: Array) -> tuple[str, str]:
        level, background, heard = decibels(samples.std()), background_db(samples, self.rate), self.heard
        if level < DEAD_DB or (heard and level < heard.quietest_background - 2 * DROP_DB):
            return "dead input", f"the level is {level:.0f} dB"
        if (clipped := clipped_share(samples)) > HEAVY_CLIPPING + (heard.clipped if heard else 0) / 2:
            return "clipping", f"{clipped:.0%} of the samples are clipped"
        if self._drops_out(samples, background):
            return "dead input", "the signal drops out"
        if heard and background > heard.loudest_background + LOUD_DB:
            detail = f"it is {background:.0f} dB, and was at most {heard.loudest_background:.0f} in training"
            return "loud background", detail
        if level < self._usual - DROP_DB:
            return "dead input", f"the level fell from {self._usual:.0f} to {level:.0f} dB"
        if self._usual == SILENT_DB or (self._time < SETTLING and 0 < self._usual - background < DROP_DB):
            self._usual = background  # what was heard first may have been an impact that still rang
        else:
            self._usual = 0.95 * self._usual + 0.05 * background
        return "", ""

    def _drops_out(self, samples: Array, background: float) -> bool:
        if self._gated:
            return False
        levels = _frames(samples, round(DROPOUT * self.rate)).std(axis=1)
        dead = levels < 10 ** (DEAD_DB / 20)
        if dead.all() or not dead.any():
            return False
        # Before any background is known, the rest of the block must be steady, and so no impact out of silence.
        beside_dead = np.convolve(dead, [1, 1, 0, 1, 1])[2:-2].astype(bool) & ~dead
        if np.median(levels[beside_dead]) < 10 ** (CLEARLY_ALIVE_DB / 20):
            return False  # it faded away
        if self._usual > SILENT_DB:
            return self._usual > CLEARLY_ALIVE_DB
        low, high = map(decibels, np.percentile(levels[~dead], [20, 80]))
        known = low if high - low < STEADY_SPREAD_DB else background
        return known > CLEARLY_ALIVE_DB

    def _is_busy(self, samples: Array) -> bool:
        """Full of clicks as loud as impacts, or of so many that only their ringing is left, as a loud background."""
        faintest = self.heard.quietest_peak - LOUD_DB if self.heard else SILENT_DB
        if decibels(np.ptp(samples) / 2) < max(faintest, CLEARLY_ALIVE_DB):
            return False
        if spikiness(samples, self.rate) > RATTLE_KURTOSIS:
            return True
        too_loud = min(self._usual + LOUD_DB, faintest if self.heard else 0)
        if self._busy_since is None and background_db(samples, self.rate) < too_loud:
            return False
        return resonance_db(samples, self.rate) > RESONANCE_DB

    def _rattle_since(self, samples: Array) -> float | None:
        """When it began, if the sound has stayed busy and the detector has told hardly any impacts apart."""
        self._n_blocks += 1
        # The measures are dear and a rattle lasts, so every other block is enough to find its beginning.
        if (self._busy_since is None and self._n_blocks % 2 == 0) or not self._is_busy(samples):
            self._busy_since = None
            return None
        if self._busy_since is None:
            self._busy_since = self._time
        recent = self._time - RATTLE_SECONDS
        told_apart = len(self._impacts) == RATTLE_IMPACTS and self._impacts[0] > recent
        if told_apart:
            return None
        # A part that rolls between its strikes is busy too, but then each strike is still found.
        last_heard = max(self._busy_since, self._clear_impact_at)
        is_rattle = self._reported == "rattle" or last_heard < recent
        return self._busy_since if is_rattle and not self._is_named(samples) else None

    def _is_named(self, samples: Array) -> bool:
        """Say whether a rattle is that of a class that rattled in training, and still gives impacts to classify."""
        if not self._tone or not self._impacts or self._impacts[-1] < self._time - NAMED_SECONDS:
            return False
        return self._tone.is_known_rattle(samples)

    def block(self, samples: Array) -> list[Change]:
        """A change is reported once it has lasted or keeps coming back, with the time at which it began."""
        (cause, detail), start = self._judge(samples), self._time
        if (began := self._rattle_since(samples)) is not None and not cause:
            cause, detail, start = "rattle", "impacts come too fast to tell apart", began
        if self._tone and self._tone.moved and not cause:
            cause, detail = "changed tone", self._tone.moved
        self._time += len(samples) / self.rate
        gated = cause == "dead input" and self._gated
        if cause != self._cause:
            self._cause, self._since, self._streak = cause, start, 0
            # A brief loud background is only an impact that rings.
            if cause in ("dead input", "clipping") and not gated:
                self._episodes.append(start)
                if not self._reported and len(self._episodes) == EPISODES:
                    return self._recurring(cause, detail)
        self._streak += 1
        if self._on_and_off and not cause and self._time - self._since < EPISODE_MEMORY:
            return []
        needed = SILENT_BLOCKS if gated else STEADY_BLOCKS
        if cause in ("rattle", "changed tone"):  # These have lasted already by the time they are recognised.
            needed = 1
        if cause == self._reported or self._streak < needed:
            return []
        self._reported, self._on_and_off = cause, False
        self._episodes.clear()
        return [Change(self._since, cause, detail)]

    def _recurring(self, cause: str, detail: str) -> list[Change]:
        self._streak, first = 1, self._episodes[0]
        if self._since - first > EPISODE_MEMORY:
            return []
        self._reported, self._on_and_off = cause, True
        return [Change(first, cause, f"on and off, {EPISODES} faults in {self._time - first:.1f} s; {detail}")]

    def impact(self, time: float, window: Array) -> list[Change]:
        heard, peak = self.heard, peak_db(window)
        self._impacts.append(time)
        if peak > background_db(window, self.rate) + CLEAR_IMPACT_DB:
            self._clear_impact_at = time
        if (clipped := clipped_share(window)) > HEAVY_CLIPPING + 2 * (heard.clipped if heard else 0):
            return [Change(time, "clipping", f"{clipped:.0%} of this impact's samples are clipped")]
        if heard and peak > heard.loudest_peak + LOUD_DB:
            detail = f"it peaks at {peak:.0f} dB, and training's at most at {heard.loudest_peak:.0f}"
            return [Change(time, "loud impact", detail)]
        # Small noises are always there, so only a run of faint impacts with no clear one says that the gain is down.
        if heard and peak < heard.quietest_peak - LOUD_DB:
            enough = STEADY_IMPACTS * (4 if self._any_clear else 1)
            if len(self._faint) >= enough:
                return []
            self._faint.append((time, peak))
            return self._faint_run() if len(self._faint) == enough else []
        self._faint, self._any_clear = [], True
        if self._tone:
            self._tone.hear(window)
        return []

    def _faint_run(self) -> list[Change]:
        assert self.heard
        times, peaks = zip(*self._faint, strict=True)
        detail = f"they peak at {max(peaks):.0f} dB, and training's at least at {self.heard.quietest_peak:.0f}"
        return [Change(times[0], "faint impacts", detail)]

    def end(self) -> list[Change]:
        """What a recording was too short to confirm."""
        if self._cause and not self._reported and not self._since:
            return [Change(0.0, self._cause, "throughout")]
        if self._tone and self._tone.moved and not self._reported:
            return [Change(self._time, "changed tone", self._tone.moved)]
        if not self._time:
            return [Change(0.0, "dead input", "there are no samples")]
        return self._faint_run() if 0 < len(self._faint) < STEADY_IMPACTS and not self._any_clear else []
