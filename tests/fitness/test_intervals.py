"""The kernel that finds each value's interval, beside NumPy."""

import numpy as np
import pytest

from suffrage.fitness.intervals import Bins


@pytest.mark.parametrize("n_cuts", [0, 1, 2, 3, 7, 8, 50])
def test_a_value_falls_in_the_first_interval_that_it_does_not_exceed(n_cuts):
    cuts = tuple(map(float, range(n_cuts)))
    values = np.append(np.arange(-1, n_cuts + 1, 0.5), [np.inf, -np.inf, np.nan])
    assert Bins(0, cuts).bin_of(values).tolist() == [*np.searchsorted(cuts, values[:-1]), n_cuts + 1]
