"""Mutations. As in DEAP, each changes its individual in place and returns it in a tuple."""

from typing import Any

import numpy as np

from suffrage.operators.individuals import BitRule


def flip_bits(rule: BitRule, *, rng: np.random.Generator) -> tuple[BitRule]:
    """Flip each bit with a chance of one in the string's length, and so one bit on average."""
    bits = np.frombuffer(rule, np.uint8)
    bits ^= rng.random(len(rule)) < 1 / len(rule)
    return (rule,)


def redraw_threshold(thresholds: Any, *, space: Any, rng: np.random.Generator) -> tuple[Any]:
    """Draw one of a threshold vector's entries again."""
    node = int(rng.integers(len(thresholds)))
    thresholds[node] = space.draw(node, rng)
    return (thresholds,)
