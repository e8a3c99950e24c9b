"""Keeping a recall on new rows. Fits on inner folds show how far the alarm must reach to catch new positives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy.special import bdtr

from suffrage.constraints import SHARE, Limit, number
from suffrage.data import splitting
from suffrage.data.columns import Array
from suffrage.data.repeats import find_copies
from suffrage.errors import UserError
from suffrage.estimator.base import make_generator
from suffrage.estimator.evolving import EvolvingClassifier
from suffrage.estimator.margins import MarginDial
from suffrage.estimator.training import Training, positive_positions
from suffrage.model.kinds import Structure

INNER_FOLDS = 5
RECALLS_SHOWN = (0.8, 0.9, 0.95, 0.99, 1.0)


class Dial(Protocol):
    """A fitted model whose alarm can be made to reach further."""

    def scores(self, matrix: Array) -> Array:
        """Higher for rows that look more positive."""

    def at(self, cut_off: float) -> Structure:
        """The model that raises the alarm on the rows that score at least this."""


@dataclass(frozen=True)
class HeldOut:
    """Scores by version and row, each from a model that never saw the row. The first version is the originals."""

    positives: Array
    negatives: Array

    def cut_off(self, rank: int) -> float:
        """Catches the positive with the rank-th lowest score, and as large a share of the altered copies."""
        lowest = min(
            np.sort(self.positives[0])[rank - 1], np.sort(self.positives, axis=None)[rank * len(self.positives) - 1]
        )
        # Going halfway down to the next negative costs no false alarm here.
        below = self.negatives[self.negatives < lowest]
        return float((lowest + below.max()) / 2 if len(below) else lowest)

    def trade_off(self) -> list[tuple[float, float]]:
        """Pairs of recall and false-alarm rate."""
        n = self.positives.shape[1]
        cuts = (self.cut_off(1 + math.floor((1 - recall) * n + 1e-9)) for recall in RECALLS_SHOWN)
        return sorted({(float(np.mean(self.positives[0] >= c)), float(np.mean(self.negatives[0] >= c))) for c in cuts})


def positives_needed(recall: float, confidence: float) -> int:
    return math.ceil(math.log(1 - confidence) / math.log(recall))


def rank_for(n: int, recall: float, confidence: float | None) -> int:
    """The cut-off at the k-th lowest of n scores misses k / (n + 1) of new positives on average.

    For a bound, k comes from the binomial tail, as in the umbrella algorithm of Tong, Feng and Li (2018).
    """
    if confidence is None:
        return int(np.clip(math.floor((1 - recall) * (n + 1) + 1e-9), 1, n))
    return int(np.count_nonzero(bdtr(np.arange(n), n, 1 - recall) <= 1 - confidence + 1e-12))


def inner_splits(training: Training, is_positive: Array, seed: int) -> list[splitting.Split]:
    """Forward in time or by group where there is enough to learn from, and else by row. None if neither is."""
    sides, n = is_positive[: training.n_originals], training.n_originals

    def by_row() -> list[splitting.Split]:
        copies = find_copies(pd.DataFrame(training.matrix[:n]), pd.Series(sides))
        return splitting.stratified_folds(sides, INNER_FOLDS, seed, copies)

    ways: list[Callable[[], list[splitting.Split]]] = [by_row]
    if (groups := training.groups) is not None:
        ways.insert(0, lambda: splitting.grouped_folds(sides, groups, INNER_FOLDS, seed))
    if (times := training.times) is not None:
        ways.insert(0, lambda: splitting.forward_folds(times, groups, INNER_FOLDS))
    for way in ways:
        try:
            splits = [(train, test) for train, test in way() if len(set(sides[train])) == 2]
        except UserError:
            continue
        if splits and len({side for _, test in splits for side in sides[test]}) == 2:
            return splits
    return []


class RecallClassifier(EvolvingClassifier):
    """A learner that can keep `min_recall` of a `positive_class`. After such a fit, `trade_off_` has pairs of
    held-out recall and false-alarm rate."""

    limits = {
        "min_recall": SHARE,
        "confidence": number(0.5, 0.9999).or_none().meant_as("how sure to be of the recall"),
        "recall_on": Limit(lambda value: value in ("held-out", "training"), '"held-out" or "training"'),
    }

    def check_against(self, columns: list[str], classes: Array) -> None:
        super().check_against(columns, classes)
        if self.positive_class is not None:
            positive_positions(self.positive_class, classes)
        elif self.min_recall != 1 or self.confidence is not None:
            name = "min_recall" if self.confidence is None else "confidence"
            raise UserError(f"{name} needs a positive class; name one with --positive or positive_class")
        if self.confidence is not None and (self.min_recall == 1 or self.recall_on == "training"):
            raise UserError("confidence needs held-out rows and a min_recall under 1, which no data could prove")

    def _dial(self, training: Training, positive: list[int]) -> Dial:
        return MarginDial(self._learn(training), training, positive)

    def _structure(self, training: Training) -> Structure:
        if self.positive_class is None:
            return self._learn(training)
        positive = positive_positions(self.positive_class, training.classes)
        is_positive, seed = np.isin(training.y, positive), int(make_generator(self.random_state).integers(2**32))
        splits = inner_splits(training, is_positive, seed) if self.recall_on == "held-out" else []
        if not splits:
            self._check_enough(np.flatnonzero(is_positive[: training.n_originals]), training)
            self.trade_off_ = []
            return self._on_training_rows(training, positive)
        tested = np.concatenate([test for _, test in splits])
        self._check_enough(tested[is_positive[tested]], training)
        held_out = self._held_out(training, splits, positive)
        self.trade_off_, n = held_out.trade_off(), held_out.positives.shape[1]
        cases = n if self.confidence is None else self._cases(tested[is_positive[tested]], training)
        rank = 1 + (rank_for(cases, self.min_recall, self.confidence) - 1) * n // cases
        return self._dial(training, positive).at(held_out.cut_off(rank))

    def _on_training_rows(self, training: Training, positive: list[int]) -> Structure:
        return self._learn(training)

    def _held_out(self, training: Training, splits: list[splitting.Split], positive: list[int]) -> HeldOut:
        scores = []
        for train, test in splits:
            dial = self._dial(training.subset(train), positive)
            scores.append(dial.scores(training.matrix[training.with_copies_of(test)]).reshape(training.versions, -1))
        is_positive = np.isin(training.y[np.concatenate([test for _, test in splits])], positive)
        return HeldOut(np.hstack(scores)[:, is_positive], np.hstack(scores)[:, ~is_positive])

    def _cases(self, rows: Array, training: Training) -> int:
        return round(splitting.independent_cases(rows, training.groups))

    def _check_enough(self, positives: Array, training: Training) -> None:
        if self.confidence is None:
            return
        needed, cases = positives_needed(self.min_recall, self.confidence), self._cases(positives, training)
        if cases < needed:
            kind = "positives" if cases == len(positives) else "groups of positives"
            raise UserError(
                f"to be {self.confidence:.0%} sure of a recall of {self.min_recall:.0%} takes {needed} {kind}, but "
                f"there are {cases} to hold out; add {needed - cases} more, or lower min_recall or confidence"
            )

    def _fit(self, training: Training) -> None:
        super()._fit(training)
        if self.positive_class is not None:
            positive: Any = tuple(positive_positions(self.positive_class, training.classes))
            self.model_ = replace(self.model_, positive=positive)
