"""Santos's rule miner."""

from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator import ReadableClassifier, Training, make_generator
from suffrage.evolution import Population, evolve, new_toolbox
from suffrage.fitness.rule_scores import confusion_counts, precision_recall
from suffrage.model.rule_list import RuleList
from suffrage.operators.crossover import uniform
from suffrage.operators.individuals import labels_of
from suffrage.operators.mutation import flip_bits
from suffrage.operators.niching import same_class_pairs
from suffrage.operators.selection import universal_suffrage
from suffrage.operators.survival import elitism
from suffrage.rules.assembly import assemble, rank_rules
from suffrage.rules.bit_space import BitSpace


def suffrage_toolbox(
    space: BitSpace,
    rng: np.random.Generator,
    *,
    generation_gap: float = 1.0,
    class_elites: bool = True,
    class_mating: bool = True,
) -> Any:
    """The toolbox of the thesis's GA."""
    rows = space.rows

    def evaluate(rules: Population) -> Array:
        return precision_recall(*confusion_counts(rows.count(space.cover(rules)), labels_of(rules), rows.totals))

    def observe(rules: Population) -> dict[str, float]:
        return {"train_accuracy": rank_rules(space.cover(rules), labels_of(rules), rows).accuracy}

    toolbox = new_toolbox()
    toolbox.register("seed", space.seed, rng=rng)
    toolbox.register("population", lambda n: [toolbox.seed(row) for row in rows.sample(n, rng)])
    toolbox.register("evaluate", evaluate)
    toolbox.register("observe", observe)
    toolbox.register("select", universal_suffrage, space=space, rng=rng)
    toolbox.register("mate", uniform, rng=rng)
    toolbox.register("mutate", flip_bits, rng=rng)
    toolbox.register("survive", elitism, rng=rng, generation_gap=generation_gap, per_class=class_elites)
    if class_mating:
        toolbox.register("pair", same_class_pairs)
    return toolbox


class SuffrageGAClassifier(ReadableClassifier):
    """Evolve single IF-THEN rules by universal suffrage (Santos 2008, after Giordana and Neri's REGAL).

    `generation_gap` is the share of the population that children replace. `class_elites` keeps each
    class's best rule, and `class_mating` mates only rules of one class. A numeric column is cut into at
    most `max_intervals`. After `fit`, `logbook_` has a record of each generation.

    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> SuffrageGAClassifier(random_state=0).fit(iris.X, iris.y).score(iris.X, iris.y) > 0.9
    True
    """

    def __init__(
        self,
        *,
        population_size: int = 200,
        generations: int = 100,
        crossover_rate: float = 0.8,
        mutation_rate: float = 0.8,
        generation_gap: float = 0.9,
        class_elites: bool = True,
        class_mating: bool = True,
        max_intervals: int = 16,
        random_state: Any = None,
    ) -> None:
        self.population_size = population_size
        self.generations = generations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.generation_gap = generation_gap
        self.class_elites = class_elites
        self.class_mating = class_mating
        self.max_intervals = max_intervals
        self.random_state = random_state

    def _learn(self, training: Training) -> RuleList:
        rng = make_generator(self.random_state)
        space = BitSpace.of(training, self.max_intervals)
        toolbox = suffrage_toolbox(
            space,
            rng,
            generation_gap=self.generation_gap,
            class_elites=self.class_elites,
            class_mating=self.class_mating,
        )
        self.population_, self.logbook_ = evolve(
            toolbox,
            toolbox.population(self.population_size),
            generations=self.generations,
            crossover_rate=self.crossover_rate,
            mutation_rate=self.mutation_rate,
            generation_gap=self.generation_gap,
            rng=rng,
        )
        return assemble(self.population_, space, training)
