"""What the classifiers share: validation, predicting, describing and saving."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from suffrage.constraints import DERIVE, RANDOM_STATE, Limit
from suffrage.data.columns import Array, Column, has_names
from suffrage.errors import UserError, listed
from suffrage.estimator.formulas.signatures import learn_signatures, spectrum_bands
from suffrage.estimator.provenance import provenance_of
from suffrage.estimator.required_rules import required_rules
from suffrage.estimator.training import Training, class_position
from suffrage.estimator.wrappers import refuse_recoded_labels
from suffrage.model.encoding import encode_like
from suffrage.model.formula_parser import parse_formula
from suffrage.model.formulas import Formula, Term, fresh_names
from suffrage.model.kinds import Structure
from suffrage.model.model import Model
from suffrage.model.parsing import written_formulas
from suffrage.model.plain_conditions import marked_if_binary, plainer, telling_values, with_rising_ramps
from suffrage.model.signatures import Signature


def make_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


class TableClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that takes text columns and missing values as they are.

    A subclass declares `limits` for its own parameters, and inherits those of its bases.
    """

    limits: ClassVar[Mapping[str, Limit]] = {"random_state": RANDOM_STATE}

    @classmethod
    def all_limits(cls) -> dict[str, Limit]:
        return {name: limit for base in reversed(cls.__mro__) for name, limit in vars(base).get("limits", {}).items()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def check_parameters(self) -> None:
        """Raise UserError for a bad parameter. It needs no data, so a grid can fail before it starts."""
        limits = self.all_limits()
        for name, value in self.get_params(deep=False).items():
            if name in limits:
                limits[name].check(name, value)

    def check_against(self, columns: list[str], classes: Array) -> None:
        """Raise UserError if a parameter names a class or a column that the data lacks."""
        if isinstance(weights := getattr(self, "class_weight", None), Mapping):
            for label in weights:
                class_position(label, classes)

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def _shares(self, matrix: Array) -> Array:
        raise NotImplementedError

    def fit(
        self, X: Any, y: Any, *, groups: Any = None, times: Any = None, altered: Sequence[Any] = (), **refused: Any
    ) -> Self:
        """Learn from the rows X and their labels y. `sample_weight` is not taken.

        `groups` and `times` say how rows may be held out to set a recall. Each of `altered` is a version of X,
        such as the same sounds made louder. A Dataset's `fit_params()` gives all three.
        """
        # It cannot be a named parameter, since scikit-learn takes that for a promise to use it.
        if given := [name for name, value in refused.items() if value is not None]:
            remedy = (
                "use class_weight, or repeat rows" if "class_weight" in self.get_params() else "repeat rows instead"
            )
            raise UserError(f"{type(self).__name__} does not take {listed(given)}; to weigh rows, {remedy}")
        return self._fit_table(X, y, None, groups, times, altered)

    def _fit_table(self, X: Any, y: Any, sample_weight: Any, groups: Any, times: Any, altered: Sequence[Any]) -> Self:
        self.check_parameters()
        training = Training.of(X, y, sample_weight, groups, times, altered)
        if getattr(self, "positive_class", None) is not None or isinstance(
            getattr(self, "class_weight", None), Mapping
        ):
            refuse_recoded_labels(training.classes.tolist())
        self.check_against([column.name for column in training.columns], training.classes)
        self.classes_, self.columns_ = training.classes, training.columns
        self.n_features_in_ = len(training.columns)
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if has_names(X):
            self.feature_names_in_ = np.array([column.name for column in training.columns], dtype=object)
        self._target = y.name if isinstance(getattr(y, "name", None), str) else ""
        self._fit(training)
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        named = hasattr(self, "feature_names_in_")
        return self._shares(encode_like(X, self.columns_, named, type(self).__name__))

    def decide(self, shares: Array) -> Array:
        """The position of each row's class, given its probabilities."""
        return np.asarray(shares.argmax(axis=1))

    def predict(self, X: Any) -> Array:
        best = self.decide(self.predict_proba(X))
        return np.asarray(self.classes_[best])


class ReadableClassifier(TableClassifier):
    """A classifier whose result is a Model, kept as `model_`."""

    limits = {"derive": DERIVE}

    def _learn(self, training: Training) -> Structure:
        raise NotImplementedError

    def _structure(self, training: Training) -> Structure:
        return self._learn(training)

    def _structure_and_front(self, training: Training) -> tuple[Structure, Sequence[Structure]]:
        """The structure to predict with, and any of other sizes that the learner offers as `front_`."""
        return self._structure(training), ()

    def check_against(self, columns: list[str], classes: Array) -> None:
        super().check_against(columns, classes)
        self._derived([Column(name, "numeric") for name in columns])

    def _derived(self, columns: Sequence[Column]) -> list[Formula]:
        required = getattr(self, "require", None)
        formulas = list(written_formulas(required, columns)) if required else []
        for name, text in (getattr(self, "derive", None) or {}).items():
            formulas.append(parse_formula(name, text, columns, formulas))
        return formulas

    def _with_formulas(self, training: Training) -> Training:
        """With the user's formulas as further columns, and any that the learner finds in these rows."""
        formulas, bands = self._derived(training.columns), spectrum_bands(training.columns)
        if bands:  # signatures are a recording's formulas
            training = training.with_formulas(formulas)
            seed = int(make_generator(getattr(self, "random_state", None)).integers(2**32))
            if self._finds_formulas():
                with threadpool_limits(1):  # the number of threads would change the sums, and so the seeded result
                    signatures, scores = learn_signatures(training, bands, seed)
                return training.with_signatures(list(bands), signatures, scores)
            return training.with_signatures(list(bands), [], np.empty((len(training.y), 0)))
        taken = {column.name for column in training.columns} | {formula.name for formula in formulas}
        found = self._found_terms(training) if self._finds_formulas() else []
        new = [term for term in found if term not in [formula.term for formula in formulas]]
        return training.with_formulas([*formulas, *map(Formula, fresh_names(taken), new)])

    def _finds_formulas(self) -> bool:
        return isinstance(formulas := getattr(self, "formulas", False), Mapping) or bool(formulas)

    def _found_terms(self, training: Training) -> list[Term]:
        return []

    def model_of(self, structure: Any, training: Training | None = None) -> Model:
        """Any structure that the last fit's search made, as a model with only the formulas that it uses.

        With the `training` rows, its rules get their support. That counts each of the table's rows once, whatever
        its weight, and no augmented row.
        """
        formulas = enumerate(self._blank_model.formulas, len(self._blank_model.columns))
        structure = with_rising_ramps(structure, [at for at, formula in formulas if isinstance(formula, Signature)])
        structure = plainer(structure, self._blank_model.all_columns, self._telling_values, self._n_required)
        if training is not None and hasattr(structure, "supported_by"):
            originals = slice(training.n_originals)
            structure = structure.supported_by(training.matrix[originals], training.y[originals])
        own_names = [formula.name for formula in self._derived(self._blank_model.columns)]
        return replace(self._blank_model, structure=structure).without_unused(own_names)

    def _fit(self, training: Training) -> None:
        classes = tuple(c.item() if isinstance(c, np.generic) else c for c in training.classes)
        provenance = provenance_of(self, training)
        training = self._with_formulas(training)
        structure, front = self._structure_and_front(training)
        inputs = tuple(map(marked_if_binary, training.columns[: training.n_inputs], training.matrix.T))
        self._telling_values = list(map(telling_values, training.columns, training.matrix.T))
        self._n_required = len(required_rules(getattr(self, "require", None), training, self._target))
        named = hasattr(self, "feature_names_in_")
        blank = Model(
            inputs, classes, structure, named, None, training.positive, self._target, formulas=training.formulas
        )
        tested = blank.tested.union(*(replace(blank, structure=other).tested for other in front))
        self._blank_model = replace(blank, provenance=provenance).trained_on(
            training.matrix, tested, is_alarm=bool(training.positive)
        )
        self.model_ = self.model_of(structure, training)
        self.n_rules_, self.n_conditions_ = self.model_.n_rules_, self.model_.n_conditions_
        if front:
            self.front_ = [self.model_of(other) for other in front]

    def predict_proba(self, X: Any) -> Array:
        return self._fitted_model().predict_proba(X, owner=type(self).__name__)

    def decide(self, shares: Array) -> Array:
        return self._fitted_model().decide(shares)

    def contributions(self, X: Any, label: Any = None) -> pd.DataFrame:
        """Each rule's points for each row, which add up to its score. See `Model.contributions`."""
        return self._fitted_model().contributions(X, label)

    @property
    def rules_(self) -> pd.DataFrame:
        """A row for each rule, with its text, class, support, and precision or points."""
        return self._fitted_model().rules_

    @property
    def feature_importances_(self) -> Array:
        """Each column's share in how far the rules move the score."""
        return self._fitted_model().feature_importances_

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """A notebook shows a fitted classifier as its rules."""
        if not hasattr(self, "model_"):
            return dict(super()._repr_mimebundle_(**options))
        return {"text/plain": f"{self!r}\n{self.describe()}", "text/html": self.model_._repr_html_()}

    def doubts(self, X: Any) -> Array:
        """For each row, why its prediction is a guess, or an empty text."""
        return self._fitted_model().doubts(X)

    def _fitted_model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def describe(self) -> str:
        """The model as IF ... THEN ... text, with each rule's support and precision on the training rows."""
        return self._fitted_model().describe()

    def explain(self, X: Any) -> Array:
        """The text of the rule that fired, for each row."""
        return self._fitted_model().explain(X)

    def to_sql(self, dialect: str = "sqlite", table: str | None = None, keep: Sequence[str] = ()) -> str:
        """SQL that decides as the model does: a whole query on `table`, or else one expression."""
        return self._fitted_model().to_sql(dialect, table, keep)

    def save(self, path: str | Path, recipe: Any = None) -> None:
        """Write JSON for `load_model`. Pass the data's `recipe` if it came from recordings."""
        self._fitted_model().save(path, recipe)
