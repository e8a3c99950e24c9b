"""Significance tests for comparing classifiers."""

from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd
from scipy import stats

from suffrage.data.columns import Array

ALPHA = 0.05
FEWEST_FOLDS, FEWEST_SEEDS, FEWEST_TABLES, FEWEST_COMPETITORS = 3, 3, 3, 3
MOST_PERMUTATIONS = 9999


def corrected_t_test(differences: Array, test_over_train: float) -> float:
    """The two-sided p of Nadeau and Bengio (2003), who widen the variance since training sets overlap."""
    mean, variance = differences.mean(), differences.var(ddof=1)
    if variance < 1e-24:
        return float(abs(mean) < 1e-12)
    t = mean / np.sqrt((1 / len(differences) + test_over_train) * variance)
    return float(2 * stats.t.sf(abs(t), len(differences) - 1))


def mann_whitney(own: Array, theirs: Array) -> tuple[float, float]:
    """Give the two-sided p, and Vargha and Delaney's A12: the chance that one of `own` is higher, with ties as half."""
    own, theirs = own.round(10), theirs.round(10)  # or the order of a sum would break ties
    if np.ptp([*own, *theirs]) == 0:
        return 1.0, 0.5
    # With ties, SciPy would approximate, and find three runs against three significant.
    is_small = comb(len(own) + len(theirs), len(own)) <= MOST_PERMUTATIONS
    test = stats.mannwhitneyu(own, theirs, method=stats.PermutationMethod(MOST_PERMUTATIONS) if is_small else "auto")
    return float(test.pvalue), float(test.statistic) / (len(own) * len(theirs))


def wilcoxon(differences: Array) -> tuple[float, float, float]:
    """The sums of the ranks of the gains and of the losses, and the two-sided p. Ties are left out."""
    differences = differences.round(10)  # or the order of a sum would break ties
    if not len(differences := differences[differences != 0]):
        return 0.0, 0.0, 1.0
    ranks = stats.rankdata(np.abs(differences))
    return ranks[differences > 0].sum(), ranks[differences < 0].sum(), float(stats.wilcoxon(differences).pvalue)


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


def rank_competitors(scores: pd.DataFrame) -> Ranking:
    """`scores` has a row a table and a column a competitor, and higher is better."""
    from scikit_posthocs import posthoc_nemenyi_friedman

    scores = scores.round(10)  # or the order of a sum would break ties
    n, k = scores.shape
    all_tied = (scores.nunique(axis=1) == 1).all()
    statistic, p = (0.0, 1.0) if all_tied else stats.friedmanchisquare(*scores.to_numpy().T)
    pairs = pd.DataFrame(posthoc_nemenyi_friedman(scores.to_numpy()).to_numpy(), scores.columns, scores.columns)
    critical = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    ranks = scores.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
    return Ranking(float(statistic), float(p), ranks, pairs, float(critical), n)
