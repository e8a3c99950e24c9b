"""The valid values of the learners' parameters. A name means the same in every learner."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from suffrage.errors import UserError

Constraint = tuple[Callable[[Any], bool], str]


def _whole(least: int, most: float = math.inf) -> Constraint:
    def accepts(value: Any) -> bool:
        return isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most

    return accepts, f"a whole number from {least}" + (f" to {most}" if most < math.inf else "")


def _number(least: float, most: float = math.inf, *, open_below: bool = False) -> Constraint:
    def accepts(value: Any) -> bool:
        if not isinstance(value, Real) or isinstance(value, bool) or not math.isfinite(value):
            return False
        return (float(value) > least if open_below else float(value) >= least) and float(value) <= most

    lower = f"above {least}" if open_below else f"from {least}"
    return accepts, f"a number {lower}" + (f" up to {most}" if most < math.inf else "")


def _optional(constraint: Constraint) -> Constraint:
    return lambda value: value is None or constraint[0](value), f"None or {constraint[1]}"


def _is_seed(value: Any) -> bool:
    return isinstance(value, np.random.RandomState | np.random.Generator) or SEED[0](value)


def _is_weighting(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(_number(0)[0](weight) for weight in value.values())
    return isinstance(value, str) and value == "balanced"


SEED = _whole(0, 2**32 - 1)
AT_LEAST_ONE = _whole(1)
_FLAG: Constraint = (lambda value: isinstance(value, bool | np.bool_), "true or false")
_CONSTRAINTS: dict[str, Constraint] = {
    "random_state": _optional((_is_seed, SEED[1])),
    "population_size": _whole(1, 100_000),
    "generations": _whole(0),
    "crossover_rate": _number(0, 1),
    "mutation_rate": _number(0, 1),
    "generation_gap": _number(0, 1, open_below=True),
    "class_elites": _FLAG,
    "class_mating": _FLAG,
    "max_intervals": _whole(2, 64),
    "max_depth": _optional(_whole(1, 100)),
    "min_leaf": _number(0, open_below=True),
    "band": _number(0, 1),
    "max_sets": _whole(2, 7),
    "confidence": _number(0, 0.5, open_below=True),
    "penalty": _number(0),
    "effort": _number(0, open_below=True),
    "patience": _whole(1),
    "max_evaluations": _optional(_whole(1)),
    "target_fitness": _optional(_number(-math.inf)),
    "folds": _whole(2, 10_000),
    "share": _number(0.01, 0.99),
    "repeats": _whole(1, 1000),
    "sharing_radius": _number(0, 1, open_below=True),
    "pool_size": _whole(0, 100_000),
    "max_rules": _optional(_whole(1)),
    "max_conditions": _optional(_whole(1)),
    "min_recall": _number(0, 1, open_below=True),
    "n_estimators": _whole(1),
    "class_weight": _optional((_is_weighting, "'balanced', or a weight from 0 for each class")),
}


def check_value(name: str, value: Any, constraint: Constraint | None = None) -> None:
    constraint = constraint or _CONSTRAINTS.get(name)
    if constraint and not constraint[0](value):
        raise UserError(f"{name} must be {constraint[1]}, not {value!r}")
