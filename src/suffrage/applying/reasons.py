"""Why an impact got its class, in one rule."""

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.model import Model


def short_reason(model: Model, row: Array, shares: Array) -> str:
    """The rule that fired. Of fuzzy rules, the one that did most to put the class ahead of the runner-up."""
    structure = model.structure
    if not isinstance(structure, FuzzyRules) or len(shares) < 2:
        return str(model.reasons_in(row)[0])
    strengths = model.strengths_in(row)[0].tolist()
    for deciding, strength in zip(structure.deciding, strengths, strict=False):
        if strength:
            return str(deciding.text(model.all_columns, model.classes))
    winner = model.decide(shares[None])[0]
    runner_up = next(label for label in np.argsort(-shares, kind="stable") if label != winner)
    leads = [
        (strength * (rule.points[winner] - rule.points[runner_up]), strength, rule)
        for rule, strength in zip(structure.rules, strengths[len(structure.deciding) :], strict=True)
        if rule.conditions
    ]
    if not any(lead > 0 for lead, _, _ in leads):
        return f"too few points for {model.classes[runner_up]}"
    _, strength, rule = max(leads, key=lambda entry: entry[0])
    return f"{rule.head(model.all_columns)} {rule.points_text(model.classes, strength)}"
