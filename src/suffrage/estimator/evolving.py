"""What the evolutionary classifiers share: operators by name or callable, and the call of the loop."""

from collections.abc import Callable
from typing import Any

import numpy as np

from suffrage.estimator.base import ReadableClassifier, Training, make_generator
from suffrage.evolution import Population, evolve
from suffrage.operators.slots import Slots, is_custom
from suffrage.randomness import seeded_globals


class EvolvingClassifier(ReadableClassifier):
    _slots: Slots

    def _choices(self) -> dict[str, Any]:
        choices = {slot: getattr(self, slot) for slot in self._slots.named}
        return {slot: "none" if choice is None else choice for slot, choice in choices.items()}

    def check_parameters(self) -> None:
        super().check_parameters()
        self._slots.check(self._choices())

    def _fit(self, training: Training) -> None:
        if not any(map(is_custom, self._choices().values())):
            return super()._fit(training)
        # Stock DEAP operators draw from the global generator.
        with seeded_globals(int(make_generator(self.random_state).integers(2**32))):
            return super()._fit(training)

    def _evolve(
        self, toolbox: Any, rng: np.random.Generator, stop: Callable[[Any], bool] | None, generation_gap: float = 1.0
    ) -> tuple[Population, Any]:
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
