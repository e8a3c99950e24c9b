"""Orange's headers: a row of types and a row of flags under the names, or both before each name, as in cD#state."""

import re
from dataclasses import replace

import numpy as np

from suffrage.data.readers.cell_grid import CellGrid
from suffrage.data.readers.layout import refuse_ragged
from suffrage.data.readers.raw import RawTable

_TYPES = {"c": "continuous", "d": "discrete", "s": "string", "t": "time"}
_FLAGS = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
_TYPE_WORDS = {*_TYPES, *_TYPES.values(), "numeric", "categorical", "text", "datetime", ""}
_FLAG_WORDS = {*_FLAGS, *_FLAGS.values(), "metas", "-dc"}
_GAPS = {"~", ".", "NA", "nan"}
_PREFIXED = re.compile(r"(?=[^#])([cmiw]?)([CDST]?)#(.+)")


def _with_roles(table: RawTable, types: list[str], flags: list[list[str]]) -> RawTable:
    """A type that is no keyword lists a discrete column's values, and those are never gaps."""
    nominal, classes, unused = [], [], {}
    for name, kind, own in zip(table.names, types, flags, strict=True):
        roles = [_FLAGS[flag[0]] for flag in own if flag[0] in _FLAGS and "=" not in flag]
        if kind in ("d", "discrete", "categorical") or kind not in _TYPE_WORDS:
            nominal.append(name)
        if "class" in roles:
            classes.append(name)
        if roles or kind in ("s", "string", "text"):
            unused[name] = f"is marked {roles[0] if roles else 'string'}"
    target = (classes or [name for name in table.names if name not in unused] or table.names)[-1]
    gaps = {name: _GAPS - set(kind.split()) for name, kind in zip(table.names, types, strict=True)}
    return replace(table, target=target, nominal=nominal, unused=unused, gaps=gaps)


def orange_table(sheet: CellGrid, is_tab: bool) -> RawTable | None:
    """The table, if the sheet starts with three header rows. Elsewhere than in a .tab file, only whole words tell."""
    if len(sheet) < 3 or sheet.lines[1] != sheet.lines[0] + 1:
        return None
    grid = sheet.columns(sheet.filled[0])
    types = grid.row(1).fillna("").tolist()
    has_flags = grid.lines[2] == grid.lines[1] + 1  # that row may be a blank line
    flags = [cell.split() * int(has_flags) for cell in grid.row(2).fillna("")]
    words = {flag for own in flags for flag in own}
    if not all(flag in _FLAG_WORDS or "=" in flag for flag in words):
        return None
    all_types = all(kind in _TYPE_WORDS or (is_tab and " " in kind) for kind in types)
    telling = {"continuous", "discrete", *(_TYPES if is_tab else ())}
    if not ("class" in words or (all_types and telling.intersection(types))):
        return None
    body = sheet.rows((np.arange(len(sheet)) > 1 + int(has_flags)) & sheet.filled.any(axis=1))
    refuse_ragged(body, sheet.lines[0], grid.width)
    return _with_roles(RawTable(grid.row(0).tolist(), body.columns(sheet.filled[0])), types, flags)


def without_prefixes(table: RawTable) -> RawTable:
    """A flag shows that the header is Orange's. Types alone do only if every name has one, unlike "C# skill"."""
    parts = [_PREFIXED.fullmatch(name) for name in table.names]
    if not (all(parts) or any(part and part[1] for part in parts)):
        return table
    names = [part[3] if part else name for part, name in zip(parts, table.names, strict=True)]
    if len(set(names)) < len(names):  # as in C#1 and D#1, where the letters belong to the names
        return table
    types = [part[2].lower() if part else "" for part in parts]
    flags = [list(part[1]) if part else [] for part in parts]
    return _with_roles(replace(table, names=names), types, flags)
