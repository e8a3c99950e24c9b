"""The compiled local search on a rule list: annealing, and pruning after a crossover."""

import numpy as np

from suffrage.data.columns import Array
from suffrage.fitness.bitsets import has_row
from suffrage.fitness.candidates import CandidateTable, nudged, random_candidate
from suffrage.fitness.compiled import helper, kernel
from suffrage.fitness.criterion import Criterion
from suffrage.fitness.draws import accepts, below, chance, draw_row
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
    RELEVANT,
    RIGHT,
    RULES,
    ListState,
    commit_move,
    copy_row,
    place_draft,
    try_edit,
    try_reorder,
    undo,
)

GROW, COPY, REORDER, DROP_RULE, NUDGE, ADD, REPLACE, DROP = range(8)
MOVE_WHEEL = np.repeat(np.arange(8), [4, 1, 4, 2, 12, 6, 10, 5])
HOT, COLD = 1.4, 0.3  # nats
TRIES = 16  # candidates weighed for one new condition


@helper
def _add_best(
    table: CandidateTable,
    criterion: Criterion,
    state: ListState,
    position: int,
    draft: Array,
    label: int,
    example: int,
    tries: int,
    rng_state: Array,
) -> float:
    """Add to `draft` a condition that is good for the rows at stake. Returns their precision, or -1.

    For a new rule with an example, those are the rows that it would mend or spoil.
    """
    relevant, right = state.scratch[RELEVANT], state.scratch[RIGHT]
    cover_rule(table, draft, state.reach[position], relevant)
    if example < 0 or not has_row(right, example):
        owned, keep = state.covers[position], ~np.uint64(0) if example < 0 else np.uint64(0)
        first, stop = table.starts[label], table.starts[label + 1]
        for word in range(len(relevant)):
            relevant[word] &= (~right[word] if first <= word < stop else right[word]) | (owned[word] & keep)
    bad_weight = 1 / max(criterion.weights[label], 1e-9)
    if criterion.has_positive and label == 0:
        bad_weight *= 1 << below(rng_state, 6)
    candidate, good, bad = best_condition(table, relevant, label, example, tries, bad_weight, rng_state)
    if candidate == END or not add_condition(table, draft, candidate):
        return -1.0
    return good / (good + bad_weight * bad)


@helper
def _grow(
    table: CandidateTable, criterion: Criterion, state: ListState, draft: Array, spare: Array, rng_state: Array
) -> tuple[int, int]:
    """Draft a rule from an example, mostly a misclassified one. Returns its position and the lists scored."""
    wrong = state.scratch[RELEVANT]
    for word in range(len(wrong)):
        wrong[word] = table.everyone[word] & ~state.scratch[RIGHT, word]
    example = draw_row(rng_state, wrong if chance(rng_state) < 0.8 else table.everyone)
    draft[0] = spare[0] = END
    if example < 0:
        return 0, 0
    owner = 0
    while not has_row(state.covers[owner], example):
        owner += 1
    position = owner if chance(rng_state) < 0.5 else below(rng_state, owner + 1)
    label, least, scored = table.class_of_word[example >> 6], np.inf, 0
    for _ in range(LONGEST):
        precision = _add_best(table, criterion, state, position, spare, label, example, TRIES, rng_state)
        if precision < 0:
            break
        if precision > 0.5:
            change = try_edit(table, criterion, state, position, spare, True)
            undo(state)
            scored += 1
            if change > least:
                break
            least = change
            copy_row(spare, draft)
    return position, scored


@helper
def _vary(
    table: CandidateTable,
    criterion: Criterion,
    state: ListState,
    position: int,
    move: int,
    draft: Array,
    rng_state: Array,
) -> None:
    """Draft a changed copy of the rule at `position`."""
    copy_row(state.rules[position], draft)
    index = below(rng_state, length_of(draft))
    if move == DROP_RULE:
        draft[0] = END
    elif move == NUDGE:
        draft[index] = nudged(table, draft[index], rng_state)
    elif move != ADD:
        remove_condition(draft, index)
    if move in (ADD, REPLACE, COPY):
        label = state.labels[position]
        if (
            move == COPY
            or _add_best(table, criterion, state, position, draft, label, -1, 1 + below(rng_state, TRIES), rng_state)
            < 0
        ):
            add_condition(table, draft, random_candidate(table, rng_state))


@kernel
def anneal(
    table: CandidateTable, criterion: Criterion, state: ListState, evaluations: int, best: Array, rng_state: Array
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
        move = MOVE_WHEEL[below(rng_state, len(MOVE_WHEEL))] if n else GROW
        position, insert = below(rng_state, n), move <= COPY
        if move == REORDER:
            target = below(rng_state, n)
            change = try_reorder(table, criterion, state, position, target)
            accepted = position != target and accepts(rng_state, change, temperature)
        else:
            if move == GROW:
                position, scored = _grow(table, criterion, state, draft, spare, rng_state)
                done += scored
                insert = position == n or chance(rng_state) < 0.7
            else:
                _vary(table, criterion, state, position, move, draft, rng_state)
            change = try_edit(table, criterion, state, position, draft, insert)
            accepted, target = change != 0 and accepts(rng_state, change, temperature), position
            if accepted:
                position, target = place_draft(state, position, draft, insert)
        if accepted:
            commit_move(table, criterion, state, position, target)
            loss += change
        undo(state)
        improved = loss < least - 1e-9


@kernel
def prune(table: CandidateTable, criterion: Criterion, state: ListState, draft: Array, changes: Array) -> int:
    """Drop rules, the least useful first, while that lowers the loss or a cap is broken. Returns the lists scored."""
    draft[0] = END
    n, scored = state.size[RULES], 0
    unscored = n
    # One loop scores every rule and then drops them, since each further call of try_edit takes a second to compile.
    while n:
        rule = n - unscored
        if not unscored:  # a drop mostly makes the other rules more useful, so only the weakest needs scoring again
            rule = 0
            for other in range(n):
                rule = other if changes[other] < changes[rule] else rule
        change = try_edit(table, criterion, state, rule, draft, False)
        scored += 1
        if unscored or change > changes[rule] + 1e-9:
            changes[rule], unscored = change, max(0, unscored - 1)
            undo(state)
        elif change < 1e-9 or n > state.caps[RULES] or state.size[CONDITIONS] > state.caps[CONDITIONS]:
            source, target = place_draft(state, rule, draft, False)
            commit_move(table, criterion, state, source, target)
            n -= 1
            for later in range(rule, n):
                changes[later] = changes[later + 1]
        else:
            undo(state)
            break
    return scored
