"""Fitting the points of given rules."""

from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.arithmetic import inner, inverse
from suffrage.rules.fuzzy_rules import newton

MOST_STEPS = 12
MOST_CLASSES_DENSE = 8
POINT_PRICE = 0.7  # nats


@dataclass(frozen=True)
class Aim:
    """What a model is for. `error_price` is in nats, and so is `luck`: what a chosen condition saves by chance."""

    ridge: float
    error_price: float
    luck: float


MANY_CLASSES, TWO_CLASSES = Aim(0.3, 0.3, 2.0), Aim(0.3, 0.3, 0.5)
CALIBRATION = Aim(0.3, 0.0, 0.5)  # for a threshold that is not at one half, errors there say nothing
# An alarm is set far out in the tail of the scores, where a smoother and larger model ranks rows better.
RANKING = Aim(1.2, 0.0, 2.0)


@dataclass(frozen=True)
class PointsFit:
    """`points` by rule and class, with the base first; probabilities by class and row; log loss plus the ridge."""

    points: Array
    shares: Array
    loss: float


class Regression:
    """Weighted log loss on given rows. Of two classes only the second has points, so `width` is then 1."""

    def __init__(
        self, y: Array, weights: Array, n_classes: int, aim: Aim = MANY_CLASSES, offsets: Array | None = None
    ) -> None:
        self.aim = aim
        self.y, self.weights, self.width = y, weights.astype(np.float32), 1 if n_classes == 2 else n_classes
        indicators = (y == np.arange(n_classes)[-self.width :, None]).astype(np.float32)
        given = np.zeros_like(indicators) if offsets is None else np.ascontiguousarray(offsets, dtype=np.float32)
        self.problem = newton.Problem(indicators, self.weights, np.zeros(0), given)
        self._work = self._new_workspace(32, 128)

    def _new_workspace(self, rules: int, size: int) -> newton.Workspace:
        n, single = len(self.y), np.float32
        arrays = (((3, n), single), (n, np.uint32), ((rules, n), single), ((size, size), float), ((2, size), float))
        return newton.Workspace(*(np.zeros(shape, kind) for shape, kind in arrays))

    def _room_for(self, rules: int, size: int) -> newton.Workspace:
        if rules > len(self._work.gathered) or size > len(self._work.matrix):
            self._work = self._new_workspace(2 * rules, size * 3 // 2)
        return self._work

    def gradient(self, shares: Array) -> Array:
        """Downhill, by class and row."""
        return np.asarray((self.problem.indicators - shares) * self.weights)

    def curvature(self, shares: Array) -> Array:
        return np.asarray(shares * (1 - shares) * self.weights)

    def errors(self, shares: Array) -> float:
        if self.width == 1:
            is_wrong = (shares[0] > 0.5) != self.y
        else:
            is_wrong = (shares * self.problem.indicators).sum(axis=0) < shares.max(axis=0)
        return float(inner(self.weights, is_wrong))

    def loss(self, design: Array, points: Array) -> float:
        """The log loss alone."""
        shares = np.empty_like(self.problem.indicators)
        return newton.score(self.problem._replace(ridges=np.zeros(len(design))), design, points, shares, self._work)

    def fit(
        self, design: Array, ridges: Array, start: Array, steps: int = MOST_STEPS, free: Array | None = None
    ) -> PointsFit:
        """From `start`, which is used up. Points that are not `free` are 0."""
        problem, shares = self.problem._replace(ridges=ridges), np.empty_like(self.problem.indicators)
        if free is None and self.width > MOST_CLASSES_DENSE:
            free = self._worth_fitting(problem, design, start, shares)
        places, size = np.arange(start.size).reshape(start.shape), start.size
        if free is not None:
            places, size, start = _places(free), int(free.sum()), start * free
        work = self._room_for(len(design), size)
        return PointsFit(start, shares, newton.descend(problem, design, start, shares, places, size, steps, work))

    def _worth_fitting(self, problem: newton.Problem, design: Array, points: Array, shares: Array) -> Array:
        """Among many classes, a rule moves only a few."""
        newton.score(problem, design, points, shares, self._work)
        pull, stiffness = (
            inner(design, self.gradient(shares)),
            inner(design**2, self.curvature(shares)) + self.aim.ridge,
        )
        free = (points + pull / stiffness) ** 2 * stiffness > 4 * POINT_PRICE
        free[0] = True
        return np.asarray(free)

    def with_few_points(self, design: Array, ridges: Array, fit: PointsFit) -> Array:
        """The points, without those that save less than POINT_PRICE."""
        free, points = fit.points != 0, np.zeros_like(fit.points)
        if self.width == 1 or not (size := int(free.sum())):
            return fit.points
        work, kept = self._room_for(len(design), size), fit.points[free]
        newton.fill_hessian(self.problem._replace(ridges=ridges), design, fit.shares, _places(free), size, work)
        newton.drop_points(inverse(work.matrix[:size, :size]), kept, POINT_PRICE, work.vectors[0])
        points[free] = kept
        return self.fit(design, ridges, points, free=points != 0).points


def _places(free: Array) -> Array:
    return np.where(free, np.cumsum(free).reshape(free.shape) - 1, -1)
