"""The classifier whose model is a scorecard."""

from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.errors import UserError
from suffrage.estimator.parameters import with_parameters
from suffrage.rules.points.sampling import View
from suffrage.rules.points.search import PointsSearchClassifier
from suffrage.rules.scorecard.seeding import seed_scorecards, widen_scorecards
from suffrage.rules.scorecard.space import ScorecardSpace


@with_parameters
class ScorecardClassifier(PointsSearchClassifier):
    """Learn a scorecard for two classes, or for a `positive_class` against the rest.

    It has one curve of points for each column that it uses, and a few rules on several columns.

    Examples
    --------
    >>> from suffrage import read_table
    >>> iris = read_table("iris")
    >>> is_virginica = iris.y == "Iris-virginica"
    >>> ScorecardClassifier(max_size=2).fit(iris.X, is_virginica).score(iris.X, is_virginica) > 0.9
    True
    """

    _widen_front = staticmethod(widen_scorecards)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def check_against(self, columns: list[str], classes: Array) -> None:
        super().check_against(columns, classes)
        if len(self.predicted_classes(classes)[0]) > 2:
            raise UserError(  # scikit-learn's checks ask for the first sentence
                f"Only binary classification is supported. A scorecard cannot tell {len(classes)} classes apart; "
                "name one against the rest with --positive or positive_class, or use fuzzy-rules"
            )

    def _kind_of_space(self, n_classes: int) -> type[ScorecardSpace]:
        return ScorecardSpace

    def _search(self, space: ScorecardSpace, view: View, rng: np.random.Generator) -> None:
        seed_scorecards(space, self.max_size)
