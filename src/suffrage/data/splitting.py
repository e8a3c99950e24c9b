"""The one plan that divides a table's rows, so that the test rows are as new as tomorrow's will be."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from suffrage.data.columns import Array
from suffrage.data.weighing import effective_count
from suffrage.errors import UserError

Split = tuple[Array, Array]
Seed = int | np.random.RandomState

# Shares of a log. The rows just after a fit are so like its last ones that they would flatter it.
FIRST_TESTED, GAP = 0.5, 0.1
EARLIEST_TESTED = 0.1
STRETCH_MARGIN = 0.01  # the share of the file, on each side of a tested stretch, that is kept out of training
MOST_GROUPS_TO_BALANCE = 2000
_FEW_ROWS_WARNINGS = "The least populated class|The number of unique classes"


class TooFewRows(UserError):
    def __init__(self, units: str, label: object) -> None:
        ungrouped = "`--group none`, " if units == "groups" else ""
        super().__init__(
            f"class {label!r} has too few {units} to hold any out; "
            f"add more, or use {ungrouped}`fit --no-validate` or the protocol `train`"
        )


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """What is known about how rows depend on each other. It makes every split, and counts independent rows.

    Parameters
    ----------
    y : array
        The labels.
    groups : array, optional
        Rows that share a value are never on both sides of a split.
    times : array, optional
        Each row's rank in time. Splits then train on the past.
    duplicates : array, optional
        A number that only the duplicates of a row share.
    weights : array, optional
        What each row counts for. All are above zero.
    group_name : str
        What one group is called in `describe`.
    in_stretches : bool
        Whether the groups are stretches of the file, whose neighbouring rows are alike.
    """

    y: Array
    groups: Array | None = None
    times: Array | None = None
    duplicates: Array | None = None
    weights: Array | None = None
    group_name: str = "group"
    in_stretches: bool = False

    @property
    def is_log(self) -> bool:
        return self.times is not None

    def folds(self, most: int, seed: Seed) -> list[Split]:
        """Up to `most` folds: forward in time, or else by group, or else shuffled."""
        if self.times is not None:
            first = _first_tested(self.y, self.times)
            cuts = np.linspace(first, 1, most + 1)[:-1]
            return self._learnable(_forward_splits(self.times, cuts, self.groups, GAP * first / FIRST_TESTED))
        if self.groups is None:
            return self._learnable(_stratified_folds(self.y, most, seed, self.duplicates))
        if self.in_stretches:
            return self._learnable(_stretch_folds(self.groups))
        return self._learnable(_grouped_folds(self.y, self.groups, most, seed))

    def holdout(self, share: float, seed: int) -> list[Split]:
        """One split, which trains on about `share` of the rows."""
        if self.times is not None:
            return self._learnable(_forward_splits(self.times, np.array([share]), self.groups))
        together = self.duplicates if self.groups is None else self.groups
        return self._learnable([_stratified_split(self.y, together, share, seed)])

    def inner_folds(self, most: int, seed: int) -> list[Split]:
        """Folds that test enough of both classes, True and False, to set a decision threshold on. There may be none.

        The strictest way of holding out comes first, and each later one gives up some of its protection.
        """
        plans = [self] if self.times is not None and _first_tested(self.y, self.times) == FIRST_TESTED else []
        if self.groups is not None:
            plans.append(replace(self, times=None))
        if self.times is not None:
            plans.append(replace(self, times=None, groups=_parts_of_each_class(self.y, self.times, most)))
        plans.append(replace(self, times=None, groups=None))
        for plan in plans:
            try:
                splits = plan.folds(most, seed)
            except UserError:
                continue
            tested = self.y[np.concatenate([test for _, test in splits])]
            if not tested.all() and 3 * tested.sum() >= self.y.sum():
                return splits
        return []

    def folds_of_every_row(self, most: int, seed: int) -> list[Split]:
        """Folds that test each row once, by group where every class has two groups. There may be none."""
        for plan in (replace(self, times=None, in_stretches=False), replace(self, times=None, groups=None)):
            with suppress(UserError):
                return plan.folds(most, seed)
        return []

    def adopt(self, splits: list[Split]) -> list[Split]:
        """Splits that someone else made, without duplicates of a test row in training. Other leaks are refused."""
        for train, test in splits:
            if np.isin(test, train).any():
                raise UserError("it tests rows that it trains on")
            if self.times is not None and self.times[train].max() > self.times[test].min():
                raise UserError('this is a log, and it trains on the future; use TimeSeriesSplit, or set time = "none"')
            if self.groups is not None and set(self.groups[train]) & set(self.groups[test]):
                raise UserError("it puts rows of one group on both sides; use a splitter such as StratifiedGroupKFold")
        return self._without_duplicates(splits)

    def _without_duplicates(self, splits: list[Split]) -> list[Split]:
        if (originals := self.duplicates) is None:
            return splits
        return [(train[~np.isin(originals[train], originals[test])], test) for train, test in splits]

    def _learnable(self, splits: list[Split]) -> list[Split]:
        """With no duplicate of a test row in training, and two classes to learn from."""
        learnable = [split for split in self._without_duplicates(splits) if len(pd.unique(self.y[split[0]])) > 1]
        # A log may begin before its first fault. Its folds then begin after it.
        if not learnable or (len(learnable) < len(splits) and not self.is_log and not self.in_stretches):
            raise TooFewRows("early rows" if self.is_log else "rows", pd.Series(self.y).value_counts().idxmin())
        return learnable

    def weights_of(self, rows: Array) -> Array:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def distinct_rows(self, rows: Array) -> float:
        """How many equally heavy rows these are worth, if a row and its duplicates are one."""
        return effective_count(rows if self.duplicates is None else self.duplicates[rows], self.weights_of(rows))

    def independent_rows(self, rows: Array) -> float:
        """How many independent rows these are worth. A group counts once, and so does a spell of one class."""
        count = self.distinct_rows(rows)
        if self.groups is not None and not self.in_stretches:
            count = min(count, effective_count(self.groups[rows], self.weights_of(rows)))
        if self.is_log or self.in_stretches:
            fewest = len(set(self.groups[rows])) if self.in_stretches and self.groups is not None else 1
            count = min(count, max(fewest, len(rows) * self._share_of_class_changes()))
        return count

    def _share_of_class_changes(self) -> float:
        """How often the class changes from one row to the next, over how often it would among independent rows."""
        y = self.y if self.times is None else self.y[np.argsort(self.times, kind="stable")]
        by_chance = 1 - float((pd.Series(y).value_counts(normalize=True) ** 2).sum())
        share = float(np.mean(y[1:] != y[:-1])) / by_chance if by_chance else 1.0
        return 1.0 if share > 0.8 else share  # so small a shortfall is chance

    def describe_folds(self, n_folds: int) -> str:
        if self.is_log:
            return f"{n_folds}-fold forward validation in time, each trained on the past{self.kept_together()}"
        return f"{n_folds}-fold cross-validation{self.kept_together()}"

    def describe_holdout(self, split: Split) -> str:
        later = "later ones " if self.is_log else ""
        return f"a split with {len(split[0])} rows to train and {len(split[1])} {later}to test{self.kept_together()}"

    def kept_together(self) -> str:
        """A clause to end a description with, or nothing."""
        if self.groups is not None:
            return f", with each {self.group_name} kept together"
        return "" if self.duplicates is None else ", with duplicates of a row kept together"


def _held_out(is_test: Array) -> Split:
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _stratified_folds(y: Array, most: int, seed: Seed, together: Array | None) -> list[Split]:
    """scikit-learn's shuffled folds of the first rows of each unit that stays `together`."""
    from sklearn.model_selection import StratifiedKFold  # late, since predicting never splits

    units = np.arange(len(y)) if together is None else pd.factorize(together)[0]
    labels = y[np.unique(units, return_index=True)[1]]
    sizes = pd.Series(labels).value_counts()
    if sizes.max() < 2:
        raise TooFewRows("rows" if together is None else "different rows", sizes.idxmin())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _FEW_ROWS_WARNINGS)
        folds = list(StratifiedKFold(min(most, sizes.max()), shuffle=True, random_state=seed).split(labels, labels))
    return [_held_out(np.isin(units, test)) for _, test in folds]


def _grouped_folds(y: Array, groups: Array, most: int, seed: Seed) -> list[Split]:
    from sklearn.model_selection import StratifiedGroupKFold  # late, since predicting never splits

    groups = pd.factorize(groups)[0]
    sizes = pd.Series(groups).groupby(y).nunique()
    if sizes.min() < 2:
        raise TooFewRows("groups", sizes.idxmin())
    if groups.max() > MOST_GROUPS_TO_BALANCE:  # so many balance out by themselves
        return _stratified_folds(y, most, seed, groups)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _FEW_ROWS_WARNINGS)
        splits = StratifiedGroupKFold(min(most, sizes.min()), shuffle=True, random_state=seed).split(y, y, groups)
        return [(train, test) for train, test in splits if len(test)]


def _stretch_folds(stretches: Array) -> list[Split]:
    margin, splits = round(STRETCH_MARGIN * len(stretches)), []
    for stretch in np.unique(stretches):
        is_test = stretches == stretch
        is_near = pd.Series(is_test).rolling(2 * margin + 1, center=True, min_periods=1).max().to_numpy(bool)
        splits.append((np.flatnonzero(~is_near), np.flatnonzero(is_test)))
    return splits


def _parts_of_each_class(y: Array, order: Array, n_parts: int) -> Array:
    """Each class's rows, in this order, cut into equal parts that are numbered from 0."""
    places = pd.Series(order).groupby(y).rank(method="min", pct=True).to_numpy()
    return np.asarray(np.ceil(places * n_parts).astype(int) - 1)


def stretches_of(y: Array, n_stretches: int) -> Array:
    """Number the rows by their stretch of the file. A file that is sorted by class is cut within each class."""
    positions, changes = np.arange(len(y)), np.flatnonzero(y[1:] != y[:-1]) + 1
    if len(changes) < 2 * len(pd.unique(y)):
        return _parts_of_each_class(y, positions, n_stretches)
    # A cut moves to a change of class nearby, so that it parts no spell of one class.
    length = len(y) / n_stretches
    even = length * np.arange(1, n_stretches)
    nearest = changes[np.abs(changes[:, None] - even).argmin(axis=0)]
    return np.searchsorted(np.where(np.abs(nearest - even) < length / 2, nearest, even), positions, side="right")


def _stratified_split(y: Array, groups: Array | None, share: float, seed: int) -> Split:
    """As near to `share` as the groups allow, with every class in training, and then as stratified as they allow."""
    from sklearn.model_selection import train_test_split  # late, since predicting never splits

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


def _first_tested(y: Array, times: Array) -> float:
    """Where a log's tests begin: halfway or, if its rarest class comes early, halfway through that class."""
    places = pd.Series(times).rank(pct=True)[y == pd.Series(y).value_counts().idxmin()]
    if (places > FIRST_TESTED).mean() >= 1 / 3:
        return FIRST_TESTED
    return max(EARLIEST_TESTED, float(places.median()))


def _forward_splits(times: Array, shares: Array, groups: Array | None, gap: float = 0.0) -> list[Split]:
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
