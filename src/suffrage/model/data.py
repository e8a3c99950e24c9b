"""The frozen data of a fitted model, and how it predicts. Every package below the public `Model` works on this."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, Column, category_text
from suffrage.data.labels import LabelMap, match_labels
from suffrage.errors import UserError
from suffrage.model.conditions import Position, class_names
from suffrage.model.encoding import encode_like
from suffrage.model.formulas import Formula, with_formulas
from suffrage.model.kinds import Decides, HasRules, Structure, UsesSomeColumns
from suffrage.model.purpose import ACCURACY, Purpose
from suffrage.model.rule_record import RuleRecord
from suffrage.model.seen import Answers, Seen
from suffrage.model.signatures import Signature
from suffrage.model.tree import Tree

Label = str | bool | int | float


@dataclass(frozen=True, repr=False)
class ModelData:
    """All that a model's file holds.

    Parameters
    ----------
    columns, classes : tuple
        What it takes and what it predicts. A column keeps how its cells were written, and its categories only if the
        model tests it.
    structure : Structure
        The rules or the tree.
    named : bool
        Whether columns match by name, and not by position.
    recipe : dict, optional
        How recordings become its columns.
    purpose : Purpose
        What it is for: accuracy, or a positive class with a recall, a cost or a share.
    target : str
        The name of the column that it predicts, if that is known.
    merged : tuple of pairs
        For an alarm that predicts `not CLASS`: each training label, and the position of the class that it became.
    seen : tuple of Seen
        The range and the histogram that training had in each column and formula that is used.
    worst_case : tuple of int
        The positions of the columns in which a gap counts as whatever is most alarming.
    formulas : tuple of Formula or Signature
        Further columns that it computes. Their positions follow those of `columns`.
    provenance : dict, optional
        Where it came from: the data's digest, the method, its parameters, the seed and the version.
    answers : Answers, optional
        A histogram of its scores on the training rows, and how many of those it gave each class.
    n_required : int
        How many of its first rules a person required.
    is_written : bool
        Whether a person wrote all of its conditions.
    focus : int, optional
        Of two classes, the position of the one that its points, its constraints and its report speak of.
    monotonic : tuple of pairs
        The position of each constrained column, with 1 if it was to raise the probability of `focus`, or else -1.
    opposed : tuple of int
        The constrained columns in which the training rows go the other way.
    weight_column, group_column : str
        The columns that training's weights and groups were read from. New rows' are read from the same ones.
    weights_are_counts : bool, optional
        Whether training's weights were numbers of rows. It is None if there were no weights.
    """

    columns: tuple[Column, ...]
    classes: tuple[Label, ...]
    structure: Structure
    named: bool = True
    recipe: dict[str, Any] | None = None
    purpose: Purpose = ACCURACY
    target: str = ""
    merged: tuple[tuple[Label, Position], ...] = ()
    seen: tuple[Seen, ...] = ()
    worst_case: tuple[Position, ...] = ()
    formulas: tuple[Formula | Signature, ...] = ()
    provenance: dict[str, Any] | None = field(default=None, compare=False)
    answers: Answers | None = field(default=None, compare=False)
    n_required: Position = field(default=0, compare=False)
    is_written: bool = field(default=False, compare=False)
    focus: Position | None = field(default=None, compare=False)
    monotonic: tuple[tuple[Position, Literal[-1, 1]], ...] = field(default=(), compare=False)
    opposed: tuple[Position, ...] = field(default=(), compare=False)
    weight_column: str = field(default="", compare=False)
    group_column: str = field(default="", compare=False)
    weights_are_counts: bool | None = field(default=None, compare=False)

    @property
    def positive(self) -> tuple[int, ...]:
        """The positions of the classes that must not be missed."""
        return self.purpose.positive

    @cached_property
    def class_names(self) -> Sequence[object]:
        """The classes as its rules print them."""
        return class_names(self.classes, self.target)

    @property
    def class_words(self) -> list[str]:
        """The classes as sentences name them: with the target's name where a bare label is unclear."""
        prefix = "" if self.class_names is self.classes else f"{self.target} = "
        return [prefix + category_text(label) for label in self.classes]

    @property
    def classes_(self) -> Array:
        return np.array(self.classes, dtype=object if self.merged else None)

    @property
    def known_labels(self) -> list[Label]:
        """Its classes, and then the labels that an alarm merged into them."""
        return [*self.classes, *(label for label, _ in self.merged)]

    def matched(self, labels: Any, label_map: LabelMap | None = None, *, strict: bool | None = None) -> pd.Series:
        """Spell labels as its `known_labels`. By default, an alarm or a model of two classes refuses any other."""
        is_strict = bool(self.positive) or len(self.classes) == 2 if strict is None else strict
        return match_labels(labels, self.known_labels, label_map, strict=is_strict)

    def as_predicted(self, labels: Any, label_map: LabelMap | None = None, *, strict: bool | None = None) -> Array:
        """Give the prediction that would be right for each label.

        A new label that is not refused stays as its text, or is one of the rest for an alarm that merged classes.
        """
        texts = self.matched(labels, label_map, strict=strict)
        right: dict[str, Any] = {text: text for text in texts.dropna().unique()}
        if self.merged:
            right = dict.fromkeys(right, next(own for at, own in enumerate(self.classes) if at not in self.positive))
        right |= {category_text(label): label for label in self.classes}
        right |= {category_text(label): self.classes[at] for label, at in self.merged}
        codes, distinct = pd.factorize(texts, use_na_sentinel=False)
        return np.asarray(np.array([right.get(text) for text in distinct], dtype=object)[codes])

    @property
    def n_rules_(self) -> int:
        return self.structure.n_rules

    @property
    def n_conditions_(self) -> int:
        """The conditions, and one more for each column beyond the first in each formula."""
        return self.structure.n_conditions + sum(formula.size for formula in self.formulas)

    @cached_property
    def all_columns(self) -> tuple[Column, ...]:
        """What the conditions may test: its columns, and then its formulas."""
        return (*self.columns, *(formula.as_column(self.columns) for formula in self.formulas))

    @cached_property
    def tested(self) -> set[int]:
        """The positions, in `all_columns`, that its conditions test."""
        if isinstance(self.structure, UsesSomeColumns):
            return set(self.structure.columns_used())
        return set(range(len(self.all_columns)))

    def inputs_of(self, tested: Collection[int]) -> set[int]:
        """The positions of the table's own columns that these are, or are computed from."""
        n = len(self.columns)
        return {source for at in tested for source in ([at] if at < n else self.formulas[at - n].columns_used())}

    @cached_property
    def used(self) -> tuple[int, ...]:
        """The positions of the `columns` that it needs."""
        return tuple(sorted(self.inputs_of(self.tested)))

    @cached_property
    def decider(self) -> Any:
        """The structure, with the worst case built in."""
        structure: Any = self.structure
        return structure.for_worst_case(self.worst_case, self.positive) if self.worst_case else structure

    def encode(self, X: Any, owner: str = "the model") -> Array:
        """The matrix of its columns, and then of its formulas."""
        return with_formulas(encode_like(X, self.columns, self.named, owner, self.used), self.formulas)

    def probabilities_in(self, matrix: Array) -> Array:
        return np.asarray(self.decider.shares(matrix))

    def decide(self, probabilities: Array) -> Array:
        """The position of each row's class, given its probabilities."""
        if isinstance(self.structure, Decides):
            return self.structure.decide(probabilities)
        return np.asarray(probabilities.argmax(axis=1))

    def decide_rows(self, X: Any) -> Array:
        """The position of each row's class, with no warning of doubts or drift."""
        return self.decide(self.probabilities_in(self.encode(X)))

    @cached_property
    def has_rules(self) -> bool:
        """Whether it falls into separate rules, as a fuzzy tree does not."""
        return isinstance(self.structure, HasRules)

    @cached_property
    def is_crisp(self) -> bool:
        """Whether one rule decides each row, so that no points add up."""
        return self.has_rules and all(rule.decides for rule in self.records)

    @property
    def signed_for(self) -> int | None:
        """The position of the class that all of its points are for, if it is a scorecard."""
        return self.records[-1].signed_for if self.has_rules else None

    @cached_property
    def records(self) -> list[RuleRecord]:
        """A record of each rule, leaf or line. If points add up, the last holds those that every row gets."""
        if not isinstance(self.structure, HasRules):
            kind = type(self.structure).__name__
            raise UserError(f"a {kind} has no separate rules; fit fuzzy-rules, rule-list or evolved-tree")
        return list(self.structure.records(self.all_columns, self.class_names))

    @cached_property
    def rule_order(self) -> list[int]:
        """The positions of its `records` in the order in which they are tried, which the worst case may change."""
        if isinstance(self.structure, Tree) and self.worst_case:
            return self.structure.worst_case_order(self.positive)
        return list(range(self.n_rules_))

    def strengths_in(self, matrix: Array) -> Array:
        """Say how far each rule holds on each row, from 0 to 1. Of crisp rules, only the one that decides holds."""
        return np.asarray(self.decider.strengths(matrix)[:, np.argsort(self.rule_order)])


AnyModel = TypeVar("AnyModel", bound=ModelData)
