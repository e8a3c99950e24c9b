"""What scikit-learn's tools ask of a fitted classifier, so that they take a loaded model too."""

from typing import Any, NoReturn

import numpy as np

from suffrage.data.columns import Array, Column
from suffrage.errors import UserError


class AsFittedClassifier:
    """A base for Model. scikit-learn is imported only when it asks for the tags."""

    columns: tuple[Column, ...]
    named: bool

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """A saved model cannot learn again. scikit-learn's tools only check that the method exists."""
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
