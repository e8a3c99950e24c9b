"""Fuzzy rules that add points, evolved by NSGA-II on loss and size."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np

from suffrage.constraints import whole
from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.estimator.budgets import Stop
from suffrage.estimator.evidence import weighed_by_evidence
from suffrage.estimator.evolving import EvolvingClassifier, readable
from suffrage.estimator.formulas.finder import FormulaFinder
from suffrage.estimator.formulas.search import Settings
from suffrage.estimator.found import Found
from suffrage.estimator.parameters import Formulas, Operator, Patience, Penalty, Require, with_parameters
from suffrage.estimator.pricing import share_of_errors
from suffrage.estimator.training import Training, class_weights
from suffrage.model.directions import EITHER_WAY
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules
from suffrage.model.kinds import Structure
from suffrage.model.scorecard import Scorecard
from suffrage.model.signatures import Signature
from suffrage.operators.individuals import Population
from suffrage.randomness import make_generator
from suffrage.rules.fuzzy_rules.axes import Axis, find_axes
from suffrage.rules.fuzzy_rules.finishing import Finished, View, finish_front, finished
from suffrage.rules.fuzzy_rules.monotonic import PointsClassifier, directions_of
from suffrage.rules.fuzzy_rules.points import CALIBRATION, MANY_CLASSES, RANKING, TWO_CLASSES, Aim, Regression
from suffrage.rules.fuzzy_rules.prices import Prices
from suffrage.rules.fuzzy_rules.required import Required
from suffrage.rules.fuzzy_rules.sampling import distinct_rows
from suffrage.rules.fuzzy_rules.scorecard_space import ScorecardSpace
from suffrage.rules.fuzzy_rules.seeding import noise_in_labels
from suffrage.rules.fuzzy_rules.space import RuleSetSpace
from suffrage.rules.fuzzy_rules.toolbox import SLOTS, fuzzy_toolbox, priced
from suffrage.rules.fuzzy_rules.tuner import PointsTuner

FEW_ROWS = 30  # fewer rows than this could not repay even one condition at the full price
LEAST_PROGRESS = 1e-4  # the share of the loss that `patience` generations must gain
# The default budget, in sets of rules fitted: a few for any table, and one more for every so many rows of a long one.
FEWEST_FITS, LONG_TABLE, ROWS_A_FIT = 130, 5000, 3
SCORECARD_FITS = 20  # a scorecard's seeding leaves little to find
MOST_WORK = 1.2e8  # fits x rows x classes
# Nats. A signature's scores are held out, but a plain feature's may fit only the takes that training had.
FEATURE_SURCHARGE = 6.0
PROHIBITIVE = 1e9  # nats


def _weights_and_aim(training: Training) -> tuple[Array, Aim]:
    """Return what each row weighs in the search. A row and its augmented rows weigh one row together."""
    weights = weighed_by_evidence(training).row_weights / training.n_variants
    if not training.positive:
        share = round(share_of_errors(class_weights(training)), 2)
        aim = TWO_CLASSES if training.n_classes == 2 else MANY_CLASSES
        return weights, replace(aim, error_price=aim.error_price * share)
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
class FuzzyRulesClassifier(PointsClassifier, EvolvingClassifier):
    """Evolve a few rules whose conditions fade in across a range, and whose points add up.

    With two classes they form a scorecard, which has one curve for each column that it uses.

    Attributes
    ----------
    model_ : Model
        The fitted model, which prints, explains, saves and exports itself.
    classes_ : array
        The classes that it predicts, in the order of the columns of `predict_proba`.
    n_points_ : int
        The model's non-zero points.
    front_ : list of Model
        The models that no smaller one beats on the training rows, smallest first.
    logbook_ : deap.tools.Logbook
        A record of each generation of the search.
    population_ : list
        The individuals of the last generation.
    stop_reason_ : str
        Why the search stopped; see docs/reference/operators.md.
    trade_off_ : list of pairs
        After a fit for `min_recall`: the held-out recall and false-alarm rate of other targets.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> model = FuzzyRulesClassifier(max_size=2, random_state=0).fit(iris.X, iris.y)
    >>> [small.n_conditions_ for small in model.front_[:3]], model.score(iris.X, iris.y) > 0.9
    ([0, 1, 2], True)
    """

    _slots = SLOTS
    _tuner = PointsTuner

    penalty: Penalty = 1.0
    max_size: Annotated[
        int | None, whole(0, 1000).or_none(), "Pick the best model with at most this many conditions instead."
    ] = None
    max_interactions: Annotated[
        int | None, whole(0).or_none(), "The most rules on several columns. With 0, each column has one curve at most."
    ] = None
    require: Require = None
    formulas: Formulas = True
    patience: Patience = 25
    population_size: int = 10
    generations: int = 150
    crossover_rate: float = 0.4
    init: Operator = "greedy"
    mate: Operator = "exchange-rules"
    mutate: Operator = "vary-rules"
    survive: Operator = "front"

    def _formula_finder(self) -> FormulaFinder:
        return FormulaFinder(self.derive, self.require, Settings.of(self.formulas), self.random_state)

    def _learn(self, training: Training) -> Found:
        weights, aim = _weights_and_aim(training)
        required = Required.of(training, directions_of(training))
        while True:
            chosen, front = self._search(required, training, weights, aim)
            # A contradicted rule did the work of others during the search, so those must be found afresh.
            if (settled := required.without_contradictions(chosen.has_points, training.n_classes)) == required:
                return Found(chosen.rules, [one.rules for one in front])
            required = settled

    def _stop(self, regression: Regression) -> Stop:
        """A longer table supports a larger model, which takes longer to find. The work has a ceiling all the same."""
        evidence = float(regression.weights.sum()) * math.sqrt(regression.width)
        work = len(regression.y) * regression.width
        beyond_seeding = min(FEWEST_FITS + max(0.0, evidence - LONG_TABLE) / ROWS_A_FIT, MOST_WORK / work)
        if regression.width == 1:
            beyond_seeding = SCORECARD_FITS
        return Stop(patience=self.patience, tolerance=LEAST_PROGRESS, default_budget=beyond_seeding, after_seeding=True)

    def _search(
        self, required: Required, training: Training, weights: Array, aim: Aim
    ) -> tuple[Finished, list[Finished]]:
        rng = make_generator(self.random_state)
        matrix, regression = distinct_rows(training, weights, rng, aim, required)
        view = View.of(training, matrix, regression)
        axes = _open_axes(find_axes(matrix, training.columns, regression.y, regression.weights), required, training)
        if not axes and training.required:
            raise UserError("no column varies, so there is nothing to learn round the required rules")
        if not axes:
            totals = np.bincount(regression.y, regression.weights, training.n_classes) + 0.01
            points = np.log(totals / totals.min()).round(1)
            constant = Finished(_constant(points.tolist(), view.label), 0.0, 0.0, 0)
            return constant, [constant]
        discount = min(1.0, max(regression.weights.sum(), len(regression.y) / training.n_variants) / FEW_ROWS)
        if any(isinstance(formula, Signature) for formula in training.formulas):
            surcharge = FEATURE_SURCHARGE * discount**2
            axes = [replace(a, surcharge=surcharge) if a.column < training.n_inputs else a for a in axes]
        is_scorecard, evidence = training.n_classes == 2, float(regression.weights.sum())
        prices = Prices.of(
            len(axes), evidence, discount * self.penalty, is_scorecard=is_scorecard, for_ranking=aim is RANKING
        )
        space = (ScorecardSpace if is_scorecard else RuleSetSpace)(
            axes, matrix, regression, training.columns, prices, training.extra_sizes, required, self.max_interactions
        )
        space.allow_for_noise(noise_in_labels(space))
        toolbox = fuzzy_toolbox(space, rng, max_size=self.max_size, **self._choices())
        price = space.prices.condition

        def finish(population: Population) -> Structure:
            sets = [one.scored for one in population]
            if self.max_size is None:
                return finished(priced(sets, price), space, view).rules
            small_enough = [one for one in (space.front()[0], *sets) if one.size <= self.max_size]
            return finished(priced(small_enough, 0), space, view).rules

        population, _ = self._evolve(toolbox, rng, self._stop(regression), finish=finish)
        self.population_ = readable(population, space)
        front = finish_front(space, view)
        if self.max_size is None:
            return min(front, key=lambda one: one.loss + price * one.size), front
        return next((one for one in reversed(front) if one.size <= self.max_size), front[0]), front

    def _fit(self, training: Training) -> None:
        super()._fit(training)
        self.n_points_ = getattr(self.model_.structure, "n_points", 0)  # required rules may leave nothing to add up
        if not hasattr(self, "front_"):
            self.front_ = [self.model_]
