"""Where a model came from, as plain data for its file."""

import hashlib
import math
import os
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from inspect import signature
from typing import Any

import numpy as np

from suffrage.estimator.training import Training

ROWS_AT_ONCE = 1024  # which spares a copy of the whole table
_version = cache(version)


def _shareable(value: Any) -> Any:
    """A parameter's value for JSON. A model file is passed around, so it names no file, and an object only by type."""
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, os.PathLike) or (isinstance(value, str) and os.sep in value and os.access(value, os.F_OK)):
        return "(a file)"
    if isinstance(value, Mapping):
        return {str(key): _shareable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shareable(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    return getattr(getattr(value, "func", value), "__name__", type(value).__name__)


def provenance_of(estimator: Any, training: Training) -> dict[str, Any]:
    """What an estimator knows by itself. Its digest is of the rows as it encoded them."""
    digest = hashlib.sha256(repr([(column.name, column.values) for column in training.columns]).encode())
    for first in range(0, len(training.matrix), ROWS_AT_ONCE):
        digest.update(training.matrix[first : first + ROWS_AT_ONCE].tobytes())
    digest.update(training.y.tobytes())
    parameters = _shareable(estimator.get_params(deep=False))
    seed = parameters.pop("random_state", None)
    defaults = {name: _shareable(one.default) for name, one in signature(type(estimator)).parameters.items()}
    return {
        "data_digest": digest.hexdigest()[:16],
        "method": type(estimator).__name__,
        "parameters": parameters,
        "chosen": [name for name, value in parameters.items() if value != defaults.get(name)],
        "seed": seed if isinstance(seed, int) else None,
        "version": _version("suffrage"),
    }
