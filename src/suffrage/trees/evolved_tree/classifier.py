"""Mendoza's future work: a tree whose features, thresholds and shape all evolve."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from suffrage.constraints import DEPTH
from suffrage.estimator.base import make_generator
from suffrage.estimator.budgets import evaluation_budget, stalled
from suffrage.estimator.evolving import ANNEALING_LIMITS
from suffrage.estimator.goal import Goal
from suffrage.estimator.memetic import Score, anneal, memetic_toolbox, score_by_counts
from suffrage.estimator.pricing import discounted_for_noise
from suffrage.estimator.recall import RowCountingClassifier
from suffrage.estimator.training import Training
from suffrage.fitness.candidates import find_candidates
from suffrage.fitness.objective import LOSSES, Objective, make_objective
from suffrage.model.tree import Tree
from suffrage.operators.crossover import swap_subtrees
from suffrage.operators.individuals import Population, fittest
from suffrage.operators.slots import SELECTIONS, Slots
from suffrage.trees.evolved_tree.space import TreeSpace
from suffrage.trees.finishing import finish_tree

DEEPEST = 32
MOST_CUTS, MOST_CUTS_UNPRICED = 48, 256
NOISE_POWER = 0.7  # more than a list's, since a tree tries many more splits of few rows


SLOTS = Slots(
    {
        "select": SELECTIONS,
        "mate": {"subtree": swap_subtrees},
        "mutate": {"anneal": anneal},
        "fitness": {name: name for name in ("auto", *LOSSES)},
    }
)


def tree_toolbox(
    space: TreeSpace,
    rng: np.random.Generator,
    *,
    select: Any = "random",
    mate: Any = "subtree",
    mutate: Any = "anneal",
    score: Score | None = None,
) -> Any:
    return memetic_toolbox(space, rng, SLOTS, {"select": select, "mate": mate, "mutate": mutate}, score)


class EvolvedTreeClassifier(RowCountingClassifier):
    """Evolve a small tree, with subtree crossover and annealing as its mutation.

    Parameters
    ----------
    max_depth : int, optional
        The most conditions on the way to a leaf.
    penalty : float
        Scales the price of a split in the loss; 0 turns it off.
    fitness : str or callable
        "accuracy", "entropy", "gini", or "blend", which is mostly accuracy with some log loss. "auto" is "blend",
        or "accuracy" if `penalty` is 0. A function of TP, FP, FN and TN alone decides which tree wins.
    class_weight : dict or "balanced", optional
        What an error on each class counts for.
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
    effort : float
        Scales the steps of each local search.
    patience, max_evaluations : int, int or None
        The search stops after this many generations without progress, or this many models scored. The default
        budget suits the table's length.
    population_size, generations, crossover_rate, mutation_rate : int, int, float, float
        The genetic algorithm's size, its longest run, and the chances that a pair mates and that a child mutates.
    select, mate, mutate : str or callable
        The operators; see docs/operators.md.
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
    trade_off_ : list of pairs
        After a fit for `min_recall`: the held-out recall and false-alarm rate of other targets.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> EvolvedTreeClassifier(max_depth=2, random_state=0).fit(iris.X, iris.y).n_rules_
    3
    """

    _slots = SLOTS
    limits = {**ANNEALING_LIMITS, "max_depth": DEPTH}

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        penalty: float = 1.0,
        fitness: Any = "auto",
        class_weight: Any = None,
        positive_class: Any = None,
        min_recall: float = 0.95,
        cost: float | None = None,
        flag: float | None = None,
        confidence: float | None = None,
        recall_on: str = "held-out",
        effort: float = 1.0,
        population_size: int = 10,
        generations: int = 40,
        patience: int = 6,
        max_evaluations: int | None = None,
        crossover_rate: float = 0.5,
        mutation_rate: float = 1.0,
        select: Any = "random",
        mate: Any = "subtree",
        mutate: Any = "anneal",
        stats: Any = None,
        derive: Mapping[str, str] | None = None,
        random_state: Any = None,
    ) -> None:
        self.max_depth = max_depth
        self.penalty = penalty
        self.fitness = fitness
        self.class_weight = class_weight
        self.positive_class = positive_class
        self.min_recall = min_recall
        self.cost = cost
        self.flag = flag
        self.confidence = confidence
        self.recall_on = recall_on
        self.effort = effort
        self.population_size = population_size
        self.generations = generations
        self.patience = patience
        self.max_evaluations = max_evaluations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.select = select
        self.mate = mate
        self.mutate = mutate
        self.stats = stats
        self.derive = derive
        self.random_state = random_state

    def _search(self, training: Training) -> Tree:
        rng = make_generator(self.random_state)
        goal = Goal.of(training, self.class_weight, self.min_recall)
        # With no price on size the user wants the closest fit, which takes finer cuts, if memory allows.
        closest = self.penalty == 0 and training.matrix.size < 2e6
        cuts = MOST_CUTS_UNPRICED if closest else MOST_CUTS
        candidates = find_candidates(training.matrix, training.columns, goal.rows, cuts, training.extra_sizes)
        fitness = SLOTS.find("fitness", self.fitness)
        default_loss = "blend" if self.penalty else "accuracy"
        loss = fitness if fitness in LOSSES else default_loss
        objective = make_objective(
            goal.rows.totals, goal.weights, loss, self.penalty * training.n_variants, goal.misses
        )
        if not len(candidates.table.bits):
            return finish_tree([None], goal, objective)

        def space_for(objective: Objective) -> TreeSpace:
            return TreeSpace(candidates, objective, min(self.max_depth or DEEPEST, DEEPEST), rng, self.effort)

        space = space_for(discounted_for_noise(objective, goal, space_for, NOISE_POWER, rng))
        score = None
        if callable(fitness):
            score = score_by_counts(SLOTS.bind_fitness(self.fitness, {"rng": rng, "space": space}), space, goal)
        toolbox = tree_toolbox(space, rng, select=self.select, mate=self.mate, mutate=self.mutate, score=score)
        budget = self.max_evaluations or self.effort * evaluation_budget(goal.rows.n_words)

        def finish(population: Population) -> Tree:
            return finish_tree(space.decode(fittest(population)), goal, None if score else objective)

        population, self.logbook_ = self._evolve(toolbox, rng, stalled(self.patience, budget), finish=finish)
        return finish(population)
