"""Limits on a setting's value. A learner or a protocol declares one for each of its parameters."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from suffrage.errors import UserError


@dataclass(frozen=True)
class Limit:
    """`valid` completes "must be ...". Learners share a setting only if their limits on it have the same `meaning`."""

    accepts: Callable[[Any], bool]
    valid: str
    meaning: str = ""

    def check(self, name: str, value: Any) -> None:
        if not self.accepts(value):
            raise UserError(f"{name} must be {self.valid}, not {value!r}")

    def or_none(self) -> "Limit":
        return Limit(lambda value: value is None or self.accepts(value), f"None or {self.valid}", self.meaning)

    def meant_as(self, meaning: str) -> "Limit":
        return replace(self, meaning=meaning)


def whole(least: int, most: float = math.inf) -> Limit:
    def accepts(value: Any) -> bool:
        return isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most

    return Limit(accepts, f"a whole number from {least}" + (f" to {most}" if most < math.inf else ""))


def number(least: float, most: float = math.inf, *, open_below: bool = False) -> Limit:
    def accepts(value: Any) -> bool:
        if not isinstance(value, Real) or isinstance(value, bool) or not math.isfinite(value):
            return False
        return (float(value) > least if open_below else float(value) >= least) and float(value) <= most

    lower = f"above {least}" if open_below else f"from {least}"
    return Limit(accepts, f"a number {lower}" + (f" up to {most}" if most < math.inf else ""))


def _is_weighting(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(number(0).accepts, value.values()))
    return isinstance(value, str) and value == "balanced"


ANYTHING = Limit(lambda value: True, "anything")
FLAG = Limit(lambda value: isinstance(value, bool | np.bool_), "true or false")
SEED = whole(0, 2**32 - 1)
RANDOM_STATE = Limit(
    lambda value: isinstance(value, np.random.RandomState | np.random.Generator) or SEED.accepts(value), SEED.valid
).or_none()
POSITIVE = number(0, open_below=True)
SHARE = number(0, 1, open_below=True)
DEPTH = whole(1, 100).or_none()
CLASS_WEIGHT = Limit(_is_weighting, "'balanced', or a weight from 0 for each class").or_none()
DERIVE = Limit(
    lambda value: isinstance(value, Mapping) and all(isinstance(text, str) for pair in value.items() for text in pair),
    'names with their formulas, as in {"power": "torque * speed"}',
).or_none()
