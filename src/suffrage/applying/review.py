"""How each rule does on labelled rows, and which rows an edit changed."""

from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, category_text
from suffrage.data.dataset import Dataset
from suffrage.explaining.explainer import Explainer
from suffrage.explaining.rule_tables import points_by_rule
from suffrage.model.purpose import Purpose
from suffrage.public_model import Model
from suffrage.review.labelled import Labelled
from suffrage.review.report.changes import changed_rows, predicted_names
from suffrage.tables import Table

ROWS_SHOWN = 20


def _texts(labels: Any) -> Array:
    return np.array([category_text(label) for label in labels], dtype=object)


def rule_scores(model: Model, X: Any, y: Any, weights: Array | None = None) -> pd.DataFrame:
    """Measure each rule's support and precision on these rows.

    A row counts for a fuzzy rule as far as the rule holds, and for a line on one column if it gets points above 0.
    """
    rules, matrix = model.rules_, model.encode(X)
    strengths = model.strengths_in(matrix)
    if lines := [at for at, rule in enumerate(model.records) if rule.is_column_line]:
        strengths[:, lines] = points_by_rule(Explainer(model), matrix, model.records[lines[0]].label)[:, lines] > 1e-9
    strengths = strengths if weights is None else strengths * weights[:, None]
    is_right = _texts(model.as_predicted(y))[:, None] == _texts(rules["class"])
    support = pd.Series(strengths.sum(axis=0), rules.index)
    precision = (strengths * is_right).sum(axis=0) / support.where(support > 0)
    return pd.DataFrame(
        {"rule": rules["rule"], "support": np.ceil(support.round(6)).astype(int), "precision": precision}
    )


def rule_scores_text(model: Model, data: Dataset, weights: Array) -> str:
    scores = rule_scores(model, data.X, data.y, weights if data.undetected is None else weights * ~data.undetected)
    if not model.is_crisp:
        scores = scores[:-1]  # every row gets the starting points, so they are neither right nor wrong
    rows = [
        [rule, str(support), f"{precision:.1%}" if support else "no row reaches it"]
        for rule, support, precision in scores.itertuples(index=False)
    ]
    if not rows:
        return ""
    lines = [model.class_names[rule.label] for rule in model.records if rule.is_column_line]
    note = f"A column's line counts the rows that it gives points above 0, and is right on {lines[0]}." if lines else ""
    return Table("Each rule on these rows", ["rule", "support", "precision"], rows, note=note).text()


def _place(data: Dataset, position: int) -> str:
    """Name a row: an impact by its file and time, and any other by its index."""
    index, key = data.X.index, data.X.index[position]
    if list(index.names) == ["file", "time"]:
        return f"{key[0]} at {key[1]:.3f} s"
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def changed_rows_text(purpose: Purpose, before: Labelled, after: Labelled, data: Dataset) -> str:
    """Tabulate the first rows whose prediction changed. It is empty if none did."""
    old, new = predicted_names(before), predicted_names(after)
    changed = np.flatnonzero(changed_rows(purpose, before, after))
    shown = changed[:ROWS_SHOWN]
    rows = [[_place(data, at), category_text(data.y.iloc[at]), old[at], new[at]] for at in shown]
    more = len(changed) - len(rows)
    note = f"... and {more} more. `suffrage predict` gives each model's answer for every row." if more else ""
    title, header = "Rows that changed, by their place in the file", ["row", "actual", "before", "after"]
    return Table(title, header, rows, n_labels=4, note=note).text() if rows else ""


def unreached_notes(model: Model) -> list[str]:
    """A note for each rule that has no support."""
    unreached = ((n, rule) for n, rule in enumerate(model.records, 1) if rule.support == 0 and not rule.is_column_line)
    return [f"no row reaches rule {number}: {rule.text}" for number, rule in unreached]
