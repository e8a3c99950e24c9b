"""Rules as bit strings: a bit for each value or interval of each attribute, and one for missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from suffrage.data.columns import Array
from suffrage.estimator.training import Training
from suffrage.fitness.bitsets import Rows, pack
from suffrage.fitness.coverage import cover_bit_strings
from suffrage.fitness.intervals import Bins, find_bins
from suffrage.fitness.relevance import useful_attributes
from suffrage.model.conditions import Conjunction, conjunction_text, quoted
from suffrage.operators.individuals import BitRule, Population, labels_of
from suffrage.operators.seeding import seed_rule


@dataclass(frozen=True)
class BitSpace:
    """Attribute a owns bits `boundaries[a]` up to `boundaries[a + 1]`; the last of them is for missing."""

    rows: Rows
    bins: tuple[Bins, ...]
    boundaries: Array
    bin_of_cell: Array
    rows_of_bit: Array
    training: Training
    fair_coin: bool = False  # how `seed` draws its bits

    @classmethod
    def of(cls, training: Training, max_intervals: int = 16) -> "BitSpace":
        bins = tuple(
            find_bins(index, column, training.matrix[:, index], training.y, training.n_classes, max_intervals)
            for index, column in enumerate(training.columns)
        )
        cells = np.column_stack([b.bin_of(training.matrix[:, b.column]) for b in bins])
        kept = useful_attributes(cells, training.y)
        return cls._build(
            Rows.of(training.y, training.n_classes), tuple(bins[i] for i in kept), cells[:, kept], training
        )

    @classmethod
    def _build(cls, rows: Rows, bins: tuple[Bins, ...], cells: Array, training: Training) -> "BitSpace":
        bitsets = [pack(rows.arrange(cells[:, i], -1) == np.arange(b.size)[:, None]) for i, b in enumerate(bins)]
        return cls(rows, bins, np.cumsum([0, *(b.size for b in bins)]), cells, np.concatenate(bitsets), training)

    @property
    def length(self) -> int:
        return len(self.rows_of_bit)

    def strings(self, rules: Population) -> Array:
        return np.frombuffer(bytearray().join(rules), dtype=np.uint8).reshape(len(rules), self.length)

    def cover(self, rules: Population) -> Array:
        covers = np.empty((len(rules), self.rows.n_words), dtype=np.uint64)
        cover_bit_strings(self.strings(rules), self.rows_of_bit, self.rows.everyone, covers)
        return covers

    def right(self, rules: Population) -> Array:
        """For each rule and each training row, whether it covers a row of its class, or leaves one of another."""
        return np.asarray(self.rows.unpack(self.cover(rules)) == (labels_of(rules)[:, None] == self.rows.y))

    def seed(self, example: int, rng: np.random.Generator) -> BitRule:
        example_bits = self.boundaries[:-1] + self.bin_of_cell[example]
        return seed_rule(example_bits, int(self.rows.y[example]), self.length, rng, self.fair_coin)

    @property
    def labels(self) -> Array:
        """Each training row's class, as a position, in the order of the columns of `right`."""
        return self.rows.y

    def individual(self, bits: Any, label: int | None = None) -> BitRule:
        """Make a rule that predicts the class at position `label`, or copy one."""
        return BitRule(map(int, bits), bits.label if label is None else int(label))

    def size(self, rule: BitRule) -> int:
        return int(self.lengths([rule])[0])

    def lengths(self, rules: Population) -> Array:
        """How many attributes each rule tests, leaving aside bits that no training row has."""
        open_bits = self.strings(rules).astype(bool) | ~self.rows_of_bit.any(axis=1)
        return np.asarray((~np.logical_and.reduceat(open_bits, self.boundaries[:-1], axis=1)).sum(axis=1))

    def without(self, cover: Array) -> "BitSpace":
        """The same bits, on the rows that `cover` leaves."""
        left = ~self.rows.unpack(cover)
        return self._build(
            Rows.of(self.rows.y[left], len(self.rows.totals)), self.bins, self.bin_of_cell[left], self.training
        )

    def fault(self, rule: Any) -> str:
        """What is wrong with something that an operator returned, or nothing."""
        if not isinstance(rule, BitRule) or len(rule) != self.length or rule.strip(b"\0\1"):
            return f"is not a string of {self.length} zeros and ones"
        return "" if rule.label in range(len(self.rows.totals)) else "has a label that is no class's position"

    def text(self, rule: BitRule) -> str:
        conditions = conjunction_text(self.decode(rule), self.training.columns)
        return f"{f'IF {conditions} THEN' if conditions else 'ALWAYS'} {quoted(self.training.classes[rule.label])}"

    def decode(self, rule: BitRule) -> Conjunction:
        bits = np.array(rule, dtype=bool)
        conditions = []
        for bins, start, stop in zip(self.bins, self.boundaries, self.boundaries[1:], strict=False):
            if not bits[start:stop].all():
                # Where training had no missing value, that bit is only drift.
                bits[stop - 1] &= self.rows_of_bit[stop - 1].any()
                conditions.append(bins.condition(bits[start:stop]))
        return tuple(conditions)
