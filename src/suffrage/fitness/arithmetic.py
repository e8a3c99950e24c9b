"""Arithmetic that gives the same bits on every processor, so that one seed gives one model.

BLAS and LAPACK add in an order that suits the processor. NumPy and the C library pick their `exp`, `log` and `pow` by
processor too. One last bit can decide between two candidates, and from there a search goes another way. The functions
here use only operations whose result IEEE 754 fixes, in a fixed order.

Kernels call `exp`, `log`, `factorise` and `compiled.dot`. The rest is for Python.
"""

import math

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.compiled import dot, helper, kernel

BLOCK = 1024  # columns that are worked on together, so that they stay in the cache
LEAST_PIVOT = 1e-12
# The logarithm of 2 in two parts. The first is short enough that its product with an exponent is exact.
_LOG_2_HIGH, _LOG_2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_BITS_OF_ROOT_OF_HALF = 0x3FE6A09E667F3BCD


@helper
def _power_of_two(exponent: int) -> float:
    return float(np.int64((exponent + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64))


@helper
def exp(x: float) -> float:
    """Take out a power of two, and sum Taylor's series for the rest."""
    if not -746 < x < 710:
        return 0.0 if x < 0 else x * np.inf
    twos = math.floor(x / _LOG_2_HIGH + 0.5)
    rest, series = x - twos * _LOG_2_HIGH - twos * _LOG_2_LOW, 1.0
    for term in range(13, 0, -1):
        series = 1 + series * (rest * (1 / term))
    return series * _power_of_two(twos // 2) * _power_of_two(twos - twos // 2)  # one factor could overflow


@helper
def log(x: float) -> float:
    """Take out a power of two, and sum the series of the inverse hyperbolic tangent for the rest."""
    if not 0 < x < np.inf:
        return -np.inf if x == 0 else np.inf if x > 0 else np.nan
    lift = 64 if x < 1e-300 else 0  # the very smallest floats have no exponent to read
    bits = np.float64(x * _power_of_two(lift)).view(np.int64)
    twos = (bits - _BITS_OF_ROOT_OF_HALF) >> _FRACTION_BITS
    rest = np.int64(bits - (twos << _FRACTION_BITS)).view(np.float64)
    ratio, series = (rest - 1) / (rest + 1), 0.0
    for odd in range(19, 0, -2):
        series = series * (ratio * ratio) + 2 / odd
    return float((twos - lift) * _LOG_2_HIGH + (ratio * series + (twos - lift) * _LOG_2_LOW))


@kernel
def _apply(values: Array, is_log: bool) -> None:
    for i in range(len(values)):
        values[i] = log(values[i]) if is_log else exp(values[i])


def exps(values: Array) -> Array:
    """Stand in for `np.exp`."""
    result = np.array(values, dtype=float, order="C")
    _apply(result.reshape(-1), False)
    return result


def logs(values: Array) -> Array:
    """Stand in for `np.log`."""
    result = np.array(values, dtype=float, order="C")
    _apply(result.reshape(-1), True)
    return result


def _as_matrices(first: Array, second: Array) -> tuple[Array, Array]:
    """Give both one layout and one type, which is float32 only if neither needs more."""
    kind = np.result_type(first, second, np.float32)
    return np.array(first, kind, copy=None, order="C", ndmin=2), np.array(second, kind, copy=None, order="C", ndmin=2)


@kernel
def _add_inner(first: Array, second: Array, is_symmetric: bool, result: Array) -> None:
    for start in range(0, first.shape[1], BLOCK):
        n = min(BLOCK, first.shape[1] - start)
        for i in range(len(first)):
            for j in range(i + 1 if is_symmetric else len(second)):
                result[i, j] += dot(first[i][start:], second[j][start:], n)
                if is_symmetric:
                    result[j, i] = result[i, j]


def inner(first: Array, second: Array, *, is_symmetric: bool = False) -> Array:
    """Stand in for `first @ second.T`, of vectors or matrices with long rows. The result is float64.

    Half of the work is spared if the caller knows that the result `is_symmetric`.
    """
    left, right = _as_matrices(first, second)
    if left.shape[1] != right.shape[1] or (is_symmetric and len(left) != len(right)):
        raise ValueError(f"shapes {first.shape} and {second.shape} do not match")
    result = np.zeros((len(left), len(right)))
    _add_inner(left, right, is_symmetric, result)
    return result.reshape(first.shape[:-1] + second.shape[:-1])


@kernel
def _add_product(first: Array, second: Array, result: Array) -> None:
    for start in range(0, second.shape[1], BLOCK):
        for i in range(len(first)):
            target = result[i][start : start + BLOCK]
            for k in range(len(second)):
                factor, source = first[i, k], second[k][start:]
                if factor:
                    for j in range(len(target)):
                        target[j] += factor * source[j]


def product(first: Array, second: Array) -> Array:
    """Stand in for `first @ second`, where `second` is a matrix. The zeros of `first` are skipped."""
    left, right = _as_matrices(first, second)
    if left.shape[1] != len(right):
        raise ValueError(f"shapes {first.shape} and {second.shape} do not match")
    result = np.zeros((len(left), right.shape[1]), left.dtype)
    _add_product(left, right, result)
    return result.reshape(first.shape[:-1] + second.shape[1:])


@helper
def factorise(matrix: Array, size: int, least_pivot: float) -> None:
    """Replace the lower triangle of the first `size` rows by its Cholesky factor."""
    for j in range(size):
        pivot = matrix[j]
        pivot[j] = math.sqrt(max(pivot[j] - dot(pivot, pivot, j), least_pivot))
        for i in range(j + 1, size):
            matrix[i, j] = (matrix[i, j] - dot(matrix[i], pivot, j)) / pivot[j]


@kernel
def _fill_inverse_root(matrix: Array, root: Array) -> None:
    factorise(matrix, len(matrix), LEAST_PIVOT)
    for i in range(len(matrix)):
        own = root[i]
        own[i] = 1 / matrix[i, i]
        for k in range(i):
            factor, earlier = matrix[i, k] * own[i], root[k]
            for j in range(k + 1):
                own[j] -= factor * earlier[j]


def inverse_root(matrix: Array) -> Array:
    """Invert the Cholesky factor of a positive definite matrix, of which only the lower triangle is read."""
    root = np.zeros(matrix.shape)
    _fill_inverse_root(np.array(matrix, dtype=float, order="C"), root)
    return root


def inverse(matrix: Array) -> Array:
    """Invert a positive definite matrix, of which only the lower triangle is read."""
    root = inverse_root(matrix)
    return product(root.T, root)
