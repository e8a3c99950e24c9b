"""Boxes and arrows, which rule lists and trees draw themselves with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from suffrage.errors import UserError

MOST_RULES = 300
CHARACTER, LINE, GAP = 0.078, 0.17, 0.6  # inches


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
    from suffrage.plotting import check_picture_path, new_figure  # late, since matplotlib is slow to import

    check_picture_path(path)
    boxes = list(root.all())

    def width(text: str) -> float:
        return CHARACTER * max(map(len, text.split("\n")))

    columns = range(max(box.column for box in boxes) + 1)
    widths = np.array([max(width(box.text) for box in boxes if box.column == column) for column in columns])
    gap = GAP + max((width(caption) for box in boxes for caption, _ in box.arrows), default=0)
    centres = np.cumsum(widths + gap) - widths / 2 - gap + 0.2
    pitch = LINE * max(box.text.count("\n") + 1 for box in boxes) + 0.4
    size = (max(centres[-1] + widths[-1] / 2 + 0.2, width(title) * 1.3), pitch * (max(box.row for box in boxes) + 1))
    with new_figure(path, (size[0], size[1] + 0.4)) as figure:
        axes = figure.subplots()
        axes.set(xlim=(0, size[0]), ylim=(size[1] - pitch / 2, -pitch / 2), title=title)
        axes.axis("off")
        for box in boxes:
            x, y = centres[box.column], pitch * box.row
            colour = "0.45" if box.label is None else f"C{box.label}"
            frame = {"boxstyle": "round", "fc": "white", "ec": colour, "lw": 1 if box.label is None else 2}
            axes.text(x, y, box.text, ha="center", va="center", size=9, bbox=frame)
            for caption, other in box.arrows:
                to_x, to_y = centres[other.column], pitch * other.row
                axes.plot([x, x, to_x], [y, to_y, to_y], color="0.6", linewidth=1, zorder=0)
                if other.column == box.column:
                    axes.text(x + 0.06, (y + to_y) / 2, caption, va="center", size=8)
                else:
                    axes.text(to_x - widths[other.column] / 2 - 0.15, to_y - 0.04, caption, ha="right", size=8)
