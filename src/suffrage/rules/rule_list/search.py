"""The compiled local search on a rule list: annealing, and pruning after a crossover."""

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import has_row
from suffrage.fitness.candidates import Table, nudged, random_candidate
from suffrage.fitness.compiled import helper, kernel
from suffrage.fitness.draws import accepts, below, chance, draw_row
from suffrage.fitness.objective import Objective
from suffrage.rules.rule_list.growth import (
    END,
    LONGEST,
    add_condition,
    best_condition,
    cover_rule,
    length_of,
    remove_condition,
)
from suffrage.rules.rule_list.state import (
    CONDITIONS,
    RIGHT,
    RULES,
    STAKE,
    ListState,
    commit_edit,
    commit_reorder,
    copy_row,
    try_edit,
    try_reorder,
    undo,
)

GROW, BORROW, COPY, REORDER, DROP_RULE, NUDGE, ADD, REPLACE, DROP = range(9)
MOVE_WHEEL = np.repeat(np.arange(9), [2, 2, 2, 5, 2, 15, 6, 10, 6])
HOT, COLD = 2.0, 0.5  # nats
TRIES = 32  # candidates weighed for one new condition


@helper
def _add_best(
    table: Table,
    objective: Objective,
    state: ListState,
    position: int,
    draft: Array,
    label: int,
    example: int,
    tries: int,
    dice: Array,
) -> float:
    """Add to `draft` a condition that is good for the rows at stake. Returns their precision, or -1.

    For a new rule with an example, those are the rows that it would mend or spoil.
    """
    stake, right = state.scratch[STAKE], state.scratch[RIGHT]
    cover_rule(table, draft, state.reach[position], stake)
    if example < 0 or not has_row(right, example):
        owned, keep = state.covers[position], ~np.uint64(0) if example < 0 else np.uint64(0)
        first, stop = table.starts[label], table.starts[label + 1]
        for word in range(len(stake)):
            stake[word] &= (~right[word] if first <= word < stop else right[word]) | (owned[word] & keep)
    bad_weight = 1 / max(objective.weights[label], 1e-9)
    if objective.misses >= 0 and label == 0:
        bad_weight *= 1 << below(dice, 6)
    candidate, good, bad = best_condition(table, stake, label, example, tries, bad_weight, dice)
    if candidate == END or not add_condition(table, draft, candidate):
        return -1.0
    return good / (good + bad_weight * bad)


@helper
def _grow(
    table: Table, objective: Objective, state: ListState, draft: Array, spare: Array, dice: Array
) -> tuple[int, int]:
    """Draft a rule from an example, mostly a misclassified one. Returns its position and the lists scored."""
    wrong = state.scratch[STAKE]
    for word in range(len(wrong)):
        wrong[word] = table.everyone[word] & ~state.scratch[RIGHT, word]
    example = draw_row(dice, wrong if chance(dice) < 0.8 else table.everyone)
    draft[0] = spare[0] = END
    if example < 0:
        return 0, 0
    owner = 0
    while not has_row(state.covers[owner], example):
        owner += 1
    position = owner if chance(dice) < 0.5 else below(dice, owner + 1)
    label, least, scored = table.class_of_word[example >> 6], np.inf, 0
    for _ in range(LONGEST):
        precision = _add_best(table, objective, state, position, spare, label, example, TRIES, dice)
        if precision < 0:
            break
        if precision > 0.5:
            change = try_edit(table, objective, state, position, spare, True)
            undo(state)
            scored += 1
            if change > least:
                break
            least = change
            copy_row(spare, draft)
    return position, scored


@helper
def _vary(
    table: Table, objective: Objective, state: ListState, position: int, move: int, draft: Array, dice: Array
) -> None:
    """Draft a changed copy of the rule at `position`."""
    copy_row(state.rules[position], draft)
    index = below(dice, length_of(draft))
    if move == DROP_RULE:
        draft[0] = END
    elif move == NUDGE:
        draft[index] = nudged(table, draft[index], dice)
    elif move != ADD:
        remove_condition(draft, index)
    if move in (ADD, REPLACE, COPY):
        label = state.labels[position]
        if (
            move == COPY
            or _add_best(table, objective, state, position, draft, label, -1, 1 + below(dice, TRIES), dice) < 0
        ):
            add_condition(table, draft, random_candidate(table, dice))


@kernel
def anneal(
    table: Table, objective: Objective, state: ListState, pool: Array, evaluations: int, best: Array, dice: Array
) -> int:
    """Score about `evaluations` changed lists while cooling. Copies the best into `best`, and returns its length.

    The last two rows of `best` are used for drafts.
    """
    draft, spare = best[len(best) - 1], best[len(best) - 2]
    loss, least, n_best, done, improved = 0.0, 0.0, 0, 0, True
    while True:
        n = state.size[RULES]
        if improved:
            least, n_best, improved = loss, n, False
            for rule in range(n):
                copy_row(state.rules[rule], best[rule])
        if done >= evaluations:
            return n_best
        temperature = HOT + (COLD - HOT) * done / evaluations
        done += 1
        move = MOVE_WHEEL[below(dice, len(MOVE_WHEEL))] if n else below(dice, 2)
        position, insert = below(dice, n), move <= COPY
        if move == REORDER:
            target = below(dice, n)
            change = try_reorder(table, objective, state, position, target)
            if position != target and accepts(dice, change, temperature):
                commit_reorder(table, objective, state, position, target)
                loss += change
        else:
            if move == BORROW and len(pool):
                position = below(dice, n + 1)
                copy_row(pool[below(dice, len(pool))], draft)
                insert = position == n or chance(dice) < 0.5
            elif move <= BORROW:
                position, scored = _grow(table, objective, state, draft, spare, dice)
                done += scored
                insert = position == n or chance(dice) < 0.7
            else:
                _vary(table, objective, state, position, move, draft, dice)
            change = try_edit(table, objective, state, position, draft, insert)
            if change != 0 and accepts(dice, change, temperature):
                commit_edit(table, objective, state, position, draft, insert)
                loss += change
        undo(state)
        improved = loss < least - 1e-9


@kernel
def prune(table: Table, objective: Objective, state: ListState, draft: Array, changes: Array) -> int:
    """Drop rules, the least useful first, while that lowers the loss or a cap is broken. Returns the lists scored."""
    draft[0] = END
    scored = n = state.size[RULES]
    for rule in range(n):
        changes[rule] = try_edit(table, objective, state, rule, draft, False)
        undo(state)
    while n:
        # A drop mostly makes the other rules more useful, so only the weakest needs scoring again.
        weakest = 0
        for rule in range(n):
            weakest = rule if changes[rule] < changes[weakest] else weakest
        change = try_edit(table, objective, state, weakest, draft, False)
        scored += 1
        if change > changes[weakest] + 1e-9:
            changes[weakest] = change
            undo(state)
        elif change < 1e-9 or n > state.caps[RULES] or state.size[CONDITIONS] > state.caps[CONDITIONS]:
            commit_edit(table, objective, state, weakest, draft, False)
            n -= 1
            for rule in range(weakest, n):
                changes[rule] = changes[rule + 1]
        else:
            undo(state)
            break
    return int(scored)
