"""A labelled table, as every reader returns it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from suffrage.data.codes import declared_codes
from suffrage.data.columns import Array, category_text, is_ordered
from suffrage.data.dependence import Dependence, find_dependences
from suffrage.data.duplicates import find_duplicates
from suffrage.data.labels import match_labels
from suffrage.data.splitting import SplitPlan
from suffrage.data.weighing import Weighing, is_table_of_counts, repeats_of
from suffrage.errors import UserError


@dataclass(frozen=True, eq=False)
class Dataset:
    """A labelled table.

    Parameters
    ----------
    name, X, y : str, DataFrame, Series
        What reports call it, its rows, and their labels.
    groups : array, optional
        No protocol separates rows that share a value.
    notes : tuple of str
        What the reader wants the user to know, such as columns that it left out.
    recipe : Recipe, optional
        How the features of recordings were made, for a saved model to make them alike.
    test : Dataset, optional
        A separate test set.
    times : array, optional
        In a log, each row's rank in time. Protocols then train only on the past.
    duplicates : array, optional
        A number that only the duplicates of a row share. They are the groups unless others are named.
    altered : tuple of DataFrame
        Versions of X to train on as well, such as louder and noisier sounds. They are never tested.
    folds : tuple of pairs of arrays
        Published training and test rows, for the protocol `given`.
    source : str
        The file or folder that it was read from, if any.
    group_name : str
        What one of the `groups` is called.
    in_stretches : bool
        Whether the `groups` are stretches of the file.
    plain_folds : bool
        Whether the user asked for no groups or no clock, so that no dependence is looked for.
    weights : array, optional
        What each row counts for. All are above zero.
    weight_column, group_column : str
        The columns that the `weights` and the `groups` were read from, if any.
    listed_rows : array, optional
        In a table of counts that was `written_out`, the position of the row that each row came from.
    undetected : array, optional
        Which rows of recordings a scan would not find. They are tested as if the model had given no answer.
    """

    name: str
    X: pd.DataFrame
    y: pd.Series
    groups: Array | None = None
    notes: tuple[str, ...] = ()
    recipe: Any = None
    test: "Dataset | None" = None
    times: Array | None = None
    duplicates: Array | None = None
    altered: tuple[pd.DataFrame, ...] = ()
    folds: tuple[tuple[Array, Array], ...] = ()
    source: str = ""
    group_name: str = "group"
    in_stretches: bool = False
    plain_folds: bool = False
    weights: Array | None = None
    weight_column: str = ""
    group_column: str = ""
    listed_rows: Array | None = None
    undetected: Array | None = None

    def __post_init__(self) -> None:
        if self.weights is not None and not (len(self.weights) == len(self.y) and np.all(self.weights > 0)):
            raise UserError("a Dataset needs a weight above 0 for each row; leave out the rows of weight 0")

    @cached_property
    def plan(self) -> SplitPlan:
        """How its rows may be split."""
        groups = self.groups
        if groups is not None and self.duplicates is not None and np.array_equal(groups, self.duplicates):
            groups = None
        y = np.asarray(self.y)
        return SplitPlan(y, groups, self.times, self.duplicates, self.weights, self.group_name, self.in_stretches)

    @cached_property
    def dependences(self) -> list[Dependence]:
        """How its rows were measured to depend on each other, beyond what the `plan` knows."""
        return [] if self.plain_folds or self.folds or self.recipe else find_dependences(self.X, self.plan)

    @cached_property
    def weighing(self) -> Weighing:
        """How its rows count in a figure."""
        are_counts = self.weights is not None and (
            self.listed_rows is not None or is_table_of_counts(self.X, self.y, self.weights)
        )
        return Weighing.of(len(self.y), self.weights, self.plan.groups, are_counts=are_counts)

    @cached_property
    def written_out(self) -> "Dataset":
        """Repeat each row of a table of counts, so that its cases can fall in different folds. Any other stays."""
        if self.weights is None or self.listed_rows is not None or not self.weighing.are_counts:
            return self
        rows, weights = repeats_of(self.weights)
        X, y, *altered = (part.iloc[rows].reset_index(drop=True) for part in (self.X, self.y, *self.altered))
        groups, times = (None if known is None else known[rows] for known in (self.plan.groups, self.times))
        duplicates = None if self.plain_folds else find_duplicates(X, y, times)
        return replace(
            self,
            X=X,
            y=y,
            groups=duplicates if groups is None and times is None else groups,
            times=times,
            duplicates=duplicates,
            altered=tuple(altered),
            folds=tuple((np.flatnonzero(np.isin(rows, a)), np.flatnonzero(np.isin(rows, b))) for a, b in self.folds),
            weights=None if (weights == 1).all() else weights,
            listed_rows=rows,
        )

    def holding_out(self, dependence: Dependence) -> "Dataset":
        """The same rows, with the dependent ones as its groups."""
        name = dependence.column or "stretch of the file"
        return replace(self, groups=dependence.groups, group_name=name, in_stretches=dependence.column is None)

    def subset(self, rows: Array) -> "Dataset":
        duplicates = None if self.duplicates is None else self.duplicates[rows]
        X, y = self.X.iloc[rows], self.y.iloc[rows]
        known = self.fit_params(rows)
        known["weights"] = known.pop("sample_weight", None)
        known["listed_rows"] = None if self.listed_rows is None else self.listed_rows[rows]
        known["undetected"] = None if self.undetected is None else self.undetected[rows]
        return Dataset(self.name, X, y, duplicates=duplicates, in_stretches=self.in_stretches, **known)

    def fit_params(self, rows: Any = slice(None)) -> dict[str, Any]:
        """What a classifier's `fit` takes besides X and y, for these rows."""
        given = {name: known[rows] for name in ("groups", "times") if (known := getattr(self, name)) is not None}
        given |= {} if self.weights is None else {"sample_weight": self.weights[rows]}
        return given | ({"altered": [X.iloc[rows] for X in self.altered]} if self.altered else {})

    @cached_property
    def with_test(self) -> "Dataset":
        """These rows, followed by those of the separate test set."""
        if self.test is None:
            return Dataset(self.name, self.X, self.y, weights=self.weights)
        own = {category_text(label): label for label in self.classes}
        labels = match_labels(self.test.y, self.classes, strict=False).map(lambda text: own.get(text, text))
        test = replace(self.test, y=labels.rename(self.test.y.name))
        if self.listed_rows is not None and test.weights is not None:  # its weights are counts, as training's were
            test = test.written_out
        X, y = (pd.concat([getattr(part, name) for part in (self, test)], ignore_index=True) for name in "Xy")
        if test.weights is None:
            return Dataset(self.name, X, y)
        return Dataset(self.name, X, y, weights=np.append(self.plan.weights_of(np.arange(len(self.y))), test.weights))

    @cached_property
    def classes(self) -> Array:
        return np.asarray(pd.factorize(np.asarray(self.y), sort=True)[1])

    @cached_property
    def digest(self) -> str:
        """A hash of the content: the same wherever the table is stored and whatever it is called."""
        parts = [self.X, pd.Series(np.asarray(self.y)), *self.altered]
        structure = {
            name: rows
            for name in ("groups", "times", "duplicates", "weights", "undetected")
            if (rows := getattr(self, name)) is not None
        }
        parts += map(pd.Series, [*structure.values(), *(np.append(rows, -1) for fold in self.folds for rows in fold)])
        parts += [pd.Series(cells.cat.categories) for _, cells in self.X.items() if is_ordered(cells)]
        parts += [pd.Series([repr(sorted(codes.items()))])] if (codes := declared_codes(self.X)) else []
        digest = hashlib.sha256(repr([(str(n), t.kind) for n, t in self.X.dtypes.items()] + list(structure)).encode())
        for part in parts:
            digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:16]
