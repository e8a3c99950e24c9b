"""The small charts of the page: a curve over its column's histogram, and bars for values with points of their own."""

from dataclasses import dataclass
from itertools import pairwise

from suffrage.data.columns import Column
from suffrage.model.drawing.scorecard import histogram_blocks, view_and_bins
from suffrage.model.fuzzy_rules import Ramp
from suffrage.model.scorecard_lines import Curve, Groups
from suffrage.model.seen import Seen
from suffrage.model.thresholds import threshold_text

WIDTH, LETTER = 300, 7.5  # in the units of the drawing


@dataclass(frozen=True)
class Chart:
    """Shows the values from `low` to `high`. A position across it runs from 0 to WIDTH.

    `blocks` have the left edge, the breadth and the height, from 0 to 1, of the histogram's bins.
    `knots` have a position and its points, and `labels` the position of their middle and their text.
    """

    low: float
    high: float
    blocks: list[tuple[float, float, float]]
    knots: list[tuple[float, float]]
    labels: list[tuple[float, str]]


@dataclass(frozen=True)
class Bar:
    """The points of these encoded `values`, among which None is a gap. A bar with no values takes all the others."""

    name: str
    points: float
    values: tuple[float | None, ...]


def _labels(knots: list[tuple[float, str]]) -> list[tuple[float, str]]:
    """Label the outer knots, and then as many of the others as have room."""
    placed: list[tuple[float, str]] = []
    for position, text in (knots[0], knots[-1], *knots[1:-1]):
        half = LETTER * len(text) / 2
        middle = min(max(position, half), WIDTH - half)
        if all(abs(middle - other) > half + LETTER * (len(its) + 1) / 2 for other, its in placed):
            placed.append((round(middle, 1), text))
    return placed


def curve_chart(curve: Curve, column: Column, seen: Seen | None) -> Chart:
    low, high, bins = view_and_bins(curve, seen)

    def across(value: float) -> float:
        return round(WIDTH * (value / 2 - low / 2) / (high / 2 - low / 2), 1)

    blocks = histogram_blocks(low, high, bins, across)
    return Chart(
        low,
        high,
        [(left, round(breadth, 1), round(height, 2)) for left, breadth, height in blocks],
        [(across(value), points) for value, points in curve.knots],
        _labels([(across(value), threshold_text(value, column)) for value, _ in curve.knots]),
    )


def ramp_chart(ramp: Ramp, column: Column, seen: Seen | None) -> Chart:
    """Draw a ramp as a curve whose points are how far it holds."""
    return curve_chart(Curve(ramp.column, tuple(sorted([(ramp.start, 0.0), (ramp.end, 1.0)]))), column, seen)


def is_sloping(line: Curve | Groups, column: Column) -> bool:
    """Say whether a line has values between those that it lists, so that bars cannot show it."""
    if isinstance(line, Groups):
        return False
    stretches = list(pairwise(value for value, _ in line.knots))
    return bool(stretches) and not (column.binary and stretches == [(0, 1)])


def bars_of(line: Curve | Groups, column: Column) -> list[Bar]:
    """Give a bar to each entry of the line that is not on its curve."""
    values: list[tuple[float | None, ...]]
    if isinstance(line, Groups):
        groups = (group for group in line.groups if group.values or group.missing)
        values = [(*group.values, *[None] * group.missing) for group in groups]
        entries = [*line.entries(column)[: len(values)], ("any other", line.other)]
        return [Bar(*entry, own) for entry, own in zip(entries, [*values, ()], strict=True)]
    knots, codes = ([(value,) for value, _ in part] for part in (line.knots, line.codes))
    values = [*knots, *codes] if len(knots) > 1 else [*codes, ()]
    bars = [Bar(*entry, own) for entry, own in zip(line.entries(column), values, strict=False)]
    if line.missing:
        bars.append(Bar("missing", line.missing, (None,)))
    return bars[len(knots) :] if is_sloping(line, column) else bars
