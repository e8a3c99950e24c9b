"""A picture of fuzzy rules: a row for each, with a small plot of each condition and then its points."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any

from suffrage.data.columns import Column
from suffrage.model.deciding_rules import OTHERWISE
from suffrage.model.rule_record import RuleRecord
from suffrage.model.thresholds import threshold_text
from suffrage.svg import LINE, Sketch, colour_of, text_width

CELL, ROW, TOP, GREY = 200, 66, 28, "#666666"  # points
MOST_ACROSS = 2  # conditions; a viewer would shrink a wider picture until it could not be read


def draw_rules(
    rules: Sequence[RuleRecord],
    ramps: Sequence[Any],
    path: Path,
    columns: Sequence[Column],
    classes: Sequence[object],
    title: str,
) -> None:
    """Draw fuzzy `rules`. Those of their conditions that are among `ramps` get a plot, and the others are text."""
    n_deciding = sum(rule.decides for rule in rules)
    title = title or (
        "The first rule that holds decides" if n_deciding else "Points, times how far each condition holds"
    )
    ramps = [ramp for ramp in ramps if not ramp.is_equality(columns[ramp.column])]
    across = min(MOST_ACROSS, max(1, *(len(rule.conditions) for rule in rules)))
    lines = [ceil(len(rule.conditions) / across) for rule in rules]
    results = [_results(rule, classes) for rule in rules]
    heights = [max(ROW, ROW * count, LINE * (len(own) + 1)) for count, own in zip(lines, results, strict=True)]
    width = CELL * across + 65 + max(text_width(str(label)) for label in classes)
    head = TOP + LINE * title.count("\n")
    sketch = Sketch(max(width, text_width(title, 11) + 12), head + sum(heights) + TOP * bool(n_deciding))
    sketch.text((6, head / 2), title, 11, "left")
    for row, rule in enumerate(rules):
        top = head + sum(heights[:row])
        if 0 < n_deciding == row:
            sketch.line([(0, top), (sketch.width, top)], GREY)
            sketch.text((6, top + TOP / 2), OTHERWISE, 11, "left")
        if 0 < n_deciding <= row:
            top += TOP
        middle = top + heights[row] / 2
        sketch.line([(0, top), (sketch.width, top)], "#d9d9d9")
        for place, condition in enumerate(rule.conditions):
            column, left = columns[condition.column], CELL * (place % across) + 34
            level = middle + ROW * (place // across - (lines[row] - 1) / 2)
            opening = "ELSE\nIF" if 0 < row < n_deciding else "IF"
            sketch.text((left - 18, level), "AND" if place else opening, 8, colour=GREY)
            if condition in ramps:
                _draw_ramp(sketch, condition, column, left, level)
            else:
                sketch.text((left, level), fill(condition.text(column), 29, max_lines=5), align="left")
        if not rule.conditions:
            sketch.text((11, middle), "ALWAYS", 8, "left", GREY)
        for line, (text, label) in enumerate(results[row]):
            at = CELL * across + 14, middle + LINE * (line - (len(results[row]) - 1) / 2)
            sketch.text(at, text, align="left", colour=colour_of(label))
    sketch.save(path)


def _results(rule: RuleRecord, classes: Sequence[object]) -> list[tuple[str, int]]:
    """The lines on the right of a rule, each with the class that gives it its colour."""
    if rule.decides:
        return [(f"THEN {classes[rule.label]}", rule.label)]
    moved = sorted((-points, label) for label, points in enumerate(rule.points) if points)
    return [(f"{-points:+g} {classes[label]}", label) for points, label in moved]


def _draw_ramp(sketch: Sketch, ramp: Any, column: Column, left: float, middle: float) -> None:
    across = [left + share * (CELL - 46) for share in (0, 0.2, 0.8, 1)]
    floor, ceiling = middle + 14, middle - 11
    first, last = (floor, ceiling) if ramp.end > ramp.start else (ceiling, floor)
    outline = list(zip(across, [first, first, last, last], strict=True))
    sketch.polygon([(across[0], floor), *outline, (across[3], floor)], "#e0e0e0")
    sketch.line(outline, "#333333", 1.3)
    sketch.text(((across[0] + across[3]) / 2, ceiling - 9), column.name[:30])
    for at, value in zip(across[1:3], sorted((ramp.start, ramp.end)), strict=True):
        sketch.text((at, floor + 8), threshold_text(value, column), 8)
