"""Which rows train and which test."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from suffrage.constraints import Limit, number, whole
from suffrage.data.dataset import Dataset
from suffrage.data.problems import is_problem
from suffrage.data.splitting import Split
from suffrage.errors import UserError, listed, naming, unknown

LOG_FOLDS = 5  # by default, since only half of a log is tested
OVERLAP = "contains the training rows"  # said of a MONK problem's test set


@dataclass(frozen=True)
class Protocol:
    """A subclass's fields are its settings. It gives a `name`, a `title` and `splits`, and may replace the rest."""

    name: ClassVar[str]
    title: ClassVar[str]
    limits: ClassVar[Mapping[str, Limit]] = {}
    held_out: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for setting, limit in self.limits.items():
            limit.check(setting, getattr(self, setting))

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        """Pairs of training and test rows, as positions in `rows(data)`."""
        raise NotImplementedError

    def rows(self, data: Dataset) -> Dataset:
        return data

    def check(self, data: Dataset) -> None:
        """Published training files may hold made-up rows, such as SMOTE's, which must never be tested."""
        tests = [test for _, test in data.folds]
        if self.held_out and len(tests) > 1 and len(np.unique(np.hstack(tests))) < len(data.y):
            raise UserError(f"{data.name}: its training files have rows that no test file has; use the protocol given")

    def fixed_folds(self, data: Dataset) -> bool:
        """Whether every seed gives the same splits."""
        return data.plan.is_log

    def describe(self, data: Dataset, splits: list[Split]) -> str:
        """What was really done, in words that follow "by"."""
        return f"the {self.title}"

    @property
    def label(self) -> str:
        """The name, with the settings if they are not the defaults."""
        usual = all(getattr(self, field.name) == field.default for field in fields(self))
        return self.name if usual else f"{self.name}-{self._settings_text()}"

    def _settings_text(self) -> str:
        return "x".join(str(getattr(self, field.name)) for field in reversed(fields(self)))


@dataclass(frozen=True)
class TrainingSet(Protocol):
    name, title = "train", "training set (not held out)"
    held_out = False

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        return [(np.arange(len(data.y)), np.arange(len(data.y)))]


@dataclass(frozen=True)
class SeparateFile(Protocol):
    name, title = "test", "separate test file"

    def rows(self, data: Dataset) -> Dataset:
        return data.with_test

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        if data.test is None:
            remedy = (
                f"sample it, as {data.name},rows=500" if is_problem(data.name) else "give it `test = FILE` in a grid"
            )
            raise UserError(f"the protocol test needs a test file for {data.name}; {remedy}")
        return [(np.arange(len(data.y)), len(data.y) + np.arange(len(data.test.y)))]

    def describe(self, data: Dataset, splits: list[Split]) -> str:
        is_monk = is_problem(data.name) and data.name.startswith("monk:")
        return f"the {self.title}" + f", which {OVERLAP}, as the original does" * is_monk


@dataclass(frozen=True)
class CrossValidation(Protocol):
    """At most `folds` folds."""

    name, title = "cv", "cross-validation"
    limits = {"folds": whole(2, 10_000)}
    folds: int = 10

    @property
    def shuffles(self) -> int:
        return 1

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        with naming(data.name):
            if data.plan.is_log:
                return data.plan.folds(LOG_FOLDS if self.folds == CrossValidation.folds else self.folds, seed)
            rng = np.random.RandomState(seed)
            return [split for _ in range(self.shuffles) for split in data.plan.folds(self.folds, rng)]

    def describe(self, data: Dataset, splits: list[Split]) -> str:
        if data.plan.is_log or self.shuffles == 1:
            return data.plan.describe_folds(len(splits))
        return f"{self.shuffles} x {data.plan.describe_folds(len(splits) // self.shuffles)}"


@dataclass(frozen=True)
class RepeatedCrossValidation(CrossValidation):
    name, title = "repeated-cv", "repeated cross-validation"
    limits = {**CrossValidation.limits, "repeats": whole(1, 1000)}
    repeats: int = 10

    @property
    def shuffles(self) -> int:
        return self.repeats


@dataclass(frozen=True)
class PercentageSplit(Protocol):
    """Trains on `share` of the rows."""

    name, title = "split", "percentage split"
    limits = {"share": number(0.01, 0.99)}
    share: float = 0.66

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        with naming(data.name):
            return data.plan.holdout(self.share, seed)

    def describe(self, data: Dataset, splits: list[Split]) -> str:
        return data.plan.describe_holdout(splits[0])

    def _settings_text(self) -> str:
        return f"{100 * self.share:g}"


@dataclass(frozen=True)
class FiveByTwo(Protocol):
    """Dietterich (1998)."""

    name, title = "5x2cv", "5x2 cross-validation"
    _same_as: ClassVar[Protocol] = RepeatedCrossValidation(folds=2, repeats=5)

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        return self._same_as.splits(data, seed)

    def describe(self, data: Dataset, splits: list[Split]) -> str:
        return self._same_as.describe(data, splits)


@dataclass(frozen=True)
class GivenFolds(Protocol):
    """Exactly as they were published, so a repeated row may be on both sides."""

    name, title = "given", "given partitions"

    def check(self, data: Dataset) -> None:
        if not data.folds:
            raise UserError(f"the protocol given needs a folder of *tra.dat and *tst.dat files, but {data.name} is not")
        if any(np.isin(test, train).any() for train, test in data.folds):
            raise UserError(f"{data.name}: a given partition tests rows that it trains on")

    def splits(self, data: Dataset, seed: int) -> list[Split]:
        self.check(data)
        return list(data.folds)

    def fixed_folds(self, data: Dataset) -> bool:
        return True

    def describe(self, data: Dataset, splits: list[Split]) -> str:
        return f"the {len(splits)} given partitions, as published"


_KINDS = (TrainingSet, CrossValidation, RepeatedCrossValidation, FiveByTwo, PercentageSplit, SeparateFile, GivenFolds)
PROTOCOLS: dict[str, type[Protocol]] = {kind.name: kind for kind in _KINDS}


def find_protocol(name: str = "cv", **settings: Any) -> Protocol:
    if str(name) not in PROTOCOLS:
        raise unknown("protocol", name, PROTOCOLS)
    takers = {kind: [field.name for field in fields(protocol)] for kind, protocol in PROTOCOLS.items()}
    for setting in settings.keys() - set(takers[name]):
        if others := [kind for kind, valid in takers.items() if setting in valid]:
            raise UserError(f"{setting} applies only to {listed(others)}")
        raise unknown("key", setting, ["name", *takers[name]])
    return PROTOCOLS[name](**settings)


def title_of(label: str) -> str:
    """Put a protocol's label into words, such as "3-fold cross-validation" for "cv-3"."""
    if label in PROTOCOLS:
        return PROTOCOLS[label].title
    name, _, settings = label.rpartition("-")
    if name in (CrossValidation.name, RepeatedCrossValidation.name):
        return f"{settings.replace('x', ' x ')}-fold cross-validation"
    return f"percentage split, {settings}% for training" if name == PercentageSplit.name else label
