"""What form.js needs: the model as a script, its fields, and the parts from which Python makes its reasons."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.data.readers.cells import GAP_WORDS
from suffrage.data.readers.numbers import WRITTEN_WITH
from suffrage.data.readers.times import time_text
from suffrage.explaining.explainer import Explainer
from suffrage.explaining.phrases import PRECISE, cell_text, is_duration
from suffrage.explaining.short_reasons import NO_RULE, ShortReasons
from suffrage.model.conditions import Not, OneOf, Test, quoted
from suffrage.model.data import ModelData
from suffrage.model.exports.javascript import to_javascript
from suffrage.model.exports.program import reading_formulas
from suffrage.model.expression import Definition, Input, apply
from suffrage.model.formulas import with_formulas
from suffrage.model.fuzzy_rules import AddsPoints
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Groups
from suffrage.model.seen import Seen
from suffrage.model.thresholds import threshold_text
from suffrage.review.page.field_notes import any_other, note_if_empty

MOST_CATEGORIES_OFFERED = 50  # more are likely to be names, which belong to the training rows
N_EXAMPLES_TRIED = 1000


def _offered(model: ModelData, at: int) -> list[int]:
    """List a column's categories or, if it has very many, only those that the rules name."""
    if len(model.columns[at].values) <= MOST_CATEGORIES_OFFERED:
        return list(range(len(model.columns[at].values)))
    tests = [test.condition if isinstance(test, Not) else test for rule in model.records for test in rule.conditions]
    sets: list[Any] = [test for test in tests if isinstance(test, OneOf) and test.column == at]
    for line in model.structure.lines if isinstance(model.structure, Scorecard) else ():
        sets += line.groups if isinstance(line, Groups) and line.column == at else ()
    return sorted({value for one in sets for value in one.values})


def _usual_values(model: ModelData, seen: Seen) -> tuple[Array, Array]:
    """Give a round value for each bin of a column's histogram, and the rows in that bin."""
    assert seen.histogram
    column, counts = model.columns[seen.column], np.array(seen.histogram.counts)
    if column.nominal:
        offered = _offered(model, seen.column)
        return np.array(offered), counts[offered]
    edges = list(seen.histogram.edges or ())
    values = np.array([*edges, edges[-1] if len(edges) > 2 else seen.high]).clip(seen.low, seen.high)
    is_whole = seen.low % 1 == seen.high % 1 == 0 and (column.binary or seen.high - seen.low > 1)
    return np.floor(values) if is_whole else values, counts


def example_row(model: ModelData) -> Array:
    """Make up an encoded row from the histograms, so that the form opens with an answer. An alarm flags it."""
    rng, matrix = np.random.default_rng(0), np.full((N_EXAMPLES_TRIED, len(model.columns)), np.nan)
    for seen in model.seen:
        if seen.histogram and seen.column in model.used:
            values, counts = _usual_values(model, seen)
            if counts.sum():
                matrix[:, seen.column] = rng.choice(values, len(matrix), p=counts / counts.sum())
    probabilities = model.probabilities_in(with_formulas(matrix, model.formulas))
    return np.asarray(matrix[np.isin(model.decide(probabilities), model.positive).argmax()])


def _has_two_parts(column: Column) -> bool:
    """Say whether training's times were like 42:30, which does not tell hours from minutes."""
    return column.notation.time.endswith("?")


def _as_typed(value: float, column: Column) -> str:
    if np.isnan(value):
        return ""
    if _has_two_parts(column):
        return time_text(value // 60 * 60, "hh:mm")
    if column.kind == "time":
        return time_text(value, "hh:mm:ss")
    return _with_own_mark(threshold_text(value, column), column)


def _with_own_mark(text: str, column: Column) -> str:
    """Write a number with its column's decimal mark. Beside a decimal comma, 6.965 would be read as thousands."""
    return text.replace(".", column.notation.decimal or ".")


def fields_of(model: ModelData) -> list[dict[str, Any]]:
    """Describe a field for each column that the model needs. A category's field holds its position."""
    seen_by_column, example, fields = {one.column: one for one in model.seen}, example_row(model), []
    for at in model.used:
        column, seen = model.columns[at], seen_by_column.get(at)
        field = {
            "column": at,
            "name": column.name,
            "kind": column.kind,
            "isDuration": is_duration(column),
            "hasTwoParts": _has_two_parts(column),
            "example": _as_typed(example[at], column),
            "ifEmpty": note_if_empty(model, at, seen),
            "anyOther": any_other(model, at),
            "absent": seen.absent if seen else (),
            "decimal": column.notation.decimal,
            "unit": column.notation.unit,
            "categories": {one: (column.values[one], quoted(column.values[one])) for one in _offered(model, at)},
        }
        if seen and not column.nominal:
            low, high = (_with_own_mark(cell_text(value, column, PRECISE), column) for value in (seen.low, seen.high))
            field |= {"low": seen.low, "high": seen.high, "codes": seen.codes}
            field["ifOutside"] = f"Out of range: training had {low} to {high}."
            field["takesKeypad"] = min([seen.low, *seen.codes]) >= 0  # a phone's keypad may lack the minus sign
        fields.append(field)
    return fields


def _script(model: ModelData, failed: Sequence[Test]) -> str:
    """Export the model with further steps: each number as the model reads it, and whether these conditions hold."""
    columns = model.all_columns
    numbers = [at for at in sorted({*model.used, *model.tested}) if not columns[at].nominal]
    steps = [Definition(f"value_{at}", Input(at)) for at in numbers]
    for at, test in enumerate(failed):
        steps.append(Definition(f"holds_{at}", apply("flag", test.lower(columns[test.column]))))
    return to_javascript(model, reading_formulas(model, tuple(steps)))


def _flagged_from(model: ModelData) -> float | None:
    """Return the risk from which points flag a row. Among more than two classes there is no such number."""
    if isinstance(model.structure, AddsPoints) and (threshold := model.structure.threshold):
        return float(threshold.probability if threshold.label in model.positive else 1 - threshold.probability)
    return 0.5 if len(model.classes) == 2 else None


def form_of(model: ModelData) -> tuple[str, dict[str, Any]]:
    """Return the model's script and the form's data. The rules are in the order in which the script tries them."""
    reasons = ShortReasons(explainer := Explainer(model))
    failed = list(dict.fromkeys(one.failed for own in reasons.sharp.values() for one in own if one.failed))
    rules = [
        {
            "shownAt": int(shown_at),
            "text": model.records[shown_at].text,
            "name": rule.name,
            "decides": rule.decides,
            "tested": list(dict.fromkeys(rule.tested)),
            "points": [] if rule.decides else rule.points,
            "usual": float(usual),
            "support": rule.support,
            "precision": rule.precision,
        }
        for rule, usual, shown_at in zip(explainer.rules, explainer.points.usual, model.rule_order, strict=True)
    ]
    positions = {test: at for at, test in enumerate(failed)}
    sharp = [
        (at, [{"rule": one.rule, "note": one.note, "failed": positions.get(one.failed)} for one in occasions])
        for at, occasions in reasons.sharp.items()
    ]
    return _script(model, failed), {
        "fields": fields_of(model),
        "gapWords": sorted(GAP_WORDS),
        "numberPatterns": WRITTEN_WITH,
        "classes": model.class_words,
        "positive": model.positive,
        "flaggedFrom": _flagged_from(model),
        "isCrisp": model.is_crisp,
        "signedFor": model.signed_for,
        "rules": rules,
        "names": {at: explainer.names[at] for at in model.tested},
        "sharp": sharp,
        "summed": reasons.summed,
        "tooFew": list(explainer.too_few),
        "noRule": NO_RULE,
    }
