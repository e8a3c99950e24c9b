"""The kinds of model, and what each must be able to do."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from suffrage.data.columns import Array, Column
from suffrage.model.expression import Program
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.fuzzy_tree import FuzzyTree
from suffrage.model.rule_list import RuleList
from suffrage.model.rule_record import RuleRecord
from suffrage.model.scorecard import Scorecard
from suffrage.model.tree import Tree


class Structure(Protocol):
    """A frozen data class. Its fields are its file format, and `__post_init__` may refuse damaged ones.

    `matrix` holds rows as `encode` makes them. The protocols below are what a kind may offer besides.
    """

    @property
    def n_rules(self) -> int: ...

    @property
    def n_conditions(self) -> int: ...

    def shares(self, matrix: Array) -> Array:
        """Give the probabilities by row and class."""

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str: ...


@runtime_checkable
class HasRules(Protocol):
    """The tables, the reasons and the page need only a record of each rule, and how far each holds on each row."""

    def records(self, columns: Sequence[Column], classes: Sequence[object]) -> list[RuleRecord]: ...

    def strengths(self, matrix: Array) -> Array: ...


@runtime_checkable
class Explains(Protocol):
    def explain(self, matrix: Array, columns: Sequence[Column], classes: Sequence[object]) -> Array:
        """Give a text for each row. A kind without rules needs this."""


@runtime_checkable
class Decides(Protocol):
    def decide(self, probabilities: Array, /) -> Array:
        """Give each row's class, where that is not always the likeliest."""


@runtime_checkable
class Exportable(Protocol):
    def lower(self, columns: Sequence[Column], classes: Sequence[object]) -> Program:
        """Give the expression tree that every export prints."""


@runtime_checkable
class Drawable(Protocol):
    def draw(self, path: Path, columns: Sequence[Column], classes: Sequence[object], title: str) -> None:
        """Write a picture. `drawing/pictures.py` does that for the built-in kinds."""


@runtime_checkable
class UsesSomeColumns(Protocol):
    def columns_used(self) -> set[int]:
        """Give the positions of the only columns that it reads."""


@runtime_checkable
class HasWorstCase(Protocol):
    def for_worst_case(self, columns: Collection[int], positive: Collection[int]) -> Structure:
        """Give a structure in which a gap in these columns favours the positive classes."""


@runtime_checkable
class CountsSupport(Protocol):
    def supported_by(self, matrix: Array, y: Array) -> Structure:
        """Give the same predictions, with these rows as their support. A weighted fit passes the weights too."""


# By the name in a model file. Loading builds no other class.
KINDS: dict[str, type] = {kind.__name__: kind for kind in (RuleList, Tree, FuzzyTree, FuzzyRules, Scorecard)}
