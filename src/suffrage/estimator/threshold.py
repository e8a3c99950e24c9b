"""Setting the decision threshold that a purpose asks for. For a recall, fits on inner folds show how far it must go."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from suffrage.budget import Budget
from suffrage.data.columns import Array
from suffrage.data.splitting import Split, SplitPlan
from suffrage.errors import UserError
from suffrage.estimator.formulas.finder import FormulaFinder
from suffrage.estimator.search_result import SearchResult, TradeOff
from suffrage.estimator.training import Training
from suffrage.fitness.tuning import SHARED
from suffrage.model.formulas import with_formulas
from suffrage.model.kinds import Structure
from suffrage.model.purpose import Purpose, ShareOutOfReach

RECALLS_SHOWN = (0.8, 0.9, 0.95, 0.99, 1.0)


class Tuner(Protocol):
    """A fitted structure whose alarm can be made to reach further. `is_smooth` says if it can do so by degrees."""

    is_smooth: ClassVar[bool]

    def __init__(self, structure: Structure, training: Training) -> None: ...

    def scores(self, matrix: Array) -> Array:
        """Score the rows, higher for those that look more positive."""

    def at(self, threshold: float) -> Structure:
        """Return the structure that raises the alarm on the rows that score at least this."""

    def on_training_rows(self) -> Structure:
        """Return the structure that keeps the purpose's cost or recall on the rows that it learnt from."""


def highest_threshold(scores: Array, weights: Array, missed: float, *, between: bool = False) -> float:
    """Return the highest score that leaves no more than the share `missed` of the weight below it.

    With `between`, what is left of that share moves it part of the way to the next score.
    """
    order = np.argsort(scores, kind="stable")
    below = (np.cumsum(weights[order]) - weights[order]) / weights.sum()
    if between:
        return float(np.interp(missed, below, scores[order]))
    return float(scores[order][below <= missed + 1e-9][-1])


@dataclass(frozen=True)
class HeldOut:
    """`scores` by variant and row, each from a model that never saw the row. The first variant is the originals.

    Scores that run smoothly, as `is_smooth` says, also have values between those that were seen.
    """

    scores: Array
    is_positive: Array
    weights: Array
    is_smooth: bool = False

    def threshold(self, missed: float) -> float:
        """Return the score that misses this share of the positives, with and without their augmented rows."""
        positives, weights = self.scores[:, self.is_positive], self.weights[self.is_positive]
        lowest = min(
            highest_threshold(positives[0], weights, missed, between=self.is_smooth),
            highest_threshold(positives.ravel(), np.tile(weights, len(positives)), missed, between=self.is_smooth),
        )
        # Going halfway down to the next negative costs no false alarm here.
        negatives = self.scores[:, ~self.is_positive]
        below = negatives[negatives < lowest]
        return float((lowest + below.max()) / 2 if len(below) else lowest)

    def rates(self, threshold: float) -> tuple[float, float]:
        """Return the recall and the false-alarm rate."""
        alarms, sides = self.scores[0] >= threshold, (self.is_positive, ~self.is_positive)
        recall, false_alarms = (float(np.average(alarms[side], weights=self.weights[side])) for side in sides)
        return recall, false_alarms

    def trade_off(self) -> TradeOff:
        """Return the rates of some usual targets, and of the one whose recall most exceeds its false alarms."""
        usual = {self.rates(self.threshold(1 - recall)) for recall in RECALLS_SHOWN}
        lower = (self.rates(self.threshold(percent / 100)) for percent in range(1, 50))
        return sorted({*usual, max(lower, key=lambda rates: rates[0] - rates[1])})


def searches_for(purpose: Purpose) -> int:
    """Count the searches that share a fit's budget: its own, and one for each inner fold."""
    return 1 if purpose.recall is None or purpose.on_training_rows else 1 + SHARED.inner_folds


def positives_needed(recall: float, confidence: float) -> int:
    return math.ceil(math.log(1 - confidence) / math.log(recall))


def _share_to_miss(purpose: Purpose, plan: SplitPlan, positives: Array, is_smooth: bool) -> float:
    """Return the share of these held-out positives that may score under the threshold."""
    assert purpose.recall is not None
    if purpose.confidence is None:
        cases = round(plan.distinct_rows(positives))
        if is_smooth:  # the rank need not be whole
            return max(0.0, (1 - purpose.recall) * (cases + 1) - 1) / cases
    else:
        cases, needed = round(plan.independent_rows(positives)), positives_needed(purpose.recall, purpose.confidence)
        if cases < needed:
            kind = "independent positives" if plan.groups is None else "groups of positives"
            raise UserError(
                f"to be {purpose.confidence:.0%} sure of a recall of {purpose.recall:.0%} takes {needed} {kind}, but "
                f"there are {cases} to hold out; add {needed - cases} more, or lower min_recall or confidence"
            )
    return (purpose.rank_for_recall(cases) - 1) / cases


class OwnScores(NamedTuple):
    """A model's scores on one side of the rows that it learnt from."""

    scores: Array
    weights: Array

    @classmethod
    def of(cls, tuner: Tuner, training: Training, *, positive: bool) -> "OwnScores":
        rows = np.flatnonzero(training.is_positive[: training.n_originals] == positive)
        return cls(tuner.scores(training.matrix[rows]), training.row_weights[rows])


def carried_over(threshold: float, inner: Sequence[OwnScores], final: OwnScores) -> float:
    """Turn a threshold for the `inner` models' scores into one for the `final` model's, given their negative rows.

    Among the bulk of those rows the scores are nearly flat, and a slight difference between the models would move
    them all to one side. So there the final model flags the same share of them, whatever score that takes.
    """
    flagged = np.mean([np.average(own.scores >= threshold, weights=own.weights) for own in inner])
    return highest_threshold(*final, 1 - float(flagged)) if flagged > SHARED.many_flagged else threshold


class InnerScores(NamedTuple):
    """An inner model's scores on its `held_out` rows, by variant and row, and on its own `negatives`."""

    held_out: Array
    negatives: OwnScores


@dataclass(frozen=True)
class InnerFold:
    """What the search `found` in the `training` rows of an inner fold, and the `rows` that were held out from it."""

    found: SearchResult
    tuner: type[Tuner]
    training: Training
    rows: Array

    def scores_of(self, structure: Structure) -> InnerScores:
        tuner = self.tuner(structure, self.training)
        held_out = tuner.scores(self.rows).reshape(self.training.n_variants, -1)
        return InnerScores(held_out, OwnScores.of(tuner, self.training, positive=False))

    def scores_at_size(self, size: int) -> InnerScores:
        """Score with the front's largest structure of at most this many conditions, or else with its smallest."""
        front = self.found.finished_front or [self.found.structure]
        return self.scores_of(next((one for one in reversed(front) if one.n_conditions <= size), front[0]))


def _set_on_training_rows(tuner: Tuner, training: Training) -> Structure:
    if training.purpose.share is None:
        return tuner.on_training_rows()
    rows = slice(training.n_originals)
    scores = tuner.scores(training.matrix[rows])
    return tuner.at(training.purpose.threshold_for_share(scores, training.row_weights[rows]))


def _set_for_recall(tuner: Tuner, training: Training, threshold: float, inner: Sequence[InnerScores]) -> Structure:
    """Carry over the `threshold` that kept the recall on the inner folds."""
    assert training.purpose.recall is not None
    negatives, positives = (OwnScores.of(tuner, training, positive=side) for side in (False, True))
    threshold = carried_over(threshold, [own.negatives for own in inner], negatives)
    # A model that misses too many of its own positives will not do better on new ones.
    return tuner.at(min(threshold, highest_threshold(*positives, 1 - training.purpose.recall)))


@dataclass(frozen=True)
class Threshold:
    """The step that follows the search. It repeats the `search`, and that for `formulas`, on the inner folds.

    They share what is left of the fit's `budget`.
    """

    tuner: type[Tuner]
    search: Callable[[Training], Structure | SearchResult]
    formulas: FormulaFinder
    seed: int
    budget: Budget

    def set(self, found: SearchResult, training: Training) -> SearchResult:
        """Give the structure its decision threshold, and each structure of the front its own."""
        purpose = training.purpose
        if not purpose.positive:
            return found
        folds, missed = [], 0.0
        if purpose.recall is not None:
            cases = training if purpose.on_training_rows else training.written_out()
            plan = cases.plan(cases.is_positive)
            splits = [] if purpose.on_training_rows else plan.inner_folds(SHARED.inner_folds, self.seed)
            tested = np.concatenate([test for _, test in splits]) if splits else np.arange(len(plan.y))
            missed = _share_to_miss(purpose, plan, tested[plan.y[tested]], self.tuner.is_smooth)
            folds = [self._inner_fold(cases, split, 1 / (len(splits) - done)) for done, split in enumerate(splits)]

        def held_out_by(inner: Sequence[InnerScores]) -> HeldOut:
            scores = np.hstack([own.held_out for own in inner])
            return HeldOut(scores, plan.y[tested], plan.weights_of(tested), self.tuner.is_smooth)

        def with_threshold(structure: Structure, inner: Sequence[InnerScores]) -> Structure:
            tuner = self.tuner(structure, training)
            if not inner:
                return _set_on_training_rows(tuner, training)
            return _set_for_recall(tuner, training, held_out_by(inner).threshold(missed), inner)

        of_chosen = [fold.scores_of(fold.found.structure) for fold in folds]
        chosen = with_threshold(found.structure, of_chosen)

        def front() -> list[Structure]:
            members = []
            for one in found.finished_front:
                if one == found.structure:
                    members.append(chosen)
                    continue
                with suppress(ShareOutOfReach):  # a very small model has too few different scores for some shares
                    members.append(with_threshold(one, [fold.scores_at_size(one.n_conditions) for fold in folds]))
            return members

        return SearchResult(chosen, front if found.front else (), held_out_by(of_chosen).trade_off() if folds else [])

    def _inner_fold(self, training: Training, split: Split, share: float) -> InnerFold:
        inner = replace(training.subset(split[0]), budget=self.budget.part(share))
        rows = training.matrix[training.with_variants_of(split[1])]
        # No held-out row may shape a formula. The values of signatures are held out already.
        if not training.has_spectrum:
            inner = self.formulas.added_to(inner.with_formulas(()))
            rows = with_formulas(rows[:, : inner.n_inputs], inner.formulas)
        return InnerFold(SearchResult.of(self.search(inner)), self.tuner, inner, rows)
