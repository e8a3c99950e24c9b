"""What every plot shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from suffrage.errors import UserError


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg") or not path.resolve().parent.is_dir():
        raise UserError(f"cannot draw to {path}: name a .png, .svg, .pdf or .jpg file in a folder that exists")


@contextmanager
def new_figure(target: Path | BytesIO, size: tuple[float, float]) -> Iterator[Figure]:
    """A figure that is saved when the block ends. A dollar sign in a user's label stays a dollar sign."""
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        figure.savefig(target, dpi=min(130, 16_000 / max(size)))


def plain_log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis in plain numbers, since its usual labels need the mathematics that is turned off."""
    axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
