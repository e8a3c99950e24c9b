"""A whole model as the expression tree that the exports print."""

from dataclasses import replace
from typing import Any

from suffrage.errors import UserError
from suffrage.model.data import ModelData
from suffrage.model.expression import Definition, Program, with_inputs_named
from suffrage.model.kinds import Exportable

_SOUND_NOTE = (
    "This code cannot listen. It takes the features of one impact, and neither finds impacts nor measures them.",
    "To classify sound, run `suffrage scan MODEL.json RECORDING.wav`, or use suffrage.Monitor in Python.",
    "To get the features that this code takes, call suffrage.signal.find_impacts(path, model.recipe).",
)


def opening_note(model: ModelData, comment: str) -> str:
    """Write the lines that head the export of a model of recordings, each in the template `comment`."""
    is_for_sound = "rate" in (model.recipe or {})
    return "".join(comment.format(line) + "\n" for line in _SOUND_NOTE) if is_for_sound else ""


def program_of(model: ModelData) -> Program:
    if not isinstance(model.decider, Exportable):
        kind = type(model.structure).__name__
        raise UserError(f"a {kind} has no SQL form, nor one in code; fit fuzzy-rules, rule-list or evolved-tree")
    program: Program = reading_formulas(model, model.decider.lower(model.all_columns, model.classes))
    formulas = (Definition(f"formula_{one.name}", one.lower(), one.text(model.columns)) for one in model.formulas)
    return replace(program, stages=(tuple(formulas), *program.stages)) if model.formulas else program


def reading_formulas(model: ModelData, node: Any) -> Any:
    """Make a part of an expression tree read the definitions that `program_of` gives the model's formulas."""
    names = {at: f"formula_{one.name}" for at, one in enumerate(model.formulas, len(model.columns))}
    return with_inputs_named(node, names) if names else node
