"""What the classifiers share: validation, predicting, describing and saving."""

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, wraps
from typing import Annotated, Any, ClassVar, Concatenate, ParamSpec, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted

from suffrage.constraints import DERIVE, RANDOM_STATE, Limit
from suffrage.data.columns import Array, Column, category_text
from suffrage.data.labels import LabelMap, check_labels_for_the_rest
from suffrage.errors import UserError, listed
from suffrage.estimator.building import ModelBuilder
from suffrage.estimator.crisp_tuner import CrispTuner
from suffrage.estimator.formulas.finder import FormulaFinder
from suffrage.estimator.parameters import declared_by, with_parameters
from suffrage.estimator.provenance import provenance_of
from suffrage.estimator.required_rules import after_required_rules, required_rules
from suffrage.estimator.search_result import SearchResult
from suffrage.estimator.threshold import Threshold, Tuner, searches_for
from suffrage.estimator.training import Training
from suffrage.model.encoding import encode_like
from suffrage.model.kinds import Structure
from suffrage.model.purpose import ACCURACY, Purpose
from suffrage.public_model import Model
from suffrage.randomness import seed_from
from suffrage.syntax.rules import WrittenRule

P = ParamSpec("P")
T = TypeVar("T")
FEATURE_OF_RECORDINGS = "wavelet_peak_fs"  # Every set of features has it.
MOST_CELLS_KEPT = 2_000_000  # for an unfinished front. That of a larger table is finished in `fit`.


@with_parameters
class TableClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that takes text columns and missing values as they are.

    A subclass declares its parameters as fields, or else has a constructor and gives their valid values in `limits`.

    Attributes
    ----------
    classes_ : array
        The classes that it predicts, in the order of the columns of `predict_proba`.
    """

    limits: ClassVar[Mapping[str, Limit]] = {}

    random_state: Annotated[Any, RANDOM_STATE, "A seed, which fixes the result."] = None

    @classmethod
    def all_limits(cls) -> dict[str, Limit]:
        limits = {name: parameter.limit for name, parameter in declared_by(cls).items()}
        for base in reversed(cls.__mro__):
            limits |= vars(base).get("limits", {})
        return limits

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

    def implied_by(self, names: Collection[str]) -> dict[str, Any]:
        """Return the settings that follow when a study or a command names these parameters, with whatever values."""
        return {}

    def predicted_classes(self, classes: Array) -> tuple[Array, Array]:
        """Return what it would predict if fitted on these classes, and the position of each of them in that."""
        return classes, np.arange(len(classes))

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def _probabilities(self, matrix: Array) -> Array:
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
        self._fit(self._checked_and_encoded(X, y, None, groups, times, altered))
        return self

    def _checked_and_encoded(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, times: Any, altered: Sequence[Any]
    ) -> Training:
        """Take the first steps of every fit, and forget any earlier one."""
        self.check_parameters()
        training = Training.of(X, y, sample_weight, groups, times, altered)
        names = [column.name for column in training.columns]
        self.check_against(names, training.classes)
        for name in ("feature_names_in_", "front_", "_make_front", "trade_off_"):
            self.__dict__.pop(name, None)
        self.classes_, self.columns_, self.n_features_in_ = training.classes, training.columns, len(names)
        if training.named:
            self.feature_names_in_ = np.array(names, dtype=object)
        return training

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        named = hasattr(self, "feature_names_in_")
        return self._probabilities(encode_like(X, self.columns_, named, type(self).__name__))

    def decide(self, probabilities: Array) -> Array:
        """The position of each row's class, given its probabilities."""
        return np.asarray(probabilities.argmax(axis=1))

    def predict(self, X: Any) -> Array:
        best = self.decide(self.predict_proba(X))
        return np.asarray(self.classes_[best])


def _method_of_model(method: Callable[Concatenate[Model, P], T]) -> Callable[Concatenate[Any, P], T]:
    """Let a fitted classifier stand for its `model_`, with the same arguments and documentation."""

    @wraps(method)
    def forward(classifier: Any, /, *arguments: P.args, **options: P.kwargs) -> T:
        return method(classifier._fitted_model(), *arguments, **options)

    return forward


@with_parameters
class ReadableClassifier(TableClassifier):
    """A classifier whose result is a Model, kept as `model_`. A learner supplies the search, as `_learn`.

    Attributes
    ----------
    model_ : Model
        The fitted model. Its methods, such as `describe`, `explain` and `save`, work on the classifier too.
    """

    __metadata_request__score = {"label_map": UNUSED}
    _tuner: ClassVar[type[Tuner]] = CrispTuner
    _has_front: ClassVar[bool] = False  # even if the search found none, when it is the model alone

    derive: Annotated[
        Mapping[str, str] | None, DERIVE, 'Formulas of your own to offer it, as in {"power": "torque * speed"}.'
    ] = None

    def _fit(self, given: Training) -> None:
        """Find formulas, search, set the decision threshold, and build the model."""
        self.classes_, positions = self.predicted_classes(given.classes)
        training = replace(given.with_merged_classes(self.classes_, positions), purpose=self._purpose(given.classes))
        training = replace(self._with_focus(training), budget=given.budget.part(1 / searches_for(training.purpose)))
        # `scan --labels` writes labels such as `not steel`. In any other table, such a label may be a class.
        if any(column.name == FEATURE_OF_RECORDINGS for column in given.columns):
            positive = given.classes[np.isin(positions, training.purpose.positive)]
            check_labels_for_the_rest(given.classes, list(map(category_text, positive)))
        provenance = provenance_of(self, training)

        formulas = self._formula_finder()
        training = formulas.added_to(training)
        training = replace(training, required=self._required_rules(training))

        # The inner folds search with a copy, so that what the real search left, such as `logbook_`, stays.
        threshold = Threshold(self._tuner, copy(self)._learn, formulas, seed_from(self.random_state), given.budget)
        found = after_required_rules(training, lambda rest: threshold.set(SearchResult.of(self._learn(rest)), rest))

        own_names = [formula.name for formula in formulas.given(given.columns)]
        self._builder = ModelBuilder.of(training, [found.structure], own_names, provenance)
        self.model_ = self._builder.model_of(found.structure, training)
        if training.purpose.recall is not None:
            self.trade_off_ = found.trade_off

        def make_front() -> tuple[ModelBuilder, list[Model]]:
            builder = ModelBuilder.of(training, [found.structure, *found.finished_front], own_names, provenance)
            return builder, list(map(builder.model_of, found.finished_front))

        if found.front or self._has_front:
            self._make_front = make_front
        if training.matrix.size > MOST_CELLS_KEPT:
            self._let_go_of_search()

    @cached_property
    def front_(self) -> list[Model]:
        """The best model of each size, smallest first. They are finished when they are first asked for."""
        if "_make_front" not in vars(self):
            raise AttributeError(f"this {type(self).__name__} has no front_")
        self._builder, front = self._make_front()
        del self._make_front
        return front or [self.model_]

    def _let_go_of_search(self) -> None:
        """Finish any front, which until then holds the search and the training rows."""
        getattr(self, "front_", None)

    def __getstate__(self) -> Any:
        self._let_go_of_search()
        return super().__getstate__()

    def _learn(self, training: Training) -> Structure | SearchResult:
        raise NotImplementedError

    def _with_focus(self, training: Training) -> Training:
        """Settle the class that the model speaks of."""
        return replace(training, focus=training.usual_focus())

    def _required_rules(self, training: Training) -> tuple[WrittenRule, ...]:
        return required_rules(self._formula_finder().require, training)

    def _purpose(self, classes: Array) -> Purpose:
        return ACCURACY

    def _formula_finder(self) -> FormulaFinder:
        return FormulaFinder(self.derive)

    def check_parameters(self) -> None:
        super().check_parameters()
        self._formula_finder()  # which checks its settings

    def check_against(self, columns: list[str], classes: Array) -> None:
        self._formula_finder().given([Column(name, "numeric") for name in columns])

    def model_of(self, structure: Structure) -> Model:
        """Make a model of any structure that the last fit's search made."""
        self._let_go_of_search()  # Only then does the builder know the columns of the whole front.
        return self._builder.model_of(structure)

    def _fitted_model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, label_map: LabelMap | None = None) -> float:
        """Return the accuracy. For an alarm, `not CLASS` is right on any of the other classes. See `Model.score`."""
        return self._fitted_model().score(X, y, sample_weight, label_map=label_map, owner=type(self).__name__)

    def predict_proba(self, X: Any) -> Array:
        return self._fitted_model().predict_proba(X, owner=type(self).__name__)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """Show a fitted classifier in a notebook as its rules."""
        if not hasattr(self, "model_"):
            return dict(super()._repr_mimebundle_(**options))
        return {"text/plain": f"{self!r}\n{self.describe()}", "text/html": self.model_._repr_html_()}

    contributions = _method_of_model(Model.contributions)
    decide = _method_of_model(Model.decide)
    describe = _method_of_model(Model.describe)
    doubts = _method_of_model(Model.doubts)
    drift = _method_of_model(Model.drift)
    explain = _method_of_model(Model.explain)
    export = _method_of_model(Model.export)
    reasons = _method_of_model(Model.reasons)
    report = _method_of_model(Model.report)
    save = _method_of_model(Model.save)
    to_sql = _method_of_model(Model.to_sql)
    write_page = _method_of_model(Model.write_page)
    n_rules_ = property(lambda self: self._fitted_model().n_rules_)
    n_conditions_ = property(lambda self: self._fitted_model().n_conditions_)
    rules_ = property(lambda self: self._fitted_model().rules_)
    feature_importances_ = property(lambda self: self._fitted_model().feature_importances_)
