"""What a report needs from a model: its answers beside the labels, and the purpose to judge them by."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, category_text
from suffrage.errors import UserError
from suffrage.model.histograms import histogram_of
from suffrage.model.labelled import NEW, TRAINING, UNKNOWN, Labelled
from suffrage.model.purpose import Purpose

if TYPE_CHECKING:
    from suffrage.model.model import Model


def _origin_of(model: "Model", matrix: Array) -> str:
    """Recognise the training rows, by their having the very histograms that the model keeps."""
    kept = {one.column: one.histogram for one in model.seen if one.histogram}
    if not kept:
        return UNKNOWN
    is_same = all(histogram_of(matrix[:, at], model.all_columns[at]) == own for at, own in kept.items())
    return TRAINING if is_same else NEW


def labelled_by(model: "Model", X: Any, y: Any) -> Labelled:
    """Predict the rows X, and keep the answers beside the labels y. Classes that it lacks follow its own."""
    matrix, labels = model.encode(X), np.asarray(y, dtype=object).ravel()
    if len(labels) != len(matrix) or not len(labels) or pd.isna(labels).any():
        raise UserError(f"each row needs a label, but there are {len(matrix)} rows and {pd.notna(labels).sum()} labels")
    actual, own = list(map(category_text, model.as_predicted(labels))), list(map(category_text, model.classes))
    classes, shares = own + sorted(set(actual) - set(own)), model.shares_in(matrix)
    scores = np.pad(shares, [(0, 0), (0, len(classes) - len(own))])
    positions = pd.Index(classes).get_indexer(pd.Index(actual))
    return Labelled(classes, positions, model.decide(shares), scores, _origin_of(model, matrix))


def purpose_after(model: "Model", earlier: "Model | None") -> Purpose:
    """Return its purpose. If that has no target, as with edited rules, take the one of the model it replaces."""
    if earlier is None or model.purpose.has_target:
        return model.purpose
    names = list(map(category_text, model.classes))
    flagged = [category_text(earlier.classes[at]) for at in earlier.positive]
    positive = tuple(at for at, name in enumerate(names) if name in flagged)
    if not positive or model.positive not in ((), positive):
        return model.purpose
    return replace(earlier.purpose, positive=positive)
