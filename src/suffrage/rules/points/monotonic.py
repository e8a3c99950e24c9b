"""What the learners that fit points share: the class that the points are for, and monotonic constraints on them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np

from suffrage.constraints import Limit
from suffrage.data.columns import Array, Column
from suffrage.data.readers.spelling import match_names
from suffrage.errors import UserError, unknown
from suffrage.estimator.aiming import PurposeClassifier
from suffrage.estimator.evidence import weighed_by_evidence
from suffrage.estimator.parameters import with_parameters
from suffrage.estimator.training import Training, class_position
from suffrage.estimator.wrappers import refuse_recoded_labels
from suffrage.model.directions import column_directions
from suffrage.model.formulas import with_formulas
from suffrage.public_model import Model
from suffrage.syntax.rules import spoken_class

CUTS_TESTED = np.linspace(0.1, 0.9, 9)  # quantiles of a constrained column
CLEAR_OPPOSITION = 3.5  # standard errors, which chance passes at one of those cuts in under 1 table of 200


def _are_directions(value: Any) -> bool:
    values = value.values() if isinstance(value, Mapping) else value
    return isinstance(value, Mapping | list | tuple | np.ndarray) and all(one in (-1, 0, 1) for one in values)


def _constrained_columns(monotonic_cst: Any, columns: Sequence[Column]) -> dict[int, Literal[-1, 1]]:
    """Give the direction that is asked of each column, by position."""
    names = [column.name for column in columns]
    if isinstance(monotonic_cst, Mapping):
        # A numbered column is called x7.
        monotonic_cst = {name if isinstance(name, str) else f"x{name}": way for name, way in monotonic_cst.items()}
        found = match_names(list(monotonic_cst), names)
        for name in monotonic_cst.keys() - found.keys():
            raise unknown("column", name, names)
        directions = {names.index(found[name]): way for name, way in monotonic_cst.items() if way}
    elif len(monotonic_cst) == len(columns):
        directions = {at: way for at, way in enumerate(monotonic_cst) if way}
    else:
        raise UserError(f"monotonic_cst needs an entry for each of the {len(columns)} columns, or their names as keys")
    for at in (at for at in directions if columns[at].nominal and not columns[at].ordered):
        raise UserError(
            f"column {names[at]!r} holds categories, which have no order to increase in; give one with --ordered"
        )
    return {at: 1 if way > 0 else -1 for at, way in directions.items()}


def directions_of(training: Training) -> list[int]:
    """Give the direction in which each column and formula may move the second class's points."""
    asked = {at: way if training.focus == 1 else -way for at, way in training.monotonic}
    return column_directions(asked, training.n_inputs, training.formulas, training.matrix)


def _goes_against(values: Array, residuals: Array, variances: Array) -> bool:
    """Say whether the residuals are clearly lower above some cut of the values than below it."""
    for cut in np.quantile(values, CUTS_TESTED):
        is_above = values > cut
        share = variances[is_above].sum() / variances.sum()
        excess = residuals[is_above].sum() - share * residuals.sum()
        if 0 < share < 1 and excess < -CLEAR_OPPOSITION * np.sqrt(share * (1 - share) * variances.sum()):
            return True
    return False


def _opposed_columns(model: Model, training: Training, y: Array) -> tuple[int, ...]:
    """Find the constrained columns that would have moved the points the other way. `y` has the model's classes."""
    n = training.n_originals
    weights, matrix = weighed_by_evidence(training).row_weights[:n], training.matrix[:n]
    probabilities = model.probabilities_in(with_formulas(matrix, model.formulas))[:, model.focus]
    residuals, variances = (
        weights * ((y[:n] == model.focus) - probabilities),
        weights * probabilities * (1 - probabilities),
    )
    opposed = []
    for at, direction in model.monotonic:
        values, codes = matrix[:, at], training.columns[at].codes
        rows = ~np.isnan(values) & ~np.isin(values, codes) & (variances > 1e-12)  # no deciding rule took them
        if rows.any() and _goes_against(values[rows], direction * residuals[rows], variances[rows]):
            opposed.append(at)
    return tuple(opposed)


@with_parameters
class PointsClassifier(PurposeClassifier):
    """A learner whose rules give points. With two classes, all of them speak of one."""

    _tells_positives_apart = False

    points_for: Annotated[
        Any,
        "Of two classes, the one that gets the points. By default it is the positive class, or else the rarer. "
        "With `monotonic_cst` it is the second in place of the rarer, as in scikit-learn.",
    ] = None
    monotonic_cst: Annotated[
        Mapping[str, int] | Sequence[int] | None,
        Limit(_are_directions, '1, 0 or -1 for each column, as in {"wear": 1}').or_none(),
        "By column: 1 if more of it may never lower the probability of the class that gets the points, and -1 if it "
        "may never raise it. It needs two classes.",
    ] = None

    def check_against(self, columns: list[str], classes: Array) -> None:
        super().check_against(columns, classes)
        predicted = self.predicted_classes(classes)[0]
        if self.monotonic_cst is not None:
            _constrained_columns(self.monotonic_cst, [Column(name, "numeric") for name in columns])
            if len(predicted) > 2:
                raise UserError("a monotonic constraint needs two classes; name one against the rest with --positive")
        if self.points_for is not None:
            refuse_recoded_labels(classes.tolist(), self.points_for)
            if len(predicted) > 2:
                raise UserError("points_for needs two classes; name one against the rest with positive_class")
            if self._purpose(classes).positive not in ((), (class_position(self.points_for, predicted),)):
                raise UserError("an alarm's points are for its positive class, so leave out points_for")

    def _written_class(self, training: Training) -> int | None:
        """Return the class that the user's own lines give points for, unless a constraint speaks of the second."""
        text = self._formula_finder().require
        return spoken_class(text, training.labels, headings=self.monotonic_cst is None) if text else None

    def _with_focus(self, training: Training) -> Training:
        if training.n_classes != 2:
            return training
        asked = {} if self.monotonic_cst is None else _constrained_columns(self.monotonic_cst, training.columns)
        if training.positive:
            focus: int | None = training.positive[0]
        elif self.points_for is not None:
            focus = class_position(self.points_for, training.classes)
        elif (focus := self._written_class(training)) is None:
            focus = training.usual_focus() if self.monotonic_cst is None else 1
        return replace(training, focus=focus, monotonic=tuple(asked.items()))

    def _fit(self, given: Training) -> None:
        super()._fit(given)
        if self.model_.monotonic:
            y = self.predicted_classes(given.classes)[1][given.y]
            opposed = _opposed_columns(self.model_, replace(given, class_weight=self.class_weight), y)
            self.model_ = replace(self.model_, opposed=opposed)
