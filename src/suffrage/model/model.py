"""A fitted model: plain immutable data that predicts, prints and saves itself."""

import html
import json
import warnings
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, Column, category_text
from suffrage.data.labels import LabelMap, match_labels
from suffrage.data.weighing import Weighing
from suffrage.errors import DoubtWarning, DriftWarning, UserError, unknown
from suffrage.files import write_whole
from suffrage.model import rule_tables
from suffrage.model.conditions import Position, class_names
from suffrage.model.description import description_of
from suffrage.model.doubts import Doubt, Seen, doubt_notes, doubts_by_row, find_doubts, seen_in, seen_in_formula
from suffrage.model.drift import Answers, answers_of, drift_note
from suffrage.model.encoding import encode_like
from suffrage.model.explainer import Explainer
from suffrage.model.exports import EXPORTS
from suffrage.model.expression import Definition, Program, with_inputs_named
from suffrage.model.formulas import Formula, fresh_names, with_formulas
from suffrage.model.histograms import histogram_of
from suffrage.model.judging import (
    labelled_by,
    labelled_by_earlier,
    purpose_after,
    right_answers,
    weighing_for_drift,
    weighing_of,
)
from suffrage.model.kinds import KINDS, Structure
from suffrage.model.purpose import ACCURACY, Purpose
from suffrage.model.renumbering import renumbered
from suffrage.model.rule_record import RuleRecord, points_by_rule
from suffrage.model.scikit_learn import AsFittedClassifier
from suffrage.model.short_reasons import ShortReasons
from suffrage.model.signature_drawing import draw_signatures
from suffrage.model.signatures import Signature
from suffrage.model.storage import FORMAT, FORMAT_VERSION, name_of_kind, to_plain

if TYPE_CHECKING:
    from suffrage.model.report import Report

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
        return np.array([right.get(text) for text in texts.tolist()], dtype=object)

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

    def trained_on(
        self, matrix: Array, tested: Collection[int], weighing: Weighing | None = None, *, is_alarm: bool = False
    ) -> "Model":
        """Keep what these rows held in the `tested` columns. For an alarm, a new gap is the worst case.

        The histograms count the rows that the `weighing` covers, and not the augmented ones that follow.
        """
        seen, weighing = [], weighing or Weighing.of(len(matrix))
        for at in sorted({*self.inputs_of(tested), *tested}):
            column = self.all_columns[at]
            one = seen_in(matrix, at, column) if at < len(self.columns) else seen_in_formula(matrix, at)
            histogram = histogram_of(matrix[: len(weighing.weights), at], column, weighing, one.codes)
            seen.append(replace(one, histogram=histogram))
        is_cautious = is_alarm and hasattr(self.structure, "for_worst_case")
        worst_case = tuple(at for at in sorted(tested) if is_cautious and not np.isnan(matrix[:, at]).any())
        are_counts = weighing.are_counts if weighing.is_weighted else None
        return replace(self, seen=tuple(seen), worst_case=worst_case, weights_are_counts=are_counts)

    def with_answers(self, matrix: Array, weighing: Weighing | None = None) -> "Model":
        """Keep what it says of these encoded training rows, to compare new batches with."""
        shares = self.shares_in(matrix)
        return replace(self, answers=answers_of(shares, self.decide(shares), weighing or Weighing.of(len(matrix))))

    def without_unused(self, own_names: Collection[str] = ()) -> "Model":
        """Drop the formulas, ranges and categories of untested columns. Evolved formulas count from f1 again."""
        n, tested = len(self.columns), self.tested
        kept = [at for at in sorted(tested) if at >= n]
        positions = {at: at for at in range(n)} | {at: position for position, at in enumerate(kept, n)}
        names = fresh_names({*own_names, *(column.name for column in self.columns)})
        formulas, are_in_place = (self.formulas[at - n] for at in kept), kept == list(range(n, n + len(kept)))
        return replace(
            self,
            columns=tuple(one if at in self.used else replace(one, values=()) for at, one in enumerate(self.columns)),
            structure=self.structure if are_in_place else renumbered(self.structure, positions),
            formulas=tuple(
                one if one.name in own_names or isinstance(one, Signature) else replace(one, name=next(names))
                for one in formulas
            ),
            seen=tuple(
                replace(one, column=positions[one.column]) for one in self.seen if one.column in {*self.used, *kept}
            ),
            worst_case=tuple(positions[at] for at in self.worst_case if at in tested),
        )

    def encode(self, X: Any, owner: str = "the model") -> Array:
        """The matrix of its columns, and then of its formulas."""
        return with_formulas(encode_like(X, self.columns, self.named, owner, self.used), self.formulas)

    def shares_in(self, matrix: Array) -> Array:
        return np.asarray(self.decider.shares(matrix))

    def decide(self, shares: Array) -> Array:
        """The position of each row's class, given its probabilities."""
        return np.asarray(self.structure.decide(shares) if hasattr(self.structure, "decide") else shares.argmax(axis=1))

    @property
    def has_rules(self) -> bool:
        """Whether it falls into separate rules, as a fuzzy tree does not."""
        return hasattr(self.structure, "records")

    @property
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
        if not hasattr(self.structure, "records"):
            kind = type(self.structure).__name__
            raise UserError(f"a {kind} has no separate rules; fit fuzzy-rules, rule-list or evolved-tree")
        return list(self.structure.records(self.all_columns, self.class_names))

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self)

    @cached_property
    def short_reasons(self) -> ShortReasons:
        return ShortReasons(self)

    @cached_property
    def rule_order(self) -> list[int]:
        """The positions of its `records` in the order in which they are tried, which the worst case may change."""
        reorder = getattr(self.structure, "worst_case_order", None)
        return list(reorder(self.positive) if reorder and self.worst_case else range(self.n_rules_))

    def strengths_in(self, matrix: Array) -> Array:
        """Say how far each rule holds on each row, from 0 to 1. Of crisp rules, only the one that decides holds."""
        return np.asarray(self.decider.strengths(matrix)[:, np.argsort(self.rule_order)])

    def points_in(self, matrix: Array, label: int) -> Array:
        """Give each rule's points for each row and the class at position `label`, less those of its one rival."""
        contrast = np.where(np.arange(len(self.classes)) == label, 1, -1 if len(self.classes) == 2 else 0)
        points = points_by_rule(self.explainer.rules, self.decider.strengths(matrix), contrast)
        return points[:, np.argsort(self.rule_order)]

    def doubts_in(self, matrix: Array) -> list[Doubt]:
        # A model of format 1 or 2 knows only its categories.
        return find_doubts(matrix, self.all_columns, self.seen or [Seen(at, had_gaps=True) for at in self.used])

    def drift_in(self, matrix: Array, shares: Array, weighing: Weighing) -> str:
        # The impacts of one recording are alike, and are no sample of training's source.
        if self.recipe or any(isinstance(formula, Signature) for formula in self.formulas):
            return ""
        return drift_note(self, matrix, shares, weighing)

    def drift(self, X: Any, *, sample_weight: Any = None, groups: Any = None) -> str:
        """Say in one line what has moved in this batch since training, and what that did to the share flagged.

        The text is empty if the rows could well come from training's source. Weights and groups are as in `report`.
        """
        matrix = self.encode(X)
        return self.drift_in(matrix, self.shares_in(matrix), weighing_of(self, X, len(matrix), sample_weight, groups))

    def predict_proba(self, X: Any, *, owner: str = "the model") -> Array:
        """Each class's probability for each row. A DoubtWarning says if the rows are unlike training's."""
        matrix = self.encode(X, owner)
        if notes := doubt_notes(self.doubts_in(matrix)):
            warnings.warn(f"{'; '.join(notes)}. See model.doubts(X).", DoubtWarning, stacklevel=2)
        shares = self.shares_in(matrix)
        if note := self.drift_in(matrix, shares, weighing_for_drift(self, X, len(matrix))):
            warnings.warn(note, DriftWarning, stacklevel=2)
        return shares

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.decide(self.predict_proba(X))])

    def doubts(self, X: Any) -> Array:
        """For each row, why its prediction is a guess, or an empty text.

        The causes are a gap or a category that training never had, and a value far out of its range.
        """
        matrix = self.encode(X)
        return doubts_by_row(self.doubts_in(matrix), len(matrix))

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, label_map: LabelMap | None = None, owner: str = "the model"
    ) -> float:
        """Return the accuracy on the rows X with the labels y. Weights and labels are read as in `report`."""
        predicted = self.classes_.astype(object)[self.decide(self.predict_proba(X, owner=owner))]
        is_right = predicted == right_answers(self, y, len(predicted), label_map)
        return float(np.average(is_right, weights=weighing_of(self, X, len(predicted), sample_weight).weights))

    def report(
        self,
        X: Any,
        y: Any,
        against: "Model | None" = None,
        *,
        sample_weight: Any = None,
        groups: Any = None,
        label_map: LabelMap | None = None,
    ) -> "Report":
        """Say what it is for and whether it does that, as `suffrage score` does. Print the result to read it.

        Parameters
        ----------
        X : table
            The rows.
        y : array
            Their labels. An alarm or a model of two classes refuses one that matches none of its classes.
        against : Model, optional
            An earlier model to compare it with.
        sample_weight : array, optional
            What each row counts for. By default it is read from `weight_column`, if X has that.
        groups : array, optional
            Rows that share a value count once in an interval. By default they are read from `group_column`.
        label_map : dict, optional
            The class that a label means, as in `{"Bad loan": "bad"}`.
        """
        from suffrage.model.report import report_of  # late, since predicting needs none of it

        weighing, labels = weighing_of(self, X, len(y), sample_weight, groups, y), self.matched(y, label_map)
        before = labelled_by_earlier(against, X, labels, weighing) if against else None
        labelled = labelled_by(self, X, labels, weighing)
        return report_of(self, labelled, purpose=purpose_after(self, against), before=before)

    def write_page(self, path: str | Path, X: Any, y: Any, against: "Model | None" = None, **rows: Any) -> None:
        """Write one HTML file with its report, its rules and a form, as `score --page` does. See `report`."""
        from suffrage.model.page.render import model_page  # late, as the report is

        write_whole(path, model_page(self, self.report(X, y, against, **rows)))

    def explain(self, X: Any) -> Array:
        """For each row, give the rule that decided, or else what gave it points, with the strongest reason first."""
        return self.explainer.in_full(self.encode(X))

    def reasons(self, X: Any, count: int = 3) -> pd.DataFrame:
        """Give the strongest reasons for each row's class, each a short phrase such as `Income is 45 (+1.2)`.

        The columns are `reason_1` and so on, up to `count`. A row that has fewer reasons ends in empty texts.
        """
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self.short_reasons.of(self.encode(X), count), index)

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
            A column for each rule, or for each of a scorecard's lines and its start. With two classes, the score is the
            log odds of `label`, which is by default the positive class, or else a scorecard's own, or else the second.
            With more, the probabilities are the softmax of the classes' scores.
            A rule that decides among fuzzy rules makes its class certain, so the other classes lie infinitely behind.
        """
        return rule_tables.contributions(self, X, label)

    @property
    def rules_(self) -> pd.DataFrame:
        """A row for each rule, numbered from 1, with its text, class, support, and precision or points."""
        if not self.has_rules:
            raise AttributeError("only rules and crisp trees have rules_")
        return rule_tables.rules(self)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share in how far the rules move the score. A rule's part goes evenly to its columns."""
        if not self.has_rules:
            raise AttributeError("only rules and crisp trees have feature_importances_")
        return rule_tables.importances(self)

    def describe(self) -> str:
        """The whole model as text. Long sets have names in the rules, and are given in full at the end."""
        return description_of(self)

    def lower(self) -> Program:
        """The expression tree that the exports print."""
        if not hasattr(self.decider, "lower"):
            kind = type(self.structure).__name__
            raise UserError(f"a {kind} has no SQL form, nor one in code; fit fuzzy-rules, rule-list or evolved-tree")
        program: Program = self.reading_formulas(self.decider.lower(self.all_columns, self.classes))
        formulas = (Definition(f"formula_{one.name}", one.lower(), one.text(self.columns)) for one in self.formulas)
        return replace(program, stages=(tuple(formulas), *program.stages)) if self.formulas else program

    def reading_formulas(self, node: Any) -> Any:
        """Make a part of an expression tree read the definitions that `lower` gives its formulas."""
        names = {at: f"formula_{one.name}" for at, one in enumerate(self.formulas, len(self.columns))}
        return with_inputs_named(node, names) if names else node

    def to_sql(
        self, dialect: str = "sqlite", table: str | None = None, keep: Sequence[str] = (), reasons: int | None = None
    ) -> str:
        """SQL for sqlite, postgresql, duckdb or mysql that decides as the model does.

        With a `table` it is a whole query, which returns the columns to `keep`, the prediction, each class's
        probability and so many `reasons`. Otherwise it is one expression for the prediction.
        """
        return self.export("sql", dialect=dialect, table=table, keep=keep, reasons=reasons)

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
            options = {} if self.signed_for is None else {"seen": self.seen}  # a scorecard draws over histograms
            self.structure.draw(Path(path), self.all_columns, self.class_names, heading, **options)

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
