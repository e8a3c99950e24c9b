"""Diagrams of lines and text. Every run logs some, so SVG is written without matplotlib, which is slow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, tostring

from rich.cells import cell_len

from suffrage.files import check_picture_path, printable, write_whole

Point = tuple[float, float]
COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf")
LINE = 13  # points from one line of text to the next


def colour_of(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def text_width(text: str, size: float = 9) -> float:
    """The font has a fixed width, so that a layout needs no renderer."""
    return 0.605 * size * max(map(cell_len, printable(text).split("\n")))


def corners(left: float, top: float, width: float, height: float) -> list[Point]:
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]


@dataclass(frozen=True)
class _Shape:
    points: Sequence[Point]
    colour: str
    width: float
    fill: str


@dataclass(frozen=True)
class _Text:
    x: float
    y: float
    text: str
    size: float
    align: str
    colour: str


@dataclass
class Sketch:
    """Lengths are in points, from the top left. Later shapes cover earlier ones, and text covers them all."""

    width: float
    height: float
    _shapes: list[_Shape] = field(default_factory=list)
    _texts: list[_Text] = field(default_factory=list)

    def line(self, points: Sequence[Point], colour: str = "#999999", width: float = 1) -> None:
        self._shapes.append(_Shape(points, colour, width, "none"))

    def polygon(self, points: Sequence[Point], fill: str, colour: str = "none", width: float = 1) -> None:
        self._shapes.append(_Shape(points, colour, width, fill))

    def text(
        self,
        at: Point,
        text: str,
        size: float = 9,
        align: Literal["left", "center", "right"] = "center",
        colour: str = "#000000",
    ) -> None:
        """Its lines are centred on the height of `at`."""
        lines = printable(text).split("\n")
        for number, line in enumerate(lines):
            baseline = at[1] + LINE * (number - (len(lines) - 1) / 2) + size / 3
            self._texts.append(_Text(at[0], baseline, line, size, align, colour))

    def svg(self) -> str:
        width, height = f"{self.width:.0f}", f"{self.height:.0f}"
        root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
        root.attrib |= {"width": f"{width}pt", "height": f"{height}pt", "font-family": "DejaVu Sans Mono, monospace"}
        SubElement(root, "rect", width=width, height=height, fill="white")
        for shape in self._shapes:
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
            look = {"fill": shape.fill, "stroke": shape.colour, "stroke-width": str(shape.width)}
            SubElement(root, "polyline" if shape.fill == "none" else "polygon", look, points=points)
        for text in self._texts:
            anchor = {"left": "start", "center": "middle", "right": "end"}[text.align]
            look = {"fill": text.colour, "font-size": str(text.size), "text-anchor": anchor}
            SubElement(root, "text", look, x=f"{text.x:.1f}", y=f"{text.y:.1f}").text = text.text
        return tostring(root, encoding="unicode")

    def save(self, path: Path) -> None:
        check_picture_path(path)
        if path.suffix.lower() == ".svg":
            write_whole(path, self.svg())
            return
        from matplotlib.patches import Polygon  # late, since matplotlib is slow to import

        from suffrage.plotting import new_figure

        with new_figure(path, (self.width / 72, self.height / 72), layout=None) as figure:
            axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
            axes.axis("off")
            for shape in self._shapes:
                closed = shape.fill != "none"
                axes.add_patch(Polygon(shape.points, closed=closed, fc=shape.fill, ec=shape.colour, lw=shape.width))
            for text in self._texts:
                axes.text(text.x, text.y, text.text, size=text.size, ha=text.align, c=text.colour, family="monospace")
