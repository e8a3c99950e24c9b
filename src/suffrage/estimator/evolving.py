"""What the evolutionary classifiers share: operators by name or callable, and the call of the loop."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from numbers import Real
from typing import Any

import numpy as np

from suffrage.constraints import CLASS_WEIGHT, POSITIVE, Limit, number, whole
from suffrage.errors import UserError
from suffrage.estimator.base import ReadableClassifier, make_generator
from suffrage.estimator.formulas.search import FORMULAS, Settings, find_formulas
from suffrage.estimator.stages import Stages, is_staged
from suffrage.estimator.training import Training
from suffrage.evolution import evolve
from suffrage.model.formulas import Term
from suffrage.model.kinds import Structure
from suffrage.operators.individuals import Population
from suffrage.operators.slots import Slots, is_custom
from suffrage.randomness import GLOBALS_IN_USE, seeded_globals

# What the learners that anneal whole models share.
ANNEALING_LIMITS = {
    "penalty": number(0).meant_as("a multiple of the usual price of a condition"),
    "class_weight": CLASS_WEIGHT,
    "effort": POSITIVE,
    "patience": whole(1),
}
FITNESS_WEIGHTS = Limit(
    lambda weights: isinstance(weights, list | tuple) and all(isinstance(w, Real) and w for w in weights),
    "a list with a weight for each objective, such as [1, -1]; in a grid, write [[1, -1]]",
)
STATS = Limit(lambda stats: hasattr(stats, "compile"), "a deap.tools.Statistics or MultiStatistics")


def _flattened(figures: Any, name: str = "") -> dict[str, float]:
    """One number for each name. A chapter's or an array's parts are named as `size_mean` and `mean_0`."""
    if isinstance(figures, Real):
        return {name: float(figures)}
    if not isinstance(figures, Mapping | tuple | list | np.ndarray):
        raise UserError(f"stats must give numbers, but its {name} is {figures!r}")
    parts = figures.items() if isinstance(figures, Mapping) else enumerate(figures)
    named = (_flattened(part, f"{name}_{key}" if name else str(key)) for key, part in parts)
    return {key: value for part in named for key, value in part.items()}


def _record_stats(toolbox: Any, stats: Any) -> None:
    observe: Callable[[Population], Any] = getattr(toolbox, "observe", lambda population: {})

    def observe_with_stats(population: Population) -> dict[str, float]:
        figures, added = observe(population), _flattened(stats.compile(population))
        if taken := added.keys() & {*figures, "gen", "evaluations", "best_fitness", "mean_fitness"}:
            raise UserError(f"the logbook already has a figure named {min(taken)}; register yours by another name")
        return dict(figures) | added

    toolbox.register("observe", observe_with_stats)


def _record_stages(toolbox: Any, stages: Stages, finish: Callable[[Population], Structure]) -> None:
    observe, generations = getattr(toolbox, "observe", None), count()

    def observe_and_record(population: Population) -> Any:
        if is_staged(generation := next(generations)):
            stages[generation] = partial(finish, list(population))  # operators change only clones
        return observe(population) if observe else {}

    toolbox.register("observe", observe_and_record)


class EvolvingClassifier(ReadableClassifier):
    """A learner that hands a toolbox to `evolve`. `_slots` names the operators that its parameters may choose."""

    _slots: Slots
    _stages: Stages | None = None  # Only `fit_with_stages` sets this, and only while it runs.
    limits = {
        "population_size": whole(1, 100_000),
        "generations": whole(0),
        "crossover_rate": number(0, 1),
        "mutation_rate": number(0, 1),
        "max_evaluations": whole(1).or_none(),
        "fitness_weights": FITNESS_WEIGHTS.or_none(),
        "stats": STATS.or_none(),
        "formulas": FORMULAS,
    }

    def fit_with_stages(self, X: Any, y: Any, **fit_params: Any) -> Stages:
        """Fit as usual, and return the models that the search would have ended with at earlier generations."""
        stages: Stages = {}
        # With a positive class there are several searches, and none ends in the final model.
        self._stages = stages if getattr(self, "positive_class", None) is None else None
        try:
            self.fit(X, y, **fit_params)
        finally:
            del self._stages  # They hold the whole search, which must not be kept or pickled with the classifier.
        return stages

    def _choices(self) -> dict[str, Any]:
        choices = {slot: getattr(self, slot) for slot in self._slots.named}
        return {slot: "none" if choice is None else choice for slot, choice in choices.items()}

    def check_parameters(self) -> None:
        super().check_parameters()
        self._slots.check(self._choices())
        Settings.of(getattr(self, "formulas", False))

    def _found_terms(self, training: Training) -> list[Term]:
        return find_formulas(training, Settings.of(self.formulas), make_generator(self.random_state))

    def _fit(self, training: Training) -> None:
        if not any(map(is_custom, self._choices().values())):
            return super()._fit(training)
        # Stock DEAP operators draw from the global generator.
        with GLOBALS_IN_USE, seeded_globals(int(make_generator(self.random_state).integers(2**32))):
            return super()._fit(training)

    def _evolve(
        self,
        toolbox: Any,
        rng: np.random.Generator,
        stop: Callable[[Any], bool] | None,
        generation_gap: float = 1.0,
        finish: Callable[[Population], Structure] | None = None,
    ) -> tuple[Population, Any]:
        """Run the search. `finish` makes a model of a population, which `fit_with_stages` needs."""
        if finish and self._stages is not None:
            _record_stages(toolbox, self._stages, finish)
        if self.stats is not None:
            _record_stats(toolbox, self.stats)
        return evolve(
            toolbox,
            toolbox.population(self.population_size),
            generations=self.generations,
            crossover_rate=self.crossover_rate,
            mutation_rate=self.mutation_rate,
            generation_gap=generation_gap,
            rng=rng,
            stop=stop,
        )
