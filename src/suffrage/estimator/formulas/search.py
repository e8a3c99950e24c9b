"""The search for formulas. A small additive model grows step by step, and a formula that beats every column at some
step is offered to the learner.

The model is kept small on purpose. A large one has already built a staircase along the diagonal that a formula would
replace, and then the formula seems to gain nothing.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import combinations
from typing import Any

import numpy as np

from suffrage.constraints import FLAG, number, whole
from suffrage.data.columns import Array, Column
from suffrage.errors import unknown
from suffrage.estimator.formulas.gains import Residuals
from suffrage.estimator.formulas.quantities import Quantities
from suffrage.estimator.formulas.sums import WeightedSums
from suffrage.estimator.formulas.trees import SIGNS, SLOTS, FormulaSpace, formula_toolbox
from suffrage.estimator.training import Training
from suffrage.evolution import evolve
from suffrage.model.formulas import Operand, Operation, Term, extra_size, values_of
from suffrage.randomness import GLOBALS_IN_USE, seeded_globals

FEWEST_ROWS, MOST_ROWS = 50, 6000
FEWEST_VALUES = 5  # of a column in a formula
MOST_COLUMNS, MOST_PAIRED = 60, 12  # those that gain most by themselves go into sums, and into trees
PRICE = 0.6  # nats for each further column, times the log of rows x columns
ROWS_A_STEP, FEWEST_STEPS, MOST_STEPS = 250, 5, 20
ROWS_A_GENERATION = 1000


@dataclass(frozen=True)
class Settings:
    """What `formulas={...}` may set. By default a longer table gets more `generations`. 0 only screens pairs."""

    population_size: int = 24
    generations: int | None = None
    crossover_rate: float = 0.3
    mutation_rate: float = 0.9
    sums: bool = True
    select: Any = "tournament"
    mate: Any = "subtree"
    mutate: Any = "extend-or-replace"

    @classmethod
    def of(cls, formulas: Any) -> "Settings | None":
        """Check the learner's parameter. None means that no formulas are to be looked for."""
        if not isinstance(formulas, Mapping) and not formulas:
            return None
        given = dict(formulas) if isinstance(formulas, Mapping) else {}
        for key in given.keys() - (valid := [field.name for field in fields(cls)]):
            raise unknown("setting of formulas", key, valid)
        settings = cls(**given)
        limits = {"population_size": whole(2, 100_000), "generations": whole(0).or_none(), "sums": FLAG}
        for name, limit in (limits | dict.fromkeys(("crossover_rate", "mutation_rate"), number(0, 1))).items():
            limit.check(f"formulas' {name}", getattr(settings, name))
        SLOTS.check(vars(settings))
        return settings


def _sample(training: Training, rng: np.random.Generator) -> Array:
    """Up to MOST_ROWS, with rare classes whole."""
    totals = np.bincount(training.y)
    if len(training.y) <= MOST_ROWS:
        return np.arange(len(training.y))
    caps = np.arange(1, totals.max() + 1, 1 + totals.max() // 1000)
    cap = caps[np.minimum(totals, caps[:, None]).sum(axis=1) <= MOST_ROWS].max(initial=1)
    return np.flatnonzero(rng.random(len(training.y)) < cap / totals[training.y])


def _pairs(positions: Sequence[int], quantities: Quantities) -> list[Term]:
    """One ratio of a pair is enough, since a condition on the other would part the rows alike."""
    pairs: list[Term] = []
    for first, second in combinations(map(Operand, sorted(positions)), 2):
        for sign in SIGNS.values():
            orders = [(first, second), (second, first)] if sign == "/" else [(first, second)]
            pairs += [term for order in orders if quantities.makes_sense(term := Operation(sign, *order))][:1]
    return pairs


def _best(terms: Sequence[Term], gains: Array, n: int) -> list[Term]:
    return [terms[at] for at in np.argsort(-gains, kind="stable")[:n]]


def _varied(matrix: Array, columns: Sequence[Column]) -> list[int]:
    """The positions of the columns that a formula may read."""
    ordered = (at for at, column in enumerate(columns) if not column.nominal)
    return [at for at in ordered if len(np.unique(matrix[:, at][~np.isnan(matrix[:, at])])) >= FEWEST_VALUES]


class _Trees:
    """Every pair of the best columns, and the larger trees that evolve from the best pairs."""

    def __init__(self, space: FormulaSpace, pairs: list[Term], settings: Settings, rng: np.random.Generator) -> None:
        self.space, self.terms, self.settings, self.rng = space, pairs, settings, rng
        self.toolbox = formula_toolbox(space, rng, vars(settings))

    def proposals(self, to_beat: float) -> list[Term]:
        """They evolve only if one of them is within a column's price of the gain `to_beat`."""
        residuals, settings = self.space.residuals, self.settings
        gains = residuals.net_gains(self.terms)
        generations = (
            len(residuals.matrix) // ROWS_A_GENERATION if settings.generations is None else settings.generations
        )
        if not generations or len(self.terms) < 2 or gains.max() < to_beat - residuals.price:
            return _best(self.terms, gains, 1)
        seeds = list(map(self.space.tree, _best(self.terms, gains, settings.population_size)))
        rates: dict[str, Any] = {"crossover_rate": settings.crossover_rate, "mutation_rate": settings.mutation_rate}
        evolved, _ = evolve(self.toolbox, seeds, generations=generations, rng=self.rng, **rates)
        fittest = [self.space.term(tree) for tree in evolved if tree.fitness.values[0] > 0 and len(tree) > 1][:3]
        self.terms += [term for term in fittest if term not in self.terms]
        return fittest


def _winners(training: Training, settings: Settings, rng: np.random.Generator) -> Iterator[Term]:
    rows, columns = _sample(training, rng), training.columns
    matrix, weights = np.asfortranarray(training.matrix[rows]), training.row_weights[rows] / training.n_variants
    varied = _varied(matrix, columns)
    if training.positive:  # an alarm takes a formula's gap for the worst case, so training must give it none
        varied = [at for at in varied if not np.isnan(training.matrix[:, at]).any()]
    if len(varied) < 2 or len(set(training.y[rows])) < 2:
        return
    residuals = Residuals(matrix, training.y[rows], weights, PRICE * math.log(len(rows) * len(columns)))
    plain: list[Term] = [Operand(at) for at in range(len(columns))]
    alone = residuals.net_gains(plain)
    plain, varied = _best(plain, alone, MOST_COLUMNS), sorted(varied, key=lambda at: -alone[at])[:MOST_COLUMNS]
    quantities, paired = Quantities(matrix, columns, varied), varied[:MOST_PAIRED]
    trees = _Trees(FormulaSpace(paired, quantities, residuals), _pairs(paired, quantities), settings, rng)
    sums = WeightedSums(matrix, [at for at in varied if columns[at].kind == "numeric" and settings.sums], quantities)
    for _ in range(int(np.clip(len(rows) // ROWS_A_STEP, FEWEST_STEPS, MOST_STEPS))):
        plain_gains = residuals.net_gains(plain)
        rivals = _best(plain, plain_gains, 1)
        for proposed in (trees.proposals(plain_gains.max()), sums.proposals(residuals)):
            rivals += _best(proposed, residuals.net_gains(proposed), 1)
        gains = residuals.net_gains(rivals)
        if gains.max() < residuals.price:
            return
        if training.positive:
            gains[1:][[np.isnan(values_of(term, training.matrix)).any() for term in rivals[1:]]] = 0
        least = max(gains[0], residuals.price)
        yield from (_mostly_positive(term, matrix) for term, gain in zip(rivals, gains, strict=True) if gain > least)
        residuals.take(rivals[int(gains.argmax())])


def _mostly_positive(term: Term, matrix: Array) -> Term:
    """A difference is easier to read the way round that makes it positive."""
    if isinstance(term, Operation) and term.sign == "-" and extra_size(term) == 1 and isinstance(term.right, Operand):
        return Operation("-", term.right, term.left) if np.nanmedian(values_of(term, matrix)) < 0 else term
    return term


def find_formulas(training: Training, settings: Settings, rng: np.random.Generator) -> list[Term]:
    """The terms that are worth offering to a learner, which takes only those that repay their price."""
    if training.n_originals < FEWEST_ROWS:
        return []
    # DEAP's operators on trees draw from the global generator.
    with GLOBALS_IN_USE, seeded_globals(int(rng.integers(2**32))), np.errstate(all="ignore"):
        return list(dict.fromkeys(_winners(training, settings, rng)))
