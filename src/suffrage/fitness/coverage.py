"""Compiled counting for populations of single rules."""

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import count_both, has_row
from suffrage.fitness.compiled import kernel


@kernel
def cover_bit_strings(strings: Array, rows_of_bit: Array, everyone: Array, covers: Array) -> None:
    """Fill `covers`: a rule covers every row except those whose value has a zero in its string."""
    for rule in range(len(strings)):
        cover = covers[rule]
        for word in range(len(cover)):
            cover[word] = everyone[word]
        for bit in range(strings.shape[1]):
            if not strings[rule, bit]:
                excluded = rows_of_bit[bit]
                for word in range(len(cover)):
                    cover[word] &= ~excluded[word]


@kernel
def cast_votes(
    covers: Array, labels: Array, fitness: Array, slots: Array, classes: Array, spins: Array, votes: Array
) -> None:
    """Fill `votes`: each voter's pick, by roulette, of the rules of its class that cover it; else -1.

    `spins` are uniform in [0, 1). Where every candidate's fitness is zero, each is as likely.
    """
    for voter in range(len(slots)):
        total, candidates = 0.0, 0
        for rule in range(len(covers)):
            if labels[rule] == classes[voter] and has_row(covers[rule], slots[voter]):
                total += fitness[rule]
                candidates += 1
        left = spins[voter] * (total if total > 0 else candidates)
        votes[voter] = -1
        for rule in range(len(covers)):
            if labels[rule] == classes[voter] and has_row(covers[rule], slots[voter]):
                votes[voter] = rule
                left -= fitness[rule] if total > 0 else 1.0
                if left < 0:
                    break


@kernel
def take_new_rows(covers: Array, labels: Array, order: Array, starts: Array, left: Array, taken: Array) -> None:
    """Go down `order`, and let a rule take what it covers of `left` if its class is the commonest there.

    Fills `taken` with the rows of its own class that each rule took, and removes taken rows from `left`.
    """
    for rule in order:
        cover, label = covers[rule], labels[rule]
        own = count_both(cover, left, starts[label], starts[label + 1])
        for other in range(len(starts) - 1):
            if own > 0 and other != label and count_both(cover, left, starts[other], starts[other + 1]) >= own:
                own = 0
        taken[rule] = own
        if own > 0:
            for word in range(len(left)):
                left[word] &= ~cover[word]
