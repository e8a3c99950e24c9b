"""The methods by name, and a method with its parameters as one competitor in a study."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from suffrage.constraints import ANYTHING
from suffrage.errors import UserError, listed, naming, unknown
from suffrage.estimator.base import TableClassifier
from suffrage.learners import find_learner

AIM = " [positive: "


def value_text(value: Any) -> str:
    """A parameter's value in a form that is the same in every process."""
    if isinstance(value, type) or (callable(value) and hasattr(value, "__qualname__")):
        return str(value.__name__)
    if hasattr(value, "func") and hasattr(value, "keywords"):
        arguments = [*map(value_text, value.args), *(f"{k}={value_text(v)}" for k, v in value.keywords.items())]
        return f"{value_text(value.func)}({', '.join(arguments)})"
    if isinstance(value, Mapping) and "call" in value:
        arguments = [f"{key}={value_text(item)}" for key, item in value.items() if key != "call"]
        return f"{value_text(value['call'])}({', '.join(arguments)})"
    if isinstance(value, Mapping) and any(map(callable, value.values())):
        return f"{{{', '.join(f'{key}={value_text(item)}' for key, item in value.items())}}}"
    text = " ".join(str(value).split())
    return type(value).__name__ if " at 0x" in text else text


def plain(value: Any) -> Any:
    """A parameter's value for JSON: a number or a flag as it is, and anything else as text."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if value is None or isinstance(value, int | float) else value_text(value)


def label_of(title: str, params: Mapping[str, Any]) -> str:
    settings = ", ".join(f"{key}={value_text(value)}" for key, value in sorted(params.items()))
    return f"{title} ({settings})" if settings else title


def aiming_label(label: str, positive: Iterable[str]) -> str:
    return f"{label}{AIM}{', '.join(positive)}]"


def _described(estimator: Any) -> str:
    return re.sub(r" at 0x\w+", "", " ".join(repr(estimator).split())).removesuffix("()")


@dataclass(frozen=True)
class Competitor:
    """A method with the `params` that the user gave. `template` is the user's own estimator, if any.

    `tune` lists values to choose from inside each training fold, by the metric `tune_metric`.
    `size` counts the rules and conditions of a fitted model.
    """

    method: str
    params: Mapping[str, Any] = field(default_factory=dict)
    template: Any = None
    name: str = ""
    learner: Any = None
    tune: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    tune_metric: str = ""
    size: Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        # The class travels with a run, since a worker knows only the methods that suffrage itself lists.
        if self.template is None and self.learner is None:
            object.__setattr__(self, "learner", find_learner(self.method))

    def new_estimator(self) -> Any:
        return self.learner() if self.template is None else clone(self.template)

    @property
    def label(self) -> str:
        if self.name:
            return self.name
        label = label_of(self.method if self.template is None else _described(self.template), self.params)
        choices = "; ".join(f"{key} in {', '.join(map(value_text, values))}" for key, values in self.tune.items())
        return f"{label} [tuned{f' by {self.tune_metric}' * bool(self.tune_metric)}: {choices}]" if choices else label

    @property
    def takes_weights(self) -> bool:
        estimator = self.new_estimator()
        return isinstance(estimator, TableClassifier) and has_fit_parameter(estimator, "sample_weight")

    def candidates(self) -> list["Competitor"]:
        """One for each combination of the values in `tune`."""
        combinations = (dict(zip(self.tune, values, strict=True)) for values in product(*self.tune.values()))
        return [replace(self, params={**self.params, **chosen}, tune={}) for chosen in combinations]

    def aims_at(self, positive: tuple[Any, ...]) -> bool:
        """Whether it trains never to miss a data set's positive classes. Its own `positive_class` wins, None too."""
        unset = self.new_estimator().get_params().get("positive_class", "") is None
        return bool(positive) and unset and "positive_class" not in self.params

    def label_with(self, positive: tuple[Any, ...]) -> str:
        return aiming_label(self.label, map(str, positive)) if self.aims_at(positive) else self.label

    def build(self, seed: int, positive: tuple[Any, ...] = ()) -> Any:
        """A new estimator with checked parameters, in which every unset random_state is `seed`."""
        estimator = self.new_estimator()
        if isinstance(estimator, TableClassifier):
            estimator.set_params(**estimator.implied_by([*self.params, *self.tune]))
        # An inner estimator is set before its own parameters, and as a copy, since each build seeds it.
        for key, value in sorted(self.params.items(), key=lambda item: item[0].count("__")):
            if key not in (valid := estimator.get_params()):
                raise unknown(f"{self.method} parameter", key, valid)
            estimator.set_params(**{key: clone(value) if isinstance(value, BaseEstimator) else value})
        unset = [key for key, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{key: seed for key in unset if key.rpartition("__")[2] == "random_state"})
        if self.aims_at(positive):
            estimator.set_params(positive_class=list(positive))
        if isinstance(estimator, TableClassifier):
            with naming(self.method):
                estimator.check_parameters()
        elif hasattr(estimator, "_parameter_constraints"):  # private, hence the ceiling on scikit-learn
            try:
                estimator._validate_params()
            except ValueError as error:
                raise UserError(str(error)) from None
        return estimator


def share_settings(competitors: Sequence[Competitor], settings: Mapping[str, Any]) -> list[Competitor]:
    """Give each setting to the methods that have it, or a setting `METHOD.KEY` to that method alone."""
    estimators = {competitor.method: competitor.new_estimator() for competitor in competitors}
    params: dict[str, dict[str, Any]] = {method: {} for method in estimators}
    for setting in sorted(settings, key=lambda setting: "." in setting):
        method, _, key = setting.rpartition(".")
        if method and method not in estimators:
            raise unknown("method", method, estimators)
        asked = {name: estimator.get_params() for name, estimator in estimators.items() if method in ("", name)}
        if not (takers := [name for name, valid in asked.items() if key in valid]):
            raise unknown("parameter", key, sorted({name for valid in asked.values() for name in valid}))
        meanings = {_meaning(estimators[name], key) for name in takers if method or f"{name}.{key}" not in settings}
        if len(meanings) > 1:
            raise UserError(
                f"{key} does not mean the same to {listed(takers)}; set it by method, as in --set {takers[0]}.{key}=..."
            )
        for name in takers:
            params[name][key] = settings[setting]
    return [replace(competitor, params=params[competitor.method]) for competitor in competitors]


def _meaning(estimator: Any, key: str) -> str:
    if not isinstance(estimator, TableClassifier):
        return "" if key in ("max_depth", "random_state") else type(estimator).__name__
    return estimator.all_limits().get(key, ANYTHING).meaning
