"""The parameters with which a user says what a model is for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Annotated, Any, ClassVar, Self

import numpy as np

from suffrage.constraints import CLASS_WEIGHT, POSITIVE, SHARE, Limit, number
from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.estimator.base import ReadableClassifier
from suffrage.estimator.parameters import with_parameters
from suffrage.estimator.sides import alarm_classes
from suffrage.estimator.training import Training, check_class_weight, positive_positions
from suffrage.estimator.wrappers import refuse_recoded_labels
from suffrage.model.purpose import ACCURACY, Purpose

DEFAULT_RECALL = 0.95


class WeighingClassifier(ReadableClassifier):
    """A classifier whose `fit` takes row weights."""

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
        """Learn from the rows X and their labels y. `sample_weight` says how much each row matters.

        `groups` and `times` say how rows may be held out to set a recall. Each of `altered` is a version of X,
        such as the same sounds made louder. A Dataset's `fit_params()` gives them all.
        """
        self._fit(self._checked_and_encoded(X, y, sample_weight, groups, times, altered))
        return self


@with_parameters
class PurposeClassifier(WeighingClassifier):
    """A learner that can aim at a positive class. Where there are several others, it predicts `not CLASS` for them.

    Attributes
    ----------
    trade_off_ : list of pairs
        After a fit for `min_recall`: the held-out recall and false-alarm rate of other targets.
    """

    _tells_positives_apart: ClassVar[bool] = True

    class_weight: Annotated[
        Mapping[Any, float] | str | None, CLASS_WEIGHT, 'How much a row of each class matters, or "balanced".'
    ] = None
    positive_class: Annotated[Any, "The class that must not be missed, or a list of them."] = None
    min_recall: Annotated[
        float, SHARE, "The share of new positive rows to catch. 1 means as few misses as the data can support."
    ] = DEFAULT_RECALL
    cost: Annotated[
        float | None,
        POSITIVE.or_none().meant_as("how many false alarms a miss is worth"),
        "Instead of `min_recall`: how many false alarms a missed positive is worth.",
    ] = None
    flag: Annotated[
        float | None,
        Limit(lambda share: isinstance(share, Real) and 0 < float(share) < 1, "a share such as 0.1").or_none(),
        "Instead of `min_recall`: the share of the rows to flag as positive.",
    ] = None
    confidence: Annotated[
        float | None,
        number(0.5, 0.9999).or_none().meant_as("how sure to be of the recall"),
        "How sure to be of at least that recall. By default it is kept on average.",
    ] = None
    recall_on: Annotated[
        str,
        Limit(lambda value: value in ("held-out", "training"), '"held-out" or "training"'),
        'The rows that the recall is set on. "training" is Mendoza\'s rule, and promises nothing about new rows.',
    ] = "held-out"

    def _fit(self, given: Training) -> None:
        super()._fit(replace(given, class_weight=self.class_weight))

    def check_against(self, columns: list[str], classes: Array) -> None:
        super().check_against(columns, classes)
        check_class_weight(self.class_weight, classes)
        asked = {"cost": self.cost, "flag": self.flag, "confidence": self.confidence}
        aims = [name for name, value in asked.items() if value is not None]
        if self.confidence is None and self.min_recall not in (DEFAULT_RECALL, 1):
            aims.append("min_recall")
        if self.positive_class is not None:
            refuse_recoded_labels(classes.tolist(), self.positive_class)
            positive_positions(self.positive_class, classes)
        elif aims:
            raise UserError(f"{aims[0]} needs a positive class; name one with --positive or positive_class")
        if self.min_recall == 1 and (self.cost or self.flag):
            aims.append("min_recall")
        if len(aims) > 1:
            raise UserError(f"{aims[0]} and {aims[1]} each set the decision threshold; give only one of them")
        if self.confidence is not None and (self.min_recall == 1 or self.recall_on == "training"):
            raise UserError("confidence needs held-out rows and a min_recall under 1, which no data could prove")

    def predicted_classes(self, classes: Array) -> tuple[Array, Array]:
        if self.positive_class is None:
            return super().predicted_classes(classes)
        positive = positive_positions(self.positive_class, classes)
        return alarm_classes(classes, positive, positives_apart=self._tells_positives_apart)

    def _purpose(self, classes: Array) -> Purpose:
        if self.positive_class is None:
            return ACCURACY
        positions = self.predicted_classes(classes)[1][positive_positions(self.positive_class, classes)]
        positive = tuple(np.unique(positions).tolist())
        if self.cost is not None:
            return Purpose(positive, cost=float(self.cost))
        if self.flag is not None:
            return Purpose(positive, share=float(self.flag))
        confidence = None if self.confidence is None else float(self.confidence)
        return Purpose(positive, float(self.min_recall), confidence, self.recall_on == "training")
