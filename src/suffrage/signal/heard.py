"""What training heard, which a model keeps so that `scan` can tell when its input has changed."""

from dataclasses import dataclass

ByClass = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Heard:
    """The range of training's sounds, in dB of full scale, and the largest share of a window that was clipped.

    `spectra` has each class's typical spectrum, and `decays` says how many dB it fades within a window, in each octave.
    A model that was saved without them is not checked for a change of tone. `shifts` has the dB by which each
    octave differs from those spectra, for each further microphone in the training takes.
    """

    quietest_peak: float
    loudest_peak: float
    quietest_background: float
    loudest_background: float
    clipped: float
    spectra: ByClass = ()
    decays: ByClass = ()
    shifts: tuple[tuple[float, ...], ...] = ()

    def __post_init__(self) -> None:
        for name in ("spectra", "decays", "shifts"):  # JSON gives lists
            object.__setattr__(self, name, tuple(map(tuple, getattr(self, name))))
