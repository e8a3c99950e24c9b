"""How a recording becomes rows. A model keeps its recipe, so that new sounds are measured as the old were."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from suffrage.errors import UserError, unknown
from suffrage.signal.heard import Heard

FEATURE_SETS = ("basic", "full")
# Version 1 had no spectrum, and wavelet features that moved with the window. Version 2 did not level the window.
FEATURE_VERSION = 3
ONE_STRIKE = (1, 1)
MOST_AGREEING = 1000
SHORTEST_CHOSEN_QUIET_TIME = 2.0  # seconds
LONGEST_QUIET_TIME = 86_400  # seconds


def parse_agreement(text: str) -> tuple[int, int]:
    """K and N from "K/N"."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(text))
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= MOST_AGREEING:
        raise UserError(f"agree must be K/N with 1 <= K <= N <= {MOST_AGREEING}, such as 3/5, not {text!r}")
    return int(match[1]), int(match[2])


@dataclass(frozen=True)
class Recipe:
    """How to cut and measure impacts.

    Parameters
    ----------
    features : str
        "basic" or "full".
    rate, window, pre_roll : int
        A window is `window` samples at `rate`, and starts `pre_roll` samples before the impact's peak.
    channel : int
        Counted from 0.
    sensitivity : float
        A higher one finds fainter impacts.
    dead_time : float
        Of two impacts within this many seconds, only the louder counts.
    heard : Heard, optional
        What `scan` compares a recording with.
    version : int
        Which definitions of the features it means.
    agree : pair of int
        K and N: an alarm needs K of the last N impacts.
    trained_on : tuple of str
        Short digests of the training audio, by which `score` recognises it.
    quiet_time : float
        After this many seconds with no impact, the earlier impacts no longer count towards K, and an event ends.
    """

    features: str
    rate: int
    window: int
    pre_roll: int
    channel: int = 0
    sensitivity: float = 1.0
    dead_time: float = 0.05
    heard: Heard | None = None
    version: int = FEATURE_VERSION
    agree: tuple[int, int] = ONE_STRIKE
    trained_on: tuple[str, ...] = field(default=(), repr=False)
    quiet_time: float = 5.0

    def __post_init__(self) -> None:
        if self.features not in FEATURE_SETS:
            raise unknown("feature set", self.features, FEATURE_SETS)
        whole = all(type(n) is int and n >= 0 for n in (self.rate, self.window, self.pre_roll, self.channel))
        if not (whole and self.rate and self.pre_roll < self.window <= 10 * self.rate):
            raise UserError(
                "the channel counts from 0, and a window must outlast its pre-roll and be at most 10 s, such as 0.05"
            )
        if self.version not in range(1, FEATURE_VERSION + 1):
            raise UserError(f"this release does not know version {self.version} of the features; upgrade suffrage")
        if not 0 < self.sensitivity <= 100:
            raise UserError(f"sensitivity must be above 0 and at most 100, not {self.sensitivity}")
        if not 0 <= self.dead_time <= 60:
            raise UserError(f"dead time must be from 0 to 60 seconds, not {self.dead_time}")
        if not 0 < self.quiet_time <= LONGEST_QUIET_TIME:
            raise UserError(f"quiet time must be above 0 and at most {LONGEST_QUIET_TIME} s, not {self.quiet_time}")
        # JSON gives lists.
        object.__setattr__(self, "agree", parse_agreement("/".join(map(str, self.agree))))
        object.__setattr__(self, "trained_on", tuple(self.trained_on))

    def with_agreement(self, agree: str | None = None, quiet_time: float | None = None) -> "Recipe":
        """Change when impacts make an event. `agree` is "K/N", and a setting that is None stays as it is."""
        return replace(
            self,
            agree=self.agree if agree is None else parse_agreement(agree),
            quiet_time=self.quiet_time if quiet_time is None else quiet_time,
        )

    def with_pace_of(self, peaks: Iterable[tuple[int, int]]) -> "Recipe":
        """Choose the quiet time from training's impacts, each given as its recording's number and its peak's position.

        It is three times the gap that nine in ten gaps stay under. Impacts that come at random leave such a pause
        once in a thousand times. Clips have no gaps, and change nothing.
        """
        pairs = pairwise(sorted(set(peaks)))
        gaps = [(later - peak) / self.rate for (file, peak), (next_file, later) in pairs if file == next_file]
        if not gaps:
            return self
        seconds = np.clip(3 * np.percentile(gaps, 90), SHORTEST_CHOSEN_QUIET_TIME, LONGEST_QUIET_TIME)
        return replace(self, quiet_time=round(float(seconds), 1))

    @classmethod
    def of_model(cls, saved: "Recipe | dict[str, Any] | None") -> "Recipe":
        """Take a recipe as it is, or as the dict that a loaded model keeps."""
        if isinstance(saved, Recipe):
            return saved
        if saved is None or "rate" not in saved:
            raise UserError("this model was not fitted on recordings, or was saved without its recipe")
        try:
            return replace(
                cls(**{"version": 1, **saved}), heard=Heard(**saved["heard"]) if saved.get("heard") else None
            )
        except TypeError:
            raise UserError("the model's feature recipe is damaged; fit it again") from None
