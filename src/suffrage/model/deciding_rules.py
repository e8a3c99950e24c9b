"""Sharp rules that come before a model's points, and settle the rows that they match."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from suffrage.data.columns import Column
from suffrage.model.conditions import Conjunction, Position, head_text, lower_conjunction, on_gaps, quoted
from suffrage.model.expression import Definition, FirstMatch, Label, Lookup, Name, Number, Program
from suffrage.model.outcomes import Outcome, make_outcome

OTHERWISE = "ELSE ADD UP THE POINTS:"


@dataclass(frozen=True)
class DecidingRule:
    """Gives the class at position `label` a probability of 1. `counts` are the training rows it decided, by class."""

    conditions: Conjunction
    label: Position
    counts: tuple[Position, ...]

    def __post_init__(self) -> None:
        if not self.conditions or self.label >= len(self.counts):
            raise ValueError("a deciding rule needs a condition and one of the classes")

    @property
    def support(self) -> int:
        return sum(self.counts)

    @property
    def outcome(self) -> Outcome:
        """What it would predict in a rule list, where probabilities come from the counts."""
        return make_outcome(self.label, np.array(self.counts))

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str:
        return f"{head_text(self.conditions, columns)} {quoted(classes[self.label])}"

    def for_worst_case(self, columns: Collection[int], positive: Collection[int]) -> "DecidingRule":
        conditions = (on_gaps(condition, columns, self.label in positive) for condition in self.conditions)
        return replace(self, conditions=tuple(conditions))


def deciding_lines(rules: Sequence[DecidingRule], columns: Sequence[Column], classes: Sequence[object]) -> list[str]:
    """Print the rules as a list does, and then the line that leads on to the points."""
    lines = [f"{rule.text(columns, classes)}  {rule.outcome.support_text()}" for rule in rules]
    return [lines[0], *(f"ELSE {line}" for line in lines[1:]), OTHERWISE] if lines else []


def with_deciding_first(
    program: Program, rules: Sequence[DecidingRule], columns: Sequence[Column], classes: Sequence[object]
) -> Program:
    """Leave to `program` only the rows that none of the rules matches."""
    if not rules:
        return program
    tests = (lower_conjunction(rule.conditions, columns) for rule in rules)
    notes, fired = (*(rule.text(columns, classes) for rule in rules), OTHERWISE), Name("deciding_rule")
    return Program(
        stages=((Definition(fired.name, FirstMatch(tuple(tests), notes)),), *program.stages),
        prediction=Lookup(fired, (*(Label(rule.label) for rule in rules), program.prediction)),
        probabilities=tuple(
            Lookup(fired, (*(Number(rule.label == label) for rule in rules), otherwise))
            for label, otherwise in enumerate(program.probabilities)
        ),
    )
