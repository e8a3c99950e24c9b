"""Sets of fuzzy rules as individuals: fitting their points, growing rules, and the best set of each size."""

import math
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from numbers import Integral
from typing import Any

import numpy as np
from deap import base

from suffrage.budget import Budget, BudgetSpent
from suffrage.data.columns import Array, Column
from suffrage.fitness import arithmetic
from suffrage.model.directions import EITHER_WAY, agreed, sign_of_points
from suffrage.model.fuzzy_rules import FuzzyRule, FuzzyRules
from suffrage.model.scorecard import Scorecard
from suffrage.rules.points import scan
from suffrage.rules.points.axes import SET, Axis, Gene, Rule, make_grid
from suffrage.rules.points.prices import Prices
from suffrage.rules.points.regression import MOST_STEPS, PointsFit, Regression
from suffrage.rules.points.required import NONE_REQUIRED, Required
from suffrage.rules.points.sampling import View
from suffrage.rules.points.tuning import POINTS

CACHE_BYTES = 100e6


class LossAndSize(base.Fitness):  # type: ignore[misc]
    weights = (-1.0, -1.0)


@dataclass(frozen=True)
class Scored:
    """Rules with their fitted points. `loss` adds a price on errors and the conditions' surcharges to the fit's."""

    rules: tuple[Rule, ...]
    fit: PointsFit
    loss: float
    size: int


class RuleSet(list[Rule]):
    """An individual. `scored` is its last fit, from which the next one starts."""

    def __init__(self, scored: Scored) -> None:
        super().__init__(scored.rules)
        self.scored, self.fitness = scored, LossAndSize()

    def become(self, scored: Scored) -> "RuleSet":
        self[:], self.scored = scored.rules, scored
        return self


@dataclass(frozen=True)
class Residuals:
    """What a model leaves unexplained. `basis` spans its rules, and is orthonormal under the `mean_curvature`.

    `unpaid` is the size that each axis would add to the model, if it is a formula that the model lacks.
    A further rule may have up to `longest` conditions.
    """

    gradient: Array
    curvature: Array
    mean_curvature: Array
    basis: Array
    totals: Array
    unpaid: Array
    longest: int


class RuleSetSpace:
    """`best` keeps the best rules of each size that were ever fitted, and each fit is charged to the `budget`.

    A column that is a formula adds its `extra_sizes` to a set that uses it. Every design begins with the `standing`
    rows: the base, and then each required rule whose points are to be fitted.
    """

    shortest = 1  # of the rules that the built-in operators make
    defers_front = False  # whether the search leaves the sizes that will not be chosen until they are asked for

    def __init__(
        self,
        axes: list[Axis],
        matrix: Array,
        regression: Regression,
        columns: tuple[Column, ...],
        prices: Prices,
        extra_sizes: Array | None = None,
        required: Required = NONE_REQUIRED,
        max_interactions: int | None = None,
        budget: Budget | None = None,
    ) -> None:
        self.required, self._is_constrained = required, any(axis.direction for axis in axes)
        strengths = [rule.strength(matrix) for rule in required.open]
        self.standing = list(np.array([np.ones(len(matrix)), *strengths], dtype=np.float32))
        self.extra_sizes = np.zeros(len(columns), dtype=np.int64) if extra_sizes is None else extra_sizes
        self.axis_columns = np.array([axis.column for axis in axes])
        self._formula_axes = {at: axis.column for at, axis in enumerate(axes) if self.extra_sizes[axis.column]}
        self.prices, self.max_interactions = prices, np.inf if max_interactions is None else max_interactions
        self.has_gaps, self.n_columns = np.asarray(np.isnan(matrix).any(axis=0)), len(set(self.axis_columns))
        self.axes, self.regression, self.columns, self.grid = axes, regression, columns, make_grid(axes, matrix)
        self.best: dict[int, Scored] = {}
        self.budget, self.n_fits, self.error_price = budget or Budget(), 0, 0.0
        self._recent: dict[tuple[Rule, ...], Scored] = {}
        weak = weakref.proxy(self)  # a cycle through the caches would keep a finished search in memory
        self.strength = lru_cache(max(64, int(CACHE_BYTES / 4 / len(matrix))))(partial(RuleSetSpace._strength, weak))
        self.surcharge = lru_cache(None)(lambda rule: sum(scan.surcharge(weak.grid, *gene) for gene in rule))
        self._scratch = np.empty((np.diff(self.grid.firsts).max(), regression.width, 7))
        self._genes = np.repeat(np.arange(len(axes)), 6).reshape(-1, 3)
        self._rooted: tuple[Scored | None, Array] = None, np.empty(0)
        self.empty = self.fitted((), None)

    @staticmethod
    def prices_for(usual: float, scale: float, *, for_ranking: bool) -> Prices:
        """Set the prices, given the `usual` one of a condition and the user's `scale` on it."""
        return Prices(usual)

    def allow_for_noise(self, noise: float) -> None:
        """Start afresh, with prices for labels that are noise to a degree from 0 to 1.

        Where the classes are nearly tied, a chance condition corrects many errors, so errors count for less. Rules for
        many classes then also pay for their choice of columns, as a scorecard's always do.
        """
        self.error_price = (1 - noise) * self.regression.penalties.error_price
        if self.regression.width > 1 and self.prices.condition:
            self.prices = replace(self.prices, condition=self.prices.condition + noise * math.log(self.n_columns))
        self.best, self._recent = {}, {}
        self.empty = self.fitted((), None)

    def _strength(self, rule: Rule) -> Array:
        if not rule:
            return np.ones(len(self.regression.y), dtype=np.float32)
        product = np.empty(len(self.regression.y), dtype=np.float32)
        scan.multiply_membership(self.grid, *rule[-1], self.strength(rule[:-1]), product)
        return product

    def design(self, rules: Sequence[Rule]) -> Array:
        return np.array([*self.standing, *map(self.strength, rules)])

    def ridges(self, rules: Sequence[Rule]) -> Array:
        """Return how hard the points of each row of the design are drawn towards zero."""
        return np.array([0.0] + [self.regression.penalties.ridge] * (len(self.standing) - 1 + len(rules)))

    def forbids(self, rule: Rule, points: float) -> bool:
        """Whether these points for the second class would break a monotonic constraint."""
        if len(rule) > 1 and any(self.axes[gene[0]].codes and self.axes[gene[0]].direction for gene in rule):
            return True  # the test for a code is a sharp threshold, which large amounts would pass too
        ramps = [(self.axes[axis].direction, end > start) for axis, start, end in rule if start != SET]
        return agreed(sign_of_points(ramps), int(np.sign(points))) == EITHER_WAY

    def is_interaction(self, rule: Rule) -> bool:
        return len(rule) > 1 and len({self.axes[gene[0]].column for gene in rule}) > 1

    def varied(self, rules: Sequence[Rule]) -> Sequence[Rule]:
        """Pick out the rules that the built-in operators may change."""
        return rules

    def tidied(self, rules: Iterable[Rule], like: Scored | None) -> tuple[Rule, ...]:
        """Sort the rules. Of too many on several columns, keep those that `like` has."""
        kept = sorted({rule for rule in rules if rule})
        if len(kept) > self.max_interactions:
            older_first = sorted(filter(self.is_interaction, kept), key=lambda rule: not like or rule not in like.rules)
            kept = sorted(set(kept) - set(older_first[int(self.max_interactions) :]))
        return tuple(kept)

    def start(self, rules: Sequence[Rule], like: Scored, heir: Rule) -> Array:
        """Give each rule the points that it has in `like`, and a new one those of `heir`."""
        first = len(self.standing)
        known = dict(zip(like.rules, like.fit.points[first:], strict=True))
        new = known.get(heir, np.zeros(self.regression.width))
        return np.array([*like.fit.points[:first], *(known.get(rule, new) for rule in rules)])

    def surcharges(self, rules: Sequence[Rule], points: Array) -> float:
        return float(sum(map(self.surcharge, rules)))

    def merit(self, scored: Scored) -> float:
        """Add the price of a set's size to its loss. Less is better."""
        return scored.loss + self.prices.condition * scored.size

    def fitted(self, rules: Iterable[Rule], like: Scored | None, steps: int = MOST_STEPS, heir: Rule = ()) -> Scored:
        """Fit the points, starting from those that `like` gives the same rules, and any new one from `heir`'s.

        When the budget is spent, it raises BudgetSpent.
        """
        rules = self.tidied(rules, like)
        if known_fit := self._recent.get(rules):
            return known_fit
        first = len(self.standing)
        start = self.start(rules, like, heir) if like else np.zeros((first + len(rules), self.regression.width))
        if like:  # The set with no rule is free, so that there is always a model.
            if not self.budget.allowance(1):
                raise BudgetSpent
            self.budget.spend()
        self.n_fits += 1
        fit = self.regression.fit(self.design(rules), self.ridges(rules), start, steps)
        if self._is_constrained:
            pairs = zip(rules, fit.points[first:, 0], strict=True)
            if len(allowed := [rule for rule, points in pairs if not self.forbids(rule, points)]) < len(rules):
                return self.fitted(allowed, Scored(rules, fit, fit.loss, 0), steps)
        scored = Scored(
            rules,
            fit,
            fit.loss
            + self.error_price * self.regression.errors(fit.probabilities)
            + self.surcharges(rules, fit.points[first:]),
            sum(map(len, rules)) + int(self.extra_sizes[list(self._formulas_in(rules))].sum()),
        )
        if steps == MOST_STEPS:
            if len(self._recent) * fit.probabilities.nbytes > CACHE_BYTES:
                self._recent.clear()
            self._recent[rules] = scored
        if scored.size not in self.best or scored.loss < self.best[scored.size].loss:
            self.best[scored.size] = scored
        return scored

    def _formulas_in(self, rules: Iterable[Rule]) -> set[int]:
        formulas = self._formula_axes
        return {formulas[gene[0]] for rule in rules for gene in rule if gene[0] in formulas} if formulas else set()

    def current(self, individual: RuleSet) -> Scored:
        """Its fit, made again if an operator has changed its genes."""
        if tuple(individual) != individual.scored.rules:
            individual.become(self.fitted((tuple(sorted(set(rule))) for rule in individual), individual.scored))
        return individual.scored

    @property
    def labels(self) -> Array:
        """Each training row's class, as a position, in the order of the columns of `right`."""
        return self.regression.y

    def individual(self, rules: Iterable[Rule]) -> RuleSet:
        """Make an individual, whose points are fitted when it is first scored."""
        individual = RuleSet(self.empty)
        individual[:] = rules
        return individual

    def size(self, individual: RuleSet) -> int:
        return sum(map(len, individual)) + int(self.extra_sizes[list(self._formulas_in(individual))].sum())

    def right(self, sets: Sequence[RuleSet]) -> Array:
        """For each individual and each distinct training row, whether it predicts that row's class."""
        probabilities = np.array([self.current(one).fit.probabilities for one in sets])
        predicted = probabilities[:, 0] > 0.5 if self.regression.width == 1 else probabilities.argmax(axis=1)
        return np.asarray(predicted == self.regression.y)

    def front(self) -> list[Scored]:
        """The best of each size that no smaller set beats, smallest first."""
        front: list[Scored] = []
        for _, scored in sorted(self.best.items()):
            if not front or scored.loss < front[-1].loss:
                front.append(scored)
        return front

    def chosen(self) -> Scored:
        """Return the set that is best once its size is paid for, and the smaller of two that are as good."""
        return min(self.best.values(), key=lambda scored: (self.merit(scored), scored.size))

    def residuals(self, scored: Scored, sign: int = 0) -> Residuals:
        """Of two classes, a `sign` of 1 or -1 admits only rules for the second or the first."""
        curvature = self.regression.curvature(scored.fit.probabilities)
        # The rows are in a random order, so the first ones are a sample.
        mean = curvature[:, : POINTS.novelty_rows].sum(axis=0) / len(curvature) + np.float32(1e-4)
        design = np.array([row[: POINTS.novelty_rows] for row in (*self.standing, *map(self.strength, scored.rules))])
        weighted = design * mean
        basis = arithmetic.product(_inverse_root(weighted, design).astype(np.float32), weighted)
        totals = np.empty((len(curvature), 5))
        totals[:, scan.ALL_H], totals[:, scan.SIGN] = curvature.sum(axis=1) + 1e-6, sign
        longest = POINTS.longest_rule if sum(map(self.is_interaction, scored.rules)) < self.max_interactions else 1
        gradient = self.regression.gradient(scored.fit.probabilities)
        return Residuals(gradient, curvature, mean, basis, totals, self.unpaid(scored.rules), longest)

    def unpaid(self, rules: Iterable[Rule]) -> Array:
        """Return the size that each axis would add to these rules, if it is a formula that they lack."""
        sizes = self.extra_sizes.copy()
        sizes[list(self._formulas_in(rules))] = 0
        return np.asarray(sizes[self.axis_columns])

    def inverse_root(self, scored: Scored) -> Array:
        """Invert the Cholesky factor of the loss's curvature in the rules' points, as a mean over the classes."""
        if self._rooted[0] is not scored:
            design = self.design(scored.rules)
            weighted = design * self.regression.curvature(scored.fit.probabilities).mean(axis=0)
            self._rooted = (
                scored,
                _inverse_root(weighted, design, self.ridges(scored.rules) * (self.regression.width == 1)),
            )
        return self._rooted[1]

    def saliencies(self, scored: Scored) -> Array:
        """Roughly, the loss that each rule saves for each of its conditions."""
        root = self.inverse_root(scored)
        savings = (scored.fit.points**2).sum(axis=1) / (2 * (root**2).sum(axis=0))
        return np.asarray(savings[len(self.standing) :] / [len(rule) for rule in scored.rules])

    def extend(self, rule: Rule, residuals: Residuals, axes: Array, example: int = -1) -> tuple[Rule, float]:
        """The rule with the best further condition on one of `axes`, and its gain."""
        grid, strength, width = self.grid, self.strength(rule), self.regression.width
        sums, totals = np.zeros((width, grid.firsts[-1], 3), dtype=np.float32), residuals.totals
        scan.fill_histograms(grid, strength, residuals.gradient, residuals.curvature, sums, totals)
        gains = np.full(len(self._genes), -np.inf)
        if 0 < len(rule) < self.shortest:  # a second condition on the same column would only redraw its curve
            axes = axes[self.axis_columns[axes] != self.axis_columns[rule[0][0]]]
        scan.best_conditions(grid, axes, sums, totals, example, self._scratch, gains, self._genes)
        for axis, start, end in rule if self.shortest > 1 else ():  # no one says "is high AND is high" of one column
            for slot in (2 * axis, 2 * axis + 1) if start != SET else ():
                if (self._genes[slot, 2] > self._genes[slot, 1]) == (end > start):
                    gains[slot] = -np.inf
        if self._formula_axes:
            dues = residuals.unpaid.copy()
            dues[[gene[0] for gene in rule]] = 0
            gains = (gains - self.prices.condition * dues.repeat(2)) / (1 + POINTS.formula_discount * dues.repeat(2))
        if self._is_constrained:
            self._rule_out(rule, gains, residuals.gradient[0])
        tried, product = (-gains).argsort(kind="stable")[: POINTS.checked], np.empty_like(residuals.mean_curvature)
        slot, gain = scan.choose_condition(
            grid, strength, residuals.mean_curvature, residuals.basis, gains, self._genes, tried, product
        )
        return (_with_condition(rule, tuple(self._genes[slot].tolist())), gain) if slot >= 0 else (rule, gain)

    def _rule_out(self, rule: Rule, gains: Array, gradient: Array) -> None:
        """Take away the gain of each condition with which the rule would pull against a monotonic constraint."""
        for slot in np.flatnonzero(gains > -np.inf):
            longer = (*rule, tuple(self._genes[slot].tolist()))
            is_free = not any(self.axes[gene[0]].direction for gene in longer)
            if not is_free and self.forbids(longer, float(arithmetic.inner(self.strength(longer), gradient))):
                gains[slot] = -np.inf

    def grow(self, rule: Rule, residuals: Residuals, axes: Array, example: int = -1, overhead: float = 0.7) -> Rule:
        """Add conditions, and keep the length that gains most for each condition and the rule's `overhead`."""
        best, most, newest = rule, -np.inf, set[Gene]()
        for _ in range(len(rule), residuals.longest):
            rule, gain = self.extend(rule, residuals, axes, example)
            if len(rule) < self.shortest:
                continue
            if (value := gain / (len(rule) + overhead)) > most:
                best, most, newest = rule, value, set(rule) - set(best)
            elif value <= 0:
                break
        # The earlier conditions were chosen without the later ones.
        for old in best if len(best) > 1 and most > -np.inf else ():
            if old in best and old not in newest:
                rule, gain = self.extend(tuple(gene for gene in best if gene != old), residuals, axes)
                if (value := gain / (len(rule) + overhead)) > most:
                    best, most = rule, value
        return best

    def model(self, scored: Scored, points: Array, design: Array, view: View) -> FuzzyRules | Scorecard:
        """Write the rules, with their final points, as the model that is printed."""
        raise NotImplementedError

    def beyond_chosen(self) -> int:
        """Return the size up to which a larger set might still turn out to be the best."""
        return min(POINTS.longest_front, round(POINTS.front_reach * self.chosen().size) + POINTS.front_margin)

    def largest(self, max_size: int | None) -> int:
        """Return the size up to which the front is wanted."""
        return max(POINTS.shortest_front, max_size or 0, self.beyond_chosen())

    def decode(self, rule: Rule, points: Sequence[float] = ()) -> FuzzyRule:
        return FuzzyRule(tuple(self.axes[axis].condition(start, end) for axis, start, end in rule), tuple(points))

    def text(self, rules: Iterable[Rule]) -> str:
        return "\n".join(self.decode(rule).head(self.columns).removesuffix(" THEN") for rule in rules)

    def fault(self, rules: Any) -> str:
        def is_gene(gene: Any) -> bool:
            if not (isinstance(gene, tuple) and len(gene) == 3 and all(isinstance(part, Integral) for part in gene)):
                return False
            axis, start, end = gene
            if axis not in range(len(self.axes)):
                return False
            if bins := self.axes[axis].bins:
                return bool(start == SET and 0 < end < 2**bins.size)
            return bool(
                0 < abs(end - start) <= self.grid.widest[axis]
                and min(start, end) >= 0
                and max(start, end) < len(self.axes[axis].knots)
            )

        sound = all(isinstance(rule, tuple) and all(map(is_gene, rule)) for rule in rules)
        return "" if sound else "is not a list of rules, each a tuple of (axis, start, end)"


def _with_condition(rule: Rule, new: Gene) -> Rule:
    """Two sets on one column are one condition."""
    for old in rule:
        if old[:2] == new[:2] and new[1] == SET:
            return tuple(sorted({*rule} - {old} | {(new[0], SET, old[2] & new[2] or new[2])}))
    return tuple(sorted({*rule, new}))


def _inverse_root(weighted: Array, design: Array, ridges: Array | float = 0.0) -> Array:
    """Invert the Cholesky factor of the rules' weighted products with each other."""
    gram = arithmetic.inner(weighted, design, is_symmetric=True)
    gram.flat[:: len(gram) + 1] += ridges + 0.02 + 1e-5 * gram.diagonal().max()
    return arithmetic.inverse_root(gram)
