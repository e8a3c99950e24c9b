"""A model's parts as JSON values, and back. Reading builds only the classes that are named here.

Renaming one of these classes or fields changes the file format: raise FORMAT_VERSION and migrate.
"""

import math
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Literal, get_args, get_origin

FORMAT = "suffrage-model"
FORMAT_VERSION = 2


def to_plain(value: Any) -> Any:
    if is_dataclass(value):
        content = {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
        return {"type": type(value).__name__, **content}
    if isinstance(value, tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, float) and math.isinf(value):
        return str(value)  # JSON has no infinity
    return value


def from_plain(value: Any, expected: Any) -> Any:
    """Rebuild a value of the annotated type `expected`, or raise ValueError."""
    options = get_args(expected) if isinstance(expected, UnionType) else (expected,)
    for option in options:
        origin = get_origin(option)
        if is_dataclass(option) and isinstance(option, type):
            if isinstance(value, dict) and value.get("type") == option.__name__:
                return option(**{f.name: from_plain(value[f.name], f.type) for f in fields(option)})
        elif origin is tuple and isinstance(value, list):
            kinds = get_args(option)
            kinds = kinds[:1] * len(value) if kinds[-1] is Ellipsis else kinds
            return tuple(from_plain(item, kind) for item, kind in zip(value, kinds, strict=True))
        elif expected is int and type(value) is int and value < 0:
            break  # it is a position or a count
        elif (origin is Literal and value in get_args(option)) or type(value) is (origin or option):
            return value
    if float in options and (type(value) is int or value in ("inf", "-inf")):
        return float(value)
    raise ValueError(f"unexpected {str(value)[:40]!r}")


def migrated(model: dict[str, Any], version: int) -> dict[str, Any]:
    """An older file's content in today's format."""
    if version == 1:  # a table's units and date order were in the recipe
        recipe = model["recipe"] or {}
        for column in model["columns"]:
            unit = recipe.get("units", {}).get(column["name"], "")
            order = recipe.get("date_order", "") if column["kind"] == "date" else ""
            column["notation"] = {"type": "Notation", "decimal": "", "unit": unit, "date_order": order}
        model["recipe"] = recipe if "rate" in recipe else None
    return model
