"""Fuzzy rules that add points, evolved by NSGA-II on loss and size."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from suffrage.constraints import CLASS_WEIGHT, whole
from suffrage.data.columns import Array, Column
from suffrage.errors import UserError
from suffrage.estimator.base import make_generator
from suffrage.estimator.budgets import stalled
from suffrage.estimator.evolving import ANNEALING_LIMITS
from suffrage.estimator.recall import WeightedRowsClassifier, highest_threshold
from suffrage.estimator.required_rules import REQUIRE, required_rules
from suffrage.estimator.training import Training, class_weights
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules
from suffrage.model.kinds import Structure
from suffrage.model.signatures import Signature
from suffrage.operators.individuals import Population
from suffrage.rules.fuzzy_rules.axes import find_axes
from suffrage.rules.fuzzy_rules.finishing import finish_front, finished
from suffrage.rules.fuzzy_rules.monotonic import EITHER_WAY, MONOTONIC, constrained_columns, directions_of
from suffrage.rules.fuzzy_rules.points import ACCURACY, CALIBRATION, RANKING, Aim, Regression
from suffrage.rules.fuzzy_rules.required import Required
from suffrage.rules.fuzzy_rules.sampling import distinct_rows
from suffrage.rules.fuzzy_rules.space import RuleSetSpace
from suffrage.rules.fuzzy_rules.toolbox import SLOTS, fuzzy_toolbox, priced
from suffrage.rules.fuzzy_rules.tuner import PointsTuner

PRICE = 0.24  # nats a condition, times the log of rows x columns
SHORT_TABLE, PRICE_GROWTH = 3000, 0.15  # a longer table gets a longer search, which finds more by chance
FEW_ROWS = 30  # fewer rows than this could not repay even one condition at the full price
LEAST_PROGRESS = 1e-4  # the share of the loss that `patience` generations must gain
# The default budget, in sets of rules fitted: a few for any table, and one more for every so many rows of a long one.
FEWEST_FITS, LONG_TABLE, ROWS_A_FIT = 130, 5000, 3
MOST_WORK = 1.2e8  # fits x rows x classes
# Nats. A signature's scores are held out, but a plain feature's may fit only the takes that training had.
FEATURE_SURCHARGE = 6.0


class Found(NamedTuple):
    """What a search ends with. `front` holds the best rules of each size, smallest first."""

    chosen: FuzzyRules
    front: list[FuzzyRules]


@cache
def _threads() -> Any:
    return ThreadpoolController()


class FuzzyRulesClassifier(WeightedRowsClassifier):
    """Evolve a few rules whose conditions fade in across a range, and whose points add up.

    Parameters
    ----------
    penalty : float
        Scales the price of a condition, which picks the model from the front.
    max_size : int, optional
        Pick the best model with at most this many conditions instead.
    class_weight : dict or "balanced", optional
        What a row of each class counts for.
    positive_class : label or list of labels, optional
        The classes that must not be missed. The rules then tell them from the rest, and `front_` holds only the
        chosen model, since the decision threshold is its own.
    min_recall : float
        The share of new positive rows to catch. 1 means as few misses as the data can support.
    cost : float, optional
        Instead of `min_recall`: how many false alarms a missed positive is worth.
    flag : float, optional
        Instead of `min_recall`: the share of the rows to flag as positive.
    confidence : float, optional
        How sure to be of at least that recall. By default it is kept on average.
    recall_on : "held-out" or "training"
        The rows that the recall is set on. The second is Mendoza's rule, and promises nothing about new rows.
    require : str, optional
        Rules to keep as they are written; see docs/editing-rules.md.
    monotonic_cst : dict or list, optional
        By column: 1 if more of it may never lower the positive class's probability, and -1 if it may never raise it.
        It needs two classes. Without a `positive_class`, the second counts as positive, as in scikit-learn.
    patience, max_evaluations : int, int or None
        The search stops after this many generations without progress, or this many sets of rules fitted. The default
        budget suits the table's length.
    population_size, generations, crossover_rate, mutation_rate : int, int, float, float
        The genetic algorithm's size, its longest run, and the chances that a pair mates and that a child mutates.
    select, mate, mutate : str or callable
        The operators; see docs/operators.md.
    formulas : bool or dict
        Whether to evolve formulas of the numeric columns. A dictionary sets that search; see docs/formulas.md.
    stats : deap.tools.Statistics, optional
        Further figures for each generation's record in `logbook_`.
    derive : dict, optional
        Formulas of your own to offer it, as in {"power": "torque * speed"}.
    random_state : int, optional
        Fixes the result.

    Attributes
    ----------
    model_ : Model
        The fitted model, which prints, explains, saves and exports itself.
    classes_ : array
        The classes that it predicts, in the order of the columns of `predict_proba`.
    n_rules_, n_conditions_ : int
        The model's size.
    n_points_ : int
        The model's non-zero points.
    front_ : list of Model
        The models that no smaller one beats on the training rows, smallest first.
    logbook_ : deap.tools.Logbook
        A record of each generation of the search.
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
    _tells_positives_apart = False
    _has_smooth_scores = True
    limits = {
        **{name: ANNEALING_LIMITS[name] for name in ("penalty", "patience")},
        "max_size": whole(0, 1000).or_none(),
        "class_weight": CLASS_WEIGHT,
        "require": REQUIRE.or_none(),
        "monotonic_cst": MONOTONIC.or_none(),
    }

    def __init__(
        self,
        *,
        penalty: float = 1.0,
        max_size: int | None = None,
        class_weight: Any = None,
        positive_class: Any = None,
        min_recall: float = 0.95,
        cost: float | None = None,
        flag: float | None = None,
        confidence: float | None = None,
        recall_on: str = "held-out",
        require: str | None = None,
        monotonic_cst: Any = None,
        population_size: int = 10,
        generations: int = 150,
        patience: int = 25,
        max_evaluations: int | None = None,
        crossover_rate: float = 0.4,
        mutation_rate: float = 1.0,
        select: Any = "random",
        mate: Any = "exchange-rules",
        mutate: Any = "vary-rules",
        formulas: Any = True,
        stats: Any = None,
        derive: Mapping[str, str] | None = None,
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.max_size = max_size
        self.class_weight = class_weight
        self.positive_class = positive_class
        self.min_recall = min_recall
        self.cost = cost
        self.flag = flag
        self.confidence = confidence
        self.recall_on = recall_on
        self.require = require
        self.monotonic_cst = monotonic_cst
        self.population_size = population_size
        self.generations = generations
        self.patience = patience
        self.max_evaluations = max_evaluations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.select = select
        self.mate = mate
        self.mutate = mutate
        self.formulas = formulas
        self.stats = stats
        self.derive = derive
        self.random_state = random_state

    def check_against(self, columns: list[str], classes: Array) -> None:
        super().check_against(columns, classes)
        if self.monotonic_cst is not None:
            constrained_columns(self.monotonic_cst, [Column(name, "numeric") for name in columns])
            if len(classes) > 2 and self.positive_class is None:
                raise UserError("a monotonic constraint needs two classes; name one against the rest with --positive")

    def _weights(self, training: Training) -> Array:
        """A row and its augmented rows weigh one row together."""
        return np.asarray(
            training.row_weights * class_weights(self.class_weight, training)[training.y] / training.n_variants
        )

    def _tuner(self, training: Training) -> PointsTuner:
        (positive,) = training.positive
        is_positive, weights = training.y == positive, self._weights(training)
        searched = weights
        if self._aims_at_recall and self.class_weight is None:  # the two sides count alike, within reason
            odds = np.clip(weights[~is_positive].sum() / weights[is_positive].sum(), 0.1, 10)
            searched = weights * np.where(is_positive, odds, 1.0)
            searched *= weights.sum() / searched.sum()
        rules = self._search(training, searched, RANKING if self._aims_at_recall else CALIBRATION).chosen
        return PointsTuner(rules, positive).calibrated(training.matrix, is_positive, weights)

    def _for_cost_or_share(self, training: Training) -> Structure:
        if self.cost is None:
            return self._flagging(self._tuner(training), training)
        # With calibrated probabilities, this threshold has the least expected cost (Elkan 2001).
        return self._tuner(training).at_probability(float(f"{1 / (1 + self.cost):.3g}"))

    def _on_training_rows(self, training: Training) -> FuzzyRules:
        tuner, positives = self._tuner(training), np.isin(training.y, training.positive)
        scores, weights = tuner.scores(training.matrix[positives]), training.row_weights[positives]
        return tuner.at(highest_threshold(scores, weights, 1 - self.min_recall))

    def _learn(self, training: Training) -> FuzzyRules:
        return self._search(training, self._weights(training), ACCURACY).chosen

    def _structure_and_front(self, training: Training) -> tuple[Structure, Sequence[Structure]]:
        if training.positive:  # A decision threshold belongs to one model, so no other is offered.
            return self._structure(training), ()
        return self._search(training, self._weights(training), ACCURACY)

    def _stop(self, regression: Regression) -> Callable[[Any], bool]:
        """A longer table supports a larger model, which takes longer to find. The work has a ceiling all the same."""
        evidence = float(regression.weights.sum()) * math.sqrt(regression.width)
        work = len(regression.y) * regression.width
        beyond_seeding = min(FEWEST_FITS + max(0.0, evidence - LONG_TABLE) / ROWS_A_FIT, MOST_WORK / work)
        has_stalled = stalled(self.patience, self.max_evaluations or math.inf, LEAST_PROGRESS)

        def stop(logbook: Any) -> bool:
            spent = logbook[-1]["evaluations"] - logbook[0]["evaluations"]
            return has_stalled(logbook) or (self.max_evaluations is None and spent >= beyond_seeding)

        return stop

    def _search(self, training: Training, weights: Array, aim: Aim) -> Found:
        written = required_rules(self.require, training, self._target)
        required = Required.of(written, directions_of(self.monotonic_cst, training), training.n_classes)
        while True:
            found = self._search_round(required, training, weights, aim)
            # A contradicted rule did the work of others during the search, so those must be found afresh.
            if (settled := required.without_contradictions(found.chosen)) == required:
                return found
            required = settled

    def _search_round(self, required: Required, training: Training, weights: Array, aim: Aim) -> Found:
        rng = make_generator(self.random_state)
        directions = directions_of(self.monotonic_cst, training)
        matrix, regression = distinct_rows(training, weights, rng, aim, required)
        axes = find_axes(matrix, training.columns, regression.y, regression.weights)
        axes = [replace(a, direction=directions[a.column]) for a in axes if directions[a.column] != EITHER_WAY]
        if not axes and self.require is not None:
            raise UserError("no column varies, so there is nothing to learn round the required rules")
        if not axes:
            totals = np.bincount(regression.y, regression.weights, training.n_classes) + 0.01
            points = np.log(totals / totals.min()).round(1)
            constant = FuzzyRules((FuzzyRule((), tuple(points.tolist())),))
            return Found(constant, [constant])
        discount = min(1.0, regression.weights.sum() / FEW_ROWS)
        if any(isinstance(formula, Signature) for formula in training.formulas):
            surcharge = FEATURE_SURCHARGE * discount**2
            axes = [replace(a, surcharge=surcharge) if a.column < training.n_inputs else a for a in axes]
        price = discount * self.penalty * PRICE * math.log(len(axes) * max(2, regression.weights.sum()))
        price *= max(1.0, regression.weights.sum() / SHORT_TABLE) ** PRICE_GROWTH
        with _threads().limit(limits=1, user_api="blas"):  # the matrices are small, and threads would change the sums
            space = RuleSetSpace(axes, matrix, regression, training.columns, training.extra_sizes, price, required)
            toolbox = fuzzy_toolbox(space, rng, price=price, max_size=self.max_size, **self._choices())

            def finish(population: Population) -> FuzzyRules:
                sets = [one.scored for one in population]
                if self.max_size is None:
                    return finished(priced(sets, aim.price_share * price), space).rules
                small_enough = [one for one in (space.front()[0], *sets) if one.size <= self.max_size]
                return finished(priced(small_enough, 0), space).rules

            _, self.logbook_ = self._evolve(toolbox, rng, self._stop(regression), finish=finish)
            front = finish_front(space)
        if self.max_size is None:
            chosen = min(front, key=lambda one: one.loss + aim.price_share * price * one.size)
        else:
            chosen = next((one for one in reversed(front) if one.size <= self.max_size), front[0])
        return Found(chosen.rules, [one.rules for one in front])

    def _fit(self, training: Training) -> None:
        super()._fit(training)
        chosen: Any = self.model_.structure
        self.n_points_ = chosen.n_points
        if self.positive_class is not None:
            self.front_ = [self.model_]
