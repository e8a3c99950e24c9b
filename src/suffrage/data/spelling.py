"""Names and categories that are typed in more than one way."""

import unicodedata
from collections.abc import Collection

import pandas as pd

from suffrage.errors import listed


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").casefold().split()).removesuffix(".")


def match_names(wanted: Collection[str], present: Collection[str]) -> dict[str, str]:
    """Each wanted name's match: itself, or else the one name that differs only in case, spacing or a full stop."""
    exact = set(present)
    loose: dict[str, list[str]] = {}
    for name in exact - set(wanted):
        loose.setdefault(folded(name), []).append(name)
    found = {name: [name] if name in exact else loose.get(folded(name), []) for name in wanted}
    return {name: matches[0] for name, matches in found.items() if len(matches) == 1}


def is_word(value: str) -> bool:
    """Short codes are matched exactly, since Aa and AA may be two things."""
    return len(folded(value)) > 2 or folded(value) == "no"


def one_spelling(cells: pd.Series, notes: list[str]) -> pd.Series:
    """Each word in its commonest spelling."""
    commonest: dict[str, str] = {}
    changes = {}
    for value in cells.value_counts().index:
        if is_word(value) and (usual := commonest.setdefault(folded(value), value)) != value:
            changes[value] = usual
    if changes:
        pairs = listed((f"{old!r} as {new!r}" for old, new in changes.items()), 3)
        notes.append(f"read {pairs} in column {cells.name!r}; --categorical {cells.name} keeps them apart")
    return cells.replace(changes) if changes else cells
