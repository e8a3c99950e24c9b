"""Which rows train and which test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from suffrage.constraints import check_value
from suffrage.data.dataset import Dataset
from suffrage.errors import UserError, naming, unknown
from suffrage.experiments import splitting
from suffrage.experiments.splitting import Split, TooFewRows

TITLES = {
    "train": "training set (not held out)",
    "cv": "cross-validation",
    "repeated-cv": "repeated cross-validation",
    "split": "percentage split",
    "test": "separate test file",
}
LOG_FOLDS = 5  # by default, since only half of a log is tested
_APPLIES_TO = {"folds": ("cv", "repeated-cv"), "repeats": ("repeated-cv",), "share": ("split",)}


@dataclass(frozen=True)
class Protocol:
    """One of TITLES. Cross-validation has at most `folds` folds, `repeated-cv` shuffles `repeats` times, and
    `split` trains on `share` of the rows."""

    name: str = "cv"
    folds: int = 10
    repeats: int = 10
    share: float = 0.66

    def __post_init__(self) -> None:
        if str(self.name) not in TITLES:
            raise unknown("protocol", self.name, TITLES)
        for setting, protocols in _APPLIES_TO.items():
            check_value(setting, getattr(self, setting))
            if getattr(self, setting) != getattr(Protocol, setting) and self.name not in protocols:
                raise UserError(f"{setting} applies only to {' and '.join(protocols)}")

    @property
    def label(self) -> str:
        if self == Protocol(self.name):
            return self.name
        details = {"cv": self.folds, "split": f"{100 * self.share:g}"}
        return f"{self.name}-{details.get(self.name, f'{self.repeats}x{self.folds}')}"

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        """Pairs of training and test rows. None separates a group. A test file's rows follow the table's."""
        rows, y = np.arange(len(data.y)), np.asarray(data.y)
        if self.name == "train":
            return [(rows, rows)]
        if self.name == "test":
            if data.test is None:
                raise UserError(f"the protocol test needs a test file for {data.name}; give it `test = FILE` in a grid")
            return [(rows, len(rows) + np.arange(len(data.test.y)))]
        with naming(data.name):
            splits = self._forward(data) if data.times is not None else self._shuffled(data, seed)
            if data.named_groups is not None and data.copies is not None:
                splits = [splitting.without_copies(split, data.copies) for split in splits]
            learnable = [(train, test) for train, test in splits if len(pd.unique(y[train])) > 1]
            # A log may begin before its first fault. Its folds then begin after it.
            if not learnable or (data.times is None and len(learnable) < len(splits)):
                raise TooFewRows("rows" if data.times is None else "early rows", pd.Series(y).value_counts().idxmin())
        return learnable

    def _forward(self, data: Dataset) -> list[Split]:
        assert data.times is not None
        if self.name == "split":
            return splitting.forward_splits(data.times, np.array([self.share]), data.groups)
        return splitting.forward_folds(
            data.times, data.groups, LOG_FOLDS if self.folds == Protocol.folds else self.folds
        )

    def _shuffled(self, data: Dataset, seed: int) -> list[Split]:
        y = np.asarray(data.y)
        if self.name == "split":
            return [splitting.stratified_split(y, data.groups, self.share, seed)]
        shuffles, splits = np.random.RandomState(seed), []
        for _ in range(self.repeats if self.name == "repeated-cv" else 1):
            if data.named_groups is None:
                splits += splitting.stratified_folds(y, self.folds, shuffles, data.copies)
            else:
                splits += splitting.grouped_folds(y, data.named_groups, self.folds, shuffles)
        return splits

    def describe(self, data: Dataset, splits: list[Split]) -> str:
        """What was really done, in words that follow "by"."""
        if self.name in ("train", "test"):
            return f"the {TITLES[self.name]}"
        if self.name == "split":
            ((train, test),) = splits
            rows = (
                "the first {} rows to train and the {} after them"
                if data.times is not None
                else "{} rows to train and {}"
            )
            text = f"a split with {rows.format(len(train), len(test))} to test"
        elif data.times is not None:
            text = f"{len(splits)}-fold forward validation in time, each fold trained on the past"
        else:
            repeats = self.repeats if self.name == "repeated-cv" else 1
            text = f"{f'{repeats} x ' * (repeats > 1)}{len(splits) // repeats}-fold cross-validation"
        if data.groups is None:
            return text
        return f"{text}, with {'copies of a row' if data.named_groups is None else 'each group'} kept together"
