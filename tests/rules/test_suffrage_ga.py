import numpy as np
import pytest

from suffrage import SuffrageGAClassifier, read_table


@pytest.mark.parametrize("nominal", [False, True])
def test_solves_xor_among_noise(nominal, rng):
    X = rng.random((1600, 10))
    y = (X[:, 2] > 0.5) ^ (X[:, 7] > 0.5)
    X = np.where(X > 0.5, "yes", "no") if nominal else X
    model = SuffrageGAClassifier(random_state=0).fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.94


def test_a_small_class_keeps_its_rules(rng):
    X = rng.random((8000, 5))
    y = np.where(X[:, 0] > 0.99, "rare", np.where(X[:, 1] > 0.5, "a", "b"))
    model = SuffrageGAClassifier(random_state=0).fit(X, y)
    assert np.mean(model.predict(X[y == "rare"]) == "rare") > 0.9
    assert max(rule.fitness.values[0] for rule in model.population_ if rule.label == 2) > 0.4  # chance gives 0.01


def test_the_logbook_follows_the_run_and_ends_at_the_models_accuracy():
    data = read_table("segment-test")
    model = SuffrageGAClassifier(generations=30, random_state=0).fit(data.X, data.y)
    best, accuracy = model.logbook_.select("best_fitness", "train_accuracy")
    assert len(best) == 31 and best == sorted(best)
    assert accuracy[0] < accuracy[-1] == pytest.approx(model.score(data.X, data.y))
