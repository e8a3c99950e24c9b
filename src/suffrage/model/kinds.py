"""The kinds of model, and what each must be able to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from suffrage.data.columns import Array, Column
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.fuzzy_tree import FuzzyTree
from suffrage.model.rule_list import RuleList
from suffrage.model.sql.dialects import Dialect
from suffrage.model.tree import Tree


class Structure(Protocol):
    """A frozen data class. Its fields are its file format, and `__post_init__` may refuse damaged ones.

    `matrix` holds rows as `encode` makes them. A kind that cannot be drawn or written as SQL raises UserError.
    """

    @property
    def n_rules(self) -> int: ...

    @property
    def n_conditions(self) -> int: ...

    def shares(self, matrix: Array) -> Array:
        """Probabilities by row and class."""

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str: ...

    def explain(self, matrix: Array, columns: Sequence[Column], classes: Sequence[object]) -> Array:
        """A text for each row."""

    def draw(self, path: Path, columns: Sequence[Column], classes: Sequence[object], title: str) -> None: ...

    def sql(self, columns: Sequence[Column], classes: Sequence[object], dialect: Dialect) -> str: ...


# By the name in a model file. Loading builds no other class.
KINDS: dict[str, type] = {"RuleList": RuleList, "Tree": Tree, "FuzzyTree": FuzzyTree, "FuzzyRules": FuzzyRules}
