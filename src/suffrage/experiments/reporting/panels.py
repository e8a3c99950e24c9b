"""Small plots that a page sets side by side, or one under another on a phone. Their legend is the page's own text."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from textwrap import fill
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from suffrage.files import printable
from suffrage.plotting import new_figure, paper_forms
from suffrage.svg import COLOURS, colour_of

MOST_PANELS, MOST_LINES = 24, 40
_MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆"}


def style_of(position: int) -> dict[str, Any]:
    return {"color": colour_of(position), "marker": list(_MARKERS)[(position + position // len(COLOURS)) % 4]}


@dataclass(frozen=True)
class Plot:
    """`forms` draws its files for a paper, by suffix."""

    title: str
    png: bytes
    forms: Callable[[], dict[str, bytes]]


@dataclass
class Panel:
    """Axes, and the points that were drawn on them: a line's name, x, y, and the ends of its band."""

    axes: Any
    points: list[Sequence[Any]] = field(default_factory=list)


@dataclass
class Gallery:
    """`names` are its lines, of which the first MOST_LINES are drawn. Their places in `order` give their styles."""

    title: str
    names: Sequence[str]
    order: Sequence[str]
    note: str = ""
    panels: list[Plot] = field(default_factory=list)
    has_mean: bool = False  # over the tables, as its first panel
    stem: str = ""  # if it has one, its first panel is written beside the tables under this name

    def __post_init__(self) -> None:
        if len(self.names) > MOST_LINES:
            self.names, self.note = self.names[:MOST_LINES], f"{self.note} Only the first {MOST_LINES} are drawn."

    def style(self, name: str) -> dict[str, Any]:
        return style_of(self.order.index(name))

    def legend(self) -> list[tuple[str, str, str]]:
        return [(name, self.style(name)["color"], _MARKERS[self.style(name)["marker"]]) for name in self.names]

    def overall(self) -> list[Plot]:
        """Give the panel that stands for the whole study, if one does."""
        return self.panels[:1] if self.has_mean or len(self.panels) == 1 else []

    def first(self, tables: Sequence[str]) -> Sequence[str]:
        if len(tables) > MOST_PANELS:
            self.note += f" Only the first {MOST_PANELS} tables are drawn."
        return tables[:MOST_PANELS]

    @contextmanager
    def panel(self, title: str, across: str, up: str) -> Iterator[Panel]:
        # Fixed margins, since fitting them takes longer than drawing.
        with new_figure(picture := BytesIO(), (3.6, 2.8), layout=None) as figure:
            axes = figure.add_axes((0.2, 0.17, 0.76, 0.72), xlabel=printable(across), ylabel=printable(up[:30]))
            axes.set_title(printable(title if len(title) <= 32 else f"{title[:31]}…"), size=10)
            axes.grid(alpha=0.3)
            yield (panel := Panel(axes))
            # A file stands alone, so it gets a legend below the part that the page shows.
            names = list(dict.fromkeys(name for name, *_ in panel.points))
            marks, labels = [Line2D([], [], **self.style(n)) for n in names], [fill(printable(n), 48) for n in names]
            legend = figure.legend(
                marks, labels, loc="upper center", bbox_to_anchor=(0.5, 0), fontsize=8, frameon=False
            )
            box = Bbox.union([figure.bbox, legend.get_window_extent()]).transformed(figure.dpi_scale_trans.inverted())
            header = ["competitor", across, up, "lowest seed", "highest seed"][: max(map(len, panel.points), default=3)]
        self.panels.append(Plot(title, picture.getvalue(), partial(paper_forms, figure, [header, *panel.points], box)))
