"""Mutations. As in DEAP, each changes its individual in place and returns it in a tuple."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from suffrage.operators.individuals import BitRule


def flip_bits(rule: BitRule, *, rng: np.random.Generator) -> tuple[BitRule]:
    """Flip each bit with a chance of one in the string's length, and so one bit on average."""
    bits = np.frombuffer(rule, np.uint8)
    bits ^= rng.random(len(rule)) < 1 / len(rule)
    return (rule,)


def generalise(rule: BitRule, *, boundaries: Sequence[int], rng: np.random.Generator) -> tuple[BitRule]:
    """Widen one of the rule's conditions by a value or, as often, drop it."""
    tested = [(start, stop) for start, stop in pairwise(boundaries) if 0 in rule[start:stop]]
    if tested:
        start, stop = tested[rng.integers(len(tested))]
        zeros = [bit for bit in range(start, stop) if not rule[bit]]
        for bit in zeros if rng.random() < 0.5 else [zeros[rng.integers(len(zeros))]]:
            rule[bit] = 1
    return (rule,)


def specialise(rule: BitRule, *, boundaries: Sequence[int], rng: np.random.Generator) -> tuple[BitRule]:
    """Narrow a condition, or add one, by shutting out an attribute's first or last values. One always stays."""
    attribute = int(rng.integers(len(boundaries) - 1))
    allowed = [bit for bit in range(boundaries[attribute], boundaries[attribute + 1] - 1) if rule[bit]]
    if len(allowed) > 1:
        cut = rng.integers(1, len(allowed))
        for bit in allowed[:cut] if rng.random() < 0.5 else allowed[cut:]:
            rule[bit] = 0
    return (rule,)


def generalise_or_specialise(rule: BitRule, *, boundaries: Sequence[int], rng: np.random.Generator) -> tuple[BitRule]:
    """One or the other, by the toss of a coin."""
    return (generalise if rng.random() < 0.5 else specialise)(rule, boundaries=boundaries, rng=rng)


def redraw_threshold(thresholds: Any, *, space: Any, rng: np.random.Generator) -> tuple[Any]:
    """Draw one of a threshold vector's entries again."""
    node = int(rng.integers(len(thresholds)))
    thresholds[node] = space.draw(node, rng)
    return (thresholds,)
