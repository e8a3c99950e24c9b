"""Dividing rows so that the test rows are new: no copy, no row of the same group, and nothing from the past."""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, train_test_split

from suffrage.data.columns import Array
from suffrage.errors import UserError

Split = tuple[Array, Array]
Seed = int | np.random.RandomState

# Shares of a log. The rows just after a fit are so like its last ones that they would flatter it.
FIRST_TESTED, GAP = 0.5, 0.1
MOST_GROUPS_TO_BALANCE = 2000


class TooFewRows(UserError):
    def __init__(self, units: str, label: object) -> None:
        super().__init__(
            f"class {label!r} has too few {units} to hold any out; "
            "add more, or use `fit --no-validate` or the protocol `train`"
        )


def stratified_folds(y: Array, most: int, seed: Seed, copies: Array | None = None) -> list[Split]:
    """scikit-learn's shuffled folds of the distinct rows, with each copy in its original's."""
    units = np.arange(len(y)) if copies is None else pd.factorize(copies)[0]
    labels = y[np.unique(units, return_index=True)[1]]
    sizes = pd.Series(labels).value_counts()
    if sizes.max() < 2:
        raise TooFewRows("rows" if copies is None else "different rows", sizes.idxmin())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        folds = list(StratifiedKFold(min(most, sizes.max()), shuffle=True, random_state=seed).split(labels, labels))
    return [_held_out(np.isin(units, test)) for _, test in folds]


def grouped_folds(y: Array, groups: Array, most: int, seed: Seed) -> list[Split]:
    groups = pd.factorize(groups)[0]
    sizes = pd.Series(groups).groupby(y).nunique()
    if sizes.min() < 2:
        raise TooFewRows("groups", sizes.idxmin())
    if groups.max() > MOST_GROUPS_TO_BALANCE:  # so many balance out by themselves
        return stratified_folds(y, most, seed, groups)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splits = StratifiedGroupKFold(min(most, sizes.min()), shuffle=True, random_state=seed).split(y, y, groups)
        return [(train, test) for train, test in splits if len(test)]


def _held_out(is_test: Array) -> Split:
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def stratified_split(y: Array, groups: Array | None, share: float, seed: int) -> Split:
    """As near to `share` as the groups allow, with every class in training, and then as stratified as they allow."""
    sizes = pd.Series(y).value_counts()
    if groups is None and sizes.min() > 2 and len(sizes) <= min(share, 1 - share) * len(y):
        train, test = train_test_split(np.arange(len(y)), train_size=share, stratify=y, random_state=seed)
        return np.sort(train), np.sort(test)
    units, labels = np.arange(len(y)) if groups is None else pd.factorize(groups)[0], pd.factorize(y)[0]
    if not units.any():
        raise TooFewRows("groups", sizes.idxmin())
    counts = np.zeros((units.max() + 1, len(sizes)))
    np.add.at(counts, (units, labels), 1)
    rng, best = np.random.default_rng(seed), None
    for _ in range(int(np.clip(1e6 / counts.size, 1, 1000))):
        order = rng.permutation(len(counts))
        trained = np.cumsum(counts[order], axis=0)[:-1]
        absent = (trained == 0).sum(axis=1)
        off_size = np.abs(trained.sum(axis=1) / len(y) - share).round(2)
        off_balance = np.abs(trained / counts.sum(axis=0) - share).mean(axis=1)
        cut = np.lexsort((off_balance, off_size, absent))[0]
        if best is None or (absent[cut], off_size[cut], off_balance[cut]) < best[0]:
            best = (absent[cut], off_size[cut], off_balance[cut]), order[cut + 1 :]
        if not best[0][0] and not best[0][1] and best[0][2] < 0.02:
            break
    assert best is not None
    return _held_out(np.isin(units, best[1]))


def forward_splits(times: Array, shares: Array, groups: Array | None, gap: float = 0.0) -> list[Split]:
    """Cut a log where these `shares` of its rows have passed. Each stretch tests a fit that ends `gap` before it."""
    moments, counts = np.unique(times, return_counts=True)
    passed = (np.cumsum(counts) / len(times))[:-1]
    if not len(passed):
        raise UserError("every row has the same time, so none can be held out; see --time")
    cuts, splits = np.unique([np.abs(passed - share).argmin() for share in shares]), []
    for fold, (cut, stop) in enumerate(zip(cuts, [*cuts[1:], -1], strict=True)):
        past = times <= moments[np.abs(passed - (passed[cut] - gap)).argmin()]
        next_stretch = (times > moments[cut]) & (times <= moments[stop])
        if groups is not None:
            codes = pd.factorize(groups)[0]
            tested = np.unique(codes[next_stretch])
            if np.isin(codes[past], tested).mean() > 0.5:  # groups that run side by side take turns to be new
                turns = min(3, len(tested))
                tested = tested[fold % turns :: turns]
            past, next_stretch = past & ~np.isin(codes, tested), next_stretch & np.isin(codes, tested)
        splits.append((np.flatnonzero(past), np.flatnonzero(next_stretch)))
    return splits


def forward_folds(times: Array, groups: Array | None, most: int) -> list[Split]:
    return forward_splits(times, np.linspace(FIRST_TESTED, 1, most + 1)[:-1], groups, GAP)


def without_copies(split: Split, copies: Array) -> Split:
    """Where folds follow other groups, a copy of a test row is kept out of training."""
    train, test = split
    return train[~np.isin(copies[train], copies[test])], test


def independent_cases(rows: Array, groups: Array | None) -> float:
    """Rows, or with groups their effective number (Kish's), which is lower where a few groups hold most rows."""
    if groups is None or not len(rows):
        return float(len(rows))
    sizes = pd.Series(groups[rows]).value_counts().to_numpy()
    return float(sizes.sum() ** 2 / (sizes**2).sum())
