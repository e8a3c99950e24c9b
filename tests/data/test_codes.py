"""Numbers that stand for something else."""

import numpy as np
import pandas as pd
import pytest

from suffrage import WrittenRulesClassifier
from suffrage.data.codes import codes_in

AMOUNTS = np.arange(60.0).repeat(3)


@pytest.mark.parametrize(
    "codes", [(99999999,), (999,), (997, 998, 999), (999, 99999), (-1,), (-999,), (-9999, 9999), (999.9,)]
)
def test_codes_are_found(codes):
    assert codes_in(np.concatenate([AMOUNTS, np.repeat(codes, 8), [np.nan]])) == codes


@pytest.mark.parametrize(
    "values",
    [
        np.arange(100.0).repeat(9),  # a scale that ends at 99
        np.arange(-1.0, 40).repeat(9),  # a difference that reaches -1
        np.append(np.linspace(-1, 1, 50), [-1] * 20),  # a measure that is clipped
        np.append(AMOUNTS, [999]),  # one outlier
        np.append(AMOUNTS, [1000] * 20),
        np.repeat([0.0, 25, 50, 99], 20),
        np.array([np.nan]),
    ],
)
def test_ordinary_numbers_are_no_codes(values):
    assert codes_in(values) == ()


def debts():
    debt = np.append(AMOUNTS, [99999999] * 20)
    return pd.DataFrame({"debt": debt, "unused": debt[::-1], "status": np.where(debt > 30, "bad", "good")})


def test_fit_notes_a_code_in_a_column_that_it_uses(cli):
    debts().to_csv("t.csv", index=False)
    notes = cli("fit", "t.csv", "--method", "cart", "--no-validate").err
    assert "column 'debt' holds 99999999 in 20 rows, which looks like a code" in notes
    assert "'unused' holds" not in notes


def test_a_code_does_not_stretch_the_range_that_training_had():
    table = debts()
    model = WrittenRulesClassifier("IF debt > 30 THEN bad\nELSE good").fit(table[["debt"]], table["status"])
    usual, code, far = model.doubts(pd.DataFrame({"debt": [40, 99999999, 50000]}))
    assert usual == code == ""
    assert "far out of range" in far
