"""Mendoza's future work: a tree whose features, thresholds and shape all evolve."""

from typing import Annotated, Any

import numpy as np

from suffrage.budget import Budget
from suffrage.estimator.aiming import PurposeClassifier
from suffrage.estimator.budgets import evaluation_budget
from suffrage.estimator.evolving import EvolvingClassifier, readable
from suffrage.estimator.labeller import Labeller
from suffrage.estimator.memetic import anneal, drawn, empty, memetic_toolbox
from suffrage.estimator.parameters import Effort, MaxDepth, Operator, Patience, Penalty, with_parameters
from suffrage.estimator.pricing import discounted_for_noise
from suffrage.estimator.repeated_rows import weighted_by_cost, with_repeated_rows
from suffrage.estimator.training import Training
from suffrage.fitness.candidates import find_candidates
from suffrage.fitness.criterion import LOSSES, Criterion, make_criterion
from suffrage.model.tree import Tree
from suffrage.operators.crossover import swap_subtrees
from suffrage.operators.individuals import Population, fittest
from suffrage.operators.slots import SELECTIONS, SURVIVALS, Slots
from suffrage.randomness import make_generator
from suffrage.trees.evolved_tree.space import TreeSpace
from suffrage.trees.evolved_tree.tuning import TREE
from suffrage.trees.finishing import finish_tree

DEEPEST = 32


SLOTS = Slots(
    {
        "init": {"anneal": drawn, "empty": empty},
        "select": SELECTIONS,
        "mate": {"subtree": swap_subtrees},
        "mutate": {"anneal": anneal},
        "survive": SURVIVALS,
        "fitness": {name: name for name in ("auto", *LOSSES)},
    }
)


def tree_toolbox(
    space: TreeSpace,
    rng: np.random.Generator,
    *,
    init: Any = "anneal",
    select: Any = "random",
    mate: Any = "subtree",
    mutate: Any = "anneal",
    survive: Any = "crowding",
    fitness: Any = "auto",
    labeller: Labeller | None = None,
) -> Any:
    choices = {"init": init, "select": select, "mate": mate, "mutate": mutate, "survive": survive, "fitness": fitness}
    return memetic_toolbox(space, rng, SLOTS, choices, labeller)


@with_parameters
class EvolvedTreeClassifier(PurposeClassifier, EvolvingClassifier):
    """Evolve a small tree, with subtree crossover and annealing as its mutation.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> EvolvedTreeClassifier(max_depth=2, random_state=0).fit(iris.X, iris.y).n_rules_
    3
    """

    _slots = SLOTS

    max_depth: MaxDepth = None
    penalty: Penalty = 1.0
    fitness: Annotated[
        Operator,
        '"accuracy", "entropy", "gini", or "blend", which is mostly accuracy with some log loss. "auto" is "blend", '
        'or "accuracy" if `penalty` is 0. A function of TP, FP, FN and TN alone decides which tree wins.',
    ] = "auto"
    effort: Effort = 1.0
    patience: Patience = 3
    population_size: int = 5
    generations: int = 40
    crossover_rate: float = 0.5
    init: Operator = "anneal"
    mate: Operator = "subtree"

    def _learn(self, training: Training) -> Tree:
        rng, training = make_generator(self.random_state), with_repeated_rows(weighted_by_cost(training))
        labeller = Labeller.of(training)
        # With no price on size the user wants the closest fit, which takes finer cuts and a longer search.
        closest = self.penalty == 0 and training.matrix.size < TREE.most_cells_unpriced
        cuts = TREE.most_cuts_unpriced if closest else TREE.most_cuts
        effort = self.effort * (TREE.effort_unpriced if closest else 1)
        candidates = find_candidates(
            training.matrix, training.columns, labeller.rows, cuts, training.extra_sizes, labeller.weights.min()
        )
        fitness = SLOTS.find("fitness", self.fitness)
        default_loss = "blend" if self.penalty else "accuracy"
        loss = fitness if fitness in LOSSES else default_loss
        criterion = make_criterion(
            labeller.rows.totals, labeller.weights, loss, self.penalty * training.n_variants, labeller.misses
        )
        if not len(candidates.table.bits):
            return finish_tree([None], labeller, criterion)

        def space_for(criterion: Criterion, budget: Budget) -> TreeSpace:
            return TreeSpace(candidates, criterion, min(self.max_depth or DEEPEST, DEEPEST), rng, effort, budget)

        space = space_for(discounted_for_noise(criterion, labeller, space_for, TREE.noise_power, rng), training.budget)
        toolbox = tree_toolbox(space, rng, labeller=labeller, **self._choices())
        by_default = self.effort * evaluation_budget(labeller.rows.n_words)
        refining = None if toolbox.score else criterion

        def finish(population: Population) -> Tree:
            return finish_tree(space.decode(fittest(population)), labeller, refining)

        population, _ = self._evolve(toolbox, rng, training.budget, finish=finish, default_budget=by_default)
        self.population_ = readable(population, space)
        return finish(population)
