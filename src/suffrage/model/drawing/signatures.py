"""A picture of a model that listens by signatures: its rules, and then each class's spectrum and weights."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.signatures import Signature, WeightCurves, hertz_text
from suffrage.model.wrapping import wrapped
from suffrage.svg import LINE, Sketch, colour_of, corners, text_width

LEFT, WIDTH, SPECTRUM, WEIGHTS, GAP = 52, 520, 64, 30, 44  # points
GREY, SHADE = "#777777", "#fff1c2"
KEY = (
    "Colour: a class's mean spectrum, less its level. Grey: the other classes' mean.\n"
    "Bars: its signature's weights. Yellow: bands that other conditions test."
)


def _band_of(column: str, highest: float) -> tuple[float, float] | None:
    """The frequencies that a feature measures, if it measures only some."""
    if found := re.fullmatch(r"wavelet_(?:(\d)_\w+|peak_fs)", column):
        level = int(found[1] or 1)
        return highest / 2**level, highest / 2 ** (level - 1)
    if found := re.match(r"(band|share|step|octave|attack)_(\d+)", column):
        half_width = 2 ** (1 / 2 if found[1] in ("octave", "attack") else 1 / 6)
        return int(found[2]) / half_width, min(highest, int(found[2]) * half_width)
    return None


def _draw_class(sketch: Sketch, curves: WeightCurves, label: int, top: float, across: Array) -> None:
    means, colour = np.array(curves.means), colour_of(label)

    def line(levels: Array) -> list[tuple[float, float]]:
        return list(zip(across, top + SPECTRUM * (means.max() - levels) / (np.ptp(means) or 1), strict=True))

    sketch.line(line(np.delete(means, label, axis=0).mean(axis=0)), "#bbbbbb")
    sketch.line(line(means[label]), colour, 1.3)
    for level, down in ((means.max(), 4), (means.min(), SPECTRUM - 4)):
        sketch.text((LEFT - 4, top + down), f"{level:+.0f} dB", 8, "right", GREY)
    middle, weights = top + SPECTRUM + WEIGHTS / 2, curves.contrast(label)
    sketch.text((LEFT - 4, middle), "weight", 8, "right", GREY)
    for x, weight in zip(across, weights / (np.abs(weights).max() or 1), strict=True):
        sketch.line([(x, middle), (x, middle - weight * WEIGHTS / 2)], colour, WIDTH / len(across) * 0.8)


def draw_signatures(path: Path, text: str, signatures: Sequence[Signature], tested: Sequence[str]) -> None:
    """`text` is the model's, and `tested` are the names of the columns that its conditions test."""
    curves, heading = signatures[0].curves, f"{wrapped(text)}\n\n{KEY}"
    highest, pitch = curves.hertz[-1], SPECTRUM + WEIGHTS + GAP
    head = LINE * (heading.count("\n") + 2)
    sketch = Sketch(max(LEFT + WIDTH + 24, text_width(heading) + 16), head + pitch * len(curves.classes))
    sketch.text((8, head / 2), heading, align="left")
    across = LEFT + WIDTH * np.array(curves.hertz) / highest
    for label, name in enumerate(curves.classes):
        top = head + pitch * label + 20
        for low, high in filter(None, (_band_of(column, highest) for column in tested)):
            box = corners(LEFT + WIDTH * low / highest, top, WIDTH * (high - low) / highest, SPECTRUM + WEIGHTS)
            sketch.polygon(box, SHADE)
        sketch.text((LEFT, top - 9), name, 10, "left", colour_of(label))
        _draw_class(sketch, curves, label, top, across)
        step = 10 ** np.floor(np.log10(highest / 2.5))
        for hertz in np.arange(0, highest, step * np.ceil(highest / step / 6)):
            sketch.text(
                (LEFT + WIDTH * hertz / highest, top + SPECTRUM + WEIGHTS + 8), hertz_text(hertz), 8, colour=GREY
            )
    sketch.save(path)
