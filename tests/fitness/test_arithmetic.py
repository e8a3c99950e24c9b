import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.covariance import ledoit_wolf_shrinkage

from suffrage.estimator.formulas.signatures import _shrinkage
from suffrage.fitness.arithmetic import exps, inner, inverse, inverse_root, logs, product
from suffrage.fitness.compiled import LANE_BYTES


def test_exps_and_logs_are_numpys_to_the_last_digits(rng):
    powers = np.append(rng.uniform(-700, 709.7, 5000), rng.normal(size=5000)).reshape(100, 100).T
    assert_allclose(exps(powers), np.exp(powers), rtol=1e-15)
    assert_allclose(logs(np.exp(powers)), np.log(np.exp(powers)), rtol=1e-15)


def test_exps_and_logs_at_the_ends_of_their_range():
    assert_array_equal(exps([-np.inf, -800, -745, 0, 800, np.inf, np.nan]), [0, 0, 5e-324, 1, np.inf, np.inf, np.nan])
    assert_array_equal(logs([-1, 0, 1, np.inf, np.nan]), [np.nan, -np.inf, 0, np.inf, np.nan])
    assert logs(5e-324) == pytest.approx(np.log(5e-324))


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("n", [0, 1, 31, 32, 33, 2500])
def test_products_are_numpys(kind, n, rng):
    first, second = (rng.integers(-9, 9, (rows, n)).astype(kind) for rows in (3, 5))  # whole numbers add exactly
    assert_array_equal(inner(first, second), first @ second.T)
    assert_array_equal(inner(first[0], second), first[0] @ second.T)
    assert_array_equal(inner(first, first, is_symmetric=True), first @ first.T)
    assert_array_equal(product(first, second.T), first @ second.T)
    assert_array_equal(product(np.arange(5, dtype=kind), second), np.arange(5) @ second)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_dot_product_adds_in_the_stated_order(kind, rng):
    first, second = rng.normal(size=(2, 1001)).astype(kind)
    sums = np.zeros(LANE_BYTES // first.itemsize, kind)
    for at, term in enumerate(first * second):
        sums[at % len(sums)] += term
    while half := len(sums) // 2:
        sums = sums[:half] + sums[half:]
    assert inner(first, second) == sums[0]


@pytest.mark.parametrize("multiply", [inner, product])
def test_shapes_that_do_not_match_are_refused(multiply):
    with pytest.raises(ValueError, match="do not match"):
        multiply(np.ones((2, 3)), np.ones((4, 5)))


def test_inverses_are_numpys(rng):
    matrix = np.cov(rng.normal(size=(40, 90)))
    assert_allclose(inverse(np.tril(matrix)), np.linalg.inv(matrix), atol=1e-12)
    assert_allclose(inverse_root(matrix), np.linalg.inv(np.linalg.cholesky(matrix)), atol=1e-12)


def test_the_shrinkage_is_scikit_learns(rng):
    rows = rng.normal(size=(60, 20)) + rng.normal(size=(60, 1))
    assert _shrinkage(rows, rows.T @ rows / 60) == pytest.approx(ledoit_wolf_shrinkage(rows, assume_centered=True))
