"""The text formats that a model can be written in."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any


def _printed_by(reference: str) -> Callable[..., str]:
    """The printer is imported when it is first used, so that the command line starts without pandas."""

    def export(model: Any, **options: Any) -> str:
        return str(resolve_name(f"{__name__}.{reference}")(model, **options))

    return export


# Each takes a Model, and any options of its own.
EXPORTS: dict[str, Callable[..., str]] = {
    "text": lambda model: model.describe(),
    "sql": lambda model, **options: model.to_sql(**options),
    "python": _printed_by("python:to_python"),
    "c": _printed_by("c:to_c"),
    "javascript": _printed_by("javascript:to_javascript"),
}
