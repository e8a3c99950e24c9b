"""Summing up the training rows, so that a saved model can tell when new ones differ."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.data.weighing import Weighing, as_whole_rows
from suffrage.model.data import AnyModel
from suffrage.model.histograms import histogram_of
from suffrage.model.kinds import HasWorstCase
from suffrage.model.seen import Answers, Seen

FAR_FACTOR = 4  # a value this many times under the smallest is far out, if training kept away from zero
CLEAR_OF_ZERO = 30  # it did, if its lower quartile is under this many times its smallest value
SCORE = Column("the score", "numeric")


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


def answers_of(probabilities: Array, decided: Array, weighing: Weighing, like: Answers | None = None) -> Answers:
    """Count the answers for some rows, in the bins of other answers if those are given.

    The score is the probability of the second of two classes, or else of the likeliest. It is rounded, since its last
    digits differ between processors.
    """
    scores = (probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities.max(axis=1)).round(6)
    histogram = like.scores.of(scores, weighing) if like else histogram_of(scores, SCORE, weighing)
    return Answers(
        histogram, tuple(as_whole_rows(np.bincount(decided, weighing.weights, probabilities.shape[1])).tolist())
    )


def with_seen(
    model: AnyModel, matrix: Array, tested: Collection[int], weighing: Weighing | None = None, *, is_alarm: bool = False
) -> AnyModel:
    """Keep what these rows held in the `tested` columns. For an alarm, a new gap is the worst case.

    The histograms count the rows that the `weighing` covers, and not the augmented ones that follow.
    """
    seen, weighing = [], weighing or Weighing.of(len(matrix))
    for at in sorted({*model.inputs_of(tested), *tested}):
        column = model.all_columns[at]
        one = seen_in(matrix, at, column) if at < len(model.columns) else seen_in_formula(matrix, at)
        histogram = histogram_of(matrix[: len(weighing.weights), at], column, weighing, one.codes)
        seen.append(replace(one, histogram=histogram))
    is_cautious = is_alarm and isinstance(model.structure, HasWorstCase)
    worst_case = tuple(at for at in sorted(tested) if is_cautious and not np.isnan(matrix[:, at]).any())
    are_counts = weighing.are_counts if weighing.is_weighted else None
    return replace(model, seen=tuple(seen), worst_case=worst_case, weights_are_counts=are_counts)


def with_answers(model: AnyModel, matrix: Array, weighing: Weighing | None = None) -> AnyModel:
    """Keep what the model says of these encoded training rows, to compare new batches with."""
    probabilities = model.probabilities_in(matrix)
    return replace(
        model, answers=answers_of(probabilities, model.decide(probabilities), weighing or Weighing.of(len(matrix)))
    )
