"""Significance tests for comparing classifiers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from suffrage.data.columns import Array

ALPHA = 0.05
FEWEST_FOLDS, FEWEST_SEEDS, FEWEST_TABLES, FEWEST_COMPETITORS = 3, 3, 3, 3
MOST_EXACT_RUNS = 120  # of both competitors together; counting every split takes the fourth power of this
PERMUTATIONS = 19_999


def corrected_t_test(differences: Array, test_over_train: float) -> float:
    """The two-sided p of Nadeau and Bengio (2003), who widen the variance since training sets overlap."""
    mean, variance = differences.mean(), differences.var(ddof=1)
    if variance < 1e-24:
        return float(abs(mean) < 1e-12)
    t = mean / np.sqrt((1 / len(differences) + test_over_train) * variance)
    return float(2 * stats.t.sf(abs(t), len(differences) - 1))


def _two_sided(ways: Array, observed: int) -> float:
    """Double the smaller tail, as SciPy does. `ways` counts the outcomes that give each sum of doubled ranks."""
    tail = min(ways[: observed + 1].sum(), ways[observed:].sum())
    return float(min(1.0, 2 * tail / ways.sum()))


def _doubled_ranks(values: Array) -> Array:
    """Rank the values and double the ranks, so that the mean ranks of ties are whole numbers too."""
    return np.asarray(2 * stats.rankdata(values), dtype=int)


def mann_whitney(own: Array, theirs: Array) -> tuple[float, float]:
    """Give the two-sided p, and Vargha and Delaney's A12: the chance that one of `own` is higher, with ties as half."""
    own, theirs = own.round(10), theirs.round(10)  # or the order of a sum would break ties
    if np.ptp([*own, *theirs]) == 0:
        return 1.0, 0.5
    a12 = float(stats.mannwhitneyu(own, theirs).statistic) / (len(own) * len(theirs))
    if len(own) + len(theirs) > MOST_EXACT_RUNS:
        method = stats.PermutationMethod(PERMUTATIONS, batch=1000, rng=np.random.default_rng(0))
        return float(stats.mannwhitneyu(own, theirs, method=method).pvalue), a12
    # SciPy's exact method ignores ties and its approximation overstates them, so we count the splits ourselves.
    ranks = _doubled_ranks(np.concatenate([own, theirs]))
    ways = np.zeros((len(own) + 1, ranks.sum() + 1))  # by the number of runs chosen, and the sum of their ranks
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return _two_sided(ways[-1], ranks[: len(own)].sum()), a12


def wilcoxon(differences: Array) -> tuple[float, float, float]:
    """Give the sums of the ranks of the gains and of the losses, and the exact two-sided p. Zeros are left out."""
    differences = differences.round(10)  # or the order of a sum would break ties
    if not len(differences := differences[differences != 0]):
        return 0.0, 0.0, 1.0
    ranks = _doubled_ranks(np.abs(differences))
    ways = np.zeros(ranks.sum() + 1)  # by the sum of the ranks of the gains
    ways[0] = 1
    for rank in ranks:
        ways[rank:] += ways[:-rank].copy()
        ways /= 2  # Shares do not overflow, as counts would.
    gains, losses = ranks[differences > 0].sum(), ranks[differences < 0].sum()
    return gains / 2, losses / 2, _two_sided(ways, gains)


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1)).clip(max=1)
    return list(adjusted[np.argsort(order)].tolist())


@dataclass(frozen=True)
class Ranking:
    """Friedman's test, the mean `ranks` with 1 the best, and Nemenyi's p-values and critical difference."""

    statistic: float
    p: float
    ranks: pd.Series
    pairs: pd.DataFrame
    critical_difference: float
    n_tables: int


def _friedman_p(ranks: Array) -> float:
    """Shuffle the ranks within each table, since the chi-squared distribution fits few tables and ties badly."""

    def spread(*competitors: Array, axis: int) -> Array:
        return np.asarray(sum(own.sum(axis=axis) ** 2 for own in competitors))

    test = stats.permutation_test(
        ranks.T,
        spread,
        permutation_type="samples",
        vectorized=True,
        n_resamples=PERMUTATIONS,
        batch=1000,
        alternative="greater",
        rng=np.random.default_rng(0),
    )
    return float(test.pvalue)


def rank_competitors(scores: pd.DataFrame) -> Ranking:
    """`scores` has a row a table and a column a competitor, and higher is better."""
    from scikit_posthocs import posthoc_nemenyi_friedman

    scores = scores.round(10)  # or the order of a sum would break ties
    n, k = scores.shape
    all_tied = (scores.nunique(axis=1) == 1).all()
    statistic = 0.0 if all_tied else stats.friedmanchisquare(*scores.to_numpy().T).statistic
    pairs = pd.DataFrame(posthoc_nemenyi_friedman(scores.to_numpy()).to_numpy(), scores.columns, scores.columns)
    critical = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    ranks = scores.rank(axis=1, ascending=False)
    mean_ranks = ranks.mean().sort_values(kind="stable")
    return Ranking(float(statistic), _friedman_p(ranks.to_numpy()), mean_ranks, pairs, float(critical), n)
