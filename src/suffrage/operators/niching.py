"""Keeping rules for different parts of the data alive side by side."""

from collections.abc import Iterator

from suffrage.evolution import Population


def same_class_pairs(parents: Population) -> Iterator[tuple[int, int]]:
    """Pair each rule with the next that predicts its class."""
    waiting: dict[int, int] = {}
    for position, rule in enumerate(parents):
        if rule.label in waiting:
            yield waiting.pop(rule.label), position
        else:
            waiting[rule.label] = position
