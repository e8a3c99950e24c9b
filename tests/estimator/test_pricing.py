"""Noise in the labels must not buy conditions."""

import numpy as np
import pandas as pd
import pytest

from suffrage.estimator.pricing import noise_level
from suffrage.experiments.methods.competitors import Competitor
from suffrage.fitness.tuning import SHARED, changed


@pytest.mark.parametrize(
    ("counts", "level"),
    [
        ([[9000, 20], [30, 9000]], 1),
        ([[900, 300], [300, 900]], 3),
        ([[900, 400, 400]], 2),
        ([[9000, 8000]], SHARED.most_noise),
    ],
)
def test_the_noise_level_grows_with_the_errors_for_each_class(counts, level):
    assert noise_level(np.array(counts)) == level


@pytest.mark.parametrize("method", ["rule-list", "evolved-tree"])
def test_rows_that_nothing_tells_apart_get_fewer_conditions(method, rng):
    X = pd.DataFrame(rng.random((6000, 4)).round(2), columns=list("abcd"))
    y = (X.a > 0.5) & (rng.random(6000) < 0.5) | (X.a > 0.9)
    size = Competitor(method).build(0).fit(X, y).n_conditions_
    with changed(SHARED, most_noise=1):
        undiscounted = Competitor(method).build(0).fit(X, y).n_conditions_
    assert size < undiscounted
