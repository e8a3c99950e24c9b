"""Keeping a recall on new rows. Fits on inner folds show how far the alarm must reach to catch new positives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from scipy.special import bdtr

from suffrage.constraints import POSITIVE, SHARE, Limit, number
from suffrage.data.columns import Array
from suffrage.data.splitting import Split, SplitPlan
from suffrage.errors import UserError
from suffrage.estimator.base import make_generator
from suffrage.estimator.crisp_tuner import CrispTuner
from suffrage.estimator.evolving import EvolvingClassifier
from suffrage.estimator.repeated_rows import with_repeated_rows
from suffrage.estimator.training import Training, positive_positions
from suffrage.model.formulas import with_formulas
from suffrage.model.kinds import Structure
from suffrage.model.sides import alarm_classes

INNER_FOLDS = 5
DEFAULT_RECALL = 0.95
RECALLS_SHOWN = (0.8, 0.9, 0.95, 0.99, 1.0)
FLAG_TOLERANCE = 2.0  # how many times too large or too small the flagged share may be


class ShareOutOfReach(UserError):
    """No decision threshold flags about the share of rows that was asked for."""


class ThresholdTuner(Protocol):
    """A fitted model whose alarm can be made to reach further."""

    def scores(self, matrix: Array) -> Array:
        """Higher for rows that look more positive."""

    def at(self, threshold: float) -> Structure:
        """The model that raises the alarm on the rows that score at least this."""


def highest_threshold(scores: Array, weights: Array, missed: float, *, between: bool = False) -> float:
    """The highest score that leaves no more than the share `missed` of the weight below it.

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
        """Misses this share of the positives, with and without their augmented rows."""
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
        """The recall and the false-alarm rate."""
        alarms, sides = self.scores[0] >= threshold, (self.is_positive, ~self.is_positive)
        recall, false_alarms = (float(np.average(alarms[side], weights=self.weights[side])) for side in sides)
        return recall, false_alarms

    def trade_off(self) -> list[tuple[float, float]]:
        return sorted({self.rates(self.threshold(1 - recall)) for recall in RECALLS_SHOWN})


def positives_needed(recall: float, confidence: float) -> int:
    return math.ceil(math.log(1 - confidence) / math.log(recall))


def rank_for(n: int, recall: float, confidence: float | None) -> int:
    """A threshold at the k-th lowest of n scores misses k / (n + 1) of new positives on average.

    For a bound, k comes from the binomial tail, as in the umbrella algorithm of Tong, Feng and Li (2018).
    """
    if confidence is None:
        return int(np.clip(math.floor((1 - recall) * (n + 1) + 1e-9), 1, n))
    return int(np.count_nonzero(bdtr(np.arange(n), n, 1 - recall) <= 1 - confidence + 1e-12))


class RecallClassifier(EvolvingClassifier):
    """A learner that can keep `min_recall` of a `positive_class`. After such a fit, `trade_off_` has pairs of
    held-out recall and false-alarm rate. Where there are several other classes, it predicts `not CLASS` for them."""

    _tells_positives_apart: ClassVar[bool] = True
    _has_smooth_scores: ClassVar[bool] = False
    limits = {
        "min_recall": SHARE,
        "cost": POSITIVE.or_none().meant_as("how many false alarms a miss is worth"),
        "flag": Limit(lambda share: isinstance(share, Real) and 0 < float(share) < 1, "a share such as 0.1").or_none(),
        "confidence": number(0.5, 0.9999).or_none().meant_as("how sure to be of the recall"),
        "recall_on": Limit(lambda value: value in ("held-out", "training"), '"held-out" or "training"'),
    }

    def check_against(self, columns: list[str], classes: Array) -> None:
        super().check_against(columns, classes)
        aims = [name for name in ("cost", "flag", "confidence") if getattr(self, name) is not None]
        if self.confidence is None and self.min_recall not in (DEFAULT_RECALL, 1):
            aims.append("min_recall")
        if self.positive_class is not None:
            positive_positions(self.positive_class, classes)
        elif aims:
            raise UserError(f"{aims[0]} needs a positive class; name one with --positive or positive_class")
        if self.min_recall == 1 and not self._aims_at_recall:
            aims.append("min_recall")
        if len(aims) > 1:
            raise UserError(f"{aims[0]} and {aims[1]} each set the decision threshold; give only one of them")
        if self.confidence is not None and (self.min_recall == 1 or self.recall_on == "training"):
            raise UserError("confidence needs held-out rows and a min_recall under 1, which no data could prove")

    @property
    def _aims_at_recall(self) -> bool:
        return self.cost is None and self.flag is None

    def predicted_classes(self, classes: Array) -> tuple[Array, Array]:
        """What it would predict if fitted on these classes, and the position of each of them in that."""
        if self.positive_class is None:
            return classes, np.arange(len(classes))
        positive = positive_positions(self.positive_class, classes)
        return alarm_classes(classes, positive, positives_apart=self._tells_positives_apart)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. For an alarm, `not CLASS` is right on any of the other classes."""
        if not self._fitted_model().merged:
            return float(super().score(X, y, sample_weight))
        return float(np.average(self.model_.as_predicted(y) == self.predict(X), weights=sample_weight))

    def _fit(self, training: Training) -> None:
        if hasattr(self, "trade_off_"):  # from an earlier fit
            delattr(self, "trade_off_")
        if self.positive_class is None:
            return super()._fit(training)
        self.classes_, positions = self.predicted_classes(training.classes)
        positive = np.unique(positions[positive_positions(self.positive_class, training.classes)]).tolist()
        super()._fit(replace(training.with_merged_classes(self.classes_, positions), positive=tuple(positive)))
        merged = (
            zip(training.classes.tolist(), positions.tolist(), strict=True)
            if len(self.classes_) < training.n_classes
            else ()
        )
        self.model_ = replace(self.model_, merged=tuple(merged))

    def _tuner(self, training: Training) -> ThresholdTuner:
        return CrispTuner(self._learn(training), training)

    def _on_training_rows(self, training: Training) -> Structure:
        return self._learn(training)

    def _structure(self, training: Training) -> Structure:
        if not training.positive:
            return self._learn(training)
        if not self._aims_at_recall:
            return self._for_cost_or_share(training)
        plan = training.plan(np.isin(training.y, training.positive))
        seed = int(make_generator(self.random_state).integers(2**32))
        splits = plan.inner_folds(INNER_FOLDS, seed) if self.recall_on == "held-out" else []
        tested = np.concatenate([test for _, test in splits]) if splits else np.arange(len(plan.y))
        missed = self._share_to_miss(plan, tested[plan.y[tested]])
        if not splits:
            self.trade_off_ = []
            return self._on_training_rows(training)
        held_out = HeldOut(
            self._held_out_scores(training, splits), plan.y[tested], plan.weights_of(tested), self._has_smooth_scores
        )
        self.trade_off_ = held_out.trade_off()
        return self._tuner(training).at(held_out.threshold(missed))

    def _for_cost_or_share(self, training: Training) -> Structure:
        """Crisp rules have no probability to cut, so they are learnt with a positive row weighing as much as a miss."""
        is_positive = np.isin(training.y, training.positive)
        cost = self.cost or (self.flag / np.average(is_positive, weights=training.row_weights)) ** 2
        weights = training.row_weights * np.where(is_positive, max(cost, 1.0), max(1 / cost, 1.0))
        structure = self._learn(replace(training, positive=(), row_weights=weights))
        if self.flag is None:
            return structure
        return self._flagging(CrispTuner(structure, training), training)

    def _flagging(self, tuner: ThresholdTuner, training: Training) -> Structure:
        """The model that flags the share of the rows that is nearest to `flag`."""
        originals = slice(training.n_originals)
        scores, owners = np.unique(-tuner.scores(training.matrix[originals]), return_inverse=True)
        flagged = np.cumsum(np.bincount(owners, training.row_weights[originals]))
        shares = flagged / flagged[-1]
        nearest = np.abs(shares - self.flag).argmin()
        if not self.flag / FLAG_TOLERANCE <= shares[nearest] <= self.flag * FLAG_TOLERANCE:
            raise ShareOutOfReach(
                f"too many rows have equal scores to flag {self.flag:.1%} of them; the nearest share is "
                f"{shares[nearest]:.1%}, so ask for that, or give a cost instead"
            )
        return tuner.at(-scores[nearest])

    def _held_out_scores(self, training: Training, splits: list[Split]) -> Array:
        scores = []
        for train, test in splits:
            inner, rows = training.subset(train), training.matrix[training.with_variants_of(test)]
            # No held-out row may shape a formula. The values of signatures are held out already.
            if not training.has_spectrum:
                inner = self._with_formulas(inner.with_formulas(()))
                rows = with_formulas(rows[:, : inner.n_inputs], inner.formulas)
            scores.append(self._tuner(inner).scores(rows).reshape(training.n_variants, -1))
        return np.hstack(scores)

    def _share_to_miss(self, plan: SplitPlan, positives: Array) -> float:
        """The share of these held-out positives that may score under the threshold."""
        if self.confidence is None:
            cases = round(plan.distinct_rows(positives))
            if self._has_smooth_scores:  # the rank need not be whole
                return max(0.0, (1 - self.min_recall) * (cases + 1) - 1) / cases
        else:
            cases, needed = round(plan.independent_rows(positives)), positives_needed(self.min_recall, self.confidence)
            if cases < needed:
                kind = "independent positives" if plan.groups is None else "groups of positives"
                raise UserError(
                    f"to be {self.confidence:.0%} sure of a recall of {self.min_recall:.0%} takes {needed} {kind}, but "
                    f"there are {cases} to hold out; add {needed - cases} more, or lower min_recall or confidence"
                )
        return (rank_for(cases, self.min_recall, self.confidence) - 1) / cases


class WeightedRowsClassifier(RecallClassifier):
    """A learner that takes `sample_weight`."""

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        times: Any = None,
        altered: Sequence[Any] = (),
    ) -> Self:
        """A row of weight 2 counts as two rows. Weights that average under 1 are scaled up to that."""
        return self._fit_table(X, y, sample_weight, groups, times, altered)


class RowCountingClassifier(WeightedRowsClassifier):
    """A learner whose `_search` counts rows, and so takes `sample_weight` by repeating them."""

    def _search(self, training: Training) -> Structure:
        raise NotImplementedError

    def _learn(self, training: Training) -> Structure:
        return self._search(with_repeated_rows(training))

    def _tuner(self, training: Training) -> ThresholdTuner:
        repeated = with_repeated_rows(training)
        return CrispTuner(self._search(repeated), repeated)
