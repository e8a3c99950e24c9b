"""Which rows train and which test."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, train_test_split

from suffrage.data.columns import Array
from suffrage.data.dataset import Dataset
from suffrage.errors import UserError, unknown

Split = tuple[Array, Array]

TITLES = {"train": "training set (not held out)", "cv": "cross-validation", "split": "percentage split"}
TRAIN_SHARE = 0.66


@dataclass(frozen=True)
class Protocol:
    """`train`, `cv` or `split`. Cross-validation has at most `folds` folds."""

    name: str = "cv"
    folds: int = 10

    def __post_init__(self) -> None:
        if self.name not in TITLES:
            raise unknown("protocol", self.name, TITLES)

    @property
    def label(self) -> str:
        return self.name

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        """Pairs of training and test rows. None separates a group."""
        rows, y = np.arange(len(data.y)), np.asarray(data.y)
        if self.name == "train":
            return [(rows, rows)]
        if self.name == "cv":
            splits = _folds(data, self.folds, seed)
        elif data.groups is None and pd.Series(y).value_counts().min() > 2:
            train, test = train_test_split(rows, train_size=TRAIN_SHARE, stratify=y, random_state=seed)
            splits = [(np.sort(train), np.sort(test))]
        else:
            splits = _folds(data, round(1 / (1 - TRAIN_SHARE)), seed)[:1]
        if any(len(pd.unique(y[train])) < 2 for train, _ in splits):
            raise _too_few(data, "rows", pd.Series(y).value_counts().idxmin())
        return splits


def _too_few(data: Dataset, units: str, label: object) -> UserError:
    return UserError(
        f"{data.name}: class {label!r} has too few {units} to hold any out; "
        "add more, or use `fit --no-validate` or the protocol `train`"
    )


def _folds(data: Dataset, most: int, seed: int) -> list[Split]:
    y = pd.Series(np.asarray(data.y))
    if data.groups is None:
        groups, sizes = None, y.value_counts()
        splitter, count, units = StratifiedKFold, sizes.max(), "rows"
    else:
        groups = pd.factorize(data.groups)[0]
        sizes = pd.Series(groups).groupby(y).nunique()
        splitter, count, units = StratifiedGroupKFold, sizes.min(), "groups"
    if count < 2:
        raise _too_few(data, units, sizes.idxmin())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splits = splitter(min(most, count), shuffle=True, random_state=seed).split(y, y, groups)
        return [(train, test) for train, test in splits if len(test)]
