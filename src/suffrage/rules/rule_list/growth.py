"""Compiled steps on one rule, which is a row of candidates' numbers that ends at the first -1."""

from suffrage.data.columns import Array
from suffrage.fitness.arithmetic import log
from suffrage.fitness.bitsets import count_both, has_row
from suffrage.fitness.candidates import CandidateTable, nudged, random_candidate
from suffrage.fitness.compiled import helper, kernel
from suffrage.fitness.draws import below

LONGEST = 12
END = -1


@helper
def length_of(rule: Array) -> int:
    length = 0
    while rule[length] != END:
        length += 1
    return length


@helper
def cost_of(table: CandidateTable, rule: Array, label: int) -> float:
    cost = 0.0
    for index in range(length_of(rule)):
        cost += table.cost_for_class[rule[index], label]
    return cost


@helper
def cover_rule(table: CandidateTable, rule: Array, within: Array, cover: Array) -> None:
    """Fill `cover` with the rows of `within` on which the rule holds."""
    for word in range(len(cover)):
        cover[word] = within[word]
    for index in range(length_of(rule)):
        holds = table.bits[rule[index]]
        for word in range(len(cover)):
            cover[word] &= holds[word]


@helper
def remove_condition(rule: Array, index: int) -> None:
    last = length_of(rule) - 1
    rule[index] = rule[last]
    rule[last] = END


@helper
def add_condition(table: CandidateTable, rule: Array, candidate: int) -> bool:
    """Add a candidate, in place of any that bounds the same column from the same side, if there is room."""
    length = length_of(rule)
    for index in range(length):
        same_side = table.family[rule[index], 0] == table.family[candidate, 0] and (rule[index] ^ candidate) & 1 == 0
        if rule[index] == candidate or (same_side and table.ordered[candidate]):
            rule[index] = candidate
            return True
    if length == LONGEST:
        return False
    rule[length], rule[length + 1] = candidate, END
    return True


@helper
def count_sides(table: CandidateTable, relevant: Array, holds: Array, label: int) -> tuple[int, int]:
    """The rows of `relevant` in `holds`: those of class `label`, and the others."""
    first, stop = table.starts[label], table.starts[label + 1]
    others = count_both(relevant, holds, 0, first) + count_both(relevant, holds, stop, len(relevant))
    return count_both(relevant, holds, first, stop), others


@helper
def best_condition(
    table: CandidateTable, relevant: Array, label: int, example: int, tries: int, bad_weight: float, rng_state: Array
) -> tuple[int, int, int]:
    """Of `tries` random candidates and the best one's neighbours, the one with the highest FOIL gain.

    It holds on the row at `example`, unless that is -1. Returns it, or -1, with the good and bad rows it keeps.
    """
    all_good, all_bad = count_sides(table, relevant, relevant, label)
    before = (all_good + 0.5) / (all_good + bad_weight * all_bad + 1)
    best, best_gain, best_good, best_bad = END, 0.0, 0, 0
    for attempt in range(tries + 2 + tries // 4 if all_good and all_bad else 0):
        candidate = (
            random_candidate(table, rng_state) if attempt < tries or best == END else nudged(table, best, rng_state)
        )
        good, bad = count_sides(table, relevant, table.bits[candidate], label)
        if good * all_bad < bad * all_good:
            candidate, good, bad = candidate ^ 1, all_good - good, all_bad - bad
        lift = (good + 0.5) / ((good + bad_weight * bad + 1) * before)
        # log(x) is at most x - 1, which spares most candidates the logarithm.
        if good * (lift - 1) > best_gain and (example < 0 or has_row(table.bits[candidate], example)):
            gain = good * log(lift)
            if gain > best_gain:
                best, best_gain, best_good, best_bad = candidate, gain, good, bad
    return best, best_good, best_bad


@kernel
def seed_rules(
    table: CandidateTable, examples: Array, tries: int, relevant: Array, rules: Array, rng_state: Array
) -> None:
    """Fill `rules`: for each example, a rule that covers it, grown until it is fairly pure."""
    for index in range(len(examples)):
        rule, label = rules[index], table.class_of_word[examples[index] >> 6]
        rule[0] = END
        for _ in range(LONGEST):
            cover_rule(table, rule, table.everyone, relevant)
            candidate, good, bad = best_condition(table, relevant, label, examples[index], tries, 1.0, rng_state)
            if candidate == END or not add_condition(table, rule, candidate) or good > (2 + below(rng_state, 30)) * bad:
                break
