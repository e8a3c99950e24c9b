"""Crossovers. As in DEAP, each changes its two parents in place and returns them."""

from typing import Any

import numpy as np

from suffrage.operators.individuals import BitRule, RuleSpace


def uniform(first: Any, second: Any, *, rng: np.random.Generator) -> tuple[Any, Any]:
    """Swap each gene with chance one half, which makes Santos's child and its complement."""
    swap = rng.random(min(len(first), len(second))) < 0.5
    if isinstance(first, bytearray):
        mine, theirs = np.frombuffer(first, np.uint8), np.frombuffer(second, np.uint8)
        difference = (mine ^ theirs) & swap
        mine ^= difference
        theirs ^= difference
    else:
        for gene in np.flatnonzero(swap):
            first[gene], second[gene] = second[gene], first[gene]
    return first, second


def uniform_one_child(first: Any, second: Any, *, rng: np.random.Generator) -> tuple[Any, Any]:
    """Keep one child of each crossover, as Santos does. The parents cross twice, to fill their two places."""
    first[:], second[:] = (uniform(first[:], second[:], rng=rng)[0] for _ in range(2))
    return first, second


def generalise_or_specialise(first: BitRule, second: BitRule, *, space: RuleSpace) -> tuple[BitRule, BitRule]:
    """A parent that covers fewer rows than its class has becomes the OR of the two, and otherwise the AND."""
    mine, theirs = np.frombuffer(first, np.uint8), np.frombuffer(second, np.uint8)
    either, both = (mine | theirs).tobytes(), (mine & theirs).tobytes()
    covered = space.rows.count(space.cover([first, second])).sum(axis=1)
    for rule, rows in zip((first, second), covered, strict=True):
        rule[:] = either if rows < space.rows.totals[rule.label] else both
    return first, second


def exchange_rules(first: Any, second: Any, *, rng: np.random.Generator) -> tuple[Any, Any]:
    """For rule lists: each takes in some of the other's rules, about as far down as they stood there."""

    def enriched(own: list[Any], other: list[Any]) -> list[Any]:
        known, taken = set(own), rng.random(len(other)) < rng.uniform(0.3, 1)
        placed = [((i + 0.5) / len(own), rule) for i, rule in enumerate(own)]
        placed += [(i / len(other), rule) for i, rule in enumerate(other) if taken[i] and rule not in known]
        return [rule for _, rule in sorted(placed)]

    first[:], second[:] = enriched(first, second), enriched(second, first)
    return first, second


def one_point(first: Any, second: Any, *, rng: np.random.Generator) -> tuple[Any, Any]:
    """Swap the tails after a random cut. A single gene has nowhere to cut, and stays."""
    if (length := min(len(first), len(second))) > 1:
        cut = rng.integers(1, length)
        first[cut:], second[cut:] = second[cut:], first[cut:]
    return first, second


def subtree_at(tree: list[int], start: int) -> slice:
    stop, unread = start, 1
    while unread:
        unread += 1 if tree[stop] >= 0 else -1
        stop += 1
    return slice(start, stop)


def swap_subtrees(first: Any, second: Any, *, rng: np.random.Generator) -> tuple[Any, Any]:
    """For trees in prefix order, with negative leaves: swap a random subtree of each."""

    def subtree(tree: list[int]) -> slice:
        splits = [index for index, node in enumerate(tree) if node >= 0]
        return subtree_at(tree, splits[rng.integers(len(splits))] if splits else 0)

    mine, theirs = subtree(first), subtree(second)
    first[mine], second[theirs] = second[theirs], first[mine]
    return first, second
