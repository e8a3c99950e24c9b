"""Any scikit-learn splitter as a protocol, under the same promise as ours: that the test rows are new."""

import warnings
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from suffrage.data.dataset import Dataset
from suffrage.data.splitting import Split
from suffrage.errors import UserError, naming
from suffrage.experiments.protocols import Protocol

MOST_SPLITS = 10_000


@dataclass(frozen=True, eq=False)
class Splitter(Protocol):
    name, title = "splitter", "scikit-learn splitter"
    splitter: Any
    called: str

    @property
    def label(self) -> str:
        return self.called

    @property
    def _takes_our_seed(self) -> bool:
        return getattr(self.splitter, "random_state", 0) is None and getattr(self.splitter, "shuffle", True)

    def fixed_folds(self, data: Dataset) -> bool:
        return not self._takes_our_seed

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        with naming(f"{data.name}: {self.called}"):
            splits = self._as_it_gives_them(data, seed)
            if not 0 < len(splits) <= MOST_SPLITS or not all(len(train) and len(test) for train, test in splits):
                raise UserError(f"it must give from 1 to {MOST_SPLITS:,} splits, each with rows to train and to test")
            return data.plan.adopt(splits)

    def _as_it_gives_them(self, data: Dataset, seed: int) -> list[Split]:
        splitter = deepcopy(self.splitter)
        if self._takes_our_seed:
            splitter.random_state = seed
        order = np.arange(len(data.y)) if data.times is None else np.argsort(data.times, kind="stable")
        groups = None if data.groups is None else data.groups[order]
        try:
            with warnings.catch_warnings(action="ignore"):  # that it ignores the groups, which is checked later
                splits = islice(splitter.split(data.X.iloc[order], data.y.iloc[order], groups), MOST_SPLITS + 1)
                return [(order[train], order[test]) for train, test in splits]
        except (ValueError, TypeError, IndexError) as error:
            raise UserError(str(error)) from None

    def describe(self, data: Dataset, splits: list[Split]) -> str:
        duplicates = "" if data.duplicates is None else ", with duplicates of a test row kept out of training"
        return f"{len(splits)} splits from {self.called}{duplicates}"
