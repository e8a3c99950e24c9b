"""The methods by name, and a method with its parameters as one competitor in a study."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import clone

import suffrage
from suffrage.errors import UserError, naming, unknown
from suffrage.estimator.base import TableClassifier

AIM = " [positive: "
METHODS = {
    "suffrage-ga": "SuffrageGAClassifier",
    "rule-list": "RuleListClassifier",
    "threshold-tree": "ThresholdTreeClassifier",
    "evolved-tree": "EvolvedTreeClassifier",
    "soft-tree": "SoftTreeClassifier",
    "fuzzy-id3": "FuzzyID3Classifier",
    "cart": "CartClassifier",
    "forest": "ForestClassifier",
}


def new_estimator(method: str) -> Any:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    return getattr(suffrage, METHODS[method])()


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
    text = " ".join(str(value).split())
    return type(value).__name__ if " at 0x" in text else text


def aiming_label(label: str, positive: Iterable[str]) -> str:
    return f"{label}{AIM}{', '.join(positive)}]"


def _described(estimator: Any) -> str:
    return re.sub(r" at 0x\w+", "", " ".join(repr(estimator).split())).removesuffix("()")


@dataclass(frozen=True)
class Competitor:
    """A method with the `params` that the user gave. `template` is the user's own estimator, if any."""

    method: str
    params: Mapping[str, Any] = field(default_factory=dict)
    template: Any = None
    name: str = ""

    @property
    def label(self) -> str:
        title = self.method if self.template is None else _described(self.template)
        settings = ", ".join(f"{key}={value_text(value)}" for key, value in sorted(self.params.items()))
        return self.name or (f"{title} ({settings})" if settings else title)

    def aims_at(self, positive: tuple[Any, ...]) -> bool:
        """Whether it trains never to miss a data set's positive classes. Its own `positive_class` wins, None too."""
        estimator = new_estimator(self.method) if self.template is None else self.template
        unset = estimator.get_params().get("positive_class", "") is None
        return bool(positive) and unset and "positive_class" not in self.params

    def label_with(self, positive: tuple[Any, ...]) -> str:
        return aiming_label(self.label, map(str, positive)) if self.aims_at(positive) else self.label

    def build(self, seed: int, positive: tuple[Any, ...] = ()) -> Any:
        """A new estimator with checked parameters, in which every unset random_state is `seed`."""
        estimator = new_estimator(self.method) if self.template is None else clone(self.template)
        valid = estimator.get_params()
        for key in self.params:
            if key not in valid:
                raise unknown(f"{self.method} parameter", key, valid)
        estimator.set_params(**self.params)
        unset = [key for key, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{key: seed for key in unset if key.rpartition("__")[2] == "random_state"})
        if self.aims_at(positive):
            estimator.set_params(positive_class=list(positive))
        if isinstance(estimator, TableClassifier):
            with naming(self.method):
                estimator.check_parameters()
        elif hasattr(estimator, "_parameter_constraints"):
            try:
                estimator._validate_params()
            except ValueError as error:
                raise UserError(str(error)) from None
        return estimator


def share_settings(methods: list[str], settings: Mapping[str, Any]) -> list[Competitor]:
    """Give each setting to the methods that have it. A setting that none has is a mistake."""
    valid = {method: new_estimator(method).get_params() for method in methods}
    for key in settings:
        if not any(key in params for params in valid.values()):
            raise unknown("parameter", key, sorted({name for params in valid.values() for name in params}))
    return [Competitor(method, {k: v for k, v in settings.items() if k in valid[method]}) for method in valid]
