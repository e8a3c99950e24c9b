"""The best rule learner: a Pittsburgh GA on whole rule lists, started from a pool of single rules."""

from typing import Annotated, Any

import numpy as np

from suffrage.budget import Budget
from suffrage.constraints import whole
from suffrage.errors import UserError
from suffrage.estimator.aiming import PurposeClassifier
from suffrage.estimator.budgets import evaluation_budget
from suffrage.estimator.evolving import EvolvingClassifier, readable
from suffrage.estimator.formulas.finder import FormulaFinder
from suffrage.estimator.formulas.search import Settings
from suffrage.estimator.labeller import Labeller
from suffrage.estimator.memetic import anneal, drawn, empty, memetic_toolbox
from suffrage.estimator.parameters import Effort, Formulas, Operator, Patience, Penalty, Require, with_parameters
from suffrage.estimator.pricing import discounted_for_noise
from suffrage.estimator.repeated_rows import weighted_by_cost, with_repeated_rows
from suffrage.estimator.threshold_refinement import place_in_list
from suffrage.estimator.training import Training
from suffrage.fitness.candidates import Candidates, find_candidates
from suffrage.fitness.criterion import Criterion, make_criterion
from suffrage.fitness.rule_scores import RULE_SCORES
from suffrage.model.conditions import Conjunction, first_match, merged
from suffrage.model.rule_list import RuleList
from suffrage.model.tidy import tidy
from suffrage.operators.crossover import exchange_rules
from suffrage.operators.individuals import Population, fittest
from suffrage.operators.slots import CROSSOVERS, SELECTIONS, SURVIVALS, Slots
from suffrage.randomness import make_generator
from suffrage.rules.rule_list.pool import Rule, seed_pool
from suffrage.rules.rule_list.space import ListSpace
from suffrage.rules.rule_list.tuning import LIST

MOST_RULES = 1000


SLOTS = Slots(
    {
        "init": {"pool": drawn, "empty": empty},
        "select": SELECTIONS,
        "mate": {"exchange-rules": exchange_rules, **CROSSOVERS},
        "mutate": {"anneal": anneal},
        "survive": SURVIVALS,
        "fitness": {"auto": None, **RULE_SCORES},
    }
)


def list_toolbox(
    space: ListSpace,
    rng: np.random.Generator,
    *,
    init: Any = "pool",
    select: Any = "random",
    mate: Any = "exchange-rules",
    mutate: Any = "anneal",
    survive: Any = "crowding",
    fitness: Any = "auto",
    labeller: Labeller | None = None,
) -> Any:
    """Make the toolbox that evolves whole lists."""
    choices = {"init": init, "select": select, "mate": mate, "mutate": mutate, "survive": survive, "fitness": fitness}
    return memetic_toolbox(space, rng, SLOTS, choices, labeller)


def finish_list(best: list[Rule], candidates: Candidates, labeller: Labeller, criterion: Criterion | None) -> RuleList:
    """The list with exact thresholds, and with nothing in it that is redundant."""
    matrix, columns = labeller.training.matrix, labeller.training.columns
    rules = [merged(map(candidates.condition, rule)) for rule in best]

    def labelled_and_tidied(rules: list[Conjunction]) -> tuple[list[Conjunction], list[int]]:
        return tidy(rules, labeller.decide(labeller.count(first_match(rules, matrix), len(rules) + 1)).tolist(), matrix)

    rules, labels = labelled_and_tidied(rules)
    rules = place_in_list(rules, matrix, columns, labeller.payoffs(first_match(rules, matrix), labels, criterion))
    # A rule that patched a coarse threshold may now be left with only rows of another class.
    rules, labels = labelled_and_tidied(rules)
    return RuleList(tuple(rules), labeller.outcomes(first_match(rules, matrix), labels))


@with_parameters
class RuleListClassifier(PurposeClassifier, EvolvingClassifier):
    """Evolve a short ordered list of IF-THEN rules.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> RuleListClassifier(max_rules=3, random_state=0).fit(iris.X, iris.y).n_rules_
    3
    """

    _slots = SLOTS

    penalty: Penalty = 1.0
    max_rules: Annotated[int | None, whole(1).or_none(), "The most rules in the list, with the default."] = None
    max_conditions: Annotated[int | None, whole(1).or_none(), "The most conditions in the whole list."] = None
    require: Require = None
    formulas: Formulas = True
    fitness: Annotated[
        Operator,
        '"auto" is the loss of docs/reference/methods.md. Any other is a function of TP, FP, FN and TN, which then '
        "alone decides which list wins.",
    ] = "auto"
    pool_size: Annotated[int, whole(0, 100_000), "How many single rules are grown first, to start the lists from."] = 32
    effort: Effort = 1.0
    patience: Patience = 2
    population_size: int = 4
    generations: int = 30
    init: Operator = "pool"
    mate: Operator = "exchange-rules"

    def _formula_finder(self) -> FormulaFinder:
        return FormulaFinder(self.derive, self.require, Settings.of(self.formulas), self.random_state)

    def _learn(self, training: Training) -> RuleList:
        for rule in training.required:
            raise UserError(f"the required rule on line {rule.line} has points or a ramp; use --method fuzzy-rules")
        rng, training = make_generator(self.random_state), with_repeated_rows(weighted_by_cost(training))
        labeller = Labeller.of(training)
        candidates = find_candidates(
            training.matrix,
            training.columns,
            labeller.rows,
            LIST.most_cuts,
            training.extra_sizes,
            labeller.weights.min(),
        )
        discount = min(1.0, labeller.weights @ labeller.rows.totals / LIST.few_rows) if candidates.joint else 1.0
        penalty = discount * self.penalty * training.n_variants
        criterion = make_criterion(labeller.rows.totals, labeller.weights, "blend", penalty, labeller.misses)
        if not len(candidates.table.bits):
            return finish_list([], candidates, labeller, criterion)
        pool = seed_pool(candidates, self.pool_size, rng, training.budget.part(LIST.pool_share))
        most_rules = min(self.max_rules or MOST_RULES, MOST_RULES) - 1

        def space_for(criterion: Criterion, budget: Budget) -> ListSpace:
            return ListSpace(
                candidates, criterion, pool, most_rules, self.max_conditions or 10**9, rng, self.effort, budget
            )

        space = space_for(discounted_for_noise(criterion, labeller, space_for, LIST.noise_power, rng), training.budget)
        toolbox = list_toolbox(space, rng, labeller=labeller, **self._choices())
        by_default = self.effort * evaluation_budget(labeller.rows.n_words)
        refining = None if toolbox.score else criterion

        def finish(population: Population) -> RuleList:
            return finish_list(fittest(population), candidates, labeller, refining)

        population, _ = self._evolve(toolbox, rng, training.budget, finish=finish, default_budget=by_default)
        self.population_ = readable(population, space)
        return finish(population)
