"""Which rows train and which test."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, train_test_split

from suffrage.data.columns import Array
from suffrage.data.dataset import Dataset
from suffrage.errors import UserError, unknown
from suffrage.parameters import check_value

Split = tuple[Array, Array]

TITLES = {
    "train": "training set (not held out)",
    "cv": "cross-validation",
    "repeated-cv": "repeated cross-validation",
    "split": "percentage split",
    "test": "separate test file",
}
TRAIN_SHARE = 0.66


@dataclass(frozen=True)
class Protocol:
    """One of TITLES. Cross-validation has at most `folds` folds, and `repeated-cv` shuffles `repeats` times."""

    name: str = "cv"
    folds: int = 10
    repeats: int = 10

    def __post_init__(self) -> None:
        if str(self.name) not in TITLES:
            raise unknown("protocol", self.name, TITLES)
        check_value("folds", self.folds)
        check_value("repeats", self.repeats)
        for setting, protocols in (("folds", ("cv", "repeated-cv")), ("repeats", ("repeated-cv",))):
            if getattr(self, setting) != getattr(Protocol, setting) and self.name not in protocols:
                raise UserError(f"{setting} applies only to {' and '.join(protocols)}")

    @property
    def label(self) -> str:
        if self == Protocol(self.name):
            return self.name
        return f"cv-{self.folds}" if self.name == "cv" else f"{self.name}-{self.repeats}x{self.folds}"

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        """Pairs of training and test rows. None separates a group. A test file's rows follow the table's."""
        rows, y = np.arange(len(data.y)), np.asarray(data.y)
        if self.name == "train":
            return [(rows, rows)]
        if self.name == "test":
            if data.test is None:
                raise UserError(f"the protocol test needs a test file for {data.name}; give it `test = FILE` in a grid")
            return [(rows, len(rows) + np.arange(len(data.test.y)))]
        if self.name == "cv":
            splits = _folds(data, self.folds, seed)
        elif self.name == "repeated-cv":
            shuffles = np.random.RandomState(seed)
            splits = [split for _ in range(self.repeats) for split in _folds(data, self.folds, shuffles)]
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


def _folds(data: Dataset, most: int, seed: int | np.random.RandomState) -> list[Split]:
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
