"""The compiled local search on a tree, which is a row of candidates' numbers in prefix order, with -1 for a leaf.

A move drafts a replacement for one subtree, and only the rows that reach that subtree are counted again.
"""

from typing import NamedTuple

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import count_both
from suffrage.fitness.candidates import CandidateTable, nudged, random_candidate
from suffrage.fitness.compiled import helper, kernel
from suffrage.fitness.criterion import Criterion, alarm_loss, outcome_loss
from suffrage.fitness.draws import below, chance, tolerated_rise
from suffrage.fitness.joint_trees import LEAF

MOST_NODES = 2047
HOT, COLD = 1.5, 0.3  # nats
TRIES = 48  # candidates weighed for one new split
NUDGE, REPLACE, REGROW, COLLAPSE, HOIST, INSERT, ROTATE, SWAP = range(8)
MOVE_WHEEL = np.repeat(np.arange(8), [10, 4, 5, 2, 3, 2, 4, 2])


class TreeState(NamedTuple):
    """Row i of `ends`, `depths`, `reach`, `counts` and `losses` is for node i; only leaves have counts.

    `stack` holds the rows that wait for a subtree while one is scored, and `waiting` their depths.
    """

    nodes: Array
    ends: Array
    depths: Array
    reach: Array
    counts: Array
    losses: Array
    draft: Array
    trial: Array
    alarm: Array
    stack: Array
    waiting: Array
    sides: Array
    max_depth: int
    least_cost: float


def new_state(table: CandidateTable, max_depth: int) -> TreeState:
    words, classes, room = len(table.everyone), len(table.starts) - 1, 2 * MOST_NODES + 32

    def whole(*shape: int) -> Array:
        return np.zeros(shape, dtype=np.int64)

    reach = np.zeros((min(MOST_NODES, 2 ** (max_depth + 1)), words), dtype=np.uint64)
    reach[0] = table.everyone
    return TreeState(
        nodes=whole(room),
        ends=whole(room),
        depths=whole(room),
        reach=reach,
        counts=whole(MOST_NODES, classes),
        losses=np.zeros(room),
        draft=whole(room),
        trial=whole(room, classes),
        alarm=whole(room),
        stack=np.zeros((max_depth + 3, words), dtype=np.uint64),
        waiting=whole(max_depth + 3),
        sides=whole(2, classes),
        max_depth=int(max_depth),
        least_cost=float(table.cost.min()),
    )


@helper
def _copy(source: Array, start: int, stop: int, target: Array, at: int) -> int:
    """Copy a stretch to `at`, and return where it ends there."""
    # Unsigned indices let the loop use vector instructions.
    for index in range(np.uint64(stop - start)):
        target[np.uint64(at) + index] = source[np.uint64(start) + index]
    return at + stop - start


@helper
def _count(table: CandidateTable, rows: Array, holds: Array, counts: Array) -> None:
    for label in range(len(counts)):
        counts[label] = count_both(rows, holds, table.starts[label], table.starts[label + 1])


@helper
def _divide(rows: Array, holds: Array, inside: Array, outside: Array) -> None:
    for word in range(len(rows)):
        inside[word] = rows[word] & holds[word]
    for word in range(len(rows)):
        outside[word] = rows[word] & ~holds[word]


@helper
def _settle(table: CandidateTable, criterion: Criterion, state: TreeState, n: int, at: int) -> float:
    """Work out everything about the subtree at `at`, and return the loss of all n nodes, apart from false alarms."""
    nodes, ends = state.nodes, state.ends
    for node in range(n - 1, -1, -1):
        ends[node] = node + 1 if nodes[node] == LEAF else ends[ends[node + 1]]
    for node in range(at, ends[at]):
        rows, counts = state.reach[node], state.counts[node]
        if nodes[node] == LEAF:
            _count(table, rows, rows, counts)
            state.losses[node] = outcome_loss(criterion, counts)
        else:
            _divide(rows, table.bits[nodes[node]], state.reach[node + 1], state.reach[ends[node + 1]])
            state.depths[node + 1] = state.depths[ends[node + 1]] = state.depths[node] + 1
            state.losses[node] = criterion.price * table.cost[nodes[node]]
            for label in range(len(counts)):
                counts[label] = 0
    loss = 0.0
    for node in range(n):
        loss += state.losses[node]
    return loss


@kernel
def load(table: CandidateTable, criterion: Criterion, state: TreeState, n: int) -> float:
    """Work out everything about the first n of `nodes`, and return the tree's loss."""
    return _settle(table, criterion, state, n, 0) + alarm_loss(criterion, state.counts, n, state.alarm)


@helper
def _shift(state: TreeState, start: int, stop: int, by: int) -> None:
    """Move a stretch of nodes, with what is known of them, to follow a subtree whose size has changed."""
    for index in range(stop - start if by else 0):
        node = start + index if by < 0 else stop - 1 - index
        state.nodes[node + by], state.depths[node + by] = state.nodes[node], state.depths[node]
        state.losses[node + by] = state.losses[node]
        _copy(state.reach[node], 0, state.reach.shape[1], state.reach[node + by], 0)
        _copy(state.counts[node], 0, state.counts.shape[1], state.counts[node + by], 0)


@helper
def _best_split(table: CandidateTable, state: TreeState, rows: Array, tries: int, rng_state: Array) -> int:
    """Of `tries` random candidates and the best one's neighbours, the one with the purest sides, or LEAF."""
    totals, present = state.sides[0], state.sides[1]
    _count(table, rows, rows, totals)
    total, n_present = 0, 0
    for label in range(len(totals)):
        present[n_present] = label
        total, n_present = total + totals[label], n_present + (totals[label] > 0)
    if n_present < 2:
        return LEAF
    # Half of the time purity is the count of rows that are right, and otherwise Gini's.
    best, best_purity, by_errors = LEAF, 0.0, chance(rng_state) < 0.5
    for attempt in range(tries + tries // 3):
        candidate = (
            random_candidate(table, rng_state) if attempt < tries or best == LEAF else nudged(table, best, rng_state)
        )
        n, squares_in, squares_out, most_in, most_out = 0, 0, 0, 0, 0
        for index in range(n_present):
            own = np.uint64(present[index])
            here = count_both(rows, table.bits[candidate], table.starts[own], table.starts[own + np.uint64(1)])
            there = totals[own] - here
            n, squares_in, squares_out = n + here, squares_in + here * here, squares_out + there * there
            most_in, most_out = max(most_in, here), max(most_out, there)
        if 0 < n < total:
            purity = squares_in / n + squares_out / (total - n) + 100 * by_errors * (most_in + most_out)
            if purity > best_purity:
                best, best_purity = candidate, purity
    return best


@helper
def _score_draft(
    table: CandidateTable, criterion: Criterion, state: TreeState, at: int, size: int, limit: float, rng_state: Array
) -> tuple[float, int]:
    """The loss of the draft as the subtree at `at`, and its size. Its leaves' counts go to `trial`.

    A negative entry below LEAF asks for a subtree to be grown greedily there, -2 being one split deep.
    The loss is infinite as soon as it is sure to pass the `limit`.
    """
    draft, stack, waiting = state.draft, state.stack, state.waiting
    _copy(state.reach[at], 0, stack.shape[1], stack[0], 0)
    waiting[0], top, loss, node = state.depths[at], 0, 0.0, 0
    for index in range(size):
        loss += criterion.price * table.cost[draft[index]] if draft[index] > LEAF else 0.0
    while top >= 0 and loss <= limit:
        rows, depth = stack[top], waiting[top]
        if draft[node] < LEAF:
            deeper = draft[node] + 1
            tries = 1 + below(rng_state, TRIES)
            may_split = depth < state.max_depth and loss + criterion.price * state.least_cost <= limit
            draft[node] = _best_split(table, state, rows, tries, rng_state) if may_split else LEAF
            if draft[node] != LEAF:
                loss += criterion.price * table.cost[draft[node]]
                for later in range(size - 1, node, -1):
                    draft[later + 2] = draft[later]
                draft[node + 1] = draft[node + 2] = deeper
                size += 2
        if draft[node] == LEAF:
            _count(table, rows, rows, state.trial[node])
            loss += outcome_loss(criterion, state.trial[node])
            top -= 1
        elif depth == state.max_depth:
            return np.inf, size
        else:
            _divide(rows, table.bits[draft[node]], stack[top + 1], rows)
            waiting[top] = waiting[top + 1] = depth + 1
            state.trial[node, 0] = state.trial[node, 1] = 0
            top += 1
        node += 1
    return (loss if loss <= limit else np.inf), size


@helper
def _append(state: TreeState, node: int, at: int) -> int:
    return _copy(state.nodes, node, state.ends[node], state.draft, at)


@helper
def _draft(table: CandidateTable, state: TreeState, at: int, rng_state: Array) -> int:
    """Write a changed copy of the subtree at `at` into `draft`, and return its size."""
    nodes, ends, draft = state.nodes, state.ends, state.draft
    move = MOVE_WHEEL[below(rng_state, len(MOVE_WHEEL))]
    if nodes[at] == LEAF:
        draft[0] = LEAF - 1 - (chance(rng_state) < 0.2)
        return 1
    # Seen from either side: `test` holds on the way to `near`, and fails on the way to `far`.
    test, near, far = nodes[at], at + 1, ends[at + 1]
    if chance(rng_state) < 0.5:
        test, near, far = test ^ 1, far, near
    if move == COLLAPSE:
        draft[0] = LEAF - below(rng_state, 3)
        return 1
    if move == HOIST:
        return _append(state, near, 0)
    if move == REGROW:
        draft[0] = nudged(table, test, rng_state) if chance(rng_state) < 0.5 else random_candidate(table, rng_state)
        draft[1] = LEAF - 1 - below(rng_state, 2)
        if chance(rng_state) < 0.3:
            draft[2] = draft[1]
            return 3
        return _append(state, far, 2)
    if move == INSERT:
        draft[0], draft[1] = random_candidate(table, rng_state), LEAF - below(rng_state, 2)
        return _append(state, at, 2)
    if move >= ROTATE and nodes[near] != LEAF:
        inner, first, second = nodes[near], near + 1, ends[near + 1]
        if chance(rng_state) < 0.5:
            inner, first, second = inner ^ 1, second, first
        if move == SWAP:
            draft[0], draft[1] = inner, test
            return _append(state, second, _append(state, far, _append(state, first, 2)))
        draft[0] = inner
        size = _append(state, first, 1)
        draft[size] = test
        return _append(state, far, _append(state, second, size + 1))
    size = _append(state, at, 0)
    draft[0] = random_candidate(table, rng_state) if move == REPLACE else nudged(table, nodes[at], rng_state)
    return size


@kernel
def anneal(
    table: CandidateTable, criterion: Criterion, state: TreeState, n: int, steps: int, best: Array, rng_state: Array
) -> int:
    """Try `steps` moves on the first n of `nodes` while cooling. Copies the best tree to `best`; returns its size."""
    alarms, least, n_best, at, changed = 0.0, np.inf, 0, 0, True
    for step in range(steps + 1):
        if changed:
            loss, changed = _settle(table, criterion, state, n, at), False
            alarms = alarm_loss(criterion, state.counts, n, state.alarm)
            if loss + alarms < least + 1e-9:
                least, n_best = loss + alarms, _copy(state.nodes, 0, n, best, 0)
        at = below(rng_state, n)
        if state.nodes[at] == LEAF and chance(rng_state) < 0.8:
            at = below(rng_state, n)
        end = state.ends[at]
        # The rest of the tree keeps its loss, so this is the most that the subtree and the false alarms may cost.
        limit = alarms + tolerated_rise(rng_state, HOT + (COLD - HOT) * step / max(steps, 1))
        for node in range(at, end):
            limit += state.losses[node]
        size = _draft(table, state, at, rng_state)
        trial_loss, size = _score_draft(table, criterion, state, at, size, limit, rng_state)
        if trial_loss == np.inf or n + size - (end - at) > len(state.reach):
            continue
        n_trial = size
        for node in range(n if criterion.has_positive else 0):
            if not at <= node < end:
                state.trial[n_trial, 0], state.trial[n_trial, 1] = state.counts[node, 0], state.counts[node, 1]
                n_trial += 1
        changed = size != end - at
        for node in range(size):
            changed |= state.draft[node] != state.nodes[at + node]
        changed &= trial_loss + alarm_loss(criterion, state.trial, n_trial, state.alarm) <= limit
        if changed:
            _shift(state, end, n, at + size - end)
            n += _copy(state.draft, 0, size, state.nodes, at) - end
    return n_best
