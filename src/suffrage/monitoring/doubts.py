"""Finding the rows that are unlike any in training, whose predictions are guesses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from suffrage.data.columns import UNSEEN, Array, Column
from suffrage.errors import listed
from suffrage.model.data import ModelData
from suffrage.model.seen import Seen
from suffrage.model.thresholds import threshold_text
from suffrage.monitoring.summary import FAR_FACTOR

COMMON = 0.05  # the share of doubtful rows from which the answer as a whole cannot be trusted
GAP, NEW_CATEGORY, OUT_OF_RANGE = "an unexpected gap", "an unseen category", "a value far out of range"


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
    if seen.codes:
        values = np.where(np.isin(values, seen.codes), np.nan, values)
    is_far: Array = (values < seen.limits[0]) | (values > seen.limits[1])
    # In another unit, each small value might pass by itself, but not all of them together.
    positive = values[values > 0]
    if column.kind == "numeric" and len(positive) > 2 and np.quantile(positive, 0.75) < seen.small / FAR_FACTOR:
        is_far |= (values > 0) & (values < seen.small / FAR_FACTOR)
    return is_far


def _is_familiar(value: float, seen: Seen, column: Column) -> bool:
    if math.isnan(value):
        return seen.had_gaps
    return value not in (UNSEEN, *seen.absent) if column.nominal else seen.limits[0] <= value <= seen.limits[1]


def find_doubts(model: ModelData, matrix: Array) -> list[Doubt]:
    doubts = []
    # A model of format 1 or 2 knows only its categories.
    for seen in model.seen or [Seen(at, had_gaps=True) for at in model.used]:
        column, values = model.all_columns[seen.column], matrix[:, seen.column]
        if len(values) == 1 and _is_familiar(values.item(), seen, column):  # which spares a service the arrays
            continue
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
