"""A rule list inside kernels, scored incrementally: an edit recounts only the rows that change hands.

An edit is first tried, which gives the change in loss, and then either committed or undone.
"""

from typing import NamedTuple

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import count_both
from suffrage.fitness.candidates import CandidateTable
from suffrage.fitness.compiled import helper, kernel, popcount
from suffrage.fitness.criterion import Criterion, alarm_loss, heaviest_class, outcome_loss
from suffrage.rules.rule_list.growth import END, LONGEST, cost_of, cover_rule, length_of

RULES, CONDITIONS = 0, 1
COVER, MOVING, RELEVANT, RIGHT = range(4)


class ListState(NamedTuple):
    """Row r of each array is rule r. The default comes after the rules, and a rule on trial after that.

    `size` holds the numbers of RULES and CONDITIONS, and `caps` their limits. `reach` is the rows that no
    earlier rule took. `trial` equals `counts` except in the `touched` rules, while an edit is on trial.
    """

    size: Array
    caps: Array
    rules: Array
    covers: Array
    reach: Array
    counts: Array
    trial: Array
    touched: Array
    losses: Array
    labels: Array
    alarm: Array
    alarm_loss: Array
    scratch: Array
    active: Array


def new_state(table: CandidateTable, max_rules: int, max_conditions: int) -> ListState:
    """With room for twice `max_rules`, which a crossover needs before its child is pruned."""
    room, words, classes = 2 * max_rules + 3, len(table.everyone), len(table.starts) - 1

    def whole(*shape: int) -> Array:
        return np.zeros(shape, dtype=np.int64)

    def bitsets(n: int) -> Array:
        return np.zeros((n, words), dtype=np.uint64)

    return ListState(
        size=whole(2),
        caps=np.array([max_rules, max_conditions]),
        rules=whole(room, LONGEST + 1),
        covers=bitsets(room),
        reach=bitsets(room),
        counts=whole(room, classes),
        trial=whole(room, classes),
        touched=whole(room),
        losses=np.zeros(room),
        labels=whole(room),
        alarm=whole(room),
        alarm_loss=np.zeros(1),
        scratch=bitsets(4),
        active=np.zeros(words + 1, dtype=np.uint64),
    )


@helper
def copy_row(source: Array, target: Array) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@helper
def _rule_loss(table: CandidateTable, criterion: Criterion, rule: Array, counts: Array) -> float:
    return outcome_loss(criterion, counts) + criterion.price * cost_of(table, rule, heaviest_class(criterion, counts))


@helper
def _settle(table: CandidateTable, criterion: Criterion, state: ListState, first: int, stop: int) -> None:
    """Bring up to date what follows from the covers and counts, after rules `first` to `stop` changed."""
    n = state.size[RULES]
    for rule in range(first, min(stop, n)):
        here, cover, below = state.reach[rule], state.covers[rule], state.reach[rule + 1]
        for word in range(len(here)):
            below[word] = here[word] & ~cover[word]
    for rule in range(first, n + 1):
        if state.touched[rule]:
            copy_row(state.trial[rule], state.counts[rule])
            state.losses[rule] = _rule_loss(table, criterion, state.rules[rule], state.counts[rule])
            state.labels[rule] = heaviest_class(criterion, state.counts[rule])
            state.touched[rule] = 0
    for label in range(state.counts.shape[1]):
        state.counts[n + 1, label] = state.trial[n + 1, label] = 0
    state.losses[n + 1] = state.touched[n + 1] = 0
    state.alarm_loss[0] = alarm_loss(criterion, state.counts, n + 1, state.labels)
    right = state.scratch[RIGHT]
    for word in range(len(right)):
        right[word] = 0
    for rule in range(n + 1):
        label = state.labels[rule]
        for word in range(table.starts[label], table.starts[label + 1]):
            right[word] |= state.reach[rule, word] & state.covers[rule, word]


@kernel
def load(table: CandidateTable, criterion: Criterion, state: ListState, rules: Array) -> float:
    """Make `rules` the state's list, and return its loss."""
    n = len(rules)
    state.size[RULES], state.size[CONDITIONS] = n, 0
    copy_row(table.everyone, state.reach[0])
    state.rules[n, 0] = END
    for rule in range(n + 1):
        if rule < n:
            copy_row(rules[rule], state.rules[rule])
        state.size[CONDITIONS] += length_of(state.rules[rule])
        cover, here = state.covers[rule], state.reach[rule]
        cover_rule(table, state.rules[rule], table.everyone, cover)
        for label in range(state.counts.shape[1]):
            state.trial[rule, label] = count_both(here, cover, table.starts[label], table.starts[label + 1])
        for word in range(len(here)):
            state.reach[rule + 1, word] = here[word] & ~cover[word]
        state.touched[rule] = 1
    _settle(table, criterion, state, 0, n)
    loss = float(state.alarm_loss[0])
    for rule in range(n + 1):
        loss += state.losses[rule]
    return loss


@helper
def _hand_over(table: CandidateTable, state: ListState, rule: int, gained: Array, first: int, stop: int) -> None:
    """Each MOVING row passes between `rule` and the first of rules `first` to `stop` that covers it.

    Those in `gained` go to `rule`, and the others leave it.
    """
    moving, active, n_active = state.scratch[MOVING], state.active, 0
    for index in range(len(moving)):
        active[n_active] = index
        n_active += moving[index] != 0
    state.touched[rule] = 1
    for other in range(first, stop):
        if n_active == 0:
            break
        cover, still = state.covers[other], 0
        for index in range(n_active):
            word = active[index]
            passed = moving[word] & cover[word]
            if passed:
                change, label = popcount(passed) - 2 * popcount(passed & gained[word]), table.class_of_word[word]
                state.trial[other, label] += change
                state.trial[rule, label] -= change
                state.touched[other] = 1
                moving[word] ^= passed
            active[still] = word
            still += moving[word] != 0
        n_active = still


@helper
def _loss_change(
    table: CandidateTable, criterion: Criterion, state: ListState, first: int, slot: int, draft: Array
) -> float:
    """What the trial counts change, with `draft` standing in for the rule at `slot`."""
    n = state.size[RULES]
    change = alarm_loss(criterion, state.trial, n + 2, state.alarm) - float(state.alarm_loss[0])
    for rule in range(first, n + 2):
        if state.touched[rule]:
            conditions = draft if rule == slot else state.rules[rule]
            change += _rule_loss(table, criterion, conditions, state.trial[rule]) - state.losses[rule]
    return change


@helper
def undo(state: ListState) -> None:
    for rule in range(state.size[RULES] + 2):
        if state.touched[rule]:
            copy_row(state.counts[rule], state.trial[rule])
            state.touched[rule] = 0


@helper
def try_edit(
    table: CandidateTable, criterion: Criterion, state: ListState, position: int, draft: Array, insert: bool
) -> float:
    """The change in loss from putting `draft` before the rule at `position`, or in its place.

    An empty draft drops the rule. The change is infinite if the list would grow past a cap.
    """
    n, length = state.size[RULES], length_of(draft)
    added = length if insert else length - length_of(state.rules[position])
    too_long = added > 0 and state.size[CONDITIONS] + added > state.caps[CONDITIONS]
    if too_long or (insert and (length == 0 or n >= state.caps[RULES])):
        return np.inf
    cover, moving, reach, old = (
        state.scratch[COVER],
        state.scratch[MOVING],
        state.reach[position],
        state.covers[position],
    )
    cover_rule(table, draft, table.everyone, cover)
    keep_new, keep_old = np.uint64(0), np.uint64(0)
    if length:
        keep_new = ~keep_new
    if not insert:
        keep_old = ~keep_old
    for word in range(len(cover)):
        cover[word] &= keep_new
        moving[word] = reach[word] & (cover[word] ^ (old[word] & keep_old))
    slot = n + 1 if insert else position
    _hand_over(table, state, slot, cover, position if insert else position + 1, n + 1)
    return _loss_change(table, criterion, state, position, slot, draft)


@helper
def _move_rule(state: ListState, source: int, target: int) -> None:
    """Move a rule to another position, shifting those between. The last row of each array is the spare."""
    spare, step = len(state.rules) - 1, 1 if target > source else -1
    to = spare
    for hop in range(abs(target - source) + 2):
        origin = source + hop * step if hop <= abs(target - source) else spare
        copy_row(state.rules[origin], state.rules[to])
        copy_row(state.covers[origin], state.covers[to])
        copy_row(state.counts[origin], state.counts[to])
        copy_row(state.trial[origin], state.trial[to])
        state.touched[to], state.losses[to] = state.touched[origin], state.losses[origin]
        state.labels[to] = state.labels[origin]
        to = origin


@helper
def place_draft(state: ListState, position: int, draft: Array, insert: bool) -> tuple[int, int]:
    """Begin to make the edit that was tried last. Returns the move that finishes it."""
    n = state.size[RULES]
    slot = n + 1 if insert else position
    state.size[CONDITIONS] += length_of(draft) - (0 if insert else length_of(state.rules[slot]))
    copy_row(draft, state.rules[slot])
    copy_row(state.scratch[COVER], state.covers[slot])
    target = n if draft[0] == END and not insert else position
    state.size[RULES] += 1 if insert else -(draft[0] == END)
    return slot, target


@helper
def commit_move(table: CandidateTable, criterion: Criterion, state: ListState, source: int, target: int) -> None:
    """Finish an edit or a reordering, by moving the rule at `source` to `target`."""
    if source != target:
        _move_rule(state, source, target)
    # An edit in place changes what reaches every later rule.
    stop = state.size[RULES] if source == target else max(source, target) + 1
    _settle(table, criterion, state, min(source, target), stop)


@helper
def try_reorder(table: CandidateTable, criterion: Criterion, state: ListState, source: int, target: int) -> float:
    """The change in loss from moving the rule at `source` to `target`."""
    cover, moving, gained = state.covers[source], state.scratch[MOVING], state.scratch[COVER]
    for word in range(len(cover)):
        owned = cover[word] & state.reach[source, word]
        gained[word] = cover[word] & state.reach[target, word] & ~owned
        moving[word] = gained[word] if target < source else owned
    first, stop = (target, source) if target < source else (source + 1, target + 1)
    _hand_over(table, state, source, gained, first, stop)
    return _loss_change(table, criterion, state, min(source, target), source, state.rules[source])
