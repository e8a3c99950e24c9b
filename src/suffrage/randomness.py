"""Seeding the global generators for code that is not ours, without disturbing the caller's."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

# There is one pair of global generators, so threads that seed them take turns.
GLOBALS_IN_USE = threading.RLock()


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
