"""SQL that reads a column's cells as the table reader does, whether the database holds them typed or as text."""

import unicodedata
from collections.abc import Collection, Iterable

from suffrage.data.columns import Column
from suffrage.data.readers.spelling import spellings_of
from suffrage.data.readers.times import UNITS
from suffrage.errors import UserError
from suffrage.model.sql.dialects import Dialect

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PARTS = {"dmy": (3, 2, 1), "mdy": (3, 1, 2), "ymd": (1, 2, 3), "named": (2, 0, 1)}  # where year, month and day stand


def _text(column: Column, sql: Dialect, *, trimmed: bool = True) -> str:
    text = sql.text.format(sql.name(column.name))
    return sql.trim.format(text) if trimmed else text


def _replaced(text: str, pairs: Iterable[tuple[str, str]], sql: Dialect) -> str:
    for old, new in pairs:
        text = f"REPLACE({text}, {sql.literal(old)}, {sql.literal(new)})"
    return text


def _among(text: str, forms: Iterable[str], sql: Dialect) -> str:
    return f"{sql.exact.format(text)} IN ({', '.join(map(sql.literal, forms))})"


def category_tests(column: Column, positions: Collection[int], missing: bool, sql: Dialect) -> list[str]:
    """Tests of which one holds if the cell is one of these categories, in any spelling."""
    spellings = spellings_of(column.values)
    loose = [form for form, position in spellings.loose.items() if position in positions]
    exact = [form for form, position in spellings.exact.items() if position in positions]
    # Folding finds a plain word anyway.
    exact = [form for form in exact if not (form.isascii() and form.isalnum() and form.lower() in loose)]
    exact += spellings.gaps if missing else ()
    tests = [_among(_text(column, sql, trimmed=bool(spellings.padding)), exact, sql)] if exact else []
    if loose:
        forms = [spelling for form in loose for spelling in (f"{form}.", form)[::-1][form.endswith(".") :]]
        tests.append(_among(_folded(column, "".join(loose), sql), forms, sql))
    return tests + [f"{sql.name(column.name)} IS NULL"] * missing


def _folded(column: Column, letters: str, sql: Dialect) -> str:
    """As `spelling.folded`, for these letters. LOWER may know only ASCII, so the others are replaced one by one."""
    pairs: dict[str, str] = {}
    for letter in sorted(c for c in {*letters, *"".join(column.values), "ß", "ς"} if not c.isascii()):
        if letter.casefold() in letters:
            for form in {letter, letter.upper(), letter.upper().lower()}:
                pairs |= dict.fromkeys((unicodedata.normalize("NFD", form).lower(), form), letter.casefold())
    changes = sorted((old, new) for old, new in pairs.items() if old != new and not old.isascii())
    if " " in letters:
        changes += [("_", " "), ("\u00a0", " "), ("    ", " "), ("  ", " "), ("  ", " ")]
    return _replaced(f"LOWER({_text(column, sql)})", changes, sql)


def ordered_value(column: Column, sql: Dialect) -> str:
    """A number, a timestamp or a time's seconds, and NULL for a gap."""
    return {"date": _moment, "time": _seconds}.get(column.kind, _number)(column, sql)


def _seconds(column: Column, sql: Dialect) -> str:
    if column.notation.time == UNITS:
        raise UserError(f"SQL cannot read durations such as 1h 30m; write column {column.name!r} as 1:30:00, and refit")
    text = f"LOWER({_text(column, sql)})"
    first, second, third, fourth = (sql.nth_number(text, n) for n in (1, 2, 3, 4))
    hours = f"CASE WHEN {text} LIKE '%m%' THEN {first} % 12 ELSE {first} END"
    hours = f"({hours} + CASE WHEN {text} LIKE '%p%' THEN 12 ELSE 0 END)"
    time, sign = f"3600e0 * {hours} + 60 * {second} + {third}", f"CASE WHEN {text} LIKE '-%' THEN -1 ELSE 1 END"
    if column.notation.time.startswith("m"):
        time = f"CASE WHEN {text} LIKE '%:%:%' THEN {time} ELSE 60e0 * {first} + {second} END"
    fraction = sql.fraction.format(f"REPLACE(REPLACE({text}, ', ', ' '), ',', '.')")
    with_days = f"86400e0 * {sign} * {first} + 3600 * {second} + 60 * {third} + {fourth} + {fraction}"
    is_clock = f"{text} LIKE '%_:__%' OR {text} LIKE '%m%'"
    signed = f"{sign} * ({time} + {fraction})"
    seconds = f"CASE WHEN {text} LIKE '%day%' THEN {with_days} WHEN {is_clock} THEN {signed} END"
    return f"ROUND(1e6 * {seconds}) / 1e6"


def _number(column: Column, sql: Dialect) -> str:
    name, text, notation = sql.name(column.name), _text(column, sql), column.notation
    if not (notation.decimal or notation.unit):
        return sql.number.format(name)
    symbols = dict.fromkeys([notation.unit, *(sign for sign in notation.unit if not sign.isalnum()), " ", "'", ")"])
    signs = [("(", "-"), ("\N{MINUS SIGN}", "-"), ("\u00a0", ""), ("\u202f", "")]
    bare = _replaced(text, [*((symbol, "") for symbol in symbols if symbol), *signs], sql)
    mark, other = (",", ".") if notation.decimal == "," else (".", ",")
    # As in training, unless the cell can only be read the other way.
    usual = f"{bare} LIKE '%{mark}%' OR {bare} LIKE '%{other}___' AND {bare} NOT LIKE '0{other}%'"
    digits = f"REPLACE(CASE WHEN {usual} THEN REPLACE({bare}, '{other}', '') ELSE {bare} END, ',', '.')"
    typed = name if sql.text == "{0}" else sql.text.format(name)
    return (
        f"CASE WHEN NOT {sql.is_text.format(name)} THEN {sql.to_number.format(typed)} "
        f"WHEN {sql.has_digit.format(text)} THEN {sql.to_number.format(digits)} END"
    )


def _moment(column: Column, sql: Dialect) -> str:
    text, order = _text(column, sql), column.notation.date_order
    iso = sql.moment.format(sql.name(column.name), text)
    if not order:
        return iso
    lower = f"LOWER({text})"
    year, month, day = (sql.nth_number(lower, max(1, n)) for n in _PARTS[order])
    hour, minute, second = (sql.nth_number(lower, max(_PARTS[order]) + n) for n in (1, 2, 3))
    if order == "named":
        month = "CASE " + " ".join(f"WHEN {lower} LIKE '%{m}%' THEN {n}" for n, m in enumerate(_MONTHS, 1)) + " END"
    if order == "ymd":  # 2024-03 is its first day
        day = f"COALESCE(NULLIF({day}, 0), 1)"
    year = f"{year} + CASE WHEN {year} < 30 THEN 2000 WHEN {year} < 100 THEN 1900 ELSE 0 END"
    hour = (
        f"CASE WHEN {lower} LIKE '%am' THEN {hour} % 12 WHEN {lower} LIKE '%pm' THEN {hour} % 12 + 12 ELSE {hour} END"
    )
    parsed = sql.moment_of_parts.format(", ".join((year, month, day, hour, minute, second)))
    is_iso = f"({text} LIKE '____-__-__' OR {text} LIKE '____-__-_____:%' AND {lower} NOT LIKE '%m')"
    return (
        f"CASE WHEN {is_iso} AND {text} NOT LIKE '__-%' THEN {iso} WHEN {sql.has_digit.format(text)} THEN {parsed} END"
    )
