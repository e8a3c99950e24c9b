"""A fitted model: plain immutable data that predicts, prints and saves itself."""

import json
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from suffrage.data.columns import Array, Column, as_frame, category_text, encode, has_names
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, listed, unknown
from suffrage.files import write_whole
from suffrage.model.conditions import Position
from suffrage.model.exports import EXPORTS
from suffrage.model.kinds import KINDS, Structure
from suffrage.model.sql.dialects import find_dialect
from suffrage.model.storage import FORMAT, FORMAT_VERSION, from_plain, migrated, name_of_kind, to_plain

Label = str | bool | int | float


def encode_like(X: Any, columns: tuple[Column, ...], named: bool, owner: str) -> Array:
    """X as training encoded it. Columns match by name where both have names, and else by position."""
    frame = as_frame(X)
    names = [column.name for column in columns]
    if named and has_names(X):
        found = match_names(names, frame.columns)
        if absent := [name for name in names if name not in found]:
            raise UserError(f"the table lacks columns that the model was fitted on: {listed(absent)}")
        frame = frame.rename(columns={theirs: ours for ours, theirs in found.items()})
    elif frame.shape[1] == len(names):
        frame = frame.set_axis(names, axis=1)
    else:
        raise UserError(f"X has {frame.shape[1]} features, but {owner} is expecting {len(names)} features as input")
    return encode(frame, columns)


@dataclass(frozen=True)
class Model:
    """What `load_model` returns, and what a fitted classifier holds as `model_`.

    Parameters
    ----------
    columns, classes : tuple
        What it takes and what it predicts. A column keeps how its cells were written.
    structure : Structure
        The rules or the tree.
    named : bool
        Whether columns match by name, and not by position.
    recipe : dict, optional
        How recordings become its columns.
    positive : tuple of int
        The positions of the classes that must not be missed.
    target : str
        The name of the column that it predicts, if that is known.
    merged : tuple of pairs
        For an alarm that predicts `not CLASS`: each training label, and the position of the class that it became.
    """

    columns: tuple[Column, ...]
    classes: tuple[Label, ...]
    structure: Structure
    named: bool = True
    recipe: dict[str, Any] | None = None
    positive: tuple[Position, ...] = ()
    target: str = ""
    merged: tuple[tuple[Label, Position], ...] = ()

    @property
    def classes_(self) -> Array:
        return np.array(self.classes, dtype=object if self.merged else None)

    def as_predicted(self, labels: Any) -> Array:
        """The prediction that would be right for each label. For an alarm, any other label is one of the rest."""
        if not self.merged:
            return np.asarray(labels)
        rest = next(position for position in range(len(self.classes)) if position not in self.positive)
        known = {category_text(label): at for at, label in enumerate(self.classes)}
        known |= {category_text(label): at for label, at in self.merged}
        return np.asarray(self.classes_[[known.get(category_text(label), rest) for label in labels]])

    @property
    def n_rules_(self) -> int:
        return self.structure.n_rules

    @property
    def n_conditions_(self) -> int:
        return self.structure.n_conditions

    def _encode(self, X: Any) -> Array:
        return encode_like(X, self.columns, self.named, "the model")

    def predict_proba(self, X: Any) -> Array:
        return self.structure.shares(self._encode(X))

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def explain(self, X: Any) -> Array:
        """For each row, the rule that fired or weighed most, or each fuzzy rule's points."""
        return self.structure.explain(self._encode(X), self.columns, self.classes)

    def describe(self) -> str:
        return self.structure.text(self.columns, self.classes)

    def to_sql(self, dialect: str = "sqlite") -> str:
        """A CASE expression for sqlite, postgresql, duckdb or mysql that decides as the model does."""
        return self.structure.sql(self.columns, self.classes, find_dialect(dialect))

    def export(self, form: str, **options: Any) -> str:
        """The model in one of EXPORTS."""
        if form not in EXPORTS:
            raise unknown("format", form, EXPORTS)
        return EXPORTS[form](self, **options)

    def draw(self, path: str | Path, title: str = "") -> None:
        """Write a picture, as .png, .svg, .pdf or .jpg."""
        self.structure.draw(Path(path), self.columns, self.classes, title)

    def with_recipe(self, recipe: Any) -> "Model":
        if is_dataclass(recipe) and not isinstance(recipe, type):
            recipe = asdict(recipe)
        return self if recipe is None else replace(self, recipe=recipe)

    def to_json(self) -> str:
        content = {name: to_plain(getattr(self, name), kind) for name, kind in _PLAIN_FIELDS.items()}
        structure = {"type": name_of_kind(self.structure, KINDS), **to_plain(self.structure, type(self.structure))}
        document = {"format": FORMAT, "format_version": FORMAT_VERSION, "model": content | {"structure": structure}}
        return json.dumps(document, ensure_ascii=False, allow_nan=False, indent=1) + "\n"

    def save(self, path: str | Path, recipe: Any = None) -> None:
        """Write JSON. Pass the data's `recipe` so that the model can classify recordings."""
        write_whole(path, self.with_recipe(recipe).to_json())


_PLAIN_FIELDS = {field.name: field.type for field in fields(Model) if field.name != "structure"}


def load_model(path: str | Path) -> Model:
    """Read a saved model. No code in the file is ever run."""
    if not Path(path).is_file():
        raise UserError(f"no such model file: {path}; write one with `suffrage fit DATA --out {path}`")
    return model_from_json(Path(path).read_bytes(), path)


def model_from_json(content: bytes, path: object) -> Model:
    try:
        document = json.loads(content)
        if document["format"] != FORMAT:
            raise ValueError("it has another format")
        version = document["format_version"]
        if version <= FORMAT_VERSION:
            return _rebuilt(migrated(document["model"], version))
    except (ValueError, LookupError, TypeError, ArithmeticError, AssertionError, RecursionError) as error:
        cause = " ".join(str(error).split())[:120]
        raise UserError(f"{path} is damaged or is not a suffrage model ({cause}); fit it again") from None
    raise UserError(f"{path} has the newer format {version}; upgrade suffrage, which reads {FORMAT_VERSION}")


def _rebuilt(content: dict[str, Any]) -> Model:
    """Every part is used once, so that damage shows on loading and not as a wrong prediction."""
    if (kind := content["structure"]["type"]) not in KINDS:
        raise ValueError(f"its kind, {kind}, is not in suffrage.model.kinds.KINDS")
    parts = {name: from_plain(content[name], annotation) for name, annotation in _PLAIN_FIELDS.items()}
    model = Model(structure=from_plain(content["structure"], KINDS[kind]), **parts)
    model.describe()
    model.classes_[[*model.positive, *(position for _, position in model.merged)]]
    shares = model.structure.shares(np.full((1, len(model.columns)), np.nan))
    if shares.shape != (1, len(model.classes)) or not np.isclose(shares.sum(), 1):
        raise ValueError("its parts do not fit together")
    return model
