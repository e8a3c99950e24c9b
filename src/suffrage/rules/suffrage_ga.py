"""Santos's rule miner, and the other operators that the thesis describes as parts for it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np

from suffrage.budget import Budget
from suffrage.constraints import ANYTHING, FLAG, SHARE, number, whole
from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.estimator.evolving import EvolvingClassifier
from suffrage.estimator.parameters import FitnessWeights, Operator, with_parameters
from suffrage.estimator.training import Training
from suffrage.fitness.rule_scores import RULE_SCORES, as_objectives, confusion_counts
from suffrage.model.rule_list import RuleList
from suffrage.operators import crossover, mutation
from suffrage.operators.individuals import Population, has_lift, labels_of
from suffrage.operators.niching import cogin, same_class_pairs, select_by_sharing
from suffrage.operators.selection import universal_suffrage
from suffrage.operators.slots import CROSSOVERS, SELECTIONS, SURVIVALS, Slots, is_custom
from suffrage.randomness import make_generator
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
        "init": {name: name for name in ("mostly-ones", "fair-coin")},
        "select": {"auto": None, "suffrage": universal_suffrage, **SELECTIONS},
        "mate": {
            "auto": None,
            **CROSSOVERS,
            "uniform-one-child": crossover.uniform_one_child,
            "generalise-specialise": crossover.generalise_or_specialise,
        },
        "mutate": {
            "flip": mutation.flip_bits,
            "generalise-specialise": mutation.generalise_or_specialise,
            "generalise": mutation.generalise,
            "specialise": mutation.specialise,
        },
        "survive": SURVIVALS,
        "fitness": RULE_SCORES,
        "niching": {name: name for name in _USUAL},
    },
    offers=("rng", "space", "boundaries", "generation_gap", "class_elites"),
)
COVERING_PATIENCE = 15


def suffrage_toolbox(
    space: BitSpace,
    rng: np.random.Generator,
    *,
    init: Any = "mostly-ones",
    select: Any = "auto",
    mate: Any = "auto",
    mutate: Any = "flip",
    survive: Any = "elitism",
    fitness: Any = "precision-recall",
    fitness_weights: Sequence[float] | None = None,
    niching: Any = "none",
    penalty: float = 0.0,
    sharing_radius: float = 1.0,
    generation_gap: float = 1.0,
    class_elites: bool | None = None,
    class_mating: bool = True,
) -> Any:
    """The toolbox of the thesis's GA. The settings are SuffrageGAClassifier's."""
    # The vote seeds rules too, and draws their bits as the first population's were drawn.
    space = replace(space, fair_coin=SLOTS.find("init", init) == "fair-coin")
    if is_custom(niching):
        survive, niching = niching, "none"
    niching = SLOTS.find("niching", niching or "none")
    usual_select, usual_mate = _USUAL[niching]
    select = select if SLOTS.find("select", select) else usual_select
    mate = mate if SLOTS.find("mate", mate) else usual_mate
    toolbox = SLOTS.toolbox(
        {"init": init, "select": select, "mate": mate, "mutate": mutate, "survive": survive, "fitness": fitness},
        space,
        rng,
        weights=fitness_weights,
        several=True,
        boundaries=space.boundaries.tolist(),
        generation_gap=generation_gap,
        class_elites=class_elites is None or class_elites,
    )
    rows, custom = space.rows, is_custom(fitness)
    score = toolbox.fitness if custom else SLOTS.find("fitness", fitness)
    direction = np.sign(fitness_weights[0]) if fitness_weights else 1

    def evaluate(rules: Population) -> Array:
        covers, labels = space.cover(rules), labels_of(rules)
        counts = confusion_counts(rows.count(covers), labels, rows.totals)
        if custom:
            values = as_objectives([*map(score, *(count.tolist() for count in counts), rules)])
        else:
            values = np.array(score(*counts), dtype=float)[:, None]
        if values.shape[1] > 1 and niching in ("sharing", "cogin", "sequential-covering"):
            raise UserError(f'{niching} ranks rules by one number, but the fitness gives several; use niching "none"')
        if niching == "sequential-covering":
            # A rule without lift gets a score no better than any other's.
            values[~has_lift(covers, labels, rows)] = direction * (direction * values).min(initial=0)
        if penalty:
            values[:, 0] -= direction * penalty * space.lengths(rules)
        return values if values.shape[1] > 1 else values[:, 0]

    toolbox.register("evaluate", evaluate)
    toolbox.register("observe", population_figures, space=space)
    if not is_custom(init):
        toolbox.register("population", lambda n: [space.seed(row, rng) for row in rows.sample(n, rng)])
    if class_mating:
        toolbox.register("pair", same_class_pairs)
    if niching == "sharing":
        toolbox.register("select", select_by_sharing, select=toolbox.select, space=space, radius=sharing_radius)
    elif niching == "cogin":
        toolbox.register("survive", cogin, space=space)
    return toolbox


def _best_accuracy(logbook: Any, _: Population) -> float:
    """Measure progress by the rules together, since the best single rule is often found at once."""
    return float(max(logbook.select("train_accuracy")))


@with_parameters
class SuffrageGAClassifier(EvolvingClassifier):
    """Evolve single IF-THEN rules by universal suffrage (Santos 2008, after Giordana and Neri's REGAL).

    The operator "auto" is the thesis's choice, or the one that goes with the `niching`.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> SuffrageGAClassifier(random_state=0).fit(iris.X, iris.y).score(iris.X, iris.y) > 0.9
    True
    """

    _slots = SLOTS

    fitness: Annotated[
        Operator,
        ANYTHING.meant_as("the score of a single rule"),
        "A rule's score from its TP, FP, FN and TN; see docs/reference/operators.md.",
    ] = "precision-recall"
    fitness_weights: FitnessWeights = None
    niching: Annotated[Operator, "How rules are kept diverse; see docs/reference/operators.md."] = "none"
    penalty: Annotated[
        float,
        number(0).meant_as("what a rule's fitness loses for each attribute"),
        "Taken off a rule's fitness, which is at most 1, for each attribute that it tests.",
    ] = 0.0
    sharing_radius: Annotated[
        float, SHARE, 'The Jaccard distance within which rules share fitness, if `niching` is "sharing".'
    ] = 1.0
    generation_gap: Annotated[float, SHARE, "The share of the population that children replace."] = 0.9
    class_elites: Annotated[
        bool | None, FLAG.or_none(), 'Whether each class has its own `elites`. By default it has, under "elitism".'
    ] = None
    class_mating: Annotated[bool, FLAG, "Whether only rules of one class mate."] = True
    max_intervals: Annotated[int, whole(2, 64), "The most intervals that a numeric column is cut into."] = 16
    population_size: int = 200
    generations: int = 100
    mutation_rate: float = 0.8
    init: Operator = "mostly-ones"
    select: Operator = "auto"
    mate: Operator = "auto"
    mutate: Operator = "flip"
    survive: Operator = "elitism"

    def _idle_settings(self) -> dict[str, str]:
        idle, niching = super()._idle_settings(), SLOTS.find("niching", self._choices()["niching"])
        if not self.elites or not SLOTS.asks_for("survive", self.survive, "class_elites"):
            idle["class_elites"] = 'unless survive is "elitism", with some elites'
        if niching == "cogin" or callable(niching):
            circumstance = (
                f"under the niching {'of your own' if callable(niching) else niching}, which picks the survivors"
            )
            idle |= dict.fromkeys(("survive", "elites", "class_elites"), circumstance)
        if niching != "sharing":
            idle["sharing_radius"] = 'unless niching is "sharing"'
        if not self.crossover_rate:
            idle["class_mating"] = idle["mate"]
        return idle

    def _learn(self, training: Training) -> RuleList:
        rng = make_generator(self.random_state)
        covering = self._choices()["niching"] == "sequential-covering"
        settings = ("penalty", "fitness_weights", "sharing_radius", "generation_gap", "class_elites", "class_mating")

        def evolve_on(space: BitSpace, budget: Budget) -> tuple[Population, Any]:
            toolbox = suffrage_toolbox(
                space, rng, **self._choices(), **{name: getattr(self, name) for name in settings}
            )
            if covering:
                budget.patience = COVERING_PATIENCE
                return self._evolve(toolbox, rng, budget, generation_gap=self.generation_gap)
            finish = partial(assemble, space=space, training=training)
            return self._evolve(
                toolbox, rng, budget, generation_gap=self.generation_gap, finish=finish, progress=_best_accuracy
            )

        space = BitSpace.of(training, self.max_intervals)
        in_rounds = partial(cover_sequentially, evolve_on=evolve_on, least_round=self._least_evaluations())
        self.population_, self.logbook_ = (in_rounds if covering else evolve_on)(space, training.budget)
        self.stop_reason_ = self.logbook_.stop_reason
        return assemble(self.population_, space, training, ordered=covering)
