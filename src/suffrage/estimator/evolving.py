"""What the evolutionary classifiers share: operators by name or callable, and the call of the loop."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from numbers import Real
from typing import Annotated, Any, ClassVar

import numpy as np

from suffrage.budget import Budget
from suffrage.constraints import Limit, number, whole
from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.estimator.budgeted import BudgetedClassifier
from suffrage.estimator.parameters import Operator, Patience, with_parameters
from suffrage.estimator.stages import Stage, Stages, is_staged
from suffrage.estimator.training import Training
from suffrage.evolution import MIGRATION_INTERVAL, evolve
from suffrage.model.kinds import Structure
from suffrage.operators.individuals import Genes, Population, fittest
from suffrage.operators.slots import Slots, is_custom
from suffrage.public_model import Model
from suffrage.randomness import GLOBALS_IN_USE, seed_from, seeded_globals

LEAST_PROGRESS = 0.001  # the share of its score that a search must gain in `patience` generations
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


def _best_score(logbook: Any, population: Population) -> float:
    """Read the last generation's loss, or else its best fitness, with the sign that makes higher better."""
    return float(-logbook[-1]["loss"] if "loss" in logbook[-1] else fittest(population).fitness.wvalues[0])


def _predicted(build: Callable[[], Model], X: Any) -> Array:
    model = build()
    return np.asarray(model.classes_[model.decide_rows(X)])


def readable(population: Population, space: Any) -> Population:
    """Copy individuals whose genes only their space can read, each with its `text` and `size`, and without the rows."""
    copies: Population = [Genes(individual) for individual in population]
    texts = {genes: space.text(genes) for genes in set(map(tuple, population))}
    for copy, individual in zip(copies, population, strict=True):
        copy.fitness, copy.text, copy.size = individual.fitness, texts[tuple(individual)], space.size(individual)
    return copies


@with_parameters
class EvolvingClassifier(BudgetedClassifier):
    """A learner that hands a toolbox to `evolve`. `_slots` names the operators that its parameters may choose.

    Attributes
    ----------
    logbook_ : deap.tools.Logbook
        A record of each generation of the search.
    population_ : list
        The individuals of the last generation.
    """

    _slots: ClassVar[Slots]
    _stages = None  # Only `fit_with_stages` sets this, and only while it runs.
    _least_progress: ClassVar[float] = LEAST_PROGRESS

    population_size: Annotated[int, whole(1, 100_000), "How many individuals the genetic algorithm keeps."] = 100
    generations: Annotated[int, whole(0), "The most generations to breed. The default yields to a budget."] = 50
    patience: Patience = None
    crossover_rate: Annotated[float, number(0, 1), "The chance that a pair mates."] = 0.8
    mutation_rate: Annotated[float, number(0, 1), "The chance that a child mutates."] = 1.0
    init: Annotated[Operator, "How the first population is made; see docs/reference/operators.md."] = "random"
    select: Annotated[Operator, "How parents are chosen; see docs/reference/operators.md."] = "random"
    mate: Annotated[Operator, "The crossover; see docs/reference/operators.md."] = "uniform"
    mutate: Annotated[Operator, "The mutation; see docs/reference/operators.md."] = "anneal"
    survive: Annotated[Operator, "Who makes up the next generation; see docs/reference/operators.md."] = "crowding"
    elites: Annotated[int, whole(0), 'How many of the fittest always survive, if `survive` is "elitism".'] = 1
    islands: Annotated[int, whole(1, 1000), "How many populations of `population_size` evolve side by side."] = 1
    migrants: Annotated[int, whole(0), "How many of an island's best replace the worst of the next on a ring."] = 1
    migration_interval: Annotated[int, whole(1), "The generations between two migrations."] = MIGRATION_INTERVAL
    stats: Annotated[Any, STATS.or_none(), "A deap.tools.Statistics, for further figures in `logbook_`."] = None

    def fit_with_stages(self, X: Any, y: Any, **fit_params: Any) -> Stages:
        """Fit as usual, and return the models that the search would have ended with at earlier generations."""
        stages: Stages = []
        self._stages = stages
        try:
            self.fit(X, y, **fit_params)
        finally:
            del self._stages  # They hold the whole search, which must not be kept or pickled with the classifier.
        # A stage lacks the steps that follow the search, so it would misrepresent an alarm or required rules.
        if self.model_.positive or self.model_.n_required or not stages:
            return []
        return stages

    def _choices(self) -> dict[str, Any]:
        choices = {slot: getattr(self, slot) for slot in self._slots.named}
        if self._is_set("elites"):
            choices["survive"] = {"call": self.survive, "elites": self.elites}
        return {slot: "none" if choice is None else choice for slot, choice in choices.items()}

    def _is_set(self, name: str) -> bool:
        """Say whether the learner has this parameter, with another value than its default."""
        return any(field.name == name and getattr(self, name) != field.default for field in fields(self))

    def _idle_settings(self) -> dict[str, str]:
        """Name the parameters that the others leave with no effect, each with the circumstance."""
        idle = {}
        if not self._slots.asks_for("survive", self.survive, "elites"):
            idle["elites"] = 'unless survive is "elitism", with no elites in its table'
        if self.islands == 1:
            idle |= dict.fromkeys(("migrants", "migration_interval"), "with one island")
        elif not self.migrants:
            idle["migration_interval"] = "with no migrants"
        if not self.crossover_rate:
            idle["mate"] = "when crossover_rate is 0"
        if not self.mutation_rate:
            idle["mutate"] = "when mutation_rate is 0"
        if self._slots.has_moving_fitness(self._choices()):
            idle["patience"] = "when the fitness changes with the generation"
        return idle

    def check_parameters(self) -> None:
        super().check_parameters()
        for name, circumstance in self._idle_settings().items():
            if self._is_set(name):
                raise UserError(f"{name} has no effect {circumstance}; leave it out")
        for name in ("elites", "migrants"):
            whole(0, self.population_size).check(name, getattr(self, name))
        self._slots.check(self._choices())
        self._check_budget(searches=1)

    def _fit(self, given: Training) -> None:
        # A table may leave nothing to search for, and an earlier fit's search must not be taken for this one's.
        self.__dict__.pop("logbook_", None)
        self.population_: Population = []
        if not any(map(is_custom, self._choices().values())):
            super()._fit(given)
        else:  # Stock DEAP operators draw from the global generator.
            with GLOBALS_IN_USE, seeded_globals(seed_from(self.random_state)):
                super()._fit(given)
        if self._stages:
            last, model = len(self.logbook_) - 1, self.model_
            predict = partial(_predicted, lambda: model)
            earlier = [stage for stage in self._stages if stage.generation != last]
            self._stages[:] = [*earlier, Stage(last, self.evaluations_, given.budget.clock.seconds, predict)]

    def _least_evaluations(self) -> int:
        return self.population_size * self.islands

    def _limit(self, name: str, budget: Budget) -> int | None:
        """Return the value of `generations` or `patience`. A default yields to a budget, so that all of it is spent."""
        return None if budget.is_limited and not self._is_set(name) else getattr(self, name)

    def _evolve(
        self,
        toolbox: Any,
        rng: np.random.Generator,
        budget: Budget,
        *,
        generation_gap: float = 1.0,
        finish: Callable[[Population], Structure] | None = None,
        default_budget: float = math.inf,
        after_seeding: bool = False,
        target_fitness: float = math.inf,
        progress: Callable[[Any, Population], float] = _best_score,
    ) -> tuple[Population, Any]:
        """Run the search and keep its outcome. `finish` makes a model of a population, for `fit_with_stages`.

        Each island has the `default_budget` if the user sets no limit. With `after_seeding`, the first generation is
        not charged to it. `patience` watches the `progress` of the logbook and the population.
        """
        observe: Callable[[Population], Any] = getattr(toolbox, "observe", lambda population: {})
        if budget.is_limited or self._is_set("generations") or self._is_set("patience"):
            default_budget = math.inf
        # Scores of different generations cannot be compared if the fitness changes.
        budget.patience = None if toolbox.rescore else self._limit("patience", budget) or budget.patience
        budget.tolerance, spent_before = self._least_progress, budget.evaluations
        latest: Population = []

        def observe_and_keep(population: Population) -> Any:
            latest[:] = population
            return observe(population)

        def after_generation(logbook: Any) -> str:
            generation = len(logbook) - 1
            if not generation:
                free = budget.evaluations if after_seeding else spent_before
                budget.default_budget = free + default_budget * self.islands
            if budget.patience is not None:
                budget.record_step(progress(logbook, latest))
            if finish and self._stages is not None and is_staged(generation):
                self._stages.append(self._stage(generation, budget, partial(finish, list(latest))))
            return "target_fitness" if logbook[-1]["best_fitness"] >= target_fitness else ""

        toolbox.register("observe", observe_and_keep)
        if self.stats is not None:
            _record_stats(toolbox, self.stats)
        self.population_, self.logbook_ = evolve(
            toolbox,
            toolbox.population(self.population_size * self.islands),
            generations=self._limit("generations", budget),
            crossover_rate=self.crossover_rate,
            mutation_rate=self.mutation_rate,
            generation_gap=generation_gap,
            islands=self.islands,
            migrants=self.migrants,
            migration_interval=self.migration_interval,
            rng=rng,
            stop=after_generation,
            budget=budget,
        )
        self.stop_reason_ = self.logbook_.stop_reason
        return self.population_, self.logbook_

    def _stage(self, generation: int, budget: Budget, finish: Callable[[], Structure]) -> Stage:
        """Note what has been spent. Finishing can wait, since operators change only clones."""
        predict = partial(_predicted, lambda: self._builder.model_of(finish()))
        return Stage(generation, budget.evaluations, budget.clock.seconds, predict)
