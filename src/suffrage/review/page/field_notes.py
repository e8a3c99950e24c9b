"""What the form says beside a field that is empty, or whose value falls under "any other"."""

from typing import Any

import numpy as np

from suffrage.model.data import ModelData
from suffrage.model.rule_record import RuleRecord
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Groups, signed
from suffrage.model.seen import Seen
from suffrage.review.page.charts import bars_of

MOST_RULES_NAMED = 3


def _points_text(points: float, model: ModelData) -> str:
    return f"{signed(points)} points for {model.class_words[model.signed_for or 0]}"


def _column_lines(model: ModelData) -> list[Curve | Groups]:
    lines = model.structure.lines if isinstance(model.structure, Scorecard) else ()
    return [line for line in lines if isinstance(line, Curve | Groups)]


def _may_reward_a_gap(rule: RuleRecord, at: int, model: ModelData) -> bool:
    """Say whether a rule with conditions may give points to a row that has a gap in this column."""
    tests: list[Any] = [test for test in rule.conditions if at in model.inputs_of([test.column])]
    if rule.decides or not tests:
        return False
    holds = all(test.holds(np.array([np.nan]))[0] for test in tests)
    return any(rule.otherwise) or (holds and any(rule.points))


def _earned_by_a_gap(model: ModelData, at: int) -> list[str]:
    """Word the points that a gap gets from the lines on its column or its formulas, and name any other rules."""
    gaps = np.full((1, len(model.all_columns)), np.nan)
    lines = (line for line in _column_lines(model) if at in model.inputs_of(line.tested))
    points = round(sum(line.points_on(gaps).item() for line in lines), 9)
    notes = [f"Empty gets {_points_text(points, model)}."] if points else []
    numbers = [str(number) for number, rule in enumerate(model.records, 1) if _may_reward_a_gap(rule, at, model)]
    if len(numbers) > MOST_RULES_NAMED:
        notes.append(f"Empty can earn points from {len(numbers)} rules.")
    elif numbers:
        notes.append(f"Empty can earn points from rule{'s' * (len(numbers) > 1)} {', '.join(numbers)}.")
    return notes


def note_if_empty(model: ModelData, at: int, seen: Seen | None) -> str:
    if at in model.inputs_of(model.worst_case):
        return "Empty counts as the worst case."
    guess = ["This was never empty in training, so the answer is a guess."] if seen and not seen.had_gaps else []
    return " ".join([*_earned_by_a_gap(model, at), *guess])


def any_other(model: ModelData, at: int) -> dict[str, Any] | None:
    """If the column's line has an entry for any other value, give the encoded values that it names, and a note."""
    for line in (line for line in _column_lines(model) if line.column == at):
        bars = bars_of(line, model.columns[at])
        if rest := next((bar for bar in bars if not bar.values and bar.name != "any value"), None):
            note = f"Falls under “any other”, which gets {_points_text(rest.points, model)}."
            return {"named": [value for bar in bars for value in bar.values], "note": note}
    return None
