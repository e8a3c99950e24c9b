"""How each rule does on labelled rows."""

from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, category_text
from suffrage.model.model import Model


def _texts(labels: Any) -> Array:
    return np.array([category_text(label) for label in labels], dtype=object)


def rule_scores(model: Model, X: Any, y: Any) -> pd.DataFrame:
    """Measure each rule's support and precision on these rows.

    A row counts for a fuzzy rule as far as the rule holds, and for a line on one column if it gets points above 0.
    """
    rules, matrix = model.rules_, model.encode(X)
    strengths = model.strengths_in(matrix)
    if lines := [at for at, rule in enumerate(model.records) if rule.is_column_line]:
        strengths[:, lines] = model.points_in(matrix, model.records[lines[0]].label)[:, lines] > 1e-9
    is_right = _texts(model.as_predicted(y))[:, None] == _texts(rules["class"])
    support = pd.Series(strengths.sum(axis=0), rules.index)
    precision = (strengths * is_right).sum(axis=0) / support.where(support > 0)
    return pd.DataFrame({"rule": rules["rule"], "support": np.ceil(support - 1e-9).astype(int), "precision": precision})


def unreached_notes(model: Model) -> list[str]:
    """A note for each rule that has no support."""
    unreached = ((n, rule) for n, rule in enumerate(model.records, 1) if rule.support == 0 and not rule.is_column_line)
    return [f"no row reaches rule {number}: {rule.text}" for number, rule in unreached]
