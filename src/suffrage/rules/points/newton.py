"""Compiled Newton steps for multinomial logistic regression with a ridge.

`design` has a row of strengths for each rule, with the base's ones first, and `points` a row for each rule and a
column for each class. A single column stands for two classes, of which the first scores 0.
"""

import math
from typing import NamedTuple

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.arithmetic import BLOCK
from suffrage.fitness.compiled import dot, helper, kernel

TOLERANCE = 0.8  # nats; a step that promised less is the last
NEGLIGIBLE = 0.005  # nats; a step that promises less is not taken
FAST_SHRINKING = 0.05  # the share of the last step's promise that the next may make
LONGEST_STEP = 12.0  # points
MOST_CLASSES_PAIRED = 40  # past it, the Hessian leaves out how classes pull on each other
# The Hessian samples the rows of slight curvature. What counts as slight grows with the rows, up to a limit.
SLIGHT_A_ROW, MOST_SLIGHT = 5e-6, 0.05
ROWS_TOGETHER = 16  # of the Hessian, which are factorised together so that the others are read less often
F = np.float32


class Problem(NamedTuple):
    """`indicators` by class and row, the rows' `weights`, and the `ridges` by rule, of which the base's is 0.

    `offsets` are points by class and row that are given, and not fitted.
    """

    indicators: Array
    weights: Array
    ridges: Array
    offsets: Array


class Workspace(NamedTuple):
    """Room for the kernels, which allocate nothing."""

    rows: Array  # 3 x rows
    chosen: Array  # rows
    gathered: Array  # rules x BLOCK
    matrix: Array  # points x points
    vectors: Array  # 2 x points


@helper
def _exp(x: np.float32) -> np.float32:
    """For x up to 0, to five digits. The library's own would not use vector instructions."""
    y = max(x, F(-30)) * F(1 / 64)
    power = F(1) + y * (F(1) + y * (F(1 / 2) + y * (F(1 / 6) + y * (F(1 / 24) + y * F(1 / 120)))))
    for _ in range(6):
        power *= power
    return power


@helper
def _log(x: np.float32) -> np.float32:
    """For x from 1 to 1,000, likewise."""
    root = np.sqrt(np.sqrt(np.sqrt(x)))
    z = (root - F(1)) / (root + F(1))
    square = z * z
    series = F(1) + square * (F(1 / 3) + square * (F(1 / 5) + square * (F(1 / 7) + square * F(1 / 9))))
    return F(F(16) * z * series)


@kernel
def score(problem: Problem, design: Array, points: Array, probabilities: Array, work: Workspace) -> float:
    """Fill `probabilities` with the probabilities by class and row, and return the log loss plus the ridge."""
    n, top, sums, losses = design.shape[1], work.rows[0], work.rows[1], work.rows[2]
    two_classes, loss = len(probabilities) == 1, 0.0
    for row in range(n):
        top[row] = F(0) if two_classes else F(-1e30)
    for label in range(len(probabilities)):
        own = probabilities[label]
        for row in range(n):
            own[row] = F(points[0, label]) + problem.offsets[label, row]
        for rule in range(1, len(design)):
            if points[rule, label]:
                amount, strength = F(points[rule, label]), design[rule]
                loss += 0.5 * problem.ridges[rule] * points[rule, label] ** 2
                for row in range(n):
                    own[row] += amount * strength[row]
        for row in range(n):
            top[row] = max(top[row], own[row])
    for row in range(n):
        sums[row] = losses[row] = F(0)
    for row in range(n if two_classes else 0):  # the first class, which scores 0
        losses[row] = (F(1) - problem.indicators[0, row]) * top[row]
        sums[row] = _exp(-top[row])
    for label in range(len(probabilities)):
        own, true = probabilities[label], problem.indicators[label]
        for row in range(n):
            losses[row] += true[row] * (top[row] - own[row])
            own[row] = _exp(own[row] - top[row])
            sums[row] += own[row]
    for row in range(n):
        losses[row] += _log(sums[row])
        sums[row] = F(1) / sums[row]
    for label in range(len(probabilities)):
        own = probabilities[label]
        for row in range(n):
            own[row] *= sums[row]
    return loss + dot(problem.weights, losses, n)


@helper
def _add(matrix: Array, i: int, j: int, amount: float) -> None:
    if i >= j >= 0:
        matrix[i, j] += amount


@helper
def _add_products(design: Array, places: Array, one: int, other: int, first: int, n: int, work: Workspace) -> None:
    """Add to the Hessian what n chosen rows give to a pair of classes, or to one alone if the `other` is -1."""
    chosen, roots = work.chosen[first:], work.rows[0][first:]
    for rule in range(len(design)):
        a, b = places[rule, one], places[rule, other] if other >= 0 else -1
        if max(a, b) < 0:
            continue
        source, target = design[rule], work.gathered[rule]
        for i in range(n):
            target[i] = source[chosen[i]] * roots[i]
        for earlier in range(rule + 1):
            c, d = places[earlier, one], places[earlier, other] if other >= 0 else -1
            if max(c, d) >= 0:
                product = dot(target, work.gathered[earlier], n)
                _add(work.matrix, a, c, product)
                _add(work.matrix, b, d, product)
                _add(work.matrix, a, d, -product)
                _add(work.matrix, b, c, -product)


@kernel
def fill_hessian(
    problem: Problem, design: Array, probabilities: Array, places: Array, size: int, work: Workspace
) -> None:
    """The lower triangle of `work.matrix`. A point is at `places[rule, class]` in it, or is held at 0 if that is -1.

    The Hessian is a sum over pairs of classes, and a row matters only to the few pairs that it is torn between.
    """
    matrix, chosen, roots, n = work.matrix, work.chosen, work.rows[0], design.shape[1]
    slight, draws = F(min(MOST_SLIGHT, SLIGHT_A_ROW * n)), work.rows[1]
    for row in range(n):  # spread evenly, by the golden ratio
        draws[row] = slight * F((row * 40503 & 65535) + 1) * F(1 / 65536)
    paired = 1 < len(probabilities) <= MOST_CLASSES_PAIRED
    for i in range(size):
        for j in range(i + 1):
            matrix[i, j] = 0.0
    for one in range(len(probabilities)):
        for other in range(0 if paired else one, one if paired else one + 1):
            mine, theirs, m = probabilities[one], probabilities[other], np.uint64(0)
            for row in range(n):
                curvature = mine[row] * (theirs[row] if paired else F(1) - mine[row]) * problem.weights[row]
                chosen[m], roots[m] = row, curvature
                m += np.uint64(1 if curvature >= draws[row] else 0)
            for i in range(m):
                roots[i] = np.sqrt(max(roots[i], slight))
            for first in range(0, np.int64(m), BLOCK):
                taken = min(BLOCK, np.int64(m) - first)
                _add_products(design, places, one, other if paired else -1, first, taken, work)  # type: ignore[arg-type]
    for rule in range(len(design)):
        for i in places[rule]:
            if i >= 0:  # a little more than the ridge, which keeps it positive definite in spite of rounding
                matrix[i, i] = matrix[i, i] * (1 + 1e-5) + (problem.ridges[rule] if rule else 0.02)


@helper
def _factorise(matrix: Array, size: int, starts: Array) -> None:
    """Replace the lower triangle by its Cholesky factor, passing over the zeros that each row `starts` with."""
    for top in range(0, size, ROWS_TOGETHER):
        end = min(size, top + ROWS_TOGETHER)
        for i in range(top, end):
            for j in range(i + 1):
                if matrix[i, j] != 0:
                    starts[i] = j
                    break
        for j in range(end):
            for i in range(max(top, j), end):
                start = np.int64(starts[i])
                if start <= j:
                    rest = matrix[i, j] - dot(matrix[i][start:], matrix[j][start:], j - start)
                    matrix[i, j] = rest / matrix[j, j] if j < i else math.sqrt(max(rest, 1e-3))


@helper
def _solve(matrix: Array, pull: Array, step: Array, size: int) -> float:
    """Fill `step` from the Hessian's Cholesky factor, and return the gain that it promises."""
    for i in range(size):
        step[i] = (pull[i] - dot(matrix[i], step, i)) / matrix[i, i]
    for i in range(size - 1, -1, -1):
        step[i] /= matrix[i, i]
        amount, own = step[i], matrix[i]
        for j in range(i):
            step[j] -= own[j] * amount
    return 0.5 * dot(pull, step, size)


@helper
def _move(points: Array, places: Array, step: Array, length: float) -> None:
    for rule in range(len(points)):
        for label in range(points.shape[1]):
            if places[rule, label] >= 0:
                points[rule, label] += length * step[places[rule, label]]


@kernel
def descend(
    problem: Problem,
    design: Array,
    points: Array,
    probabilities: Array,
    places: Array,
    size: int,
    steps: int,
    work: Workspace,
) -> float:
    """Improve `points` in place, halving any step that fails. Fills `probabilities`, and returns the loss."""
    pull, step, errors, n = work.vectors[0], work.vectors[1], work.rows[0], design.shape[1]
    loss, promised, enough, length, retreats = np.inf, np.inf, 0.0, 0.0, 0
    while True:
        reached = score(problem, design, points, probabilities, work)
        if reached > loss + 0.01 and retreats < 8:
            length, retreats = length / 2, retreats + 1
            _move(points, places, step, -length)
            continue
        loss, steps = reached, steps - 1
        if steps < 0 or promised < enough or retreats == 8:
            return loss
        for label in range(len(probabilities)):
            true, own = problem.indicators[label], probabilities[label]
            for row in range(n):
                errors[row] = (true[row] - own[row]) * problem.weights[row]
            for rule in range(len(design)):
                place = places[rule, label]
                if place >= 0:
                    shrinkage = problem.ridges[rule] * points[rule, label]
                    pull[place] = dot(design[rule], errors, n) - shrinkage
        # The Hessian is most of the work, so the last one serves for as long as the steps shrink fast.
        before, promised = promised, _solve(work.matrix, pull, step, size) if length == 1 else np.inf
        if promised < NEGLIGIBLE:
            return loss
        if promised >= FAST_SHRINKING * before:
            fill_hessian(problem, design, probabilities, places, size, work)
            _factorise(work.matrix, size, step)
            promised = _solve(work.matrix, pull, step, size)
            enough = TOLERANCE
        else:
            enough = TOLERANCE / 4
        length, retreats = 1.0, 0
        for i in range(size):
            length = min(length, LONGEST_STEP / max(abs(step[i]), 1e-9))
        _move(points, places, step, length)


@kernel
def drop_points(inverse: Array, points: Array, price: float, shift: Array) -> None:
    """Hassibi and Stork's optimal brain surgeon: zero the least salient point, adjust the others, and repeat."""
    while True:
        least, saliency = -1, price
        for i in range(len(points)):
            if points[i] and points[i] ** 2 < 2 * saliency * inverse[i, i]:
                least, saliency = i, points[i] ** 2 / (2 * inverse[i, i])
        if least < 0:
            return
        amount, pivot = points[least], inverse[least, least]
        for i in range(len(points)):
            shift[i] = inverse[least, i] / pivot
        for i in range(len(points)):
            if points[i]:
                points[i] -= shift[i] * amount
                own, factor = inverse[i], shift[i] * pivot
                for j in range(len(points)):
                    own[j] -= factor * shift[j]
        points[least] = 0.0
