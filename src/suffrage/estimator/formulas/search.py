"""The search for formulas. A small additive model grows step by step, and a formula that rivals the best column at
some step goes on trial, on rows that the search has not seen.

The model is kept small on purpose. A large one has already built a staircase along the diagonal that a formula would
replace, and then the search could not tell which formula that is.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any

import numpy as np

from suffrage.budget import Budget, Clock
from suffrage.constraints import FLAG, number, whole
from suffrage.data.columns import Array
from suffrage.errors import unknown
from suffrage.estimator.evidence import weighed_by_evidence
from suffrage.estimator.formulas.gains import Batch, Residuals
from suffrage.estimator.formulas.quantities import Quantities, is_amount
from suffrage.estimator.formulas.sums import WeightedSums
from suffrage.estimator.formulas.trees import SIGNS, SLOTS, FormulaSpace, formula_toolbox, tidied
from suffrage.estimator.formulas.trial import Trial, halves
from suffrage.estimator.formulas.tuning import FORMULA
from suffrage.estimator.training import Training
from suffrage.evolution import evolve
from suffrage.model.formulas import Operand, Operation, Term, extra_size, operands_of, values_of
from suffrage.randomness import GLOBALS_IN_USE, seeded_globals

SEED = 0  # A formula is a claim about the table, so the learner's seed has no say in it.

ClassOfFormula = dict[Term, int]  # each formula, with the class that it tells of


@dataclass(frozen=True)
class Settings:
    """What `formulas={...}` may set. Trees wait for a sign that they will pay, unless the user sets their search."""

    population_size: int = 24
    generations: int = FORMULA.generations
    crossover_rate: float = 0.3
    mutation_rate: float = 0.9
    sums: bool = True
    select: Any = "tournament"
    mate: Any = "subtree"
    mutate: Any = "extend-or-replace"
    is_screened: bool = True

    @classmethod
    def of(cls, formulas: Any) -> "Settings | None":
        """Check the learner's parameter. None means that no formulas are to be looked for."""
        if not isinstance(formulas, Mapping) and not formulas:
            return None
        given = dict(formulas) if isinstance(formulas, Mapping) else {}
        for key in given.keys() - (valid := [field.name for field in fields(cls) if field.name != "is_screened"]):
            raise unknown("setting of formulas", key, valid)
        if given.get("generations", 0) is None:
            del given["generations"]
        settings = cls(**given, is_screened=given.keys() <= {"sums"} or given.get("generations") == 0)
        limits = {"population_size": whole(2, 100_000), "generations": whole(0), "sums": FLAG}
        for name, limit in (limits | dict.fromkeys(("crossover_rate", "mutation_rate"), number(0, 1))).items():
            limit.check(f"formulas' {name}", getattr(settings, name))
        SLOTS.check(vars(settings))
        return settings


def _best(terms: Sequence[Term], gains: Array, least: float = -np.inf) -> list[Term]:
    """List the terms that gain more than `least`, the best first."""
    return [terms[at] for at in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > least)]]


class _Search:
    """Proposes formulas from the `shaping` rows, and keeps those that the `held` rows confirm."""

    def __init__(
        self,
        training: Training,
        amounts: set[int],
        shaping: Array,
        held: Array,
        settings: Settings,
        rng: np.random.Generator,
        clock: Clock,
    ) -> None:
        self.training, self.settings, self.rng, self.clock = training, settings, rng, clock
        shaping, columns = training.with_variants_of(shaping), training.columns
        matrix, weights = np.asfortranarray(training.matrix[shaping]), training.row_weights[shaping]
        price = FORMULA.price * math.log(len(shaping) * len(columns))
        self.residuals = Residuals(matrix, training.y[shaping], weights / training.n_variants, price)
        plain = self.residuals.batch(list(map(Operand, range(len(columns)))), size=0)
        ranked = np.argsort(-self.residuals.net_gains(plain), kind="stable")[: FORMULA.most_columns].tolist()
        self.plain = Batch(list(map(Operand, ranked)), plain.bins[ranked], plain.sizes[ranked])
        self.trial = Trial(training, shaping, held, ranked)
        varied = [
            at for at in ranked if at in amounts and np.fmin.reduce(matrix[:, at]) < np.fmax.reduce(matrix[:, at])
        ]
        self.quantities, self.paired = Quantities(matrix, columns, varied), varied[: FORMULA.most_paired]
        self.pairs = self.residuals.batch(pairs := self.quantities.pairs(self.paired), size=1)
        self.is_sum = np.array([pair.sign in "+-" for pair in pairs], dtype=bool)
        summed = [at for at in varied if settings.sums and columns[at].kind == "numeric"]
        self.sums = WeightedSums(matrix, summed, self.quantities)

    def _extended(self, term: Term, to_beat: float) -> list[Term]:
        """List the terms with one more column that clearly beat this gain, the best first."""
        grown: Iterator[Term] = (Operation(sign, term, Operand(at)) for sign in SIGNS.values() for at in self.paired)
        gains = self.residuals.net_gains(terms := list(filter(self.quantities.makes_sense, grown)))
        return _best(terms, gains, FORMULA.clear_lead * to_beat)

    def _evolved(self, pair_gains: Array, to_beat: float) -> list[Term]:
        """Evolve larger trees from the best small ones.

        That takes longest, so by default a pair must clearly beat every column, and a third column must clearly add.
        """
        settings = self.settings
        larger: list[Term] = []
        if settings.generations == 0 or len(pair_gains) < 2 or pair_gains.max() < to_beat:
            return []
        if pair_gains.max() > FORMULA.clear_lead * max(to_beat, self.residuals.price):
            product = self.pairs.terms[int(np.where(self.is_sum, -np.inf, pair_gains).argmax())]  # or a ratio
            larger = self._extended(product, pair_gains.max())
        if larger:
            larger = self._extended(larger[0], self.residuals.net_gains(larger).max())[:1] + larger
        elif settings.is_screened:
            return []
        space, n = FormulaSpace(self.paired, self.quantities, self.residuals), settings.population_size
        seeds = list(map(space.tree, [*larger, *_best(self.pairs.terms, pair_gains)][:n]))
        rates: dict[str, Any] = {"crossover_rate": settings.crossover_rate, "mutation_rate": settings.mutation_rate}
        toolbox, budget = formula_toolbox(space, self.rng, vars(settings)), Budget(clock=self.clock)
        evolved, _ = evolve(toolbox, seeds, generations=settings.generations, rng=self.rng, budget=budget, **rates)
        return [tidied(space.term(tree)) for tree in evolved if tree.fitness.values[0] > 0 and len(tree) > 3]

    def _proposals(self, tried: set[Term], to_beat: float, has_found: bool) -> list[Term]:
        """Pick the best untried term of each kind, if it beats the best column. Small ones lead.

        Once the table is known to have a formula, it is enough to come near.
        """
        price, pair_gains = self.residuals.price, self.residuals.net_gains(self.pairs)
        # A product of like columns resembles their sum, so the sum has the first turn.
        kinds = [(self.pairs.terms, np.where(self.is_sum, pair_gains, -np.inf)), (self.pairs.terms, pair_gains)]
        for terms in (*self.sums.proposals(self.residuals), self._evolved(pair_gains, to_beat)):
            kinds.append((terms, self.residuals.net_gains(terms)))
        best: list[Term] = []
        least = max(to_beat - 2 * price if has_found or not self.settings.is_screened else to_beat, price / 2)
        for kind, gains in kinds:
            best += islice((term for term in _best(kind, gains, least) if term not in tried), 1)
        return sorted(dict.fromkeys(best), key=extra_size)

    def _passes(self, term: Term, label: int, found: ClassOfFormula) -> bool:
        if self.training.positive and np.isnan(values_of(term, self.training.matrix)).any():
            return False  # An alarm takes a formula's gap for the worst case, so training must give it none.
        # One on the same columns is a rival whatever its class, or else each class would get its own spelling of it.
        rivals = [one for one in found if found[one] == label or {*operands_of(one)} == {*operands_of(term)}]
        return self.trial.is_passed_by(term, label, [one for one in rivals if one != term])

    def added_to(self, earlier: ClassOfFormula) -> ClassOfFormula:
        found, tried, last_find = dict(earlier), set(earlier), 0
        for step in range(1, FORMULA.most_steps + 1):
            plain_gains = self.residuals.net_gains(self.plain)
            for term in self._proposals(tried, plain_gains.max(), bool(found)):
                if self.clock.is_up():
                    break
                tried.add(term)
                if self._passes(term, label := self.residuals.class_served_by(term), found):
                    found[term], last_find = label, step
            patience = FORMULA.patience * (2 if found else 1) + self.training.n_classes // 2
            if step - last_find >= patience or self.clock.is_up():
                break
            gains = np.append(plain_gains, self.residuals.net_gains(list(found)))
            self.residuals.take([*self.plain.terms, *found][gains.argmax()])
        for term in sorted(found, key=extra_size, reverse=True):  # A find on the same columns may have replaced it.
            overlaps = (len({*operands_of(term)} & {*operands_of(other)}) > 1 for other in found if other != term)
            if any(overlaps) and not self._passes(term, found[term], found):
                del found[term]
        return found


def _mostly_positive(term: Term, matrix: Array) -> Term:
    """A difference is easier to read the way round that makes it positive."""
    if isinstance(term, Operation) and term.sign == "-" and extra_size(term) == 1 and isinstance(term.right, Operand):
        return Operation("-", term.right, term.left) if np.nanmedian(values_of(term, matrix)) < 0 else term
    return term


def find_formulas(training: Training, settings: Settings) -> list[Term]:
    """The terms that are worth offering to a learner, which takes only those that repay their price."""
    clock = training.budget.clock.part(FORMULA.time_share)
    cells = zip(training.columns, training.matrix[: training.n_originals].T, strict=True)
    amounts = {at for at, (column, values) in enumerate(cells) if is_amount(column, values, training.y[: len(values)])}
    if training.positive:
        amounts = {at for at in amounts if not np.isnan(training.matrix[:, at]).any()}
    if training.n_originals < FORMULA.fewest_rows or len(amounts) < 2:
        return []
    first, second = halves(training := weighed_by_evidence(training))
    if len(set(training.y[first])) < 2 or len(set(training.y[second])) < 2 or clock.is_up():
        return []
    rng = np.random.default_rng(SEED)
    # DEAP's operators on trees draw from the global generator.
    with GLOBALS_IN_USE, seeded_globals(SEED), np.errstate(all="ignore"):
        found = _Search(training, amounts, first, second, settings, rng, clock).added_to({})
        if found and not clock.is_up():  # A table with one formula may well have more, so the halves change places.
            found = _Search(training, amounts, second, first, settings, rng, clock).added_to(found)
    return [_mostly_positive(term, training.matrix) for term in found]
