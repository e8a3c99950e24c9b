"""The kinds of model, and what each must be able to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from suffrage.data.columns import Array, Column
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.fuzzy_tree import FuzzyTree
from suffrage.model.rule_list import RuleList
from suffrage.model.scorecard import Scorecard
from suffrage.model.tree import Tree


class Structure(Protocol):
    """A frozen data class. Its fields are its file format, and `__post_init__` may refuse damaged ones.

    `matrix` holds rows as `encode` makes them. A kind that cannot be drawn raises UserError. It may also have:

    - `records(columns, classes)`, a RuleRecord for each rule, and `strengths(matrix)`, how far each holds on each row.
      The tables, the reasons and the page need only these two. If one rule decides each row, `fire(matrix)` says which;
    - `explain(matrix, columns, classes)`, a text for each row, which a kind with no records needs;
    - `decide(shares)`, each row's class, if that is not always the likeliest;
    - `lower(columns, classes)`, which gives the Program that every export prints;
    - `columns_used()`, the positions of the columns that it reads, if those are not all of them;
    - `for_worst_case(columns, positive)`, a structure in which a gap in those columns favours the positive classes.
    """

    @property
    def n_rules(self) -> int: ...

    @property
    def n_conditions(self) -> int: ...

    def shares(self, matrix: Array) -> Array:
        """Probabilities by row and class."""

    def text(self, columns: Sequence[Column], classes: Sequence[object]) -> str: ...

    def draw(self, path: Path, columns: Sequence[Column], classes: Sequence[object], title: str) -> None: ...


# By the name in a model file. Loading builds no other class.
KINDS: dict[str, type] = {kind.__name__: kind for kind in (RuleList, Tree, FuzzyTree, FuzzyRules, Scorecard)}
