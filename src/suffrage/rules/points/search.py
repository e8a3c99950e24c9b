"""The steps round a search for rules that add points: weighing the rows, setting prices, and picking a size."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

import numpy as np

from suffrage.budget import NOTHING_LEFT, Budget, BudgetSpent
from suffrage.constraints import whole
from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.estimator.budgeted import BudgetedClassifier
from suffrage.estimator.evidence import weighed_by_evidence
from suffrage.estimator.formulas.finder import FormulaFinder
from suffrage.estimator.formulas.search import Settings
from suffrage.estimator.parameters import Formulas, Penalty, Require, with_parameters
from suffrage.estimator.pricing import share_of_errors
from suffrage.estimator.search_result import SearchResult
from suffrage.estimator.training import Training, class_weights
from suffrage.model.directions import EITHER_WAY
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules
from suffrage.model.scorecard import Scorecard
from suffrage.randomness import make_generator
from suffrage.rules.points.axes import Axis, find_axes
from suffrage.rules.points.finishing import FrontModel, finish_front, finished
from suffrage.rules.points.growth import noise_in_labels
from suffrage.rules.points.monotonic import PointsClassifier, directions_of
from suffrage.rules.points.prices import usual_price
from suffrage.rules.points.regression import CALIBRATION, MANY_CLASSES, RANKING, TWO_CLASSES, Penalties
from suffrage.rules.points.required import Required
from suffrage.rules.points.sampling import View, distinct_rows
from suffrage.rules.points.space import RuleSetSpace
from suffrage.rules.points.tuner import PointsTuner
from suffrage.rules.points.tuning import POINTS

PROHIBITIVE = 1e9  # nats
SHARE_BEFORE_REPEAT = 0.92  # of the budget, for a search that a contradicted rule may make us repeat


def _weights_and_penalties(training: Training) -> tuple[Array, Penalties]:
    """Return what each row weighs in the search. A row and its augmented rows weigh one row together."""
    weights = weighed_by_evidence(training).row_weights / training.n_variants
    if not training.positive:
        share = round(share_of_errors(class_weights(training)), 2)
        penalties = TWO_CLASSES if training.n_classes == 2 else MANY_CLASSES
        return weights, replace(penalties, error_price=penalties.error_price * share)
    if training.purpose.recall is None:
        return weights, CALIBRATION
    if training.class_weight is not None:
        return weights, RANKING
    # The two sides count alike, within reason.
    odds = np.clip(weights[~training.is_positive].sum() / weights[training.is_positive].sum(), 0.1, 10)
    evened = weights * np.where(training.is_positive, odds, 1.0)
    return evened * (weights.sum() / evened.sum()), RANKING


def _open_axes(axes: list[Axis], required: Required, training: Training) -> list[Axis]:
    """Keep the axes that the search may use, each with its direction."""
    directions, closed = directions_of(training), required.closed_columns(training)
    kept = [axis for axis in axes if axis.column not in closed and directions[axis.column] != EITHER_WAY]
    if not kept:  # the start is still to be fitted, and a search needs an axis
        return [replace(axis, surcharge=PROHIBITIVE) for axis in axes[:1]]
    return [replace(axis, direction=directions[axis.column]) for axis in kept]


def _constant(points: list[float], label: int) -> FuzzyRules | Scorecard:
    if len(points) == 2:
        return Scorecard(label, points[label] - points[1 - label])
    return FuzzyRules((FuzzyRule((), tuple(points)),))


@with_parameters
class PointsSearchClassifier(PointsClassifier, BudgetedClassifier):
    """A learner that searches for rules of every size, and picks one set of them.

    Attributes
    ----------
    n_points_ : int
        The model's non-zero points.
    front_ : list of Model
        The models that no smaller one beats on the training rows, smallest first.
    """

    _tuner = PointsTuner
    _has_front = True

    penalty: Penalty = 1.0
    max_size: Annotated[
        int | None, whole(0, 1000).or_none(), "Pick the best model with at most this many conditions instead."
    ] = None
    max_interactions: Annotated[
        int | None, whole(0).or_none(), "The most rules on several columns. With 0, each column has one curve at most."
    ] = None
    require: Require = None
    formulas: Formulas = True

    def _kind_of_space(self, n_classes: int) -> type[RuleSetSpace]:
        raise NotImplementedError

    def _search(self, space: Any, view: View, rng: np.random.Generator) -> None:
        """Fit sets of rules in the space, which keeps the best of each size."""
        raise NotImplementedError

    @staticmethod
    def _widen_front(space: Any, max_size: int | None) -> None:
        """Fit the sets that only the front needs, which a search leaves out if `space.defers_front`."""
        raise NotImplementedError

    def _searches_in_full(self, budget: Budget) -> bool:
        """Say whether the user asked for a search, which then takes no shortcut."""
        return budget.is_limited or (self.max_size or 0) > POINTS.shortest_front

    def _formula_finder(self) -> FormulaFinder:
        return FormulaFinder(self.derive, self.require, Settings.of(self.formulas), self.random_state)

    def _learn(self, training: Training) -> SearchResult:
        weights, penalties = _weights_and_penalties(training)
        required = Required.of(training, directions_of(training))
        while True:
            chosen, front = self._front(required, training, weights, penalties)
            # A contradicted rule did the work of others during the search, so those must be found afresh.
            if (settled := required.without_contradictions(chosen.has_points, training.n_classes)) == required:
                return SearchResult(chosen.rules, lambda: [one.rules for one in front()])  # noqa: B023
            required = settled

    def _front(
        self, required: Required, training: Training, weights: Array, penalties: Penalties
    ) -> tuple[FrontModel, Callable[[], list[FrontModel]]]:
        """Search, and return the chosen model with a function that finishes the others."""
        rng = make_generator(self.random_state)
        matrix, regression = distinct_rows(training, weights, rng, penalties, required)
        view = View.of(training, matrix, regression)
        axes = _open_axes(find_axes(matrix, training.columns, regression.y, regression.weights), required, training)
        if not axes and training.required:
            raise UserError("no column varies, so there is nothing to learn round the required rules")
        if not axes:
            totals = np.bincount(regression.y, regression.weights, training.n_classes) + 0.01
            points = np.log(totals / totals.min()).round(1)
            constant = FrontModel(_constant(points.tolist(), view.label), 0.0, 0)
            return constant, lambda: [constant]
        discount = min(1.0, max(regression.weights.sum(), len(regression.y) / training.n_variants) / POINTS.few_rows)
        kind, scale = self._kind_of_space(training.n_classes), discount * self.penalty
        usual = usual_price(len(axes), float(regression.weights.sum()), scale)
        prices = kind.prices_for(usual, scale, for_ranking=penalties is RANKING)
        budget = training.budget.part(SHARE_BEFORE_REPEAT if required.open else 1)
        columns, extra_sizes = training.columns, training.extra_sizes
        space = kind(axes, matrix, regression, columns, prices, extra_sizes, required, self.max_interactions, budget)
        space.allow_for_noise(noise_in_labels(space))
        space.defers_front = not self._searches_in_full(budget)
        self.stop_reason_ = NOTHING_LEFT  # unless the search gives a reason of its own
        try:
            self._search(space, view, rng)
        except BudgetSpent:
            self.stop_reason_ = budget.stop_reason()
        widen_front, max_size = self._widen_front, self.max_size
        chosen = finished(space.chosen(), space, view) if max_size is None else None

        @cache
        def front() -> list[FrontModel]:
            if space.defers_front:
                space.budget = Budget()  # The fit may be over, and its evaluations counted.
                widen_front(space, max_size)
            return finish_front(space, view, chosen)

        return chosen or next((one for one in reversed(front()) if one.size <= (max_size or 0)), front()[0]), front

    def _fit(self, training: Training) -> None:
        super()._fit(training)
        structure = self.model_.structure  # Required rules may leave nothing to add up, and so no front.
        self.n_points_ = structure.n_points if isinstance(structure, FuzzyRules | Scorecard) else 0
