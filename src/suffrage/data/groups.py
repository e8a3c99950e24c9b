"""Choosing a table's groups when the user has named none."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, as_text
from suffrage.data.dependence import depends_on_groups, likeness
from suffrage.data.identifiers import stems_of
from suffrage.data.splitting import SplitPlan


def _groups_of(cells: pd.Series) -> Array:
    """A row with no value is a group of its own."""
    return np.asarray(as_text(cells).fillna("row " + cells.index.to_series().astype(str)))


def _main_subject(X: pd.DataFrame, y: pd.Series, subjects: Sequence[str]) -> str:
    """The one whose rows are most alike or, if each of its values lies within one of another's, that other one."""
    labels, codes = pd.factorize(y)[0], {name: pd.factorize(_groups_of(X[name]))[0] for name in subjects}
    inner = codes[max(subjects, key=lambda name: likeness(labels, codes[name]))]
    outer = [name for name in subjects if pd.Series(codes[name]).groupby(inner).nunique().max() == 1]
    return min(outer, key=lambda name: codes[name].max())


def find_groups(
    X: pd.DataFrame, y: pd.Series, subjects: Sequence[str], identifiers: Collection[str], notes: list[str]
) -> tuple[str, Array | None]:
    """What a group is called, and each row's: a subject, or a part of an identifier that alike rows share."""
    candidates = {name: X[name] for name in [_main_subject(X, y, subjects)]} if subjects else {}
    for name in (name for name in X if name in identifiers and X[name].dtype == "str"):
        if not X[name].dropna().is_unique:
            candidates.setdefault(name, X[name])
        # Stems that come in runs are stretches of the file, and `fit` gives both figures for those.
        if (stems := stems_of(X[name])) is not None and (stems != stems.shift()).sum() > stems.nunique():
            candidates[f"prefix of {name}"] = stems
    for name, cells in candidates.items():
        groups = _groups_of(cells)
        if name in subjects or depends_on_groups(X.drop(columns=list(identifiers)), SplitPlan(np.asarray(y)), groups):
            notes.append(f"rows with one {name}, such as {groups[0]!r}, stay in one fold; --group none undoes that")
            return name, groups
    return "group", None
