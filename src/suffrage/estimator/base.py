"""What the classifiers share: validation, predicting, describing and saving."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from suffrage.constraints import check_value
from suffrage.data.columns import Array, Column, as_frame, category_text, encode, find_columns, has_names
from suffrage.data.limits import check_classes, check_size
from suffrage.errors import UserError, listed, unknown
from suffrage.model.model import Model, Structure, encode_like


@dataclass(frozen=True)
class Training:
    """The training rows as learners see them: `matrix` as `encode` makes it, and `y` as class positions."""

    matrix: Array
    y: Array
    columns: tuple[Column, ...]
    classes: Array

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @classmethod
    def of(cls, X: Any, y: Any) -> "Training":
        frame = as_frame(X)
        if y is None:
            raise UserError("fitting requires y to be passed, but the target y is None")
        if frame.empty:
            raise UserError(f"cannot learn from {frame.shape[0]} rows and {frame.shape[1]} columns")
        check_size(*frame.shape)
        classes, labels = _encode_labels(y)
        check_consistent_length(frame, labels)
        columns = find_columns(frame)
        return cls(encode(frame, columns), labels, columns, classes)


def _encode_labels(y: Any) -> tuple[Array, Array]:
    labels = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    if gaps := int(pd.isna(labels).sum()):
        raise UserError(f"Input y contains NaN: {gaps} rows have no label; leave them out")
    if labels.dtype == object:
        labels = pd.Series(labels).infer_objects().to_numpy()
    codes, classes = pd.factorize(labels, sort=True)
    if type_of_target(classes[:, None].repeat(3), "y") not in ("binary", "multiclass"):
        raise UserError("Unknown label type: the target is continuous or mixed, and not a set of classes")
    if len(classes) < 2:
        raise UserError(f"every row has the one class {classes[0]}; a classifier needs at least two")
    check_classes(len(classes))
    return classes, codes.astype(np.int64)


def class_position(label: object, classes: Array) -> int:
    """Where a label that the user typed stands among the classes. 1 and "1" are the same label."""
    names = [category_text(known) for known in classes]
    if label in classes.tolist():
        return int(classes.tolist().index(label))
    if category_text(label) not in names:
        raise unknown("class", label, names)
    return names.index(category_text(label))


def positive_positions(labels: Any, classes: Array) -> list[int]:
    """Where one positive label, or several, stand among the classes."""
    several = isinstance(labels, list | tuple | set | frozenset | np.ndarray)
    positions = sorted({class_position(label, classes) for label in (labels if several else [labels])})
    if not 0 < len(positions) < len(classes):
        raise UserError(f"the positive classes must be some, but not all, of: {listed(classes)}")
    return positions


def class_weights(class_weight: Any, training: Training) -> Array:
    """A weight for each class, scaled so that the rows weigh one on average."""
    totals = np.bincount(training.y)
    weights = 1 / totals if class_weight == "balanced" else np.ones(len(totals))
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            weights[class_position(label, training.classes)] = weight
    if not weights.any():
        raise UserError("class_weight gives every class a weight of 0")
    return np.asarray(weights * totals.sum() / (weights @ totals))


def make_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


class TableClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that takes text columns and missing values as they are."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def check_parameters(self) -> None:
        """Raise UserError for a bad parameter. It needs no data, so a grid can fail before it starts."""
        for name, value in self.get_params(deep=False).items():
            check_value(name, value)

    def check_against(self, columns: list[str], classes: Array) -> None:
        """Raise UserError if a parameter names a class or a column that the data lacks."""
        if isinstance(weights := getattr(self, "class_weight", None), Mapping):
            for label in weights:
                class_position(label, classes)
        if (positive := getattr(self, "positive_class", None)) is not None:
            positive_positions(positive, classes)
        elif getattr(self, "min_recall", 1) != 1:
            raise UserError("min_recall needs a positive class; name one with --positive or positive_class")

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def _shares(self, matrix: Array) -> Array:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        self.check_parameters()
        training = Training.of(X, y)
        self.check_against([column.name for column in training.columns], training.classes)
        self.classes_, self.columns_ = training.classes, training.columns
        self.n_features_in_ = len(training.columns)
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if has_names(X):
            self.feature_names_in_ = np.array([column.name for column in training.columns], dtype=object)
        self._fit(training)
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        named = hasattr(self, "feature_names_in_")
        return self._shares(encode_like(X, self.columns_, named, type(self).__name__))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


class ReadableClassifier(TableClassifier):
    """A classifier whose result is a Model, kept as `model_`."""

    def _learn(self, training: Training) -> Structure:
        raise NotImplementedError

    def _fit(self, training: Training) -> None:
        classes = tuple(c.item() if isinstance(c, np.generic) else c for c in training.classes)
        self.model_ = Model(training.columns, classes, self._learn(training), hasattr(self, "feature_names_in_"))
        self.n_rules_, self.n_conditions_ = self.model_.n_rules_, self.model_.n_conditions_

    def _shares(self, matrix: Array) -> Array:
        return self.model_.structure.shares(matrix)

    def _fitted_model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def describe(self) -> str:
        """The model as IF ... THEN ... text, with each rule's support and precision on the training rows."""
        return self._fitted_model().describe()

    def explain(self, X: Any) -> Array:
        """The text of the rule that fired, for each row."""
        return self._fitted_model().explain(X)

    def to_sql(self, dialect: str = "sqlite") -> str:
        """A CASE expression for sqlite, postgresql, duckdb or mysql that decides as the model does."""
        return self._fitted_model().to_sql(dialect)

    def save(self, path: str | Path, recipe: Any = None) -> None:
        """Write JSON for `load_model`. Pass the data's `recipe` if it came from recordings."""
        self._fitted_model().save(path, recipe)
