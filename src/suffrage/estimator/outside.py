"""The base class that makes any search loop, such as one of DEAP's, a classifier on a budget."""

import math
import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from suffrage.budget import Budget, Clock
from suffrage.constraints import whole
from suffrage.data.columns import Array
from suffrage.data.limits import check_size
from suffrage.errors import UserError
from suffrage.estimator.base import TableClassifier
from suffrage.estimator.encoding import Number, find_features
from suffrage.estimator.parameters import MaxSeconds, with_parameters
from suffrage.estimator.stages import Stage, Stages
from suffrage.estimator.tracking_hook import IDLE, Member, Tracker
from suffrage.estimator.training import Training
from suffrage.model.conditions import Condition, Ranges, quoted
from suffrage.randomness import GLOBALS_IN_USE, seed_from, seeded_globals

DEFAULT_EVALUATIONS = 10_000


@dataclass(frozen=True)
class Inputs:
    """How a table becomes plain numbers. A number's gap becomes its median, and the `flags` follow as 0 and 1."""

    medians: dict[int, float]
    flags: list[Condition]
    names: list[str]

    @classmethod
    def of(cls, training: Training) -> "Inputs":
        medians, flags = {}, list[Condition]()
        for feature in find_features(training.matrix, training.columns):
            if not isinstance(feature, Number):
                flags.append(feature)
                continue
            is_gap = np.isnan(values := training.matrix[:, feature.column])
            medians[feature.column] = 0.0 if is_gap.all() else float(np.median(values[~is_gap]))
            flags += [Ranges(feature.column, (), missing=True)] if is_gap.any() else []
        names = [quoted(training.columns[at].name) for at in medians]
        return cls(medians, flags, names + [f"({flag.text(training.columns[flag.column])})" for flag in flags])

    def of_rows(self, matrix: Array) -> Array:
        check_size(len(matrix), len(self.names))
        numbers = [np.nan_to_num(matrix[:, at], nan=median) for at, median in self.medians.items()]
        return np.array([*numbers, *(flag.holds(matrix[:, flag.column]) for flag in self.flags)], dtype=float).T


@with_parameters
class SearchClassifier(TableClassifier):
    """Make any search a classifier: write `search` and `classify`, and pass the fitness function through `track`.

    A subclass declares its own parameters as fields, such as `population_size: int = 100`. See docs/tutorials/deap.md.

    Attributes
    ----------
    best_ : object
        The individual that classifies.
    pareto_front_ : list of pairs
        Each `individual` that no other beat, with its `fitness`. With one objective there is only one.
    input_names_ : list of str
        What the columns of the `X` that `search` and `classify` get stand for.
    evaluations_ : int
        How often the fitness was computed.
    stop_reason_ : str
        Why the search stopped.
    """

    idle_seconds: ClassVar[float] = 10.0  # A loop that evaluates nothing for this long is ended.

    max_evaluations: Annotated[
        int | None, whole(1).or_none(), f"The most calls of the fitness. With no limit set, {DEFAULT_EVALUATIONS:,}."
    ] = None
    max_seconds: MaxSeconds = None
    patience: Annotated[
        int | None, whole(1).or_none(), "The search stops after this many evaluations that found nothing better."
    ] = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "__init__" not in vars(cls):
            dataclass(kw_only=True, eq=False, repr=False)(cls)

    def search(self, X: Array, y: Array, track: Callable[..., Callable[..., Any]]) -> None:
        """Run any loop that scores its individuals by `track(fitness)`. It is ended when the budget is spent.

        X has only numbers, and y has each row's class as a position in `classes_`. The global generators are seeded.
        """
        raise NotImplementedError

    def classify(self, individual: Any, X: Array) -> Any:
        """Give each row's class as a position in `classes_`, or else a row of probabilities."""
        raise NotImplementedError

    def text(self, individual: Any) -> str:
        """Write an individual for people to read."""
        return str(individual)

    def size(self, individual: Any) -> int | None:
        """Count an individual's parts, which a report sets beside other models' conditions. None means unknown."""
        return None

    def choose(self, front: list[Member]) -> Member:
        """Pick the member that classifies. The front starts with the best by the first objective."""
        return front[0]

    def describe(self) -> str:
        """Write the fitted model for people to read."""
        check_is_fitted(self, "best_")
        return self.text(self.best_)

    @property
    def n_conditions_(self) -> int | None:
        check_is_fitted(self, "best_")
        return self.size(self.best_)

    def fit_with_stages(self, X: Any, y: Any, **fit_params: Any) -> Stages:
        """Fit as usual, and return the models that the search would have ended with after fewer evaluations."""
        self.fit(X, y, **fit_params)
        return [
            Stage(None, evaluations, seconds, partial(self._predict_by, front))
            for evaluations, seconds, front in self._snapshots
        ]

    def _predict_by(self, front: list[Member], X: Any) -> Array:
        earlier = copy(self)
        earlier.best_ = self.best_ if front is self.pareto_front_ else self.choose(front).individual
        return earlier.predict(X)

    def _checked_and_encoded(self, *arguments: Any, **options: Any) -> Training:
        clock = Clock(self.max_seconds)  # Encoding takes time too.
        training = super()._checked_and_encoded(*arguments, **options)
        has_limit = (self.max_evaluations, self.max_seconds, self.patience) != (None, None, None)
        default = math.inf if has_limit else DEFAULT_EVALUATIONS
        budget = Budget(self.max_evaluations or math.inf, clock, self.patience, default_budget=default)
        return replace(training, budget=budget)

    def _fit(self, training: Training) -> None:
        budget = training.budget
        self._inputs, tracker = Inputs.of(training), Tracker(budget, self.idle_seconds)
        self.input_names_, X = self._inputs.names, self._inputs.of_rows(training.matrix)
        with GLOBALS_IN_USE, seeded_globals(seed_from(self.random_state)):
            tracker.run(partial(self.search, X, training.y.copy(), tracker.track))
        if not budget.evaluations:
            raise UserError("the search scored nothing; use toolbox.register('evaluate', track(fitness))")
        if not (front := tracker.front):
            raise UserError(f"all {budget.evaluations} evaluations gave NaN or failed, so there is no best individual")
        if tracker.stop_reason == IDLE:
            warnings.warn(
                f"the loop was ended after {budget.evaluations} evaluations, since it made no more for "
                f"{self.idle_seconds:g} s; if it was only slow, raise the class's idle_seconds",
                stacklevel=3,
            )
        self.pareto_front_, self.evaluations_, self.stop_reason_ = front, budget.evaluations, tracker.stop_reason
        self.best_ = self.choose(front).individual
        earlier = (one for one in tracker.snapshots if one.evaluations < budget.evaluations)
        self._snapshots = [*earlier, (budget.evaluations, budget.clock.seconds, front)]

    def _probabilities(self, matrix: Array) -> Array:
        answers, n_classes = np.asarray(self.classify(self.best_, self._inputs.of_rows(matrix))), len(self.classes_)
        if answers.shape == (len(matrix), n_classes) and (answers >= 0).all() and np.allclose(answers.sum(axis=1), 1):
            return answers.astype(float)
        # A formula that reads no column gives one answer for all rows.
        if answers.shape in ((), (len(matrix),)) and np.isin(answers, range(n_classes)).all():
            return np.asarray(np.eye(n_classes)[np.broadcast_to(answers, len(matrix)).astype(int)])
        raise UserError(
            f"classify must give each row a class from 0 to {n_classes - 1}, or {n_classes} probabilities that add up "
            "to 1; compare a score with a threshold, or take its argmax"
        )
