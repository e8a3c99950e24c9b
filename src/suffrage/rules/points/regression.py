"""Fitting the points of given rules."""

from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.arithmetic import BLOCK, inner, inverse
from suffrage.rules.points import newton
from suffrage.rules.points.tuning import POINTS

MOST_STEPS = 12


@dataclass(frozen=True)
class Penalties:
    """What counts beside log loss. `error_price` is in nats, as is `luck`: what a chosen condition saves by chance."""

    ridge: float
    error_price: float
    luck: float


MANY_CLASSES, TWO_CLASSES = Penalties(0.3, 0.3, 2.0), Penalties(0.3, 0.3, 0.5)
CALIBRATION = Penalties(0.3, 0.0, 0.5)  # for a threshold that is not at one half, errors there say nothing
# An alarm is set far out in the tail of the scores, where a smoother and larger model ranks rows better.
RANKING = Penalties(1.2, 0.0, 2.0)


@dataclass(frozen=True)
class PointsFit:
    """`points` by rule and class, with the base first; probabilities by class and row; log loss plus the ridge."""

    points: Array
    probabilities: Array
    loss: float


class Regression:
    """Weighted log loss on given rows. Of two classes only the second has points, so `width` is then 1."""

    def __init__(
        self,
        y: Array,
        weights: Array,
        n_classes: int,
        penalties: Penalties = MANY_CLASSES,
        offsets: Array | None = None,
    ) -> None:
        self.penalties = penalties
        self.y, self.weights, self.width = y, weights.astype(np.float32), 1 if n_classes == 2 else n_classes
        indicators = (y == np.arange(n_classes)[-self.width :, None]).astype(np.float32)
        given = np.zeros_like(indicators) if offsets is None else np.ascontiguousarray(offsets, dtype=np.float32)
        self.problem = newton.Problem(indicators, self.weights, np.zeros(0), given)
        self._work = self._new_workspace(32, 128)

    def _new_workspace(self, rules: int, size: int) -> newton.Workspace:
        n, single = len(self.y), np.float32
        arrays = (((3, n), single), (n, np.uint32), ((rules, BLOCK), single), ((size, size), float), ((2, size), float))
        return newton.Workspace(*(np.zeros(shape, kind) for shape, kind in arrays))

    def _room_for(self, rules: int, size: int) -> newton.Workspace:
        if rules > len(self._work.gathered) or size > len(self._work.matrix):
            self._work = self._new_workspace(2 * rules, size * 3 // 2)
        return self._work

    def gradient(self, probabilities: Array) -> Array:
        """Downhill, by class and row."""
        return np.asarray((self.problem.indicators - probabilities) * self.weights)

    def curvature(self, probabilities: Array) -> Array:
        return np.asarray(probabilities * (1 - probabilities) * self.weights)

    def errors(self, probabilities: Array) -> float:
        if self.width == 1:
            is_wrong = (probabilities[0] > 0.5) != self.y
        else:
            is_wrong = (probabilities * self.problem.indicators).sum(axis=0) < probabilities.max(axis=0)
        return float(inner(self.weights, is_wrong))

    def loss(self, design: Array, points: Array) -> float:
        """The log loss alone."""
        probabilities = np.empty_like(self.problem.indicators)
        return newton.score(
            self.problem._replace(ridges=np.zeros(len(design))), design, points, probabilities, self._work
        )

    def fit(
        self, design: Array, ridges: Array, start: Array, steps: int = MOST_STEPS, free: Array | None = None
    ) -> PointsFit:
        """From `start`, which is used up. Points that are not `free` are 0."""
        problem, probabilities = self.problem._replace(ridges=ridges), np.empty_like(self.problem.indicators)
        if free is None and self.width > POINTS.most_classes_dense:
            free = self._worth_fitting(problem, design, start, probabilities)
        places, size = np.arange(start.size).reshape(start.shape), start.size
        if free is not None:
            places, size, start = _places(free), int(free.sum()), start * free
            if self.width > newton.MOST_CLASSES_PAIRED:  # class by class, the Hessian is a row of small blocks
                places = np.ascontiguousarray(_places(free.T).T)
        work = self._room_for(len(design), size)
        return PointsFit(
            start, probabilities, newton.descend(problem, design, start, probabilities, places, size, steps, work)
        )

    def _worth_fitting(self, problem: newton.Problem, design: Array, points: Array, probabilities: Array) -> Array:
        """Among many classes, a rule moves only a few."""
        newton.score(problem, design, points, probabilities, self._work)
        pull, stiffness = (
            inner(design, self.gradient(probabilities)),
            inner(design**2, self.curvature(probabilities)) + self.penalties.ridge,
        )
        free = (points + pull / stiffness) ** 2 * stiffness > 4 * POINTS.point_price
        free[0] = True
        return np.asarray(free)

    def with_few_points(self, design: Array, ridges: Array, fit: PointsFit) -> Array:
        """Return the points, without those that save less than their price."""
        free, points = fit.points != 0, np.zeros_like(fit.points)
        if self.width == 1 or not (size := int(free.sum())):
            return fit.points
        work, kept = self._room_for(len(design), size), fit.points[free]
        newton.fill_hessian(self.problem._replace(ridges=ridges), design, fit.probabilities, _places(free), size, work)
        newton.drop_points(inverse(work.matrix[:size, :size]), kept, POINTS.point_price, work.vectors[0])
        points[free] = kept
        return self.fit(design, ridges, points, free=points != 0).points


def _places(free: Array) -> Array:
    return np.where(free, np.cumsum(free).reshape(free.shape) - 1, -1)
