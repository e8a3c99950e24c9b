"""What happens to a list or a tree after its search."""

import numpy as np
import pytest

from suffrage import EvolvedTreeClassifier, RuleListClassifier


@pytest.mark.parametrize("learner", [RuleListClassifier, EvolvedTreeClassifier])
@pytest.mark.parametrize("seed", [1, 3, 6, 14])
def test_each_rule_names_the_class_of_most_of_its_rows_after_thresholds_move(learner, seed):
    """The search patches a coarse threshold with a small rule, which loses its rows once the threshold is exact."""
    rng = np.random.default_rng(seed)
    X = rng.random((5000, 3))
    truth = ((X[:, 0] > 0.9) & (X[:, 1] < 0.3)) | ((X[:, 2] > 0.45) & (X[:, 2] < 0.5))
    model = learner(random_state=0).fit(X, truth ^ (rng.random(5000) < 0.01))
    assert model.rules_.precision.min() >= 0.5
    assert model.score(X, truth) > 0.99
