"""The two pictures that a run holds."""

import tempfile
from pathlib import Path
from typing import Any

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.svg import Sketch, corners, text_width

MOST_CLASSES, ROW, MARGIN = 40, 24, 8


def model_picture(model: Any, title: str) -> dict[str, bytes]:
    """Nothing for a black box, or for a model that is too large to draw."""
    if not hasattr(model, "draw"):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            model.draw(path := Path(folder, "model.svg"), title)
        except UserError:
            return {}
        return {path.name: path.read_bytes()}


def confusion_picture(classes: list[str], confusion: Array) -> dict[str, bytes]:
    """Each cell is shaded by its share of its row. The columns are numbered where the names would not fit."""
    if len(classes) > MOST_CLASSES:
        return {}
    named = sum(map(len, classes)) <= 60
    heads = classes if named else [str(number) for number in range(1, len(classes) + 1)]
    names = classes if named else [f"{name[:40]} {head:>2}" for name, head in zip(classes, heads, strict=True)]
    left = max(map(text_width, [*names, "actual"])) + 2 * MARGIN
    cell = max(map(text_width, [*heads, str(confusion.max()), "000"])) + MARGIN
    sketch = Sketch(left + cell * len(classes) + MARGIN, ROW * (len(classes) + 2) + MARGIN)
    sketch.text((left + cell * len(classes) / 2, ROW / 2), "predicted", colour="#666666")
    sketch.text((left - MARGIN, 1.5 * ROW), "actual", align="right", colour="#666666")
    for row, counts in enumerate(confusion):
        top = ROW * (row + 2)
        sketch.text((left + cell * (row + 0.5), 1.5 * ROW), heads[row])
        sketch.text((left - MARGIN, top + ROW / 2), names[row], align="right")
        for column, count in enumerate(counts):
            share = count / max(1, counts.sum())
            shade = "#" + "".join(f"{round(255 - share * (255 - full)):02x}" for full in (107, 174, 214))
            sketch.polygon(corners(left + cell * column, top, cell, ROW), shade, "#d9d9d9", 0.5)
            sketch.text((left + cell * (column + 0.5), top + ROW / 2), str(count))
    return {"confusion.svg": sketch.svg().encode()}
