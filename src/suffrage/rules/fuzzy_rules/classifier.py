"""Fuzzy rules that add points, evolved by NSGA-II on loss and size."""

import math
from collections.abc import Collection
from dataclasses import fields
from typing import Annotated, Any

import numpy as np

from suffrage.budget import Budget
from suffrage.constraints import FLAG
from suffrage.estimator.budgeted import BudgetedClassifier
from suffrage.estimator.evolving import EvolvingClassifier, readable
from suffrage.estimator.parameters import Operator, Patience, with_parameters
from suffrage.model.kinds import Structure
from suffrage.operators.individuals import Population
from suffrage.rules.fuzzy_rules.space import FuzzySpace, widen_rule_sets
from suffrage.rules.fuzzy_rules.toolbox import SLOTS, fuzzy_toolbox
from suffrage.rules.fuzzy_rules.tuning import FUZZY
from suffrage.rules.points.finishing import finished
from suffrage.rules.points.regression import Regression
from suffrage.rules.points.sampling import View
from suffrage.rules.points.search import PointsSearchClassifier
from suffrage.rules.points.space import RuleSetSpace
from suffrage.rules.scorecard.seeding import widen_scorecards
from suffrage.rules.scorecard.space import ScorecardSpace

_SHARED_PARAMETERS = {"stats", *(field.name for field in fields(BudgetedClassifier))}
EVOLUTION_PARAMETERS = [field.name for field in fields(EvolvingClassifier) if field.name not in _SHARED_PARAMETERS]


@with_parameters
class FuzzyRulesClassifier(PointsSearchClassifier, EvolvingClassifier):
    """Evolve a few rules whose conditions fade in across a range, and whose points add up.

    With two classes they form a scorecard, as `ScorecardClassifier` finds it. With more, evolution goes on from a
    greedy start for as long as it gains quickly. With `full_search`, a budget, or another value for a parameter of
    evolution, it runs in full.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> model = FuzzyRulesClassifier(max_size=2, random_state=0).fit(iris.X, iris.y)
    >>> [small.n_conditions_ for small in model.front_[:3]], model.score(iris.X, iris.y) > 0.9
    ([0, 1, 2], True)
    """

    _slots = SLOTS

    patience: Patience = 25
    population_size: int = 10
    generations: int = 150
    crossover_rate: float = 0.4
    init: Operator = "greedy"
    mate: Operator = "exchange-rules"
    mutate: Operator = "vary-rules"
    survive: Operator = "front"
    full_search: Annotated[
        bool, FLAG, "Whether to evolve in full even if every parameter of evolution has its default value."
    ] = False

    def implied_by(self, names: Collection[str]) -> dict[str, Any]:
        """Search in full for a named default too, or a sweep would set a quick search against full ones."""
        return {"full_search": True} if set(names) & set(EVOLUTION_PARAMETERS) else {}

    def _searches_in_full(self, budget: Budget) -> bool:
        return self.full_search or super()._searches_in_full(budget) or any(map(self._is_set, EVOLUTION_PARAMETERS))

    def _limit(self, name: str, budget: Budget) -> int | None:
        """Leave a quick search the patience that `_search` gave its budget."""
        return None if name == "patience" and not self._searches_in_full(budget) else super()._limit(name, budget)

    @staticmethod
    def _widen_front(space: RuleSetSpace, max_size: int | None) -> None:
        if isinstance(space, ScorecardSpace):
            widen_scorecards(space, max_size)
        else:
            widen_rule_sets(space)

    def _default_budget(self, regression: Regression) -> float:
        """A longer table supports a larger model, which takes longer to find. The work has a ceiling all the same."""
        evidence = float(regression.weights.sum()) * math.sqrt(regression.width)
        work = len(regression.y) * regression.width
        beyond_seeding = min(
            FUZZY.fewest_fits + max(0.0, evidence - FUZZY.long_table) / FUZZY.rows_a_fit, FUZZY.most_work / work
        )
        return FUZZY.scorecard_fits if regression.width == 1 else beyond_seeding

    def _kind_of_space(self, n_classes: int) -> type[RuleSetSpace]:
        return ScorecardSpace if n_classes == 2 else FuzzySpace

    def _search(self, space: RuleSetSpace, view: View, rng: np.random.Generator) -> None:
        def finish(population: Population) -> Structure:
            sets = [one.scored for one in population]
            if self.max_size is None:
                return finished(min(sets, key=space.merit), space, view).rules
            small_enough = [one for one in (space.front()[0], *sets) if one.size <= self.max_size]
            return finished(min(small_enough, key=lambda one: one.loss), space, view).rules

        toolbox = fuzzy_toolbox(space, rng, max_size=self.max_size, **self._choices())
        by_default, progress = self._default_budget(space.regression), FUZZY.least_progress
        if space.defers_front:  # The user asked for no search, so it goes on only while it pays.
            by_default, progress = by_default * (space.regression.width > 1), FUZZY.quick_progress
            space.budget.patience = int(np.clip(by_default / FUZZY.fits_a_wait, *FUZZY.quick_patience))
        self._least_progress = progress  # type: ignore[misc]
        population, _ = self._evolve(
            toolbox, rng, space.budget, finish=finish, default_budget=by_default, after_seeding=True
        )
        self.population_ = readable(population, space)
