"""Tables that are made from a model's records of its rules. `Model` documents each."""

from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, category_text
from suffrage.errors import UserError, unknown
from suffrage.explaining.explainer import Explainer
from suffrage.model.data import ModelData


def points_by_rule(explainer: Explainer, matrix: Array, label: int) -> Array:
    """Give each rule's points for each row and the class at position `label`, less those of its one rival."""
    model, points = explainer.model, explainer.points
    strengths = model.decider.strengths(matrix)
    own = points.for_class(strengths, label).round(12)
    if len(model.classes) == 2:
        own -= points.for_class(strengths, 1 - label).round(12)
    own[np.ix_(strengths[:, points.decides].any(axis=1), ~points.decides)] = 0
    return np.asarray(own[:, np.argsort(model.rule_order)] + 0.0)


def contributions(explainer: Explainer, X: Any, label: object) -> pd.DataFrame:
    model = explainer.model
    names, records = list(map(category_text, model.classes)), model.records
    if label is None and len(names) > 2:
        raise UserError(f"name the class whose points you want, as in contributions(X, {model.classes[0]!r})")
    if label is not None and category_text(label) not in names:
        raise unknown("class", label, names)
    own = len(names) - 1 if model.signed_for is None else model.signed_for
    at = (*model.positive, own)[0] if label is None else names.index(category_text(label))
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(points_by_rule(explainer, model.encode(X), at), index, [rule.name for rule in records])


def rules(model: ModelData) -> pd.DataFrame:
    rows = []
    for rule in model.records:
        support = np.nan if rule.support is None else rule.support
        row: dict[str, Any] = {"rule": rule.text, "class": model.classes[rule.label], "support": support}
        if model.is_crisp:
            row["precision"] = np.nan if rule.precision is None else rule.precision
        else:
            by_class = zip(model.classes, rule.points, strict=True)
            row |= {f"points({label})": np.nan if rule.decides else own for label, own in by_class}
        rows.append(row | {"conditions": len(rule.tested)})
    return pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1))


def importances(model: ModelData) -> Array:
    weights = np.zeros(len(model.columns))
    for rule in model.records:
        for at in rule.tested:
            sources = list(model.inputs_of([at]))
            weights[sources] += rule.weight / len(rule.tested) / len(sources)
    return np.asarray(weights / (weights.sum() or 1))
