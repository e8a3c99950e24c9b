"""Boxes and arrows, with which rule lists and trees are drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import fill, wrap

import numpy as np

from suffrage.svg import LINE, Point, Sketch, colour_of, corners, text_width

YES_NO = ("yes", "no")
PADDING, GAP, TOP, INDENT = 6, 30, 26, 12  # points
WIDEST = 620  # points; a viewer shrinks a picture to its pane's width, and the text with it
BOX_WIDTH, OUTLINE_WIDTH = 30, 70  # characters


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


def draw_boxes(root: Box, path: Path, title: str) -> None:
    _diagram(root, title).save(path)


def draw_tree(root: Box, path: Path, title: str) -> None:
    """As boxes and arrows if they fit a page, or else as an indented outline."""
    diagram = _diagram(_wrapped(root), title)
    (diagram if diagram.width <= WIDEST else _outline(root, title)).save(path)


def _wrapped(box: Box) -> Box:
    arrows = [(fill(caption, BOX_WIDTH), _wrapped(child)) for caption, child in box.arrows]
    return replace(box, text=fill(box.text, BOX_WIDTH) if arrows else box.text, arrows=arrows)


def _entries(box: Box, caption: str = "", depth: int = 0) -> Iterator[tuple[Box, int, list[str]]]:
    """Each box in prefix order, with its depth and its lines of an outline."""
    if box.label is not None:
        name, _, support = box.text.rpartition("\n")
        text = f"{name} ({support})"
    else:  # a fuzzy split's box only names a column, which its branches do too
        text = "" if all(box.text in branch and branch not in YES_NO for branch, _ in box.arrows) else box.text
    yield box, depth, wrap(": ".join(filter(None, (caption, text))), OUTLINE_WIDTH, break_on_hyphens=False) or [""]
    for branch, child in box.arrows:
        yield from _entries(child, branch, depth + 1)


def _outline(root: Box, title: str) -> Sketch:
    entries, top = list(_entries(root)), TOP + LINE * title.count("\n")
    right = max(INDENT * (depth + 1) + text_width("\n".join(lines)) for _, depth, lines in entries)
    height = top + LINE * sum(len(lines) for *_, lines in entries) + PADDING
    sketch = Sketch(max(right, text_width(title, 12)) + 4 * PADDING, height)
    sketch.text((2 * PADDING, top / 2), title, 11, "left")
    marks: dict[int, Point] = {}  # the latest at each depth
    y = top + LINE / 2
    for box, depth, lines in entries:
        x = 2 * PADDING + INDENT * depth + 3
        marks[depth] = (x, y + 3)
        if depth:
            sketch.line([marks[depth - 1], (x - INDENT, y), (x, y)])
        sketch.polygon(corners(x - 3, y - 3, 6, 6), "#ffffff" if box.label is None else colour_of(box.label), "#737373")
        sketch.text((x + PADDING + 1, y + LINE * (len(lines) - 1) / 2), "\n".join(lines), align="left")
        y += LINE * len(lines)
    return sketch


def _diagram(root: Box, title: str) -> Sketch:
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
    return sketch


def _size(box: Box) -> tuple[float, float]:
    return text_width(box.text) + 2 * PADDING, LINE * (box.text.count("\n") + 1) + PADDING
