"""A fitted model: plain immutable data that predicts, prints and saves itself."""

import html
import json
import warnings
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, Column, category_text
from suffrage.errors import DoubtWarning, UserError, unknown
from suffrage.files import write_whole
from suffrage.model import reasons
from suffrage.model.conditions import DAY_LEGEND, HALF, ListingColumn, Position, class_names, quoted
from suffrage.model.doubts import Doubt, Seen, doubt_notes, doubts_by_row, find_doubts, seen_in
from suffrage.model.encoding import encode_like
from suffrage.model.exports import EXPORTS
from suffrage.model.expression import Definition, Program, with_formulas_first
from suffrage.model.formulas import Formula, fresh_names, with_formulas
from suffrage.model.fuzzy_rules import FuzzyRules
from suffrage.model.kinds import KINDS, Structure
from suffrage.model.purpose import ACCURACY, Purpose
from suffrage.model.renumbering import renumbered
from suffrage.model.rule_list import RuleList
from suffrage.model.scikit_learn import AsFittedClassifier
from suffrage.model.signature_drawing import draw_signatures
from suffrage.model.signatures import Signature
from suffrage.model.storage import FORMAT, FORMAT_VERSION, name_of_kind, to_plain
from suffrage.model.thresholds import threshold_text
from suffrage.model.tree import Tree
from suffrage.model.wrapping import list_definition

Label = str | bool | int | float


@dataclass(frozen=True, repr=False)
class Model(AsFittedClassifier):
    """What `load_model` returns, and what a fitted classifier holds as `model_`.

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
        The range that training had in each column that is used, and whether it had gaps.
    worst_case : tuple of int
        The positions of the columns in which a gap counts as whatever is most alarming.
    formulas : tuple of Formula or Signature
        Further columns that it computes. Their positions follow those of `columns`.
    provenance : dict, optional
        Where it came from: the data's digest, the method, its parameters, the seed and the version.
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

    def __repr__(self) -> str:
        return self.describe()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.describe())}</pre>"

    @property
    def positive(self) -> tuple[int, ...]:
        """The positions of the classes that must not be missed."""
        return self.purpose.positive

    @cached_property
    def class_names(self) -> Sequence[object]:
        """The classes as its rules print them."""
        return class_names(self.classes, self.target)

    @property
    def classes_(self) -> Array:
        return np.array(self.classes, dtype=object if self.merged else None)

    def as_predicted(self, labels: Any) -> Array:
        """The prediction that would be right for each label. For an alarm, any other label is one of the rest."""
        if not self.merged:
            return np.asarray(labels)
        rest = next(position for position in range(len(self.classes)) if position not in self.positive)
        known = {category_text(label): at for at, label in enumerate(self.classes)}
        known |= {category_text(label): at for label, at in self.merged}
        return np.asarray(self.classes_[[known.get(category_text(label), rest) for label in labels]])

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

    @property
    def tested(self) -> set[int]:
        """The positions, in `all_columns`, that its conditions test."""
        find = getattr(self.structure, "columns_used", None)
        return set(find() if find else range(len(self.all_columns)))

    def _inputs_of(self, tested: Collection[int]) -> set[int]:
        """The positions of the table's own columns that these are, or are computed from."""
        n = len(self.columns)
        return {source for at in tested for source in ([at] if at < n else self.formulas[at - n].columns_used())}

    @cached_property
    def used(self) -> tuple[int, ...]:
        """The positions of the `columns` that it needs."""
        return tuple(sorted(self._inputs_of(self.tested)))

    @cached_property
    def _decider(self) -> Any:
        """The structure, with the worst case built in."""
        structure: Any = self.structure
        return structure.for_worst_case(self.worst_case, self.positive) if self.worst_case else structure

    def trained_on(self, matrix: Array, tested: Collection[int], *, is_alarm: bool = False) -> "Model":
        """With what these rows held in the `tested` columns. For an alarm, a new gap is the worst case."""
        seen = tuple(seen_in(matrix, at, self.all_columns[at]) for at in sorted(self._inputs_of(tested)))
        is_cautious = is_alarm and hasattr(self.structure, "for_worst_case")
        worst_case = tuple(at for at in sorted(tested) if is_cautious and not np.isnan(matrix[:, at]).any())
        return replace(self, seen=seen, worst_case=worst_case)

    def without_unused(self, own_names: Collection[str] = ()) -> "Model":
        """Drop the formulas, ranges and categories of untested columns. Evolved formulas count from f1 again."""
        n, tested = len(self.columns), self.tested
        kept = [at for at in sorted(tested) if at >= n]
        positions = {at: at for at in range(n)} | {at: position for position, at in enumerate(kept, n)}
        names = fresh_names({*own_names, *(column.name for column in self.columns)})
        formulas = (self.formulas[at - n] for at in kept)
        return replace(
            self,
            columns=tuple(one if at in self.used else replace(one, values=()) for at, one in enumerate(self.columns)),
            structure=renumbered(self.structure, positions)
            if kept != list(range(n, n + len(kept)))
            else self.structure,
            formulas=tuple(
                one if one.name in own_names or isinstance(one, Signature) else replace(one, name=next(names))
                for one in formulas
            ),
            seen=tuple(one for one in self.seen if one.column in self.used),
            worst_case=tuple(positions[at] for at in self.worst_case if at in tested),
        )

    def encode(self, X: Any, owner: str = "the model") -> Array:
        """The matrix of its columns, and then of its formulas."""
        return with_formulas(encode_like(X, self.columns, self.named, owner, self.used), self.formulas)

    def shares_in(self, matrix: Array) -> Array:
        return np.asarray(self._decider.shares(matrix))

    def decide(self, shares: Array) -> Array:
        """The position of each row's class, given its probabilities."""
        return np.asarray(self.structure.decide(shares) if hasattr(self.structure, "decide") else shares.argmax(axis=1))

    def reasons_in(self, matrix: Array) -> Array:
        if isinstance(self._decider, FuzzyRules):
            decided = self.decide(self.shares_in(matrix))
            return reasons.fuzzy_reasons(self._decider, matrix, decided, self.all_columns, self.class_names)
        return np.asarray(self._decider.explain(matrix, self.all_columns, self.class_names))

    def values_in(self, matrix: Array) -> Array:
        """For each row of a rule list or a tree, its own values in the columns that the deciding rule tests."""
        tested = reasons.columns_by_rule(self._decider)
        # The default rule decides because all the others failed.
        return np.array(
            [
                reasons.values_text(row, tested[rule] or sorted(self.tested), self.all_columns)
                for row, rule in zip(matrix, self._decider.fire(matrix), strict=True)
            ],
            dtype=object,
        )

    def strengths_in(self, matrix: Array) -> Array:
        """How far each rule holds on each row, from 0 to 1. Of crisp rules, only the one that decides holds."""
        if self._decider is self.structure or not isinstance(self.structure, Tree):
            return reasons.rule_strengths(self._decider, matrix)
        # For the worst case, a tree's leaves became a list of rules in which those of the alarm come first.
        is_alarm = [outcome.label in self.positive for outcome in self.structure.outcomes]
        leaves = np.argsort(np.logical_not(is_alarm), kind="stable")
        return reasons.rule_strengths(self._decider, matrix)[:, np.argsort(leaves)]

    def doubts_in(self, matrix: Array) -> list[Doubt]:
        # A model of format 1 or 2 knows only its categories.
        return find_doubts(matrix, self.all_columns, self.seen or [Seen(at, had_gaps=True) for at in self.used])

    def predict_proba(self, X: Any, *, owner: str = "the model") -> Array:
        """Each class's probability for each row. A DoubtWarning says if some rows are unlike any in training."""
        matrix = self.encode(X, owner)
        if notes := doubt_notes(self.doubts_in(matrix)):
            warnings.warn(f"{'; '.join(notes)}. See model.doubts(X).", DoubtWarning, stacklevel=2)
        return self.shares_in(matrix)

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.decide(self.predict_proba(X))])

    def doubts(self, X: Any) -> Array:
        """For each row, why its prediction is a guess, or an empty text.

        The causes are a gap or a category that training never had, and a value far out of its range.
        """
        matrix = self.encode(X)
        return doubts_by_row(self.doubts_in(matrix), len(matrix))

    def explain(self, X: Any) -> Array:
        """For each row, the rule that fired or weighed most, or the fuzzy rules with the strongest reasons first."""
        return self.reasons_in(self.encode(X))

    def contributions(self, X: Any, label: Label | None = None) -> pd.DataFrame:
        """Each rule's points for each row. They add up to the row's score.

        Parameters
        ----------
        X : table
            The rows.
        label : class, optional
            The class whose points to give. It is needed only where there are more than two.

        Returns
        -------
        DataFrame
            A column for each rule. With two classes, the score is the log odds of `label`, which is by default the
            positive class or else the second. With more, the probabilities are the softmax of the classes' scores.
            A rule that decides among fuzzy rules makes its class certain, so the other classes lie infinitely behind.
        """
        names, points = list(map(category_text, self.classes)), reasons.rule_points(self.structure)
        if label is None and len(names) > 2:
            raise UserError(f"name the class whose points you want, as in contributions(X, {self.classes[0]!r})")
        if label is not None and category_text(label) not in names:
            raise unknown("class", label, names)
        at = (*self.positive, len(names) - 1)[0] if label is None else names.index(category_text(label))
        own = points[:, at] - points[:, 1 - at] if len(names) == 2 else points[:, at]
        index = X.index if isinstance(X, pd.DataFrame) else None
        strengths = self.strengths_in(self.encode(X))
        return pd.DataFrame(strengths * np.where(strengths > 0, own, 0) + 0.0, index, list(self.rules_["rule"]))

    @property
    def rules_(self) -> pd.DataFrame:
        """A row for each rule, with its text, class, support, and precision or points."""
        if not isinstance(self.structure, FuzzyRules | RuleList | Tree):
            raise AttributeError("only rules and crisp trees have rules_")
        return reasons.rule_table(self.structure, self.all_columns, self.classes, self.class_names)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share in how far the rules move the score. A rule's part goes evenly to its columns."""
        if not isinstance(self.structure, FuzzyRules | RuleList | Tree):
            raise AttributeError("only rules and crisp trees have feature_importances_")
        importances, weights = np.zeros(len(self.columns)), reasons.rule_weights(self.structure)
        for tested, weight in zip(reasons.columns_by_rule(self.structure), weights, strict=True):
            for at in tested:
                sources = list(self._inputs_of([at]))
                importances[sources] += weight / len(tested) / len(sources)
        return np.asarray(importances / (importances.sum() or 1))

    def describe(self) -> str:
        """The whole model as text. Long sets have names in the rules, and are given in full at the end."""
        lists: dict[tuple[str, ...], str] = {}
        columns = [ListingColumn(c.name, c.kind, c.values, lists=lists) if c.nominal else c for c in self.all_columns]
        lines = [formula.text(self.columns) for formula in self.formulas]
        lines.append(self.structure.text(columns, self.class_names))
        binary = [quoted(columns[at].name) for at in sorted(self.tested) if columns[at].binary]
        if binary and hasattr(self.structure, "with_conditions"):
            lines.append(f"A value above {HALF} counts as 1, and any other as 0, in: {', '.join(binary)}")
        dates = {at for at in self.tested if columns[at].kind == "date"}
        if hasattr(self.structure, "lower") and dates - set(getattr(self.structure, "usual_values", dict)()):
            lines.append(DAY_LEGEND)
        usual = []
        for at, value in getattr(self.structure, "usual_values", dict)().items():
            if at not in self.worst_case:
                usual.append(f"{quoted(self.all_columns[at].name)} {threshold_text(value, self.all_columns[at])}")
        if usual:
            lines.append(f"A missing value counts as: {', '.join(usual)}")
        if self.worst_case:
            names = ", ".join(quoted(self.all_columns[at].name) for at in self.worst_case)
            lines.append(f"A missing value counts as the worst case in: {names}")
        lines += [list_definition(name, values) for values, name in lists.items()]
        return "\n".join(lines)

    def lower(self) -> Program:
        """The expression tree that the exports print."""
        if not hasattr(self._decider, "lower"):
            kind = type(self.structure).__name__
            raise UserError(f"a {kind} has no SQL form, nor one in code; fit fuzzy-rules, rule-list or evolved-tree")
        return with_formulas_first(
            self._decider.lower(self.all_columns, self.classes),
            len(self.columns),
            [Definition(f"formula_{one.name}", one.lower(), one.text(self.columns)) for one in self.formulas],
        )

    def to_sql(self, dialect: str = "sqlite", table: str | None = None, keep: Sequence[str] = ()) -> str:
        """SQL for sqlite, postgresql, duckdb or mysql that decides as the model does.

        With a `table` it is a whole query, which returns the columns to `keep`, the prediction and each class's
        probability. Otherwise it is one expression for the prediction.
        """
        return self.export("sql", dialect=dialect, table=table, keep=keep)

    def export(self, form: str, **options: Any) -> str:
        """Write the model as text, sql, python, c or javascript.

        For C, `name` starts every name that the header defines. For SQL, the options are those of `to_sql`.
        """
        if form not in EXPORTS:
            raise unknown("format", form, EXPORTS)
        return EXPORTS[form](self, **options)

    def draw(self, path: str | Path, title: str = "") -> None:
        """Write a picture, as .png, .svg, .pdf or .jpg."""
        if signatures := [formula for formula in self.formulas if isinstance(formula, Signature)]:
            tested = [self.all_columns[at].name for at in sorted(self.tested)]
            draw_signatures(Path(path), f"{title}\n{self.describe()}".strip(), signatures, tested)
        else:
            heading = "\n".join([title, *(formula.text(self.columns) for formula in self.formulas)]).strip()
            self.structure.draw(Path(path), self.all_columns, self.class_names, heading)

    def with_recipe(self, recipe: Any) -> "Model":
        if is_dataclass(recipe) and not isinstance(recipe, type):
            recipe = asdict(recipe)
        return self if recipe is None else replace(self, recipe=recipe)

    def to_json(self) -> str:
        content = {name: to_plain(getattr(self, name), kind) for name, kind in PLAIN_FIELDS.items()}
        structure = {"type": name_of_kind(self.structure, KINDS), **to_plain(self.structure, type(self.structure))}
        document = {"format": FORMAT, "format_version": FORMAT_VERSION, "model": content | {"structure": structure}}
        return json.dumps(document, ensure_ascii=False, allow_nan=False, indent=1) + "\n"

    def save(self, path: str | Path, recipe: Any = None) -> None:
        """Write JSON. Pass the data's `recipe` so that the model can classify recordings."""
        write_whole(path, self.with_recipe(recipe).to_json())


PLAIN_FIELDS = {field.name: field.type for field in fields(Model) if field.name != "structure"}
