"""A benchmark can try another value for a tuned number."""

import pytest

from helpers import mixed_table
from suffrage import ScorecardClassifier
from suffrage.fitness.tuning import changed
from suffrage.rules.points.tuning import POINTS


def size():
    return ScorecardClassifier(formulas=False).fit(*mixed_table()).n_conditions_


def test_a_changed_number_reaches_the_search_and_is_put_back():
    usual = size()
    with changed(POINTS, condition_price=1000):
        assert size() == 0
    assert size() == usual > 0


def test_a_misspelt_number_is_refused():
    with pytest.raises(TypeError, match="prise"), changed(POINTS, prise=1):
        pass
