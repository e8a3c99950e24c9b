"""Finding the rows that are unlike any in training, whose predictions are guesses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from suffrage.data.columns import UNSEEN, Array, Column
from suffrage.errors import listed
from suffrage.model.conditions import Position
from suffrage.model.histograms import Histogram
from suffrage.model.thresholds import threshold_text

COMMON = 0.05  # the share of doubtful rows from which the answer as a whole cannot be trusted
FAR_FACTOR = 4  # a value this many times under the smallest is far out, if training kept away from zero
CLEAR_OF_ZERO = 30  # it did, if its lower quartile is under this many times its smallest value
GAP, NEW_CATEGORY, OUT_OF_RANGE = "an unexpected gap", "an unseen category", "a value far out of range"


@dataclass(frozen=True)
class Seen:
    """What training held in a column. Its values ran from `low` to `high`, and those beyond `limits` are far out.

    `novelty` is the share of new rows that are expected to have a new category, by Good and Turing's estimate.
    `small` is the lowest decile of its positive values. Its `codes`, such as 99999999, are no part of its range.
    `absent` are the levels of an ordered column that no row had. Files of earlier releases have no `histogram`.
    """

    column: Position
    had_gaps: bool
    low: float = 0.0
    high: float = 0.0
    limits: tuple[float, float] = (-np.inf, np.inf)
    novelty: float = 0.0
    small: float = 0.0
    codes: tuple[float, ...] = ()
    histogram: Histogram | None = field(default=None, compare=False)
    absent: tuple[Position, ...] = ()


def _upper_limit(values: Array) -> float:
    """Half the range past the largest value, or further in a long tail. It stops short of zero if the values do."""
    low, high = float(values.min()), float(values.max())
    limit = high + (high / 2 - low / 2 or abs(high) / 2)
    if high > 0:
        return max(limit, high * (high / float(np.quantile(values[values > 0], 0.5))))
    factor = float(np.quantile(values, 0.75)) / high if high else np.inf
    return min(limit, high / max(FAR_FACTOR, factor)) if factor < CLEAR_OF_ZERO else limit


def seen_in(matrix: Array, position: int, column: Column) -> Seen:
    values = matrix[:, position]
    known = values[~np.isnan(values)]
    had_gaps = len(known) < len(values)
    codes = column.codes
    known = known[~np.isin(known, codes)]
    if column.nominal or not len(known):
        present, counts = np.unique(known, return_counts=True)
        absent = np.setdiff1d(np.arange(len(column.values)), present).tolist() if column.ordered else ()
        novelty = float(np.sum(counts == 1) / len(values))
        return Seen(position, had_gaps, novelty=novelty, codes=codes, absent=tuple(absent))
    with np.errstate(all="ignore"):
        limits = -_upper_limit(-known), _upper_limit(known)
    small = float(np.quantile(known[known > 0], 0.1)) if known.max() > 0 else 0.0
    return Seen(position, had_gaps, float(known.min()), float(known.max()), limits, small=small, codes=codes)


def seen_in_formula(matrix: Array, position: int) -> Seen:
    """Keep only a formula's range. It raises no doubts, since the columns that it is computed from do."""
    known = matrix[np.isfinite(matrix[:, position]), position]
    low, high = (known.min(), known.max()) if len(known) else (0, 0)
    return Seen(position, had_gaps=True, low=float(low), high=float(high))


@dataclass(frozen=True)
class Doubt:
    """The `rows` that have one `cause` of doubt in one column. `detail` says what training had."""

    column: str
    cause: str
    rows: Array
    detail: str = ""
    is_ordinary: bool = False  # no more frequent than new rows from the same source would make it

    def text(self) -> str:
        return f"{self.cause} in column {self.column!r}"


def _far_out(values: Array, seen: Seen, column: Column) -> Array:
    values = np.where(np.isin(values, seen.codes), np.nan, values)
    is_far: Array = (values < seen.limits[0]) | (values > seen.limits[1])
    # In another unit, each small value might pass by itself, but not all of them together.
    positive = values[values > 0]
    if column.kind == "numeric" and len(positive) > 2 and np.quantile(positive, 0.75) < seen.small / FAR_FACTOR:
        is_far |= (values > 0) & (values < seen.small / FAR_FACTOR)
    return is_far


def find_doubts(matrix: Array, columns: Sequence[Column], seen_by_column: Sequence[Seen]) -> list[Doubt]:
    doubts = []
    for seen in seen_by_column:
        column, values = columns[seen.column], matrix[:, seen.column]
        if not seen.had_gaps:
            doubts.append(Doubt(column.name, GAP, np.isnan(values), "training had none"))
        if column.nominal:
            is_new, n_rows = np.isin(values, (UNSEEN, *seen.absent)), len(values) or 1
            is_ordinary = is_new.sum() / n_rows < 0.01 + seen.novelty + 3 * np.sqrt(seen.novelty / min(200, n_rows))
            detail = "no training row had it" if seen.absent else "it fails every condition"
            doubts.append(Doubt(column.name, NEW_CATEGORY, is_new, detail, bool(is_ordinary)))
        elif (is_far := _far_out(values, seen, column)).any():
            low, high = (threshold_text(value, column) for value in (seen.low, seen.high))
            doubts.append(Doubt(column.name, OUT_OF_RANGE, is_far, f"training had {low} to {high}"))
    return [doubt for doubt in doubts if doubt.rows.any()]


def with_examples(doubts: Sequence[Doubt], X: pd.DataFrame) -> list[Doubt]:
    """With the unseen categories named, from the rows as they were written."""
    return [
        replace(doubt, detail=f"training never saw {listed(X[doubt.column][doubt.rows].unique(), 5)}")
        if doubt.cause == NEW_CATEGORY
        else doubt
        for doubt in doubts
    ]


def doubt_notes(doubts: Sequence[Doubt]) -> list[str]:
    """A count for each column and cause that ordinary new rows would not explain."""
    remarkable = (doubt for doubt in doubts if not doubt.is_ordinary)
    return [f"{d.rows.sum()} of {len(d.rows)} rows have {d.text()} ({d.detail})" for d in remarkable]


def are_common(doubts: Sequence[Doubt]) -> bool:
    remarkable = [doubt.rows for doubt in doubts if not doubt.is_ordinary]
    return bool(remarkable) and bool(np.any(remarkable, axis=0).mean() >= COMMON)


def doubts_by_row(doubts: Sequence[Doubt], n_rows: int) -> Array:
    texts = np.full(n_rows, "", dtype=object)
    for doubt in doubts:
        texts[doubt.rows] = [f"{text}; {doubt.text()}".removeprefix("; ") for text in texts[doubt.rows]]
    return texts
