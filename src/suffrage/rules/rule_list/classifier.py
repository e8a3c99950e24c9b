"""The best rule learner: a Pittsburgh GA on whole rule lists, fed by a pool of single rules."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from suffrage.constraints import whole
from suffrage.estimator.base import make_generator
from suffrage.estimator.budgets import evaluation_budget, stalled
from suffrage.estimator.evolving import ANNEALING_LIMITS
from suffrage.estimator.goal import Goal
from suffrage.estimator.memetic import Score, anneal, memetic_toolbox, score_by_counts
from suffrage.estimator.pricing import discounted_for_noise
from suffrage.estimator.recall import RowCountingClassifier
from suffrage.estimator.required_rules import REQUIRE, required_rules
from suffrage.estimator.training import Training
from suffrage.fitness.candidates import Candidates, find_candidates
from suffrage.fitness.objective import Objective, make_objective
from suffrage.fitness.rule_scores import RULE_SCORES
from suffrage.model.conditions import first_match, merged
from suffrage.model.kinds import Structure
from suffrage.model.rule_list import RuleList
from suffrage.model.threshold_refinement import place_in_list
from suffrage.model.tidy import tidy
from suffrage.operators.crossover import exchange_rules
from suffrage.operators.individuals import Population, fittest
from suffrage.operators.slots import CROSSOVERS, SELECTIONS, Slots
from suffrage.rules.rule_list.pool import ConditionSpace, Rule, breed_pool, pool_toolbox
from suffrage.rules.rule_list.required import learn_after
from suffrage.rules.rule_list.space import ListSpace

MOST_RULES = 1000
MOST_CUTS = 48
NOISE_POWER = 0.3


SLOTS = Slots(
    {
        "select": SELECTIONS,
        "mate": {"exchange-rules": exchange_rules, **CROSSOVERS},
        "mutate": {"anneal": anneal},
        "fitness": {"auto": None, **RULE_SCORES},
    }
)


def list_toolbox(
    space: ListSpace,
    rng: np.random.Generator,
    *,
    select: Any = "random",
    mate: Any = "exchange-rules",
    mutate: Any = "anneal",
    score: Score | None = None,
) -> Any:
    """The toolbox of the second stage."""
    return memetic_toolbox(space, rng, SLOTS, {"select": select, "mate": mate, "mutate": mutate}, score)


def finish_list(best: list[Rule], candidates: Candidates, goal: Goal, objective: Objective | None) -> RuleList:
    """The list with exact thresholds, and with nothing in it that is redundant."""
    matrix, columns = goal.training.matrix, goal.training.columns
    rules = [merged(map(candidates.condition, rule)) for rule in best]
    labels = goal.decide(goal.count(first_match(rules, matrix), len(rules) + 1)).tolist()
    rules, labels = tidy(rules, labels, matrix)
    rules = place_in_list(rules, matrix, columns, goal.payoffs(first_match(rules, matrix), labels, objective))
    rules, labels = tidy(rules, labels, matrix)
    return RuleList(tuple(rules), goal.outcomes(first_match(rules, matrix), labels))


class RuleListClassifier(RowCountingClassifier):
    """Evolve a short ordered list of IF-THEN rules.

    Parameters
    ----------
    penalty : float
        Scales the price of a condition in the loss; 0 turns it off.
    max_rules, max_conditions : int, optional
        Hard caps on the whole list. The default rule counts as a rule.
    fitness : str or callable
        "auto" is the loss of docs/methods.md. Any other is a function of TP, FP, FN and TN, which then alone
        decides which list wins.
    pool_size : int
        How many single rules are bred first, for the lists to draw on.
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
    require : str, optional
        Rules to keep as they are written; see docs/editing-rules.md.
    patience, max_evaluations : int, int or None
        The search stops after this many generations without progress, or this many models scored. The default
        budget suits the table's length.
    population_size, generations, crossover_rate, mutation_rate : int, int, float, float
        The genetic algorithm's size, its longest run, and the chances that a pair mates and that a child mutates.
    select, mate, mutate : str or callable
        The operators; see docs/operators.md.
    formulas : bool or dict
        Whether to evolve formulas of the numeric columns. A dictionary sets that search; see docs/formulas.md.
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
    >>> RuleListClassifier(max_rules=3, random_state=0).fit(iris.X, iris.y).n_rules_
    3
    """

    _slots = SLOTS
    limits = {
        **ANNEALING_LIMITS,
        "max_rules": whole(1).or_none(),
        "max_conditions": whole(1).or_none(),
        "require": REQUIRE.or_none(),
        "pool_size": whole(0, 100_000),
    }

    def __init__(
        self,
        *,
        penalty: float = 1.0,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        class_weight: Any = None,
        positive_class: Any = None,
        min_recall: float = 0.95,
        cost: float | None = None,
        flag: float | None = None,
        confidence: float | None = None,
        recall_on: str = "held-out",
        require: str | None = None,
        effort: float = 1.0,
        pool_size: int = 64,
        population_size: int = 6,
        generations: int = 30,
        patience: int = 3,
        max_evaluations: int | None = None,
        crossover_rate: float = 0.8,
        mutation_rate: float = 1.0,
        select: Any = "random",
        mate: Any = "exchange-rules",
        mutate: Any = "anneal",
        fitness: Any = "auto",
        formulas: Any = True,
        stats: Any = None,
        derive: Mapping[str, str] | None = None,
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.class_weight = class_weight
        self.positive_class = positive_class
        self.min_recall = min_recall
        self.cost = cost
        self.flag = flag
        self.confidence = confidence
        self.recall_on = recall_on
        self.require = require
        self.effort = effort
        self.pool_size = pool_size
        self.population_size = population_size
        self.generations = generations
        self.patience = patience
        self.max_evaluations = max_evaluations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.select = select
        self.mate = mate
        self.mutate = mutate
        self.fitness = fitness
        self.formulas = formulas
        self.stats = stats
        self.derive = derive
        self.random_state = random_state

    def _structure(self, training: Training) -> Structure:
        if self.require is None:
            return super()._structure(training)
        if training.positive and self._aims_at_recall:
            self.trade_off_ = []  # the inner folds see only the rows that the required rules leave
        return learn_after(required_rules(self.require, training, self._target), training, self)

    def _search(self, training: Training) -> RuleList:
        rng = make_generator(self.random_state)
        goal = Goal.of(training, self.class_weight, self.min_recall)
        candidates = find_candidates(training.matrix, training.columns, goal.rows, MOST_CUTS, training.extra_sizes)
        objective = make_objective(
            goal.rows.totals, goal.weights, "blend", self.penalty * training.n_variants, goal.misses
        )
        table = candidates.table
        if not len(table.bits):
            return finish_list([], candidates, goal, objective)
        pool = breed_pool(pool_toolbox(ConditionSpace(table, goal.rows), rng), self.pool_size, rng)
        most_rules = min(self.max_rules or MOST_RULES, MOST_RULES) - 1

        def space_for(objective: Objective) -> ListSpace:
            return ListSpace(candidates, objective, pool, most_rules, self.max_conditions or 10**9, rng, self.effort)

        space = space_for(discounted_for_noise(objective, goal, space_for, NOISE_POWER, rng))
        score = None
        if SLOTS.find("fitness", self.fitness):
            score = score_by_counts(SLOTS.bind_fitness(self.fitness, {"rng": rng, "space": space}), space, goal)
        toolbox = list_toolbox(space, rng, select=self.select, mate=self.mate, mutate=self.mutate, score=score)
        budget = self.max_evaluations or self.effort * evaluation_budget(goal.rows.n_words)

        def finish(population: Population) -> RuleList:
            return finish_list(fittest(population), candidates, goal, None if score else objective)

        population, self.logbook_ = self._evolve(toolbox, rng, stalled(self.patience, budget), finish=finish)
        return finish(population)
