"""An ordered list of rules, in which the first that matches decides."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.model.conditions import (
    Condition,
    Conjunction,
    conjunction_text,
    first_match,
    lower_conjunction,
    on_gaps,
    quoted,
)
from suffrage.model.expression import Program, first_match_program
from suffrage.model.outcomes import HasOutcomes, Outcome, make_outcome
from suffrage.model.rule_record import RuleRecord, crisp_records
from suffrage.model.tidy import tidy


@dataclass(frozen=True)
class RuleList(HasOutcomes):
    """`outcomes` has one more entry than `rules`: the default."""

    rules: tuple[Conjunction, ...]
    outcomes: tuple[Outcome, ...]

    @property
    def n_conditions(self) -> int:
        return sum(condition.size for rule in self.rules for condition in rule)

    def after(self, rules: Sequence[Conjunction], labels: Sequence[int], counts: Array) -> "RuleList":
        """Put these rules in front, to decide the rows that they match. `counts` has rows by rule and class."""
        outcomes = (make_outcome(labels[at], counts[at]) for at in range(len(rules)))
        return RuleList((*rules, *self.rules), (*outcomes, *self.outcomes))

    def fire(self, matrix: Array) -> Array:
        return first_match(self.rules, matrix)

    def with_conditions(self, change: Callable[[int, Condition], Condition]) -> "RuleList":
        return replace(self, rules=tuple(tuple(change(at, c) for c in rule) for at, rule in enumerate(self.rules)))

    def leanings(self, alarms: Array, sides: Array) -> list[int]:
        """For each rule, 1 if it raises the alarm and -1 if not."""
        return list(np.where(alarms, 1, -1).tolist())

    def simplified(self, alarms: Array, matrix: Array) -> tuple["RuleList", Array]:
        """Drop the rules and conditions that change no alarm on these rows. The caller counts the outcomes again."""
        rules, kept = tidy(self.rules, alarms.tolist(), matrix)
        return RuleList(tuple(rules), self.outcomes[: len(kept)]), np.array(kept)

    def rule_texts(self, columns: Sequence[Column], classes: Sequence[object]) -> list[str]:
        heads = [f"IF {conjunction_text(rule, columns)} THEN" for rule in self.rules]
        heads.append("ELSE" if self.rules else "ALWAYS")
        return [f"{head} {quoted(classes[o.label])}" for head, o in zip(heads, self.outcomes, strict=True)]

    def records(self, columns: Sequence[Column], classes: Sequence[object]) -> list[RuleRecord]:
        return crisp_records(self.rule_texts(columns, classes), (*self.rules, ()), self.outcomes)

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        lines = []
        for position, rule in enumerate(self.rule_texts(columns, classes)):
            chain = "ELSE " if 0 < position < len(self.rules) else ""
            lines.append(f"{chain}{rule}  {self.outcomes[position].support_text()}")
        return "\n".join(lines)

    def columns_used(self) -> set[int]:
        return {condition.column for rule in self.rules for condition in rule}

    def for_worst_case(self, columns: Collection[int], positive: Collection[int]) -> "RuleList":
        """A gap in these columns meets the rules that raise the alarm, and fails those that would clear it."""
        return self.with_conditions(lambda at, test: on_gaps(test, columns, self.outcomes[at].label in positive))

    def lower(self, columns: Sequence[Column], classes: Sequence[object]) -> Program:
        tests = [lower_conjunction(rule, columns) for rule in self.rules]
        labels, shares = [outcome.label for outcome in self.outcomes], [outcome.shares for outcome in self.outcomes]
        return first_match_program(tests, self.rule_texts(columns, classes), labels, shares)
