"""Making a rule from an example."""

import numpy as np

from suffrage.data.columns import Array
from suffrage.operators.individuals import BitRule

EXPECTED_ZEROS = 6


def random_bits(length: int, rng: np.random.Generator, fair_coin: bool = False) -> Array:
    """Draw mostly ones. With a `fair_coin`, a rule on a wide table covers its own example and no other."""
    return rng.random(length) >= (0.5 if fair_coin else min(0.5, EXPECTED_ZEROS / length))


def seed_rule(example_bits: Array, label: int, length: int, rng: np.random.Generator, fair_coin: bool) -> BitRule:
    """Santos's seeding: draw random bits, then set the fewest that make the rule cover the example.

    `example_bits` holds, for each attribute, the position of the bit for the example's value.
    """
    bits = random_bits(length, rng, fair_coin)
    bits[example_bits] = True
    return BitRule(bits.tobytes(), label)
