import numpy as np
import pytest

from helpers import bit_space, mixed_table, rule
from suffrage.operators.crossover import uniform
from suffrage.operators.mutation import flip_bits
from suffrage.operators.niching import same_class_pairs
from suffrage.operators.seeding import random_bits
from suffrage.operators.selection import universal_suffrage
from suffrage.operators.survival import elitism


def test_a_seeded_rule_covers_its_example_with_the_fewest_changes():
    space = bit_space(*mixed_table())
    for example in range(100):
        drawn = random_bits(space.length, np.random.default_rng(example))
        seeded = space.seed(example, np.random.default_rng(example))
        assert space.rows.unpack(space.cover([seeded])[0])[example]
        assert seeded.label == space.rows.y[example]
        for bit in np.flatnonzero(np.array(seeded) != drawn):
            undone = rule(seeded)
            undone[bit] ^= 1
            assert not space.rows.unpack(space.cover([undone])[0])[example]


def test_votes_follow_the_stated_probabilities(rng):
    # Half of the rows are a of class 0, a quarter b of class 0, and a quarter c of class 1.
    space = bit_space([["a"], ["a"], ["b"], ["c"]], [0, 0, 0, 1])
    only_a, a_or_b, wrong_class = rule([1, 0, 0, 0], 0, 3.0), rule([1, 1, 0, 0], 0, 1.0), rule([1, 1, 0, 0], 1, 9.0)
    elected = universal_suffrage([only_a, a_or_b, wrong_class], 20_000, space=space, rng=rng)
    shares = [np.mean([vote is r for vote in elected]) for r in (only_a, a_or_b, wrong_class)]
    assert shares == pytest.approx([0.5 * 0.75, 0.5 * 0.25 + 0.25, 0], abs=0.012)
    seeded = [vote for vote in elected if not vote.fitness.valid]
    assert len(seeded) / len(elected) == pytest.approx(0.25, abs=0.012)
    assert all(vote.label == 1 and vote[2] for vote in seeded)


def test_uniform_crossover_gives_a_child_and_its_complement(rng):
    first, second = uniform(rule([0] * 4000), rule([1] * 4000), rng=rng)
    assert np.all(np.array(first) + np.array(second) == 1)
    assert np.mean(first) == pytest.approx(0.5, abs=0.03)
    assert np.mean(np.diff(first) != 0) == pytest.approx(0.5, abs=0.03)


def test_mutation_flips_one_bit_on_average(rng):
    assert np.mean([sum(flip_bits(rule([0] * 50), rng=rng)[0]) for _ in range(4000)]) == pytest.approx(1, abs=0.06)


def test_elitism_keeps_each_classs_best_and_replaces_the_stated_share(rng):
    parents = [rule([0], 0, 0.9), rule([0], 1, 0.1), *(rule([0], 0, 0.5) for _ in range(10))]
    children = [rule([1], 0, 0.2) for _ in range(12)]
    survivors = elitism(parents, children, rng=rng, generation_gap=0.7, class_elites=True)
    assert len(survivors) == 12 and sum(r[0] for r in survivors) == 7
    assert survivors[0] is parents[0] and survivors[1] is parents[1]
    assert [r.label for r in elitism(parents, children, rng=rng)] == [0] * 12


def test_mates_share_a_class():
    assert list(same_class_pairs([rule([1], label) for label in (0, 1, 2, 0, 1, 0)])) == [(0, 3), (1, 4)]
