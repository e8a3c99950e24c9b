"""Boxes and arrows, which rule lists and trees draw themselves with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from suffrage.errors import UserError
from suffrage.sketch import LINE, Sketch, colour_of, corners, text_width

MOST_RULES = 300
PADDING, GAP, TOP = 6, 30, 26  # points


@dataclass
class Box:
    """A test, or an outcome if it has a `label`. Each arrow has a caption and leads to another box."""

    text: str
    label: int | None = None
    arrows: list[tuple[str, "Box"]] = field(default_factory=list)
    column: int = 0
    row: float = 0.0

    def all(self) -> Iterator["Box"]:
        yield self
        for _, box in self.arrows:
            yield from box.all()


def tree_of_boxes(nodes: Sequence[tuple[Box, Sequence[str]]]) -> Box:
    """Join and place boxes that are in prefix order, each with the captions of its branches."""
    remaining, rows = iter(nodes), iter(range(len(nodes)))

    def build(depth: int) -> Box:
        box, captions = next(remaining)
        box.arrows = [(caption, build(depth + 1)) for caption in captions]
        box.column, box.row = depth, float(np.mean([b.row for _, b in box.arrows]) if box.arrows else next(rows))
        return box

    return build(0)


def check_drawable(n_rules: int) -> None:
    if n_rules > MOST_RULES:
        raise UserError(f"{n_rules} rules is past the limit of {MOST_RULES} for a picture; read it as text")


def draw_boxes(root: Box, path: Path, title: str) -> None:
    boxes = list(root.all())
    columns = range(max(box.column for box in boxes) + 1)
    widths = np.array([max(_size(box)[0] for box in boxes if box.column == column) for column in columns])
    captions = [caption for box in boxes for caption, _ in box.arrows]
    gap = GAP + max(map(text_width, captions), default=0)
    centres = np.cumsum(widths + gap) - widths / 2 - gap + 2 * PADDING
    pitch = max(_size(box)[1] for box in boxes) + 22
    width = max(centres[-1] + widths[-1] / 2, text_width(title, 12)) + 2 * PADDING
    top = TOP + LINE * title.count("\n")
    sketch = Sketch(width, top + pitch * (max(box.row for box in boxes) + 1))
    sketch.text((2 * PADDING, top / 2), title, 11, "left")

    def centre(box: Box) -> tuple[float, float]:
        return centres[box.column], top + pitch * (box.row + 0.5)

    for box in boxes:  # parents first, so that a box covers the arrow that leads to it
        (x, y), (across, down) = centre(box), _size(box)
        for caption, other in box.arrows:
            to_x, to_y = centre(other)
            sketch.line([(x, y), (x, to_y), (to_x, to_y)])
            if other.column == box.column:
                sketch.text((x + 4, (y + to_y) / 2), caption, 8, "left")
            else:
                above = LINE * (caption.count("\n") + 1) / 2
                sketch.text((to_x - widths[other.column] / 2 - PADDING, to_y - above), caption, 8, "right")
        border = ("#737373", 1) if box.label is None else (colour_of(box.label), 2)
        sketch.polygon(corners(x - across / 2, y - down / 2, across, down), "#ffffff", *border)
        sketch.text((x, y), box.text)
    sketch.save(path)


def _size(box: Box) -> tuple[float, float]:
    return text_width(box.text) + 2 * PADDING, LINE * (box.text.count("\n") + 1) + PADDING
