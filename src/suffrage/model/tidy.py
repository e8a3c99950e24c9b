"""Removing from a rule list whatever changes no prediction on the training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from suffrage.data.columns import Array
from suffrage.model.conditions import INF, Condition, Conjunction, Ranges, all_hold, first_match, merged


def tidy(rules: Sequence[Conjunction], labels: Sequence[int], matrix: Array) -> tuple[list[Conjunction], list[int]]:
    """Drop needless rules, conditions and bounds until none is left. The last label is the default's."""
    rules, labels = [merged(rule) for rule in rules], list(labels)
    predicted = np.array(labels)[first_match(rules, matrix)]
    while True:
        before = list(rules)
        _drop_rules(rules, labels, matrix, predicted)
        _loosen_rules(rules, labels, matrix, predicted)
        if rules == before:
            return rules, labels


def _drop_rules(rules: list[Conjunction], labels: list[int], matrix: Array, predicted: Array) -> None:
    fired = first_match(rules, matrix)
    fallback = np.full(len(matrix), labels[-1])
    for position in reversed(range(len(rules))):
        own = fired == position
        if np.array_equal(fallback[own], predicted[own]):
            del rules[position], labels[position]
        else:
            fallback[all_hold(rules[position], matrix)] = labels[position]


def _loosen_rules(rules: list[Conjunction], labels: list[int], matrix: Array, predicted: Array) -> None:
    left = np.ones(len(matrix), dtype=bool)
    for position, rule in enumerate(rules):
        forbidden = left & (predicted != labels[position])
        if not forbidden.any():  # every row that is left gets this label, so it is the default
            del rules[position:], labels[position + 1 :]
            return
        own = np.flatnonzero(left & all_hold(rule, matrix))
        rule = tuple(_without_idle_spans(condition, matrix[own, condition.column]) for condition in rule)
        rules[position] = _loosest(rule, matrix, forbidden)
        left &= ~all_hold(rules[position], matrix)


def _without_idle_spans(condition: Condition, values: Array) -> Condition:
    if isinstance(condition, Ranges) and len(condition.spans) > 1:
        used = (span for span in condition.spans if ((values > span[0]) & (values <= span[1])).any())
        return replace(condition, spans=tuple(used))
    return condition


def _loosest(rule: Conjunction, matrix: Array, forbidden: Array) -> Conjunction:
    """The rule, as loose as it can be while it covers no `forbidden` row."""
    holds = [condition.holds(matrix[:, condition.column]) for condition in rule]
    kept = []
    for index, condition in enumerate(rule):
        others = np.logical_and.reduce([forbidden, *holds[:index], *holds[index + 1 :]])
        blocked = matrix[others, condition.column]
        if not len(blocked):
            holds[index] = forbidden
            continue
        while looser := next((c for c in _looser(condition) if not c.holds(blocked).any()), None):
            condition = looser
            holds[index] = condition.holds(matrix[:, condition.column])
        kept.append(condition)
    return tuple(kept)


def _looser(condition: Condition) -> Iterator[Condition]:
    """Each way to write the condition with fewer bounds, by admitting more."""
    if isinstance(condition, Ranges) and (spans := condition.spans):
        for i in range(len(spans) - 1):
            yield replace(condition, spans=(*spans[:i], (spans[i][0], spans[i + 1][1]), *spans[i + 2 :]))
        if spans[0][0] > -INF:
            yield replace(condition, spans=((-INF, spans[0][1]), *spans[1:]))
        if spans[-1][1] < INF:
            yield replace(condition, spans=(*spans[:-1], (spans[-1][0], INF)))
