"""A picture of a scorecard: a panel for each column's line, all on one scale of points, and then the rules as text."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from textwrap import fill, wrap

import numpy as np

from suffrage.data.columns import Column
from suffrage.model.scorecard_lines import Curve, Groups, Line, PointsRule, signed
from suffrage.model.seen import Seen
from suffrage.model.thresholds import threshold_text
from suffrage.svg import LINE, Sketch, corners, text_width

HALF, PANEL, AXIS, PLOT, SLOT, SMALL = 310, 160, 34, 88, 50, 7.5  # points
MOST_BARS = 10  # in a panel of the full width
MORE, FEWER, ROWS, GREY = "#c0392b", "#1f77b4", "#dddddd", "#666666"
KEY = "Every panel has the same scale of points. Grey shows where the training rows lie."


@dataclass(frozen=True)
class _Bar:
    """`share` is that of the training rows, if it is known."""

    name: str
    points: float
    share: float | None = None


@dataclass(frozen=True)
class _Panel:
    """A column's `curve`, if it has one, and then its `bars`."""

    column: Column
    bars: Sequence[_Bar]
    curve: Curve | None = None
    seen: Seen | None = None

    @property
    def width(self) -> int:
        return HALF if len(self.bars) <= (2 if self.curve else MOST_BARS // 2) else 2 * HALF

    @property
    def points(self) -> list[float]:
        return [*(bar.points for bar in self.bars), *(points for _, points in (self.curve.knots if self.curve else ()))]


@dataclass(frozen=True)
class _Scale:
    """A plot that starts at the height `top`, and runs down from `high` points to `low`."""

    low: float
    high: float
    top: float

    @property
    def floor(self) -> float:
        return self.top + PLOT

    def at(self, points: float) -> float:
        return self.top + PLOT * (self.high - points) / (self.high - self.low)


def _group_bars(line: Groups, column: Column, seen: Seen | None) -> list[_Bar]:
    shares = seen.histogram.shares if seen and seen.histogram else np.full(len(column.values) + 2, np.nan)
    bars = []
    for group in line.groups:
        names = [column.values[value] for value in group.values] + ["missing"] * group.missing
        bars.append(_Bar(", ".join(names), group.points, shares[[*group.values, *[-1] * group.missing]].sum()))
    rest = 1 - sum(bar.share or 0 for bar in bars)
    return [*bars, _Bar("any other", line.other, max(rest, 0))] if line.other or rest > 1e-9 else bars


def _panels(line: Curve | Groups, column: Column, seen: Seen | None) -> Iterator[_Panel]:
    """Lay a line out in one panel, or in several if it has very many bars."""
    curve, shares = None, seen.histogram.shares if seen and seen.histogram else None
    if isinstance(line, Groups):
        bars = _group_bars(line, column, seen)
    else:
        gaps = None if shares is None else shares[-1]
        bars = [_Bar(name, points) for name, points in line.entries(column) if name != "missing"]
        if column.binary and [value for value, _ in line.knots] == [0, 1] and shares is not None and len(shares) == 3:
            bars[:2] = (_Bar(bar.name, bar.points, share) for bar, share in zip(bars, shares[:2], strict=False))
        elif len(line.knots) > 1:
            curve, bars = line, bars[len(line.knots) :]
        if line.missing or gaps:
            bars.append(_Bar("missing", line.missing, gaps))
    most = MOST_BARS // 2 if curve else MOST_BARS
    for first in range(0, len(bars) or 1, most):
        yield _Panel(column, bars[first : first + most], None if first else curve, seen)


def _draw_bar(sketch: Sketch, bar: _Bar, scale: _Scale, middle: float, slot: float) -> None:
    zero, end = scale.at(0), scale.at(bar.points)
    sketch.polygon(corners(middle - 11, zero, 22, end - zero), MORE if bar.points > 0 else FEWER)
    sketch.text((middle, min(zero, end) - 6), signed(bar.points), 8)
    letters = max(6, int((slot - 3) / text_width("x", SMALL)))
    names = [(name, "#000000") for name in wrap(bar.name, letters, max_lines=3, placeholder="…")]
    if bar.share is not None and not math.isnan(bar.share):
        names.append(("<1%" if 0 < bar.share < 0.005 else f"{bar.share:.0%}", GREY))
    for row, (name, colour) in enumerate(names):
        sketch.text((middle, scale.floor + 9 + 9 * row), name, SMALL, colour=colour)


def view_and_bins(curve: Curve, seen: Seen | None) -> tuple[float, float, list[tuple[float, float, int]]]:
    """Choose the values to show: the knots and the bulk of the rows, but neither long tails nor far codes."""
    low, high, bins = curve.knots[0][0], curve.knots[-1][0], []
    if seen and seen.histogram:
        ends = pairwise([-math.inf, *(seen.histogram.edges or ()), math.inf])
        for (start, end), count in zip(ends, seen.histogram.counts, strict=True):
            if start < seen.high and end >= seen.low:  # any other bin holds only codes
                bins.append((max(start, seen.low), min(end, seen.high), count))
        # Beside a code that has a bin to itself, the edge lies far from any row.
        codes, edges = dict(curve.codes), [end for _, end, _ in bins[:-1]]
        edges = edges[seen.low in codes : len(edges) - (seen.high in codes)]
        low, high = min([low, *edges]), max([high, *edges])
    margin = high / 5 - low / 5
    lowest, highest = (seen.low, seen.high) if seen and bins else (-math.inf, math.inf)
    return min(low, max(low - margin, lowest)), max(high, min(high + margin, highest)), bins


def histogram_blocks(
    low: float, high: float, bins: Sequence[tuple[float, float, int]], across: Callable[[float], float]
) -> list[tuple[float, float, float]]:
    """Give each bin in view its left edge, its breadth, and its height from 0 to 1. `across` places a value."""
    blocks = []
    for start, end, count in bins:
        if start <= high and end >= low:
            left, right = across(max(start, low)), across(min(end, high))
            blocks.append((left, max(right - left, 3), count / max(across(end) - across(start), 3)))
    densest = max((density for *_, density in blocks), default=0) or 1
    return [(left, breadth, density / densest) for left, breadth, density in blocks]


def _draw_curve(sketch: Sketch, panel: _Panel, curve: Curve, scale: _Scale, left: float, width: float) -> None:
    low, high, bins = view_and_bins(curve, panel.seen)

    def across(value: float) -> float:
        return left + width * (value / 2 - low / 2) / (high / 2 - low / 2)

    for first, breadth, height in histogram_blocks(low, high, bins, across):
        sketch.polygon(corners(first, scale.floor, breadth, -max(0.8 * PLOT * height, 1)), ROWS)
    knots = [(across(value), scale.at(points)) for value, points in curve.knots]
    sketch.line([(left, scale.at(0)), (left + width, scale.at(0))], "#999999", 0.6)
    sketch.line([(left, knots[0][1]), *knots, (left + width, knots[-1][1])], "#222222", 1.5)
    free, labelled = [-math.inf] * 3, (-math.inf, 0.0)  # where each row of values has room again
    heights = [y for _, y in (knots[0], *knots, knots[-1])]
    for at, ((x, y), (value, points)) in enumerate(zip(knots, curve.knots, strict=True)):
        place = max(x, left + 9), y - 8
        if (heights[at] + heights[at + 2]) / 2 < y:  # In a dip, the curve would cross a label above the knot.
            place = (place[0], y + 9) if y < scale.floor - 12 else (x + 15, y - 6)
        sketch.polygon(corners(x - 2, y - 2, 4, 4), MORE if points > 0 else FEWER)
        if x - labelled[0] > 22 or abs(y - labelled[1]) > 8:
            sketch.text(place, signed(points), 8)
            labelled = x, y
        half = text_width(name := threshold_text(value, panel.column), SMALL) / 2
        middle = min(max(x, left - AXIS + 4 + half), left + width + 8 - half)
        sketch.line([(x, scale.floor), (x, scale.floor + 3)], GREY, 0.6)
        if rows := [row for row, end in enumerate(free) if end < middle - half]:
            sketch.text((middle, scale.floor + 9 + 9 * rows[0]), name, SMALL)
            free[rows[0]] = middle + half + 4


def _draw_panel(sketch: Sketch, panel: _Panel, scale: _Scale, left: float) -> None:
    start, end = left + AXIS, left + panel.width - 12
    name = fill(panel.column.name, int(panel.width / text_width("x", 10)) - 3, max_lines=1, placeholder="…")
    sketch.text((left + 6, scale.top - 19), name, 10, "left")
    for points in (scale.low, 0.0, scale.high):
        if not points or abs(scale.at(points) - scale.at(0)) > 8:
            sketch.text((start - 4, scale.at(points)), signed(points), SMALL, "right", GREY)
    slot = SLOT if panel.curve else (end - start) / len(panel.bars)
    first = end - slot * len(panel.bars)
    if panel.curve:
        _draw_curve(sketch, panel, panel.curve, scale, start, first - start - 8 * bool(panel.bars))
    for at, bar in enumerate(panel.bars):
        _draw_bar(sketch, bar, scale, first + slot * (at + 0.5), slot)
    sketch.line([(first, scale.at(0)), (end, scale.at(0))], "#999999", 0.6)
    sketch.line([(start, scale.top), (start, scale.floor), (end, scale.floor)], "#bbbbbb", 0.6)


def _placed(panels: Sequence[_Panel]) -> Iterator[tuple[int, int]]:
    """Give each panel its row and its left edge, in reading order."""
    row = left = 0
    for panel in panels:
        if left + panel.width > 2 * HALF:
            row, left = row + 1, 0
        yield row, left
        left += panel.width


def _filled(texts: Sequence[str], size: float) -> list[str]:
    letters = int((2 * HALF - 12) / text_width("x", size))
    return [part for text in texts for part in wrap(text, letters, subsequent_indent="  ")]


def draw_scorecard(
    lines: Sequence[Line],
    path: Path,
    columns: Sequence[Column],
    seen: Sequence[Seen],
    above: Sequence[str],
    below: Sequence[str],
) -> None:
    """Draw the `lines` between the texts that go `above` and `below` them."""
    by_column = {one.column: one for one in seen}
    drawn = (line for line in lines if not isinstance(line, PointsRule))
    panels = [panel for line in drawn for panel in _panels(line, columns[line.column], by_column.get(line.column))]
    points = [0.0, *(own for panel in panels for own in panel.points)]
    low, high = math.floor(2 * min(points)) / 2, max(0.5, math.ceil(2 * max(points)) / 2)
    head, places = _filled(above, 11), list(_placed(panels))
    foot = _filled([*(line.text(columns) for line in lines if isinstance(line, PointsRule)), *below], 9)
    top = 10 + LINE * (len(head) + bool(panels))
    bottom = top + PANEL * (places[-1][0] + 1 if places else 0) + 14
    sketch = Sketch(2 * HALF, bottom + LINE * len(foot))
    for row, text in enumerate(head):
        sketch.text((6, 12 + LINE * row), text, 11, "left")
    if panels:
        sketch.text((6, 13 + LINE * len(head)), KEY, 8, "left", GREY)
    for panel, (row, left) in zip(panels, places, strict=True):
        _draw_panel(sketch, panel, _Scale(low, high, top + PANEL * row + 34), left)
    for row, text in enumerate(foot):
        sketch.text((6 + 12 * text.startswith(" "), bottom + LINE * row), text.strip(), align="left")
    sketch.save(path)
