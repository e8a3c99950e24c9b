"""What every plot shares."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from suffrage.files import check_picture_path, csv_text, printable, write_whole


@contextmanager
def new_figure(target: Path | BytesIO, size: tuple[float, float], layout: Any = "constrained") -> Iterator[Figure]:
    """A figure that is saved, whole or not at all, when the block ends. A user's dollar sign stays a dollar sign."""
    if isinstance(target, Path):
        check_picture_path(target)
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=size, layout=layout)
        yield figure
        for text in figure.findobj(Text) if isinstance(target, Path) else ():
            text.set_text(printable(text.get_text()))
        picture, form = (BytesIO(), target.suffix[1:]) if isinstance(target, Path) else (target, "png")
        figure.savefig(picture, format=form, dpi=min(130, 16_000 / max(size)))
    if isinstance(target, Path):
        write_whole(target, picture.getvalue())


def paper_forms(figure: Figure, data: Iterable[Sequence[Any]], box: Any = None) -> dict[str, bytes]:
    """By suffix: the figure, or the `box` of it in inches, as PDF and SVG, and its `data` as CSV."""
    svg, pdf = BytesIO(), BytesIO()
    # With no date and no random ids, the same plot is the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "suffrage"}):
        figure.savefig(svg, format="svg", bbox_inches=box, metadata={"Date": None})
    # Letters become outlines, since publishers refuse Type 3 fonts, and embedding another kind is slow.
    for text in (texts := figure.findobj(Text)):
        text.set_path_effects([Normal()])
    figure.savefig(pdf, format="pdf", bbox_inches=box, metadata={"CreationDate": None})
    for text in texts:
        text.set_path_effects([])
    return {"csv": csv_text(data).encode(), "svg": svg.getvalue(), "pdf": pdf.getvalue()}


def write_paper_forms(figure: Figure, data: Iterable[Sequence[Any]], beside: Path) -> None:
    for suffix, content in paper_forms(figure, data).items():
        write_whole(beside.with_suffix(f".{suffix}"), content)


def plain_log_ticks(axis: Axis, steps: tuple[int, ...] = (1, 3)) -> None:
    """Label a logarithmic axis in plain numbers, since its usual labels need the mathematics that is turned off."""
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
