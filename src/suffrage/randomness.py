"""Generators from a `random_state`, and seeding the global ones for others' code without disturbing the caller's."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

# There is one pair of global generators, so threads that seed them take turns.
GLOBALS_IN_USE = threading.RLock()


def make_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


def seed_from(random_state: Any) -> int:
    return int(make_generator(random_state).integers(2**32))


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
