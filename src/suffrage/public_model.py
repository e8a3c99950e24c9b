"""The `Model` that users call. Each of its methods hands the model's data to a package below."""

import html
import warnings
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.labels import LabelMap
from suffrage.errors import DoubtWarning, DriftWarning, UserError, unknown
from suffrage.explaining import rule_tables
from suffrage.explaining.explainer import Explainer
from suffrage.explaining.short_reasons import ShortReasons
from suffrage.explaining.sql_reasons import ReasonSteps
from suffrage.files import write_whole
from suffrage.model.data import Label, ModelData
from suffrage.model.description import description_of
from suffrage.model.drawing.pictures import draw_model
from suffrage.model.exports import EXPORTS
from suffrage.model.exports.program import program_of
from suffrage.model.exports.sql import to_sql
from suffrage.model.expression import Program
from suffrage.model.storage import model_from_json, model_to_json
from suffrage.monitoring.doubts import doubt_notes, doubts_by_row, find_doubts
from suffrage.monitoring.drift import drift_note
from suffrage.monitoring.weights import weighing_for_drift, weighing_of
from suffrage.review.judging import labelled_by, labelled_by_earlier, purpose_after, right_answers
from suffrage.review.report import Report, report_of


class Model(ModelData):
    """What `load_model` returns, and what a fitted classifier holds as `model_`. `ModelData` has its fields."""

    def __repr__(self) -> str:
        return self.describe()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.describe())}</pre>"

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self)

    @cached_property
    def _short_reasons(self) -> ShortReasons:
        return ShortReasons(self._explainer)

    def drift(self, X: Any, *, sample_weight: Any = None, groups: Any = None) -> str:
        """Say in one line what has moved in this batch since training, and what that did to the share flagged.

        The text is empty if the rows could well come from training's source. Weights and groups are as in `report`.
        """
        matrix = self.encode(X)
        return drift_note(
            self, matrix, self.probabilities_in(matrix), weighing_of(self, X, len(matrix), sample_weight, groups)
        )

    def predict_proba(self, X: Any, *, owner: str = "the model") -> Array:
        """Each class's probability for each row. A DoubtWarning says if the rows are unlike training's."""
        matrix = self.encode(X, owner)
        if notes := doubt_notes(find_doubts(self, matrix)):
            warnings.warn(f"{'; '.join(notes)}. See model.doubts(X).", DoubtWarning, stacklevel=2)
        probabilities = self.probabilities_in(matrix)
        is_batch = len(matrix) > 1  # One row has no spread to compare with training's.
        if is_batch and (note := drift_note(self, matrix, probabilities, weighing_for_drift(self, X, len(matrix)))):
            warnings.warn(note, DriftWarning, stacklevel=2)
        return probabilities

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.decide(self.predict_proba(X))])

    def doubts(self, X: Any) -> Array:
        """For each row, why its prediction is a guess, or an empty text.

        The causes are a gap or a category that training never had, and a value far out of its range.
        """
        matrix = self.encode(X)
        return doubts_by_row(find_doubts(self, matrix), len(matrix))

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
    ) -> Report:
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
        weighing, labels = weighing_of(self, X, len(y), sample_weight, groups, y), self.matched(y, label_map)
        before = labelled_by_earlier(against, X, labels, weighing) if against else None
        labelled = labelled_by(self, X, labels, weighing)
        return report_of(self, labelled, purpose=purpose_after(self, against), before=before)

    def write_page(self, /, path: str | Path, X: Any, y: Any, against: "Model | None" = None, **rows: Any) -> None:
        """Write one HTML file with its report, its rules and a form, as `score --page` does. See `report`."""
        from suffrage.review.page.render import model_page  # late, since it needs Jinja

        write_whole(path, model_page(self, self.report(X, y, against, **rows)))

    def explain(self, X: Any) -> Array:
        """For each row, give the rule that decided, or else what gave it points, with the strongest reason first."""
        return self._explainer.in_full(self.encode(X))

    def reasons(self, X: Any, count: int = 3) -> pd.DataFrame:
        """Give the strongest reasons for each row's class, each a short phrase such as `Income is 45 (+1.2)`.

        The columns are `reason_1` and so on, up to `count`. A row that has fewer reasons ends in empty texts.
        """
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self._short_reasons.of(self.encode(X), count), index)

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
        return rule_tables.contributions(self._explainer, X, label)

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
        """Give the expression tree that the exports print."""
        return program_of(self)

    def to_sql(
        self, dialect: str = "sqlite", table: str | None = None, keep: Sequence[str] = (), reasons: int | None = None
    ) -> str:
        """SQL for sqlite, postgresql, duckdb or mysql that decides as the model does.

        With a `table` it is a whole query, which returns the columns to `keep`, the prediction, each class's
        probability and so many `reasons`. Otherwise it is one expression for the prediction.
        """
        steps = None if reasons is None else partial(ReasonSteps, count=reasons)
        return to_sql(self, dialect, table, keep, steps)

    def export(self, /, form: str, **options: Any) -> str:
        """Write the model as text, sql, python, c or javascript.

        For C, `name` starts every name that the header defines. For SQL, the options are those of `to_sql`.
        """
        if form not in EXPORTS:
            raise unknown("format", form, EXPORTS)
        return EXPORTS[form](self, **options)

    def draw(self, path: str | Path, title: str = "") -> None:
        """Write a picture, as .png, .svg, .pdf or .jpg."""
        draw_model(self, Path(path), title)

    def with_recipe(self, recipe: Any) -> "Model":
        if is_dataclass(recipe) and not isinstance(recipe, type):
            recipe = asdict(recipe)
        return self if recipe is None else replace(self, recipe=recipe)

    def to_json(self) -> str:
        return model_to_json(self)

    def save(self, path: str | Path, recipe: Any = None) -> None:
        """Write JSON. Pass the data's `recipe` so that the model can classify recordings."""
        write_whole(path, self.with_recipe(recipe).to_json())

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """Refuse, since a saved model cannot learn again. scikit-learn's tools only check that the method exists."""
        raise UserError("a saved model cannot be fitted again; fit a classifier, such as FuzzyRulesClassifier")

    @property
    def n_features_in_(self) -> int:
        return len(self.columns)

    @property
    def feature_names_in_(self) -> Array:
        if not self.named:
            raise AttributeError("the model was fitted on columns without names")
        return np.array([column.name for column in self.columns], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(allow_nan=True, string=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)


def load_model(path: str | Path) -> Model:
    """Read a saved model. No code in the file is ever run.

    Parameters
    ----------
    path : str or Path
        A file that `fit --out` or `save` wrote, in this release or an earlier one.

    Returns
    -------
    Model
        The model, ready to predict.
    """
    if not Path(path).is_file():
        raise UserError(f"no such model file: {path}; write one with `suffrage fit DATA --out {path}`")
    return model_from_json(Path(path).read_bytes(), path, Model)
