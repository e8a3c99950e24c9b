"""What a report needs from a model: its answers beside the labels, and the purpose to judge them by."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, category_text
from suffrage.data.labels import LabelMap
from suffrage.data.weighing import Weighing
from suffrage.errors import UserError, listed
from suffrage.model.data import ModelData
from suffrage.model.purpose import Purpose
from suffrage.review.labelled import NEW, TRAINING, UNKNOWN, Labelled


def focus_of(model: ModelData) -> int | None:
    """Return its `focus`. An old file may have none, and speaks of the class that it predicted less in training."""
    if model.focus is not None or len(model.classes) != 2:
        return model.focus
    first, second = model.answers.predicted if model.answers else (0, 0)
    return int(second <= first)


def _origin_of(model: ModelData, matrix: Array, weighing: Weighing) -> str:
    """Recognise the training rows, by their having the very histograms that the model keeps."""
    kept = {one.column: one.histogram for one in model.seen if one.histogram}
    if not kept:
        return UNKNOWN
    is_same = all(own.of(matrix[:, at], weighing) in (own, own.unweighted) for at, own in kept.items())
    return TRAINING if is_same else NEW


def right_answers(
    model: ModelData, y: Any, n_rows: int, label_map: LabelMap | None = None, *, strict: bool | None = None
) -> Array:
    """Give the prediction that would be right for each row, or refuse if a row has no label."""
    labels = model.as_predicted(y, label_map, strict=strict)
    if len(labels) != n_rows or not n_rows or pd.isna(labels).any():
        raise UserError(f"each row needs a label, but there are {n_rows} rows and {pd.notna(labels).sum()} labels")
    return labels


def labelled_by(
    model: ModelData, X: Any, y: Any, weighing: Weighing | None = None, *, strict: bool | None = None
) -> Labelled:
    """Predict the rows X, and keep the answers beside the labels y. Classes that it lacks follow its own."""
    matrix = model.encode(X)
    labels = right_answers(model, y, len(matrix), strict=strict)
    weighing = weighing or Weighing.of(len(labels))
    if not (counts := weighing.weights > 0).all():
        matrix, labels, weighing = matrix[counts], labels[counts], weighing.subset(counts)
    codes, distinct = pd.factorize(labels)
    actual, own = list(map(category_text, distinct)), list(map(category_text, model.classes))
    classes, probabilities = own + sorted(set(actual) - set(own)), model.probabilities_in(matrix)
    scores = np.pad(probabilities, [(0, 0), (0, len(classes) - len(own))])
    positions, origin = pd.Index(classes).get_indexer(pd.Index(actual))[codes], _origin_of(model, matrix, weighing)
    return Labelled(
        classes, positions, model.decide(probabilities), scores, origin, weighing=weighing, focus=focus_of(model)
    )


def labelled_by_earlier(earlier: ModelData, X: Any, y: Any, weighing: Weighing) -> Labelled:
    """Do the same for a model to compare with, and refuse one that would be wrong only for its classes' names."""
    labels = earlier.matched(y, strict=False)
    is_known = labels.isin(map(category_text, earlier.known_labels))
    if not (is_known.all() if earlier.positive or len(earlier.classes) == 2 else is_known.any()):
        raise UserError(
            f"the earlier model predicts {listed(earlier.classes)}, and knows no {listed(labels[~is_known].unique())}, "
            "so the two cannot be compared on these rows"
        )
    return labelled_by(earlier, X, labels, weighing)


def purpose_after(model: ModelData, earlier: ModelData | None) -> Purpose:
    """Return its purpose. If that has no target, as with edited rules, take the one of the model it replaces."""
    if earlier is None or model.purpose.has_target:
        return model.purpose
    names = list(map(category_text, model.classes))
    flagged = [category_text(earlier.classes[at]) for at in earlier.positive]
    positive = tuple(at for at, name in enumerate(names) if name in flagged)
    if not positive or model.positive not in ((), positive):
        return model.purpose
    return replace(earlier.purpose, positive=positive)
