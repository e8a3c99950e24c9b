"""Knowing when the model cannot hear, so that a silence is never taken for an all-clear."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.signal.recipe import Heard

SILENT_DB = -120.0
FULL_SCALE = 0.985
DEAD_DB = -88.0  # under one bit of sixteen
LOUD_DB, DROP_DB = 8.0, 25.0  # how far outside the known range is far
HEAVY_CLIPPING = 0.02  # the share of samples, beyond what training's impacts would explain
STEADY_BLOCKS, SILENT_BLOCKS, STEADY_IMPACTS = 4, 20, 3


def decibels(amplitude: float) -> float:
    return max(SILENT_DB, 20 * float(np.log10(amplitude + 1e-30)))


def background_db(samples: Array, rate: int) -> float:
    """The level of the quietest fifth of the 4 ms frames."""
    frame = max(1, min(len(samples), round(0.004 * rate)))
    return decibels(np.percentile(samples[: len(samples) // frame * frame].reshape(-1, frame).std(axis=1), 20))


def clipped_share(samples: Array) -> float:
    """At full scale, or flat at a lower ceiling, as when an amplifier clips before the converter."""
    heights = np.abs(samples)
    ceiling = heights.max() if heights.max() > 0.05 and np.count_nonzero(heights == heights.max()) > 8 else np.inf
    return float(np.mean(heights >= min(FULL_SCALE, ceiling)))


def heard_in(windows: Sequence[Array], backgrounds: Sequence[float], rate: int) -> Heard:
    """From training's windows, altered copies too, and the backgrounds of its long recordings."""
    peaks = [decibels(np.abs(window).max()) for window in windows]
    levels = [*backgrounds, *(background_db(window, rate) for window in windows)]
    return Heard(min(peaks), max(peaks), min(levels), max(levels), max(map(clipped_share, windows)))


@dataclass(frozen=True)
class Change:
    """From `time` on the model cannot hear, for this `cause`; or, if that is empty, it can again."""

    time: float
    cause: str
    detail: str = ""


class Listener:
    """Judges each block and each impact. Without `heard`, it knows only dead input and clipping."""

    def __init__(self, heard: Heard | None, rate: int) -> None:
        self.heard, self.rate = heard, rate
        self._time, self._usual = 0.0, SILENT_DB
        self._cause, self._since, self._streak, self._reported = "", 0.0, 0, ""
        self._faint: list[tuple[float, float]] = []
        self._any_clear = False

    def _judge(self, samples: Array) -> tuple[str, str]:
        level, background, heard = decibels(samples.std()), background_db(samples, self.rate), self.heard
        if level < DEAD_DB or (heard and level < heard.quietest_background - 2 * DROP_DB):
            return "dead input", f"the level is {level:.0f} dB"
        if (clipped := clipped_share(samples)) > HEAVY_CLIPPING + (heard.clipped if heard else 0) / 2:
            return "clipping", f"{clipped:.0%} of the samples are clipped"
        if heard and background > heard.loudest_background + LOUD_DB:
            return (
                "loud background",
                f"it is {background:.0f} dB, and was at most {heard.loudest_background:.0f} in training",
            )
        if level < self._usual - DROP_DB:
            return "dead input", f"the level fell from {self._usual:.0f} to {level:.0f} dB"
        self._usual = background if self._usual == SILENT_DB else 0.95 * self._usual + 0.05 * background
        return "", ""

    def block(self, samples: Array) -> list[Change]:
        """A change is reported once it has lasted, with the time at which it began."""
        (cause, detail), start = self._judge(samples), self._time
        self._time += len(samples) / self.rate
        if cause != self._cause:
            self._cause, self._since, self._streak = cause, start, 0
        self._streak += 1
        # Where training had digital silence between its impacts, only a long one is a fault.
        gated = cause == "dead input" and self.heard and self.heard.quietest_background < DEAD_DB
        if cause == self._reported or self._streak < (SILENT_BLOCKS if gated else STEADY_BLOCKS):
            return []
        self._reported = cause
        return [Change(self._since, cause, detail)]

    def impact(self, time: float, window: Array) -> list[Change]:
        heard, peak = self.heard, decibels(np.abs(window).max())
        if (clipped := clipped_share(window)) > HEAVY_CLIPPING + 2 * (heard.clipped if heard else 0):
            return [Change(time, "clipping", f"{clipped:.0%} of this impact's samples are clipped")]
        if heard and peak > heard.loudest_peak + LOUD_DB:
            return [
                Change(
                    time,
                    "loud impact",
                    f"it peaks at {peak:.0f} dB, and training's at most at {heard.loudest_peak:.0f}",
                )
            ]
        # Small noises are always there, so only a run of faint impacts with no clear one says that the gain is down.
        if heard and peak < heard.quietest_peak - LOUD_DB:
            enough = STEADY_IMPACTS * (4 if self._any_clear else 1)
            if len(self._faint) >= enough:
                return []
            self._faint.append((time, peak))
            return self._faint_run() if len(self._faint) == enough else []
        self._faint, self._any_clear = [], True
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
        if not self._time:
            return [Change(0.0, "dead input", "there are no samples")]
        return self._faint_run() if 0 < len(self._faint) < STEADY_IMPACTS and not self._any_clear else []
