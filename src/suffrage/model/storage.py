"""A model's file. pydantic checks its parts against the data classes' annotations.

Renaming one of their fields changes the file format: raise FORMAT_VERSION and migrate.
"""

import json
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np

from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError
from suffrage.model.data import AnyModel, ModelData
from suffrage.model.description import description_of
from suffrage.model.formulas import with_formulas
from suffrage.model.kinds import KINDS

FORMAT = "suffrage-model"
FORMAT_VERSION = 5
_PLAIN_FIELDS = {field.name: field.type for field in fields(ModelData) if field.name != "structure"}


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


def _name_of_kind(structure: object) -> str:
    names = [name for name, kind in KINDS.items() if kind is type(structure)]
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


def model_to_json(model: ModelData) -> str:
    content = {name: to_plain(getattr(model, name), kind) for name, kind in _PLAIN_FIELDS.items()}
    structure = {"type": _name_of_kind(model.structure), **to_plain(model.structure, type(model.structure))}
    document = {"format": FORMAT, "format_version": FORMAT_VERSION, "model": content | {"structure": structure}}
    return json.dumps(document, ensure_ascii=False, allow_nan=False, indent=1) + "\n"


def model_from_json(content: bytes, path: object, front: type[AnyModel]) -> AnyModel:
    try:
        document = json.loads(content)
        if document["format"] != FORMAT:
            raise ValueError("it has another format")
        version = document["format_version"]
        if version <= FORMAT_VERSION:
            return _rebuilt(migrated(document["model"], version), front)
    except (ValueError, LookupError, TypeError, ArithmeticError, AssertionError, RecursionError) as error:
        cause = " ".join(str(error).split())[:120]
        raise UserError(f"{path} is damaged or is not a suffrage model ({cause}); fit it again") from None
    raise UserError(f"{path} has the newer format {version}; upgrade suffrage, which reads {FORMAT_VERSION}")


def _rebuilt(content: dict[str, Any], front: type[AnyModel]) -> AnyModel:
    """Use every part once, so that damage shows on loading and not as a wrong prediction."""
    if (kind := content["structure"]["type"]) not in KINDS:
        raise ValueError(f"its kind, {kind}, is not in suffrage.model.kinds.KINDS")
    parts = {name: from_plain(content[name], annotation) for name, annotation in _PLAIN_FIELDS.items()}
    model = front(structure=from_plain(content["structure"], KINDS[kind]), **parts)
    description_of(model)
    gaps = with_formulas(np.full((1, len(model.columns)), np.nan), model.formulas)
    for seen in model.seen:
        column = model.all_columns[seen.column]
        if seen.histogram and not seen.histogram.fits(column):
            raise ValueError("a histogram does not fit its column")
    if model.answers and (model.answers.scores.edges is None or len(model.answers.predicted) != len(model.classes)):
        raise ValueError("its counts of training's answers do not fit its classes")
    model.classes_[[*model.positive, *(position for _, position in model.merged)]]
    probabilities = model.structure.shares(gaps)
    if probabilities.shape != (1, len(model.classes)) or not np.isclose(probabilities.sum(), 1):
        raise ValueError("its parts do not fit together")
    return model
