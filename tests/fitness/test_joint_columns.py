"""Columns that say nothing alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from suffrage import EvolvedTreeClassifier, FuzzyRulesClassifier, RuleListClassifier, read_table
from suffrage.fitness.joint_columns import _binned, joint_columns

LEARNERS = [RuleListClassifier, EvolvedTreeClassifier, FuzzyRulesClassifier]


def joint(name):
    data = read_table(name)
    return joint_columns(data.X.to_numpy(float), [False] * data.X.shape[1], data.y.to_numpy(int))


def test_the_statistic_is_pearsons(rng):
    X, y = rng.integers(3, size=(500, 3)), rng.integers(3, size=500)
    statistics, freedoms = _binned(X, [False] * 3, y, 1).statistics((0,))
    expected = chi2_contingency(pd.crosstab([X[:, 0], X[:, 2]], y))
    assert statistics[1] == pytest.approx(expected.statistic)
    assert freedoms[1] == expected.dof


@pytest.mark.parametrize(
    ("name", "columns"), [("epistasis:2of100", 2), ("epistasis:3of30", 3), ("parity:5of10", 5), ("multiplexer:135", 7)]
)
def test_the_first_set_is_the_one_that_matters(name, columns):
    assert sorted(joint(name)[0]) == list(range(columns))


def test_random_labels_and_main_effects_give_no_set(rng):
    X = rng.normal(size=(2000, 30))
    assert joint_columns(X, [False] * 30, rng.integers(2, size=2000)) == []
    assert joint_columns(X, [False] * 30, (X[:, :3].sum(axis=1) > rng.logistic(size=2000)).astype(int)) == []


def test_columns_that_a_greedy_step_would_find_give_no_set(rng):
    X = rng.random((20_000, 6))
    in_a_corner = (X[:, 0] > 0.75) & (X[:, 1] < 0.25)
    assert joint_columns(X, [False] * 6, in_a_corner.astype(int)) == []
    # Here the first column shows alone, and the second does not.
    either = ((X[:, 0] > 0.5) != (X[:, 1] > 0.75)).astype(int)
    assert joint_columns(X, [False] * 6, either) == [(0, 1)]


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    ("name", "repeats"), [("parity:2", 1), ("parity:2of3", 1), ("parity:2", 100), ("parity:4of9", 1)]
)
def test_an_exactly_balanced_design_is_solved(learner, name, repeats):
    data = read_table(name)
    X, y = pd.concat([data.X] * repeats), pd.concat([data.y] * repeats)
    assert learner(random_state=0).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("learner", [RuleListClassifier, EvolvedTreeClassifier])
@pytest.mark.parametrize("name", ["parity:3", "parity:6"])
def test_a_design_with_one_row_a_cell_is_solved_where_conditions_are_free(learner, name):
    data = read_table(name)
    assert learner(penalty=0, random_state=0).fit(data.X, data.y).score(data.X, data.y) == 1


def test_a_few_rows_that_fit_a_pair_by_chance_give_no_set():
    assert joint("parity:2") == [(0, 1)]
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [1, 1]])
    assert joint_columns(X, [False] * 2, X.sum(axis=1) % 2) == []


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_pair_is_found_among_a_hundred_columns(learner):
    data = read_table("epistasis:2of100")
    assert learner(random_state=0).fit(data.X, data.y).score(data.test.X, data.test.y) > 0.97


def test_a_tree_solves_a_multiplexer_whose_columns_are_shuffled(rng):
    data = read_table("multiplexer:70")
    columns = rng.permutation(data.X.columns)
    tree = EvolvedTreeClassifier(generations=0, population_size=1, random_state=0).fit(data.X[columns], data.y)
    assert tree.score(data.test.X[columns], data.test.y) == 1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_fuzzy_rules_find_next_to_nothing_in_a_wide_table_of_noise(n_classes, rng):
    X, y = rng.integers(3, size=(1600, 100)), rng.integers(n_classes, size=1600)
    assert FuzzyRulesClassifier(random_state=0).fit(X, y).n_conditions_ <= 3
