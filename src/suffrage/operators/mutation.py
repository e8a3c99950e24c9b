"""Mutations. As in DEAP, each changes its individual in place and returns it in a tuple."""

import numpy as np

from suffrage.operators.individuals import BitRule


def flip_bits(rule: BitRule, *, rng: np.random.Generator) -> tuple[BitRule]:
    """Flip each bit with a chance of one in the string's length, and so one bit on average."""
    bits = np.frombuffer(rule, np.uint8)
    bits ^= rng.random(len(rule)) < 1 / len(rule)
    return (rule,)
