"""Training rows as bitsets, sorted by class so that counting a class is counting a run of words."""

from dataclasses import dataclass

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.compiled import helper, kernel, popcount


@dataclass(frozen=True)
class Rows:
    """Row i is bit `slots[i]`. Class c fills words `starts[c]` to `starts[c + 1]`, padded with zeros."""

    y: Array
    slots: Array
    starts: Array
    totals: Array
    everyone: Array

    @classmethod
    def of(cls, y: Array, n_classes: int) -> "Rows":
        totals = np.bincount(y, minlength=n_classes)
        starts = np.concatenate([[0], np.cumsum((totals + 63) // 64)])
        slots = np.empty(len(y), dtype=np.int64)
        shifts = 64 * starts[:-1] - (np.cumsum(totals) - totals)
        slots[np.argsort(y, kind="stable")] = np.arange(len(y)) + np.repeat(shifts, totals)
        real = np.zeros(64 * starts[-1], dtype=bool)
        real[slots] = True
        return cls(y, slots, starts, totals, pack(real))

    @property
    def n_words(self) -> int:
        return len(self.everyone)

    def arrange(self, values: Array, padding: int) -> Array:
        """One value a row, moved to the rows' bit positions."""
        arranged = np.full(64 * self.n_words, padding, dtype=values.dtype)
        arranged[self.slots] = values
        return arranged

    def unpack(self, bitset: Array) -> Array:
        """A flag for each row, in the table's order, for one bitset or for each of several."""
        return np.asarray(np.unpackbits(bitset.view(np.uint8), axis=-1, bitorder="little")[..., self.slots], dtype=bool)

    def right(self, parts: Array) -> Array:
        """Whether each row has the commonest class of its part. `parts` are bitsets that share out the rows."""
        return np.asarray(self.count(parts).argmax(axis=1)[self.unpack(parts).argmax(axis=0)] == self.y)

    def sample(self, n: int, rng: np.random.Generator) -> list[int]:
        """n rows drawn with replacement, with each class in turn, so that a small class is not left out."""
        classes = np.resize(rng.permutation(np.flatnonzero(self.totals)), n)
        firsts = np.cumsum(self.totals) - self.totals
        return list(np.argsort(self.slots)[firsts[classes] + rng.integers(self.totals[classes])])

    def count(self, bitsets: Array) -> Array:
        """Rows by bitset and class."""
        counts = np.empty((len(bitsets), len(self.totals)), dtype=np.int64)
        _count_by_class(bitsets, self.starts, counts)
        return counts


def pack(flags: Array) -> Array:
    return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)


@helper
def count_both(first: Array, second: Array, start: int, stop: int) -> int:
    """The rows in both bitsets, within a run of words."""
    total = 0
    # Unsigned indices spare numba its check for negative ones, which would block vector instructions.
    for word in range(np.uint64(start), np.uint64(stop)):
        total += popcount(first[word] & second[word])
    return total


@helper
def has_row(bitset: Array, slot: int) -> bool:
    return bool((bitset[slot >> 6] >> np.uint64(slot & 63)) & np.uint64(1))


@kernel
def _count_by_class(bitsets: Array, starts: Array, counts: Array) -> None:
    for i in range(len(bitsets)):
        for label in range(len(starts) - 1):
            counts[i, label] = count_both(bitsets[i], bitsets[i], starts[label], starts[label + 1])
