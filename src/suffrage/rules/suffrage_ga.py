"""Santos's rule miner, and the other operators that the thesis describes as parts for it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from suffrage.constraints import ANYTHING, FLAG, SHARE, number, whole
from suffrage.data.columns import Array
from suffrage.estimator.base import make_generator
from suffrage.estimator.budgets import stalled
from suffrage.estimator.evolving import EvolvingClassifier
from suffrage.estimator.training import Training
from suffrage.evolution import new_toolbox
from suffrage.fitness.rule_scores import RULE_SCORES
from suffrage.model.rule_list import RuleList
from suffrage.operators import crossover, mutation
from suffrage.operators.individuals import Population, confusion_of
from suffrage.operators.niching import cogin, same_class_pairs, select_by_sharing
from suffrage.operators.selection import universal_suffrage
from suffrage.operators.slots import CROSSOVERS, SELECTIONS, Slots, is_custom
from suffrage.operators.survival import elitism
from suffrage.rules.assembly import assemble, population_figures
from suffrage.rules.bit_space import BitSpace
from suffrage.rules.covering import cover_sequentially

# The selection and the crossover that "auto" means under each kind of niching.
_USUAL = {
    "none": ("suffrage", "uniform"),
    "sharing": ("roulette", "uniform"),
    "cogin": ("random", "one-point"),
    "sequential-covering": ("tournament", "uniform"),
}
SLOTS = Slots(
    {
        "select": {"auto": None, "suffrage": universal_suffrage, **SELECTIONS},
        "mate": {"auto": None, **CROSSOVERS, "generalise-specialise": crossover.generalise_or_specialise},
        "mutate": {
            "flip": mutation.flip_bits,
            "generalise-specialise": mutation.generalise_or_specialise,
            "generalise": mutation.generalise,
            "specialise": mutation.specialise,
        },
        "fitness": RULE_SCORES,
        "niching": {name: name for name in _USUAL},
    },
    offers=("rng", "space", "boundaries"),
)
COVERING_PATIENCE = 15


def suffrage_toolbox(
    space: BitSpace,
    rng: np.random.Generator,
    *,
    select: Any = "auto",
    mate: Any = "auto",
    mutate: Any = "flip",
    fitness: Any = "precision-recall",
    niching: Any = "none",
    penalty: float = 0.0,
    sharing_radius: float = 1.0,
    generation_gap: float = 1.0,
    class_elites: bool = True,
    class_mating: bool = True,
) -> Any:
    """The toolbox of the thesis's GA. The settings are SuffrageGAClassifier's."""
    context = {"rng": rng, "space": space, "boundaries": space.boundaries.tolist()}
    bind = partial(SLOTS.bind, context=context, fault=space.fault)
    niching = bind("niching", niching or "none")
    usual_select, usual_mate = _USUAL["none" if callable(niching) else niching]
    rows, custom = space.rows, is_custom(fitness)
    score = SLOTS.bind_fitness(fitness, context) if custom else SLOTS.find("fitness", fitness)

    def evaluate(rules: Population) -> Array:
        counts = confusion_of(rules, space)
        values: Array = np.array([*map(score, *(c.tolist() for c in counts), rules)]) if custom else score(*counts)
        return values - penalty * space.lengths(rules) if penalty else values

    toolbox = new_toolbox()
    toolbox.register("seed", space.seed, rng=rng)
    toolbox.register("population", lambda n: [toolbox.seed(row) for row in rows.sample(n, rng)])
    toolbox.register("evaluate", evaluate)
    toolbox.register("observe", population_figures, space=space)
    toolbox.register("select", bind("select", select) or bind("select", usual_select))
    toolbox.register("mate", bind("mate", mate) or bind("mate", usual_mate))
    toolbox.register("mutate", bind("mutate", mutate))
    toolbox.register("survive", elitism, rng=rng, generation_gap=generation_gap, per_class=class_elites)
    if class_mating:
        toolbox.register("pair", same_class_pairs)
    if niching == "sharing":
        toolbox.register("select", select_by_sharing, select=toolbox.select, space=space, radius=sharing_radius)
    elif niching == "cogin":
        toolbox.register("survive", cogin, space=space)
    elif callable(niching):
        toolbox.register("survive", niching)
    return toolbox


class SuffrageGAClassifier(EvolvingClassifier):
    """Evolve single IF-THEN rules by universal suffrage (Santos 2008, after Giordana and Neri's REGAL).

    After `fit`, `logbook_` has a record of each generation, and `population_` the last. The operator "auto" is
    the thesis's choice, or the one that goes with the `niching`.

    Parameters
    ----------
    fitness, niching : str or callable
        A rule's score from its TP, FP, FN and TN, and how rules are kept diverse; see docs/operators.md.
    penalty : float
        Taken off a rule's fitness, which is at most 1, for each attribute that it tests.
    sharing_radius : float
        The Jaccard distance within which rules share fitness, if `niching` is "sharing".
    generation_gap : float
        The share of the population that children replace.
    class_elites, class_mating : bool
        Keep each class's best rule, and mate only rules of one class.
    max_intervals : int
        The most intervals that a numeric column is cut into.
    population_size, generations, crossover_rate, mutation_rate : int, int, float, float
        The genetic algorithm's size, its longest run, and the chances that a pair mates and that a child mutates.
    select, mate, mutate : str or callable
        The operators; see docs/operators.md.
    derive : dict, optional
        Formulas of your own to offer it, as in {"power": "torque * speed"}.
    random_state : int, optional
        Fixes the result.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> SuffrageGAClassifier(random_state=0).fit(iris.X, iris.y).score(iris.X, iris.y) > 0.9
    True
    """

    _slots = SLOTS
    limits = {
        "penalty": number(0).meant_as("what a rule's fitness loses for each attribute"),
        "fitness": ANYTHING.meant_as("the score of a single rule"),
        "sharing_radius": SHARE,
        "generation_gap": SHARE,
        "class_elites": FLAG,
        "class_mating": FLAG,
        "max_intervals": whole(2, 64),
    }

    def __init__(
        self,
        *,
        population_size: int = 200,
        generations: int = 100,
        crossover_rate: float = 0.8,
        mutation_rate: float = 0.8,
        select: Any = "auto",
        mate: Any = "auto",
        mutate: Any = "flip",
        fitness: Any = "precision-recall",
        niching: Any = "none",
        penalty: float = 0.0,
        sharing_radius: float = 1.0,
        generation_gap: float = 0.9,
        class_elites: bool = True,
        class_mating: bool = True,
        max_intervals: int = 16,
        derive: Mapping[str, str] | None = None,
        random_state: Any = None,
    ) -> None:
        self.population_size = population_size
        self.generations = generations
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.select = select
        self.mate = mate
        self.mutate = mutate
        self.fitness = fitness
        self.niching = niching
        self.penalty = penalty
        self.sharing_radius = sharing_radius
        self.generation_gap = generation_gap
        self.class_elites = class_elites
        self.class_mating = class_mating
        self.max_intervals = max_intervals
        self.derive = derive
        self.random_state = random_state

    def _learn(self, training: Training) -> RuleList:
        rng = make_generator(self.random_state)
        covering = self._choices()["niching"] == "sequential-covering"
        settings = ("penalty", "sharing_radius", "generation_gap", "class_elites", "class_mating")

        def evolve_on(space: BitSpace) -> tuple[Population, Any]:
            toolbox = suffrage_toolbox(
                space, rng, **self._choices(), **{name: getattr(self, name) for name in settings}
            )
            if covering:
                return self._evolve(toolbox, rng, stalled(COVERING_PATIENCE, np.inf), self.generation_gap)
            finish = partial(assemble, space=space, training=training)
            return self._evolve(toolbox, rng, None, self.generation_gap, finish)

        space = BitSpace.of(training, self.max_intervals)
        self.population_, self.logbook_ = cover_sequentially(space, evolve_on) if covering else evolve_on(space)
        return assemble(self.population_, space, training, ordered=covering)
