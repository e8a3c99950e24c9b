"""Crossovers. As in DEAP, each changes its two parents in place and returns them."""

from typing import Any

import numpy as np


def uniform(first: Any, second: Any, *, rng: np.random.Generator) -> tuple[Any, Any]:
    """Swap each gene with chance one half, which makes Santos's child and its complement."""
    swap = rng.random(len(first)) < 0.5
    if isinstance(first, bytearray):
        mine, theirs = np.frombuffer(first, np.uint8), np.frombuffer(second, np.uint8)
        difference = (mine ^ theirs) & swap
        mine ^= difference
        theirs ^= difference
    else:
        for gene in np.flatnonzero(swap):
            first[gene], second[gene] = second[gene], first[gene]
    return first, second
