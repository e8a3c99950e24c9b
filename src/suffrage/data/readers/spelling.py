"""Names and categories that are typed in more than one way."""

import re
import shlex
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from suffrage.errors import listed

PADDING = " \t\r\n\u00a0"
NO_VALUE = ("", "?")
GAP_MARKS = ("NA", "NULL", r"\N")  # what R and the tools of databases write for a gap in any column
_WRAPPING = re.compile(r"^'|'$|^(?:[cmiw]?[CDST]|[cmiw])#")  # single quotes, and Orange's prefix
_YES, _NO = ("true", "yes", "1", "1.0", "t", "y"), ("false", "no", "0", "0.0", "f", "n")


def folded(text: str) -> str:
    """Without what typists vary: case, runs of spaces, underscores for spaces, and a final full stop."""
    lower = unicodedata.normalize("NFC", text).strip(PADDING).casefold()
    return re.sub("[ _\u00a0]+", " ", lower).removesuffix(".")


def match_names(wanted: Collection[str], present: Collection[str]) -> dict[str, str]:
    """Each wanted name's match: itself, or else the one name that differs only in case, spacing or a full stop."""
    if (exact := set(present)).issuperset(wanted):
        return {name: name for name in wanted}
    loose: dict[str, list[str]] = {}
    for name in exact - set(wanted):
        loose.setdefault(_folded_name(name), []).append(name)
    found = {name: [name] if name in exact else loose.get(_folded_name(name), []) for name in wanted}
    return {name: matches[0] for name, matches in found.items() if len(matches) == 1}


def _folded_name(name: str) -> str:
    return " ".join(folded(_WRAPPING.sub("", unicodedata.normalize("NFKC", name))).split())


def is_word(value: str) -> bool:
    """Codes are matched exactly, since their case may be their meaning: short ones, and genotypes such as AaBb."""
    plain = folded(value)
    return (len(plain) > 2 or plain == "no") and not re.fullmatch(r"(?:([a-z])\1[ /]?)+", plain)


def _flag_families(values: Collection[str]) -> dict[str, tuple[str, ...]]:
    """If the values all mean yes or no, each one's family of spellings."""
    plain = {value: folded(value) for value in values}
    is_spelt_out = not set(plain.values()).isdisjoint(_YES[:2] + _NO[:2])
    is_from_postgresql = set(values) <= {"t", "f"}
    if not set(plain.values()) <= {*_YES, *_NO} or not (is_spelt_out or is_from_postgresql):
        return {}
    return {value: _YES if text in _YES else _NO for value, text in plain.items()}


def _other_forms(value: str) -> list[str]:
    """What a spreadsheet or pandas makes of a code such as 01 or 2.50, and what the reader makes of 'thin'."""
    if re.fullmatch("'[^']+'", value):
        return [value[1:-1]]
    if not re.fullmatch(r"-?\d{1,15}(\.\d+)?", value):
        return []
    return [repr(float(value)), repr(float(value)).removesuffix(".0")]


@dataclass(frozen=True)
class Spellings:
    """Which category a cell means: a position by its `exact` text, or else by its folded text in `loose`.

    Python and SQL both match by these tables. `padding` is trimmed first, and `gaps` mean a missing value.
    """

    exact: dict[str, int]
    loose: dict[str, int]
    padding: str
    gaps: tuple[str, ...]

    def position(self, cell: str) -> int | None:
        return self.exact.get(cell.strip(self.padding), self.loose.get(folded(cell)))


@lru_cache(maxsize=1024)
def spellings_of(values: tuple[str, ...]) -> Spellings:
    """Settle what each cell means in a column of these categories, whatever the other rows hold.

    A form that could mean two of them means neither. A mark such as NA is a gap, unless it spells one of them.
    """

    def unambiguous(forms: list[Collection[str]]) -> dict[str, int]:
        owners: dict[str, set[int]] = {}
        for position, own in enumerate(forms):
            for form in own:
                owners.setdefault(form, set()).add(position)
        return {form: min(positions) for form, positions in owners.items() if len(positions) == 1}

    flags = _flag_families(values)
    exact = unambiguous([_other_forms(value) for value in values]) | {value: i for i, value in enumerate(values)}
    loose = unambiguous([flags.get(value) or [folded(value)] * is_word(value) for value in values])
    padded = any(value != value.strip(PADDING) for value in values)
    gaps = tuple(gap for gap in (*NO_VALUE, *GAP_MARKS) if gap not in exact and folded(gap) not in loose)
    return Spellings(exact, loose, "" if padded else PADDING, gaps)


def _narrow(text: str) -> str:
    return re.sub("[\u3000\uff00-\uffef]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)


def one_width(labels: pd.Series, classes: Collection[str] | None = None) -> pd.Series:
    """Spell labels as the `classes` that differ from them in width. By default, those are the ordinary labels."""

    def key(label: str) -> str:
        return folded(narrow) if is_word(narrow := _narrow(label).strip()) else narrow

    distinct = set(labels.dropna().unique())
    wide = {label for label in distinct.union(classes or ()) if _narrow(label) != label}
    known = distinct - wide if classes is None else set(classes)
    usual = {key(label): label for label in sorted(known)} if wide else {}
    matches = {label: usual[key(label)] for label in distinct - known if key(label) in usual}
    changes = {old: new for old, new in matches.items() if old in wide or new in wide}
    return labels.replace(changes) if changes else labels


def _has_odd_case(value: str) -> bool:
    return value not in (value.lower(), value.upper(), value.title(), value.capitalize())


def one_spelling(cells: pd.Series, notes: list[str]) -> pd.Series:
    """Each word in its commonest spelling. Spellings stay apart where odd capitals are too common to be slips."""
    distinct = [value for value in cells.array.unique() if isinstance(value, str)]
    if len(set(map(folded, distinct))) == len(distinct) and not _flag_families(distinct):
        return cells
    counts = cells.value_counts()
    flags = _flag_families(counts.index)
    words: dict[object, list[str]] = {}
    for value in counts.index:
        if flags or is_word(value):
            words.setdefault(flags.get(value) or folded(value), []).append(value)
    changes: dict[str, str] = {}
    for usual, *others in (forms for forms in words.values() if len(forms) > 1):
        odd = [value for value in (usual, *others) if _has_odd_case(value)]
        if len(odd) < 2 or counts[odd[1:]].sum() < 0.1 * counts[[usual, *others]].sum():
            changes |= dict.fromkeys(others, usual)
    if changes:
        pairs = listed((f"{old!r} as {new!r}" for old, new in changes.items()), 3)
        hint = f"--categorical {shlex.quote(str(cells.name))}"
        notes.append(f"read {pairs} in column {cells.name!r}; {hint} keeps them apart")
    return cells.replace(changes) if changes else cells
