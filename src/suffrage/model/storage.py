"""A model's parts as JSON values, and back. pydantic checks them against the data classes' annotations.

Renaming one of their fields changes the file format: raise FORMAT_VERSION and migrate.
"""

import json
from functools import cache
from typing import Any

from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError

FORMAT = "suffrage-model"
FORMAT_VERSION = 5


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter  # late, since only saving and loading need it

    # In a tuple, since only a container takes a configuration. JSON has no infinity, so that is written as text.
    return TypeAdapter(tuple[kind], config=ConfigDict(ser_json_inf_nan="strings"))


def to_plain(value: Any, kind: Any) -> Any:
    return json.loads(_adapter(kind).dump_json((value,), warnings=False))[0]


def from_plain(value: Any, kind: Any) -> Any:
    """Rebuild a value of the annotated type `kind`, or raise ValueError."""
    return _adapter(kind).validate_python([value])[0]


def name_of_kind(structure: object, kinds: dict[str, type]) -> str:
    names = [name for name, kind in kinds.items() if kind is type(structure)]
    if not names:
        raise UserError(f"a {type(structure).__name__} could not be loaded again; add it to suffrage.model.kinds.KINDS")
    return names[0]


def migrated(model: dict[str, Any], version: int) -> dict[str, Any]:
    """An older file's content in today's format."""
    if version == 1:  # a table's units and date order were in the recipe
        recipe = model["recipe"] or {}
        for column in model["columns"]:
            order = recipe.get("date_order", "") if column["kind"] == "date" else ""
            column["notation"] = {"unit": recipe.get("units", {}).get(column["name"], ""), "date_order": order}
        model |= {"recipe": recipe if "rate" in recipe else None, "positive": [], "target": ""}
    if version <= 2:
        model |= {"merged": [], "seen": [], "worst_case": [], "formulas": [], "provenance": None}
    if version <= 3:
        model["purpose"] = _purpose_of(model.pop("positive"), (model["provenance"] or {}).get("parameters", {}))
    if version <= 4:
        model |= _focus_and_constraints(model)
    is_written = (model["provenance"] or {}).get("method") == "written rules"
    rows = {"weight_column": "", "group_column": "", "weights_are_counts": None}
    return {"answers": None, "n_required": 0, "is_written": is_written, "opposed": []} | rows | model


def _focus_and_constraints(model: dict[str, Any]) -> dict[str, Any]:
    """Recover the class that an older model speaks of. Its constraints spoke of the positive class, or the second."""
    signs = (model["provenance"] or {}).get("parameters", {}).get("monotonic_cst") or {}
    names = [column["name"] for column in model["columns"]]
    signs = signs if isinstance(signs, dict) else dict(zip(names, signs, strict=False))
    positive = model["purpose"]["positive"]
    if len(model["classes"]) != 2:
        return {"focus": None, "monotonic": []}
    constrained = (*positive, 1)[0]
    focus = model["structure"].get("label", constrained if positive or signs else None)
    turn = 1 if focus == constrained else -1
    found = match_names([name for name, sign in signs.items() if sign], names)
    return {"focus": focus, "monotonic": [(names.index(own), turn * signs[name]) for name, own in found.items()]}


def _purpose_of(positive: list[int], parameters: dict[str, Any]) -> dict[str, Any]:
    """Recover an older alarm's target from the parameters that it was fitted with."""
    if parameters.get("positive_class") is None or "min_recall" not in parameters:
        return {"positive": positive}
    if parameters["cost"] or parameters["flag"]:
        return {"positive": positive, "cost": parameters["cost"], "share": parameters["flag"]}
    target = {"recall": parameters["min_recall"], "confidence": parameters["confidence"]}
    return {"positive": positive, **target, "on_training_rows": parameters["recall_on"] == "training"}
