"""Reading a model's file, and refusing one that is damaged."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from suffrage.errors import UserError
from suffrage.model.formulas import with_formulas
from suffrage.model.kinds import KINDS
from suffrage.model.model import PLAIN_FIELDS, Model
from suffrage.model.storage import FORMAT, FORMAT_VERSION, from_plain, migrated


def load_model(path: str | Path) -> Model:
    """Read a saved model. No code in the file is ever run.

    Parameters
    ----------
    path : str or Path
        A file that `fit --out` or `save` wrote, in this release or an earlier one.

    Returns
    -------
    Model
        The model, ready to predict.
    """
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
    parts = {name: from_plain(content[name], annotation) for name, annotation in PLAIN_FIELDS.items()}
    model = Model(structure=from_plain(content["structure"], KINDS[kind]), **parts)
    model.describe()
    gaps = with_formulas(np.full((1, len(model.columns)), np.nan), model.formulas)
    model.doubts_in(gaps)
    for seen in model.seen:
        if seen.histogram and not seen.histogram.fits(model.all_columns[seen.column]):
            raise ValueError("a histogram does not fit its column")
    if model.answers and (model.answers.scores.edges is None or len(model.answers.predicted) != len(model.classes)):
        raise ValueError("its counts of training's answers do not fit its classes")
    model.classes_[[*model.positive, *(position for _, position in model.merged)]]
    shares = model.structure.shares(gaps)
    if shares.shape != (1, len(model.classes)) or not np.isclose(shares.sum(), 1):
        raise ValueError("its parts do not fit together")
    return model
