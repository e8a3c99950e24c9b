"""Moving thresholds from the search's coarse candidates to their best places between training values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import INF, Conjunction, Ranges, all_hold, first_match
from suffrage.model.thresholds import threshold_between


@dataclass(frozen=True)
class Payoffs:
    """Row i is worth `weights[i] * merit[outcome, y[i]]` in an outcome.

    With `lean`, a threshold keeps to the half of its gap that is further from the row with more at stake.
    """

    y: Array
    weights: Array
    merit: Array
    lean: bool = False

    def gains(self, rows: Array, inside: Array | int, outside: Array) -> Array:
        """What each of `rows` gains by going to the outcome `inside` and not to `outside`."""
        y = self.y[rows]
        return np.asarray(self.weights[rows] * (self.merit[inside, y] - self.merit[outside, y]))


def best_threshold(
    values: Array, gains: Array, current: float, limits: tuple[float, float], column: Column, lean: bool
) -> float:
    """The threshold within `limits` that puts the most `gains` at or below it, in the widest such gap.

    Rows with nothing at stake do not narrow a gap, so it leaves the widest margin that the others allow.
    """
    known = (values > limits[0]) & (values <= limits[1])
    affected = known & (gains != 0)
    order = np.argsort(values[affected], kind="stable")
    stops, totals = values[affected][order], np.cumsum(gains[affected][order])
    gaps = np.flatnonzero(stops[1:] > stops[:-1])
    if len(gaps) and (most := totals[gaps].max()) >= gains[affected & (values <= current)].sum() - 1e-6:
        gap = gaps[np.argmax(np.diff(stops / 2)[gaps] * (totals[gaps] > most - 1e-6))]
        low, high = stops[gap], stops[gap + 1]
        heavier = np.abs(gains[values == low]).max() - np.abs(gains[values == high]).max()
        if lean and heavier and low < (middle := low / 2 + high / 2) < high:
            low, high = (middle, high) if heavier > 0 else (low, middle)
        return threshold_between(low, high, column)
    below, over = values[known & (values <= current)], values[known & (values > current)]
    return threshold_between(below.max(), over.min(), column) if len(below) and len(over) else current


def place_bounds(condition: Ranges, values: Array, gains: Array, column: Column, lean: bool) -> Ranges:
    """The interval with its bounds moved. `gains` is what each row gains if the condition holds on it."""
    if len(condition.spans) != 1:
        return condition
    ((low, high),) = condition.spans
    if high < INF:
        high = best_threshold(values, gains, high, (low, INF), column, lean)
    if low > -INF:
        low = best_threshold(values, -gains, low, (-INF, high), column, lean)
    return replace(condition, spans=((low, high),))


def place_in_list(
    rules: Sequence[Conjunction], matrix: Array, columns: Sequence[Column], payoffs: Payoffs
) -> list[Conjunction]:
    """The rules with every bound placed, last rule first."""
    placed, fired = list(rules), first_match(rules, matrix)
    fallback = np.full(len(matrix), len(rules))
    for position in reversed(range(len(rules))):
        reach = np.flatnonzero(fired >= position)
        gains = payoffs.gains(reach, position, fallback[reach])
        rule = list(rules[position])
        values = [matrix[:, condition.column][reach] for condition in rule]
        holds = [condition.holds(cells) for condition, cells in zip(rule, values, strict=True)]
        for index, condition in enumerate(rule):
            if isinstance(condition, Ranges):
                others = np.logical_and.reduce([reach >= 0, *holds[:index], *holds[index + 1 :]])
                column = columns[condition.column]
                rule[index] = place_bounds(condition, values[index][others], gains[others], column, payoffs.lean)
                holds[index] = rule[index].holds(values[index])
        placed[position] = tuple(rule)
        fallback[all_hold(rule, matrix)] = position
    return placed
