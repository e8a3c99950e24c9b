"""What training heard, which a model keeps so that `scan` can tell when its input has changed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Heard:
    """The range of training's sounds, in dB of full scale, and the largest share of a window that was clipped."""

    quietest_peak: float
    loudest_peak: float
    quietest_background: float
    loudest_background: float
    clipped: float
