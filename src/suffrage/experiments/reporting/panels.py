"""Small plots that a page sets side by side, or one under another on a phone. Their legend is the page's own text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from suffrage.files import printable
from suffrage.plotting import new_figure
from suffrage.sketch import COLOURS, colour_of

MOST_PANELS, MOST_LINES = 24, 40
_MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆"}


@dataclass
class Gallery:
    """`names` are its lines, of which the first MOST_LINES are drawn. `panels` are titles and PNGs."""

    title: str
    names: Sequence[str]
    note: str = ""
    panels: list[tuple[str, bytes]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.names) > MOST_LINES:
            self.names, self.note = self.names[:MOST_LINES], f"{self.note} Only the first {MOST_LINES} are drawn."

    def style(self, name: str) -> dict[str, Any]:
        position = self.names.index(name)
        return {"color": colour_of(position), "marker": list(_MARKERS)[(position + position // len(COLOURS)) % 4]}

    def legend(self) -> list[tuple[str, str, str]]:
        return [(name, self.style(name)["color"], _MARKERS[self.style(name)["marker"]]) for name in self.names]

    def first(self, tables: Sequence[str]) -> Sequence[str]:
        if len(tables) > MOST_PANELS:
            self.note += f" Only the first {MOST_PANELS} tables are drawn."
        return tables[:MOST_PANELS]

    @contextmanager
    def panel(self, title: str, across: str, up: str) -> Iterator[Any]:
        # Fixed margins, since fitting them takes longer than drawing.
        with new_figure(picture := BytesIO(), (3.6, 2.8), layout=None) as figure:
            axes = figure.add_axes((0.2, 0.17, 0.76, 0.72), xlabel=printable(across), ylabel=printable(up[:30]))
            axes.set_title(printable(title if len(title) <= 32 else f"{title[:31]}…"), size=10)
            axes.grid(alpha=0.3)
            yield axes
        self.panels.append((title, picture.getvalue()))
