"""Mendoza's hybrid: a genetic algorithm finds the thresholds of a tree whose shape is fixed."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np

from suffrage.constraints import DEPTH, number
from suffrage.data.columns import Array
from suffrage.errors import UserError, unknown
from suffrage.estimator.aiming import PurposeClassifier
from suffrage.estimator.base import TableClassifier
from suffrage.estimator.evolving import EvolvingClassifier
from suffrage.estimator.labeller import Labeller
from suffrage.estimator.parameters import FitnessWeights, Operator, with_parameters
from suffrage.estimator.repeated_rows import weighted_by_cost
from suffrage.estimator.training import Training
from suffrage.fitness.criterion import make_criterion
from suffrage.fitness.leaf_scores import LEAF_SCORES, against_the_rest
from suffrage.fitness.rule_scores import as_objectives
from suffrage.model.tree import Tree
from suffrage.operators.individuals import Genes, Population, fittest
from suffrage.operators.mutation import redraw_threshold
from suffrage.operators.slots import CROSSOVERS, SELECTIONS, SURVIVALS, Slots, is_custom
from suffrage.randomness import make_generator
from suffrage.trees.finishing import finish_tree
from suffrage.trees.threshold_tree.space import ThresholdSpace

MOST_LEVELS = 10


def random_thresholds(n: int, *, space: ThresholdSpace, rng: np.random.Generator) -> Population:
    return [Genes(space.draw(node, rng) for node in range(space.length)) for _ in range(n)]


SLOTS = Slots(
    {
        "init": {"random": random_thresholds},
        "select": SELECTIONS,
        "mate": CROSSOVERS,
        "mutate": {"redraw": redraw_threshold},
        "survive": SURVIVALS,
        "fitness": {"auto": None, **LEAF_SCORES},
    }
)


def threshold_toolbox(
    space: ThresholdSpace,
    rng: np.random.Generator,
    *,
    init: Any = "random",
    select: Any = "roulette",
    mate: Any = "one-point",
    mutate: Any = "redraw",
    survive: Any = "elitism",
    fitness: Any = "auto",
    fitness_weights: Sequence[float] | None = None,
) -> Any:
    """The toolbox of the paper's GA. The settings are ThresholdTreeClassifier's."""
    choices = {"init": init, "select": select, "mate": mate, "mutate": mutate, "survive": survive, "fitness": fitness}
    toolbox = SLOTS.toolbox(choices, space, rng, weights=fitness_weights, several=True)
    alarm = space.labeller.has_positive

    def evaluate(trees: Population) -> Any:
        leaves = [(counts, space.labeller.decide(counts)) for counts in space.count(trees)]
        if is_custom(fitness):
            return as_objectives([score(*own, tree) for own, tree in zip(leaves, trees, strict=True)])
        return [score(counts * space.labeller.weights, decisions) for counts, decisions in leaves]

    score: Callable[..., float]
    if is_custom(fitness):
        score = against_the_rest(toolbox.fitness, positive_only=alarm)
    else:
        score = SLOTS.find("fitness", fitness) or LEAF_SCORES["false-alarms" if alarm else "accuracy"]
    toolbox.register("evaluate", evaluate)
    return toolbox


@with_parameters
class ThresholdTreeClassifier(PurposeClassifier, EvolvingClassifier):
    """Evolve the thresholds of a complete tree with one feature a level (Mendoza 2000).

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> model = ThresholdTreeClassifier(positive_class="Iris-virginica", random_state=0).fit(iris.X, iris.y)
    >>> set(model.predict(iris.X[iris.y == "Iris-virginica"]))
    {'Iris-virginica'}
    """

    _slots = SLOTS

    features: Annotated[
        Sequence[str] | None,
        "The column of each level. By default they are all the columns, or the `max_depth` most informative.",
    ] = None
    max_depth: Annotated[int | None, DEPTH, "The number of levels, if `features` does not say."] = 3
    fitness: Annotated[
        Operator,
        '"accuracy", "false-alarms", the paper\'s "branch-purity", or a function of TP, FP, FN and TN. "auto" is the '
        "first, or the second if there is a `positive_class`.",
    ] = "auto"
    fitness_weights: FitnessWeights = None
    target_fitness: Annotated[float | None, number(-np.inf).or_none(), "The search stops when it reaches this."] = None
    mutation_rate: float = 0.15
    select: Operator = "roulette"
    mate: Operator = "one-point"
    mutate: Operator = "redraw"
    survive: Operator = "elitism"

    fit = TableClassifier.fit  # type: ignore[assignment]  # the paper's search has no row weights

    def _names(self) -> list[str] | None:
        if isinstance(self.features, str):
            return [name.strip() for name in self.features.split(",")]
        return None if self.features is None else [str(name) for name in self.features]

    def _idle_settings(self) -> dict[str, str]:
        idle, names = super()._idle_settings(), self._names()
        if names and self.max_depth not in (None, len(names)):
            idle["max_depth"] = "when features names the levels"
        return idle

    def check_against(self, columns: list[str], classes: Array) -> None:
        super().check_against(columns, classes)
        names = self._names()
        if not 0 < (self.max_depth or 0 if names is None else len(names)) <= MOST_LEVELS:
            raise UserError(f"threshold-tree has 1 to {MOST_LEVELS} levels; set max_depth or features to that many")
        if self.fitness == "false-alarms" and self.positive_class is None:
            raise UserError("the fitness false-alarms needs a positive_class")
        for name in names or ():
            if name not in columns:
                raise unknown("column", name, columns)

    def _learn(self, training: Training) -> Tree:
        rng = make_generator(self.random_state)
        labeller = Labeller.of(weighted_by_cost(training))
        space = ThresholdSpace.of(labeller, self._names(), self.max_depth or MOST_LEVELS)
        target = np.inf if self.target_fitness is None else self.target_fitness
        toolbox = threshold_toolbox(space, rng, **self._choices(), fitness_weights=self.fitness_weights)
        # The paper's tree is the GA's alone. Only a positive class calls for moving thresholds, for a margin.
        margins = make_criterion(labeller.rows.totals, labeller.weights, "accuracy", 0, labeller.misses)

        def finish(population: Population) -> Tree:
            return finish_tree(
                list(space.decode(fittest(population))), labeller, margins if labeller.has_positive else None
            )

        population, _ = self._evolve(toolbox, rng, training.budget, finish=finish, target_fitness=target)
        return finish(population)
