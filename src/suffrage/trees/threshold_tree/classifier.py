"""Mendoza's hybrid: a genetic algorithm finds the thresholds of a tree whose shape is fixed."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from suffrage.constraints import DEPTH, number
from suffrage.data.columns import Array
from suffrage.errors import UserError, unknown
from suffrage.estimator.base import make_generator
from suffrage.estimator.budgets import spent
from suffrage.estimator.goal import Goal
from suffrage.estimator.recall import RecallClassifier
from suffrage.estimator.training import Training
from suffrage.evolution import new_toolbox
from suffrage.fitness.leaf_scores import LEAF_SCORES, against_the_rest
from suffrage.fitness.objective import make_objective
from suffrage.fitness.rule_scores import as_objectives
from suffrage.model.tree import Tree
from suffrage.operators.individuals import Genes, Population, fittest
from suffrage.operators.mutation import redraw_threshold
from suffrage.operators.slots import CROSSOVERS, SELECTIONS, Slots, is_custom, mate_if_long_enough
from suffrage.operators.survival import elitism
from suffrage.trees.finishing import finish_tree
from suffrage.trees.threshold_tree.space import ThresholdSpace

MOST_LEVELS = 10


SLOTS = Slots(
    {
        "select": SELECTIONS,
        "mate": CROSSOVERS,
        "mutate": {"redraw": redraw_threshold},
        "fitness": {"auto": None, **LEAF_SCORES},
    }
)


def threshold_toolbox(
    space: ThresholdSpace,
    rng: np.random.Generator,
    *,
    select: Any = "roulette",
    mate: Any = "one-point",
    mutate: Any = "redraw",
    fitness: Any = "auto",
    fitness_weights: Sequence[float] | None = None,
) -> Any:
    """The toolbox of the paper's GA. The settings are ThresholdTreeClassifier's."""
    toolbox = new_toolbox()
    bind = partial(SLOTS.bind, context={"rng": rng, "space": space, "toolbox": toolbox}, fault=space.fault)
    toolbox.weights = fitness_weights and tuple(fitness_weights)
    alarm = space.goal.has_positive

    def evaluate(trees: Population) -> Any:
        leaves = [(counts, space.goal.decide(counts)) for counts in space.count(trees)]
        if is_custom(fitness):
            return as_objectives([score(*own, tree) for own, tree in zip(leaves, trees, strict=True)])
        return [score(*own) for own in leaves]

    score: Callable[..., float]
    if is_custom(fitness):
        by_class = SLOTS.bind_fitness(fitness, {"rng": rng, "space": space}, several=True, weights=fitness_weights)
        score = against_the_rest(by_class, positive_only=alarm)
    else:
        score = SLOTS.find("fitness", fitness) or LEAF_SCORES["false-alarms" if alarm else "accuracy"]
    toolbox.register("individual", lambda: Genes(space.draw(node, rng) for node in range(space.length)))
    toolbox.register("population", lambda n: [toolbox.individual() for _ in range(n)])
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", bind("select", select))
    toolbox.register("mate", mate_if_long_enough(bind("mate", mate)))
    toolbox.register("mutate", bind("mutate", mutate))
    toolbox.register("survive", elitism, rng=rng)
    return toolbox


class ThresholdTreeClassifier(RecallClassifier):
    """Evolve the thresholds of a complete tree with one feature a level (Mendoza 2000).

    Parameters
    ----------
    features : list of str, optional
        The column of each level. By default they are all the columns, or the `max_depth` most informative.
    max_depth : int
        The number of levels, if `features` does not say.
    fitness : str or callable
        "accuracy", "false-alarms", the paper's "branch-purity", or a function of TP, FP, FN and TN. "auto" is the
        first, or the second if there is a `positive_class`.
    target_fitness : float, optional
        The search stops when it reaches this.
    positive_class : label or list of labels, optional
        The classes that must not be missed. The search then looks for the fewest false alarms.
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
    population_size, generations, crossover_rate, mutation_rate : int, int, float, float
        The genetic algorithm's size, its longest run, and the chances that a pair mates and that a child mutates.
    select, mate, mutate : str or callable
        The operators; see docs/operators.md.
    max_evaluations : int, optional
        The search stops after the generation in which it has scored this many individuals.
    fitness_weights : tuple of float, optional
        For a fitness that returns several numbers: 1 to maximise each, and -1 to minimise it. By default all are
        maximised. NSGA-II then chooses the survivors.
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
    logbook_ : deap.tools.Logbook
        A record of each generation of the search.
    population_ : list
        The individuals of the last generation.
    trade_off_ : list of pairs
        After a fit for `min_recall`: the held-out recall and false-alarm rate of other targets.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> model = ThresholdTreeClassifier(positive_class="Iris-virginica", random_state=0).fit(iris.X, iris.y)
    >>> set(model.predict(iris.X[iris.y == "Iris-virginica"]))
    {'Iris-virginica'}
    """

    _slots = SLOTS
    limits = {"max_depth": DEPTH, "target_fitness": number(-np.inf).or_none()}

    def __init__(
        self,
        *,
        features: Sequence[str] | None = None,
        max_depth: int | None = 3,
        fitness: Any = "auto",
        target_fitness: float | None = None,
        positive_class: Any = None,
        min_recall: float = 0.95,
        cost: float | None = None,
        flag: float | None = None,
        confidence: float | None = None,
        recall_on: str = "held-out",
        population_size: int = 100,
        generations: int = 50,
        crossover_rate: float = 0.8,
        mutation_rate: float = 0.15,
        select: Any = "roulette",
        mate: Any = "one-point",
        mutate: Any = "redraw",
        max_evaluations: int | None = None,
        fitness_weights: Sequence[float] | None = None,
        stats: Any = None,
        derive: Mapping[str, str] | None = None,
        random_state: Any = None,
    ) -> None:
        self.features = features
        self.max_depth = max_depth
        self.fitness = fitness
        self.target_fitness = target_fitness
        self.positive_class = positive_class
        self.min_recall = min_recall
        self.cost = cost
        self.flag = flag
        self.confidence = confidence
        self.recall_on = recall_on
        self.population_size = population_size
        self.generations = generations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.select = select
        self.mate = mate
        self.mutate = mutate
        self.max_evaluations = max_evaluations
        self.fitness_weights = fitness_weights
        self.stats = stats
        self.derive = derive
        self.random_state = random_state

    def _names(self) -> list[str] | None:
        if isinstance(self.features, str):
            return [name.strip() for name in self.features.split(",")]
        return None if self.features is None else [str(name) for name in self.features]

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
        goal = Goal.of(training, None, self.min_recall)
        space = ThresholdSpace.of(goal, self._names(), self.max_depth or MOST_LEVELS)
        target = np.inf if self.target_fitness is None else self.target_fitness
        toolbox = threshold_toolbox(space, rng, **self._choices(), fitness_weights=self.fitness_weights)
        # The paper's tree is the GA's alone. Only a positive class calls for moving thresholds, for a margin.
        margins = make_objective(goal.rows.totals, goal.weights, "accuracy", 0, goal.misses)

        def finish(population: Population) -> Tree:
            return finish_tree(list(space.decode(fittest(population))), goal, margins if goal.has_positive else None)

        def stop(logbook: Any) -> bool:
            return logbook[-1]["best_fitness"] >= target or spent(self.max_evaluations or np.inf)(logbook)

        self.population_, self.logbook_ = self._evolve(toolbox, rng, stop, finish=finish)
        return finish(self.population_)
