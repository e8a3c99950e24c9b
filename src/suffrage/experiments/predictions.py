"""What a run keeps, so that it can be scored again with no refit: its predictions and each fold's model."""

import pickle
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.errors import DoubtWarning, UserError
from suffrage.estimator.base import TableClassifier
from suffrage.experiments.scores import PROBA, SCORE
from suffrage.experiments.user_modules import PICKLING_ERRORS, model_pickle
from suffrage.model.storage import model_from_json
from suffrage.public_model import Model

CERTAIN_SCORE = 1e9  # beyond what any decision function gives
PREDICTIONS, MODELS = "predictions.parquet", "fold-models.zip"


def predict_all(
    estimator: Any, X: pd.DataFrame, classes: pd.Index, names: list[str], known: Array
) -> tuple[Array, dict[str, Array]]:
    """Each row's predicted position in `classes`, and a column of probabilities for each class.

    They are 0 for a class that training lacked, and NaN if the classifier has none. It may then have a decision
    function, which ranks rows as well.
    `known` has the position of each of the estimator's own classes.
    """

    def columns(prefix: str, values: Any, absent: float) -> dict[str, Array]:
        full = np.full((len(X), len(classes)), absent, dtype=float)
        full[:, known] = values
        return {prefix + name: full[:, position] for position, name in enumerate(names)}

    with warnings.catch_warnings(action="ignore", category=DoubtWarning):  # held-out rows are scored as they come
        probabilities = estimator.predict_proba(X) if hasattr(estimator, "predict_proba") else None
        if probabilities is not None and type(estimator).predict is TableClassifier.predict:
            predicted = known[estimator.decide(probabilities)]  # which spares encoding the rows again
        else:
            predicted = classes.get_indexer(np.ravel(estimator.predict(X)))
    if probabilities is not None:
        return predicted, columns(PROBA, probabilities, 0)
    found = columns(PROBA, np.nan, np.nan)
    if hasattr(estimator, "decision_function") and getattr(estimator, "decision_function_shape", "ovr") == "ovr":
        scores = np.asarray(estimator.decision_function(X))
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        found |= columns(SCORE, scores, scores.min() - 1)
    return predicted, found


def silenced(scores: dict[str, Array], undetected: Array, names: Sequence[str], silence: int) -> dict[str, Array]:
    """Make the class at `silence` certain for the rows that a scan would not find, so that no threshold flags them."""
    changed = {}
    for prefix, low, high in ((PROBA, 0.0, 1.0), (SCORE, -CERTAIN_SCORE, CERTAIN_SCORE)):
        if any(column.startswith(prefix) for column in scores):
            for at, name in enumerate(names):
                changed[prefix + name] = np.where(
                    undetected, high if at == silence else low, scores.get(prefix + name, low)
                )
    return changed


def prediction_table(parts: list[dict[str, Array]], names: list[str]) -> pd.DataFrame:
    """From each fold's columns, in which `actual` and `prediction` are positions in `names`."""
    shared = [column for column in parts[0] if all(column in part for part in parts)]
    columns = {column: np.concatenate([part[column] for part in parts]) for column in shared}
    labels = pd.array(names, "str")
    return pd.DataFrame(columns | {column: labels[columns[column]] for column in ("actual", "prediction")})


def model_file(model: Any) -> tuple[str, bytes] | None:
    """A suffix and the content: JSON for a readable model, and a pickle for a black box that allows one."""
    with suppress(UserError):  # a kind of model that is not in KINDS
        if isinstance(model, Model):
            return "json", model.to_json().encode()
    with suppress(*PICKLING_ERRORS):
        return "pkl", model_pickle(model)
    return None


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Make one file of many, since a server takes a request for each."""
    with ZipFile(content := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, file in files.items():
            archive.writestr(name, file)
    return content.getvalue()


def unzipped(content: bytes) -> dict[str, bytes]:
    with ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def unpack_models(content: bytes, *, trust: bool) -> list[Any]:
    if not (files := unzipped(content)):
        raise UserError("this classifier could not be pickled, so its models were not kept")
    if not trust and any(name.endswith(".pkl") for name in files):
        raise UserError("a black box is kept as a pickle, which can run code; pass trust=True if you trust the store")
    return [
        pickle.loads(file) if name.endswith(".pkl") else model_from_json(file, name, Model)
        for name, file in files.items()
    ]
