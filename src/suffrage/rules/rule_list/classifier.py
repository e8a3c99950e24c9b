"""The best rule learner: a Pittsburgh GA on whole rule lists, fed by a pool of single rules."""

from typing import Any

import numpy as np

from suffrage.estimator.base import Training, make_generator
from suffrage.estimator.evolving import EvolvingClassifier
from suffrage.estimator.goal import Goal
from suffrage.estimator.memetic import anneal, memetic_toolbox
from suffrage.evolution import evaluation_budget, fittest, stalled
from suffrage.fitness.candidates import Candidates, find_candidates
from suffrage.fitness.objective import Objective, make_objective
from suffrage.fitness.rule_scores import RULE_SCORES
from suffrage.model.conditions import merged
from suffrage.model.placing import place_in_list
from suffrage.model.rule_list import RuleList, first_match
from suffrage.model.tidy import tidy
from suffrage.operators.crossover import exchange_rules
from suffrage.operators.slots import CROSSOVERS, SELECTIONS, Slots, for_each_rule, is_custom
from suffrage.rules.rule_list.pool import ConditionSpace, Rule, breed_pool, pool_toolbox
from suffrage.rules.rule_list.space import ListSpace

MOST_RULES = 1000
MOST_CUTS = 48


SLOTS = Slots(
    {
        "select": SELECTIONS,
        "mate": {"exchange-rules": exchange_rules, **CROSSOVERS},
        "mutate": {"anneal": anneal},
        "fitness": RULE_SCORES,
    }
)


def list_toolbox(
    space: ListSpace,
    rng: np.random.Generator,
    *,
    select: Any = "random",
    mate: Any = "exchange-rules",
    mutate: Any = "anneal",
) -> Any:
    """The toolbox of the second stage."""
    return memetic_toolbox(space, rng, SLOTS, {"select": select, "mate": mate, "mutate": mutate})


def finish_list(best: list[Rule], candidates: Candidates, goal: Goal, objective: Objective) -> RuleList:
    """The list with exact thresholds, and with nothing in it that is redundant."""
    matrix, columns = goal.training.matrix, goal.training.columns
    rules = [merged(map(candidates.condition, rule)) for rule in best]
    labels = goal.decide(goal.count(first_match(rules, matrix), len(rules) + 1)).tolist()
    rules, labels = tidy(rules, labels, matrix)
    rules = place_in_list(rules, matrix, columns, goal.stakes(first_match(rules, matrix), labels, objective))
    rules, labels = tidy(rules, labels, matrix)
    return RuleList(tuple(rules), goal.outcomes(first_match(rules, matrix), labels))


class RuleListClassifier(EvolvingClassifier):
    """Evolve a short ordered list of IF-THEN rules.

    `penalty` scales the price of a condition, and 0 turns it off. `max_rules`, which counts the default
    rule, and `max_conditions`, for the whole list, are hard caps. With `positive_class`, one label or
    several, the list has at least `min_recall` on the training rows and as few false alarms as it can find.

    `pool_size` rules are bred first, by `fitness`. Then `population_size` lists evolve until `patience`
    generations bring no progress, or until `generations` or `max_evaluations`, which by default suits the
    table's length. `effort` scales each local search. After `fit`, `logbook_` has a record of each generation.

    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> RuleListClassifier(max_rules=3, random_state=0).fit(iris.X, iris.y).n_rules_
    3
    """

    _slots = SLOTS

    def __init__(
        self,
        *,
        penalty: float = 1.0,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        class_weight: Any = None,
        positive_class: Any = None,
        min_recall: float = 1.0,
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
        fitness: Any = "precision-recall",
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.class_weight = class_weight
        self.positive_class = positive_class
        self.min_recall = min_recall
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
        self.random_state = random_state

    def _learn(self, training: Training) -> RuleList:
        rng = make_generator(self.random_state)
        goal = Goal.of(training, self.class_weight, self.positive_class, self.min_recall)
        candidates = find_candidates(training.matrix, training.columns, goal.rows, MOST_CUTS)
        objective = make_objective(goal.rows.totals, goal.weights, "blend", self.penalty, goal.misses)
        table = candidates.table
        if not len(table.bits):
            return finish_list([], candidates, goal, objective)
        rules = ConditionSpace(table, goal.rows)
        score = SLOTS.bind("fitness", self.fitness, {"rng": rng, "space": rules}, str)
        score = for_each_rule(score) if is_custom(self.fitness) else score
        pool = breed_pool(pool_toolbox(rules, rng, score), self.pool_size, rng)
        most_rules = min(self.max_rules or MOST_RULES, MOST_RULES) - 1
        space = ListSpace(table, objective, pool, most_rules, self.max_conditions or 10**9, rng, self.effort)
        toolbox = list_toolbox(space, rng, select=self.select, mate=self.mate, mutate=self.mutate)
        budget = self.max_evaluations or self.effort * evaluation_budget(goal.rows.n_words)
        population, self.logbook_ = self._evolve(toolbox, rng, stalled(self.patience, budget))
        return finish_list(fittest(population), candidates, goal, objective)
