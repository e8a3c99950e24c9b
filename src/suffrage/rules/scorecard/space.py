"""Sets of rules for two classes, in which the rules of one condition on a column always form one curve."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from suffrage.data.columns import Array
from suffrage.model.scorecard import Scorecard
from suffrage.rules.points.axes import SET, Gene, Rule
from suffrage.rules.points.prices import Prices
from suffrage.rules.points.sampling import View
from suffrage.rules.points.space import RuleSetSpace, Scored
from suffrage.rules.scorecard.curves import as_curve, curves_in, groups_of, heights, log_choices, rise
from suffrage.rules.scorecard.lines import scorecard_of
from suffrage.rules.scorecard.tuning import SCORECARD


class ScorecardSpace(RuleSetSpace):
    """The built-in operators vary only the rules on several columns. The curves have a search of their own."""

    shortest = 2
    _margin = 0.0

    @staticmethod
    def prices_for(usual: float, scale: float, *, for_ranking: bool) -> Prices:
        prices = Prices(
            condition=SCORECARD.condition_price * usual,
            column=SCORECARD.column_price * scale,
            turn=SCORECARD.turn_price * usual,
            interaction=SCORECARD.interaction_price * usual,
            sharpness=scale,
            choice=scale,
        )
        if for_ranking:  # a narrow slope would leave many rows tied at the ends of a curve
            return replace(
                prices,
                condition=SCORECARD.ranking_condition * prices.condition,
                column=SCORECARD.ranking_column * prices.column,
                sharpness=SCORECARD.ranking_sharpness * scale,
            )
        return prices

    @cached_property
    def _rule_surcharges(self) -> dict[Rule, float]:
        return {}

    def end_seeding(self) -> None:
        """Let a later set win only by a clear margin, so that a seed's lucky finds do not change the model."""
        self._margin = self.prices.interaction

    def varied(self, rules: Sequence[Rule]) -> Sequence[Rule]:
        return [rule for rule in rules if len(rule) > 1]

    def tidied(self, rules: Iterable[Rule], like: Scored | None) -> tuple[Rule, ...]:
        rules = super().tidied(rules, like)
        interactions = set(filter(self.is_interaction, rules))
        singles = curves_in((gene,) for rule in rules if rule not in interactions for gene in rule)
        curves = (as_curve(axis, genes, self.grid) for axis, genes in singles.items())
        return tuple(sorted([*interactions, *((gene,) for curve in curves for gene in curve)]))

    def start(self, rules: Sequence[Rule], like: Scored, heir: Rule) -> Array:
        """A new stretch or group starts where the old curve ran."""
        start, old = super().start(rules, like, heir), curves_in(like.rules)
        points = self.points_of(like)
        for position, rule in enumerate(rules, len(self.standing)):
            if len(rule) == 1 and rule not in points:
                genes = old.get(axis := rule[0][0], [])
                start[position] = rise(rule[0], heights(axis, genes, (points[gene,] for gene in genes), self.grid))
        return start

    def points_of(self, scored: Scored) -> dict[Rule, float]:
        return dict(zip(scored.rules, scored.fit.points[len(self.standing) :, 0].tolist(), strict=True))

    def curve_surcharge(self, axis: int, genes: Sequence[Gene]) -> float:
        """Narrow stretches and groups of many categories have more ways to fit the training rows by chance."""
        if not genes:
            return 0.0
        if genes[0][1] == SET:
            counts = [group.bit_count() for group in groups_of(axis, genes, self.grid)]
            ways = self.prices.choice * (log_choices(counts) - len(genes) * math.log(2))
        else:
            ways = self.prices.sharpness * sum(math.log(self.grid.widest[axis] / (b - a)) for _, a, b in genes)
        return ways + self.axes[axis].surcharge

    def lines_surcharge(self, n_lines: int) -> float:
        """The more columns there are to choose from, the likelier it is that one fits by chance."""
        choices = (max(SCORECARD.fewest_choices, self.n_columns / (taken + 1)) for taken in range(n_lines))
        return self.prices.column * sum(map(math.log, choices))

    def interactions_surcharge(self, n_rules: int) -> float:
        """A table that has one interaction is likely to have more, so the first is the dearest."""
        return float(self.prices.interaction * max(n_rules, 0) ** SCORECARD.interactions_power)

    def rule_surcharge(self, rule: Rule) -> float:
        """A rule pays for its choice of columns, and for that of each set of several categories."""
        if rule in self._rule_surcharges:
            return self._rule_surcharges[rule]
        n_tested = len({self.axes[gene[0]].column for gene in rule})
        total = self.prices.choice * log_choices([n_tested, self.n_columns - n_tested]) + self.surcharge(rule)
        for axis, start, mask in rule:
            if start == SET:
                filled = int(self.grid.filled[axis])
                counts = [(filled & part).bit_count() for part in (mask, ~mask)]
                total += self.prices.choice * max(0.0, log_choices(counts) - math.log(sum(counts)))
        self._rule_surcharges[rule] = total
        return total

    def surcharges(self, rules: Sequence[Rule], points: Array) -> float:
        curves = curves_in(rules)
        total = self._margin + self.lines_surcharge(len({self.axes[axis].column for axis in curves}))
        total += sum(self.curve_surcharge(axis, genes) for axis, genes in curves.items())
        total += self.interactions_surcharge(len(self.varied(rules))) + sum(
            map(self.rule_surcharge, self.varied(rules))
        )
        rises = (points[:, 0] > 0).tolist()
        slopes = [
            (rule[0][0], up) for rule, up in zip(rules, rises, strict=True) if len(rule) == 1 and rule[0][1] != SET
        ]
        turns = Counter(one[0] for one, other in pairwise(slopes) if one[0] == other[0] and one[1] != other[1])
        return total + self.prices.turn * sum(n**SCORECARD.turns_power for n in turns.values())

    def model(self, scored: Scored, points: Array, design: Array, view: View) -> Scorecard:
        return scorecard_of(scored, points[:, 0], design, self, view)
