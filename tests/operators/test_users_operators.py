"""Stock DEAP operators, and a fitness of the user's."""

from functools import partial

import numpy as np
import pytest
from deap import tools
from joblib import Parallel, delayed

from suffrage import (
    EvolvedTreeClassifier,
    RuleListClassifier,
    SuffrageGAClassifier,
    ThresholdTreeClassifier,
    read_table,
)

IRIS, SEGMENT = read_table("iris"), read_table("segment-test")
LEARNERS = [SuffrageGAClassifier, RuleListClassifier, ThresholdTreeClassifier, EvolvedTreeClassifier]


@pytest.mark.parametrize("wheel", [tools.selRoulette, tools.selStochasticUniversalSampling])
@pytest.mark.parametrize("fitness", [{}, {"fitness": lambda tp, fp, fn, tn: -fp - fn}])
@pytest.mark.parametrize("kind", LEARNERS)
def test_stock_wheels_spread_their_choice(kind, fitness, wheel):
    chosen = []

    def select(population, k):
        chosen.append((k, parents := wheel(population, k)))
        return parents

    kind(select=select, population_size=10, generations=2, random_state=0, **fitness).fit(SEGMENT.X, SEGMENT.y)
    assert len(chosen) == 2 and all(len(parents) == k and len(set(map(id, parents))) > 2 for k, parents in chosen)


@pytest.mark.parametrize("kind", LEARNERS[1:])
def test_a_users_fitness_steers_the_result(kind):
    def accuracy(fitness):
        return kind(fitness=fitness, random_state=0).fit(IRIS.X, IRIS.y).score(IRIS.X, IRIS.y)

    assert accuracy(lambda tp, fp, fn, tn: -tp) < 0.4 and accuracy(lambda tp, fp, fn, tn: -fp - fn) > 0.95


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_fitness_may_ask_for_the_individual_and_read_it(kind):
    def without_petal_width(tp, fp, fn, tn, individual, space):
        texts.append(space.text(individual))
        # Each use costs, so that the search gains by dropping them one at a time.
        return tp / (tp + fp + fn) - texts[-1].count("petalwidth") * (kind is not ThresholdTreeClassifier)

    texts = []
    model = kind(fitness=without_petal_width, generations=8, random_state=0).fit(IRIS.X, IRIS.y)
    assert any(text.startswith("IF ") and "petalwidth" in text for text in texts) and model.score(IRIS.X, IRIS.y) > 0.8
    assert kind in (SuffrageGAClassifier, ThresholdTreeClassifier) or "petalwidth" not in model.describe()


def test_seeds_hold_under_threads():
    def logbook(seed):
        stock = {"select": partial(tools.selTournament, tournsize=2), "mate": tools.cxTwoPoint}
        return SuffrageGAClassifier(generations=15, random_state=seed, **stock).fit(SEGMENT.X, SEGMENT.y).logbook_

    assert Parallel(4, backend="threading")(map(delayed(logbook), range(4))) == list(map(logbook, range(4)))


def test_noise_columns_do_not_wreck_the_rule_learners(rng):
    X = rng.random((3000, 300))
    steps = (5 * X[:, 0]).astype(int)
    for kind, y in ((SuffrageGAClassifier, steps), (RuleListClassifier, (steps + (X[:, 1] > 0.7)) % 5)):
        assert kind(random_state=0).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.9
    xor = np.not_equal(X[:, 70] > 0.5, X[:, 250] > 0.5)
    # About one run in eight misses the pair, wholly or in part. Chance is 0.5 however many are made.
    models = (SuffrageGAClassifier(random_state=seed).fit(X[:2000], xor[:2000]) for seed in range(3))
    assert any(model.score(X[2000:], xor[2000:]) > 0.9 for model in models)
