"""Fuzzy rules that add points, evolved by NSGA-II on loss and size."""

import math

import numpy as np

from suffrage.estimator.evolving import EvolvingClassifier, readable
from suffrage.estimator.parameters import Operator, Patience, with_parameters
from suffrage.model.kinds import Structure
from suffrage.operators.individuals import Population
from suffrage.rules.fuzzy_rules.space import FuzzySpace
from suffrage.rules.fuzzy_rules.toolbox import SLOTS, fuzzy_toolbox
from suffrage.rules.fuzzy_rules.tuning import FUZZY
from suffrage.rules.points.finishing import finished
from suffrage.rules.points.regression import Regression
from suffrage.rules.points.sampling import View
from suffrage.rules.points.search import PointsSearchClassifier
from suffrage.rules.points.space import RuleSetSpace
from suffrage.rules.scorecard.space import ScorecardSpace


@with_parameters
class FuzzyRulesClassifier(PointsSearchClassifier, EvolvingClassifier):
    """Evolve a few rules whose conditions fade in across a range, and whose points add up.

    With two classes they form a scorecard, and evolution starts from what `ScorecardClassifier` finds.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> model = FuzzyRulesClassifier(max_size=2, random_state=0).fit(iris.X, iris.y)
    >>> [small.n_conditions_ for small in model.front_[:3]], model.score(iris.X, iris.y) > 0.9
    ([0, 1, 2], True)
    """

    _slots = SLOTS
    _least_progress = FUZZY.least_progress

    patience: Patience = 25
    population_size: int = 10
    generations: int = 150
    crossover_rate: float = 0.4
    init: Operator = "greedy"
    mate: Operator = "exchange-rules"
    mutate: Operator = "vary-rules"
    survive: Operator = "front"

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
        by_default = self._default_budget(space.regression)
        population, _ = self._evolve(
            toolbox, rng, space.budget, finish=finish, default_budget=by_default, after_seeding=True
        )
        self.population_ = readable(population, space)
