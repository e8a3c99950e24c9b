import numpy as np
import pandas as pd
from hypothesis import assume, given
from hypothesis import strategies as st

from suffrage import CartClassifier
from suffrage.data.columns import UNSEEN, Column
from suffrage.model.conditions import OneOf, Ranges, above, at_most, merged
from suffrage.model.thresholds import threshold_between, threshold_text
from suffrage.model.tidy import tidy

NUMBER = Column("x", "numeric")
FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@given(FLOATS, FLOATS)
def test_a_threshold_separates_its_two_values_and_prints_exactly(low, high):
    assume(low < high)
    threshold = threshold_between(low, high, NUMBER)
    assert low <= threshold < high
    assert float(threshold_text(threshold, NUMBER)) == threshold


def test_a_threshold_is_short_and_well_inside_the_gap():
    gaps = [(1.9, 3.0), (0.123, 0.131), (-3, 4), (1200, 2900), (1, 2)]
    assert [threshold_between(*gap, NUMBER) for gap in gaps] == [2.5, 0.127, 0, 2000, 1.5]


def test_two_bounds_become_one_interval_that_counts_twice():
    (interval,) = merged([above(0, 1), at_most(0, 9), at_most(0, 5)])
    assert (interval.text(NUMBER), interval.size) == ("1 < x <= 5", 2)


def test_an_unseen_category_fails_every_condition():
    assert OneOf(0, (0, 1), missing=True).holds(np.array([0, UNSEEN, np.nan])).tolist() == [True, False, True]


def test_tidying_drops_what_changes_no_prediction():
    matrix = np.array([[x, z] for x in range(10) for z in range(3)], dtype=float)
    rules = [(at_most(0, 2.5), at_most(1, 7)), (Ranges(0, ((1.5, 4.5),)),), (above(0, 8.5),)]
    assert tidy(rules, [1, 2, 0, 0], matrix) == ([(at_most(0, 2.5),), (at_most(0, 4.5),)], [1, 2, 0])


def test_a_tree_prints_as_nested_rules_with_odd_names_quoted():
    X = pd.DataFrame({"a AND b": [1, 1, 2, 2, 2, 2], "c": [1, 2, 1, 2, 1, 2]})
    assert CartClassifier().fit(X, list("pqrrrr")).describe().splitlines() == [
        'IF "a AND b" <= 1.5 THEN',
        "    IF c <= 1.5 THEN p  [support 1, precision 100.0%]",
        "    ELSE q  [support 1, precision 100.0%]",
        "ELSE r  [support 4, precision 100.0%]",
    ]
