"""What a model's monotonic constraints guarantee. Each is checked on the model as it was saved."""

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.data import ModelData
from suffrage.model.directions import breaks_constraint, column_directions
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.scorecard import Scorecard
from suffrage.model.scorecard_lines import Curve, Line, PointsRule
from suffrage.model.thresholds import threshold_text


def _lines(structure: Scorecard | FuzzyRules, focus: int) -> list[Line]:
    """List all that gives points, with those points for the class at position `focus`."""
    if isinstance(structure, Scorecard):
        return list(structure.lines)
    rules = (rule for rule in structure.rules if rule.conditions)
    return [PointsRule(rule.conditions, rule.points[focus] - rule.points[1 - focus]) for rule in rules]


def _extremes(model: ModelData) -> Array:
    """Make a row of each column's lowest values in training, and one of its highest."""
    matrix = np.zeros((2, len(model.all_columns)))
    for seen in model.seen:
        matrix[:, seen.column] = seen.low, seen.high
    return matrix


def _guarantee(model: ModelData, at: int, direction: int) -> str:
    assert model.focus is not None
    structure, columns, name = model.structure, model.all_columns, model.columns[at].name
    promise = f"never {'lowers' if direction > 0 else 'raises'} the probability of {model.class_words[model.focus]}"
    if at not in model.used:
        return f"More {name} {promise}, since the model does not use it."

    def directions_within(matrix: Array) -> list[int]:
        return column_directions({at: direction}, len(model.columns), model.formulas, matrix)

    directions = directions_within(_extremes(model))
    if not isinstance(structure, Scorecard | FuzzyRules) or any(
        breaks_constraint(line, directions, columns) for line in _lines(structure, model.focus)
    ):
        return f"The model does not keep to the constraint on {name}, so nothing is guaranteed of that column."

    limits = []
    if directions != directions_within(np.tile([[-1.0], [1.0]], len(columns))):
        limits.append("while the columns in its formulas keep the signs that they had in training")
    curves = (line for line in _lines(structure, model.focus) if isinstance(line, Curve) and line.column == at)
    if codes := sorted({*columns[at].codes, *(code for curve in curves for code, _ in curve.codes)}):
        limits.append(f"where it is an amount and not {' or '.join(threshold_text(c, columns[at]) for c in codes)}")
    for rule in structure.deciding:  # it acts as endless points for its class would
        if breaks_constraint(PointsRule(rule.conditions, 1 if rule.label == model.focus else -1), directions, columns):
            limits.append(f"except through the rule {rule.text(columns, model.class_names)}")
    return ", ".join([f"More {name} {promise}", *limits]) + "."


def guarantees(model: ModelData) -> list[str]:
    """Say which columns can move the probability only one way, and where the training rows went the other."""
    sentences = []
    for at, direction in model.monotonic:
        sentences.append(_guarantee(model, at, direction))
        if at in model.opposed:
            assert model.focus is not None
            sentences.append(
                f"The data goes the other way: more {model.columns[at].name} came with "
                f"{'less' if direction > 0 else 'more'} {model.class_words[model.focus]} in training, "
                "and the constraint keeps the model from learning that."
            )
    return sentences
