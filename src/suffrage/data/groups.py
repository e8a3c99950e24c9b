"""Choosing a table's groups when the user has named none."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from suffrage.data.columns import Array, as_text
from suffrage.data.dependence import depends_on_groups, likeness
from suffrage.data.identifiers import is_short_list, names_subjects, stems_of
from suffrage.data.splitting import SplitPlan
from suffrage.errors import listed


def _groups_of(cells: pd.Series) -> Array:
    """A row with no value is a group of its own."""
    return np.asarray(as_text(cells).fillna("row " + cells.index.to_series().astype(str)))


def _main_subject(X: pd.DataFrame, y: pd.Series, subjects: Sequence[str]) -> str:
    """Choose the column whose rows are most alike, among those named for people or machines if there are any.

    If it is nested in another, such as patients in households, choose the outer one.
    """
    labels, codes = pd.factorize(y)[0], {name: pd.factorize(_groups_of(X[name]))[0] for name in subjects}
    inner = codes[max(subjects, key=lambda name: (names_subjects(name), likeness(labels, codes[name])))]
    outer = [name for name in subjects if pd.Series(codes[name]).groupby(inner).nunique().max() == 1]
    return min(outer, key=lambda name: codes[name].max())


def lists_of_codes(
    X: pd.DataFrame, y: pd.Series, subjects: Sequence[str], identifiers: Collection[str], *, has_group: bool
) -> list[str]:
    """Find the columns among `subjects` that are features, since they hold a short list of codes, as `ward_id` does.

    If nothing else names the subjects, such a column does so where its rows are alike beyond what it says itself.
    """
    short = [name for name in subjects if not names_subjects(name) and is_short_list(X[name])]
    if not short or has_group or any(map(names_subjects, subjects)):
        return short
    others, plan = X.drop(columns=[*subjects, *identifiers]), SplitPlan(np.asarray(y))

    def are_alike(groups: Array) -> bool:
        return bool(y.groupby(groups).nunique().max() == 1) or depends_on_groups(others, plan, groups)

    return [name for name in short if not are_alike(_groups_of(X[name]))]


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
            note = f"rows with one {name}, such as {groups[0]!r}, stay in one fold; --group none undoes that"
            if others := [repr(other) for other in subjects if other != name]:
                note += f", and --group COLUMN chooses another, such as {listed(others)}"
            notes.append(note)
            return name, groups
    return "group", None
