"""Each test of significance against SciPy's exact form, on tied data."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from suffrage.experiments.reporting import statistics
from suffrage.experiments.reporting.statistics import mann_whitney, rank_competitors, wilcoxon

EVERY_PERMUTATION = stats.PermutationMethod(np.inf)


def test_ten_perfect_runs_against_six_are_not_significant():
    p, a12 = mann_whitney(np.ones(10), np.array([1.0] * 6 + [0.5] * 4))
    assert p == pytest.approx(0.0867, abs=1e-4)
    assert a12 == 0.7


@pytest.mark.parametrize(("n_own", "n_theirs", "n_values"), [(3, 3, 2), (8, 8, 2), (9, 6, 4), (7, 7, 1000)])
def test_mann_whitney_is_exact(n_own, n_theirs, n_values):
    rng = np.random.default_rng(n_own)
    own, theirs = rng.integers(n_values, size=n_own) + 1.0, rng.integers(n_values, size=n_theirs) + 0.0
    exact = stats.mannwhitneyu(own, theirs, method=EVERY_PERMUTATION).pvalue
    assert mann_whitney(own, theirs)[0] == pytest.approx(exact)
    assert mann_whitney(theirs, own)[0] == pytest.approx(exact)


def test_many_runs_are_permuted_with_a_seed():
    n = statistics.MOST_EXACT_RUNS // 2 + 1
    own, theirs = np.ones(n), np.array([1.0] * (n - 4) + [0.5] * 4)
    p, _ = mann_whitney(own, theirs)
    assert p == pytest.approx(stats.fisher_exact([[n, 0], [n - 4, 4]]).pvalue, abs=0.01)
    assert mann_whitney(own, theirs)[0] == p


@pytest.mark.parametrize(("n", "n_values"), [(4, 2), (14, 2), (9, 1000)])
def test_wilcoxon_is_exact(n, n_values):
    rng = np.random.default_rng(n)
    differences = rng.integers(1, n_values + 1, size=n) * rng.choice([-1.0, 1.0], size=n, p=[0.25, 0.75])
    ranks = stats.rankdata(np.abs(differences)) * np.sign(differences)
    exact = stats.permutation_test(
        (ranks,), np.sum, permutation_type="samples", vectorized=True, n_resamples=np.inf
    ).pvalue
    gains, losses, p = wilcoxon(np.append(differences, 0))
    assert p == pytest.approx(exact)
    assert gains - losses == ranks.sum()


def test_friedman_is_exact_on_few_tables_with_ties():
    scores = [(1, 1, 0.5), (1, 0.9, 0.5), (1, 0.5, 0.5)]
    shuffles = np.array(list(product(*map(permutations, scores))))
    shuffled = np.array([stats.friedmanchisquare(*shuffle.T).statistic for shuffle in shuffles])
    ranking = rank_competitors(pd.DataFrame(scores))
    assert ranking.p == pytest.approx(np.mean(shuffled >= ranking.statistic - 1e-9))


def test_friedman_is_near_chi_squared_on_many_tables():
    scores = np.random.default_rng(0).random((60, 4)) + np.array([0, 0, 0, 0.1])
    expected = stats.friedmanchisquare(*scores.T).pvalue
    assert rank_competitors(pd.DataFrame(scores)).p == pytest.approx(expected, abs=0.02)
