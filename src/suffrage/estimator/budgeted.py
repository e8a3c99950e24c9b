"""What the learners that search share: one budget for a whole fit."""

import math
from dataclasses import replace
from typing import Any

from suffrage.budget import Budget, Clock
from suffrage.errors import UserError
from suffrage.estimator.base import ReadableClassifier
from suffrage.estimator.parameters import MaxEvaluations, MaxSeconds, with_parameters
from suffrage.estimator.threshold import searches_for
from suffrage.estimator.training import Training


@with_parameters
class BudgetedClassifier(ReadableClassifier):
    """A learner whose search charges `training.budget`.

    Attributes
    ----------
    evaluations_ : int
        How many models the fit scored, in all its steps.
    stop_reason_ : str
        Why the search stopped; see docs/reference/operators.md.
    """

    max_evaluations: MaxEvaluations = None
    max_seconds: MaxSeconds = None

    def _least_evaluations(self) -> int:
        """Say how many evaluations one search needs to give a model."""
        return 1

    def _check_budget(self, searches: int) -> None:
        least = searches * self._least_evaluations()
        if self.max_evaluations is not None and self.max_evaluations < least:
            sharing = f", since the search and {searches - 1} inner folds share it" if searches > 1 else ""
            raise UserError(
                f"max_evaluations={self.max_evaluations} is too small for a first model; give at least {least}{sharing}"
            )

    def _checked_and_encoded(self, *arguments: Any, **options: Any) -> Training:
        clock = Clock(self.max_seconds)  # Encoding takes time too.
        training = super()._checked_and_encoded(*arguments, **options)
        return replace(training, budget=Budget(self.max_evaluations or math.inf, clock))

    def _fit(self, given: Training) -> None:
        self._check_budget(searches_for(self._purpose(given.classes)))
        self.stop_reason_ = "nothing to search"
        super()._fit(given)
        self.evaluations_ = given.budget.evaluations
