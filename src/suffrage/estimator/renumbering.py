"""Moving the columns that a structure tests to other positions."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any


def renumbered(part: Any, positions: Mapping[int, int]) -> Any:
    """A copy of a structure, or of any part of one, in which each field called `column` has its new position."""
    if isinstance(part, tuple):
        return tuple(renumbered(item, positions) for item in part)
    if not is_dataclass(part) or isinstance(part, type):
        return part
    changes = {field.name: renumbered(getattr(part, field.name), positions) for field in fields(part)}
    if "column" in changes:
        changes["column"] = positions[changes["column"]]
    return replace(part, **changes)
