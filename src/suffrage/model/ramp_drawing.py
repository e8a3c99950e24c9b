"""A picture of fuzzy rules: a row for each, with a small plot of each condition and then its points."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from suffrage.data.columns import Column
from suffrage.model.drawing import check_drawable
from suffrage.model.thresholds import threshold_text
from suffrage.plotting import check_picture_path, new_figure

if TYPE_CHECKING:
    from suffrage.model.fuzzy_rules import FuzzyRules

CELL, POINTS, ROW, TOP = 2.5, 3.0, 0.95, 0.55  # inches


def draw_rules(
    model: "FuzzyRules", path: Path, columns: Sequence[Column], classes: Sequence[object], title: str
) -> None:
    check_drawable(model.n_rules)
    check_picture_path(path)
    ramps, longest = model.ramps(), max(1, *(len(rule.conditions) for rule in model.rules))
    moved = [sorted((-points, label) for label, points in enumerate(rule.points) if points) for rule in model.rules]
    heights = [max(ROW, 0.17 * len(own) + 0.2) for own in moved]
    size = (CELL * longest + POINTS, sum(heights) + TOP)
    with new_figure(path, size) as figure:
        axes = figure.subplots()
        axes.set(xlim=(0, size[0]), ylim=(sum(heights), 0))
        axes.set_title(title or "Points, times how far each condition holds", size=11, loc="left")
        axes.axis("off")
        for row, rule in enumerate(model.rules):
            top, middle = sum(heights[:row]), sum(heights[:row]) + heights[row] / 2
            axes.axhline(top, color="0.85", linewidth=0.8)
            for place, condition in enumerate(rule.conditions):
                column, left = columns[condition.column], CELL * place + 0.45
                axes.text(left - 0.25, middle, "AND" if place else "IF", size=8, ha="center", va="center", color="0.4")
                if condition in ramps:
                    _draw_ramp(axes, condition, column, left, middle)
                else:
                    axes.text(left, middle, fill(condition.text(column), 28, max_lines=5), size=9, va="center")
            if not rule.conditions:
                axes.text(0.08, middle, "ALWAYS", size=8, va="center", color="0.4")
            for line, (points, label) in enumerate(moved[row]):
                height, text = middle + 0.17 * (line - (len(moved[row]) - 1) / 2), f"{-points:+g}  {classes[label]}"
                axes.text(CELL * longest + 0.2, height, text, size=9, va="center", color=f"C{label}", weight="bold")


def _draw_ramp(axes: Any, ramp: Any, column: Column, left: float, middle: float) -> None:
    across = [left + share * (CELL - 0.65) for share in (0, 0.25, 0.75, 1)]
    floor, ceiling = middle + 0.2, middle - 0.15
    heights = [floor, floor, ceiling, ceiling][:: 1 if ramp.end > ramp.start else -1]
    axes.fill_between(across, floor, heights, color="0.88")
    axes.plot(across, heights, color="0.2", linewidth=1.3)
    axes.text((across[0] + across[3]) / 2, ceiling - 0.07, column.name[:30], size=9, ha="center")
    for at, value in zip(across[1:3], sorted((ramp.start, ramp.end)), strict=True):
        axes.text(at, floor + 0.04, threshold_text(value, column), size=8, ha="center", va="top")
