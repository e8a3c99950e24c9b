"""Random numbers inside kernels, where NumPy's generator would cost more than the move that it picks."""

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.arithmetic import exp, log
from suffrage.fitness.compiled import helper


def new_rng_state(rng: np.random.Generator) -> Array:
    """The state of a xorshift generator (Marsaglia 2003), seeded from `rng`."""
    return rng.integers(1, 2**63, size=1, dtype=np.uint64)


@helper
def chance(rng_state: Array) -> float:
    """Uniform in [0, 1)."""
    state = rng_state[0]
    state ^= state << np.uint64(13)
    state ^= state >> np.uint64(7)
    state ^= state << np.uint64(17)
    rng_state[0] = state
    return float(np.int64(state >> np.uint64(11))) / 2.0**53


@helper
def below(rng_state: Array, n: int) -> int:
    return int(chance(rng_state) * n)


@helper
def accepts(rng_state: Array, increase: float, temperature: float) -> bool:
    """Metropolis's rule."""
    return increase <= 0 or (increase < 20 * temperature and chance(rng_state) < exp(-increase / temperature))


@helper
def tolerated_rise(rng_state: Array, temperature: float) -> float:
    """Draw the greatest increase that Metropolis's rule will accept, so that a worse move can be given up early."""
    return -temperature * log(1 - chance(rng_state))


@helper
def draw_row(rng_state: Array, bitset: Array) -> int:
    """The position of one of the bitset's rows, or -1 if it is empty."""
    word = below(rng_state, len(bitset))
    for _ in range(len(bitset)):
        if bitset[word]:
            bit = below(rng_state, 64)
            while not (bitset[word] >> np.uint64(bit)) & np.uint64(1):
                bit = (bit + 27) & 63
            return 64 * word + bit
        word = word + 1 if word + 1 < len(bitset) else 0
    return -1
